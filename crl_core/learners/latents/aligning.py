"""Stage 2: align the whitened code by the chosen method, and check which codes are identified."""

from collections.abc import Hashable, Sequence
from dataclasses import replace

import numpy as np

from crl_core.data.arrays import Array, Rng
from crl_core.formatting import counted
from crl_core.learners.checks import (
    MAX_UNEXPLAINED_SHARE,
    MIN_CORRELATION,
    NONE_IDENTIFIED,
    Check,
    checked,
)
from crl_core.learners.latents.alignment.axes import Axes
from crl_core.learners.latents.alignment.condition_effects import ConditionCodes
from crl_core.learners.latents.alignment.do import align_do
from crl_core.learners.latents.alignment.perfect import align_perfect
from crl_core.learners.latents.alignment.support import fill_corners
from crl_core.learners.latents.alignment.support_checks import box_checks
from crl_core.learners.latents.autoencoder.linear_decoder_checks import with_linearity_tested
from crl_core.learners.latents.known_targets import with_targets_tested
from crl_core.learners.latents.methods import Method
from crl_core.learners.latents.model import LatentModel
from crl_core.learners.latents.neural.checks import MOST_ERROR, with_network_tested
from crl_core.learners.latents.neural.grouping import ROUGHLY_FLAT
from crl_core.learners.latents.paper_recipe import regress_to_constants

# How many rows each alignment can use: of the baseline, and of a condition.
MAX_ROWS_BY_ALIGNMENT = {
    "do": (2_000, 2_000),
    "perfect": (20_000, 20_000),
    "support": (20_000, 2_000),
    "block": (2_000, 20_000),
    "none": (2_000, 2_000),
}
CLEARLY_FLAT = 0.04  # of the variance in the baseline
SAME = 0.997  # from this correlation, a code found by regression is the flat direction
# Data cannot always tell a perfect intervention from a soft one, so only the user can vouch for it.
_GUESSED = Check(
    "The interventions are known to be perfect",
    False,
    "The interventions hold nothing constant, so the learner guessed that they are perfect. "
    f"{NONE_IDENTIFIED} If each one does cut a latent off from its causes, choose to align by "
    "perfect interventions.",
)


def aligned(
    model: LatentModel,
    method: Method,
    asked: str | None,
    rng: Rng,
    partners: int = 1,
    count: int | None = None,
    targets: Sequence[Hashable] = (),
) -> LatentModel:
    """The model, aligned by the first `count` conditions, or by all of them."""
    baseline, *given = seen = model.seen[: None if count is None else 1 + count]
    conditions = [each for each in given if not each.too_far]
    align = asked or ("do" if model.degree else likely_alignment([baseline, *conditions]))
    if align in {"do", "perfect"}:
        limit = MAX_UNEXPLAINED_SHARE if model.degree else MOST_ERROR
        if align == "do":
            axes = align_do(baseline, conditions, limit)
        else:
            axes = align_perfect(baseline, conditions)
        if align == "do" and method.is_paper_recipe:
            axes = _by_regression(model, conditions, axes, rng)
        if not given:
            text = (
                "There are no interventions. So each code may still be a linear mix of the latents."
            )
            axes = replace(axes, checks=[Check("There are interventions", False, text)])
    elif align == "block" and conditions:
        axes = _blocks(baseline, conditions[0], min(partners, model.latent_dim - 1))
    else:
        axes = Axes.unidentified(np.eye(model.latent_dim), [])
        if align == "support":
            unmixing = method.box(baseline.codes, rng)
            identified, checks = box_checks(baseline, baseline, unmixing)
            if objections := _not_held_constant(unmixing, conditions):
                identified, checks = np.zeros_like(identified), checks + objections
            axes = Axes(unmixing, axes.pinned, identified, checks)
        axes = replace(axes, checks=axes.checks + [_unused(each, baseline) for each in conditions])
    if model.degree == 1 and model.converged:
        axes = with_linearity_tested(axes, align, [baseline, *conditions], model.used_columns)
    if model.degree is None:
        axes = with_network_tested(axes, align, [baseline, *conditions], model.half_codes)
    if align == "perfect" and not asked:
        axes = replace(
            axes, identified=np.zeros_like(axes.identified), checks=[_GUESSED, *axes.checks]
        )
    axes = with_targets_tested(axes, given, targets)
    left_out = [_too_far(each) for each in given if each.too_far]
    return replace(model, seen=seen, axes=replace(axes, checks=left_out + axes.checks))


