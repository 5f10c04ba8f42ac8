"""Scores any variable under any parents, with the kind of module that explains it best."""

from collections.abc import Callable
from functools import cache, lru_cache, partial
from math import prod
from typing import cast

import numpy as np

from crl_core.data.arrays import Array
from crl_core.learners.graphs.episodes import Episodes
from crl_core.learners.graphs.node_sets import members
from crl_core.learners.graphs.scores.base import Module, Settled, settle
from crl_core.learners.graphs.scores.categorical import (
    ROWS_PER_CELL,
    Logistic,
    Memory,
    ProbabilityTable,
    Shares,
)
from crl_core.learners.graphs.scores.features import Features
from crl_core.learners.graphs.scores.hurdle import Hurdle
from crl_core.learners.graphs.scores.regression import Regression, products
from crl_core.learners.graphs.scores.screening import Screen, Worth
from crl_core.learners.graphs.scores.single_index import index_curve, leaves_a_cubic

KEPT_VALUES = 2_000_000
KEPT_MODULES = 12  # enough to test the arrows of a small graph again and again, for its history
TOLD = 1e4  # the log odds that stand for a target that the user gave
WELL_FILLED = 25  # rows per cell, from which a table needs no simpler rival
WORTH_A_FIT = 2.0  # nats
MANY = 3  # conditions per variable
SLOW = 5  # a logistic fit takes as long as this many others
CURVED = 10.0  # nats, from which a curve is tried
INDEX_SHARE = 0.7  # of what separate curves gain, which a cubic in the parents' sum has to match
OUTCLASSED = 0.02  # nats per baseline row, from which a simpler regression is dropped
NEEDED = 30.0  # nats, from which dropping a parent is not tried
MAX_COUNTS = 4_000_000  # conditions × cells of one table

Fitter = Callable[[Module], Settled]


