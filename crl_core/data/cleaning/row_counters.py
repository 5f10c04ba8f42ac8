"""Finds columns that only number the rows."""

import numpy as np

from crl_core.data.arrays import Array

COUNTING_SHARE = 0.8  # of the steps from row to row; the others allow for deleted or moved rows
LEAST_ROWS = 11  # a shorter run of whole numbers may be a series of doses


def counts_up(values: Array, *, may_skip: bool = False) -> bool:
    """Whether these are whole numbers that mostly rise by 1, or by any step if they `may_skip`."""
    if len(values) < LEAST_ROWS or (values % 1).any():
        return False
    steps = np.diff(values.astype(float))
    return bool((steps > 0 if may_skip else steps == 1).mean() > COUNTING_SHARE)


def is_row_counter(values: Array, *, may_skip: bool = False) -> bool:
    """Whether a column counts up and never repeats. A count that restarts may be the hour of day.

    >>> is_row_counter(np.arange(48)), is_row_counter(np.arange(48) % 24)
    (True, False)
    """
    return counts_up(values, may_skip=may_skip) and len(np.unique(values)) == len(values)


def row_counters(x: Array) -> Array:
    """The places of the row counters among the columns of one condition.

    The rows of other conditions may have stood between these rows, so a counter may skip numbers.
    """
    whole = np.flatnonzero((x[:LEAST_ROWS] % 1 == 0).all(axis=0))
    return whole[[is_row_counter(x[:, column], may_skip=True) for column in whole]]
