"""The two views of /graph."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from string import ascii_uppercase
from typing import Any

import numpy as np
import pandas as pd

from crl_core.configs.graph import GraphConfig
from crl_core.data.arrays import Array, Rng, random_stream
from crl_core.data.dataset import Dataset
from crl_core.equations.equation import Equation
from crl_core.evaluation.findings import Assumption, Findings, Outcome
from crl_core.evaluation.result import Result, Tables
from crl_core.experiments import seeds
from crl_core.experiments.base import experiment_of
from crl_core.experiments.graph.result import GraphResult
from crl_core.experiments.world_sources import BuiltInWorld, TypedWorld, WorldExperiment
from crl_core.learners.catalogue import Hints, labels
from crl_core.learners.graphs.inputs import read
from crl_core.learners.graphs.model import GraphModel
from crl_core.learners.meta_transfer import independent_edges
from crl_core.learners.meta_transfer.regret import exact_gradient, sampled_gradient
from crl_core.worlds.random_graphs import (
    MAX_TABLE_PARENTS,
    Network,
    named_graph,
    parse_edges,
    with_confounder,
)
from crl_core.worlds.truth import Truth
from crl_core.worlds.world import World

SAMPLE_COUNTS = 2 ** np.arange(11)
REPEATS = 200  # estimates of the gradient, from which its bias and variance are measured
ESTIMATOR_EPISODES = 10

MEASURED = Outcome(
    "neutral",
    "measured",
    "**The estimate's bias is {fewest:.3f} with one sampled graph, and {most:.3f} with "
    "{samples:,}.** One graph has no other to be compared with, so its estimate is pure noise.",
)


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class EstimatorResult(Result):
    """Root mean squares over edges and episodes, at γ = 0, for each of `SAMPLE_COUNTS`."""

    bias: Array
    spread: Array
    exact_size: float

    def numbers(self) -> dict[str, float]:
        return {
            "gradient_size": self.exact_size,
            "bias_fewest": float(self.bias[0]),
            "bias_most": float(self.bias[-1]),
            "variance_fewest": float(self.spread[0] ** 2),
            "variance_most": float(self.spread[-1] ** 2),
        }

    def _tables(self) -> Tables:
        columns = {"samples": SAMPLE_COUNTS, "bias": self.bias, "variance": self.spread**2}
        return {"estimator": pd.DataFrame(columns)}

    def _find(self) -> Findings:
        values = {"fewest": self.bias[0], "most": self.bias[-1], "samples": SAMPLE_COUNTS[-1]}
        independent = Assumption("Each arrow is sampled independently of the others", True)
        return Findings(MEASURED, values, {"estimator": [independent], "graph": []})


class RandomGraphExperiment(WorldExperiment[GraphConfig]):
    """What both views share: observed variables on a graph, and episodes."""

    has_decoder = False

    def built_in_world(self) -> BuiltInWorld:
        return BuiltInWorld(self.config, self.config.dim, lambda _: self.world)

    def conflict(self) -> str | None:
        config = self.config
        if reason := super().conflict():
            return reason
        try:
            parents = self.true_graph().sum(axis=0).max() + config.hidden
        except ValueError as error:
            return f"Check “Arrows”: {error}."
        if not config.own and config.kind == "categorical" and parents > MAX_TABLE_PARENTS:
            return (
                f"One variable has {parents} causes, but a categorical variable can have at most "
                f"{MAX_TABLE_PARENTS}. Lower “Variables”, or change “True graph” or “Kind of data”."
            )
        if self.default_learner == "slides" and config.dim > independent_edges.MAX_VARIABLES:
            return (
                "The independent edges method tries every possible set of causes, so it can "
                f"handle at most {independent_edges.MAX_VARIABLES} variables."
            )
        return seeds.too_many_values(self.total_rows, config.dim)

    @property
    def total_rows(self) -> int:
        config = self.config
        return config.rows + (
            len(config.own_lines) * config.rows or config.episodes * config.episode_rows
        )

    def true_graph(self) -> Array:
        config = self.config
        if isinstance(self.source, TypedWorld):
            return self.source.sample.world.adjacency
        if config.graph == "custom":
            return parse_edges(config.edges, config.dim)
        return named_graph(config.graph, config.dim, random_stream(config.seed, 0))

    @property
    def world(self) -> World:
        return self._changing_world(random_stream(self.config.seed, 1))[0]

    def _changing_world(self, rng: Rng) -> tuple[World, Callable[..., list[Equation]]]:
        """The world, and what draws a random change to it."""
        config, names = self.config, ascii_uppercase[: self.config.variables]
        if isinstance(self.source, TypedWorld):
            return self.source.sample.world, self.source.sample.random_change
        graph, every = self.true_graph(), [*names]
        if config.hidden:
            graph = with_confounder(graph, random_stream(config.seed, 3))
            every.append("_hidden")
        network = Network.draw(graph, every, rng, config.kind)
        return World(network.equations, order=names), network.change

    def _simulate(self, count: int, rng: Rng) -> tuple[Dataset, Truth]:
        config, (world, change) = self.config, self._changing_world(rng)
        conditions = {
            f"intervention {number}": seeds.draw(world, config.rows, rng, typed)
            for number, typed in enumerate(self.interventions(), 1)
        } or seeds.episodes(
            world, count, config.episode_rows, rng, partial(change, count=config.changes)
        )
        return world.bundle(
            seeds.draw(world, config.rows, random_stream(config.seed, 2)), conditions
        )

    def common_fields(self, world: World) -> dict[str, Any]:
        return super().common_fields(world) | {"interventions": self.interventions()}


@experiment_of(GraphConfig, "learn")
class GraphExperiment(RandomGraphExperiment):
    tasks = ("graph",)

    def __init__(self, config: GraphConfig) -> None:
        super().__init__(config)
        self.default_learner = config.method

    def simulate(self) -> tuple[Dataset, Truth]:
        return self._simulate(self.config.episodes, random_stream(self.config.seed, 1))

    def hints(self) -> Hints:
        return {"samples": self.config.samples, "seed": self.config.seed, "history": True}

    def config_for_learner(self, name: str) -> GraphConfig | None:
        return self.config.changed(method=name) if name in labels("graph") else None

    def run(self) -> Result:
        found = self.run_with(self.default_learner)
        if not isinstance(found.model, GraphModel):
            return found
        typed = [len(self.source.effect(each).targets) for each in self.interventions()]
        return GraphResult(**vars(found), changed=float(np.mean(typed or self.config.changes)))


@experiment_of(GraphConfig, "estimator")
class EstimatorExperiment(RandomGraphExperiment):
    default_learner = "slides"

    def simulate(self) -> tuple[Dataset, Truth]:
        return self._simulate(ESTIMATOR_EPISODES, random_stream(self.config.seed, 1))

    def run(self) -> EstimatorResult:
        rng, nodes = random_stream(self.config.seed, 1), self.config.dim
        data, truth = self._simulate(ESTIMATOR_EPISODES, rng)
        likelihoods, present = (
            independent_edges.likelihoods(read(data).episodes),
            independent_edges.candidate_edges(nodes),
        )
        gamma = np.zeros((REPEATS, ESTIMATOR_EPISODES, nodes, nodes - 1))
        exact = exact_gradient(gamma[0], likelihoods, present)
        bias, spread = [], []
        for samples in SAMPLE_COUNTS.tolist():
            estimates = sampled_gradient(gamma, likelihoods, present, samples=samples, rng=rng)
            variance = estimates.var(axis=0, ddof=1).mean()
            # The mean of the repeats is itself noisy, which would count as bias.
            squared_bias = ((estimates.mean(axis=0) - exact) ** 2).mean() - variance / REPEATS
            bias.append(np.sqrt(max(squared_bias, 0)))
            spread.append(np.sqrt(variance))
        return EstimatorResult(
            **self.common_fields(truth.world),
            bias=np.array(bias),
            spread=np.array(spread),
            exact_size=float(np.sqrt((exact**2).mean())),
        )