class Families:
    """A family is a child and a set of parents, as a number whose bit i stands for variable i.

    Args:
        seen: for each case, how many of the conditions it may use.
        told: `(conditions, variables)`: 1 if known to change, −1 if known not to, and else 0.
    """

    def __init__(self, data: Episodes, seen: Array, told: Array) -> None:
        self.data, self.nodes = data, len(data.levels)
        self.seen = (np.arange(len(told)) < seen[:, None]).astype(float)
        self.prior = np.where(told, TOLD * told, -np.log(self.nodes - 1)).T
        self.edge_cost = max(3.0, 1.5 * np.log(self.nodes))  # the log odds against any one edge
        self.features = Features(data)
        self.screen = Screen(self.features)
        self.effort = 0  # in quick fits
        self._shares = {node: Shares(data, codes) for node, codes in data.codes.items()}
        self._off_spike: dict[int, Features] = {}
        for node in np.flatnonzero(np.equal(data.levels, 0)).tolist():
            if (spike := self.features.spike(node)) is not None:
                self._shares[node] = Shares(data, spike * 1)
                self._off_spike[node] = self.features.among(~spike)
        self._last: list[Memory] = [{} for _ in data.levels]
        self.settled = lru_cache(KEPT_VALUES // self.seen.size + 100)(self._settled)
        self.scores = cache(self._scores)
        self._rivals = lru_cache(KEPT_MODULES)(self._new_rivals)

    def rows_per_cell(self, child: int, parents: int) -> float:
        """Of this family's table; 0 if it has a measurement, or too many cells."""
        cells = prod(self.data.levels[node] for node in members(parents | 1 << child))
        rows = self.data.values.shape[1]
        most = min(rows / ROWS_PER_CELL, MAX_COUNTS / len(self.data.lengths))
        return rows / cells if cells and (cells <= most or not parents) else 0

    def doubtful(self, child: int, parents: int) -> list[int]:
        """The parents that might be better dropped, the weakest first."""
        worth, main = self.screen.worth(child, parents).whole, self.features.main
        quick = self.rows_per_cell(child, parents) >= WELL_FILLED
        return [
            node
            for node in sorted(worth, key=worth.__getitem__)
            if quick or worth[node] < NEEDED + 2 * len(main[child]) * len(main[node])
        ]

    def best_module(self, child: int, parents: int, case: int) -> Module:
        """The module behind `settled`. It is built again, since keeping them all takes memory."""
        modules, fitted = self._rivals(child, parents)
        if len(modules) == 1:
            return modules[0]
        return max(modules, key=lambda module: fitted(module).score[case])

    def _new_rivals(self, child: int, parents: int) -> tuple[list[Module], Fitter]:
        fitted = self._fitter(child)
        return self._modules(child, parents, fitted), fitted

    def _scores(self, child: int, parents: int) -> list[float]:
        """For each case, the log of prior × evidence."""
        score = self.settled(child, parents).score - self.edge_cost * parents.bit_count()
        return list(score.tolist())

    def _settled(self, child: int, parents: int) -> Settled:
        fitted = self._fitter(child)
        if self.data.levels[child] and self._needs_logistic(child, parents):
            worth, main = self.screen.worth(child, parents).whole, self.features.main
            if worth[weakest := min(worth, key=worth.__getitem__)] < WORTH_A_FIT:
                # A logistic fit is slow, and would only find that this parent is not worth it.
                fewer = self.settled(child, parents ^ 1 << weakest)
                fewer = fewer._replace(score=fewer.score - len(main[child]) * len(main[weakest]))
                return _best([*map(fitted, self._tables(child, parents)), fewer])
        return _best([*map(fitted, self._modules(child, parents, fitted))])

    def _modules(self, child: int, parents: int, fitted: Fitter) -> list[Module]:
        """Those that are worth fitting to this family."""
        if child in self._off_spike:
            return self._hurdles(child, parents)
        if not self.data.levels[child]:
            return self._regressions(child, parents, fitted)
        if self._needs_logistic(child, parents):
            return self._tables(child, parents) + self._logistics(child, parents)
        return self._tables(child, parents)

    def _needs_logistic(self, child: int, parents: int) -> bool:
        return bool(parents) and self.rows_per_cell(child, parents) < WELL_FILLED

    def _tables(self, child: int, parents: int) -> list[Module]:
        if not self.rows_per_cell(child, parents):
            return []
        return [ProbabilityTable(self.data, child, members(parents), self._shares[child])]

    def _logistics(self, child: int, parents: int) -> list[Module]:
        (lines, groups), last, shares = self._terms(parents), self._last[child], self._shares[child]
        shapes = self._shapes(groups, self.screen.worth(child, parents))
        self.effort += SLOW * len(shapes)
        return [Logistic(self.features, lines, others, last, shares) for others in shapes]

    def _regressions(self, child: int, parents: int, fitted: Fitter) -> list[Module]:
        lines, groups = self._terms(parents)
        regression = partial(Regression, self.features, child, lines)
        straight, worth = regression(groups), self.screen.worth(child, parents)
        shapes = self._shapes(groups, worth)
        if len(shapes) > 1 and len(self.data.sizes) > MANY * self.nodes:
            # Many changes of its own look like a curve to the screen, so look again without them.
            kept = 1 - fitted(straight).changed[-1]
            shapes = self._shapes(groups, self.screen.pooled_worth(child, parents, kept))
        modules = [straight, *map(regression, shapes[1:])]
        additive = modules[-1]
        if pairs := products(self.features, members(parents), additive.baseline_residuals):
            modules += [regression([*others, *pairs]) for others in shapes]
        # A curve of a sum shows in the baseline's residuals, unless it bends only beyond them.
        bend = self.data.lengths[0] * np.log(straight.variance / additive.variance) / 2
        beyond = len(shapes) > 1 and bend < NEEDED
        if len(lines) > 1 and (pairs or beyond or leaves_a_cubic(straight, additive)):
            measured = [node for node in members(parents) if not self.data.levels[node]]
            share = len(self.features.overview) / len(self.data.part)
            rival = INDEX_SHARE * share * sum(worth.curve.values())
            if curve := index_curve(self.features, child, measured, rival):
                modules.append(regression([*groups, curve]))
        least = min(module.variance for module in modules)
        slack = 2 * (OUTCLASSED + 2 * NEEDED / self.data.lengths[0])
        return [each for each in modules if np.log(each.variance / least) < slack]

    def _hurdles(self, child: int, parents: int) -> list[Module]:
        (lines, groups), last, shares = self._terms(parents), self._last[child], self._shares[child]
        self.effort += SLOW
        return [
            Hurdle(
                Logistic(self.features, lines, others, last, shares),
                Regression(self._off_spike[child], child, lines, others),
                shares.chosen[0],
            )
            for others in self._shapes(groups, self.screen.worth(child, parents))
        ]

    def _terms(self, parents: int) -> tuple[list[range], list[range]]:
        """The measured parents' lines, and the other parents' indicators."""
        nodes, levels, main = members(parents), self.data.levels, self.features.main
        return [main[k] for k in nodes if not levels[k]], [main[k] for k in nodes if levels[k]]

    def _shapes(self, groups: list[range], worth: Worth) -> list[list[range]]:
        """The terms beside the lines: without curves, and with any that seem to be there."""
        curves = [self.features.curve[node] for node, gain in worth.curve.items() if gain > CURVED]
        return [groups, groups + curves] if curves else [groups]

    def _fitter(self, child: int) -> Fitter:
        """Fits each module only once."""
        return cast("Fitter", cache(partial(self._fitted, child)))

    def _fitted(self, child: int, module: Module) -> Settled:
        self.effort += 1
        return settle(module, self.seen, self.prior[child], self.data.sizes)


def _best(rivals: list[Settled]) -> Settled:
    """In each case, the one with the highest score."""
    if len(rivals) == 1:
        return rivals[0]
    best = np.argmax([rival.score for rival in rivals], axis=0), np.arange(len(rivals[0].score))
    return Settled(*(np.array(field)[best] for field in zip(*rivals, strict=True)))
