"""Tests whether an effect moved as far as its mechanism predicts.

Suppose that i and j are two sensors of one unobserved quantity. The noise of i does not reach j, so
the regression of j on i is too flat (regression dilution). When the quantity itself moves, j then
moves further than that regression predicts. Under a true edge i → j it moves exactly that far.

The *excess* is that surplus, as a share of the predicted move. An edge passes if its excess is
shown to be small. This is an equivalence test, so too few rows make it fail, and not pass.

The noise of a sensor gives all of its apparent effects the same excess. So the edges out of one
variable are also tested together.
"""

import math
from typing import NamedTuple

import numpy as np
import pandas as pd

from crl_core.data.arrays import Array
from crl_core.learners.graphs.edge_tests import EdgeTests
from crl_core.learners.graphs.episodes import less_group_means
from crl_core.learners.graphs.node_sets import members
from crl_core.learners.graphs.scores.features import CONSTANT, Term

Z_95 = 1.645  # standard errors: each bound on the excess holds with 95% confidence
CLEAR_Z = 2.0  # standard errors, from which an excess is clearly there

# Bounds on the excess of one edge.
MIN_MARGIN = 0.1  # real mechanisms are seldom modelled more closely than this
MIN_CATEGORY_MARGIN = 0.25  # the excess of a yes-or-no label that is wrong in 1 row of 20
MAX_MARGIN = 1.0  # an effect that moves twice as far as predicted has not followed its cause
MIN_EXCESS = -0.75  # at −1 the effect would not have moved at all
# Two sensors with a squared correlation R² give an excess of (1/R²)^s − 1, where s is the first
# one's share of their noise. The test rules out this share and more.
NOISE_SHARE = 0.25
NEGLIGIBLE = 0.25  # of that excess. A clearly larger one fails, even if it is within the margin.

# Bounds on the pooled excess of all edges out of one cause.
POOLED_MARGIN = 0.2  # a tighter one loses many true edges
MISFIT_EXCESS = 0.02  # with many rows, a slight misfit shows as an excess of about this size

# When a change in the cause's spread is used.
MIN_VARIANCE_RATIO = 2  # a smaller change says little about the slope
SPREAD_Z = 4.0  # standard errors of a log variance, which leaves room for heavy tails
MAX_NOISE_CHANGE = 1 / 3  # of the change in the cause's log variance. More suggests shared noise.

MOVED_ROWS = 2_000  # bounds the time: about this many are used, or as many as the baseline has
MAX_STILL_ROWS = 10_000  # in which the cause did not move. They give its slope to about 1%.
MIN_ROWS_PER_CELL = 25  # on average. The means of smaller cells are mostly chance.
TINY = 1e-12  # prevents division by zero


class Estimate(NamedTuple):
    excess: float
    error: float  # its standard error


UNKNOWN = Estimate(0.0, 1 / TINY)


class Evidence(NamedTuple):
    """What the data say about one edge."""

    estimate: Estimate
    sensor_excess: float  # the least excess of the sensors that are to be ruled out
    from_spread: bool  # whether a change in the cause's spread went into the estimate


