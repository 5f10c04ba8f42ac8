"""The method of Bengio et al. for graphs: each edge has an independent probability.

Each episode draws K sets of parents for every node, and moves the probabilities towards the sets
that predicted the episode best. Nothing forbids a cycle.
"""

from functools import partial

import numpy as np

from crl_core.data.arrays import Array, Rng
from crl_core.learners.graphs.episodes import Episodes
from crl_core.learners.graphs.node_sets import parent_sets
from crl_core.learners.meta_transfer.online_likelihood import binned_scores, gaussian_scores
from crl_core.learners.meta_transfer.regret import learn_beliefs, sampled_gradient

MAX_VARIABLES = 10  # every set of parents is scored, so the work doubles with each variable
MAX_SAMPLES = 10**6  # the largest K, at which the estimate is as good as exact
MAX_TABLE = 5 * 10**7  # episodes × variables × parent sets, which take 400 MB
LEARNING_RATE = 0.02  # of RMSprop: an edge's logit moves about this far in an episode


def candidate_edges(nodes: int) -> Array:
    """`(sets, nodes − 1)`: which other nodes each parent set holds. The same for any node."""
    return parent_sets(nodes)[0, :, 1:].astype(float)


def likelihoods(data: Episodes) -> Array:
    """`(episodes, nodes, parent sets)` log-likelihoods. Mixed data have measurements binned."""
    count, nodes = len(data.lengths) - 1, len(data.levels)
    if nodes > MAX_VARIABLES:
        raise ValueError(
            f"“Independent edges” tries every set of parents, so it takes at most {MAX_VARIABLES} "
            f"variables, and not {nodes}"
        )
    if count > (most := MAX_TABLE // (nodes * 2 ** (nodes - 1))):
        raise ValueError(
            f"There are {count:,} episodes of {nodes} variables; the limit for “Independent "
            f"edges” is {most:,}"
        )
    return (gaussian_scores if max(data.levels) <= 1 else binned_scores)(data).episodes


def learn_independent_edges(data: Episodes, samples: int, rng: Rng) -> Array:
    """`(1 + episodes, nodes, nodes)` edge probabilities: at the start, and after each episode."""
    count, nodes = len(data.lengths), len(data.levels)
    gradient = partial(sampled_gradient, samples=samples, rng=rng)
    by_child = learn_beliefs(likelihoods(data), candidate_edges(nodes), LEARNING_RATE, gradient)
    beliefs = np.zeros((count, nodes, nodes))
    beliefs[:, ~np.eye(nodes, dtype=bool)] = by_child.reshape(count, -1)
    return beliefs.mT
