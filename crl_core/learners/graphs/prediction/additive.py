"""The regression behind every prediction: a sum of lines, group effects, curves and products.

Lines and group effects are always in the sum. A curve or a product joins only if it raises the
evidence (the marginal likelihood), and is shrunk as far as the evidence prefers.

Every fit comes with resampled fits, from a wild bootstrap: each row's residual gets a random sign.
Fit 0 is always the original one.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import accumulate, combinations, pairwise
from math import prod
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from crl_core.data.arrays import Array, random_stream
from crl_core.learners.graphs.prediction.terms import Curve, Product, Term

# Measured inputs and outputs are in standard deviations of the baseline.
MAIN_PRIOR = 5.0  # the prior spread of a slope or a group effect, which is wide enough for any
CONSTANT_PRIOR = 1e4  # lets a measurement's mean be anywhere
LEAST_VARIANCE = 1e-12  # keeps the evidence finite if the inputs determine the output
JITTER = 1e-11  # as a share of a sum of squares, this is more than its rounding error
MIN_GAIN = 3.0  # nats that a curve or a product must add to the evidence: odds of 20 to 1
PRIOR_SIZES = np.logspace(-1, 10, 34)  # those tried, from barely visible to no shrinkage at all
# A model whose bends are below this share of its spread is extrapolated as a straight line. Real
# sensors stray a few percent from a line, and their last bend says little about what lies beyond.
NEARLY_STRAIGHT = 0.1
FADE = 1.0  # standard deviations beyond the data, by which most of that bend is gone
UNFADED_FITS = 4  # one in this many resampled fits follows the bend anyway, since it may be real
MAX_CELLS = 128  # of an interaction between categories, which bounds the time
MAX_PAIRED_INPUTS = 8  # with more, their pairs are too many to try
NEWTON_STEPS = 12  # at most, for a logistic regression
SETTLED = 0.01  # log odds. Newton's method stops at a step that is smaller.


class Trend(NamedTuple):
    """The straight model, to which a nearly straight one returns outside the data."""

    straight: AdditiveModel
    ranges: dict[int, tuple[float, float]]  # of each measured input


@dataclass(frozen=True, eq=False)
class AdditiveModel:
    terms: list[Term]
    coefficients: list[Array]  # the table of each term, with a row for each fit
    evidence: float
    trend: Trend | None = None

    def __call__(self, inputs: Sequence[Array], fits: Array) -> Array:
        """The sum under each of these fits. Inputs broadcast to `(…, fits, rows)`."""
        parts = zip(self.terms, self.coefficients, strict=True)
        first, *others = (term.evaluate(inputs, each[fits]) for term, each in parts)
        total = sum(others, first)
        if self.trend is None:
            return total
        beyond = sum(
            (inputs[k] - inputs[k].clip(*ends)) ** 2 for k, ends in self.trend.ranges.items()
        )
        fades = fits[:, None] % UNFADED_FITS != 1
        straight = self.trend.straight(inputs, fits)
        return np.asarray(straight + (total - straight) * np.exp(-(fades * beyond) / FADE**2))

    def shifted(self, by: Array, evidence: float) -> AdditiveModel:
        """The same model, with `(fits, 1)` added to its constant."""
        trend = self.trend
        if trend:
            trend = trend._replace(straight=trend.straight.shifted(by, evidence))
        constant, *others = self.coefficients
        return AdditiveModel(self.terms, [constant + by, *others], evidence, trend)

    def fitted(self, inputs: Sequence[Array]) -> Array:
        """The sum under the original fit, for `(rows,)` inputs."""
        return np.asarray(self(inputs, np.zeros(1, int))[0])


def fit_additive(
    inputs: Sequence[Array],
    levels: Sequence[int],
    y: Array,
    signs: Array,
    offset: Array | float = 0,
) -> AdditiveModel:
    """Regress y on the inputs. If y is boolean, the sum is its log odds.

    Args:
        levels: how many categories each input has, or 0 if it is measured.
        signs: `(fits, rows)`: the random signs of the bootstrap, with zeros for fit 0.
        offset: a known part of the sum, which the result leaves out.
    """
    terms: list[Term] = [Product(), *(_product([k], levels) for k in range(len(levels)))]
    blocks = [term.features(inputs, len(y)) for term in terms]
    spreads = [MAIN_PRIOR if y.dtype == bool else CONSTANT_PRIOR, *[MAIN_PRIOR] * len(levels)]
    precisions = [spread**-2 for spread in spreads]
    first = _Fit(blocks, precisions, y, offset)
    straight = first.model(terms, signs)
    if not (optional := _optional_terms(inputs, levels, first.split(first.coefficients)[1:])):
        return straight
    blocks += [term.features(inputs, len(y)) for term in optional]
    if len(chosen := _select(blocks, precisions, first)) == len(terms):
        return straight
    second = _Fit([blocks[k] for k in chosen], [*chosen.values()], y, offset)
    bent = second.model([[*terms, *optional][k] for k in chosen], signs)

    line = first.coefficients @ first.x
    bends = second.coefficients @ second.x - line
    if bends.std() > NEARLY_STRAIGHT * line.std():
        return bent
    ranges = {k: (x.min(), x.max()) for k, x in enumerate(inputs) if not levels[k]}
    return replace(bent, trend=Trend(straight, ranges))


def _product(among: Sequence[int], levels: Sequence[int]) -> Product:
    categorical = tuple(k for k in among if levels[k])
    measured = tuple(k for k in among if not levels[k])
    return Product(measured, categorical, tuple(levels[k] for k in categorical))


def _optional_terms(
    inputs: Sequence[Array], levels: Sequence[int], slopes: list[Array]
) -> list[Term]:
    """A curve of each measurement, one of their weighted sum, and the inputs' interactions."""
    measured = [k for k, count in enumerate(levels) if not count]
    curves = [Curve.of({k: 1.0}, inputs) for k in measured]
    if len(measured) > 1:
        curves.append(Curve.of({k: float(slopes[k][0]) for k in measured}, inputs))
    groups: list[Sequence[int]] = []
    if len(levels) <= MAX_PAIRED_INPUTS:
        groups += combinations(range(len(levels)), 2)
    if len(categorical := np.flatnonzero(levels).tolist()) > 2:
        groups.append(categorical)
    products = (_product(group, levels) for group in groups)
    return [*curves, *(each for each in products if prod(each.levels) <= MAX_CELLS)]


