"""Each arrow's probability, summed over all DAGs with each counted once.

Let A(j, R) be the summed weight of node j's families with parents in R, and H(S) that of all DAGs
on the nodes S. Every DAG has sinks, so by inclusion and exclusion over sets T of them

    H(S) = Σ_{∅ ≠ T ⊆ S} (−1)^(|T| + 1) H(S − T) Π_{j ∈ T} A(j, S − T).

No term exceeds H(S), so little is lost to cancellation. Running the same terms backwards tells how
much of the total passes through each A(j, R), and the part of that which needs i is P(i → j).
Arrays are indexed by sets, as in `sets.py`, and solve several cases at once.
"""

from functools import cache

import numpy as np

from crl_core.data.arrays import Array
from crl_core.learners.graphs.sets import parent_masks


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
