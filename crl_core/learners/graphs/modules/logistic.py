"""The module of a category with a measured parent, or too many for a table: softmax(Bx).

Its Hessian is close to (Σ xxᵀ) ⊗ (the mean covariance of the categories). That product of two
small matrices both guides the fit and prices the parameters.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from crl_core.data.arrays import Array
from crl_core.learners.graphs.modules.base import Fit, any_of
from crl_core.learners.graphs.modules.features import CONSTANT, Features, Term
from crl_core.learners.graphs.modules.table import Shares

SLOPE = 3.0  # the prior spread of the logits that an intercept or a line adds
EFFECT = 1.0  # and that a curve or a category adds
SHORT = 0.15  # of the baseline
STEPS = 40
TOLERANCE = 0.01  # nats per parameter

Memory = dict[Term, Array]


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

    def fit(self, weights: Array) -> Fit:
        fits = [self._fit_one(np.r_[1, case], TOLERANCE) for case in weights]
        return Fit(*map(np.array, zip(*fits, strict=True)))

    def residuals(self, weights: Array, rows: Array) -> Array:
        self._fit_one(np.r_[1, weights], TOLERANCE)
        shares, _ = self._predict(self.slopes, rows[-1] + 1)
        return np.asarray(self.chosen[:, rows] - shares[:, rows])

    def _fit_one(self, weights: Array, tolerance: float) -> Fit:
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
        return Fit(fits[0] - cost, fits[1:], any_of(self.shares.cut, tilted[0]))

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
