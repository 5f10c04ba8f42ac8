"""Tests whether a variable depends on its parents in a way that its module misses, such as a step.

Rows with nearly the same parents then have alike residuals, whatever the missing shape is.
"""

import numpy as np
from scipy.spatial import KDTree

from crl_core.data.arrays import standardise, subsample
from crl_core.learners.graphs.sets import members
from crl_core.learners.graphs.trials import Trials

NEIGHBOURS = 5  # more would blur a sharp step, and fewer would need more rows
ROWS = 3_000  # of the baseline, which bounds the time
LEAST_SHARE = 0.05  # of the residual variance. Less can hardly stand in for another variable.
CLEAR = 3.0  # standard errors
APART = 100  # standard deviations between categories, so that neighbours share theirs


def lacks_fit(trials: Trials, node: int) -> bool:
    """Whether the residuals of a row's nearest neighbours predict its own."""
    data, parents = trials.families.data, members(trials.parents[node])
    measured = np.equal(data.levels, 0)[parents]
    rows = np.sort(subsample(np.arange(data.lengths[0]), ROWS))
    if not measured.any() or len(rows) <= NEIGHBOURS:
        return False
    points = data.train[rows][:, parents]
    points = np.where(measured, standardise(points)[0], APART * points)
    nearest = KDTree(points).query(points, NEIGHBOURS + 1)[1]
    others = nearest != np.arange(len(rows))[:, None]
    residuals = trials.residuals(node, trials.parents[node], rows)
    predicted = (residuals[:, nearest] * others).sum(axis=2) / others.sum(axis=1)
    products = (residuals * predicted).sum(axis=0)
    error = np.sqrt(2 * products @ products)  # most pairs of neighbours are counted twice
    return bool(products.sum() > max(LEAST_SHARE * (residuals**2).sum(), CLEAR * error))
