"""The module of a measurement: a sum of linear terms, curves and group effects, plus noise.

It sees each condition only through the Gram matrix of [1, linear terms, other terms, child].
A change cuts the child from its parents, gives it a new mean and spread, or gives it new slopes.

The likelihood is Gaussian, with a correction for the real shape of the noise. Skewed or bounded
noise makes the *reverse* of a straight line look curved, so without the correction the score would
prefer the wrong direction.
"""

import math
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.special import gammaln

from crl_core.data.arrays import Array
from crl_core.learners.graphs.scores.base import ModuleFit, log_mean_exp
from crl_core.learners.graphs.scores.features import CONSTANT, Features, Product, Term

# Priors, in units of the child's standard deviation in the baseline.
SLOPE_PRIOR = 3.0  # wide, since correlated parents can have large slopes
CURVE_PRIOR = 0.3  # for each other coefficient, so that ten of them explain about the variance
MEAN_PRIOR = 2.0  # the scale of the Cauchy prior on the mean after a change
VARIANCE_PRIOR_ROWS = 2  # the old variance counts for only this many rows after a change
DO_VARIANCE = 1e-8  # what is left after a do-intervention, which holds the child at one value

# The shape of the noise, in units of its standard deviation.
BIN_WIDTH = 0.03  # of the histogram, well below the bandwidths
HISTOGRAM_RANGE = 8  # residuals are clipped here, which bounds the number of bins
BANDWIDTHS = (0.14, 0.28)  # one is twice the other, so that a line through them reaches 0
KERNELS = {each: np.exp(-((np.arange(-40, 41) * BIN_WIDTH / each) ** 2) / 2) for each in BANDWIDTHS}
MAX_EXTRAPOLATION = 0.13  # nats that smoothing takes from one sharp edge. A narrow peak loses more.
MAX_LOG_SCALE = 1.5  # bounds the fitted spread, so that a few extreme rows cannot dominate
NO_NOISE = 1e-4  # of the child's spread. Smaller residuals are rounding error, and have no shape.
SHAPE_COST = 32  # nats, more than a Gaussian sample gains by chance
SCALE_COST = 6  # nats, likewise, for each feature that the spread may depend on
CHANCE_SHAPE_GAIN = 8.0  # nats that a parent may gain by chance, if the shape gains 1 nat per row
SHAPE_LOST_AT = 0.5  # nats per row. A condition that changed this much may have noise of any shape.

CURVE_ERROR = 0.05  # of a fitted curve, in noise units. Real data otherwise show false changes.
CLEARLY_UNCHANGED = 2.0  # log odds against a change, beyond which a cheap estimate is enough
MIN_INTERACTION_GAIN = 6.0  # nats, which chance seldom gives, from which a product is tried
MAX_PRODUCT_FEATURES = 50  # bounds the time for two parents with many categories
VARIANCE_FLOOR = 1e-9  # is added to the child's noise, so that rounding never counts as a change
JITTER = 1e-13  # as a share of a sum of squares, this is more than its rounding error


class Noise(NamedTuple):
    """How the residuals differ from one Gaussian, beyond what chance gives."""

    negentropy: float = 0.0  # nats per row that their own distribution gains
    heteroscedasticity: float = 0.0  # nats per row that a spread which follows the parents gains
    overdispersion: float = 1.0  # the variance of their sample variance, relative to a Gaussian's


def describe_noise(residuals: Array, x: Array) -> Noise:
    """`x` is the `(features, rows)` that the spread may depend on, with no constant."""
    rows, heteroscedasticity = len(residuals), 0.0
    if (spread := residuals.std()) < NO_NOISE:
        return Noise()
    z = residuals / spread
    kurtosis = np.mean((z * z) ** 2) - 4 * np.sqrt(24 / rows)  # less four standard errors
    if len(x):
        x = x - x.mean(axis=1, keepdims=True)
        slopes = np.linalg.solve(x @ x.T + np.eye(len(x)), x @ abs(z) / abs(z).mean())
        log_scale = (slopes.astype(x.dtype) @ x).clip(-MAX_LOG_SCALE, MAX_LOG_SCALE)
        rescaled = z * np.exp(-log_scale)
        gain = -log_scale.mean() - np.log(rescaled.std()) - SCALE_COST * len(x) / rows
        if gain > 0:
            z, heteroscedasticity = rescaled / rescaled.std(), float(gain)
    negentropy = max(0.0, _negentropy(z) - SHAPE_COST / rows)
    return Noise(negentropy, heteroscedasticity, max(1.0, float(kurtosis - 1) / 2))


