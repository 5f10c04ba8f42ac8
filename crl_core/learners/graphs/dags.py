"""Exact search over DAGs, by dynamic programming over sets of nodes, held as bit masks.

Scores are `(…, nodes, sets)` log-likelihoods, in the order of `parent_sets`.
"""

import numpy as np
from scipy.special import softmax

from crl_core.data.arrays import Array
from crl_core.learners.graphs.modules import parent_sets


def _masks(nodes: int) -> Array:
    return np.asarray(parent_sets(nodes) @ 2 ** np.arange(nodes))


def _members(mask: int, nodes: int) -> Array:
    return np.flatnonzero(mask >> np.arange(nodes) & 1)


def _over_subsets(values: Array, combine: np.ufunc) -> Array:
    """For each mask on the first axis, `combine` the values of all its subsets."""
    values = values.copy()
    for bit in range(len(values).bit_length() - 1):
        halves = values.reshape(-1, 2, 2**bit, *values.shape[1:])
        combine(halves[:, 1], halves[:, 0], out=halves[:, 1])
    return values


def _by_mask(scores: Array) -> Array:
    """`(cases, nodes, sets)` → `(masks, nodes, cases)`."""
    cases, nodes, _ = scores.shape
    spread = np.full((2**nodes, nodes, cases), -np.inf)
    spread[_masks(nodes), np.arange(nodes)[:, None]] = scores.transpose(1, 2, 0)
    return spread


def _orderings(placed: Array, combine: np.ufunc) -> Array:
    """`combine`, over the orderings of each set, the sum of `placed[those before, node]`."""
    masks, nodes, cases = placed.shape
    totals = np.zeros((masks, cases))
    for mask in range(1, masks):
        last = _members(mask, nodes)
        before = mask ^ 1 << last
        totals[mask] = combine.reduce(totals[before] + placed[before, last])
    return totals


def best_dags(scores: Array) -> Array:
    """`(cases, nodes, nodes)`: the adjacency of the best DAG of each case."""
    cases, nodes, _ = scores.shape
    placed = _over_subsets(_by_mask(scores), np.maximum)
    totals = _orderings(placed, np.maximum)
    adjacency = np.zeros((cases, nodes, nodes), bool)
    case, bits, left = (
        np.arange(cases),
        1 << np.arange(nodes)[:, None],
        np.full(cases, 2**nodes - 1),
    )
    for _ in range(nodes):
        endings = totals[left & ~bits, case] + placed[left & ~bits, np.arange(nodes)[:, None], case]
        sink = np.where(left & bits, endings, -np.inf).argmax(axis=0)
        left = left ^ 1 << sink
        allowed = _masks(nodes)[sink] & ~left[:, None] == 0
        chosen = np.where(allowed, scores[case, sink], -np.inf).argmax(axis=1)
        adjacency[case, :, sink] = parent_sets(nodes)[sink, chosen]
    return adjacency


def edge_beliefs(scores: Array) -> Array:
    """`(cases, nodes, nodes)`: each edge's posterior, over all orderings and their parent sets."""
    nodes = scores.shape[1]
    placed = _over_subsets(_by_mask(scores), np.logaddexp)
    masks, node = np.arange(2**nodes)[:, None], np.arange(nodes)
    heads = _orderings(placed, np.logaddexp)
    # A set that comes last is ordered from its end, each node following all that remain.
    tails = _orderings(placed[::-1][masks | 1 << node, node], np.logaddexp)[::-1]
    around = np.where(
        (masks >> node & 1)[..., None], -np.inf, heads[:, None] + tails[masks | 1 << node]
    )
    room = _over_subsets(around[::-1], np.logaddexp)[::-1]
    weights = softmax(scores + room[_masks(nodes), node[:, None]].transpose(2, 0, 1), axis=2)
    return np.asarray(np.einsum("cjs,jsi->cij", weights, parent_sets(nodes)))