class EquivalenceTest:
    def __init__(self, tests: EdgeTests) -> None:
        self.tests, self.features, self.data = tests, tests.scorer.features, tests.scorer.data

    def passing(self, cause: int, effects: list[int]) -> list[int]:
        """The effects, among these, that moved as far as the cause predicts."""
        tests = self.tests
        found = {each: self._evidence(cause, each, tests.unchanged(each)) for each in effects}
        least = MIN_CATEGORY_MARGIN if self.data.levels[cause] else MIN_MARGIN
        passed = [effect for effect in effects if _is_small(found[effect], least)]
        # The errors of a category depend on its value, so its effects need not share one excess.
        if not passed or self.data.levels[cause]:
            return passed
        for effect, parents in enumerate(tests.parents):
            if not parents >> cause & 1 or effect in found:
                continue
            found[effect] = self._evidence(cause, effect, tests.unchanged(effect))
            # A large excess looks like a change of mechanism, so test those conditions too.
            if cause in tests.parents_it_changes_with(effect):
                suspected = tests.unchanged(effect) | tests.surely_changed(cause)
                if _is_diluted(self._evidence(cause, effect, suspected).estimate):
                    return []
        return [] if _may_be_sensor([*found.values()]) else passed

    def _evidence(self, cause: int, effect: int, unchanged: Array) -> Evidence:
        """`unchanged` marks the conditions that are taken to leave the effect's mechanism alone."""
        tests, parents = self.tests, self.tests.parents[effect]
        others = parents & ~(1 << cause)
        rows, group = self._rows(cause, unchanged)
        noise = tests.residuals(effect, parents, rows)
        # What the cause adds to the prediction. Each category of an effect gets the same weight.
        added = tests.residuals(effect, others, rows) - noise
        scale = np.sqrt((noise**2 + added**2).mean(axis=1, keepdims=True)) + TINY
        noise, added = noise / scale, added / scale

        added, own, instruments = self._decompose(added, cause, others, rows, group)
        targeted = np.r_[False, tests.p_changed(cause) > 0.5]
        by_spread = _from_spreads(own, noise, group, targeted)
        estimate = _pooled(_from_means(added - own, own, noise, instruments), by_spread)
        signal, rest = ((each**2).sum(axis=0) @ (group == 0) for each in (own, noise))
        sensor_excess = (1 + rest / (signal + TINY)) ** NOISE_SHARE - 1
        return Evidence(estimate, sensor_excess, by_spread != UNKNOWN)

    def _decompose(
        self, added: Array, cause: int, others: int, rows: Array, group: Array
    ) -> tuple[Array, Array, int]:
        """Remove from `added` what the effect's other parents explain, then what instruments do.

        An instrument is something that moves the cause: a condition, or one of its parents. Returns
        what is left after each step, and the number of instruments. What is left at the end is the
        cause's own noise.
        """
        # A table may act differently for each combination of its other parents.
        strata = self._subdivide(np.zeros_like(group), others, rows, _occupied(group))
        cells = pd.factorize(group * (strata.max() + 1) + strata)[0]
        cells = self._subdivide(cells, self.tests.parents[cause] & ~others, rows, 1)
        given = self.features.at([CONSTANT, *self._terms(others)], rows)[1:].astype(float)
        added, count = _partial_out(added, given, strata)
        upstream = np.concatenate([given, self._parent_instruments(cause, others, rows)])
        own, larger_count = _partial_out(added, upstream, cells)
        return added, own, larger_count - count

    def _subdivide(self, cells: Array, nodes: int, rows: Array, parts: int) -> Array:
        """Split the cells by these nodes' categories, while each has rows for `parts` groups."""
        for node in members(nodes):
            levels = self.data.levels[node]
            if levels and (cells.max() + 1) * levels * parts * MIN_ROWS_PER_CELL <= len(rows):
                cells = cells * levels + self.data.codes[node][rows]
        return cells

    def _rows(self, cause: int, unchanged: Array) -> tuple[Array, Array]:
        """Rows in which the effect's mechanism is unchanged, and a group for each.

        Each condition in which the cause moved is a group. All other rows are group 0.
        """
        tests, data = self.tests, self.data
        budget = max(MOVED_ROWS, data.lengths[0])
        moved = unchanged & (tests.moved(cause) | (tests.p_changed(cause) > 0.5))
        clearest = np.argsort(-tests.fit(cause, 0).log_odds, kind="stable")
        clearest = clearest[moved[clearest]]
        lengths = data.lengths[1:][clearest]
        chosen = np.zeros(len(data.lengths), bool)
        chosen[1 + clearest[lengths.cumsum() - lengths < budget]] = True
        still = np.flatnonzero(np.r_[True, unchanged & ~moved][data.part])[:budget]
        still = still[:: math.ceil(len(still) / MAX_STILL_ROWS)]
        rows = np.sort(np.r_[still, np.flatnonzero(chosen[data.part])])
        if data.levels[cause]:
            # The effect of a category that the baseline lacks was fitted, and not predicted.
            codes = data.codes[cause]
            known = np.bincount(codes[: data.lengths[0]], minlength=data.levels[cause]) > 0
            rows = rows[known[codes[rows]]]
        return rows, data.part[rows] * chosen[data.part[rows]]

    def _terms(self, nodes: int) -> list[Term]:
        main, curve = self.features.main, self.features.curve
        return [term for node in members(nodes) for term in (main[node], curve[node])]

    def _parent_instruments(self, cause: int, others: int, rows: Array) -> Array:
        """Features of the cause's own parents, which move it as an intervention would."""
        parents = self.tests.parents[cause]
        found = self.features.at([CONSTANT, *self._terms(parents & ~others)], rows)[1:]
        if parents.bit_count() > 1 and not self.data.levels[cause]:  # they may act jointly
            line = self.features.at([self.features.main[cause]], rows)
            found = np.concatenate([found, line - self.tests.residuals(cause, parents, rows)[-1]])
        cut = np.r_[False, self.tests.randomised(cause)]
        return np.asarray(found * ~cut[self.data.part[rows]])


def _is_diluted(estimate: Estimate) -> bool:
    """Whether the excess is both large and clear."""
    return bool(estimate.excess > max(CLEAR_Z * estimate.error, MIN_MARGIN))