def _negentropy(z: Array) -> float:
    """A Gaussian's entropy less that of `z`, estimated at two bandwidths and extrapolated to 0."""
    clipped = z.clip(-HISTOGRAM_RANGE, HISTOGRAM_RANGE)
    counts = np.bincount(((clipped + HISTOGRAM_RANGE) / BIN_WIDTH).astype(int))
    gains = []
    for bandwidth, kernel in KERNELS.items():
        shares = np.convolve(counts / len(z), kernel / kernel.sum())
        entropy = np.log(BIN_WIDTH) - shares @ np.log(shares + 1e-300)
        gains.append(np.log(math.tau * math.e * (1 + bandwidth**2)) / 2 - entropy)
    return float(gains[0] + min(gains[0] - gains[1], MAX_EXTRAPOLATION))


class Regression:
    """Ridge regression of `child` on a constant, the `linear` terms and the `others`.

    A fit is stored as a *contrast*: the weights v for which v · [features, child] is the residual.
    """

    def __init__(
        self, features: Features, child: int, linear: Sequence[Term], others: Sequence[Term]
    ) -> None:
        terms = [CONSTANT, *linear, *others, features.main[child]]
        self._features, self._terms = features, terms
        self.grams = features.grams(terms)
        self.rows = self.grams[:, 0, 0]  # of the baseline and each condition
        self.linear_count = 1 + len(linear)  # with the constant
        self.grams[:, -1, -1] += VARIANCE_FLOOR * self.rows
        self._flat_grams = self.grams.transpose(1, 2, 0).reshape(-1, len(self.rows))
        # However many categories a parent has, together they explain at most the child's variance.
        widths = [*map(len, terms)]
        self.precision = np.maximum(np.repeat(widths, widths), CURVE_PRIOR**-2)
        self.precision[: self.linear_count], self.precision[-1] = SLOPE_PRIOR**-2, 0
        is_curved = any(term not in features.main for term in others)
        self.curve_error = CURVE_ERROR if is_curved else 0.0
        self._has_many_ties = features.has_many_ties(child)
        # The priors equal a ridge that is proportional to the noise's variance, which is at most 1.
        contrast = _contrast(_add_jitter(self.grams[:1] + np.diag(self.precision)))[0]
        self.variance = max(contrast @ self.grams[0] @ contrast / self.rows[0], VARIANCE_FLOOR)
        self.ridge = np.diag(self.variance * self.precision)
        self._baseline_contrast = contrast

    # These are lazy, since a module that fits far worse than another is dropped without them.
    @cached_property
    def baseline_residuals(self) -> Array:
        sample = self._features.sample(self._terms)
        return np.asarray(self._baseline_contrast.astype(np.float32) @ sample)

    @cached_property
    def baseline_predictions(self) -> Array:
        return np.asarray(self._features.sample(self._terms[-1:])[0] - self.baseline_residuals)

    @cached_property
    def noise(self) -> Noise:
        """The spread may depend on each parent, and on a measured parent's absolute value."""
        mains = [term for term in self._terms[:-1] if term in self._features.main]
        x = self._features.sample([CONSTANT, *mains])[1:]
        x = np.concatenate([x, abs(x[: self.linear_count - 1])])
        return describe_noise(self.baseline_residuals, x)

    @cached_property
    def noise_gain(self) -> float:
        """What the real distribution of the noise adds to each row's Gaussian log-likelihood."""
        gain = self.noise.heteroscedasticity
        # Ties give a large negentropy that any parent removes, which would count against parents.
        if not self._has_many_ties:
            gain += self.noise.negentropy
        # Any term may sharpen the shape by chance, or make up for a little of a curve's error.
        by_chance = CHANCE_SHAPE_GAIN * np.sqrt(gain) / len(self.baseline_residuals)
        return float(gain - (len(self._terms) - 2) * (by_chance + self.curve_error**2 / 4))

    def initial_log_odds(self) -> Array:
        changed, squares, _ = self._if_changed(self._baseline_contrast[None])
        deviance = self.rows * np.log(2 * np.pi * self.variance) + squares[0] / self.variance
        log_odds = changed[0] + deviance[1:] / 2
        # Allow for the errors in θ, or a parent beyond its usual range would look like a change.
        if (doubtful := log_odds > -CLEARLY_UNCHANGED).any():
            baseline = self.grams[:1]
            pooled = np.concatenate([baseline, baseline + self.grams[1:][doubtful]])
            evidence = _log_evidence(self._with_ridge(pooled))
            log_odds[doubtful] = changed[0, doubtful] - (evidence[1:] - evidence[0])
        return np.asarray(log_odds)

    def fit(self, weights: Array) -> ModuleFit:
        size, all_weights = len(self.ridge), np.column_stack([np.ones(len(weights)), weights])
        pooled = (all_weights @ self._flat_grams.T).reshape(-1, size, size)
        contrast = _contrast(self._with_ridge(pooled))
        changed, squares, scatter = self._if_changed(contrast)
        variance = (all_weights * squares).sum(axis=1, keepdims=True) / pooled[:, 0, :1]
        fits = -(self.rows * np.log(2 * np.pi * variance) + squares / variance) / 2
        allowance = self._overdispersion_allowance(squares[:, 1:] / variance, scatter / variance)
        # The more a condition has changed, the less the baseline says about the shape of its noise.
        rows = self.rows[1:]
        gain = self.noise_gain * (rows - (changed - fits[:, 1:]) / SHAPE_LOST_AT).clip(0, rows)
        baseline = fits[:, 0] - self._cost(pooled, contrast) + self.noise_gain * self.rows[0]
        return ModuleFit(baseline, fits[:, 1:] + allowance + gain, changed + gain)

    def residuals(self, weights: Array, rows: Array) -> Array:
        pooled = (self._flat_grams @ np.r_[1, weights]).reshape(1, *self.ridge.shape)
        contrast = _contrast(self._with_ridge(pooled))
        return np.asarray(contrast @ self._features.at(self._terms, rows))

    def _with_ridge(self, grams: Array) -> Array:
        return _add_jitter(grams + self.ridge)

    def _cost(self, pooled: Array, contrast: Array) -> Array:
        """The penalty for the parameters.

        A linear term costs ½ log n, as in BIC, which is the same in both directions of an edge.
        Other terms cost what their Gaussian prior implies.
        """
        cost = (self.linear_count + 1) * np.log(pooled[:, 0, 0])
        if len(self.ridge) > self.linear_count + 1:
            rest, factor = (
                slice(self.linear_count, -1),
                np.linalg.cholesky(self._with_ridge(pooled)),
            )
            prior = self.precision[rest]
            shrinkage = factor.diagonal(0, 1, 2)[:, rest] ** 2 / (self.variance * prior)
            cost += (np.log(shrinkage) + contrast[:, rest] ** 2 * prior).sum(axis=1)
        return np.asarray(cost / 2)

    def _overdispersion_allowance(self, squares: Array, scatter: Array) -> Array | float:
        """The log-likelihood to give back where a condition's mean and spread vary by chance.

        Heavy tails make its spread vary more than a Gaussian's, and an inexact curve its mean. A
        statistic that varies w times as much as the model says should lose only 1/w as much, plus
        ½ log w.
        """
        rows, allowance = np.maximum(self.rows[1:], 1), 0.0
        w = self.noise.overdispersion + 4 * self.noise.heteroscedasticity * rows
        if w.max() > 1:
            # The floor keeps a do-intervention, which leaves no spread, from passing for chance.
            ratio = np.maximum(scatter / np.maximum(rows - 1, 1), 0.02)
            lost = (rows - 1) * (ratio - 1 - np.log(ratio))
            allowance = lost * (1 - 1 / w) - (rows > 1) * np.log(w)
        if self.curve_error:
            w = 1 + self.curve_error**2 * rows
            allowance += (squares - scatter) * (1 - 1 / w) - np.log(w)
        return allowance / 2

    def _if_changed(self, contrast: Array) -> tuple[Array, Array, Array]:
        """Each condition's log-likelihood if the module changed, and two sums of squares.

        The first sum is of the residuals, and includes the baseline. The second is of the residuals
        about their mean.
        """
        outer = (contrast[:, :, None] * contrast[:, None]).reshape(len(contrast), -1)
        squares = np.maximum(outer @ self._flat_grams, 0)
        rows = self.rows[1:]
        mean = contrast @ self.grams[1:, 0].T / np.maximum(rows, 1)
        scatter = squares[:, 1:] - rows * mean**2
        shifted = _unknown_normal(rows, mean, scatter, self.variance)
        return log_mean_exp(shifted, self._if_replaced), squares, scatter

    @cached_property
    def _if_replaced(self) -> Array:
        """The log-likelihood under the changes that discard θ: a cut, a do, or new slopes."""
        used, rows = [*range(self.linear_count), -1], self.rows[1:]
        grams = self.grams[1:, used][:, :, used]
        means = grams[:, 0, 1:] / np.maximum(rows, 1)[:, None]
        scatter = grams[:, 1:, 1:] - grams[:, 1:, :1] * means[:, None]
        mean, squares = means[:, -1], scatter[:, -1, -1]
        # Subtracting the means leaves a rounding error in proportion to the raw squares.
        ridge = self.variance + JITTER * grams.diagonal(0, 1, 2)[:, 1:]
        factor = np.linalg.cholesky(scatter + ridge[:, None] * np.eye(self.linear_count))
        slopes_cost = np.log(factor.diagonal(0, 1, 2)[:, :-1] ** 2 / self.variance).sum(axis=1) / 2
        left = factor[:, -1, -1] ** 2 - self.variance
        variances = np.array([[1.0], [DO_VARIANCE], [self.variance]])
        cut, do, refit = _unknown_normal(rows, mean, np.array([squares, squares, left]), variances)
        return log_mean_exp(cut, do, refit - slopes_cost)


