"""Finds rows that are copies of other rows, as after joining or pasting tables twice."""

import numpy as np
import pandas as pd

from crl_core.data.arrays import Array

# Chance gives about as many nearly equal rows as equal ones, or more. Copies give only equal ones.
EQUAL_PER_NEAR = 3
COMMON = 0.05  # a value that fills this share of the rows, such as 0, repeats by chance


def copied_rows(values: Array, levels: list[int], condition: Array) -> Array:
    """For each row, whether it repeats an earlier row of its condition, if that cannot be chance.

    `values` is `(columns, rows)`. `levels` counts each column's categories; a measurement has 0.
    """
    measured, no_copies = np.equal(levels, 0), np.zeros(len(condition), bool)
    measurements = values[measured]
    if not measured.any() or not all(pd.Index(each).has_duplicates for each in measurements):
        return no_copies
    labels = _row_numbers([condition, *values[~measured]])
    ranks = np.array([np.unique(each, return_inverse=True)[1] for each in measurements])
    numbers = _row_numbers([labels, *ranks])
    _, first, counts = np.unique(numbers, return_index=True, return_counts=True)
    if len(first) <= 2 * (labels.max() + 1):  # the measurements hardly tell rows apart
        return no_copies
    distinct = ranks[:, first]
    common = np.all([np.bincount(each)[each] > COMMON * len(first) for each in distinct], axis=0)
    # Merging each value with a neighbour makes the nearly equal rows equal.
    near = len(first) - 1 - _row_numbers([labels[first], *(distinct // 2)]).max()
    if ((counts > 1) & ~common).sum() <= EQUAL_PER_NEAR * (near + 1):
        return no_copies
    copies = ~common[numbers]
    copies[first] = False
    return np.asarray(copies)


def _row_numbers(columns: list[Array]) -> Array:
    """Numbers the rows from 0, so that equal rows have the same number."""
    numbers = np.zeros(len(columns[0]), int)
    for column in columns:
        codes, found = pd.factorize(column)
        numbers = pd.factorize(numbers * len(found) + codes)[0]
    return numbers
