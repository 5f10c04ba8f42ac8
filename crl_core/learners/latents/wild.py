"""Finds outliers: rows with a code such as −999 for “missing”, a slipped decimal point, a glitch.

A polynomial has heavy tails, so a value is not an outlier just for being large. It is one if it is
cut off from the rest of its column, or takes its row off the span in which the other rows lie.
"""

import numpy as np

from crl_core.data.arrays import Array, standardise, subsample
from crl_core.learners.latents.span import due_to_few_cells, off_span
from crl_core.learners.latents.spectrum import Spectrum

MOST = 0.2  # a larger share of a column is not a few wild cells, but part of the data
JUMP = 10


def cut_off(x: Array) -> Array:
    """Rows with a cell `JUMP` times as far from its column's median as all the tame ones are."""
    sample = np.sort(subsample(x, 2_000), axis=0)
    middle = sample[len(sample) // 2].astype(float)
    far = np.sort(abs(sample - middle), axis=0)[int((1 - MOST) * len(sample)) - 1 :]
    jumps = (far[1:] > JUMP * far[:-1]) & (far[:-1] > 0)
    tame = far[np.where(jumps.any(axis=0), jumps.argmax(axis=0), -1), np.arange(x.shape[1])]
    wild = (abs(x - middle) > JUMP * np.where(tame > 0, tame, np.inf)).any(axis=1)
    # One value all across a row is a filler, unless that is usual here.
    filled = (x == x[:, :1]).all(axis=1) & (x.shape[1] > 3)
    return np.asarray(wild | (filled & (filled.mean() <= MOST)))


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
    strays = off_span(x, Spectrum.fit(rows[core]).balanced()) & ~wild
    return np.asarray(wild | (strays & (strays.mean() <= MOST)))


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
    wild = off_span(x, spectrum)
    if spectrum.leverage.max() >= 0.9 or len(spectrum.variances) < spectrum.rank + 5 or wild.any():
        wild |= _cut_off_and_not_in_the_tail(x, spectrum)
    return x[~wild] if wild.any() and wild.mean() <= 0.5 else x


def _cut_off_and_not_in_the_tail(x: Array, spectrum: Spectrum) -> Array:
    """A heavy tail can cut a sound row off too. Where the span is exact, the two can be told apart.

    Wrong cells take a row off such a span, unless their columns have directions to themselves.
    """
    wild = cut_off(x)
    if wild.any() and spectrum.directions + 2 <= len(spectrum.variances):
        wild[wild] = due_to_few_cells(x[wild], spectrum)
    return wild