def likely_alignment(seen: Sequence[ConditionCodes]) -> str:
    """Whether the conditions look like do-interventions, or like perfect ones."""
    least = [each.spreads[0][0] for each in seen[1:] if each.differs_from(seen[0])]
    # Several conditions for each latent are do-values, even if noise keeps them from being flat.
    limit = ROUGHLY_FLAT if len(least) >= 2 * seen[0].codes.shape[1] else CLEARLY_FLAT
    return "perfect" if least and np.median(least) > limit else "do"


def _not_held_constant(unmixing: Array, conditions: Sequence[ConditionCodes]) -> list[Check]:
    """A do-intervention holds latents constant. If it holds no code constant, these are not them.

    The box alone cannot show that: under additive noise, the noises fill a box too.
    """
    codes = unmixing / np.linalg.norm(unmixing, axis=1, keepdims=True)
    return [
        Check(
            "A do-intervention holds a code constant",
            False,
            f"{each.title} holds a mix of the codes constant, and no single code. So the codes "
            "are not the latents, and none is identified.",
        )
        for each in conditions
        if each.flat.size and np.linalg.norm(codes @ each.flat, axis=1).max() < MIN_CORRELATION
    ]


def _too_far(condition: ConditionCodes) -> Check:
    text = (
        f"{condition.title} is too strong to use. Its rows lie up to "
        f"{abs(condition.codes).max():.0e} standard deviations from the observational data, where "
        "rounding hides their variance. It was left out. Try a milder intervention."
    )
    return Check(condition.title, False, text)


def _unused(condition: ConditionCodes, baseline: ConditionCodes) -> Check:
    changed = bool(condition.flat.size) or condition.differs_from(baseline)
    use = "do-interventions" if condition.flat.size else "perfect interventions"
    advice = f" This alignment does not use it. Aligning by {use} would." if changed else ""
    return checked(
        condition.title,
        changed,
        condition.effect(baseline) + advice,
        failure=f"{condition.title} had no visible effect.",
    )


def _by_regression(
    model: LatentModel, conditions: Sequence[ConditionCodes], flat: Axes, rng: Rng
) -> Axes:
    """The paper's alignment. A code is identified only if it agrees with an identified flat one."""
    origin = -model.centre @ model.whitening
    unmixing, pinned = regress_to_constants([each.codes for each in conditions], origin, rng)
    agrees = np.diagonal(abs(unmixing @ flat.unmixing.T)) >= SAME
    checks = list(flat.checks)
    if missed := int((flat.pinned & ~agrees).sum()):
        text = (
            f"The paper's alignment missed {counted(missed, 'direction')} that an intervention "
            "flattened. It regresses each code to a constant, which can fail. The polynomial "
            "autoencoder uses the flat directions themselves."
        )
        checks.append(Check("The codes are the flat directions", False, text))
    return Axes(unmixing, pinned, flat.identified & agrees, checks)


def _blocks(baseline: ConditionCodes, condition: ConditionCodes, partners: int) -> Axes:
    """Code 0 is one latent only if all the other codes are its partners."""
    dim = baseline.codes.shape[1]
    changed = condition.differs_from(baseline)
    title, evidence = condition.title, condition.effect(baseline)
    effect = checked(title, changed, evidence, failure=f"{title} had no visible effect.")
    if not partners or condition.flat.size:
        advice = " Aligning by do-interventions would use it." if condition.flat.size else ""
        text = f"This alignment cannot use the intervention {condition.name!r}. {evidence}{advice}"
        return Axes.unidentified(np.eye(dim), [Check(title, False, text)])
    unmixing = fill_corners(condition.codes, baseline.codes, partners)
    pairs = [(0, partner) for partner in range(1, partners + 1)]
    passed, checks = box_checks(condition, baseline, unmixing, pairs)
    text = f"Its range was made independent of {partners} of {counted(dim - 1, 'other code')}."
    checks.append(
        checked(
            "ẑ₁ is a single latent",
            partners == dim - 1,
            text,
            failure="ẑ₁ may still be a mix of several latents.",
            advice="To be a single latent, its range must be independent of all of them.",
        )
    )
    # Without a change, a full box may be that of the noises, and no intervention has tested it.
    alone = changed and partners == dim - 1 and passed[0]
    identified = alone & passed & ((np.arange(dim) == 0) | (dim == 2))
    return Axes(unmixing, np.zeros(dim, bool), identified, [effect, *checks])
