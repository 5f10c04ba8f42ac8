"""Learns a causal graph from how well modules adapt to unknown interventions."""

from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy.typing import ArrayLike

from crl_core.data.arrays import Array, Rng, one_of, random_stream, whole_number
from crl_core.data.dataset import Conditions, Dataset
from crl_core.data.spelling import listed
from crl_core.learners.graphs.categorical import categorical_scores
from crl_core.learners.graphs.dags import best_dags, edge_beliefs
from crl_core.learners.graphs.episodes import Episodes
from crl_core.learners.graphs.gaussian import gaussian_scores
from crl_core.learners.graphs.modules import Scores, parent_sets
from crl_core.learners.graphs.regret import learn_beliefs, sampled_gradient
from crl_core.threads import one_thread

METHODS = {"dag": "DAGs only", "slides": "Free edges"}
MAX_VARIABLES = 10
MAX_SAMPLES = 10**6
MAX_WORK = 2 * 10**9  # rows × subsets of the variables
MAX_TABLE = 5 * 10**7  # episodes × variables × parent sets
CHECKPOINTS = 40
EDGE_COST = 3.0  # in nats: the prior odds against any one edge


@dataclass(frozen=True, repr=False)
class GraphModel:
    """`[i, j]` always means i → j. The histories have one entry per checkpoint."""

    names: list[str]
    episodes_seen: Array
    beliefs: Array  # (checkpoints, M, M)
    graphs: Array  # (checkpoints, M, M)
    scores: Scores

    def __repr__(self) -> str:
        arrows = [f"{self.names[i]} → {self.names[j]}" for i, j in np.argwhere(self.adjacency)]
        shown = f" ({listed(arrows)})" if arrows else ""
        return f"<GraphModel: {len(self.names)} variables, {len(arrows)} arrows{shown}>"

    @property
    def adjacency(self) -> Array:
        return np.asarray(self.graphs[-1])


def candidate_edges(nodes: int) -> Array:
    """`(sets, nodes − 1)`: which other nodes each parent set holds. The same for any node."""
    return parent_sets(nodes)[0, :, 1:].astype(float)


@one_thread()
def learn_graph(
    train: Dataset | ArrayLike,
    episodes: Conditions = (),
    *,
    method: str = "dag",
    samples: int = 20,
    seed: int = 0,
) -> GraphModel:
    """Learn the graph over the columns. Each episode follows a change to one unknown variable.

    Args:
        train: `(rows, M)` observational data, or a Dataset. Integers are categories; floats are
            continuous, with linear-Gaussian mechanisms.
        episodes: `(E, T, M)`, or a list of tables of any lengths, of the same kind.
        method: `"dag"` returns the DAG of least regret. `"slides"` learns each edge's belief on
            its own with the K-sample estimator, and may return cycles.
        samples: K, for `"slides"`.
        seed: fixes the draws of `"slides"`.
    """
    rng = random_stream(seed)
    one_of(method, "method", tuple(METHODS))
    whole_number(samples, "samples", 1, MAX_SAMPLES)
    data = Episodes.read(train, episodes)
    _check_size(data)
    continuous = data.train.dtype.kind == "f"
    if continuous != (data.rows.dtype.kind == "f"):
        raise ValueError(
            f"train holds {data.train.dtype} but episodes holds {data.rows.dtype}: pass both as "
            "integers for categories, or both as floats for continuous variables"
        )
    scores = (gaussian_scores if continuous else categorical_scores)(data)
    names, count = data.columns.labels, len(data.lengths)
    seen = np.unique(np.r_[0, np.geomspace(1, count, CHECKPOINTS).round().astype(int)])
    if method == "slides":
        beliefs = _independent_beliefs(scores, samples, rng)[seen]
        return GraphModel(names, seen, beliefs, beliefs > 0.5, scores)

    # With all belief on one graph, an episode's regret is minus that graph's log-likelihood.
    start = scores.training - EDGE_COST * candidate_edges(len(names)).sum(axis=1)
    totals = np.cumsum(np.concatenate([start[None], scores.episodes]), axis=0)[seen]
    return GraphModel(names, seen, edge_beliefs(totals), best_dags(totals), scores)


def _check_size(data: Episodes) -> None:
    count, nodes = len(data.lengths), data.columns.count
    if not 2 <= nodes <= MAX_VARIABLES:
        raise ValueError(f"train has {nodes} columns; it needs 2 to {MAX_VARIABLES}")
    if count > (most := MAX_TABLE // (nodes * 2 ** (nodes - 1))):
        raise ValueError(f"{count:,} episodes of {nodes} variables; the limit is {most:,}")
    if (rows := len(data.train) + len(data.rows)) > (most := MAX_WORK // 2**nodes):
        raise ValueError(f"{rows:,} rows in all of {nodes} variables; the limit is {most:,}")


def _independent_beliefs(scores: Scores, samples: int, rng: Rng) -> Array:
    count, nodes, _ = scores.episodes.shape
    gradient = partial(sampled_gradient, samples=samples, rng=rng)
    by_child = learn_beliefs(scores.episodes, candidate_edges(nodes), 0.02, gradient)
    beliefs = np.zeros((count + 1, nodes, nodes))
    beliefs[:, ~np.eye(nodes, dtype=bool)] = by_child.reshape(count + 1, -1)
    return beliefs.mT
