"""Corrects the slope of an arrow that seems to have a confounder beside it.

Regression gets such a slope wrong, so the effect's mechanism seems to change in every experiment on
the cause. Those experiments show the true slope: they are an instrumental variable.
"""

from typing import NamedTuple

import numpy as np

from crl_core.data.arrays import Array
from crl_core.learners.graphs.episodes import less_group_means
from crl_core.learners.graphs.prediction.local_models import Measurement, TrainingRows
from crl_core.learners.graphs.prediction.seen_experiments import CLEAR, UNCLEAR

LEAST_SHIFT = 0.3  # standard deviations. A smaller shift of the cause's mean says too little.
UNCORRECTED_FITS = 4  # one in this many, since the experiments may really have acted on both ends


class Correction(NamedTuple):
    slopes: Array  # (fits, 1): what to add to the slope
    is_sure: bool  # whether the experiments leave no room for a second target


def slope_correction(
    usual: Measurement, rows: TrainingRows, cause: int, part: Array, baseline: Array, *, alone: bool
) -> Correction:
    """Corrects the slope of this parent, given rows of experiments on it.

    Args:
        part: which experiment each row belongs to.
        baseline: the parent's codes in the baseline.
        alone: whether the experiments are known to have left the effect's mechanism alone.
    """
    x, fits = rows.parents[cause] - baseline.mean(), np.arange(len(rows.signs))
    shifts = x - less_group_means(x[None], part)[0]
    if np.sqrt(np.mean(shifts**2)) <= LEAST_SHIFT * baseline.std():
        return Correction(np.zeros((len(fits), 1)), is_sure=False)
    errors = rows.y - usual.mean(rows.parents, fits)
    unexplained = errors[0] - x * (errors[0] @ shifts) / (x @ shifts)
    corrections = (errors + rows.signs * unexplained) @ shifts / (x @ shifts)
    is_sure = alone or _is_one_line(x, errors[0], usual.residuals.var() / len(baseline))
    uncorrected = (fits % UNCORRECTED_FITS == 2) & (not is_sure)
    return Correction(np.where(uncorrected, 0, corrections)[:, None], is_sure)


def _is_one_line(x: Array, errors: Array, baseline_variance: float) -> bool:
    """Whether the errors grow with the cause, on a line through the baseline's mean.

    A confounder gives that pattern once the cause is randomised, or set to several values. A
    second intervention, on the effect, would give it only by coincidence.
    """
    if np.ptp(x) < LEAST_SHIFT:
        return False
    slope, intercept = np.polyfit(x, errors, 1)
    variance = np.var(errors - slope * x) / len(x)
    intercept_error = np.sqrt(variance * np.mean(x**2) / x.var() + baseline_variance)
    is_sloped = abs(slope) > CLEAR * np.sqrt(variance / x.var())
    return bool(is_sloped and abs(intercept) < UNCLEAR * intercept_error)
