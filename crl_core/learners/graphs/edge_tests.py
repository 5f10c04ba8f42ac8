"""Tests each arrow against the interventions.

Tests whether a variable depends on its parents in a way that its module misses, such as a step.

Rows with nearly the same parents then have alike residuals, whatever the missing shape is.

In a condition where i moved, look at j's module with i among its parents and without. If it is
unchanged only with i, the effect followed its cause, which supports i → j. If it is unchanged only
without i, the effect did not follow, which refutes it. Other methods here look for rival
explanations of that support.

Each method that returns an array has an entry for each condition.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.spatial import KDTree

from crl_core.data.arrays import Array, standardise, subsample
from crl_core.learners.graphs.node_sets import members
from crl_core.learners.graphs.scores.base import Settled
from crl_core.learners.graphs.scores.families import Families

NEIGHBOURS = 5  # more would blur a sharp step, and fewer would need more rows
ROWS = 3_000  # of the baseline, which bounds the time
LEAST_SHARE = 0.05  # of the residual variance. Less can hardly stand in for another variable.
CLEAR = 3.0  # standard errors
APART = 100  # standard deviations between categories, so that neighbours share theirs

ODDS = 20  # evidence is clear at these odds, times the number of conditions in which it is sought
SHAKEN = 0.75  # the share of conditions that counts as every one
LEAD = 30.0  # nats. A smaller lead may only mean that one module needs fewer spline terms.
MAJORITY = 2  # the conditions for a verdict must be more than this many times those against


def lacks_fit(trials: EdgeTests, node: int) -> bool:
    """Whether the residuals of a row's nearest neighbours predict its own."""
    data, parents = trials.families.data, members(trials.parents[node])
    measured = np.equal(data.levels, 0)[parents]
    rows = np.sort(subsample(np.arange(data.lengths[0]), ROWS))
    if not measured.any() or len(rows) <= NEIGHBOURS:
        return False
    points = data.train[rows][:, parents]
    points = np.where(measured, standardise(points)[0], APART * points)
    nearest = KDTree(points).query(points, NEIGHBOURS + 1)[1]
    others = nearest != np.arange(len(rows))[:, None]
    residuals = trials.residuals(node, trials.parents[node], rows)
    predicted = (residuals[:, nearest] * others).sum(axis=2) / others.sum(axis=1)
    products = (residuals * predicted).sum(axis=0)
    error = np.sqrt(2 * products @ products)  # most pairs of neighbours are counted twice
    return bool(products.sum() > max(LEAST_SHARE * (residuals**2).sum(), CLEAR * error))


class Outcome(NamedTuple):
    sign: int  # 1 if supported, −1 if refuted, and 0 if the changes do not say
    condition: int = -1  # the one that said so most clearly
    strength: float = 0.0


