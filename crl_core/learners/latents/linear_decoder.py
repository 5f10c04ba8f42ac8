"""Tests a linear decoder in ways that its fit cannot.

A linear fit shows only that the data span as many directions as it has codes. A curved decoder
with few columns does that too, so the evidence must come from the conditions or the supports.
"""

from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations

import numpy as np
from scipy.special import chdtri

from crl_core.data.arrays import Array, standardise
from crl_core.learners.checks import DOUBT, Check, counted
from crl_core.learners.latents.axes import Axes
from crl_core.learners.latents.changes import CHANCE, ROUNDING, Rows

CHECK = "The decoder is linear"
SPARE_COLUMNS = 4  # with fewer beyond the latents, whatever a fit leaves over passes for noise
# A do shows the curvature along one slice only, and elsewhere it may be a hundred times as large.
MOST_CURVATURE = DOUBT / 100
DEPENDENCE = 0.002  # in squared correlation: what a box that is off by two degrees leaves


def fit_is_no_test(columns: int, dim: int, degree: int) -> bool:
    return degree == 1 and columns < dim + SPARE_COLUMNS


def with_linearity_tested(axes: Axes, align: str, seen: Sequence[Rows], columns: int) -> Axes:
    """For a fit of degree 1. The claims stand only if the decoder's linearity passed a test."""
    baseline, *conditions = seen
    dim = len(axes.unmixing)
    needed = fit_is_no_test(columns, dim, 1)
    # A condition that holds everything still is a point, and so cannot be curved.
    planes = [each for each in conditions if align == "do" and 0 < each.flat.shape[1] < dim]
    if planes:
        check = _flat_planes(planes, needed)
    elif not needed or not axes.identified.any():
        return axes
    elif align == "support" and dim > 1:
        check = _independent(baseline.codes @ axes.unmixing.T)
    elif align == "perfect" and axes.noises is not None and dim > 1:
        check = _independent(baseline.codes @ axes.noises.T)
    else:
        text = (
            f"With {counted(columns, 'column')} for {counted(dim, 'latent')}, nothing here tests "
            "that. Measure more columns."
        )
        check = Check(CHECK, False, text)
    if not check.held:
        check = check._replace(evidence=f"{check.evidence} No code is claimed.")
    return replace(axes, identified=axes.identified & check.held, checks=[*axes.checks, check])


def _flat_planes(conditions: Sequence[Rows], needed: bool) -> Check:
    """A linear decoder takes the rows of a do-intervention to an exact plane."""
    worst = max(conditions, key=lambda each: each.curvature.beyond_chance)
    if worst.curvature.beyond_chance > ROUNDING:
        text = (
            f"The rows of {worst.name!r} curve away from a plane, by "
            f"{np.sqrt(worst.curvature.variance):.1%} of the usual spread. A linear decoder would "
            "keep them on it."
        )
        return Check(CHECK, False, text)
    if needed and max(each.curvature.variance for each in conditions) > MOST_CURVATURE:
        text = (
            "The columns are too few to test that, and the conditions are too noisy to show "
            "whether their rows lie on planes. More columns or more rows would help."
        )
        return Check(CHECK, False, text)
    text = "Each do-intervention's rows lie on a plane, which a curved decoder would have bent."
    return Check(CHECK, True, text)


def _independent(sources: Array) -> Check:
    """Independent sources are rarely still independent after a curved map and a linear one."""
    rows = len(sources)
    ranks = standardise(sources.argsort(axis=0).argsort(axis=0))[0]
    powers = [np.linalg.qr(standardise(each[:, None] ** [1, 2, 3])[0])[0] for each in ranks.T]
    dependence = max(((one.T @ other) ** 2).sum() for one, other in combinations(powers, 2))
    if dependence > DEPENDENCE + chdtri(3 * 3, CHANCE) / rows:
        text = (
            "The columns are too few to test that. Independent noises would have been evidence "
            "for it, but those of the codes depend on each other. Measure more columns, or use "
            "do-interventions."
        )
        return Check(CHECK, False, text)
    text = "The codes' noises are independent, and a curved decoder would have made them dependent."
    return Check(CHECK, True, text)
