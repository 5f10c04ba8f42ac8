"""Where a graph's nodes go, and the paths of its edges around them."""

from functools import lru_cache
from graphlib import TopologicalSorter

import numpy as np

from crl_core.data.arrays import Array
from crl_core.learners.graphs.node_sets import as_sets, members
from crl_core.learners.graphs.search.structure import likeliest_dag

GRID_COLUMNS = 4  # as many as leave room for an arrowhead between neighbours on a phone
SIDES_APART = 5  # in rows, which is about how a phone draws the two sides
# What a layout pays for each flaw, in units of edge length.
THROUGH_A_NODE = 2.0
CROSSING = 1.0
UPWARDS = 0.3  # so that causes tend to lie above their effects
MOST_EDGES_UNTANGLED = 30  # the time to count crossings grows with the square of the edges
PASSES = 12  # over the columns, in which each node moves towards its neighbours
BENDS = np.array([0, 0.25, -0.25, 0.45, -0.45, 0.7, -0.7, 1.1, -1.1])
CLEARANCE = 0.3  # an edge keeps this far from other nodes, which are at least 1 apart
ALONG = np.linspace(0, 1, 81)[:, None]


def on_circle(nodes: int) -> Array:
    """Clockwise from the top, but a pair lies side by side."""
    angles = (np.pi / 2 if nodes > 2 else np.pi) - 2 * np.pi * np.arange(nodes) / nodes
    return max(1, nodes / 6) * np.column_stack([np.cos(angles), np.sin(angles)])


def on_grid(adjacency: Array) -> Array:
    """Staggered rows, which keep the nodes much further apart than a circle of the same size."""
    row, column = np.divmod(
        np.arange((len(adjacency) // GRID_COLUMNS + 1) * GRID_COLUMNS), GRID_COLUMNS
    )
    # Every other row runs backwards, so that consecutive nodes start as neighbours.
    x = np.where(row % 2, GRID_COLUMNS - 0.5 - column, column)
    return _arranged(adjacency, np.column_stack([x, -0.9 * row]))


def on_two_sides(adjacency: Array) -> Array:
    """Two arcs, like a pair of brackets. Each node has a line outside them for its name."""
    rows = -(-len(adjacency) // 2)
    height = np.linspace(1, -1, rows)
    left = np.column_stack([SIDES_APART / 2 * (0.22 * height**2 - 1), height * (rows - 1) / 2])
    return _arranged(adjacency, np.vstack([left, -left]))


def _arranged(adjacency: Array, spots: Array) -> Array:
    edges = tuple(map(tuple, np.argwhere(adjacency).tolist()))
    order = _best_order(edges, tuple(map(tuple, spots.tolist())))
    return spots[list(order[: len(adjacency)])]


@lru_cache(maxsize=64)  # the true and the learned graph share a layout, at every redraw
def _best_order(
    edges: tuple[tuple[int, int], ...], points: tuple[tuple[float, float], ...]
) -> tuple[int, ...]:
    """Each node's spot. The best two nodes swap, for as long as that makes the edges clearer."""
    tails, heads = np.array(edges, int).reshape(-1, 2).T
    count = len(points)
    cost, crosses = _edge_costs(np.array(points))
    one, other = np.triu_indices(len(edges) if len(edges) <= MOST_EDGES_UNTANGLED else 0, 1)
    swaps = np.tile(np.arange(count), (count * (count - 1) // 2 + 1, 1))  # the first swaps nothing
    (i, j), rest = np.triu_indices(count, 1), np.arange(1, len(swaps))
    swaps[rest, i], swaps[rest, j] = j, i
    order = swaps[0]
    while True:
        tried = order[swaps]
        lines = tried[:, tails] * count + tried[:, heads]
        crossings = crosses[lines[:, one], lines[:, other]].sum(axis=1)
        best = (cost[lines].sum(axis=1) + CROSSING * crossings).round(6).argmin()
        if not best:
            return tuple(order.tolist())
        order = tried[best]


def _edge_costs(spots: Array) -> tuple[Array, Array]:
    """For the line from each spot to each other: its own cost, and which other lines it crosses."""
    count = len(spots)
    start, end = np.divmod(np.arange(count**2), count)
    step, offsets = spots[end] - spots[start], spots - spots[start, None]
    length = np.linalg.norm(step, axis=1)
    unit = step / np.maximum(length, 1e-9)[:, None]
    along = (offsets * unit[:, None]).sum(axis=2).round(6)
    beside = (offsets * (unit[:, ::-1] * [1, -1])[:, None]).sum(axis=2).round(6)
    touched = (abs(beside) < CLEARANCE) & (along > 0) & (along < length.round(6)[:, None])
    separates = beside[:, start] * beside[:, end] < 0
    cost = length + THROUGH_A_NODE * touched.sum(axis=1) + UPWARDS * (step[:, 1] > 0)
    return cost, separates & separates.T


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
    # Of two equal bends, the one towards the middle comes first, since names lie outside.
    inwards = 1 if right @ (positions.mean(axis=0) - tail) >= 0 else -1
    bends = least_bend + (np.sign(least_bend) * abs(BENDS) if least_bend else inwards * BENDS)
    arcs = tail + ALONG * step + bends[:, None, None] * 4 * ALONG * (1 - ALONG) * right
    others = np.delete(positions, [start, end], axis=0)
    room = np.linalg.norm(arcs[:, :, None] - others, axis=3).min(axis=(1, 2), initial=CLEARANCE)
    return np.asarray(arcs[room.argmax()])