def interactions(features: Features, nodes: list[int], residuals: Array) -> list[Term]:
    """The products of two parents that clearly explain some of the baseline's residuals."""
    nodes = [node for node in nodes if features.main[node]]  # a constant has no feature
    if len(nodes) < 2:
        return []
    terms = [features.main[node] for node in nodes]
    x, starts = features.sample(terms), np.cumsum([0, *map(len, terms[:-1])])
    scaled = x * residuals
    # A score test with robust standard errors, which holds under heteroscedastic noise too.
    gains = (scaled @ x.T) ** 2 / (2 * scaled**2 @ (x**2).T + 1e-30) - 1
    gains = np.add.reduceat(np.add.reduceat(gains, starts, axis=0), starts, axis=1)
    pairs = np.argwhere(np.triu(gains > MIN_INTERACTION_GAIN, 1)).tolist()
    found = (Product(nodes[i], nodes[j], len(terms[i]) * len(terms[j])) for i, j in pairs)
    return [term for term in found if len(term) <= MAX_PRODUCT_FEATURES]


def _add_jitter(grams: Array) -> Array:
    """Raise each diagonal in place by more than its rounding error, so Cholesky cannot fail."""
    np.einsum("cii->ci", grams)[:] *= 1 + JITTER
    return grams


def _contrast(grams: Array) -> Array:
    """The weights v for which v · [features, child] is the least-squares residual."""
    slopes = np.linalg.solve(grams[:, :-1, :-1], grams[:, :-1, -1:])[..., 0]
    return np.column_stack([-slopes, np.ones(len(grams))])