@dataclass(frozen=True)
class EdgeTests:
    families: Families
    case: int
    parents: list[int]

    @property
    def clear(self) -> float:
        return float(np.log(ODDS * max(1, self.families.seen[self.case].sum())))

    def module(self, node: int, parents: int) -> Settled:
        return Settled(*(field[self.case] for field in self.families.settled(node, parents)))

    def changed(self, node: int) -> Array:
        """The probability that its own mechanism changed."""
        return self.module(node, self.parents[node]).changed

    def held(self, node: int) -> Array:
        """Whether its own mechanism stayed as it was."""
        return np.asarray((self.families.seen[self.case] > 0) & (self.changed(node) < 0.5))

    def residuals(self, node: int, parents: int, rows: Array) -> Array:
        """`(outputs, rows)`, from a module that is fitted wherever the node's mechanism held."""
        module = self.families.best_module(node, parents, self.case)
        return module.residuals(self.held(node).astype(float), rows).astype(float)

    def targeted(self, node: int) -> Array:
        """Whether its mechanism changed while its parents stayed still, so not by a misfit."""
        targeted = self.changed(node) > 0.9
        for parent in members(self.parents[node]):
            targeted &= ~self.moved(parent)
        return targeted

    def moved(self, node: int) -> Array:
        """Whether its distribution differs from the baseline's, for any reason."""
        return np.asarray(self.module(node, 0).odds > self.clear * (self.changed(node) < 0.9))

    def outcome(self, cause: int, effect: int) -> Outcome:
        moved, randomised, clear = self.moved(cause), self.randomised(cause), self.clear
        if not (moved | randomised).any():
            return Outcome(0)
        rest = self.parents[effect] & ~(1 << cause)
        full, short = self.module(effect, self.parents[effect]), self.module(effect, rest)
        gain, usual = self._gains(full, short)
        # To predict better without the cause is also to have changed.
        with_it, without = np.maximum(full.odds, -gain), short.odds
        # Another parent that moved too can hide that the effect stayed, so look without it as well.
        for other in members(rest):
            if (both := moved & self.moved(other) & (short.odds > 0)).any():
                fewer = self.module(effect, rest & ~(1 << other)).odds
                without = np.where(both, np.minimum(without, fewer), without)

        followed = moved * (short.odds - np.maximum(with_it, -clear))
        # If the cause was drawn at random, any tie that is left between them is its doing.
        followed = (with_it < 0) * np.maximum(followed, randomised * gain)
        # A weak effect would hardly move anyway, but its cause would still help to predict it.
        telling = (gain < usual / 2) | (with_it > 4 * clear)
        stayed = (moved & (without < 0) & telling) * with_it
        if (stayed > clear).any():  # but not if the other parents account for the cause's move
            stayed *= (self.changed(cause) > 0.9) | (self.module(cause, rest).odds > clear)
        if (followed > clear).sum() > MAJORITY * (stayed > clear).sum():
            return _clearest(1, followed)
        against = (followed > clear) | (moved & (with_it < 0) & (short.odds > clear))
        if (stayed > clear).sum() > MAJORITY * against.sum():
            return _clearest(-1, stayed)
        return Outcome(0)

    def is_cancelled(self, cause: int, effect: int) -> bool:
        """Whether the effect is independent of the cause, though this arrow alone would move it."""
        if self.families.data.levels[effect]:  # a table's parents often matter only together
            return False
        parents = self.parents[effect]
        needed = self.module(effect, parents & ~(1 << cause)).odds > self.clear
        needed &= self.changed(cause) > 0.9
        alone = self.module(effect, 0)
        if not needed.any() or (alone.odds[needed] > 0).any():
            return False
        return bool(self.module(effect, 1 << cause).score < alone.score)

    def may_be_indirect(self, cause: int, effect: int) -> bool:
        """Whether the cause adds nothing once the effect's children are known too.

        If no module fits a mediator, the search may make it a child of its own effect. The
        mediator's causes then point straight at that effect.
        """
        children = sum(1 << node for node, own in enumerate(self.parents) if own >> effect & 1)
        given = self.parents[effect] | children
        if not children or cause not in self.families.doubtful(effect, given):
            return False
        gain = self.module(effect, given).score - self.module(effect, given ^ 1 << cause).score
        return bool(gain < 0)

    def may_be_sibling(self, cause: int, effect: int) -> bool:
        """Whether the cause's own parents predict the effect about as well as the cause does."""
        if not self.parents[cause]:
            return False
        instead = self.parents[effect] & ~(1 << cause) | self.parents[cause]
        lead = self.module(effect, self.parents[effect]).score - self.module(effect, instead).score
        return bool(lead < LEAD)

    def shaken_by(self, node: int) -> list[int]:
        """The parents whose every change seems to change this node's mechanism too.

        A mechanism should be independent of its causes', so its module is then probably wrong.
        """
        own = self.changed(node) > 0.5
        hits = {parent: self.changed(parent) > 0.9 for parent in members(self.parents[node])}
        return [parent for parent, hit in hits.items() if hit.any() and own[hit].mean() > SHAKEN]

    def is_noiseless(self, node: int) -> bool:
        """Whether measured parents give it exactly, or up to the rounding of their family."""
        data, features = self.families.data, self.families.features
        family = [each for each in members(self.parents[node] | 1 << node) if not data.levels[each]]
        per_row = self.module(node, self.parents[node]).baseline / data.lengths[0]
        noise = np.exp(-max(per_row, 0)) / math.sqrt(math.tau * math.e)
        if data.levels[node] or len(family) < 2 or noise > 0.05:
            return False
        steps = (np.diff(np.unique(features.sample([features.main[each]]))) for each in family)
        return bool(noise < max(2e-4, *(np.quantile(each, 0.02) for each in steps if each.size)))

    def noises_are_linked(self, i: int, j: int) -> bool:
        """Whether each tells of the other, given the parents of both."""
        given = self.parents[i] | self.parents[j]
        return all(
            self.module(child, given | 1 << other).score - self.module(child, given).score
            > self.families.edge_cost
            for child, other in ((i, j), (j, i))
        )

    def randomised(self, node: int) -> Array:
        """Whether it changed so that its parents no longer tell of it, as they clearly would."""
        tied, free = self.module(node, self.parents[node]), self.module(node, 0)
        left = tied.unchanged + tied.odds - free.unchanged - free.odds
        cut = (tied.changed > 0.9) & (self._gains(tied, free)[1] > 2 * self.clear) & (left < 1)
        for parent in members(self.parents[node]):  # or it may be the parent that was cut loose
            cut &= self.changed(parent) < 0.5
        return np.asarray(cut)

    def _gains(self, more: Settled, fewer: Settled) -> tuple[Array, Array]:
        """What the further parents add, and what they would add at the baseline's rate."""
        usual = (more.baseline - fewer.baseline) * self.families.data.sizes
        return more.unchanged - fewer.unchanged, usual


def _clearest(sign: int, strengths: Array) -> Outcome:
    return Outcome(sign, int(strengths.argmax()), float(strengths.max()))
