"""Learn a whole graph from adaptation, and measure the slides' gradient estimator."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np

from crl_core.data.arrays import Array, Rng, random_stream
from crl_core.experiments.config import Config, Setting
from crl_core.learners.graphs.learn import candidate_edges, learn_graph
from crl_core.learners.graphs.regret import exact_gradient, sampled_gradient
from crl_core.scoring import shd
from crl_core.worlds.graphs import SHAPES, Network, named_graph, parse_edges

SAMPLE_COUNTS = 2 ** np.arange(11)
REPEATS = 200


@dataclass(frozen=True)
class LearnedGraph:
    truth: Array
    episodes_seen: Array
    beliefs: Array  # (checkpoints, M, M)
    graphs: Array

    @property
    def distances(self) -> list[int]:
        return [shd(graph, self.truth) for graph in self.graphs]

    def numbers(self) -> dict[str, float]:
        final, distances = self.graphs[-1], self.distances
        return {
            "shd": distances[-1],
            "exact": int(distances[-1] == 0),
            "shd_before_episodes": distances[0],
            "two_way_edges": int((final & final.T).sum()) // 2,
        }


@dataclass(frozen=True)
class Estimator:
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


def _learning(config: "GraphConfig") -> bool:
    return config.view == "learn"


class GraphConfig(Config[LearnedGraph | Estimator]):
    page = "graph"

    view: Annotated[
        str,
        Setting(
            "View",
            "The graph, or the estimator that the slides' method uses.",
            options={"learn": "Learn the graph", "estimator": "The K-sample estimator"},
        ),
    ] = "learn"
    variables: Annotated[int, Setting("Variables", "They are named A, B, C and so on.", 3, 6)] = 5
    graph: Annotated[
        str,
        Setting(
            "True graph", "The learner never sees it.", options=SHAPES | {"custom": "My own edges"}
        ),
    ] = "random"
    edges: Annotated[
        str,
        Setting(
            "Edges",
            "Write them like A>B, B>C, and press Enter.",
            high=200,
            applies=lambda config: config.graph == "custom",
        ),
    ] = "A>B, A>C, B>C"
    kind: Annotated[
        str,
        Setting(
            "Mechanisms",
            "Tables over three categories, or linear with Gaussian noise.",
            options={"categorical": "Categorical", "gaussian": "Gaussian"},
        ),
    ] = "categorical"
    method: Annotated[
        str,
        Setting(
            "Method",
            "Search over DAGs, or give each edge a belief of its own, as the slides do.",
            options={"dag": "DAGs only", "slides": "Free edges"},
            applies=_learning,
        ),
    ] = "dag"
    episodes: Annotated[
        int,
        Setting(
            "Episodes",
            "Each changes one variable, and the learner is not told which.",
            1,
            500,
            applies=_learning,
        ),
    ] = 200
    episode_rows: Annotated[
        int, Setting("Rows per episode", "The examples that the modules adapt on.", 5, 300, 5)
    ] = 100
    rows: Annotated[
        int,
        Setting(
            "Training rows", "Observational rows, seen before the first episode.", 100, 10_000, 100
        ),
    ] = 2_000
    samples: Annotated[
        int,
        Setting(
            "Samples K",
            "Graphs drawn from the belief for each gradient.",
            1,
            200,
            applies=lambda config: _learning(config) and config.method == "slides",
        ),
    ] = 20

    def refusal(self) -> str | None:
        try:
            _truth(self)
        except ValueError as error:
            return f"In the edges, {error}."
        return None

    def seconds(self) -> float:
        if not _learning(self):
            return 0.004 * self.variables * 2.0 ** (self.variables - 1)
        return 0.03 + self.episodes * (2e-4 + self.episode_rows * 2.0**self.variables * 3e-8)

    def start(self) -> LearnedGraph | Estimator:
        truth, rng = _truth(self), random_stream(self.seed, 1)
        world = Network.draw(truth, rng, categorical=self.kind == "categorical")
        train = world.sample(self.rows, random_stream(self.seed, 2))
        episodes = world.episodes(self.episodes if _learning(self) else 10, self.episode_rows, rng)
        model = learn_graph(
            train, episodes, method=self.method, samples=self.samples, seed=self.seed
        )
        if _learning(self):
            return LearnedGraph(truth, model.episodes_seen, model.beliefs, model.graphs)
        return _measure_estimator(model.scores.episodes, rng)


def _truth(config: GraphConfig) -> Array:
    if config.graph == "custom":
        return parse_edges(config.edges, config.variables)
    return named_graph(config.graph, config.variables, random_stream(config.seed, 0))


def _measure_estimator(log_likelihoods: Array, rng: Rng) -> Estimator:
    count, nodes, _ = log_likelihoods.shape
    present, gamma = candidate_edges(nodes), np.zeros((REPEATS, count, nodes, nodes - 1))
    exact = exact_gradient(gamma[0], log_likelihoods, present)
    bias, spread = [], []
    for samples in SAMPLE_COUNTS.tolist():
        estimates = sampled_gradient(gamma, log_likelihoods, present, samples=samples, rng=rng)
        variance = estimates.var(axis=0, ddof=1).mean()
        # The mean of the repeats is itself noisy, which would count as bias.
        squared_bias = ((estimates.mean(axis=0) - exact) ** 2).mean() - variance / REPEATS
        bias.append(np.sqrt(max(squared_bias, 0)))
        spread.append(np.sqrt(variance))
    return Estimator(np.array(bias), np.array(spread), float(np.sqrt((exact**2).mean())))
