"""Each edge's *belief*, or posterior probability: summed over all DAGs, or from Gibbs samples."""

from functools import cache
from math import exp

import numpy as np

from crl_core.data.arrays import Array, Rng
from crl_core.learners.graphs.node_sets import ancestors, members, parent_masks
from crl_core.learners.graphs.search.orderings import OrderingSearch

GIBBS_CANDIDATES = 3  # further parents of each node that are sampled. The rest get a belief of 0.


def exact_beliefs(scores: Array) -> Array:
    """`(nodes, parent sets)` log weights → `(nodes, nodes)` probabilities.

    Let A(j, R) be the summed weight of node j's families with parents in R, and H(S) that of all
    DAGs on the nodes S. Every DAG has sinks, which are nodes without children. So, by inclusion and
    exclusion over sets T of sinks,

        H(S) = Σ_{∅ ≠ T ⊆ S} (−1)^(|T| + 1) H(S − T) Π_{j ∈ T} A(j, S − T).

    No term exceeds H(S), so little is lost to cancellation. A backward pass, as in backpropagation,
    gives the share of the total that uses each A(j, R). The part of it that needs i is P(i → j).
    """
    nodes = len(scores)
    log_a = _subset_sums(scores - scores.max(axis=1, keepdims=True))
    log_h, shares = np.zeros(2**nodes), []
    for sets, rests, sinks in _terms(nodes):
        logs = log_h[rests] + np.einsum("stj,stj->st", sinks, log_a[rests])
        top = logs.max(axis=1, keepdims=True)
        terms = np.exp(logs - top) * (-1) ** (sinks.sum(axis=2) + 1)
        log_h[sets] = top[:, 0] + np.log(terms.sum(axis=1))
        shares.append(terms / terms.sum(axis=1, keepdims=True))

    uses_h, uses_a = np.zeros_like(log_h), np.zeros_like(log_a)
    uses_h[-1] = 1
    for (sets, rests, sinks), share in zip(_terms(nodes)[::-1], shares[::-1], strict=True):
        flow = uses_h[sets, None] * share
        np.add.at(uses_h, rests, flow)
        np.add.at(uses_a, rests, sinks * flow[:, :, None])

    without = np.arange(2**nodes) & ~(1 << np.arange(nodes))[:, None]
    needs = -np.expm1(log_a[without] - log_a)
    return np.asarray(np.einsum("irj,rj->ij", needs, uses_a).clip(0, 1))


def _subset_sums(scores: Array) -> Array:
    """log A, as `(sets, nodes)` with each set at its bit mask."""
    nodes = len(scores)
    values = np.full((2**nodes, nodes), -np.inf)
    values[parent_masks(nodes), np.arange(nodes)[:, None]] = scores
    for node in range(nodes):
        without, with_node = values.reshape(-1, 2, 2**node, nodes).swapaxes(0, 1)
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
    """`(nodes, nodes)` probabilities, from Gibbs sampling around the good DAG `start`.

    One pair at a time draws its state given all other edges: no edge, i → j or j → i. The chain
    moves among DAGs and not orderings, so it counts each DAG once.
    """
    parents, candidates = list(start), search.scorer.screen.candidates
    near = (
        (other, node)
        for node, own in enumerate(parents)
        for other in [*members(own), *candidates(node, own)[:GIBBS_CANDIDATES]]
    )
    pairs = sorted({(min(pair), max(pair)) for pair in near})
    totals = dict.fromkeys([*pairs, *(pair[::-1] for pair in pairs)], 0.0)
    cached: dict[tuple[int, int], tuple[float, float]] = {}  # until a draw changes the graph
    for sweep in range(1, sweeps + 1):
        expected_moves = 0.0
        for (i, j), draw in zip(pairs, rng.random(len(pairs)).tolist(), strict=True):
            before = parents[i], parents[j]
            parents[i] &= ~(1 << j)
            parents[j] &= ~(1 << i)
            if (i, j) not in cached:
                cached[i, j] = _edge_probabilities(search, parents, i, j)
            forward, backward = cached[i, j]
            totals[i, j] += forward
            totals[j, i] += backward
            expected_moves += 1 - max(forward, backward, 1 - forward - backward)
            parents[j] |= (draw < forward) << i
            parents[i] |= (forward <= draw < forward + backward) << j
            if (parents[i], parents[j]) != before:
                cached.clear()
        if sweep == 1 and parents == start and expected_moves * sweeps < 1:
            break  # all the remaining sweeps would probably leave the graph as it is
    beliefs = np.zeros((len(parents), len(parents)))
    for pair, total in totals.items():
        beliefs[pair] = total / sweep
    return beliefs


def _edge_probabilities(
    search: OrderingSearch, parents: list[int], i: int, j: int
) -> tuple[float, float]:
    """P(i → j) and P(j → i), given the other edges."""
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
