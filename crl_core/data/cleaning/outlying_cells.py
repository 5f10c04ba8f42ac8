"""Finds cells that lie far from the rest of their column, such as −999 for “missing”.

A value is no outlier just for being large, since a column may have a heavy tail. It is one if a
wide gap separates it from the other values. Every learner uses this one test.
"""

import re

import numpy as np
import pandas as pd

from crl_core.data.arrays import Array, subsample

MISSING_CODE = re.compile(r"-?99+[89]?|-[19]")  # what people commonly type for “missing”
FEW_LEVELS = 6  # beside so few other values, 99 or −1 may be one more category
FAR = 6.0  # spreads from the median; Gaussian noise practically never gets there
MOST_OUTLYING = 0.25  # a larger share of a column is part of the data
SAMPLE_ROWS = 2_000  # enough for a median and a spread, and quick to sort
STRAYS = 3  # so few cells beyond a gap are no group of their own, however short the column is
MOST_CODES = 3  # a column may have several codes, as for “refused” and “not asked”
LEAST_OFF_MEDIAN = 8  # fewer values say too little about the spread of a mostly constant column
# An intervention has moved a column if most of the condition's cells are far out, or if this
# share of them is and they differ from each other.
MOVED_SHARE = 0.2


def outlying_cells(
    x: Array, condition: Array | None = None, *, gap: float, most_scattered: float
) -> Array:
    """For each cell of a `(rows, columns)` array, whether it is an outlier.

    Args:
        x: finite measurements.
        condition: each row's condition, with 0 for the baseline. A whole condition may lie far
            from the baseline without being an outlier. By default, all rows are the baseline.
        gap: an outlier is this many times as far from the median as every ordinary cell is.
        most_scattered: the largest share of a column that outliers of many different values may
            fill. More of them are a second group, such as the patients with a rare disease.

    >>> x = np.array([[4.1, 5.3, 4.8, 5.9, 5.0, 4.4, 52.0, 5.5]]).T
    >>> x[outlying_cells(x, gap=2, most_scattered=0.01)].tolist()
    [52.0]
    """
    baseline = x if condition is None else x[condition == 0]
    sample = subsample(baseline, SAMPLE_ROWS).astype(float)
    median, spread = _median_and_spread(sample)
    furthest = np.maximum(x.max(axis=0) - median, median - x.min(axis=0))
    suspect = furthest / FAR > spread
    if condition is None:  # a gap in a column is a gap in its sample too, which saves most sorting
        distances = np.sort(np.vstack([abs(sample - median), furthest]).T)[:, len(sample) // 2 :]
        suspect &= (distances[:, 1:] / gap > distances[:, :-1]).any(axis=1)
    outlying = np.zeros(x.shape, bool)
    for column in np.flatnonzero(suspect).tolist():
        values = x[:, column].astype(float)
        distance = abs(values - median[column])
        if condition is not None:
            distance = _allowing_for_interventions(distance, values, condition, spread[column])
        outlying[:, column] = _beyond_a_gap(distance, values, spread[column], gap, most_scattered)
    # A code can be so common that it distorts the median, so its column is judged again without it.
    for column, code in _missing_codes(sample).items():
        rest = x[:, column] != code
        rest_condition = None if condition is None else condition[rest]
        outlying[:, column] = ~rest
        outlying[rest, column] = outlying_cells(
            x[rest, column, None], rest_condition, gap=gap, most_scattered=most_scattered
        )[:, 0]
    return outlying


def _missing_codes(baseline: Array) -> dict[int, float]:
    """By column, a value such as −999 that is further from the others than their whole range."""
    codes = {}
    for ends in (baseline.max(axis=0), baseline.min(axis=0)):
        for column in np.flatnonzero(ends % 1 == 0).tolist():
            if MISSING_CODE.fullmatch(f"{ends[column]:g}"):
                rest = np.setdiff1d(baseline[:, column], ends[column])
                if len(rest) > FEW_LEVELS and abs(rest - ends[column]).min() > np.ptp(rest):
                    codes[column] = ends[column]
    return codes


def _beyond_a_gap(
    distance: Array, values: Array, spread: float, gap: float, most_scattered: float
) -> Array:
    """The cells of one column past the first wide gap that has few scattered values beyond it."""
    tail = np.sort(distance)[int((1 - MOST_OUTLYING) * len(values)) :]
    for last_ordinary in tail[:-1][(tail[1:] / gap > tail[:-1]) & (tail[1:] / FAR > spread)]:
        beyond = distance > last_ordinary
        if _count_scattered(values[beyond]) <= max(STRAYS, most_scattered * len(values)):
            return np.asarray(beyond)
    return np.zeros(len(values), bool)


def _median_and_spread(baseline: Array) -> tuple[Array, Array]:
    """Outliers hardly move either. For Gaussian data, the spread is near the standard deviation."""
    low, median, high = np.quantile(baseline, [0.3, 0.5, 0.7], axis=0)
    spread = high - low
    for column in np.flatnonzero(spread == 0):  # most of it is one value, such as 0
        distances = abs(baseline[:, column] - median[column])
        distances = distances[distances > 0]
        spread[column] = np.median(distances) if len(distances) >= LEAST_OFF_MEDIAN else np.inf
    return median, spread


def _allowing_for_interventions(
    distance: Array, values: Array, condition: Array, spread: float
) -> Array:
    """In a condition that moved the column, a cell may be near that condition's median instead."""
    far = distance / FAR > spread
    rows = pd.DataFrame({"far": far, "value": np.where(far, values, np.nan)}).groupby(condition)
    share, distinct = rows["far"].transform("mean"), rows["value"].transform("nunique")
    moved = np.asarray((share > 0.5) | ((share > MOVED_SHARE) & (distinct > 1)))
    if not moved.any():
        return distance
    cells = pd.Series(values[moved])
    own_distance = (cells - cells.groupby(condition[moved]).transform("median")).abs()
    # A little over half of the cells, since the condition may have moved just half of its rows.
    own_spread = 1.5 * own_distance.groupby(condition[moved]).transform("quantile", 0.6)
    nearer = distance.copy()
    nearer[moved] = np.minimum(distance[moved], own_distance * (spread / own_spread.clip(spread)))
    return nearer


def _count_scattered(values: Array) -> int:
    """How many are left without the commonest whole numbers, which may be codes for “missing”."""
    distinct, counts = np.unique(values, return_counts=True)
    codes = counts[(counts >= STRAYS) & (distinct % 1 == 0)]
    return len(values) - int(np.sort(codes)[-MOST_CODES:].sum())
