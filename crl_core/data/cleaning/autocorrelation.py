"""Finds how far apart two rows of a time series must be to count as independent."""

import numpy as np
lazy from scipy.signal import fftconvolve

from crl_core.data.arrays import Array, standardise

NOTICEABLE = 0.2  # a weaker correlation between neighbouring rows hardly overstates the evidence
STANDARD_ERRORS = 4.5  # chance stays below this, even among hundreds of columns
NEGLIGIBLE = 0.1  # rows with a weaker correlation count as independent
LEAST_KEPT = 30  # rows; a column that would leave fewer was probably sorted
SAMPLE_ROWS = 20_000  # these give a correlation to within 0.01


def independent_lag(rows: Array) -> int:
    """The first lag by which every column's autocorrelation has fallen below `NEGLIGIBLE`.

    The autocorrelation of a sorted column does not fall in time, and such a column is ignored.
    """
    scores = standardise(rows[:SAMPLE_ROWS])[0]
    count = len(scores)
    at_lag_one = np.einsum("ij,ij->j", scores[1:], scores[:-1]) / count
    series = scores[:, at_lag_one > max(NOTICEABLE, STANDARD_ERRORS / np.sqrt(count))]
    if not series.size:
        return 1
    by_lag = fftconvolve(series, series[::-1], axes=0)[count - 1 :] / count
    return int((by_lag[: count // LEAST_KEPT + 1] < NEGLIGIBLE).argmax(axis=0).max(initial=1))