class _Fit:
    """A ridge or logistic regression, with one prior precision for each block of features."""

    def __init__(
        self, blocks: list[Array], precisions: list[float], y: Array, offset: Array | float
    ) -> None:
        self.x, self.is_logistic = np.concatenate(blocks), y.dtype == bool
        self._widths = [*map(len, blocks)]
        self._prior = np.repeat(precisions, self._widths)
        fit = self._logistic if self.is_logistic else self._least_squares
        log_likelihood = fit(y, offset)
        cost = np.linalg.slogdet(self._hessian)[1] - np.log(self._prior).sum()
        self.evidence = float(log_likelihood - (cost + self._prior @ self.coefficients**2) / 2)

    def _least_squares(self, y: Array, offset: Array | float) -> float:
        self.response = y - offset
        gram, variance = self.x @ self.x.T, self.response.var() + LEAST_VARIANCE
        for _ in range(2):  # the ridge depends on the noise's variance, which depends on the fit
            self._hessian = _with_prior(gram / variance, self._prior)
            self.coefficients = np.linalg.solve(self._hessian, self.x @ self.response / variance)
            residuals = self.response - self.coefficients @ self.x
            used, variance = variance, np.mean(residuals**2) + LEAST_VARIANCE
        self.weights = np.full(len(y), 1 / used)
        # Residuals are smaller than the noise, by the share of the rows that the fit used up.
        spent = len(gram) - self._prior @ np.linalg.inv(self._hessian).diagonal()
        self._scores = residuals / used * np.sqrt(len(y) / max(len(y) - 2 * spent, 1))
        return float(-len(y) * np.log(variance) / 2)

    def _logistic(self, y: Array, offset: Array | float) -> float:
        def log_posterior(coefficients: Array) -> float:
            log_odds = coefficients @ self.x + offset
            fit = y @ log_odds - np.logaddexp(0, log_odds).sum()
            return float(fit - self._prior @ coefficients**2 / 2)

        self.coefficients = np.zeros(len(self.x))
        for _ in range(NEWTON_STEPS):
            total = self.coefficients @ self.x
            p = expit(total + offset)
            self.weights = np.maximum(p * (1 - p), LEAST_VARIANCE)
            self._hessian = _with_prior(self.x * self.weights @ self.x.T, self._prior)
            gradient = self.x @ (y - p) - self._prior * self.coefficients
            step, before = (
                np.linalg.solve(self._hessian, gradient),
                log_posterior(self.coefficients),
            )
            while abs(step @ self.x).max() > SETTLED and (
                log_posterior(self.coefficients + step) < before
            ):
                step /= 2
            self.coefficients = self.coefficients + step
            if abs(step @ self.x).max() <= SETTLED:
                break
        self.response = total + (y - p) / self.weights
        # The expected size of a residual. The real ones are all 0 where an outcome never occurred.
        self._scores = np.sqrt(self.weights)
        return log_posterior(self.coefficients) + float(self._prior @ self.coefficients**2 / 2)

    def model(self, terms: list[Term], signs: Array) -> AdditiveModel:
        """With its resampled fits. The prior is redrawn too, since it may hide a real curve."""
        priors = random_stream(0).standard_normal((len(signs), len(self.x))) * np.sqrt(self._prior)
        priors[0] = 0
        gradients = self.x * self._scores @ signs.T + priors.T
        resampled = self.coefficients + np.linalg.solve(self._hessian, gradients).T
        parts = zip(terms, self.split(resampled), strict=True)
        return AdditiveModel(terms, [term.tabulated(each) for term, each in parts], self.evidence)

    def split(self, coefficients: Array) -> list[Array]:
        return np.split(coefficients, np.cumsum(self._widths)[:-1], axis=-1)


