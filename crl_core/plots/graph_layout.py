"""Where a graph's nodes go, and the paths of its edges around them."""

from graphlib import TopologicalSorter
from itertools import combinations

import numpy as np

from crl_core.data.arrays import Array
from crl_core.learners.graphs.node_sets import as_sets, members
from crl_core.learners.graphs.search.structure import likeliest_arrows

IN_ORDER = 7
SWEEPS = 12
BENDS = np.array([0, 0.25, -0.25, 0.45, -0.45, 0.7, -0.7, 1.1, -1.1])
CLEAR = 0.3  # an edge keeps this far from other nodes, which are at least 1 apart
ALONG = np.linspace(0, 1, 81)[:, None]


def on_circle(adjacency: Array) -> Array:
    """A few nodes keep their order. More trade places for as long as that shortens the edges."""
    nodes = len(adjacency)
    angles = np.pi - 2 * np.pi * np.arange(nodes) / nodes - (nodes > 2) * np.pi / 2
    spots = max(1, nodes / 6) * np.column_stack([np.cos(angles), np.sin(angles)])
    apart, order = np.linalg.norm(spots[:, None] - spots, axis=2), np.arange(nodes)
    tails, heads = np.nonzero(adjacency)
    while nodes > IN_ORDER:
        swaps = np.tile(order, (nodes * (nodes - 1) // 2 + 1, 1))
        for row, (i, j) in enumerate(combinations(range(nodes), 2), 1):
            swaps[row, [i, j]] = order[[j, i]]
        best = apart[swaps[:, tails], swaps[:, heads]].sum(axis=1).round(6).argmin()
        if not best:
            break
        order = swaps[best]
    return np.asarray(spots[order])


def in_columns(adjacency: Array) -> Array:
    """Causes to the left of their effects, and each node near the height of its neighbours."""
    acyclic = likeliest_arrows(adjacency / (1 + adjacency.T))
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
    for sweep in range(SWEEPS):
        for place, column in list(enumerate(columns))[:: (-1) ** sweep]:
            wanted = near[column] @ y / near[column].sum(axis=1)
            rank = wanted.argsort().argsort()
            x[column], y[column] = place, (rank + 0.5) * height / len(column) + 0.3 * (place % 2)
    return np.column_stack([1.7 * x, y])


def path(places: Array, start: int, end: int, least_bend: float = 0) -> Array:
    """Points along the straightest arc that clears the other nodes."""
    tail, step = places[start], places[end] - places[start]
    right = np.array([step[1], -step[0]]) / np.linalg.norm(step)
    bends = least_bend + (np.sign(least_bend) * abs(BENDS) if least_bend else BENDS)
    arcs = tail + ALONG * step + bends[:, None, None] * 4 * ALONG * (1 - ALONG) * right
    others = np.delete(places, [start, end], axis=0)
    room = np.linalg.norm(arcs[:, :, None] - others, axis=3).min(axis=(1, 2), initial=CLEAR)
    return np.asarray(arcs[room.argmax()])
