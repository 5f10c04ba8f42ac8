"""Tests each edge against the interventions.

Take a condition in which i moved, and fit j's module with i among its parents and without. If the
module is unchanged only with i, the effect followed its cause, which supports i → j. If it is
unchanged only without i, the effect did not follow, which refutes the edge. That is `verdict`. The
other tests look for rival explanations of the support.

A variable *moved* if its distribution differs from the baseline's. It *changed* if its mechanism,
P(variable | parents), differs. An intervention changes one variable, and moves its descendants too.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.spatial import KDTree

from crl_core.data.arrays import Array, standardise, subsample
from crl_core.learners.graphs.node_sets import members
from crl_core.learners.graphs.scores.base import ModuleScore
from crl_core.learners.graphs.scores.families import FamilyScorer

CLEAR_ODDS = 20  # times the number of conditions, as in a Bonferroni correction
SURELY_CHANGED = 0.9  # the probability of a change from which a test relies on it
MAJORITY = 2  # a verdict needs more than this many times as many conditions for it as against it
NEARLY_ALWAYS = 0.75  # of a parent's changes, which leaves room for a few weak ones

# Noise is measured in standard deviations of its variable.
NO_NOISE = 2e-4  # this much is left by the arithmetic alone
MAX_ROUNDING_NOISE = 0.05  # more is taken to be real noise, however coarse the values are
ROUNDING_QUANTILE = 0.02  # of the gaps between values. The smallest gaps show the rounding step.

# The lack-of-fit test.
NEIGHBOURS = 5  # more would blur a sharp step, and fewer would need more rows
MAX_ROWS = 3_000  # of the baseline, which bounds the time
MIN_MISSED_SHARE = 0.05  # of the residual variance. Less can hardly produce a false edge.
MIN_Z_SCORE = 3.0  # chance passes this about once in a thousand tests
CATEGORY_DISTANCE = 100  # standard deviations, so that a row's neighbours share its categories


class EdgeVerdict(NamedTuple):
    sign: int  # 1 if supported, −1 if refuted, and 0 if undecided
    condition: int = -1  # the one with the strongest evidence
    strength: float = 0.0  # that evidence, as log odds


@dataclass(frozen=True)
class EdgeTests:
    """The tests for one graph. Unless a method says otherwise, an array is by condition."""

    scorer: FamilyScorer
    checkpoint: int
    parents: list[int]  # each node's parents, as a bit mask

    @property
    def threshold(self) -> float:
        """The log odds from which the evidence of one condition is clear."""
        return float(np.log(CLEAR_ODDS * max(1, self.scorer.seen[self.checkpoint].sum())))

    def fit(self, node: int, parents: int) -> ModuleScore:
        return ModuleScore(*(field[self.checkpoint] for field in self.scorer.fit(node, parents)))

    def p_changed(self, node: int) -> Array:
        """The probability that the node's mechanism changed."""
        return self.fit(node, self.parents[node]).p_changed

    def surely_changed(self, node: int) -> Array:
        return np.asarray(self.p_changed(node) > SURELY_CHANGED)

    def unchanged(self, node: int) -> Array:
        """Whether the node's mechanism probably stayed as it was."""
        return np.asarray((self.scorer.seen[self.checkpoint] > 0) & (self.p_changed(node) < 0.5))

    def moved(self, node: int) -> Array:
        """Whether the node's distribution differs from the baseline's, for any reason."""
        needed = np.where(self.surely_changed(node), 0, self.threshold)
        return np.asarray(self.fit(node, 0).log_odds > needed)

    def randomised(self, node: int) -> Array:
        """Whether an intervention made the node independent of parents that usually predict it."""
        full, alone = self.fit(node, self.parents[node]), self.fit(node, 0)
        usually_predict = self._gains(full, alone)[1] > 2 * self.threshold
        gain_after_change = full.unchanged + full.log_odds - alone.unchanged - alone.log_odds
        cut = self.surely_changed(node) & usually_predict & (gain_after_change < 1)
        for parent in members(self.parents[node]):  # or the parent may be the one that was cut
            cut &= self.p_changed(parent) < 0.5
        return np.asarray(cut)

    def residuals(self, node: int, parents: int, rows: Array) -> Array:
        """`(outputs, rows)`, from a module that is fitted wherever the node is unchanged."""
        module = self.scorer.best_module(node, parents, self.checkpoint)
        return module.residuals(self.unchanged(node).astype(float), rows).astype(float)

    def verdict(self, cause: int, effect: int) -> EdgeVerdict:
        """Whether the effect followed its cause, in the conditions that moved the cause."""
        moved, randomised, clear = self.moved(cause), self.randomised(cause), self.threshold
        if not (moved | randomised).any():
            return EdgeVerdict(0)
        others = self.parents[effect] & ~(1 << cause)
        full, reduced = self.fit(effect, self.parents[effect]), self.fit(effect, others)
        gain, usual_gain = self._gains(full, reduced)
        # The log odds that the effect changed, with the cause as a parent and without. If the
        # cause makes the prediction worse, that also counts as a change.
        with_cause, without_cause = np.maximum(full.log_odds, -gain), reduced.log_odds
        # Another parent that moved too can hide that the effect stayed, so leave it out as well.
        for other in members(others):
            if (both := moved & self.moved(other) & (reduced.log_odds > 0)).any():
                fewer = self.fit(effect, others & ~(1 << other)).log_odds
                without_cause = np.where(both, np.minimum(without_cause, fewer), without_cause)

        followed = moved * (reduced.log_odds - np.maximum(with_cause, -clear))
        # If the cause was randomised, any dependence that remains is causal.
        followed = (with_cause < 0) * np.maximum(followed, randomised * gain)
        # A weak effect would hardly move anyway, but its cause would still help to predict it.
        informative = (gain < usual_gain / 2) | (with_cause > 4 * clear)
        stayed = (moved & (without_cause < 0) & informative) * with_cause
        if (stayed > clear).any():  # but not if the other parents account for the cause's move
            stayed *= self.surely_changed(cause) | (self.fit(cause, others).log_odds > clear)
        supporting, refuting = (followed > clear).sum(), (stayed > clear).sum()
        if supporting > MAJORITY * refuting:
            return EdgeVerdict(1, int(followed.argmax()), float(followed.max()))
        if refuting > MAJORITY * supporting:
            return EdgeVerdict(-1, int(stayed.argmax()), float(stayed.max()))
        return EdgeVerdict(0)

    def is_cancelled(self, cause: int, effect: int) -> bool:
        """Whether the effect is independent of the cause, though this edge alone would move it.

        Another path would have to cancel the edge exactly, which violates faithfulness.
        """
        if self.scorer.data.levels[effect]:  # a table's parents often matter only together
            return False
        others = self.parents[effect] & ~(1 << cause)
        needed = (self.fit(effect, others).log_odds > self.threshold) & self.surely_changed(cause)
        alone = self.fit(effect, 0)
        if not needed.any() or (alone.log_odds[needed] > 0).any():
            return False
        return bool(self.fit(effect, 1 << cause).score < alone.score)

    def may_be_indirect(self, cause: int, effect: int) -> bool:
        """Whether the cause adds nothing once the effect's children are known too.

        If no module fits a mediator, the search may make it a child of its own effect. The
        mediator's causes then point straight at that effect.
        """
        children = sum(1 << node for node, own in enumerate(self.parents) if own >> effect & 1)
        given = self.parents[effect] | children
        if not children or cause not in self.scorer.weak_parents(effect, given):
            return False
        return bool(self.fit(effect, given).score < self.fit(effect, given ^ 1 << cause).score)

    def lacks_fit(self, node: int) -> bool:
        """Whether the node depends on its parents in a way that its module misses.

        Rows with nearly the same parents then have similar residuals, whatever shape is missing.
        """
        data, parents = self.scorer.data, members(self.parents[node])
        measured = np.equal(data.levels, 0)[parents]
        rows = np.sort(subsample(np.arange(data.lengths[0]), MAX_ROWS))
        if not measured.any() or len(rows) <= NEIGHBOURS:
            return False
        points = data.train[rows][:, parents]
        points = np.where(measured, standardise(points)[0], CATEGORY_DISTANCE * points)
        nearest = KDTree(points).query(points, NEIGHBOURS + 1)[1]
        others = nearest != np.arange(len(rows))[:, None]
        residuals = self.residuals(node, self.parents[node], rows)
        predicted = (residuals[:, nearest] * others).sum(axis=2) / others.sum(axis=1)
        products = (residuals * predicted).sum(axis=0)
        error = np.sqrt(2 * products @ products)  # most pairs of neighbours are counted twice
        needed = max(MIN_MISSED_SHARE * (residuals**2).sum(), MIN_Z_SCORE * error)
        return bool(products.sum() > needed)

    def parents_it_changes_with(self, node: int) -> list[int]:
        """The parents whose changes nearly always seem to change this node's mechanism too.

        Mechanisms should change independently, so the node's module is then probably wrong.
        """
        own = self.p_changed(node) > 0.5
        hits = {parent: self.surely_changed(parent) for parent in members(self.parents[node])}
        return [k for k, hit in hits.items() if hit.any() and own[hit].mean() > NEARLY_ALWAYS]

    def is_noiseless(self, node: int) -> bool:
        """Whether measured parents determine the node, exactly or up to rounding."""
        data, features = self.scorer.data, self.scorer.features
        family = [each for each in members(self.parents[node] | 1 << node) if not data.levels[each]]
        per_row = self.fit(node, self.parents[node]).baseline / data.lengths[0]
        noise = np.exp(-max(per_row, 0)) / math.sqrt(math.tau * math.e)  # from a Gaussian's entropy
        if data.levels[node] or len(family) < 2 or noise > MAX_ROUNDING_NOISE:
            return False
        gaps = (np.diff(np.unique(features.sample([features.main[each]]))) for each in family)
        rounding = (np.quantile(each, ROUNDING_QUANTILE) for each in gaps if each.size)
        return bool(noise < max(NO_NOISE, *rounding))

    def are_dependent(self, i: int, j: int) -> bool:
        """Whether each helps to predict the other, given the parents of both."""
        given = self.parents[i] | self.parents[j]
        return all(
            self.fit(child, given | 1 << other).score - self.fit(child, given).score
            > self.scorer.edge_cost
            for child, other in ((i, j), (j, i))
        )

    def _gains(self, more: ModuleScore, fewer: ModuleScore) -> tuple[Array, Array]:
        """The log-likelihood that the extra parents add, and would add at the baseline's rate."""
        usual = (more.baseline - fewer.baseline) * self.scorer.data.sizes
        return more.unchanged - fewer.unchanged, usual
