"""Aligns the codes by perfect interventions, which redraw a latent independently of its causes.

This combines the two papers. The autoencoder leaves an affine mix of the latents, and the right
axes are those in which one mechanism of a linear SCM changes at a time.

1. For each condition, find the one direction along which it moved the code.
2. Fit the SCM's noises to all the conditions at once.
3. A latent is its own noise plus those of its ancestors. In its own condition it is independent of
   them, so regressing its noise on the others *there* leaves the latent.
4. If every latent has a condition, fit them all once more, with only the edges that are clear.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import chdtri

from crl_core.data.arrays import Array, standardise
from crl_core.formatting import subscript
from crl_core.learners.checks import MAX_UNEXPLAINED_SHARE, Check, percent
from crl_core.learners.latents.alignment.axes import Axes, complete, first, signed
from crl_core.learners.latents.alignment.condition_effects import CHANCE, ConditionCodes
from crl_core.learners.latents.alignment.perfect_likelihood import (
    MechanismChange,
    PooledLikelihood,
    choose_effects,
)

SAME_TARGET = 0.9  # the cosine from which two conditions' effects have one target
SAME_LATENT = 0.95  # the cosine that the latents from those conditions must then reach
CURVED = 0.02  # the share of the other noises that a latent's powers may explain
STILL_DEPENDENT = 0.003  # the significance level for a latent's dependence on its causes
DEPENDENCE_PER_BEND = 0.1  # a code that is only nearly straight adds to both kinds of dependence
TEST_ROWS = 5_000  # enough for these two tests
# A latent becomes a code if it is this far from the span of the codes so far.
NOT_COLLINEAR = 1e-3
NOT_COLLINEAR_IF_GUESSED = 0.1
# The misfit that is allowed beyond sampling error. Noise that is not Gaussian adds about half.
MISFIT_FACTOR = 1.5
MISFIT_MARGIN = 0.005
# An edge's strength is its squared weight over its squared standard error.
POSSIBLE_EDGE = 1.5
CLEAR_EDGE = 10  # also the gain in −2 log-likelihood that makes an edge clear
EDGES_REMAIN = 0.02  # the significance level for the uncertain edges together
MOST_UNCERTAIN_EDGES = 4  # each costs one more fit

_NO_MECHANISM = (
    "A change to one linear mechanism does not explain its rows. It may act on several latents, "
    "or the latents' effects may be curved."
)
_DISAGREE = "Another intervention moves the code in the same way, but points to a different latent."
_NOT_PERFECT = "The latent still depends on its causes, so the intervention is not perfect."
# These tests miss some faults, so a pass means little among conditions that fail.
_OUTNUMBERED = (
    "At least half of the interventions do not fit a change to one mechanism, so this one may "
    "fit by chance."
)
_LIKE_THE_OTHERS = "Another intervention is not perfect, so this one may not be perfect either."


class _LatentEstimate(NamedTuple):
    latent: Array  # a unit row
    ancestors: Array  # which noises it inherits
    error_per_axis: float  # the expected squared error along one axis
    error: float  # and along all of them


def align_perfect(baseline: ConditionCodes, conditions: Sequence[ConditionCodes]) -> Axes:
    """Find the axes. The codes come in the order of their conditions."""
    dim = baseline.codes.shape[1]
    changes = [
        MechanismChange(rows, len(baseline.codes))
        for rows in conditions
        if rows.differs_from(baseline)
    ]
    # A condition that fits badly would bias all the noises, so it is left out of step 2.
    fitting = [each for each in changes if each.misfit(each.effects)[0] <= _allowed_misfit(each)]
    found, noises = _latents(baseline, fitting) if fitting else ({}, None)
    if 2 * len(fitting) <= len(changes):
        found = {each: (latent, reason or _OUTNUMBERED) for each, (latent, reason) in found.items()}
    for change in changes:
        guess = change.precision @ change.effects[0]
        found.setdefault(change, (guess / np.linalg.norm(guess), _NO_MECHANISM))

    rows, codes = np.empty((0, dim)), {}
    reasons: list[str] = []
    for change in sorted(changes, key=lambda each: each not in fitting):
        latent, reason = found[change]
        outside = np.linalg.norm(latent - np.linalg.lstsq(rows.T, latent)[0] @ rows)
        if len(rows) and abs(rows @ latent).max() > 1 - 1e-9:  # a second condition on one latent
            codes[id(change.rows)] = int(abs(rows @ latent).argmax())
        elif outside > (NOT_COLLINEAR if change in fitting else NOT_COLLINEAR_IF_GUESSED):
            codes[id(change.rows)] = len(rows)
            rows, reasons = np.vstack([rows, signed(latent)]), [*reasons, reason]

    def condition_check(condition: ConditionCodes) -> Check:
        name, code = condition.title, codes.get(id(condition))
        if code is None:
            return Check(name, False, f"{name} revealed no latent. {condition.effect(baseline)}")
        if reasons[code]:
            text = f"{name} did not identify {subscript('ẑ', code)}. {reasons[code]}"
            return Check(name, False, text)
        return Check(name, True, f"It changed only the mechanism of {subscript('ẑ', code)}.")

    identified = first([not reason for reason in reasons], dim)
    checks = [*map(condition_check, conditions)]
    targets: dict[str, tuple[int, ...]] = {
        each.name: (codes[id(each)],) for each in conditions if id(each) in codes
    }
    unpinned = np.zeros(dim, bool)
    return Axes(complete(rows), unpinned, identified, checks, noises=noises, targets=targets)


def _allowed_misfit(change: MechanismChange) -> float:
    """The misfit that sampling, and a bend in the code, can explain."""
    dim = len(change.precision)
    freedom = max((dim - 1) * (dim + 2) // 2, 1)
    by_chance = MISFIT_FACTOR * chdtri(freedom, CHANCE) / change.weight
    return float(by_chance + MISFIT_MARGIN + change.rows.bend)


def _latents(
    baseline: ConditionCodes, changes: list[MechanismChange]
) -> tuple[dict[MechanismChange, tuple[Array, str]], Array]:
    """For each change: its latent as a unit row, and the reason if that is not identified.

    Also returns the SCM's noises, as rows.
    """
    effects, margins = choose_effects(changes)
    groups: list[list[int]] = []
    for index, effect in enumerate(effects):
        twin = next(
            (group for group in groups if abs(effects[group[0]] @ effect) > SAME_TARGET), None
        )
        if twin is not None:
            twin.append(index)
        elif len(groups) < len(effect):
            groups.append([index])
    targets = [[changes[index] for index in group] for group in groups]
    pooled = PooledLikelihood(baseline, targets)
    noises = pooled.noises(effects[[group[0] for group in groups]])
    strongest = [max(group, key=lambda index: changes[index].strength) for group in groups]
    estimates = [
        _estimate_latent(changes[index], noises, own) for own, index in enumerate(strongest)
    ]
    reasons = [
        _violated_assumption(baseline, changes[index], noises, own, estimates[own])
        or _ambiguity(changes[index], margins[index])
        for own, index in enumerate(strongest)
    ]
    if _NOT_PERFECT in reasons:
        for own, each in enumerate(estimates):
            if not reasons[own] and each.ancestors.any():
                reasons[own] = _LIKE_THE_OTHERS
    latents, errors = (
        np.array([each.latent for each in estimates]),
        [each.error for each in estimates],
    )
    if len(latents) == len(noises) and not any(reasons):
        latents = _refit_sparse(pooled, noises[:, 1:], estimates)
    found: dict[MechanismChange, tuple[Array, str]] = {}
    for group, latent, reason, error in zip(targets, latents, reasons, errors, strict=True):
        if (
            not reason
            and (error := error + latent @ baseline.noise @ latent) > MAX_UNEXPLAINED_SHARE
        ):
            reason = (
                f"About {percent(error)} of that code's variance may be noise or sampling error, "
                f"and the limit is {percent(MAX_UNEXPLAINED_SHARE)}. More rows or a stronger "
                "intervention would help."
            )
        separate = [
            _estimate_latent(change, noises, targets.index(group)).latent for change in group
        ]
        if min(abs(each @ latent) for each in separate) < SAME_LATENT:
            found |= {
                change: (each, _DISAGREE) for change, each in zip(group, separate, strict=True)
            }
        else:
            found |= dict.fromkeys(group, (latent, reason))
    return found, noises[:, 1:]


def _refit_sparse(
    pooled: PooledLikelihood, noises: Array, estimates: list[_LatentEstimate]
) -> Array:
    """Step 4. It matters because a graph learner takes a slight error in a latent for an edge."""
    latents = np.array([each.latent for each in estimates])
    unmixing = np.linalg.inv(latents)
    weights = noises @ unmixing
    row_errors = weights**2 @ [each.error_per_axis for each in estimates]
    strength = weights**2 / np.outer(row_errors, (unmixing**2).sum(axis=0))
    np.fill_diagonal(strength, 0)
    # Add the possible edges from the strongest down, and skip any that would close a cycle.
    possible = np.zeros(strength.shape, bool)
    for place in np.argsort(-strength, axis=None)[: np.count_nonzero(strength > POSSIBLE_EDGE)]:
        possible.flat[place] = True
        if np.linalg.matrix_power(possible.astype(float), len(latents)).any():
            possible.flat[place] = False
    # The errors above are rough, so the likelihood itself judges the uncertain edges.
    parents = possible & (strength > CLEAR_EDGE)
    best, cost = pooled.latents(latents, parents)
    unsure = np.argsort(-strength * (possible & ~parents), axis=None)[: (possible & ~parents).sum()]
    lowest = pooled.latents(best, possible)[1] if len(unsure) else cost
    for place in unsure[:MOST_UNCERTAIN_EDGES]:
        if cost - lowest < chdtri(len(unsure), EDGES_REMAIN):
            break
        parents.flat[place] = True
        tried, lower = pooled.latents(best, parents)
        if cost - lower > CLEAR_EDGE:
            best, cost = tried, lower
        else:
            parents.flat[place] = False
    # Keep the refit only if it moved each latent by about its estimated error or less.
    moved = 1 - (best * latents).sum(axis=1) ** 2
    return best if (moved <= [1.5 * each.error + 1e-3 for each in estimates]).all() else latents


def _ambiguity(change: MechanismChange, margin: float) -> str:
    """The reason if an effect and its mirror image fit equally well, or an empty string."""
    mirrored = change.precision @ change.effects.T
    alike = abs(np.prod(mirrored / np.linalg.norm(mirrored, axis=0), axis=1).sum())
    if alike >= 1 - 2 * MAX_UNEXPLAINED_SHARE or margin >= chdtri(1, CHANCE):
        return ""
    between = change.effects.mean(axis=0, keepdims=True)
    ridge = change.misfit(between / np.linalg.norm(between))[0] - change.misfit(change.effects)[0]
    # Two distinct answers have a worse fit between them. Otherwise it is one answer and its error.
    if 2 * change.weight * ridge > chdtri(1, CHANCE):
        return (
            "Two different latents would explain its rows equally well. An intervention that "
            "also shifts the mean, or one on the latent's causes, would tell them apart."
        )
    return ""


def _estimate_latent(change: MechanismChange, noises: Array, own: int) -> _LatentEstimate:
    """Step 3: estimate the latent whose noise is row `own` of `noises`."""
    forms, others = noises[:, 1:], np.arange(len(noises)) != own
    precision = np.linalg.inv(forms).T @ change.precision @ np.linalg.inv(forms)
    weights, spread = precision[own] / precision[own, own], 1 / precision[own, own]
    # Each weight is off by the regression's own error, and by the error in the effect's direction.
    error = (spread + spread**2 / min(change.size, 50)) / len(change.rows.codes)
    # Most other latents are not ancestors, so shrink a weight that hardly exceeds its error.
    kept = np.where(others, np.maximum(1 - 2 * error / (weights**2 + 1e-300), 0), 1)
    latent = kept * weights @ forms
    size, doubtful = latent @ latent, 2 * np.count_nonzero(kept[others]) + others.sum() / 2
    return _LatentEstimate(
        latent / np.sqrt(size), others & (kept > 0.5), error / size, error * doubtful / size
    )


def _violated_assumption(
    baseline: ConditionCodes,
    change: MechanismChange,
    noises: Array,
    own: int,
    estimate: _LatentEstimate,
) -> str:
    """Which assumption the data contradict for this latent, if any."""
    others, (latent, ancestors, *_) = np.arange(len(noises)) != own, estimate
    forms, slopes = noises[others], noises[others, 1:]
    second = forms @ change.rows.moments[0] @ forms.T
    spread = slopes @ change.rows.covariance @ slopes.T
    if np.trace(second) - np.linalg.slogdet(spread)[1] - len(forms) > _allowed_misfit(change):
        return _NO_MECHANISM
    codes = baseline.codes[:TEST_ROWS]
    later = standardise(codes @ noises[:, 1:].T)[0][:, others & ~ancestors]
    bend = _explained(np.hstack([later, abs(later)]), codes @ latent)
    if bend > CURVED + DEPENDENCE_PER_BEND * change.rows.bend:
        return (
            f"That code predicts {percent(bend)} of another latent's noise. So its effects are "
            "curved, or the intervention acts on several latents."
        )
    if ancestors.any() and not change.rows.flat.size:
        codes = change.rows.codes[:TEST_ROWS]
        values = standardise(codes @ latent[:, None])[0]
        inherited = codes @ (latent @ np.linalg.pinv(noises[:, 1:]) * ancestors @ noises[:, 1:])
        if (
            _explained(np.hstack([values, abs(values)]), inherited, STILL_DEPENDENT)
            > DEPENDENCE_PER_BEND * change.rows.bend
        ):
            return _NOT_PERFECT
    return ""


def _explained(targets: Array, cause: Array, chance: float = CHANCE) -> float:
    """The largest share of any target that a cubic in `cause` explains, beyond what chance does."""
    if not targets.size:
        return 0.0
    cause = np.clip(standardise(cause[:, None])[0], -3, 3)
    basis = np.linalg.qr(standardise(cause ** np.arange(1, 4))[0])[0]
    shares = ((basis.T @ standardise(targets)[0]) ** 2).sum(axis=0)
    return float((shares.max() - chdtri(3, chance)) / len(cause))
