"""Tests whether the decoder is linear, which a good linear fit alone does not show.

A linear fit shows only that the data span as many directions as it has codes. A curved decoder
with few columns does that too, so the evidence must come from the conditions or the supports.
"""

from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations

import numpy as np
from scipy.special import chdtri

from crl_core.data.arrays import Array, standardise
from crl_core.formatting import counted
from crl_core.learners.checks import MAX_UNEXPLAINED_SHARE, NONE_IDENTIFIED, Check, percent
from crl_core.learners.latents.alignment.axes import Axes
from crl_core.learners.latents.alignment.condition_effects import CHANCE, ROUNDING, ConditionCodes

CHECK = "The decoder is linear"
_CURVED = "The decoder seems to be curved."
_UNTESTED = "The data cannot show that the decoder is linear."
SPARE_COLUMNS = 4  # with fewer beyond the latents, whatever a fit leaves over passes for noise
# A do shows the curvature along one slice only, and elsewhere it may be a hundred times as large.
MOST_CURVATURE = MAX_UNEXPLAINED_SHARE / 100
# If some latent has no do-intervention, the planes are straight by luck far more often.
MOST_CURVATURE_IF_INCOMPLETE = MAX_UNEXPLAINED_SHARE / 2_500
# Rows lie on a surface if their thickness is below this share of their least variance. It is 0.5
# for Gaussian rows, and 0.2 for uniform ones.
THIN = 0.1
THINNER = 3  # a surface is a condition's own if the baseline is this many times as thick
EDGE = 0.05  # the share of a code's range that counts as its end
PILED = 0.15  # three times the share of uniform rows that lie in one end
DEPENDENCE = 0.002  # in squared correlation: what a box that is off by two degrees leaves


def fit_is_no_test(columns: int, dim: int, degree: int) -> bool:
    """Whether the columns are so few that a curved decoder would pass the linear fit too."""
    return degree == 1 and columns < dim + SPARE_COLUMNS


def with_linearity_tested(
    axes: Axes, align: str, seen: Sequence[ConditionCodes], columns: int
) -> Axes:
    """Add the linearity check to a fit of degree 1. If it fails, no code is identified."""
    baseline, *conditions = seen
    dim = len(axes.unmixing)
    no_other_test = fit_is_no_test(columns, dim, 1)
    # A condition that holds every latent constant is a point, and so cannot be curved.
    planes = [each for each in conditions if align == "do" and 0 < each.flat.shape[1] < dim]
    if planes:
        complete = _cover_all_codes(planes)
        check = _check_planes(planes, no_other_test, complete)
        if check.held and not complete:
            check = _check_surfaces(baseline, conditions, no_other_test) or check
    elif align == "support" and dim > 1 and not no_other_test and axes.identified.any():
        check = _check_box(baseline.codes @ axes.unmixing.T, bool(axes.identified.all()))
    elif not no_other_test or not axes.identified.any():
        return axes
    elif align == "support" and dim > 1:
        check = _check_independence(baseline.codes @ axes.unmixing.T)
    elif align == "perfect" and axes.noises is not None and dim > 1:
        check = _check_independence(baseline.codes @ axes.noises.T)
    else:
        text = (
            f"{_UNTESTED} With {counted(columns, 'column')} for {counted(dim, 'latent')}, a "
            "curved decoder would fit too. More observed columns would help."
        )
        check = Check(CHECK, False, text)
    if not check.held:
        check = check._replace(evidence=f"{check.evidence} {NONE_IDENTIFIED}")
    return replace(axes, identified=axes.identified & check.held, checks=[*axes.checks, check])


def _cover_all_codes(planes: Sequence[ConditionCodes]) -> bool:
    """Whether the flat directions span the code, so that every latent has a flat condition."""
    flat = np.hstack([each.flat for each in planes])
    return bool(np.linalg.eigvalsh(flat @ flat.T)[0] > MAX_UNEXPLAINED_SHARE)


