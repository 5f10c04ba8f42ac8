"""Least squares on the features, as a quick guess at which modules are worth fitting.

It uses only what varies within a condition, so it needs to know nothing of what changed.
"""

from functools import cache, lru_cache
from typing import NamedTuple

import numpy as np
from scipy.linalg import lapack, solve_triangular

from crl_core.data.arrays import Array
from crl_core.learners.graphs.episodes import CHUNK_ROWS
from crl_core.learners.graphs.node_sets import members
from crl_core.learners.graphs.scores.features import CONSTANT, Features

PLAUSIBLE = 2.0  # standard deviations of what chance gives


class Worth(NamedTuple):
    """What each parent adds to the others, in nats, less one for each parameter."""

    whole: dict[int, float]
    curve: dict[int, float]  # beyond its line, if it is a measurement


class Screen:
    def __init__(self, features: Features) -> None:
        data, values = features.data, features.values
        self.features, self.rows = features, max(1, values.shape[1] - len(data.lengths))
        gram = np.zeros((len(values), len(values)))
        for start in range(0, values.shape[1], CHUNK_ROWS):
            chunk = values[:, start : start + CHUNK_ROWS].astype(float)
            gram += chunk @ chunk.T
        means = data.sums(values) / np.sqrt(np.maximum(data.lengths, 1))
        self.covariance = _firm((gram - means @ means.T) / self.rows, gram.diagonal() / self.rows)
        # (variable, main or all of it, features)
        self._owns = np.zeros((len(features.main), 2, len(values)))
        for node, (main, curve) in enumerate(zip(features.main, features.curve, strict=True)):
            self._owns[node, :, main], self._owns[node, 1, curve] = 1, 1
        self.additions, self.worth = cache(self._additions), lru_cache(20_000)(self._worth)

    def _columns(self, node: int) -> list[int]:
        return [*self.features.main[node], *self.features.curve[node]]

    def _additions(self, child: int, parents: int, least: float = PLAUSIBLE) -> list[int]:
        """The other variables that would seem to help, the best first."""
        given = [column for parent in members(parents) for column in self._columns(parent)]
        own, covariance = list(self.features.main[child]), self.covariance
        explained = _whitened(covariance[given], given)
        left = covariance.diagonal() - np.einsum("ij,ij->j", explained, explained)
        shared = _whitened(covariance[own] - explained[:, own].T @ explained, own)
        gains = self.rows * np.einsum("ij,ij->j", shared, shared) / np.maximum(left, 1e-9)
        scores = _surprise(self._owns @ gains, self._owns.sum(axis=2) * len(own)).max(axis=1)
        ranked = np.argsort(-scores)[: (scores > least).sum()].tolist()
        return [node for node in ranked if node != child and not parents >> node & 1]

    def _worth(self, child: int, parents: int) -> Worth:
        nodes = members(parents)
        used = [*(k for node in nodes for k in self._columns(node)), *self.features.main[child]]
        return self._wald(child, nodes, self.covariance[np.ix_(used, used)], self.rows)

    def pooled_worth(self, child: int, parents: int, weights: Array) -> Worth:
        """The same, on the baseline pooled with the conditions that have these weights."""
        nodes, features = members(parents), self.features
        terms = [term for node in nodes for term in (features.main[node], features.curve[node])]
        grams = features.grams([CONSTANT, *filter(len, terms), features.main[child]])
        moments = np.tensordot(np.r_[1, weights], grams, 1)
        rows, means = moments[0, 0], moments[0, 1:] / moments[0, 0]
        squares = moments[1:, 1:] / rows
        covariance = _firm(squares - np.outer(means, means), squares.diagonal())
        return self._wald(child, nodes, covariance, rows)

    def _wald(self, child: int, nodes: list[int], covariance: Array, rows: float) -> Worth:
        """Wald tests, from one Cholesky factor of the covariance of the family's features."""
        factor = np.linalg.cholesky(covariance)
        inverse = lapack.dtrtri(factor, lower=True)[0]
        given = len(inverse) - len(self.features.main[child])
        slopes, root = inverse[given:], inverse[:given, :given]
        spread = root.T @ root  # the slopes' covariance, which cannot lose its sign to rounding

        def excess(start: int, stop: int) -> float:
            part = slopes[:, start:stop].T
            block = spread[start:stop, start:stop]
            gain = np.vdot(part, part / block if len(block) == 1 else np.linalg.solve(block, part))
            return float(rows * gain / 2 - part.size)

        worth, start = Worth({}, {}), 0
        for node in nodes:
            bend, stop = start + len(self.features.main[node]), start + len(self._columns(node))
            worth.whole[node] = max(excess(start, end) for end in {bend, stop})
            if stop > bend:
                worth.curve[node] = excess(bend, stop)
            start = stop
        return worth


def _firm(covariance: Array, squares: Array) -> Array:
    """Positive definite, even if some features are copies of others or constant in each condition.

    Subtracting the means left a rounding error in proportion to the features' mean `squares`.
    """
    ridge = 1e-9 * (1 + covariance.diagonal()) + 1e-13 * squares
    return np.asarray(covariance + np.diag(ridge))


def _whitened(rows: Array, columns: list[int]) -> Array:
    """L⁻¹ `rows`, where LLᵀ is their square block in `columns`."""
    if len(rows) <= 1:
        return np.asarray(rows / np.sqrt(np.maximum(rows[:, columns], 1e-18)) if columns else rows)
    factor = np.linalg.cholesky(rows[:, columns])
    return solve_triangular(factor, rows, lower=True, check_finite=False)


def _surprise(chi_squared: Array, freedom: Array | int) -> Array:
    """Wilson and Hilferty's map from χ² to a standard normal."""
    freedom = np.maximum(freedom, 1)
    variance = 2 / (9 * freedom)
    return np.asarray((np.cbrt(chi_squared / freedom) - 1 + variance) / np.sqrt(variance))
