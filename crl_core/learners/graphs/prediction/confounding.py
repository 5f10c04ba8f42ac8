"""Corrects the slope of an arrow that seems to have a confounder beside it.

Regression gets such a slope wrong, so the effect's mechanism seems to change in every experiment on
the cause. Those experiments show the true slope: they are an instrumental variable.
"""

import numpy as np

from crl_core.data.arrays import Array
from crl_core.learners.graphs.episodes import less_group_means
from crl_core.learners.graphs.prediction.local_models import Measurement, TrainingRows

LEAST_SHIFT = 0.3  # standard deviations. A smaller shift of the cause's mean says too little.
UNCORRECTED_FITS = 4  # one in this many, since the experiments may really have acted on both ends


def slope_correction(usual: Measurement, rows: TrainingRows, cause: int, part: Array) -> Array:
    """`(fits, 1)`: what to add to the slope of this parent, given rows of experiments on it.

    `part` says which experiment each row belongs to.
    """
    x, fits = rows.parents[cause], np.arange(len(rows.signs))
    shifts = x - less_group_means(x[None], part)[0]  # the baseline's mean is 0
    if np.sqrt(np.mean(shifts**2)) < LEAST_SHIFT:
        return np.zeros((len(fits), 1))
    errors = rows.y - usual.mean(rows.parents, fits)
    unexplained = errors[0] - x * (errors[0] @ shifts) / (x @ shifts)
    corrections = (errors + rows.signs * unexplained) @ shifts / (x @ shifts)
    return np.asarray(np.where(fits % UNCORRECTED_FITS == 2, 0, corrections)[:, None])
