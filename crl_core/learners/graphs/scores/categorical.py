"""Models of a categorical variable: a probability table, or a logistic regression.

The module of a category whose parents are categories: a probability table.

With a Dirichlet prior of α in each of K cells, counts n have the log-likelihood

    Σ_cells rise(α, n_cell) − rise(Kα, Σ n),   rise(α, n) = log Γ(α + n) − log Γ(α).

A change cuts the child from its parents, tilts all the rows alike, or draws a new table.

Its Hessian is close to (Σ xxᵀ) ⊗ (the mean covariance of the categories). That product of two
small matrices both guides the fit and prices the parameters.
"""

from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from scipy.special import gammaln, softmax, xlogy

from crl_core.data.arrays import Array
from crl_core.learners.graphs.episodes import Episodes
from crl_core.learners.graphs.scores.base import ModuleFit, any_of, log_sum
from crl_core.learners.graphs.scores.features import CONSTANT, Features, Term

FRESH = 0.7  # α for a table that starts afresh
TOTAL, LEAST = 4.0, 0.2  # a pooled table spreads this total over its cells, but has at least this
ROWS_PER_CELL = 2
LOOKED_UP = 2**16  # log Γ of any smaller count is quicker to look up than to compute

SLOPE = 3.0  # the prior spread of the logits that an intercept or a line adds
EFFECT = 1.0  # and that a curve or a category adds
SHORT = 0.15  # of the baseline
STEPS = 40
TOLERANCE = 0.01  # nats per parameter

Memory = dict[Term, Array]


class Shares:
    """The changes that look at the child's own counts alone, and so serve all of its modules."""

    def __init__(self, data: Episodes, codes: Array) -> None:
        self.chosen = codes == np.arange(codes.max() + 1)[:, None]  # (categories, rows)
        counts = data.sums(self.chosen).T[1:, :, None].astype(int)
        self.cut = _after(0 * counts[0], counts, FRESH)  # each condition has shares of its own
        self._observed = counts[..., 0].T.astype(float)
        self._best = self.cut + xlogy(data.lengths[1:], data.lengths[1:])

    def tilt(self, expected: Array) -> Array:
        """What they gain over the `(cases, categories, conditions)` counts that θ expects."""
        logs = np.log(expected + 1e-300)
        return np.asarray(self._best - np.einsum("akc,kc->ac", logs, self._observed))


class ProbabilityTable:
    def __init__(self, data: Episodes, child: int, parents: list[int], shares: Shares) -> None:
        self.counts = data.counts([child, *parents])  # (1 + conditions, categories, parent cells)
        self.given = np.einsum("ckp->pc", self.counts[1:]).astype(float)
        self.alpha = max(TOTAL / self.counts[0].size, LEAST)
        self.shares, self._data, self._parents = shares, data, parents
        self._cells = self.counts.reshape(len(self.counts), -1).astype(float)
        known, new = self.counts[0], self.counts[1:]
        self._first = _after(known, new, self.alpha)
        table = (known + self.alpha) / (known + self.alpha).sum(axis=0)
        tilted = self._first + shares.tilt(table[None] @ self.given)[0]
        kinds = np.array([shares.cut, _after(0 * known, new, FRESH), tilted])
        kinds += (chances := _chances(kinds, self._first + np.log(len(data.levels))))
        self._afresh, self._tilt_chance = np.logaddexp(kinds[0], kinds[1]), chances[2]

    def first_odds(self) -> Array:
        return np.asarray(self._afresh - self._first)

    def fit(self, weights: Array) -> ModuleFit:
        cases, cells = len(weights), self._cells
        pooled = (cells[0] + weights @ cells[1:]).reshape(cases, *self.counts.shape[1:])
        table = pooled + self.alpha
        table /= table.sum(axis=1, keepdims=True)
        logs = np.log(table).reshape(cases, -1)
        unchanged = logs @ cells[1:].T
        # P(family) / P(parents) gives A → B and B → A the same score, until something changes.
        evidence = _joint(pooled.reshape(cases, -1)) - _joint(pooled.sum(axis=1))
        if table.shape[2] > 1:  # but it flatters a table that is mostly empty
            evidence -= 1e9 * (pooled.sum(axis=(1, 2)) < ROWS_PER_CELL * logs.shape[1])
        tilted = unchanged + self.shares.tilt(table @ self.given)
        baseline = evidence - (weights * unchanged).sum(axis=1)
        return ModuleFit(baseline, unchanged, log_sum(self._afresh, tilted + self._tilt_chance))

    def residuals(self, weights: Array, rows: Array) -> Array:
        table = (np.r_[1, weights] @ self._cells).reshape(self.counts.shape[1:]) + self.alpha
        cell = np.zeros(len(rows), int)
        for node in self._parents:
            cell = cell * self._data.levels[node] + self._data.codes[node][rows]
        predicted = (table / table.sum(axis=0)).take(cell, axis=1)
        return np.asarray(self.shares.chosen.take(rows, axis=1) - predicted)


