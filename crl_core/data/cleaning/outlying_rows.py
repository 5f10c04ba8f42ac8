"""Finds outliers: rows with a code such as −999 for “missing”, a slipped decimal point, a glitch.

A polynomial has heavy tails, so a value is not an outlier just for being large. It is one if it is
cut off from the rest of its column, or takes its row off the span in which the other rows lie.
"""

import numpy as np

from crl_core.data.arrays import Array, standardise, subsample
from crl_core.data.cleaning.span_residuals import due_to_few_cells, off_span, spoilt
from crl_core.data.principal_components import Spectrum

MOST = 0.2  # a larger share of a column is not a few wild cells, but part of the data
JUMP = 10
LEAST_TAME = 8  # among fewer distances from the median, a tenfold jump can be chance


def cut_off(x: Array) -> Array:
    """Rows with a cell `JUMP` times as far from its column's median as all the tame ones are."""
    sample = np.sort(subsample(x, 2_000), axis=0)
    middle = sample[len(sample) // 2].astype(float)
    distances, start = np.sort(abs(sample - middle), axis=0), int((1 - MOST) * len(sample)) - 1
    # Where most of a column rests on a floor, its first few distances say nothing of its scale.
    known = np.cumsum(distances > 0, axis=0) >= np.clip(len(sample) // 2, 1, LEAST_TAME)
    far = distances[start:]
    jumps = (far[1:] > JUMP * far[:-1]) & known[start:-1]
    tame = far[np.where(jumps.any(axis=0), jumps.argmax(axis=0), -1), np.arange(x.shape[1])]
    wild = (abs(x - middle) > JUMP * np.where(tame > 0, tame, np.inf)).any(axis=1)
    return np.asarray(wild | _filled(x))


def _filled(x: Array) -> Array:
    """Rows with one value all across, unless they are common or that value is, as a floor is."""
    filled = np.asarray((x == x[:, :1]).all(axis=1) & (x.shape[1] > 3))
    if filled.mean() > MOST:
        return np.zeros(len(x), bool)
    if filled.any():
        values, which = np.unique(x[filled, 0], return_inverse=True)
        others = np.sort(subsample(x[~filled], 2_000), axis=None)
        counts = np.searchsorted(others, values, "right") - np.searchsorted(others, values)
        filled[filled] = (counts <= MOST * len(others))[which]
    return filled


def wild_rows(x: Array) -> Array:
    wild = cut_off(x)
    rows = subsample(x[~wild], max(2_000, 4 * x.shape[1]))
    if len(rows) < 2 * x.shape[1] + 20:  # too few to know the span without any of them
        return wild
    # Wild rows add directions that few rows share, which makes them the furthest out.
    core = np.ones(len(rows), bool)
    for _ in range(3):
        scores, mean, gain = standardise(rows[core])
        covariance = scores.T @ scores / len(scores) + 1e-9 * np.eye(len(mean))
        scaled = (rows - mean) * gain
        distance = np.einsum("ij,ij->i", scaled @ np.linalg.inv(covariance), scaled)
        core = distance <= np.quantile(distance, 0.75)
    spectrum = Spectrum.fit(rows[core]).balanced()
    strays = off_span(x, spectrum) & ~wild
    if strays.any() and strays.mean() <= MOST:
        wild[~wild] = spoilt(x[~wild], strays[~wild], spectrum)
    return wild


def tamed(x: Array, expected_rank: int | None) -> tuple[Array, Spectrum]:
    """The baseline without its wild rows. The search is skipped if all is just as expected."""
    spectrum = Spectrum.fit(x)
    if (
        spectrum.rank == expected_rank
        and spectrum.leverage.max() < 0.99
        and not off_span(x, spectrum).any()
    ):
        return x, spectrum
    if (wild := wild_rows(x)).any() and wild.mean() <= 0.5:
        x = x[~wild]
        spectrum = Spectrum.fit(x)
    return x, spectrum if spectrum.rank <= (expected_rank or 0) else spectrum.balanced()


def tamed_like(x: Array, spectrum: Spectrum) -> Array:
    """A condition without its wild rows. Whatever was done, it keeps to the baseline's span."""
    off, wild = off_span(x, spectrum), np.zeros(len(x), bool)
    if spectrum.leverage.max() >= 0.9 or len(spectrum.variances) < spectrum.rank + 5 or off.any():
        wild = _cut_off_and_not_in_the_tail(x, spectrum, off)
    if (off & ~wild).any():
        wild[~wild] = spoilt(x[~wild], off[~wild], spectrum)
    return x[~wild] if wild.any() and wild.mean() <= 0.5 else x


def _cut_off_and_not_in_the_tail(x: Array, spectrum: Spectrum, off: Array) -> Array:
    """A heavy tail can cut a sound row off too. Where the span is exact, the two can be told apart.

    Wrong cells take a row off such a span, unless their columns have directions to themselves.
    """
    wild = cut_off(x)
    if wild.any() and spectrum.directions + 2 <= len(spectrum.variances):
        wild[wild] = off[wild] | due_to_few_cells(x[wild], spectrum)
    return wild
