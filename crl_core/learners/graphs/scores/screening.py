"""A quick least-squares estimate of which parents and curves are worth a full fit.

It uses only the variation within each condition, so it need not know what the conditions changed.
"""

from functools import cache, lru_cache
from typing import NamedTuple

import numpy as np
from scipy.linalg import lapack, solve_triangular

from crl_core.data.arrays import Array
from crl_core.learners.graphs.episodes import CHUNK_ROWS
from crl_core.learners.graphs.node_sets import members
from crl_core.learners.graphs.scores.features import Features

MIN_Z_SCORE = 2.0  # of a candidate parent. It is low, since the full score has the last word.
CACHED_FAMILIES = 20_000  # bounds the memory


class ParentGains(NamedTuple):
    """What each parent adds to the others, in nats, less one for each parameter."""

    total: dict[int, float]
    curve: dict[int, float]  # what a measured parent's curve adds to its linear term


class Screen:
    def __init__(self, features: Features) -> None:
        data, values = features.data, features.values
        self.features, self.rows = features, max(1, values.shape[1] - len(data.lengths))
        gram = np.zeros((len(values), len(values)))
        for start in range(0, values.shape[1], CHUNK_ROWS):
            chunk = values[:, start : start + CHUNK_ROWS].astype(float)
            gram += chunk @ chunk.T
        means = data.sums(values) / np.sqrt(np.maximum(data.lengths, 1))
        covariance = (gram - means @ means.T) / self.rows
        # A ridge keeps it invertible where features are copies, or constant in each condition.
        # Subtracting the means left a rounding error in proportion to the mean squares.
        ridge = 1e-9 * (1 + covariance.diagonal()) + 1e-13 * (gram.diagonal() / self.rows)
        self.covariance = covariance + np.diag(ridge)
        # (variable, 2, features): 1 for the features of its main term, and for all its features.
        self._membership = np.zeros((len(features.main), 2, len(values)))
        for node, (main, curve) in enumerate(zip(features.main, features.curve, strict=True)):
            self._membership[node, :, main], self._membership[node, 1, curve] = 1, 1
        self.candidates = cache(self._candidates)
        self.gains = lru_cache(CACHED_FAMILIES)(self._gains)

    def _columns(self, node: int) -> list[int]:
        return [*self.features.main[node], *self.features.curve[node]]

    def _candidates(self, child: int, parents: int, least: float = MIN_Z_SCORE) -> list[int]:
        """The variables that may be worth adding to these parents, the best first."""
        given = [column for parent in members(parents) for column in self._columns(parent)]
        own, covariance = list(self.features.main[child]), self.covariance
        explained = _whitened(covariance[given], given)
        left = covariance.diagonal() - np.einsum("ij,ij->j", explained, explained)
        shared = _whitened(covariance[own] - explained[:, own].T @ explained, own)
        gains = self.rows * np.einsum("ij,ij->j", shared, shared) / np.maximum(left, 1e-9)
        scores = _z_score(self._membership @ gains, self._membership.sum(axis=2) * len(own)).max(
            axis=1
        )
        ranked = np.argsort(-scores)[: (scores > least).sum()].tolist()
        return [node for node in ranked if node != child and not parents >> node & 1]

    def _gains(self, child: int, parents: int) -> ParentGains:
        """Wald tests, from one Cholesky factor of the covariance of the family's features."""
        nodes = members(parents)
        if not self.features.main[child] and not any(map(self._columns, nodes)):
            return ParentGains(dict.fromkeys(nodes, 0.0), {})  # LAPACK prints an error if empty
        used = [*(k for node in nodes for k in self._columns(node)), *self.features.main[child]]
        factor = np.linalg.cholesky(self.covariance[np.ix_(used, used)])
        inverse = lapack.dtrtri(factor, lower=True)[0]
        given = len(inverse) - len(self.features.main[child])
        slopes, root = inverse[given:], inverse[:given, :given]
        spread = root.T @ root  # the slopes' covariance, in a form that stays positive

        def net_gain(start: int, stop: int) -> float:
            part = slopes[:, start:stop].T
            block = spread[start:stop, start:stop]
            gain = np.vdot(part, part / block if len(block) == 1 else np.linalg.solve(block, part))
            return float(self.rows * gain / 2 - part.size)

        gains, start = ParentGains({}, {}), 0
        for node in nodes:
            middle, stop = start + len(self.features.main[node]), start + len(self._columns(node))
            gains.total[node] = max(net_gain(start, end) for end in {middle, stop})
            if stop > middle:
                gains.curve[node] = net_gain(middle, stop)
            start = stop
        return gains


def _whitened(rows: Array, columns: list[int]) -> Array:
    """L⁻¹ `rows`, where LLᵀ is their square block in `columns`."""
    if len(rows) <= 1:
        return np.asarray(rows / np.sqrt(np.maximum(rows[:, columns], 1e-18)) if columns else rows)
    factor = np.linalg.cholesky(rows[:, columns])
    return solve_triangular(factor, rows, lower=True, check_finite=False)


def _z_score(chi_squared: Array, freedom: Array | int) -> Array:
    """Wilson and Hilferty's map from χ² to a standard normal."""
    freedom = np.maximum(freedom, 1)
    variance = 2 / (9 * freedom)
    return np.asarray((np.cbrt(chi_squared / freedom) - 1 + variance) / np.sqrt(variance))
