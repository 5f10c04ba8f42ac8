"""Turns each variable into features: a line and a curve, or indicators of its categories."""

from collections.abc import Sequence
from copy import copy
from dataclasses import dataclass
from functools import cache
from itertools import accumulate, combinations_with_replacement, pairwise

import numpy as np
from cachetools import LRUCache
from scipy.interpolate import BSpline

from crl_core.data.arrays import Array, subsample
from crl_core.learners.graphs.episodes import Episodes, less_group_means

MAX_STEPS = 8
LEAST_GAIN = 20.0  # nats. The best of a million chance steps gains about 12.
LEAST_ROWS = 15  # on each side of a step, so that a few outliers do not make one
NEARBY = 4  # sampled rows on each side, among which all the rows place a step exactly

KNOTS = np.array([0.015, 0.08, 0.22, 0.41, 0.59, 0.78, 0.92, 0.985])  # quantiles
CURVE_WIDTH = len(KNOTS) + 2
SAMPLE = 4_000  # baseline rows that show the shape of the noise
TIED = 0.15  # the share of rows at one value that makes a measurement coarse
SPIKE, OFF_SPIKE = 4, 15  # a spike is this many times the next value, and leaves this many rows
MAX_FEATURES = 3_000
CACHE_BYTES = 2 * 10**8


def step_positions(x: Array, others: Array, sampled: Array, smooth: Array) -> list[float]:
    """Adds the step that lowers some column's squared error most, for as long as one clearly does.

    Args:
        x: `(rows,)`.
        others: `(columns, rows)`, which may jump.
        sampled: the numbers of the baseline rows that are searched.
        smooth: `(features, len(sampled))`: a constant, the line and the splines of x.
    """
    order = np.argsort(x[sampled])
    rows, count = sampled[order], len(sampled)
    possible = np.diff(x[rows]) > 0
    possible[: LEAST_ROWS - 1] = possible[-LEAST_ROWS + 1 :] = False
    if not possible.any():
        return []
    smooth = smooth[:, order].astype(float)
    sizes, axes = np.linalg.eigh(smooth @ smooth.T)
    kept = sizes > 1e-10 * sizes[-1]
    basis = (axes[:, kept] / np.sqrt(sizes[kept])).T @ smooth  # orthonormal
    residuals = others.take(rows, axis=1).astype(float)
    residuals -= residuals @ basis.T @ basis
    found: list[float] = []
    while len(found) < MAX_STEPS:
        # A step after row k is 1 up to that row, so its product with anything is a running sum.
        novelty = np.arange(1, count) - (basis.cumsum(axis=1)[:, :-1] ** 2).sum(axis=0)
        gains = residuals.cumsum(axis=1)[:, :-1] ** 2 * (possible / np.maximum(novelty, 1))
        variances = np.einsum("ij,ij->i", residuals, residuals) / count + 1e-6
        best = gains.max(axis=1) / (2 * variances)
        if best[column := best.argmax()] < LEAST_GAIN:
            break
        place = gains[column].argmax()
        near = (x >= x[rows[place - NEARBY]]) & (x <= x[rows[place + 1 + NEARBY]])
        found.append(_best_split(x[near], others[column, near]))
        possible[place] = False
        step = (np.arange(count) <= place).astype(float)
        step -= basis @ step @ basis
        step /= np.linalg.norm(step)
        basis = np.vstack([basis, step])
        residuals -= np.outer(residuals @ step, step)
    return found


def _best_split(x: Array, y: Array) -> float:
    """The x that best divides y into two groups with different means."""
    order = np.argsort(x)
    x, left = x[order].astype(float), np.arange(1, len(x))
    gains = (y[order] - y.mean()).cumsum()[:-1] ** 2 / (left * (len(x) - left))
    place = np.where(np.diff(x) > 0, gains, -1).argmax()
    return float((x[place] + x[place + 1]) / 2)


@dataclass(frozen=True)
class Product:
    """Each feature of one variable times each of another's."""

    first: int
    second: int
    width: int

    def __len__(self) -> int:
        return self.width


@dataclass(frozen=True, eq=False)
class Derived:
    """Features that serve one module alone."""

    values: Array  # (features, rows)
    sample: Array  # the same, on the sample of the baseline

    def __len__(self) -> int:
        return len(self.values)