def _may_be_sensor(edges: list[Evidence]) -> bool:
    """Whether the edges out of one variable show regression dilution, or leave room for it."""
    estimates = [edge.estimate for edge in edges]
    if any(map(_is_diluted, estimates)):
        return True
    excess, error = _pooled(*estimates)
    if len(edges) > 1 and excess > max(Z_95 * error, MISFIT_EXCESS):
        return True
    only_shifted = not any(edge.from_spread for edge in edges)
    return bool(only_shifted and excess + Z_95 * error > POOLED_MARGIN)


def _is_small(edge: Evidence, min_margin: float) -> bool:
    (excess, error), sensor_excess, _ = edge
    margin = np.clip(sensor_excess, min_margin, MAX_MARGIN)
    bounded = MIN_EXCESS + Z_95 * error < excess < margin - Z_95 * error
    return bool(bounded and excess - CLEAR_Z * error < NEGLIGIBLE * sensor_excess)


def _from_means(moves: Array, own: Array, noise: Array, instruments: int) -> Estimate:
    """Compare the effect's slope on the cause's `moves` with its slope on the cause's own noise.

    This is the Durbin–Wu–Hausman test, with the conditions and the cause's parents as instruments.
    """
    own_squares, squares = np.vdot(own, own) + TINY, np.vdot(moves, moves)
    slope = np.vdot(own, noise) / own_squares  # in addition to the module's slope, which is 1
    # Each instrument also picks up a little of the cause's own noise by chance.
    by_chance = instruments * own_squares / max(own.shape[1] - instruments, 1)
    strength = (squares - by_chance) * (1 + slope)
    if strength <= TINY or slope <= -1:
        return UNKNOWN
    surplus = np.vdot(moves, noise) - slope * squares
    left = noise - slope * (moves + own) - moves * surplus / squares
    influence = ((moves - own * squares / own_squares) * left).sum(axis=0)
    return Estimate(surplus / strength, float(np.linalg.norm(influence)) / strength + TINY)


def _from_spreads(own: Array, noise: Array, group: Array, targeted: Array) -> Estimate:
    """The excess, from conditions that changed the cause's spread, such as a do-intervention.

    The slope on a sensor would then change too, unless the noise of both sensors changed with it.
    """
    rows = np.maximum(np.bincount(group, minlength=len(targeted)), 1)
    products = (own * noise).sum(axis=0)
    variance, noise_variance, covariance, scatter = (
        np.bincount(group, each, len(rows)) / rows
        for each in ((own**2).sum(axis=0) + TINY, (noise**2).sum(axis=0), products, products**2)
    )
    change = abs(np.log((variance + TINY) / variance[0]))
    noise_change = abs(np.log((noise_variance + TINY) / (noise_variance[0] + TINY)))
    clear = change > np.maximum(np.log(MIN_VARIANCE_RATIO), SPREAD_Z * np.sqrt(2 / rows))
    used = targeted & (variance > 0) & clear & (noise_change < MAX_NOISE_CHANGE * change)
    if not used.any():
        return UNKNOWN
    growth, ratio = variance[used] - variance[0], variance[used] / variance[0]
    weights = growth * rows[used] / variance[used]
    weights /= weights @ growth
    errors = scatter / rows
    error = np.sqrt(weights**2 @ errors[used] + (weights @ ratio) ** 2 * errors[0])
    return Estimate(weights @ (covariance[used] - ratio * covariance[0]), error + TINY)


def _pooled(*estimates: Estimate) -> Estimate:
    """The inverse-variance weighted mean."""
    excesses, errors = np.transpose(estimates)
    return Estimate(np.average(excesses, weights=errors**-2), (errors**-2).sum() ** -0.5)


def _occupied(cells: Array) -> int:
    return int(np.count_nonzero(np.bincount(cells)))


def _partial_out(values: Array, features: Array, cells: Array) -> tuple[Array, int]:
    """Regress on the features and a mean per cell. Returns the residuals and the rank."""
    values, means = less_group_means(values, cells), _occupied(cells)
    if not len(features):
        return values, means
    features = less_group_means(features, cells)
    gram = features @ features.T
    lengths = np.sqrt(gram.diagonal() + 1)
    sizes, axes = np.linalg.eigh(gram / np.outer(lengths, lengths))
    kept = sizes > 1e-10  # the rest is rounding error
    whitening = axes[:, kept] / np.sqrt(sizes[kept]) / lengths[:, None]
    explained = np.dot(values @ features.T @ whitening @ whitening.T, features)
    return values - explained, means + int(kept.sum())