def _with_prior(gram: Array, prior: Array) -> Array:
    return np.asarray(gram + np.diag(prior + JITTER * gram.diagonal()))


def _select(blocks: list[Array], precisions: list[float], start: _Fit) -> dict[int, float]:
    """The blocks to keep, by number, with their prior precisions. `start` fitted the first few."""
    scaled = np.vstack([*blocks, start.response]) * np.sqrt(start.weights)
    gram, rows = scaled @ scaled.T, len(start.response)
    places = [np.arange(*ends) for ends in pairwise([0, *accumulate(map(len, blocks))])]
    chosen = dict(enumerate(precisions))
    for block in [*range(len(precisions), len(blocks))] * 2:  # twice, since each affects the others
        chosen.pop(block, None)
        given, own = np.concatenate([places[k] for k in chosen]), np.r_[places[block], -1]
        prior = np.repeat([*chosen.values()], [len(places[k]) for k in chosen])
        shared = gram[np.ix_(given, own)]
        explained = np.linalg.solve(_with_prior(gram[np.ix_(given, given)], prior), shared)
        left = gram[np.ix_(own, own)] - shared.T @ explained  # by the chosen blocks
        sizes, axes = np.linalg.eigh(left[:-1, :-1])
        if sizes[-1] <= np.sqrt(JITTER):
            continue
        variances = PRIOR_SIZES[:, None] / sizes[-1]
        growth = 1 + variances * sizes.clip(0)
        squares = (variances * (left[-1, :-1] @ axes) ** 2 / growth).sum(axis=1)
        if not start.is_logistic:  # the noise's variance is unknown, and falls with a better fit
            share = squares / max(left[-1, -1], LEAST_VARIANCE)
            squares = -rows * np.log((1 - share).clip(LEAST_VARIANCE))
        gains = (squares - np.log(growth).sum(axis=1)) / 2
        if gains.max() > MIN_GAIN:
            chosen[block] = float(1 / variances[gains.argmax(), 0])
    if start.is_logistic:
        return chosen
    # These precisions are relative to the noise of the first fit. The real noise may be smaller.
    given = np.concatenate([places[k] for k in chosen])
    prior = np.repeat([*chosen.values()], [len(places[k]) for k in chosen])
    fitted = np.linalg.solve(_with_prior(gram[np.ix_(given, given)], prior), gram[given, -1])
    noise = max((gram[-1, -1] - gram[-1, given] @ fitted) / rows, JITTER)
    return {k: each / noise if k >= len(precisions) else each for k, each in chosen.items()}