Term = range | Product | Derived  # a range says which of the features it holds
CONSTANT = range(1)


def feature_count(levels: list[int]) -> int:
    """At most, apart from steps; a measurement with few values has a narrower curve."""
    count = sum(each - 1 if each else 1 + CURVE_WIDTH for each in levels)
    if count > MAX_FEATURES:
        raise ValueError(
            f"The columns have about {count:,} categories in all, where a measurement counts as "
            f"{1 + CURVE_WIDTH}; the limit is {MAX_FEATURES:,}. Leave some out, or merge rare ones."
        )
    return 1 + count


class Features:
    """`values` is `(features, rows)`: a constant, then each variable's main term and its curve."""

    def __init__(self, data: Episodes) -> None:
        self.data = data
        self.overview = np.sort(subsample(np.arange(len(data.part)), SAMPLE))  # of every condition
        self._sampled = subsample(np.arange(data.lengths[0]), SAMPLE)
        measured = [node for node, levels in enumerate(data.levels) if not levels]
        lines = np.array([_line(data.values[node], data.lengths[0]) for node in measured])
        most = feature_count(data.levels) + MAX_STEPS * len(measured)
        values = np.empty((most, data.values.shape[1]), np.float32)
        self.main: list[range] = []
        self.curve: list[range] = []
        values[0], end = 1, 1
        for node, column in enumerate(data.values):
            if node in measured:
                main = lines[None, measured.index(node)]
                curve = _curve(main[0], lines, self._sampled)
            else:
                main = _indicators(column)
                curve = main[:0]
            for terms, part in ((self.main, main), (self.curve, curve)):
                terms.append(range(end, end := end + len(part)))
                values[terms[-1].start : end] = part
        self.values = values[:end]
        self._sample = self.values.take(self._sampled, axis=1)
        self._rows: Array | slice = slice(None)
        self._tied: dict[int, tuple[Array, Array]] = {}
        self._blocks = _cache(CACHE_BYTES)
        self.overview_line = cache(self._overview_line)

    def _overview_line(self, node: int) -> Array:
        """A measurement in the `overview` rows: as it is, and less its condition's mean."""
        line = self.at([self.main[node]], self.overview)
        return np.concatenate([line, less_group_means(line, self.data.part[self.overview])])

    def derived(self, values: Array) -> Derived:
        values = np.ascontiguousarray(values, np.float32)
        return Derived(values, values.take(self._sampled, axis=1))

    def rows(self, terms: Sequence[Term]) -> Array:
        return np.concatenate([self._of(self.values, term)[:, self._rows] for term in terms])

    def at(self, terms: Sequence[Term], rows: Array) -> Array:
        """Like `rows`, for those with these numbers."""
        if not isinstance(self._rows, slice):
            rows = np.flatnonzero(self._rows)[rows]
        return np.concatenate([self._of(self.values, term).take(rows, axis=1) for term in terms])

    def sample(self, terms: Sequence[Term]) -> Array:
        """Like `rows`, for some of the baseline alone."""
        return np.concatenate([self._of(self._sample, term) for term in terms])

    def grams(self, terms: Sequence[Term]) -> Array:
        """`(1 + conditions, features, features)`: Σ xxᵀ over each one's rows, baseline first."""
        edges = [0, *accumulate(map(len, terms))]
        # Filled with the conditions last, where a block's copy is a few long runs.
        grams = np.empty((edges[-1], edges[-1], len(self.data.lengths)))
        placed = zip(terms, pairwise(edges), strict=True)
        for (left, (a, b)), (right, (c, d)) in combinations_with_replacement(placed, 2):
            if (block := self._blocks.get((left, right))) is None:
                block = self.data.products(self.rows([left]), self.rows([right]))
                block = np.ascontiguousarray(block.transpose(1, 2, 0))
                if not isinstance(left, Derived) and not isinstance(right, Derived):
                    self._blocks[left, right] = block
            grams[a:b, c:d], grams[c:d, a:b] = block, block.swapaxes(0, 1)
        return grams.transpose(2, 0, 1)

    def _of(self, values: Array, term: Term) -> Array:
        if isinstance(term, range):
            return values[term.start : term.stop]
        if isinstance(term, Derived):
            return term.sample if values is self._sample else term.values
        first, second = (self._of(values, self.main[node]) for node in (term.first, term.second))
        return np.asarray((first[:, None] * second).reshape(len(term), -1))

    def is_coarse(self, node: int) -> bool:
        return bool(self._ties(node)[1].max() > TIED * self._sample.shape[1])

    def spike(self, node: int) -> Array | None:
        """Which rows have a value that is far commoner than any other, if there is one."""
        values, counts = self._ties(node)
        *_, second, first = np.sort(np.r_[0, counts])
        if not self.is_coarse(node) or first < SPIKE * second or counts.sum() - first < OFF_SPIKE:
            return None
        return np.asarray(self.values[self.main[node].start] == values[counts.argmax()])

    def among(self, rows: Array) -> Features:
        """The same features on some of the rows."""
        fewer, lengths = copy(self), self.data.sums(rows).astype(int)
        fewer.data, fewer._rows = Episodes(np.empty((0, lengths.sum())), lengths, []), rows
        baseline = np.flatnonzero(rows[: self.data.lengths[0]])
        fewer._sample = self.values[:, subsample(baseline, SAMPLE)]
        fewer._tied, fewer._blocks = {}, _cache(CACHE_BYTES // len(self.main))
        return fewer

    def _ties(self, node: int) -> tuple[Array, Array]:
        if node not in self._tied:
            self._tied[node] = np.unique(self.sample([self.main[node]]), return_counts=True)
        return self._tied[node]


def _cache(most: int) -> LRUCache[tuple[Term, Term], Array]:
    return LRUCache(most, lambda block: min(block.nbytes, most))


def _line(column: Array, baseline_rows: int) -> Array:
    """In units of the baseline's spread, if it has one."""
    shrunk = (column - column[0]) / np.ptp(column)  # keeps the squares finite at any scale
    baseline = shrunk[:baseline_rows]
    spread = baseline.std() if baseline.std() > 1e-9 else shrunk.std()
    return np.asarray((shrunk - baseline.mean()) / spread)


def _indicators(column: Array) -> Array:
    """One fewer than the categories, uncorrelated and of variance 1."""
    codes = column.astype(int)
    shares = np.bincount(codes) / len(codes)
    variances, axes = np.linalg.eigh(np.diag(shares) - np.outer(shares, shares))
    axes = axes[:, 1:] / np.sqrt(variances[1:])
    return np.asarray((axes - shares @ axes).T.astype(np.float32).take(codes, axis=1))


def _curve(x: Array, lines: Array, sampled: Array) -> Array:
    """Splines of x, and a step of variance 1 wherever one of the `lines` jumps."""
    splines = spline_basis(x)(x).T
    smooth = np.vstack([np.ones(len(sampled)), x[sampled], splines[:, sampled]])
    steps = [x > position for position in step_positions(x, lines, sampled, smooth)]
    return np.vstack([splines, *((step - step.mean()) / step.std() for step in steps)])


def spline_basis(x: Array) -> BSpline:
    """Cubic splines less their line, uncorrelated and of variance 1."""
    grid = np.sort(x)[np.linspace(0, len(x) - 1, 1_000).astype(int)]
    distinct = np.unique(grid)  # or a do-intervention would draw the knots to its one value
    inner = np.setdiff1d(distinct[(KNOTS * len(distinct)).astype(int)], grid[[0, -1]])
    knots = np.r_[[grid[0]] * 4, inner, [grid[-1]] * 4]
    splines = BSpline.design_matrix(grid, knots, 3).toarray()
    # A constant and a line are splines too, so all of this can be done to the coefficients.
    line = np.column_stack(
        [np.ones(len(inner) + 4), np.convolve(knots[1:-1], [1 / 3] * 3, "valid")]
    )
    bent = np.eye(len(line)) - line @ np.linalg.lstsq(splines @ line, splines)[0]
    _, sizes, axes = np.linalg.svd(splines @ bent / np.sqrt(len(grid)), full_matrices=False)
    kept = sizes > 1e-3
    return BSpline(knots, bent @ axes[kept].T / sizes[kept], 3)