def _check_surfaces(
    baseline: ConditionCodes, conditions: Sequence[ConditionCodes], no_other_test: bool
) -> Check | None:
    """A failed check if a condition with no flat direction lies on a curved surface, or None.

    A curved decoder can bend the plane of a do-intervention so much that no direction is flat.
    A soft intervention keeps its target's noise, so its rows fill a volume. They are thin only if
    a mechanism has little noise, and enough columns are evidence for that explanation.
    """
    for each in conditions:
        if each.flat.size or not each.differs_from(baseline):
            continue
        thin = each.thickness < THIN * each.spreads[0][0]
        if thin and (no_other_test or THINNER * each.thickness < baseline.thickness):
            text = (
                f"{_CURVED} The rows of {each.name!r} lie on a curved surface. A linear decoder "
                "would keep the rows of a do-intervention on a plane."
            )
            return Check(CHECK, False, text)
    return None


def _check_planes(
    conditions: Sequence[ConditionCodes], no_other_test: bool, complete: bool
) -> Check:
    """A linear decoder takes the rows of a do-intervention to an exact plane."""
    curved = []
    for each in conditions:
        # Where the planes are the only evidence, even a faint curve counts if it exceeds the noise.
        limit = min(ROUNDING, each.flat_variance / 2) if no_other_test else ROUNDING
        if each.curvature.beyond_chance > limit:
            curved.append(each)
    if curved:
        worst = max(curved, key=lambda each: each.curvature.beyond_chance)
        text = (
            f"{_CURVED} The rows of {worst.name!r} curve away from a plane, by "
            f"{percent(np.sqrt(worst.curvature.variance))} of the usual standard deviation. A "
            "linear decoder would keep them on the plane."
        )
        return Check(CHECK, False, text)
    allowed = MOST_CURVATURE if complete else MOST_CURVATURE_IF_INCOMPLETE
    if no_other_test and max(each.curvature.variance for each in conditions) > allowed:
        text = (
            f"{_UNTESTED} There are few columns, and too much noise to see whether each "
            "intervention's rows lie on a plane. More columns, rows or do-interventions would "
            "help."
        )
        return Check(CHECK, False, text)
    text = "The rows of each do-intervention lie on a plane. A curved decoder would bend them."
    return Check(CHECK, True, text)


def _check_box(codes: Array, full: bool) -> Check:
    """Look for signs that the codes in a box are curved mixtures of the latents.

    Such mixtures depend on each other, but so may true latents. So a second sign is needed: rows
    piled up at an edge, as saturation leaves them, or a box that only some of the codes fill.
    """
    unit = (codes - codes.min(axis=0)) / np.ptp(codes, axis=0)
    piled = max((unit < EDGE).mean(axis=0).max(), (unit > 1 - EDGE).mean(axis=0).max())
    if (piled > PILED or not full) and _dependent(codes):
        sign = "only some of them fill their box"
        if piled > PILED:
            sign = f"the last {EDGE:.0%} of one code's range holds {piled:.0%} of the rows"
        text = (
            f"{_CURVED} The codes depend on each other, and {sign}. Curved mixes of the latents "
            "look like that, for example from sensors that saturate. Aligning by "
            "do-interventions tests the decoder more directly."
        )
        return Check(CHECK, False, text)
    text = "The codes are independent, or fill their box without piling up at its edges."
    return Check(CHECK, True, text)


def _dependent(sources: Array) -> bool:
    """Whether cubics in the ranks of any two columns correlate by more than chance explains."""
    ranks = standardise(sources.argsort(axis=0).argsort(axis=0))[0]
    powers = [np.linalg.qr(standardise(each[:, None] ** [1, 2, 3])[0])[0] for each in ranks.T]
    dependence = max(((one.T @ other) ** 2).sum() for one, other in combinations(powers, 2))
    return bool(dependence > DEPENDENCE + chdtri(3 * 3, CHANCE) / len(sources))


def _check_independence(sources: Array) -> Check:
    """Independent sources are rarely still independent after a curved map and a linear one."""
    if _dependent(sources):
        text = (
            f"{_UNTESTED} There are few columns, and the codes' noise terms depend on each other, "
            "as they would with a curved decoder. More columns would help, and so would aligning "
            "by do-interventions."
        )
        return Check(CHECK, False, text)
    text = "The codes' noise terms are independent. A curved decoder would make them dependent."
    return Check(CHECK, True, text)
