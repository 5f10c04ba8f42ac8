"""What these modules share. They adapt by Bayesian updating.

In each episode a module is either unchanged, and goes on from its training, or has changed, and
starts afresh. One that always had to start afresh would pay for every parameter in every episode.
"""

from dataclasses import dataclass

import numpy as np

from crl_core.data.arrays import Array


@dataclass(frozen=True)
class Scores:
    """Log-likelihoods of every node under each parent set, in the order of `parent_sets`."""

    episodes: Array  # (episodes, nodes, sets)

    @property
    def pair(self) -> Array:
        """For two nodes, `(episodes, 2)`: the model 0 → 1, then the model 1 → 0."""
        return np.asarray(self.episodes[:, :, 0] + self.episodes[:, ::-1, 1])


def either(unchanged: Array, fresh: Array, nodes: int) -> Array:
    """log[(1 − 1/M) L_unchanged + L_fresh / M]: one of the M modules changes in an episode."""
    return np.asarray(np.logaddexp(unchanged + np.log(1 - 1 / nodes), fresh - np.log(nodes)))
