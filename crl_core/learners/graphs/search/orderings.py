"""Finds a good DAG where there are too many to list, by searching over orderings of the nodes.

Given an ordering, each node picks its parents from the nodes before it, so no cycle can form. Each
node in turn slides along the ordering to its best place, as in BOSS (Andrews et al. 2023). When it
passes a neighbour, only those two need to choose their parents again.
"""

from dataclasses import dataclass
from functools import partial
from graphlib import TopologicalSorter
from itertools import accumulate, islice
from operator import or_

import numpy as np

from crl_core.learners.graphs.node_sets import ancestors, members
from crl_core.learners.graphs.scores.families import FamilyScorer

MIN_GAIN = 1e-3  # nats. A smaller gain may be rounding error, and could make a climb endless.
MISSING_ARROW_COST = 1e9  # nats for each required arrow that is left out: more than any evidence

# These bound the time.
CANDIDATES = 2  # how many additions, and how many removals, of a parent are scored in each step
FINAL_CANDIDATES = 20  # how many additions are scored for a measurement in the last pass
PATIENCE = 2  # a slide ends after this many clear losses with no clear gain between them
CLEAR_CHANGE = 3  # nats, which make a loss or a gain clear: about the cost of an edge


@dataclass(frozen=True)
class OrderedDag:
    order: list[int]  # every node comes after its parents
    parents: list[int]  # each node's parents, as a bit mask

    @classmethod
    def of(cls, parents: list[int]) -> OrderedDag:
        order = TopologicalSorter({node: members(own) for node, own in enumerate(parents)})
        return cls(list(order.static_order()), parents)


@dataclass(frozen=True)
class OrderingSearch:
    scorer: FamilyScorer
    checkpoint: int
    allowed: list[int]  # each node's possible parents, as a bit mask
    required: list[int]  # those that it must have

    def score(self, node: int, parents: int) -> float:
        missing = (self.required[node] & ~parents).bit_count()
        return (
            self.scorer.log_weights(node, parents)[self.checkpoint] - MISSING_ARROW_COST * missing
        )

    def total(self, graph: OrderedDag) -> float:
        return sum(self.score(node, parents) for node, parents in enumerate(graph.parents))

    def best(self) -> OrderedDag:
        """Climb from a first guess at the ordering, and again if more parents then help."""
        nodes = range(len(self.allowed))
        # An effect moves whenever its cause does, so the nodes that move least often come first.
        moves = [self.scorer.fit(node, 0).p_changed[self.checkpoint].sum() for node in nodes]
        # A required cause comes before its effect all the same.
        earlier = [members(ancestors(self.required, 1 << node)) for node in nodes]
        order = sorted(nodes, key=lambda k: (max(moves[i] for i in earlier[k]), len(earlier[k])))
        graph = self.climb(OrderedDag(order, [0] * len(nodes)))
        wider = self._try_more_parents(graph)
        return self.climb(wider) if self.total(wider) > self.total(graph) + MIN_GAIN else wider

    def climb(self, start: OrderedDag) -> OrderedDag:
        """Slide one node after another, until none improves the score."""
        parents, earlier = list(start.parents), 0
        for node in start.order:
            parents[node] = self._choose_parents(node, parents[node], earlier)
            earlier |= 1 << node
        graph, failures = OrderedDag(start.order, parents), 0
        while True:
            for node in list(graph.order):
                slides = (self._slide(graph, node, step) for step in (-1, 1))
                gain, moved = max(slides, key=lambda each: each[0])
                graph, failures = (moved, 0) if gain > MIN_GAIN else (graph, failures + 1)
                if failures >= len(graph.order):
                    return graph

    def _slide(self, graph: OrderedDag, node: int, step: int) -> tuple[float, OrderedDag]:
        """The best gain and graph from moving the node earlier (`step` −1) or later (1)."""
        order, parents, place = list(graph.order), list(graph.parents), graph.order.index(node)
        earlier = sum(1 << other for other in order[:place])
        best, gain, losses = (0.0, graph), 0.0, 0
        while 0 <= place + step < len(order) and losses < PATIENCE:
            other = order[place + step]
            order[place], order[place + step], place = other, node, place + step
            earlier ^= 1 << other
            first, second = (other, node) if step > 0 else (node, other)
            before_both, change = earlier & ~(1 << other), 0.0
            # After the swap, `first` must drop `second` as a parent, and `second` may add `first`.
            must_drop = parents[first] >> second & 1
            may_add = must_drop or first in self.scorer.screen.candidates(second, parents[second])
            for child, needed, among, extra in (
                (first, must_drop, before_both, 0),
                (second, may_add, before_both | 1 << first, 1 << first),
            ):
                if needed:
                    new = self._choose_parents(child, parents[child], among, extra)
                    change += self.score(child, new) - self.score(child, parents[child])
                    parents[child] = new
            gain += change
            if abs(change) > CLEAR_CHANGE:
                losses = losses + 1 if change < 0 else 0
            if gain > best[0] + MIN_GAIN:
                best = gain, OrderedDag(list(order), list(parents))
        return best

    def _choose_parents(self, node: int, parents: int, among: int, extra: int = 0) -> int:
        """Add or drop one parent at a time, for as long as the score rises.

        Only nodes in `among` may be parents. Those in `extra` are tried whatever the screen says.
        """
        screen, among = self.scorer.screen, among & self.allowed[node]
        parents = (parents | self.required[node]) & among
        while True:
            added = (other for other in screen.candidates(node, parents) if among >> other & 1)
            dropped = self.scorer.weak_parents(node, parents)[:CANDIDATES]
            tried = [*islice(added, CANDIDATES), *dropped, *members(extra & among)]
            options = [parents, *(parents ^ 1 << other for other in tried)]
            best = max(options, key=partial(self.score, node))
            if best == parents:
                return parents
            parents = best

    def _try_more_parents(self, graph: OrderedDag) -> OrderedDag:
        """Offer each node its non-descendants as parents, even those that the screen rejects."""
        screen, parents = self.scorer.screen, list(graph.parents)
        for node in graph.order:
            others = members(self.allowed[node])
            among = sum(1 << k for k in others if not ancestors(parents, 1 << k) >> node & 1)
            offered = among
            if not self.scorer.data.levels[node]:  # the screen ranks a measurement's parents well
                every = screen.candidates(node, parents[node], -np.inf)
                offered &= parents[node] | sum(1 << other for other in every[:FINAL_CANDIDATES])
            own = self._choose_parents(node, parents[node], among, offered)
            # A table may depend on several parents together and on none alone, so try whole sets.
            ranked = (1 << k for k in screen.candidates(node, own) if among >> k & 1)
            sets = [among, *accumulate(ranked, or_, initial=own)]
            tables = (each for each in sets if self.scorer.rows_per_cell(node, each))
            best = max([own, *tables], key=partial(self.score, node))
            parents[node] = self._choose_parents(node, best, among, best)
        return OrderedDag.of(parents)
