"""Decides from what a column of numbers holds whether it is a category or a measurement, and
on what scale.

Between a few and a hundred whole numbers could be either. In a measurement their order matters:
neighbouring values go with like values of the other columns, and are about as common as each other.
"""

import numpy as np

from crl_core.data.arrays import Array, standardise, subsample

MAX_CATEGORIES = 100
FEW = 6
ROWS_PER_CATEGORY = 5
SMOOTH = 0.45  # neighbours differ by at most this share of what any two values do
SKEWED = 2.5  # an exponential distribution has 2
CLEAR = 4.0  # standard deviations


def hold_categories(values: Array, unknown: list[int]) -> list[bool]:
    """For the `unknown` ones among `(M, rows)` values."""
    distinct = {node: np.unique(values[node]) for node in unknown}
    found = {node: len(each) <= FEW for node, each in distinct.items()}
    most = min(MAX_CATEGORIES, values.shape[1] / ROWS_PER_CATEGORY)
    if doubtful := [
        node for node, each in distinct.items() if FEW < len(each) <= most and not (each % 1).any()
    ]:
        scores = standardise(subsample(values.T, 20_000))[0]
        squares = standardise(np.minimum(scores**2, 9))[0]
        for node in doubtful:
            others = np.hstack([np.delete(each, node, axis=1) for each in (scores, squares)])
            found[node] = not _is_ordered(scores[:, node], others)
    return list(found.values())


def on_log_scale(column: Array, baseline_rows: int) -> Array | None:
    """An amount such as an income or a concentration, whose causes multiply; None for any other."""
    baseline = column[:baseline_rows]
    amounts = baseline[baseline > 0]
    if baseline.min() < 0 or len(amounts) < 20 or _skew(amounts) < SKEWED:
        return None
    unit = np.quantile(amounts, 0.02)  # above which this is the log; and it takes 0 too
    return np.arcsinh(column / unit) if abs(_skew(np.arcsinh(amounts / unit))) < 0.5 else None


def _skew(values: Array) -> float:
    return float((standardise(values[:, None])[0] ** 3).mean())


def _is_ordered(column: Array, others: Array) -> bool:
    order = np.argsort(column, kind="stable")
    _, starts, counts = np.unique(column[order], return_index=True, return_counts=True)
    means = np.add.reduceat(others[order], starts) / counts[:, None]
    # The root of a count has a variance of ¼.
    for profile, variances in ((means, 1 / counts), (np.sqrt(counts)[:, None], 0 * counts + 0.25)):
        weights = 1 / (variances[:, None] + variances)
        # Each pair of values' squared difference, less what chance alone gives.
        excess = weights[..., None] * (profile[:, None] - profile) ** 2 - 1
        apart = excess[np.triu_indices(len(counts), 1)].mean(axis=0)
        if (telling := apart > CLEAR * np.sqrt(2 / (len(counts) - 1))).any():
            near = excess.diagonal(1).mean(axis=1)
            return bool(near[telling].sum() < SMOOTH * apart[telling].sum())
    return False
