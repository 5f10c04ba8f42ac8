"""How far apart two rows of a table must be to count as independent."""

import numpy as np
from scipy.signal import fftconvolve

from crl_core.data.arrays import Array, standardise

ALIKE, APART = 0.2, 0.1  # correlations between rows
LEAST_KEPT = 30


def memory(rows: Array) -> int:
    """The first lag at which every column has forgotten itself.

    A column that takes longer than would leave `LEAST_KEPT` rows is sorted, and not repeated.
    """
    scores = standardise(rows[:20_000])[0]
    count = len(scores)
    neighbours = np.einsum("ij,ij->j", scores[1:], scores[:-1]) / count
    alike = scores[:, neighbours > max(ALIKE, 4.5 / np.sqrt(count))]
    if not alike.size or count < 2 * LEAST_KEPT:
        return 1
    lagged = fftconvolve(alike, alike[::-1], axes=0)[count - 1 :][: count // LEAST_KEPT + 1] / count
    return int(max(1, (lagged < APART).argmax(axis=0).max()))
