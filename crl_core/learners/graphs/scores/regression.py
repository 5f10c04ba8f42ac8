"""The module of a measurement: a sum of lines, curves and group effects, plus Gaussian noise.

How far a regression's noise is from one Gaussian of one width.

Skewed or bounded noise makes the *reverse* of a straight line look curved, so Gaussian modules
alone would prefer the wrong arrow. Crediting each module with its noise's real shape undoes that.

It sees each condition only through the Gram matrix of [1, lines, other features, child].
A change cuts the child from its parents, gives it a new mean and spread, or gives it new slopes.
"""

import math
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.special import gammaln

from crl_core.data.arrays import Array
from crl_core.learners.graphs.scores.base import ModuleFit, any_of
from crl_core.learners.graphs.scores.features import CONSTANT, Features, Product, Term

BIN, REACH = 0.03, 8  # in standard deviations, as are the blurs
KERNELS = {blur: np.exp(-((np.arange(-40, 41) * BIN / blur) ** 2) / 2) for blur in (0.14, 0.28)}
EDGE = 0.13  # what the blur takes from one sharp edge; a narrow peak is not continued further
SHAPE_COST, WIDTH_COST = 32, 6  # nats: for a shape, and for each feature that sets the width

# Priors, in units of the child's spread in the baseline.
SLOPE, BEND, MEAN = 3.0, 0.3, 2.0
FREEDOM = 2  # a new variance is this many rows' worth like the old one
PINNED = 1e-8  # the variance that a do-intervention leaves
INTERACTS = 6.0  # nats, from which a product is tried
MAX_PRODUCT = 50  # features
QUIET = 2.0  # log odds against a change that need no closer look
UNLIKE = 0.5  # nats per row: a condition this far off may have noise of any shape
MISS = 0.05  # how far a fitted curve may be from the true one, in units of the noise
LUCK = 8.0  # nats that a parent may gain by chance, at a shape worth 1 nat per row
FLOOR = 1e-9  # noise of this variance is added to the child, so that rounding is never a change
JITTER = 1e-13  # of a sum of squares: more than its rounding error


class Noise(NamedTuple):
    """In nats per row, beyond what chance gives."""

    shape: float = 0.0  # what its own distribution gains over a Gaussian
    unevenness: float = 0.0  # what a width that follows the parents gains
    wobble: float = 1.0  # how many times more than a Gaussian's its sample variance varies


def noise_of(residuals: Array, x: Array) -> Noise:
    """`x` is the `(features, rows)` that the width may follow, with no constant."""
    rows, unevenness = len(residuals), 0.0
    if (spread := residuals.std()) < 1e-4:
        return Noise()
    z = residuals / spread
    kurtosis = np.mean((z * z) ** 2) - 4 * np.sqrt(24 / rows)
    if len(x):
        x = x - x.mean(axis=1, keepdims=True)
        slopes = np.linalg.solve(x @ x.T + np.eye(len(x)), x @ abs(z) / abs(z).mean())
        log_width = (slopes.astype(x.dtype) @ x).clip(-1.5, 1.5)
        evened = z * np.exp(-log_width)
        gain = -log_width.mean() - np.log(evened.std()) - WIDTH_COST * len(x) / rows
        if gain > 0:
            z, unevenness = evened / evened.std(), float(gain)
    shape = max(0.0, _negentropy(z) - SHAPE_COST / rows)
    return Noise(shape, unevenness, max(1.0, float(kurtosis - 1) / 2))


def _negentropy(z: Array) -> float:
    """A Gaussian's entropy less that of `z`: measured under two blurs, and continued to none."""
    counts = np.bincount(((z.clip(-REACH, REACH) + REACH) / BIN).astype(int))
    gains = []
    for blur, kernel in KERNELS.items():
        shares = np.convolve(counts / len(z), kernel / kernel.sum())
        entropy = np.log(BIN) - shares @ np.log(shares + 1e-300)
        gains.append(np.log(math.tau * math.e * (1 + blur**2)) / 2 - entropy)
    return float(gains[0] + min(gains[0] - gains[1], EDGE))