def _chances(kinds: Array, unchanged: Array) -> Array:
    """Each kind of change's log prior in each condition: its share of the changes before it.

    Were they fixed, a module with parents would pay for the choice in every change, and a root,
    whose kinds are all one, would not. Many changes would then wear the true arrows away.
    """
    counts = softmax([*(kinds - np.log(len(kinds))), unchanged], axis=0)[:-1]
    before = 1 + counts.cumsum(axis=1) - counts
    return np.asarray(np.log(before / before.sum(axis=0)))


def _after(known: Array, new: Array, alpha: float) -> Array:
    """The likelihood of each condition's `new` counts, given those that are `known`."""

    def rise(prior: float, start: Array, steps: Array) -> Array:
        ends = (start + steps).reshape(len(steps), -1)
        if (most := int(ends.max())) < LOOKED_UP:
            after = _log_gammas(prior, most.bit_length()).take(ends)
        else:
            after = gammaln(prior + ends)
        return np.asarray(after @ np.ones(start.size) - gammaln(prior + start).sum())

    rows = rise(alpha * len(known), known.sum(axis=0), np.einsum("ckp->cp", new))
    return np.asarray(rise(alpha, known, new) - rows)


@lru_cache(maxsize=64)
def _log_gammas(prior: float, bits: int) -> Array:
    """log Γ(prior + n), for every count n of up to so many bits."""
    return np.asarray(gammaln(prior + np.arange(2**bits)))


def _joint(counts: Array) -> Array:
    cells = counts.shape[1]
    alpha = max(TOTAL / cells, LEAST)
    each = gammaln(alpha + counts).sum(axis=1) - cells * gammaln(alpha)
    return np.asarray(each - gammaln(alpha * cells + counts.sum(axis=1)) + gammaln(alpha * cells))


class _Point(NamedTuple):
    slopes: Array  # B: (categories, features)
    loss: float
    gradient: Array
    shares: Array
    logs: Array


