"""Where a graph's nodes go, and the paths of its edges around them."""

from graphlib import TopologicalSorter
from itertools import combinations

import numpy as np

from crl_core.data.arrays import Array
from crl_core.learners.graphs.node_sets import as_sets, members
from crl_core.learners.graphs.search.structure import likeliest_dag

MOST_IN_ORDER = 7  # up to this many nodes go round the circle in their given order
PASSES = 12  # over the columns, in which each node moves towards its neighbours
BENDS = np.array([0, 0.25, -0.25, 0.45, -0.45, 0.7, -0.7, 1.1, -1.1])
CLEARANCE = 0.3  # an edge keeps this far from other nodes, which are at least 1 apart
ALONG = np.linspace(0, 1, 81)[:, None]


def on_circle(adjacency: Array) -> Array:
    """Positions on a circle. In a larger graph, nodes swap while that shortens the edges."""
    nodes = len(adjacency)
    angles = np.pi - 2 * np.pi * np.arange(nodes) / nodes
    if nodes > 2:  # the first node is at the top, but a pair lies side by side
        angles -= np.pi / 2
    spots = max(1, nodes / 6) * np.column_stack([np.cos(angles), np.sin(angles)])
    distances, order = np.linalg.norm(spots[:, None] - spots, axis=2), np.arange(nodes)
    tails, heads = np.nonzero(adjacency)
    while nodes > MOST_IN_ORDER:
        swaps = np.tile(order, (nodes * (nodes - 1) // 2 + 1, 1))
        for row, (i, j) in enumerate(combinations(range(nodes), 2), 1):
            swaps[row, [i, j]] = order[[j, i]]
        best = distances[swaps[:, tails], swaps[:, heads]].sum(axis=1).round(6).argmin()
        if not best:
            break
        order = swaps[best]
    return np.asarray(spots[order])


def in_columns(adjacency: Array) -> Array:
    """Causes to the left of their effects, and each node near the height of its neighbours."""
    acyclic = likeliest_dag(adjacency / (1 + adjacency.T))
    parents: dict[int, list[int]] = dict(enumerate(map(members, as_sets(acyclic))))
    order, x = [*TopologicalSorter(parents).static_order()], np.zeros(len(acyclic))
    for node in order:
        x[node] = x[parents[node]].max(initial=-1) + 1
    for node in reversed(order):  # a node with more effects than causes moves up to its effects
        if acyclic[node].sum() > len(parents[node]):
            x[node] = x[acyclic[node]].min() - 1
    tallest = int(2 * np.sqrt(len(x)))
    columns = [
        part
        for depth in np.unique(x)
        for part in np.array_split(np.flatnonzero(x == depth), -(-(x == depth).sum() // tallest))
    ]
    near, y = (acyclic | acyclic.T) + 0.1 * np.eye(len(x)), np.arange(len(x)) % tallest * 1.0
    height = max(map(len, columns)) + 2
    for done in range(PASSES):
        for index, column in list(enumerate(columns))[:: (-1) ** done]:
            wanted = near[column] @ y / near[column].sum(axis=1)
            rank = wanted.argsort().argsort()
            x[column], y[column] = index, (rank + 0.5) * height / len(column) + 0.3 * (index % 2)
    return np.column_stack([1.7 * x, y])


def edge_path(positions: Array, start: int, end: int, least_bend: float = 0) -> Array:
    """Points along the straightest arc that clears the other nodes."""
    tail, step = positions[start], positions[end] - positions[start]
    right = np.array([step[1], -step[0]]) / np.linalg.norm(step)
    bends = least_bend + (np.sign(least_bend) * abs(BENDS) if least_bend else BENDS)
    arcs = tail + ALONG * step + bends[:, None, None] * 4 * ALONG * (1 - ALONG) * right
    others = np.delete(positions, [start, end], axis=0)
    room = np.linalg.norm(arcs[:, :, None] - others, axis=3).min(axis=(1, 2), initial=CLEARANCE)
    return np.asarray(arcs[room.argmax()])
