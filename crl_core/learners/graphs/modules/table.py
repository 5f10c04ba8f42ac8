"""The module of a category whose parents are categories: a probability table.

With a Dirichlet prior of α in each of K cells, counts n have the log-likelihood

    Σ_cells rise(α, n_cell) − rise(Kα, Σ n),   rise(α, n) = log Γ(α + n) − log Γ(α).

A change cuts the child from its parents, tilts all the rows alike, or draws a new table.
"""

from functools import lru_cache

import numpy as np
from scipy.special import gammaln, softmax, xlogy

from crl_core.data.arrays import Array
from crl_core.learners.graphs.episodes import Episodes
from crl_core.learners.graphs.modules.base import Fit, log_sum

FRESH = 0.7  # α for a table that starts afresh
TOTAL, LEAST = 4.0, 0.2  # a pooled table spreads this total over its cells, but has at least this
ROWS_PER_CELL = 2
LOOKED_UP = 2**16  # log Γ of any smaller count is quicker to look up than to compute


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


class Table:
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

    def fit(self, weights: Array) -> Fit:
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
        return Fit(baseline, unchanged, log_sum(self._afresh, tilted + self._tilt_chance))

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
