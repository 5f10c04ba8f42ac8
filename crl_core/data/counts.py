"""Finds columns of counts. Their square roots have nearly the same Poisson noise at any mean."""

import numpy as np

from crl_core.data.arrays import Array


def count_columns(x: Array) -> Array:
    """For each column, whether it holds only whole numbers from 0 up."""
    return np.asarray(((x >= 0) & (x % 1 == 0)).all(axis=0))


def with_roots(x: Array, counts: Array) -> Array:
    """The rows, with the square root of each column that `counts` marks."""
    if not counts.any():
        return x
    return np.where(counts, np.sqrt(np.maximum(x, 0), dtype=float), x)