class Regression:
    def __init__(
        self, features: Features, child: int, lines: Sequence[Term], others: Sequence[Term]
    ):
        terms = [CONSTANT, *lines, *others, features.main[child]]
        self.grams = features.grams(terms)
        self.rows, self.lines = self.grams[:, 0, 0], 1 + len(lines)
        self.grams[:, -1, -1] += FLOOR * self.rows
        self._flat = self.grams.transpose(1, 2, 0).reshape(-1, len(self.rows))
        # However many categories a parent has, together they explain at most the child's variance.
        widths = [*map(len, terms)]
        self.precision = np.maximum(np.repeat(widths, widths), BEND**-2)
        self.precision[: self.lines], self.precision[-1] = SLOPE**-2, 0
        start = self._fit_baseline()
        self.miss = MISS * any(term not in features.main for term in others)
        self._features, self._terms, self._start = features, terms, start
        self._coarse = features.is_coarse(child)

    def _fit_baseline(self) -> Array:
        """Sets the noise's variance, and the ridge that stands for the priors at that variance."""
        self.variance = 1.0
        for _ in range(3):  # the priors weigh less against the rows as the noise turns out smaller
            last = self.variance
            residual = _residual(_definite(self.grams[:1] + np.diag(last * self.precision)))[0]
            self.variance = max(residual @ self.grams[0] @ residual / self.rows[0], FLOOR)
            if self.variance > last / 30:
                break
        self.ridge = np.diag(self.variance * self.precision)
        return np.asarray(residual)

    # A module that a rival outclasses is never asked for these.
    @cached_property
    def baseline_residuals(self) -> Array:
        return np.asarray(self._start.astype(np.float32) @ self._features.sample(self._terms))

    @cached_property
    def baseline_predictions(self) -> Array:
        return np.asarray(self._features.sample(self._terms[-1:])[0] - self.baseline_residuals)

    @cached_property
    def noise(self) -> Noise:
        """Its width may follow each line, that line's distance from 0, and each group."""
        mains = [term for term in self._terms[:-1] if term in self._features.main]
        x = self._features.sample([CONSTANT, *mains])[1:]
        return noise_of(self.baseline_residuals, np.concatenate([x, abs(x[: self.lines - 1])]))

    @cached_property
    def credit(self) -> float:
        """What the noise's shape and unevenness add to each row's log-likelihood."""
        # Any parent blurs the steps of a coarse count, so their shape would count against it.
        gain = self.noise.unevenness + self.noise.shape * (not self._coarse)
        # And any parent may sharpen the shape by chance, or mend a little of a curve's miss.
        luck = LUCK * np.sqrt(gain) / len(self.baseline_residuals) + self.miss**2 / 4
        return float(gain - (len(self._terms) - 2) * luck)

    def first_odds(self) -> Array:
        changed, squares, _ = self._changed(self._start[None])
        surprise = self.rows * np.log(2 * np.pi * self.variance) + squares[0] / self.variance
        odds = changed[0] + surprise[1:] / 2
        # Allow for the errors in θ, or a parent beyond its usual range would look like a change.
        if (doubtful := odds > -QUIET).any():
            alone = self.grams[:1]
            pooled = np.concatenate([alone, alone + self.grams[1:][doubtful]])
            both = _evidence(self._with_ridge(pooled))
            odds[doubtful] = changed[0, doubtful] - (both[1:] - both[0])
        return np.asarray(odds)

    def fit(self, weights: Array) -> ModuleFit:
        size, every = len(self.ridge), np.column_stack([np.ones(len(weights)), weights])
        pooled = (every @ self._flat.T).reshape(-1, size, size)
        residual = _residual(self._with_ridge(pooled))
        changed, squares, scatter = self._changed(residual)
        variance = (every * squares).sum(axis=1, keepdims=True) / pooled[:, 0, :1]
        fits = -(self.rows * np.log(2 * np.pi * variance) + squares / variance) / 2
        unchanged = fits[:, 1:] + self._excuse(squares[:, 1:] / variance, scatter / variance)
        # The further a condition has changed, the less the baseline says of its noise's shape.
        rows = self.rows[1:]
        credit = self.credit * (rows - (changed - fits[:, 1:]) / UNLIKE).clip(0, rows)
        baseline = fits[:, 0] - self._cost(pooled, residual) + self.credit * self.rows[0]
        return ModuleFit(baseline, unchanged + credit, changed + credit)

    def residuals(self, weights: Array, rows: Array) -> Array:
        pooled = (self._flat @ np.r_[1, weights]).reshape(1, *self.ridge.shape)
        return np.asarray(
            _residual(self._with_ridge(pooled)) @ self._features.at(self._terms, rows)
        )

    def _with_ridge(self, grams: Array) -> Array:
        return _definite(grams + self.ridge)

    def _cost(self, pooled: Array, residual: Array) -> Array:
        """A line pays ½ log n, the same in both directions. The others pay as their prior says."""
        cost = (self.lines + 1) * np.log(pooled[:, 0, 0])
        if len(self.ridge) > self.lines + 1:
            rest, factor = slice(self.lines, -1), np.linalg.cholesky(self._with_ridge(pooled))
            known = factor.diagonal(0, 1, 2)[:, rest] ** 2 / (self.variance * self.precision[rest])
            cost += (np.log(known) + residual[:, rest] ** 2 * self.precision[rest]).sum(axis=1)
        return np.asarray(cost / 2)

    def _excuse(self, squares: Array, scatter: Array) -> Array | float:
        """What a condition loses to a mean and a spread that wander no more than is usual here.

        A statistic that varies w times as much as the model says loses 1/w as much, and ½ log w.
        """
        rows = np.maximum(self.rows[1:], 1)
        excuse, wobble = 0.0, self.noise.wobble + 4 * self.noise.unevenness * rows
        if wobble.max() > 1:
            ratio = np.maximum(scatter / np.maximum(rows - 1, 1), 0.02)
            lost = (rows - 1) * (ratio - 1 - np.log(ratio))
            excuse = lost * (1 - 1 / wobble) - (rows > 1) * np.log(wobble)
        if self.miss:
            wobble = 1 + self.miss**2 * rows
            excuse += (squares - scatter) * (1 - 1 / wobble) - np.log(wobble)
        return excuse / 2

    def _changed(self, residual: Array) -> tuple[Array, Array, Array]:
        """Likelihoods if it changed; the squared residuals' sums, baseline too; their scatter."""
        outer = (residual[:, :, None] * residual[:, None]).reshape(len(residual), -1)
        squares = np.maximum(outer @ self._flat, 0)
        rows = self.rows[1:]
        mean = residual @ self.grams[1:, 0].T / np.maximum(rows, 1)
        scatter = squares[:, 1:] - rows * mean**2
        shifted = _new_normal(rows, mean, scatter, self.variance)
        return any_of(shifted, self.afresh), squares, scatter

    @cached_property
    def afresh(self) -> Array:
        """The changes that owe nothing to θ: a cut, with or without a spread, and new slopes."""
        used, rows = [*range(self.lines), -1], self.rows[1:]
        grams = self.grams[1:, used][:, :, used]
        means = grams[:, 0, 1:] / np.maximum(rows, 1)[:, None]
        scatter = grams[:, 1:, 1:] - grams[:, 1:, :1] * means[:, None]
        mean, squares = means[:, -1], scatter[:, -1, -1]
        # Subtracting the means leaves a rounding error in proportion to the raw squares.
        ridge = self.variance + JITTER * grams.diagonal(0, 1, 2)[:, 1:]
        factor = np.linalg.cholesky(scatter + ridge[:, None] * np.eye(self.lines))
        logs = np.log(factor.diagonal(0, 1, 2)[:, :-1] ** 2 / self.variance).sum(axis=1) / 2
        left = factor[:, -1, -1] ** 2 - self.variance
        scales = np.array([[1.0], [PINNED], [self.variance]])
        cut, pinned, refitted = _new_normal(rows, mean, np.array([squares, squares, left]), scales)
        return any_of(cut, pinned, refitted - logs)


