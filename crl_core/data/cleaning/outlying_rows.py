"""Removes outliers from columns that are functions of a few latent variables.

A row is an outlier if one of its cells is, or if it lies outside the linear subspace that the
other rows span. The second test finds errors that are small for their column.
"""

import numpy as np

from crl_core.data.arrays import Array, standardise, subsample
from crl_core.data.cleaning.outlying_cells import outlying_cells
from crl_core.data.cleaning.span_residuals import due_to_few_cells, not_due_to_curvature, off_span
from crl_core.data.principal_components import Spectrum

GAP = 10  # a polynomial has heavy tails, in which narrower gaps are common
MOST_OUTLYING = 0.2  # a larger share of far cells, or of filler rows, is part of the data
MOST_REMOVED = 0.5  # if the tests reject more than this together, they do not suit the data
SAMPLE_ROWS = 2_000  # enough to estimate a covariance, and quick
LEAST_SPARE_ROWS = 20  # beyond two for each column, or the span depends on single rows
CORE_SHARE = 0.75  # of the rows, which leaves room for `MOST_OUTLYING`
CORE_ROUNDS = 3  # outliers can mask each other in the first round
RIDGE = 1e-9  # keeps the covariance of exact data invertible
LEAST_EQUAL_CELLS = 4  # fewer cells of a row may be equal by chance
# The span cannot show an error in a column with a high leverage. A column's own outliers can
# raise its leverage to nearly 1.
HIGH_LEVERAGE = 0.9
FULL_LEVERAGE = 0.99
LEAST_FREE_DIRECTIONS = 5  # with fewer outside the span, an error may stay within it


def baseline_without_outliers(x: Array, expected_rank: int | None) -> tuple[Array, Spectrum]:
    """The baseline without its outliers, and the principal components of what is left."""
    spectrum = Spectrum.fit(x)
    # An outlier would add a direction, or lie off the span. Most data have none, so this is quick.
    if (
        spectrum.rank == expected_rank
        and spectrum.leverage.max() < FULL_LEVERAGE
        and not off_span(x, spectrum).any()
    ):
        return x, spectrum
    if 0 < (outlying := _baseline_outliers(x)).mean() <= MOST_REMOVED:
        x = x[~outlying]
        spectrum = Spectrum.fit(x)
    return x, spectrum if spectrum.rank <= (expected_rank or 0) else spectrum.balanced()


def condition_without_outliers(x: Array, spectrum: Spectrum) -> Array:
    """A condition without its outliers. No intervention takes a row off the baseline's span."""
    off, outlying = off_span(x, spectrum), np.zeros(len(x), bool)
    span_shows_every_error = (
        spectrum.leverage.max() < HIGH_LEVERAGE
        and len(spectrum.variances) >= spectrum.rank + LEAST_FREE_DIRECTIONS
    )
    if off.any() or not span_shows_every_error:
        outlying = has_outlying_cell(x)
    # A heavy tail has gaps too. Where the data have no noise, the span tells its rows from errors.
    if outlying.any() and spectrum.directions + 2 <= len(spectrum.variances):
        outlying[outlying] = off[outlying] | due_to_few_cells(x[outlying], spectrum)
    outlying[~outlying] = not_due_to_curvature(x[~outlying], off[~outlying], spectrum)
    return x[~outlying] if 0 < outlying.mean() <= MOST_REMOVED else x


def has_outlying_cell(x: Array) -> Array:
    """For each row, whether it has an outlying cell, or one filler value in all its cells."""
    cells = outlying_cells(x, gap=GAP, most_scattered=MOST_OUTLYING)
    return np.asarray(cells.any(axis=1) | _filler_rows(x))


def _filler_rows(x: Array) -> Array:
    """Rows with one value in every cell, unless they are common, or that value is a floor."""
    filler = np.asarray((x == x[:, :1]).all(axis=1))
    if x.shape[1] < LEAST_EQUAL_CELLS or not 0 < filler.mean() <= MOST_OUTLYING:
        return np.zeros(len(x), bool)
    values = x[filler, 0]
    others = np.sort(subsample(x[~filler], SAMPLE_ROWS), axis=None)
    counts = np.searchsorted(others, values, "right") - np.searchsorted(others, values)
    filler[filler] = counts <= MOST_OUTLYING * len(others)
    return filler


def _baseline_outliers(x: Array) -> Array:
    outlying, columns = has_outlying_cell(x), x.shape[1]
    rows = subsample(x[~outlying], max(SAMPLE_ROWS, 4 * columns))
    if len(rows) < 2 * columns + LEAST_SPARE_ROWS:
        return outlying
    spectrum = Spectrum.fit(_core(rows)).balanced()
    off = off_span(x, spectrum) & ~outlying
    outlying[~outlying] = not_due_to_curvature(x[~outlying], off[~outlying], spectrum)
    return outlying


def _core(rows: Array) -> Array:
    """The rows with the smallest Mahalanobis distances, as in the minimum covariance determinant.

    An outlier adds a direction that few rows share, so its distance is among the largest.
    """
    core = rows
    for _ in range(CORE_ROUNDS):
        scores, mean, gain = standardise(core)
        covariance = scores.T @ scores / len(scores) + RIDGE * np.eye(len(mean))
        scaled = (rows - mean) * gain
        distance = np.einsum("ij,ij->i", scaled @ np.linalg.inv(covariance), scaled)
        core = rows[distance <= np.quantile(distance, CORE_SHARE)]
    return core
