"""Scores any variable under any set of parents, with the kind of module that fits it best."""

from functools import cache, lru_cache, partial
from math import prod

import numpy as np

from crl_core.data.arrays import Array
from crl_core.learners.graphs.episodes import Episodes
from crl_core.learners.graphs.node_sets import members
from crl_core.learners.graphs.scores.base import Module, ModuleScore, score_module
from crl_core.learners.graphs.scores.categorical import (
    Logistic,
    MarginalChanges,
    ProbabilityTable,
    WarmStart,
)
from crl_core.learners.graphs.scores.features import Features
from crl_core.learners.graphs.scores.hurdle import Hurdle
from crl_core.learners.graphs.scores.regression import Regression, interactions
from crl_core.learners.graphs.scores.screening import ParentGains, Screen
from crl_core.learners.graphs.scores.single_index import fails_reset_test, index_curve

MIN_EDGE_COST = 3.0  # prior log odds against an edge, which are about 20 to 1
EDGE_COST_PER_LOG_NODE = 1.5  # more variables offer more false edges, so the cost grows with them
KNOWN_TARGET_LOG_ODDS = 1e4  # makes a target that the user gave certain, and keeps sums finite

# These decide which modules are fitted at all, to save time.
MIN_ROWS_PER_CELL = 2  # an emptier table is not fitted, since it can hardly beat its prior
WELL_FILLED = 25  # rows per cell, from which a table needs no logistic regression beside it
MIN_LOGISTIC_GAIN = 2.0  # nats. A parent that screens lower cannot pay for its edge.
MIN_CURVE_GAIN = 10.0  # nats, from which a curve may pay for its coefficients
CLEAR_GAIN = 30.0  # nats, from which a parent or a curve is certainly needed
INDEX_SHARE = 0.7  # of the gain of separate curves, which a cubic in the parents' sum must match
MAX_SHORTFALL = 0.02  # nats per baseline row. A regression further behind the best is dropped.

# These bound the memory.
MAX_TABLE_COUNTS = 4_000_000  # conditions × cells of one table
CACHED_VALUES = 2_000_000  # families × checkpoints × conditions
CACHED_FAMILIES = 12  # whose modules are kept: enough to test a small graph at every checkpoint