def _log_evidence(grams: Array) -> Array:
    """log Γ(n/2) − n/2 log(π × sum of squared residuals) − ½ log det(features' Gram)."""
    logs, rows = np.log(np.linalg.cholesky(grams).diagonal(0, 1, 2)), grams[:, 0, 0]
    fit = gammaln(rows / 2) - rows * (logs[:, -1] + np.log(np.pi) / 2)
    return np.asarray(fit - logs[:, :-1].sum(axis=1))


def _unknown_normal(rows: Array, mean: Array, scatter: Array, variance: Array | float) -> Array:
    """The log-likelihood of rows from an unknown normal, from their mean and scatter about it.

    The mean has a Cauchy prior, and the variance an inverse χ² prior around `variance`.
    """
    prior, freedom = VARIANCE_PRIOR_ROWS, np.maximum(rows - 1, 0)
    scale = prior * variance
    constant = gammaln((prior + freedom) / 2) - gammaln(prior / 2) - freedom / 2 * np.log(np.pi)
    constant -= np.log(np.pi * MEAN_PRIOR) + np.log(freedom + 1) / 2
    pooled: Array = scale + np.maximum(scatter, 0)
    spread = prior * np.log(scale) - (prior + freedom) * np.log(pooled)
    return np.asarray((rows > 0) * (constant + spread / 2 - np.log1p((mean / MEAN_PRIOR) ** 2)))
