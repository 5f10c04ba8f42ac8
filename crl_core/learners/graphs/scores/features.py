"""Turns each variable into the features that the modules regress on.

A variable's *main term* is its standardised value, or the indicators of its categories. A
measurement also has a *curve*: cubic splines, and a step wherever another column jumps.
"""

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

KNOTS = np.array([0.015, 0.08, 0.22, 0.41, 0.59, 0.78, 0.92, 0.985])  # quantiles, denser in tails
CURVE_WIDTH = len(KNOTS) + 2  # the cubic splines on these knots, less a constant and a line

MAX_STEPS = 8  # in one curve, which bounds its width
MIN_STEP_GAIN = 20.0  # nats. The best of a million chance steps gains about 12.
MIN_STEP_ROWS = 15  # on each side of a step, so that a few outliers do not make one
STEP_WINDOW = 4  # sampled rows on each side of a step, between which all rows then locate it

MANY_TIES = 0.15  # the share of rows at one value, from which a measurement is far from continuous
SPIKE_RATIO = 4  # a spike has this many times the rows of the next value, which rounding does not
MIN_OFF_SPIKE_ROWS = 15  # enough for a regression

SAMPLE_ROWS = 4_000  # enough to show the shape of the noise or of a curve
MAX_FEATURES = 3_000  # bounds the time and memory of their covariance matrix
CACHE_BYTES = 2 * 10**8  # for blocks of Gram matrices


@dataclass(frozen=True)
class Product:
    """An interaction: each main feature of one variable times each of another's."""

    first: int
    second: int
    width: int

    def __len__(self) -> int:
        return self.width


@dataclass(frozen=True, eq=False)
class Derived:
    """Features that were computed for one module, and are not cached."""

    values: Array  # (features, rows)
    sample: Array  # the same, on the sample of the baseline

    def __len__(self) -> int:
        return len(self.values)


type Term = range | Product | Derived  # a range holds the numbers of rows in `Features.values`
CONSTANT = range(1)


def feature_count(levels: list[int]) -> int:
    """An upper bound on the number of features, apart from steps. Too many raise ValueError."""
    count = sum(each - 1 if each else 1 + CURVE_WIDTH for each in levels)
    if count > MAX_FEATURES:
        raise ValueError(
            f"The columns have about {count:,} categories in all, where a measurement counts as "
            f"{1 + CURVE_WIDTH}; the limit is {MAX_FEATURES:,}. Leave some out, or merge rare ones."
        )
    return 1 + count


