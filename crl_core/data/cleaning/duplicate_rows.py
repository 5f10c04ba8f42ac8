"""Finds rows that are copies of other rows, as after joining or pasting tables twice."""

import numpy as np
import pandas as pd

from crl_core.data.arrays import Array
from crl_core.learners.graphs.episodes import Episodes

# Chance gives about as many nearly equal rows as equal ones, or more. Copies give only equal ones.
EQUAL_PER_NEAR = 3
COMMON = 0.05  # a value that fills this share of the rows, such as 0, repeats by chance


def copied_rows(data: Episodes) -> Array:
    """Which rows repeat an earlier row of their condition, if that cannot be chance."""
    measured, none = np.equal(data.levels, 0), np.zeros(len(data.part), bool)
    if not all(pd.Index(data.values[node]).has_duplicates for node in np.flatnonzero(measured)):
        return none
    if not measured.any():
        return none
    labels = _row_numbers([data.part, *data.values[~measured]])
    ranks = np.array([np.unique(each, return_inverse=True)[1] for each in data.values[measured]])
    numbers = _row_numbers([labels, *ranks])
    _, first, counts = np.unique(numbers, return_index=True, return_counts=True)
    if len(first) <= 2 * (labels.max() + 1):  # the measurements hardly tell rows apart
        return none
    distinct = ranks[:, first]
    common = np.all([np.bincount(each)[each] > COMMON * len(first) for each in distinct], axis=0)
    # Merging each value with a neighbour makes the nearly equal rows equal.
    near = len(first) - 1 - _row_numbers([labels[first], *(distinct // 2)]).max()
    if ((counts > 1) & ~common).sum() <= EQUAL_PER_NEAR * (near + 1):
        return none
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
