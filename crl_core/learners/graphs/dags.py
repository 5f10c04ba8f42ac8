"""Exact search over DAGs, by dynamic programming over sets of nodes.

Every DAG has an ordering in which parents come first. Given an ordering, each node picks its
parents from the nodes before it, whatever the others pick. And a node needs to know only the *set*
before it, so there are 2ᴹ sets to visit and not M! orderings:

    local(node, S) = ⊕ over parents ⊆ S of score(node, parents)
    total(S)       = ⊕ over the last node of S of total(S − last) + local(last, S − last)

With max for ⊕ this finds the best DAG, and with log-sum-exp it sums over them. A set is a number
whose bit i says whether node i is in it. `scores` is `(cases, nodes, parent sets)`, and all cases
are solved at once.
"""

import numpy as np
from scipy.special import softmax

from crl_core.data.arrays import Array
from crl_core.learners.graphs.modules import parent_masks, parent_sets


def _over_subsets(values: Array, combine: np.ufunc) -> Array:
    """For each set on the first axis, ⊕ over all its subsets, taken one node at a time."""
    values = values.copy()
    for node in range(len(values).bit_length() - 1):
        halves = values.reshape(-1, 2, 2**node, *values.shape[1:])
        without, with_node = halves[:, 0], halves[:, 1]
        combine(with_node, without, out=with_node)
    return values


def _complements(values: Array) -> Array:
    """Entry S becomes the entry of all the nodes that are not in S."""
    return values[::-1]


def _local(scores: Array, combine: np.ufunc) -> Array:
    """`(sets, nodes, cases)`."""
    cases, nodes, _ = scores.shape
    by_set = np.full((2**nodes, nodes, cases), -np.inf)
    by_set[parent_masks(nodes), np.arange(nodes)[:, None]] = scores.transpose(1, 2, 0)
    return _over_subsets(by_set, combine)


def _total(local: Array, combine: np.ufunc) -> Array:
    """`(sets, cases)`."""
    sets, nodes, cases = local.shape
    total = np.zeros((sets, cases))
    for members in range(1, sets):
        last = np.flatnonzero(members >> np.arange(nodes) & 1)
        before = members ^ 1 << last
        total[members] = combine.reduce(total[before] + local[before, last])
    return total


def best_dags(scores: Array) -> Array:
    """`(cases, nodes, nodes)`: the best DAG, read off by removing one last node at a time."""
    cases, nodes, _ = scores.shape
    local = _local(scores, np.maximum)
    total = _total(local, np.maximum)
    case, node = np.arange(cases), np.arange(nodes)[:, None]
    adjacency, left = np.zeros((cases, nodes, nodes), bool), np.full(cases, 2**nodes - 1)
    for _ in range(nodes):
        before = left & ~(1 << node)
        if_last = total[before, case] + local[before, node, case]
        last = np.where(before != left, if_last, -np.inf).argmax(axis=0)
        left = before[last, case]
        allowed = parent_masks(nodes)[last] & ~left[:, None] == 0
        parents = np.where(allowed, scores[case, last], -np.inf).argmax(axis=1)
        adjacency[case, :, last] = parent_sets(nodes)[last, parents]
    return adjacency


def edge_beliefs(scores: Array) -> Array:
    """`(cases, nodes, nodes)`: each edge's posterior, over all orderings and their parent sets."""
    nodes = scores.shape[1]
    before, node = np.arange(2**nodes)[:, None], np.arange(nodes)
    through = before | 1 << node  # the set before a node, and the node
    local = _local(scores, np.logaddexp)
    # heads[S] sums the orderings of S, and tails[S] those of all that follows S. The tails are the
    # same recursion run from the end, where a node follows everything that is not yet placed.
    heads = _total(local, np.logaddexp)
    tails = _complements(_total(_complements(local)[through, node], np.logaddexp))
    # The weight of everything but the node's own module, when exactly S comes before it...
    others = np.where((through == before)[..., None], -np.inf, heads[:, None] + tails[through])
    # ...and when at least S does, which is when S may be its parents.
    others = _complements(_over_subsets(_complements(others), np.logaddexp))
    weights = scores + others[parent_masks(nodes), node[:, None]].transpose(2, 0, 1)
    return np.asarray(np.einsum("cjs,jsi->cij", softmax(weights, axis=2), parent_sets(nodes)))
