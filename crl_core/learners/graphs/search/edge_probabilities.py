"""Each edge's posterior probability: summed exactly over all DAGs, or from Gibbs samples.

Let A(j, R) be the summed weight of node j's families with parents in R, and H(S) that of all DAGs
on the nodes S. Every DAG has sinks, so by inclusion and exclusion over sets T of them

    H(S) = Σ_{∅ ≠ T ⊆ S} (−1)^(|T| + 1) H(S − T) Π_{j ∈ T} A(j, S − T).

No term exceeds H(S), so little is lost to cancellation. Running the same terms backwards tells how
much of the total passes through each A(j, R), and the part of that which needs i is P(i → j).
Arrays are indexed by sets, as in `sets.py`, and solve several cases at once.

Each arrow's probability, from DAGs drawn around a good one by Gibbs sampling.

One pair at a time takes one of its three states, given all the other arrows: none, i → j or j → i.
The chain moves among DAGs, not orderings, so it counts each DAG once.
"""

from functools import cache
from math import exp

import numpy as np

from crl_core.data.arrays import Array, Rng
from crl_core.learners.graphs.node_sets import ancestors, members, parent_masks
from crl_core.learners.graphs.search.orderings import OrderingSearch

SWEEPS = 300
RIVALS = 3  # each node's likeliest further parents, which are drawn too


def edge_beliefs(scores: Array) -> Array:
    """`(cases, nodes, parent sets)` log weights → `(cases, nodes, nodes)` probabilities."""
    cases, nodes, _ = scores.shape
    within = _within(scores - scores.max(axis=2, keepdims=True))
    total, shares = np.zeros((2**nodes, cases)), []
    for sets, rests, sinks in _terms(nodes):
        logs = total[rests] + np.einsum("stj,stjc->stc", sinks, within[rests])
        top = logs.max(axis=1, keepdims=True)
        terms = np.exp(logs - top) * (-1) ** (sinks.sum(axis=2, keepdims=True) + 1)
        total[sets] = top[:, 0] + np.log(terms.sum(axis=1))
        shares.append(terms / terms.sum(axis=1, keepdims=True))

    reaching, through = np.zeros_like(total), np.zeros_like(within)
    reaching[-1] = 1
    for (sets, rests, sinks), share in zip(_terms(nodes)[::-1], shares[::-1], strict=True):
        flow = reaching[sets, None] * share
        np.add.at(reaching, rests, flow)
        np.add.at(through, rests, sinks[..., None] * flow[:, :, None])

    without = np.arange(2**nodes) & ~(1 << np.arange(nodes))[:, None]
    needs = -np.expm1(within[without] - within)
    return np.asarray(np.einsum("irjc,rjc->cij", needs, through).clip(0, 1))


def _within(scores: Array) -> Array:
    """`(sets, nodes, cases)`: log A, summed over subsets by taking in one node at a time."""
    cases, nodes, _ = scores.shape
    values = np.full((2**nodes, nodes, cases), -np.inf)
    values[parent_masks(nodes), np.arange(nodes)[:, None]] = scores.transpose(1, 2, 0)
    for node in range(nodes):
        without, with_node = values.reshape(-1, 2, 2**node, nodes, cases).swapaxes(0, 1)
        np.logaddexp(with_node, without, out=with_node)
    return values


@cache
def _terms(nodes: int) -> list[tuple[Array, Array, Array]]:
    """For each size: the sets S; for each of them, every S − T; and those T's members as 0 or 1."""
    every, terms = np.arange(2**nodes), []
    for size in range(1, nodes + 1):
        sets = every[np.bitwise_count(every) == size]
        sinks = np.array([every[every & ~each == 0][1:] for each in sets])
        terms.append((sets, sets[:, None] ^ sinks, sinks[..., None] >> np.arange(nodes) & 1))
    return terms


def sampled_beliefs(search: OrderingSearch, start: list[int], rng: Rng, sweeps: int) -> Array:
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


def _chances(search: OrderingSearch, parents: list[int], i: int, j: int) -> tuple[float, float]:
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
