"""Finds a good DAG among too many to list, by searching over orderings of the nodes.

Given an ordering, each node picks its parents from those before it. So each node in turn slides
along the ordering to its best place, as in BOSS (Andrews et al. 2023). Passing a neighbour changes
only the two of them, and each mends the parents that it had.
"""

from dataclasses import dataclass
from functools import partial
from graphlib import TopologicalSorter
from itertools import accumulate, islice
from operator import or_

import numpy as np

from crl_core.data.arrays import Rng
from crl_core.learners.graphs.node_sets import ancestors, members
from crl_core.learners.graphs.scores.families import Families

WIDTH = 2  # how many of the screen's best guesses are tried in each step
OFFERED = 20  # and how many in the last pass
PATIENCE = 2  # a slide ends after this many losses in a row
STARTS, AGREEING = 10, 4
EFFORT = 500  # no further climb starts after this many fits
GAIN = 1e-3  # nats


@dataclass(frozen=True)
class Ordered:
    order: list[int]
    parents: list[int]

    @classmethod
    def of(cls, parents: list[int]) -> Ordered:
        order = TopologicalSorter({node: members(own) for node, own in enumerate(parents)})
        return cls(list(order.static_order()), parents)


@dataclass(frozen=True)
class OrderingSearch:
    families: Families
    case: int
    allowed: list[int]  # each node's possible parents

    def score(self, node: int, parents: int) -> float:
        return self.families.scores(node, parents)[self.case]

    def total(self, graph: Ordered) -> float:
        return sum(map(self.score, range(len(graph.parents)), graph.parents, strict=True))

    def best(self, rng: Rng) -> Ordered:
        """Climb from several orderings, until a few of them agree or the effort is spent."""
        families, nodes, effort = self.families, len(self.allowed), self.families.effort
        # An effect moves whenever its cause does, so those that move least often come first.
        moves = np.array(
            [families.settled(node, 0).changed[self.case].sum() for node in range(nodes)]
        )
        ends: list[Ordered] = []
        for start in range(STARTS):
            order = np.argsort(moves + start * (1 + moves.std()) * rng.random(nodes), kind="stable")
            ends.append(self.climb(Ordered(order.tolist(), [0] * nodes)))
            ends.sort(key=self.total, reverse=True)
            agreed = sum(self.total(end) > self.total(ends[0]) - 1 for end in ends)
            if agreed == AGREEING or families.effort > effort + EFFORT:
                break
        wider = self._widened(ends[0])
        return self.climb(wider) if self.total(wider) > self.total(ends[0]) + GAIN else wider

    def climb(self, start: Ordered) -> Ordered:
        """Slide nodes until none gains by it."""
        graph, stale = self._mended(start), 0
        while True:
            for node in list(graph.order):
                gain, moved = max(
                    (self._slide(graph, node, step) for step in (-1, 1)), key=lambda each: each[0]
                )
                graph, stale = (moved, 0) if gain > GAIN else (graph, stale + 1)
                if stale >= len(graph.order):
                    return graph

    def _widened(self, graph: Ordered) -> Ordered:
        """Offer each node all that are not its descendants, whatever the screen thinks of them.

        A table may depend on several parents together and on none alone, so it is offered sets too.
        """
        parents = list(graph.parents)
        for node in graph.order:
            others = members(self.allowed[node])
            among = sum(1 << k for k in others if not ancestors(parents, 1 << k) >> node & 1)
            offered = among
            if not self.families.data.levels[node]:  # the screen misses little of a measurement
                every = self.families.screen.additions(node, parents[node], -np.inf)
                offered &= parents[node] | sum(1 << other for other in every[:OFFERED])
            own = self._mend(node, parents[node], among, offered)
            ranked = (1 << k for k in self.families.screen.additions(node, own) if among >> k & 1)
            leaps = [among, *accumulate(ranked, or_, initial=own)]
            tables = (each for each in leaps if self.families.rows_per_cell(node, each))
            best = max([own, *tables], key=partial(self.score, node))
            parents[node] = self._mend(node, best, among, best)
        return Ordered.of(parents)

    def _mended(self, graph: Ordered) -> Ordered:
        parents, before = list(graph.parents), 0
        for node in graph.order:
            parents[node] = self._mend(node, parents[node], before, 0)
            before |= 1 << node
        return Ordered(graph.order, parents)

    def _slide(self, graph: Ordered, node: int, step: int) -> tuple[float, Ordered]:
        """The best place on one side of where it is, and the gain."""
        order, parents, place = list(graph.order), list(graph.parents), graph.order.index(node)
        earlier = sum(1 << other for other in order[:place])
        best, gain, losses = (0.0, graph), 0.0, 0
        while 0 <= place + step < len(order) and losses < PATIENCE:
            other = order[place + step]
            order[place], order[place + step], place = other, node, place + step
            earlier ^= 1 << other
            first, second = (other, node) if step > 0 else (node, other)
            before, change = earlier & ~(1 << other), 0.0
            joined = parents[first] >> second & 1
            hinted = joined or first in self.families.screen.additions(second, parents[second])
            for child, needed, among, extra in (
                (first, joined, before, 0),
                (second, hinted, before | 1 << first, 1 << first),
            ):
                if needed:
                    new = self._mend(child, parents[child], among, extra)
                    change += self.score(child, new) - self.score(child, parents[child])
                    parents[child] = new
            gain += change
            losses = losses + 1 if change < -3 else 0 if change > 3 else losses
            if gain > best[0] + GAIN:
                best = gain, Ordered(list(order), list(parents))
        return best

    def _mend(self, node: int, parents: int, among: int, extra: int) -> int:
        """Add or drop one parent at a time. Those in `extra` are tried whatever the screen says."""
        screen, among = self.families.screen, among & self.allowed[node]
        parents &= among
        while True:
            added = (other for other in screen.additions(node, parents) if among >> other & 1)
            dropped = self.families.doubtful(node, parents)[:WIDTH]
            tried = [*islice(added, WIDTH), *dropped, *members(extra & among)]
            options = [parents, *(parents ^ 1 << other for other in tried)]
            best = max(options, key=partial(self.score, node))
            if best == parents:
                return parents
            parents = best