class Features:
    """The features of every variable.

    Attributes:
        values: `(features, rows)`: a constant, then each variable's main term and its curve.
        main: where each variable's main term is in `values`.
        curve: where its curve is. This is empty for a categorical variable.
        mixed_rows: a sample of row numbers, from the baseline and the conditions together.
    """

    def __init__(self, data: Episodes) -> None:
        self.data = data
        self.mixed_rows = np.sort(subsample(np.arange(len(data.part)), SAMPLE_ROWS))
        self._sampled = subsample(np.arange(data.lengths[0]), SAMPLE_ROWS)
        measured = [node for node, levels in enumerate(data.levels) if not levels]
        lines = np.array([_standardised(data.values[node], data.lengths[0]) for node in measured])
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
        self._value_counts: dict[int, tuple[Array, Array]] = {}
        self._blocks = _cache(CACHE_BYTES)
        self.mixed_sample = cache(self._mixed_sample)

    def _mixed_sample(self, node: int) -> Array:
        """A measurement at `mixed_rows`: as it is, and less its condition's mean."""
        line = self.at([self.main[node]], self.mixed_rows)
        return np.concatenate([line, less_group_means(line, self.data.part[self.mixed_rows])])

    def derived(self, values: Array) -> Derived:
        values = np.ascontiguousarray(values, np.float32)
        return Derived(values, values.take(self._sampled, axis=1))

    def rows(self, terms: Sequence[Term]) -> Array:
        """`(features, rows)`: the values of these terms in every row."""
        return np.concatenate([self._select(self.values, term)[:, self._rows] for term in terms])

    def at(self, terms: Sequence[Term], rows: Array) -> Array:
        """Like `rows`, but only for the rows with these numbers."""
        if not isinstance(self._rows, slice):
            rows = np.flatnonzero(self._rows)[rows]
        return np.concatenate(
            [self._select(self.values, term).take(rows, axis=1) for term in terms]
        )

    def sample(self, terms: Sequence[Term]) -> Array:
        """Like `rows`, but only for a sample of the baseline."""
        return np.concatenate([self._select(self._sample, term) for term in terms])

    def grams(self, terms: Sequence[Term]) -> Array:
        """`(1 + conditions, features, features)`: Σ xxᵀ over each one's rows, baseline first."""
        edges = [0, *accumulate(map(len, terms))]
        # With the conditions on the last axis, each block is copied in a few contiguous runs.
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

    def _select(self, values: Array, term: Term) -> Array:
        if isinstance(term, range):
            return values[term.start : term.stop]
        if isinstance(term, Derived):
            return term.sample if values is self._sample else term.values
        first, second = (
            self._select(values, self.main[node]) for node in (term.first, term.second)
        )
        return np.asarray((first[:, None] * second).reshape(len(term), -1))

    def has_many_ties(self, node: int) -> bool:
        return bool(self._ties(node)[1].max() > MANY_TIES * self._sample.shape[1])

    def spike(self, node: int) -> Array | None:
        """Which rows have a value that is far commoner than any other, if there is one."""
        values, counts = self._ties(node)
        *_, second, first = np.sort(np.r_[0, counts])
        stands_out = self.has_many_ties(node) and first >= SPIKE_RATIO * second
        if not stands_out or counts.sum() - first < MIN_OFF_SPIKE_ROWS:
            return None
        return np.asarray(self.values[self.main[node].start] == values[counts.argmax()])

    def subset(self, rows: Array) -> Features:
        """The same features on some of the rows."""
        fewer, lengths = copy(self), self.data.sums(rows).astype(int)
        fewer.data, fewer._rows = Episodes(np.empty((0, lengths.sum())), lengths, []), rows
        baseline = np.flatnonzero(rows[: self.data.lengths[0]])
        fewer._sample = self.values[:, subsample(baseline, SAMPLE_ROWS)]
        fewer._value_counts, fewer._blocks = {}, _cache(CACHE_BYTES // len(self.main))
        return fewer

    def _ties(self, node: int) -> tuple[Array, Array]:
        if node not in self._value_counts:
            self._value_counts[node] = np.unique(self.sample([self.main[node]]), return_counts=True)
        return self._value_counts[node]


def _cache(most: int) -> LRUCache[tuple[Term, Term], Array]:
    return LRUCache(most, lambda block: min(block.nbytes, most))


def _standardised(column: Array, baseline_rows: int) -> Array:
    """Standardised by the baseline, or by all rows if the baseline is constant."""
    shrunk = (column - column[0]) / np.ptp(column)  # keeps the squares finite at any scale
    baseline = shrunk[:baseline_rows]
    spread = baseline.std() if baseline.std() > 1e-9 else shrunk.std()
    return np.asarray((shrunk - baseline.mean()) / spread)


def _indicators(column: Array) -> Array:
    """Whitened indicators of the categories. There is one fewer than there are categories."""
    codes = column.astype(int)
    shares = np.bincount(codes) / len(codes)
    variances, axes = np.linalg.eigh(np.diag(shares) - np.outer(shares, shares))
    axes = axes[:, 1:] / np.sqrt(variances[1:])
    return np.asarray((axes - shares @ axes).T.astype(np.float32).take(codes, axis=1))


def _curve(x: Array, lines: Array, sampled: Array) -> Array:
    """Splines of x, and a step of variance 1 wherever one of the measurements in `lines` jumps."""
    splines = spline_basis(x)(x).T
    smooth = np.vstack([np.ones(len(sampled)), x[sampled], splines[:, sampled]])
    steps = [x > position for position in _step_positions(x, lines, sampled, smooth)]
    return np.vstack([splines, *((step - step.mean()) / step.std() for step in steps)])


def spline_basis(x: Array) -> BSpline:
    """Whitened cubic splines of x, with the constant and the linear part removed."""
    grid = np.sort(x)[np.linspace(0, len(x) - 1, 1_000).astype(int)]
    distinct = np.unique(grid)  # or a do-intervention would put most knots at its one value
    inner = np.setdiff1d(distinct[(KNOTS * len(distinct)).astype(int)], grid[[0, -1]])
    knots = np.r_[[grid[0]] * 4, inner, [grid[-1]] * 4]
    splines = BSpline.design_matrix(grid, knots, 3).toarray()
    # A constant and a line are splines too, so all of this can be done to the coefficients.
    line = np.column_stack(
        [np.ones(len(inner) + 4), np.convolve(knots[1:-1], [1 / 3] * 3, "valid")]
    )
    nonlinear = np.eye(len(line)) - line @ np.linalg.lstsq(splines @ line, splines)[0]
    _, sizes, axes = np.linalg.svd(splines @ nonlinear / np.sqrt(len(grid)), full_matrices=False)
    kept = sizes > 1e-3  # a measurement with few values supports fewer splines
    return BSpline(knots, nonlinear @ axes[kept].T / sizes[kept], 3)


def _step_positions(x: Array, others: Array, sampled: Array, smooth: Array) -> list[float]:
    """The values of x at which another column jumps, found by forward selection.

    Each round adds the step that lowers some column's squared error most, if one clearly does.

    Args:
        x: `(rows,)`.
        others: `(columns, rows)`, which may jump.
        sampled: the numbers of the baseline rows that are searched.
        smooth: `(features, len(sampled))`: a constant, the line and the splines of x.
    """
    order = np.argsort(x[sampled])
    rows, count = sampled[order], len(sampled)
    possible = np.diff(x[rows]) > 0
    possible[: MIN_STEP_ROWS - 1] = possible[-MIN_STEP_ROWS + 1 :] = False
    if not possible.any():
        return []
    smooth = smooth[:, order].astype(float)
    sizes, axes = np.linalg.eigh(smooth @ smooth.T)
    kept = sizes > 1e-10 * sizes[-1]  # the rest is rounding error
    basis = (axes[:, kept] / np.sqrt(sizes[kept])).T @ smooth  # orthonormal
    residuals = others.take(rows, axis=1).astype(float)
    residuals -= residuals @ basis.T @ basis
    found: list[float] = []
    while len(found) < MAX_STEPS:
        # A step after row k is 1 up to that row, so its product with anything is a running sum.
        norms = np.arange(1, count) - (basis.cumsum(axis=1)[:, :-1] ** 2).sum(axis=0)
        gains = residuals.cumsum(axis=1)[:, :-1] ** 2 * (possible / np.maximum(norms, 1))
        variances = np.einsum("ij,ij->i", residuals, residuals) / count + 1e-6
        best = gains.max(axis=1) / (2 * variances)
        if best[column := best.argmax()] < MIN_STEP_GAIN:
            break
        place = gains[column].argmax()
        near = (x >= x[rows[place - STEP_WINDOW]]) & (x <= x[rows[place + 1 + STEP_WINDOW]])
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
