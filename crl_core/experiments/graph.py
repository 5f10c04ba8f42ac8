"""Learn a whole graph from adaptation, and measure the slides' gradient estimator."""

from dataclasses import dataclass
from string import ascii_uppercase

import numpy as np
import pandas as pd

from crl_core.configs.graph import GraphConfig
from crl_core.data.arrays import Array, Rng, random_stream
from crl_core.data.dataset import Dataset
from crl_core.experiments import streams
from crl_core.experiments.base import Experiment, serves
from crl_core.experiments.discovery import Discovery
from crl_core.experiments.result import Result, Tables, Verdict, tidy
from crl_core.learners.catalogue import Hints, labels
from crl_core.learners.graphs.learn import GraphModel, candidate_edges, learn_graph
from crl_core.learners.graphs.regret import exact_gradient, sampled_gradient
from crl_core.scoring import shd
from crl_core.worlds.graphs import Network, named_graph, parse_edges
from crl_core.worlds.world import Truth, World

SAMPLE_COUNTS = 2 ** np.arange(11)
REPEATS, ESTIMATOR_EPISODES = 200, 10
TOO_LITTLE = "There is too little evidence to find and orient every edge. Add episodes or rows."


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class LearnedGraph(Discovery):
    episodes_seen: Array
    beliefs: Array  # (checkpoints, M, M)
    graphs: Array

    @property
    def distances(self) -> list[int]:
        return [shd(graph, self.true_graph) for graph in self.graphs]

    def numbers(self) -> dict[str, float]:
        return super().numbers() | {"shd_before_episodes": shd(self.graphs[0], self.true_graph)}

    def _tables(self) -> Tables:
        names, seen = self.names, self.episodes_seen
        beliefs = tidy(self.beliefs, "belief", episodes=seen, cause=names, effect=names)
        return super()._tables() | {
            "beliefs": beliefs[beliefs["cause"] != beliefs["effect"]].reset_index(drop=True),
            "shd": tidy(self.distances, "shd", episodes=seen),
        }

    @property
    def verdict(self) -> Verdict:
        numbers = self.numbers()
        if numbers["exact"]:
            wrong = np.flatnonzero(self.distances)
            since = f"since episode {self.episodes_seen[wrong[-1] + 1]}" if len(wrong) else ""
            return Verdict(
                "good",
                "exact",
                f"**The learned graph is exact: SHD 0**, and has been {since or 'from the start'}.",
            )
        head = f"**The learned graph is wrong: SHD {numbers['shd']}.**"
        if numbers["two_way_edges"]:
            return Verdict(
                "bad",
                "two_way_edges",
                f"{head} Edges run both ways for {numbers['two_way_edges']} of the pairs. A child "
                "helps to predict its parent, and nothing in this method forbids a cycle.",
            )
        return Verdict("bad", "wrong", f"{head} {TOO_LITTLE}")


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Estimator(Result):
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

    @property
    def verdict(self) -> Verdict:
        return Verdict(
            "neutral",
            "measured",
            f"**The bias falls from {self.bias[0]:.3f} at K = 1 to {self.bias[-1]:.3f} at K = "
            f"{SAMPLE_COUNTS[-1]:,}.** With one sample the likelihood cancels out, so the estimate "
            "is pure noise around zero.",
        )


class _OnGraph(Experiment[GraphConfig]):
    def conflict(self) -> str | None:
        config = self.config
        try:
            self._true_graph()
        except ValueError as error:
            return f"In the edges, {error}."
        rows = config.rows + config.episodes * config.episode_rows
        return streams.too_many_values(rows, config.variables)

    def _true_graph(self) -> Array:
        config = self.config
        if config.graph == "custom":
            return parse_edges(config.edges, config.variables)
        return named_graph(config.graph, config.variables, random_stream(config.seed, 0))

    def _simulate(self, count: int, rng: Rng) -> tuple[Dataset, Truth]:
        config, names = self.config, ascii_uppercase[: self.config.variables]
        categorical = config.kind == "categorical"
        network = Network.draw(self._true_graph(), names, rng, categorical=categorical)
        world = World(network.equations, order=names)
        return world.bundle(
            streams.draw(world, config.rows, random_stream(config.seed, 2)),
            streams.episodes(world, count, config.episode_rows, rng, network.change),
        )


@serves(GraphConfig, "learn")
class Search(_OnGraph):
    tasks = ("graph",)

    def __init__(self, config: GraphConfig) -> None:
        super().__init__(config)
        self.own = config.method

    def simulate(self) -> tuple[Dataset, Truth]:
        return self._simulate(self.config.episodes, random_stream(self.config.seed, 1))

    def hints(self) -> Hints:
        return {"samples": self.config.samples, "seed": self.config.seed}

    def owning(self, name: str) -> GraphConfig | None:
        return self.config.changed(method=name) if name in labels("graph") else None

    def seconds(self) -> float:
        config = self.config
        return 0.03 + config.episodes * (2e-4 + config.episode_rows * 2.0**config.variables * 3e-8)

    def start(self) -> Result:
        found = self.run_with(self.own)
        if not isinstance(model := found.model, GraphModel):
            return found
        history = {name: getattr(model, name) for name in ("episodes_seen", "beliefs", "graphs")}
        return LearnedGraph(**vars(found), **history)


@serves(GraphConfig, "estimator")
class Estimate(_OnGraph):
    own = "slides"

    def simulate(self) -> tuple[Dataset, Truth]:
        return self._simulate(ESTIMATOR_EPISODES, random_stream(self.config.seed, 1))

    def seconds(self) -> float:
        return 0.004 * self.config.variables * 2.0 ** (self.config.variables - 1)

    def start(self) -> Estimator:
        rng, nodes = random_stream(self.config.seed, 1), self.config.variables
        data, truth = self._simulate(ESTIMATOR_EPISODES, rng)
        likelihoods, present = learn_graph(data).scores.episodes, candidate_edges(nodes)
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
        return Estimator(
            **self.about(truth.world),
            bias=np.array(bias),
            spread=np.array(spread),
            exact_size=float(np.sqrt((exact**2).mean())),
        )
