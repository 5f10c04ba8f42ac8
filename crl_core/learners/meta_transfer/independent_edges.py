"""The slides' method: every edge has a belief of its own, and follows the K-sample gradient."""

from functools import partial

import numpy as np

from crl_core.data.arrays import Array, Rng
from crl_core.learners.graphs.episodes import Episodes
from crl_core.learners.graphs.node_sets import parent_sets
from crl_core.learners.meta_transfer.online_likelihood import binned_scores, gaussian_scores
from crl_core.learners.meta_transfer.regret import learn_beliefs, sampled_gradient

MAX_VARIABLES = 10
MAX_SAMPLES = 10**6
MAX_TABLE = 5 * 10**7  # episodes × variables × parent sets
RATE = 0.02


def candidate_edges(nodes: int) -> Array:
    """`(sets, nodes − 1)`: which other nodes each parent set holds. The same for any node."""
    return parent_sets(nodes)[0, :, 1:].astype(float)


def likelihoods(data: Episodes) -> Array:
    """`(episodes, nodes, parent sets)`. Beside categories, a measurement is cut into bins."""
    count, nodes = len(data.lengths) - 1, len(data.levels)
    if nodes > MAX_VARIABLES:
        raise ValueError(
            f"The slides' method tries every set of parents, so it takes {MAX_VARIABLES} variables "
            f"at most, and not {nodes}"
        )
    if count > (most := MAX_TABLE // (nodes * 2 ** (nodes - 1))):
        raise ValueError(f"{count:,} episodes of {nodes} variables; the slides' limit is {most:,}")
    return (gaussian_scores if max(data.levels) <= 1 else binned_scores)(data).episodes


def free_beliefs(data: Episodes, samples: int, rng: Rng) -> Array:
    """`(1 + episodes, nodes, nodes)`: before the first episode, and after each."""
    count, nodes = len(data.lengths), len(data.levels)
    gradient = partial(sampled_gradient, samples=samples, rng=rng)
    by_child = learn_beliefs(likelihoods(data), candidate_edges(nodes), RATE, gradient)
    beliefs = np.zeros((count, nodes, nodes))
    beliefs[:, ~np.eye(nodes, dtype=bool)] = by_child.reshape(count, -1)
    return beliefs.mT
