"""Each arrow's probability, from DAGs drawn around a good one by Gibbs sampling.

One pair at a time takes one of its three states, given all the other arrows: none, i → j or j → i.
The chain moves among DAGs, not orderings, so it counts each DAG once.
"""

from math import exp

import numpy as np

from crl_core.data.arrays import Array, Rng
from crl_core.learners.graphs.search import Search
from crl_core.learners.graphs.sets import ancestors, members

SWEEPS = 300
RIVALS = 3  # each node's likeliest further parents, which are drawn too


def sampled_beliefs(search: Search, start: list[int], rng: Rng, sweeps: int) -> Array:
    parents, guesses = list(start), search.families.screen.additions
    near = (
        (other, node)
        for node, own in enumerate(parents)
        for other in [*members(own), *guesses(node, own)[:RIVALS]]
    )
    pairs = sorted({(min(pair), max(pair)) for pair in near})
    totals = dict.fromkeys([*pairs, *(pair[::-1] for pair in pairs)], 0.0)
    known: dict[tuple[int, int], tuple[float, float]] = {}  # until a draw changes the graph
    for sweep in range(1, sweeps + 1):
        doubt = 0.0
        for (i, j), draw in zip(pairs, rng.random(len(pairs)).tolist(), strict=True):
            before = parents[i], parents[j]
            parents[i] &= ~(1 << j)
            parents[j] &= ~(1 << i)
            if (i, j) not in known:
                known[i, j] = _chances(search, parents, i, j)
            forward, backward = known[i, j]
            totals[i, j] += forward
            totals[j, i] += backward
            doubt += 1 - max(forward, backward, 1 - forward - backward)
            parents[j] |= (draw < forward) << i
            parents[i] |= (forward <= draw < forward + backward) << j
            if (parents[i], parents[j]) != before:
                known.clear()
        if doubt * sweeps < 1 and parents == start and sweep == 1:  # no draw would ever move it
            break
    beliefs = np.zeros((len(parents), len(parents)))
    for pair, total in totals.items():
        beliefs[pair] = total / sweep
    return beliefs


def _chances(search: Search, parents: list[int], i: int, j: int) -> tuple[float, float]:
    """P(i → j) and P(j → i), given the other arrows."""
    gains = []
    for cause, effect in ((i, j), (j, i)):
        gain = -np.inf
        if search.allowed[effect] >> cause & 1 and not ancestors(parents, 1 << cause) >> effect & 1:
            own = parents[effect]
            gain = search.score(effect, own | 1 << cause) - search.score(effect, own)
        gains.append(gain)
    top = max(0.0, *gains)
    none, forward, backward = (exp(gain - top) for gain in (0.0, *gains))
    return forward / (none + forward + backward), backward / (none + forward + backward)
