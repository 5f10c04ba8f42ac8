"""Sets of nodes as bit masks: integers in which bit i says whether node i is a member.

So `1 << i` is the set {i}, `a | b` is a union, `a & ~b` a difference, and `a >> i & 1` tests for i.
"""

from functools import cache

import numpy as np

from crl_core.data.arrays import Array


def members(nodes: int) -> list[int]:
    """The nodes in a set, in rising order.

    >>> members(0b1010)
    [1, 3]
    """
    found = []
    while nodes:
        found.append((nodes & -nodes).bit_length() - 1)
        nodes &= nodes - 1
    return found


def as_sets(adjacency: Array) -> list[int]:
    """The set of each node's parents."""
    return [sum(1 << node for node in np.flatnonzero(column).tolist()) for column in adjacency.T]


def ancestors(parents: list[int], nodes: int) -> int:
    """The set of `nodes` and all their ancestors."""
    found, new = 0, nodes
    while new:
        node = new.bit_length() - 1
        found |= 1 << node
        new = (new | parents[node]) & ~found
    return found


@cache
def parent_sets(nodes: int) -> Array:
    """`(nodes, sets, nodes)` booleans: every set of parents that each node could have."""
    bits = np.arange(2 ** (nodes - 1))[:, None] >> np.arange(nodes - 1) & 1
    return np.stack([np.insert(bits, node, 0, axis=1) for node in range(nodes)]).astype(bool)


def parent_masks(nodes: int) -> Array:
    """`(nodes, sets)`: the sets of `parent_sets`, as bit masks."""
    return np.asarray(parent_sets(nodes) @ 2 ** np.arange(nodes))