class Logistic:
    """`last` holds this child's latest fits, by term. Each fit starts there, and adds to it."""

    def __init__(
        self,
        features: Features,
        lines: Sequence[Term],
        others: Sequence[Term],
        last: Memory,
        shares: Shares,
    ) -> None:
        self.data, self.terms, self.last = features.data, [CONSTANT, *lines, *others], last
        spreads = [SLOPE] * (1 + len(lines)) + [EFFECT / np.sqrt(len(term)) for term in others]
        # In these units, every coefficient has a standard normal prior.
        self.units = np.repeat(spreads, [*map(len, self.terms)])
        self.x = features.rows(self.terms)
        self.grams = features.grams(self.terms) * np.outer(self.units, self.units)
        self.shares, self.chosen = shares, shares.chosen.astype(np.float32)
        nothing = np.zeros((len(self.chosen), len(self.x)))
        self.slopes = np.hstack([last.get(term, nothing[:, : len(term)]) for term in self.terms])

    def first_odds(self) -> Array:
        """Short conditions cannot hide their own change, so they join in from the start."""
        sizes = self.data.sizes
        short = sizes <= SHORT
        fit = self._fit_one(np.r_[1.0, short], 10 * TOLERANCE)
        # The others lose about this much to the errors in B.
        return np.asarray(fit.changed - fit.unchanged - ~short * self.freedom * sizes / 2)

    def fit(self, weights: Array) -> ModuleFit:
        fits = [self._fit_one(np.r_[1, case], TOLERANCE) for case in weights]
        return ModuleFit(*map(np.array, zip(*fits, strict=True)))

    def residuals(self, weights: Array, rows: Array) -> Array:
        self._fit_one(np.r_[1, weights], TOLERANCE)
        shares, _ = self._predict(self.slopes, rows[-1] + 1)
        return np.asarray(self.chosen[:, rows] - shares[:, rows])

    def _fit_one(self, weights: Array, tolerance: float) -> ModuleFit:
        weight = np.repeat(weights, self.data.lengths).astype(np.float32)
        weight = weight[: np.flatnonzero(weight > 1e-6)[-1] + 1]
        sizes, axes = np.linalg.eigh(np.tensordot(weights, self.grams, 1))
        here = self._at(self.slopes, weight)
        varieties, kinds = _variety(here.shares, weight)
        curvature = 1 + np.maximum(np.outer(varieties, sizes), 0)

        def newton(gradient: Array) -> Array:
            return np.asarray(kinds @ (kinds.T @ gradient @ axes / curvature) @ axes.T)

        here = self._descend(here, weight, newton, tolerance * curvature.size)
        self.slopes, ends = here.slopes, np.cumsum([*map(len, self.terms)])
        self.last.update(zip(self.terms, np.hsplit(here.slopes, ends[:-1]), strict=True))

        known = np.maximum(np.outer(_variety(here.shares, weight)[0], sizes), 0)
        self.freedom = float((known / (1 + known)).sum())
        # Laplace's approximation runs low where rows are few, and Akaike's cost then takes over.
        cost = max((np.log1p(known).sum() + (self.slopes**2).sum()) / 2, self.freedom)
        shares, logs = here.shares, here.logs
        if len(weight) < self.x.shape[1]:
            shares, logs = self._predict(self.slopes, self.x.shape[1])
        fits = self.data.sums(logs)
        tilted = fits[1:] + self.shares.tilt(self.data.sums(shares)[None, :, 1:])
        return ModuleFit(fits[0] - cost, fits[1:], any_of(self.shares.cut, tilted[0]))

    def _descend(
        self, here: _Point, weight: Array, newton: Callable[[Array], Array], tolerance: float
    ) -> _Point:
        """L-BFGS. SciPy's cannot start from `newton`, our guess at the inverse Hessian."""
        past: list[tuple[Array, Array]] = []  # each step, and what it did to the gradient
        for _ in range(STEPS):
            step = -_quasi_newton(here.gradient, past, newton)
            if past and np.vdot(step, here.gradient) > -tolerance:
                break
            while (there := self._at(here.slopes + step, weight)).loss > here.loss + tolerance:
                step /= 3
            if np.vdot(step, there.gradient - here.gradient) <= 0:  # only rounding is left
                break
            past.append((step, there.gradient - here.gradient))
            here = there
        return here

    def _at(self, slopes: Array, weight: Array) -> _Point:
        rows = len(weight)
        shares, logs = self._predict(slopes, rows)
        errors = shares - self.chosen[:, :rows]
        errors *= weight
        gradient = (self.x[:, :rows] @ errors.T).T * self.units + slopes
        loss = (slopes**2).sum() / 2 - (logs * weight).sum(dtype=float)
        return _Point(slopes, loss, gradient, shares, logs)

    def _predict(self, slopes: Array, rows: int) -> tuple[Array, Array]:
        """For the first `rows`, every category's probability and the log of the observed one's."""
        logits = (slopes * self.units).astype(np.float32) @ self.x[:, :rows]
        logits -= logits.max(axis=0)
        own = np.einsum("ij,ij->j", logits, self.chosen[:, :rows])
        shares = np.exp(np.maximum(logits, -50, out=logits), out=logits)
        total = shares.sum(axis=0)
        shares *= 1 / total
        return shares, own - np.log(total)


def _variety(shares: Array, weight: Array) -> tuple[Array, Array]:
    """The eigenvalues and axes of the categories' covariance, averaged over the rows."""
    pooled = shares * weight
    covariance = np.diag(pooled.sum(axis=1)) - pooled @ shares.T
    values, axes = np.linalg.eigh(covariance.astype(float) / weight.sum())
    return values, axes


def _quasi_newton(
    gradient: Array, past: list[tuple[Array, Array]], newton: Callable[[Array], Array]
) -> Array:
    """The inverse Hessian times `gradient`, corrected by each past step in turn."""
    if not past:
        return newton(gradient)
    step, change = past[-1]
    share = np.vdot(step, gradient) / np.vdot(step, change)
    rest = _quasi_newton(gradient - share * change, past[:-1], newton)
    return np.asarray(rest + (share - np.vdot(change, rest) / np.vdot(step, change)) * step)