class FamilyScorer:
    """A family is a child and its parents. Sets of parents are bit masks, as in `node_sets.py`.

    Args:
        checkpoints: how many of the conditions each checkpoint includes.
        known: `(conditions, variables)`: 1 if known to change, −1 if known not to, and else 0.

    Attributes:
        fit: gives the `ModuleScore` of a child and its parents.
        log_weights: gives that family's log of prior × evidence, at each checkpoint.
    """

    def __init__(self, data: Episodes, checkpoints: Array, known: Array) -> None:
        self.data, self.nodes = data, len(data.levels)
        self.seen = (np.arange(len(known)) < checkpoints[:, None]).astype(float)
        self.prior = np.where(known, KNOWN_TARGET_LOG_ODDS * known, -np.log(self.nodes - 1)).T
        self.edge_cost = max(MIN_EDGE_COST, EDGE_COST_PER_LOG_NODE * np.log(self.nodes))
        self.features = Features(data)
        self.screen = Screen(self.features)
        self._marginals = {node: MarginalChanges(data, codes) for node, codes in data.codes.items()}
        self._off_spike: dict[int, Features] = {}
        for node in np.flatnonzero(np.equal(data.levels, 0)).tolist():
            if (spike := self.features.spike(node)) is not None:
                self._marginals[node] = MarginalChanges(data, spike.astype(int))
                self._off_spike[node] = self.features.subset(~spike)
        self._warm_starts: list[WarmStart] = [{} for _ in data.levels]
        self.fit = lru_cache(CACHED_VALUES // self.seen.size + 100)(self._fit)
        self.log_weights = cache(self._log_weights)
        self._cached_modules = lru_cache(CACHED_FAMILIES)(self._scored_modules)

    def rows_per_cell(self, child: int, parents: int) -> float:
        """How full this family's table is; 0 if it has a measurement, or too many cells."""
        cells = prod(self.data.levels[node] for node in members(parents | 1 << child))
        rows = self.data.values.shape[1]
        most = min(rows / MIN_ROWS_PER_CELL, MAX_TABLE_COUNTS / len(self.data.lengths))
        return rows / cells if cells and (cells <= most or not parents) else 0

    def weak_parents(self, child: int, parents: int) -> list[int]:
        """The parents that might be better dropped, the weakest first."""
        gains, main = self.screen.gains(child, parents).total, self.features.main
        is_cheap = self.rows_per_cell(child, parents) >= WELL_FILLED
        return [
            node
            for node in sorted(gains, key=gains.__getitem__)
            if is_cheap or gains[node] < CLEAR_GAIN + 2 * len(main[child]) * len(main[node])
        ]

    def best_module(self, child: int, parents: int, checkpoint: int) -> Module:
        """The module behind `fit`. It is built again, since keeping them all takes memory."""
        modules, scores = self._cached_modules(child, parents)
        return modules[0] if scores is None else modules[scores[:, checkpoint].argmax()]

    def _scored_modules(self, child: int, parents: int) -> tuple[list[Module], Array | None]:
        """A family's modules and, if there is a choice, their `(modules, checkpoints)` scores."""
        modules = self._modules(child, parents)
        if len(modules) == 1:
            return modules, None
        return modules, np.array([self._score(child, module).score for module in modules])

    def _log_weights(self, child: int, parents: int) -> list[float]:
        return list(
            (self.fit(child, parents).score - self.edge_cost * parents.bit_count()).tolist()
        )

    def _fit(self, child: int, parents: int) -> ModuleScore:
        score = partial(self._score, child)
        if self.data.levels[child] and self._needs_logistic(child, parents):
            gains, main = self.screen.gains(child, parents).total, self.features.main
            if gains[weakest := min(gains, key=gains.__getitem__)] < MIN_LOGISTIC_GAIN:
                # Skip the slow fit: use the score without this parent, less 1 for each coefficient.
                fewer = self.fit(child, parents ^ 1 << weakest)
                fewer = fewer._replace(score=fewer.score - len(main[child]) * len(main[weakest]))
                return _best([*map(score, self._tables(child, parents)), fewer])
        return _best([*map(score, self._modules(child, parents))])

    def _modules(self, child: int, parents: int) -> list[Module]:
        """The modules that are worth fitting to this family."""
        if child in self._off_spike:
            return self._hurdles(child, parents)
        if not self.data.levels[child]:
            return self._regressions(child, parents)
        if self._needs_logistic(child, parents):
            return self._tables(child, parents) + self._logistics(child, parents)
        return self._tables(child, parents)

    def _needs_logistic(self, child: int, parents: int) -> bool:
        return bool(parents) and self.rows_per_cell(child, parents) < WELL_FILLED

    def _tables(self, child: int, parents: int) -> list[Module]:
        if not self.rows_per_cell(child, parents):
            return []
        return [ProbabilityTable(self.data, child, members(parents), self._marginals[child])]

    def _logistics(self, child: int, parents: int) -> list[Module]:
        linear, groups = self._main_terms(parents)
        start, marginal = self._warm_starts[child], self._marginals[child]
        variants = self._variants(groups, self.screen.gains(child, parents))
        return [Logistic(self.features, linear, others, start, marginal) for others in variants]

    def _regressions(self, child: int, parents: int) -> list[Module]:
        """A linear regression, and any with curves, interactions or a single index that may win."""
        linear, groups = self._main_terms(parents)
        regression = partial(Regression, self.features, child, linear)
        straight, gains = regression(groups), self.screen.gains(child, parents)
        variants = self._variants(groups, gains)
        modules = [straight, *map(regression, variants[1:])]
        additive = modules[-1]
        if products := interactions(self.features, members(parents), additive.baseline_residuals):
            modules += [regression([*others, *products]) for others in variants]
        # A curve of a sum shows in the baseline's residuals, unless it bends only elsewhere.
        baseline_gain = self.data.lengths[0] * np.log(straight.variance / additive.variance) / 2
        bends_outside = len(variants) > 1 and baseline_gain < CLEAR_GAIN
        if len(linear) > 1 and (products or bends_outside or fails_reset_test(straight, additive)):
            measured = [node for node in members(parents) if not self.data.levels[node]]
            sampled_share = len(self.features.mixed_rows) / len(self.data.part)
            to_beat = INDEX_SHARE * sampled_share * sum(gains.curve.values())
            if curve := index_curve(self.features, child, measured, to_beat):
                modules.append(regression([*groups, curve]))
        least = min(module.variance for module in modules)
        slack = 2 * (MAX_SHORTFALL + 2 * CLEAR_GAIN / self.data.lengths[0])
        return [each for each in modules if np.log(each.variance / least) < slack]

    def _hurdles(self, child: int, parents: int) -> list[Module]:
        linear, groups = self._main_terms(parents)
        start, marginal = self._warm_starts[child], self._marginals[child]
        return [
            Hurdle(
                Logistic(self.features, linear, others, start, marginal),
                Regression(self._off_spike[child], child, linear, others),
                marginal.one_hot[0],
            )
            for others in self._variants(groups, self.screen.gains(child, parents))
        ]

    def _main_terms(self, parents: int) -> tuple[list[range], list[range]]:
        """The linear terms of the measured parents, and the indicators of the categorical ones."""
        nodes, levels, main = members(parents), self.data.levels, self.features.main
        return [main[k] for k in nodes if not levels[k]], [main[k] for k in nodes if levels[k]]

    def _variants(self, groups: list[range], gains: ParentGains) -> list[list[range]]:
        """The terms to try beside the linear ones: without curves, and with the promising ones."""
        curves = [
            self.features.curve[k] for k, gain in gains.curve.items() if gain > MIN_CURVE_GAIN
        ]
        return [groups, groups + curves] if curves else [groups]

    def _score(self, child: int, module: Module) -> ModuleScore:
        return score_module(module, self.seen, self.prior[child], self.data.sizes)


def _best(options: list[ModuleScore]) -> ModuleScore:
    """At each checkpoint, the option with the highest score."""
    if len(options) == 1:
        return options[0]
    best = np.argmax([each.score for each in options], axis=0), np.arange(len(options[0].score))
    return ModuleScore(*(np.array(field)[best] for field in zip(*options, strict=True)))