def products(features: Features, nodes: list[int], residuals: Array) -> list[Term]:
    """The pairs of parents whose product clearly explains some of the baseline's residuals."""
    nodes = [node for node in nodes if features.main[node]]  # a constant has no feature
    if len(nodes) < 2:
        return []
    terms = [features.main[node] for node in nodes]
    x, starts = features.sample(terms), np.cumsum([0, *map(len, terms[:-1])])
    scaled = x * residuals
    # Each row's own square stands for its variance, which holds under uneven noise too.
    gains = (scaled @ x.T) ** 2 / (2 * scaled**2 @ (x**2).T + 1e-30) - 1
    gains = np.add.reduceat(np.add.reduceat(gains, starts, axis=0), starts, axis=1)
    pairs = np.argwhere(np.triu(gains > INTERACTS, 1)).tolist()
    found = (Product(nodes[i], nodes[j], len(terms[i]) * len(terms[j])) for i, j in pairs)
    return [term for term in found if len(term) <= MAX_PRODUCT]


def _definite(grams: Array) -> Array:
    """Raises each diagonal in place by more than its rounding error, so Cholesky cannot fail."""
    np.einsum("cii->ci", grams)[:] *= 1 + JITTER
    return grams


def _residual(grams: Array) -> Array:
    """The weights v for which v · [features, child] is the least-squares residual."""
    slopes = np.linalg.solve(grams[:, :-1, :-1], grams[:, :-1, -1:])[..., 0]
    return np.column_stack([-slopes, np.ones(len(grams))])


def _evidence(grams: Array) -> Array:
    """log Γ(n/2) − n/2 log(π × sum of squared residuals) − ½ log det(features' Gram)."""
    logs, rows = np.log(np.linalg.cholesky(grams).diagonal(0, 1, 2)), grams[:, 0, 0]
    fit = gammaln(rows / 2) - rows * (logs[:, -1] + np.log(np.pi) / 2)
    return np.asarray(fit - logs[:, :-1].sum(axis=1))


def _new_normal(rows: Array, mean: Array, squares: Array, variance: Array | float) -> Array:
    """The likelihood of rows from an unknown normal, given their mean and their scatter about it.

    The mean has a Cauchy prior, and the variance an inverse χ² one around `variance`.
    """
    spare, scale = np.maximum(rows - 1, 0), FREEDOM * variance
    counting = gammaln((FREEDOM + spare) / 2) - gammaln(FREEDOM / 2) - spare / 2 * np.log(np.pi)
    counting -= np.log(np.pi * MEAN) + np.log(spare + 1) / 2
    spread = FREEDOM * np.log(scale) - (FREEDOM + spare) * np.log(scale + np.maximum(squares, 0))
    return np.asarray((rows > 0) * (counting + spread / 2 - np.log1p((mean / MEAN) ** 2)))
