"""Prepares a table for the network: no outliers, roots of counts, and principal components."""

from dataclasses import dataclass

import numpy as np

from crl_core.data.arrays import Array, random_stream, standardise, subsample
from crl_core.data.cleaning.outlying_rows import has_outlying_cell
from crl_core.data.cleaning.row_counters import row_counters
from crl_core.data.counts import count_columns, with_roots
from crl_core.data.dataset import Inputs
from crl_core.learners.latents.local_shape import COMPONENTS

COMPONENTS_PER_LATENT = 3  # for many latents
LEAST_ROWS = 20  # a smaller condition is not trained on, because a network would memorise it
FAR = 50  # standard deviations; beside a condition this far away, the others would look alike
MOST_ROWS = 20_000  # of one data set; training would never get to see more
MOST_OUTLYING = 0.2  # a larger share of a data set's rows is part of the data
FITTING_ROWS = 6_000  # enough to find the leading principal components
EXACT_COLUMNS = 200  # with more, a randomised method finds the components in linear time
POWER_ITERATIONS = 3
SIGNAL_COMPONENTS = 12  # and at most a third of the columns, when their noise is measured
POISSON_VARIANCE = 0.25  # of the square root of a count
ROUNDING = 1e-10  # a component with a smaller share of the first one's variance does not vary
COUNT_SHARE = 0.9  # of the columns; with fewer, whole numbers are likely rounded measurements


@dataclass(frozen=True)
class UsableRows:
    """The baseline and then each condition, without their outliers."""

    names: list[str]
    sets: list[Array]
    outliers: int
    used: list[int]  # the places of the data sets that the network can learn from

    @classmethod
    def of(cls, inputs: Inputs) -> UsableRows:
        sets, outliers = [], 0
        for given in (inputs.baseline, *inputs.conditions.values()):
            rows = subsample(given, MOST_ROWS)
            if 0 < (outlying := has_outlying_cell(rows)).mean() <= MOST_OUTLYING:
                rows, outliers = rows[~outlying], outliers + int(outlying.sum())
            sets.append(rows)
        _, mean, gain = standardise(subsample(sets[0], FITTING_ROWS))
        used = [
            place
            for place, rows in enumerate(sets)
            if place == 0
            or (len(rows) >= LEAST_ROWS and np.median(abs(rows[:LEAST_ROWS] - mean) * gain) <= FAR)
        ]
        return cls(["baseline", *inputs.conditions], sets, outliers, used)


@dataclass(frozen=True)
class Components:
    """The leading principal components of all the data sets together."""

    counts: Array  # for each column, whether its square root is taken
    mean: Array
    gain: Array  # scales each column; 0 for one that is left out
    axes: Array  # (columns, components)
    variances: Array
    rest: float  # the variance of all the other components together
    ignored: tuple[int, ...]  # columns that vary, and were left out

    @classmethod
    def fit(cls, inputs: Inputs, sets: list[Array], dim: int | None) -> Components:
        share = min(FITTING_ROWS / sum(map(len, sets)), 1)
        x = np.vstack([subsample(rows, int(np.ceil(share * len(rows)))) for rows in sets])
        counts = count_columns(x)
        are_counts = counts.mean() >= COUNT_SHARE
        counts &= are_counts
        roots = with_roots(x, counts)
        _, mean, gain = standardise(roots)
        # A row number, or a label that is constant in each data set, would give the condition away.
        leaks = np.all([(rows == rows[0]).all(axis=0) for rows in sets], axis=0)
        leaks[row_counters(inputs.baseline)] = True
        ignored = tuple(np.flatnonzero(leaks & (gain > 0)).tolist())
        gain[leaks] = 0
        if not gain.any():
            raise ValueError("x does not vary: every column is constant")
        if are_counts:
            gain = _by_noise((roots - mean) * gain, gain)
        scores = (roots - mean) * gain
        axes, variances = _leading_axes(scores, max(COMPONENTS, COMPONENTS_PER_LATENT * (dim or 0)))
        rest = max(float(np.vdot(scores, scores)) / len(scores) - variances.sum(), 0.0)
        return cls(counts, mean, gain, axes, variances, rest, ignored)

    def scores(self, x: Array) -> Array:
        return np.asarray(
            (with_roots(x, self.counts) - self.mean) @ (self.gain[:, None] * self.axes)
        )

    def restore(self, scores: Array) -> Array:
        spread = np.divide(1, self.gain, out=np.zeros_like(self.gain), where=self.gain > 0)
        values = scores @ self.axes.T * spread + self.mean
        # A Poisson count's mean is its root's squared mean plus its root's variance. That variance
        # is about 1/4, and about the root's own mean for a count that is mostly 0.
        roots = np.maximum(values[:, self.counts], 0)
        values[:, self.counts] = roots**2 + np.minimum(roots, POISSON_VARIANCE)
        return np.asarray(values)


def _by_noise(scores: Array, gain: Array) -> Array:
    """A gain that gives every column of counts the same noise, from the standardised `scores`.

    The root of a Poisson count has a variance of at most about 1/4. Real counts often vary more, so
    each column's noise is measured as what the leading components leave of it.
    """
    used = gain > 0
    axes = _leading_axes(scores, min(SIGNAL_COMPONENTS, int(used.sum()) // 3))[0]
    left = (scores - scores @ axes @ axes.T).var(axis=0) / (1 - (axes**2).sum(axis=1)).clip(0.1)
    noise = np.divide(left, gain**2, out=np.zeros_like(left), where=used)
    return np.asarray(used / np.sqrt(noise.clip(POISSON_VARIANCE)))


def _leading_axes(scores: Array, count: int) -> tuple[Array, Array]:
    """The first principal axes as columns, and their variances."""
    basis = np.eye(scores.shape[1], min(scores.shape[1], EXACT_COLUMNS))
    if scores.shape[1] > EXACT_COLUMNS:  # Halko, Martinsson and Tropp 2011
        basis = random_stream(0).standard_normal((scores.shape[1], 2 * count))
        for _ in range(POWER_ITERATIONS):
            basis = np.linalg.qr(scores.T @ (scores @ basis))[0]
    reduced = scores @ basis
    variances, turn = np.linalg.eigh(reduced.T @ reduced / len(scores))
    order = np.flatnonzero(variances > ROUNDING * variances[-1])[::-1][:count]
    axes = basis @ turn[:, order]
    # A solver's signs can differ between machines.
    return axes * np.sign(axes[abs(axes).argmax(axis=0), range(len(order))]), variances[order]
