"""Stage 2 with perfect interventions that leave a spread. Here the two papers meet: stage 1 leaves
an affine mix, and the right axes are those in which one mechanism changes at a time.

1. For each condition, find the one direction along which it moved the code.
2. Fit the SCM's noises to all the conditions at once.
3. A latent is its own noise plus those of its ancestors. Within its condition it is cut off from
   them, so regressing its noise on the others *there* leaves the latent.
4. If every latent has a condition, fit them all once more, with only the arrows that are clear.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import chdtri

from crl_core.data.arrays import Array, standardise
from crl_core.formatting import subscript
from crl_core.learners.checks import DOUBT, Check
from crl_core.learners.latents.alignment.axes import Axes, complete, first, signed
from crl_core.learners.latents.alignment.condition_effects import CHANCE, Rows
from crl_core.learners.latents.alignment.perfect_likelihood import (
    MechanismChange,
    Pooled,
    choose_effects,
)

SAME = 0.9  # the cosine from which two conditions have one target
CURVED = 0.02  # the share of the other noises that a latent's powers may explain
_NO_MECHANISM = (
    "No single linear mechanism explains the change. It may have several targets, or effects that "
    "are curved."
)
_DISAGREE = "Another condition moves the code the same way, but gives another latent."
_NOT_CUT = "It still depends on its causes there, so the intervention is not perfect."
# These tests miss some faults, so a pass means little among conditions that fail.
_OUTNUMBERED = "Half of the conditions or more fit no single mechanism, so this may fit by chance."
_LIKE_THE_OTHERS = "Another intervention is not perfect, and this one may be like it."


class _Freed(NamedTuple):
    latent: Array  # a unit row
    ancestors: Array  # which noises it inherits
    error_per_axis: float  # likely and squared, like the next
    error: float


def align_perfect(baseline: Rows, conditions: Sequence[Rows]) -> Axes:
    """The codes come in the order of their interventions."""
    dim = baseline.codes.shape[1]
    changes = [
        MechanismChange(rows, len(baseline.codes))
        for rows in conditions
        if rows.differs_from(baseline)
    ]
    # A condition that fits badly would pull all the noises askew, so it is left out of step 2.
    sound = [each for each in changes if each.misfit(each.effects)[0] <= _allowed(each)]
    found, noises = _latents(baseline, sound) if sound else ({}, None)
    if 2 * len(sound) <= len(changes):
        found = {each: (latent, doubt or _OUTNUMBERED) for each, (latent, doubt) in found.items()}
    for change in changes:
        guess = change.precision @ change.effects[0]
        found.setdefault(change, (guess / np.linalg.norm(guess), _NO_MECHANISM))

    rows, codes = np.empty((0, dim)), {}
    doubts: list[str] = []
    for change in sorted(changes, key=lambda each: each not in sound):
        latent, doubt = found[change]
        if len(rows) and abs(rows @ latent).max() > 1 - 1e-9:
            codes[id(change.rows)] = int(abs(rows @ latent).argmax())
        elif np.linalg.norm(latent - np.linalg.lstsq(rows.T, latent)[0] @ rows) > (
            1e-3 if change in sound else 0.1
        ):
            codes[id(change.rows)] = len(rows)
            rows, doubts = np.vstack([rows, signed(latent)]), [*doubts, doubt]

    def told(condition: Rows) -> Check:
        name, code = f"Condition {condition.name!r}", codes.get(id(condition))
        if code is None:
            return Check(name, False, f"{condition.effect(baseline)} It gives no code.")
        if doubts[code]:
            return Check(
                name,
                False,
                f"It gives {subscript('ẑ', code)}, which is not claimed. {doubts[code]}",
            )
        return Check(name, True, f"It changed one mechanism, that of {subscript('ẑ', code)}.")

    trusted = first([not doubt for doubt in doubts], dim)
    checks = [*map(told, conditions)]
    return Axes(complete(rows), np.zeros(dim, bool), trusted, checks, noises=noises)


def _allowed(change: MechanismChange) -> float:
    """The misfit that sampling can explain. Noise that is not Gaussian adds about half again."""
    dim = len(change.precision)
    return float(1.5 * chdtri(max((dim - 1) * (dim + 2) // 2, 1), CHANCE) / change.weight + 0.005)


def _latents(
    baseline: Rows, changes: list[MechanismChange]
) -> tuple[dict[MechanismChange, tuple[Array, str]], Array]:
    """For each change: its latent as a unit row, and why that is not claimed, if it is not.

    Also returns the SCM's noises, as rows.
    """
    effects, margins = choose_effects(changes)
    groups: list[list[int]] = []
    for index, effect in enumerate(effects):
        twin = next((group for group in groups if abs(effects[group[0]] @ effect) > SAME), None)
        if twin is not None:
            twin.append(index)
        elif len(groups) < len(effect):
            groups.append([index])
    targets = [[changes[index] for index in group] for group in groups]
    pooled = Pooled(baseline, targets)
    noises = pooled.noises(effects[[group[0] for group in groups]])
    leads = [
        max(group, key=lambda k: changes[k].weight * min(changes[k].size, 2)) for group in groups
    ]
    freed = [_cut_free(changes[lead], noises, own) for own, lead in enumerate(leads)]
    doubts = [
        _misgiving(baseline, changes[lead], noises, own, freed[own])
        or _ambiguity(changes[lead], margins[lead])
        for own, lead in enumerate(leads)
    ]
    if _NOT_CUT in doubts:
        doubts = [
            doubt or _LIKE_THE_OTHERS * bool(each.ancestors.any())
            for doubt, each in zip(doubts, freed, strict=True)
        ]
    latents, errors = np.array([each.latent for each in freed]), [each.error for each in freed]
    if len(latents) == len(noises) and not any(doubts):
        latents = _with_few_arrows(pooled, noises[:, 1:], freed)
    found: dict[MechanismChange, tuple[Array, str]] = {}
    for group, latent, doubt, error in zip(targets, latents, doubts, errors, strict=True):
        if not doubt and (error := error + latent @ baseline.noise @ latent) > DOUBT:
            doubt = (
                f"About {min(error, 1):.1%} of its variance may be noise or sampling error, and "
                f"{DOUBT:.1%} is allowed. More rows or a stronger intervention would help."
            )
        own = [_cut_free(change, noises, targets.index(group)).latent for change in group]
        if min(abs(each @ latent) for each in own) < 0.95:
            found |= {change: (each, _DISAGREE) for change, each in zip(group, own, strict=True)}
        else:
            found |= dict.fromkeys(group, (latent, doubt))
    return found, noises[:, 1:]


def _with_few_arrows(pooled: Pooled, noises: Array, freed: list[_Freed]) -> Array:
    """Step 4. A slight error in a latent looks like faint arrows to a graph learner."""
    latents = np.array([each.latent for each in freed])
    unmixing = np.linalg.inv(latents)
    weights = noises @ unmixing
    errors = np.outer(
        weights**2 @ [each.error_per_axis for each in freed], (unmixing**2).sum(axis=0)
    )
    strength = (weights**2 / errors) * ~np.eye(len(latents), dtype=bool)
    possible = np.zeros(strength.shape, bool)
    for place in np.argsort(-strength, axis=None)[: np.count_nonzero(strength > 1.5)]:
        possible.flat[place] = True
        possible.flat[place] = not np.linalg.matrix_power(
            1.0 * possible, len(latents)
        ).any()  # a cycle
    # The errors above are rough, so the likelihood itself judges the arrows in between.
    parents = possible & (strength > 10)
    best, cost = pooled.latents(latents, parents)
    unsure = np.argsort(-strength * (possible & ~parents), axis=None)[: (possible & ~parents).sum()]
    lowest = pooled.latents(best, possible)[1] if len(unsure) else cost
    for place in unsure[:4]:
        if cost - lowest < chdtri(len(unsure), 0.02):
            break
        parents.flat[place] = True
        tried, lower = pooled.latents(best, parents)
        if cost - lower > 10:
            best, cost = tried, lower
        else:
            parents.flat[place] = False
    moved = 1 - (best * latents).sum(axis=1) ** 2
    return best if (moved <= [1.5 * each.error + 1e-3 for each in freed]).all() else latents


def _ambiguity(change: MechanismChange, margin: float) -> str:
    mirrored = change.precision @ change.effects.T
    alike = abs(np.prod(mirrored / np.linalg.norm(mirrored, axis=0), axis=1).sum())
    if alike >= 1 - 2 * DOUBT or margin >= chdtri(1, CHANCE):
        return ""
    between = change.effects.mean(axis=0, keepdims=True)
    ridge = change.misfit(between / np.linalg.norm(between))[0] - change.misfit(change.effects)[0]
    # Two answers have a ridge between them. Without one, there is a single answer and its error.
    if 2 * change.weight * ridge > chdtri(1, CHANCE):
        return "Two latents explain it equally well. Shift its mean, or intervene on its causes."
    return ""


def _cut_free(change: MechanismChange, noises: Array, own: int) -> _Freed:
    """Step 3."""
    forms, others = noises[:, 1:], np.arange(len(noises)) != own
    precision = np.linalg.inv(forms).T @ change.precision @ np.linalg.inv(forms)
    weights, spread = precision[own] / precision[own, own], 1 / precision[own, own]
    # Each weight is off by the regression's own error, and by the error in the effect's direction.
    error = (spread + spread**2 / min(change.size, 50)) / len(change.rows.codes)
    # Most noises are no ancestors', so a weight that is hardly more than its error is shrunk.
    kept = np.where(others, np.maximum(1 - 2 * error / (weights**2 + 1e-300), 0), 1)
    latent = kept * weights @ forms
    size, doubtful = latent @ latent, 2 * np.count_nonzero(kept[others]) + others.sum() / 2
    return _Freed(
        latent / np.sqrt(size), others & (kept > 0.5), error / size, error * doubtful / size
    )


def _misgiving(
    baseline: Rows, change: MechanismChange, noises: Array, own: int, freed: _Freed
) -> str:
    """Which assumption the data contradict for this latent, if any."""
    others, (latent, ancestors, *_) = np.arange(len(noises)) != own, freed
    forms, slopes = noises[others], noises[others, 1:]
    second, spread = (
        forms @ change.rows.moments[0] @ forms.T,
        slopes @ change.rows.covariance @ slopes.T,
    )
    if np.trace(second) - np.linalg.slogdet(spread)[1] - len(forms) > _allowed(change):
        return _NO_MECHANISM
    codes = baseline.codes[:5_000]
    later = standardise(codes @ noises[:, 1:].T)[0][:, others & ~ancestors]
    bend = _explained(np.hstack([later, abs(later)]), codes @ latent)
    if bend > CURVED:
        return (
            f"It explains {bend:.0%} of another latent's noise, so its effects are curved, or it "
            "mixes several targets."
        )
    if ancestors.any():
        codes = change.rows.codes[:5_000]
        values = standardise(codes @ latent[:, None])[0]
        inherited = codes @ (latent @ np.linalg.pinv(noises[:, 1:]) * ancestors @ noises[:, 1:])
        if (
            not change.rows.flat.size
            and _explained(np.hstack([values, abs(values)]), inherited, 0.003) > 0
        ):
            return _NOT_CUT
    return ""


def _explained(targets: Array, cause: Array, chance: float = CHANCE) -> float:
    """The largest share of any target that a cubic in `cause` explains, beyond what chance does."""
    if not targets.size:
        return 0.0
    cause = np.clip(standardise(cause[:, None])[0], -3, 3)
    basis = np.linalg.qr(standardise(cause ** np.arange(1, 4))[0])[0]
    shares = ((basis.T @ standardise(targets)[0]) ** 2).sum(axis=0)
    return float((shares.max() - chdtri(3, chance)) / len(cause))
