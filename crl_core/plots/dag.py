"""Draws a graph with its nodes on a circle."""

from collections.abc import Sequence

import numpy as np

from crl_core.data.arrays import Array
from crl_core.plots.charts import HIDDEN, Figure, Spec, floats, line, plain, plot
from crl_core.plots.palette import CAUSAL, INTERVENTIONAL, LEARNED, TRUTH, WRONG, Role


def _zoom(nodes: int) -> float:
    """The circle grows with its nodes, so that they do not touch."""
    return max(1, nodes / 10)


def _places(nodes: int) -> Array:
    angles = np.pi - 2 * np.pi * np.arange(nodes) / nodes - (nodes > 2) * np.pi / 2
    return np.column_stack([_zoom(nodes) * np.cos(angles), _zoom(nodes) * np.sin(angles)])


def arrows(edges: Array, name: str, role: Role) -> Spec:
    """One trace for all the edges. Those that run both ways are moved apart."""
    places = _places(len(edges))
    points = []
    for parent, child in np.argwhere(edges):
        along = places[child] - places[parent]
        along /= np.linalg.norm(along)
        across = np.array([along[1], -along[0]])
        tail, tip = places[parent] + 0.25 * along, places[child] - 0.25 * along
        barbs = [tip - 0.13 * along + 0.06 * side * across for side in (-1, 1)]
        gap = np.full(2, np.nan)
        points += [
            point + 0.055 * across for point in (tail, tip, gap, barbs[0], tip, barbs[1], gap)
        ]
    x, y = np.array(points or [[np.nan, np.nan]]).T
    return line(
        x,
        y,
        name if edges.any() else "",
        role,
        width=2.5,
        hoverinfo="skip",
    )


def dag(
    title: str,
    labels: Sequence[str],
    traces: list[Spec],
    alt: str,
    *,
    intervened: Sequence[int] = (),
    height: int = 270,
) -> Figure:
    x, y = _places(len(labels)).T
    height = min(int(height * _zoom(len(labels))), 900)
    roles = [INTERVENTIONAL if node in intervened else TRUTH for node in range(len(labels))]
    marker = {
        "size": min(36, height / 7 / _zoom(len(labels))),
        "color": [role.faded(0.25) for role in roles],
        "symbol": ["square" if role is INTERVENTIONAL else "circle" for role in roles],
        "line": {"color": [role.colour for role in roles], "width": 2},
    }
    outwards = np.where(y < -0.1, "bottom center", "top center")  # for names too long to fit inside
    nodes = {
        "type": "scatter",
        "mode": "markers+text",
        "x": floats(x),
        "y": floats(y),
        "text": [plain(label, 16) for label in labels],
        "textposition": "middle center" if max(map(len, labels)) <= 3 else outwards.tolist(),
        "marker": marker,
        "showlegend": False,
        "hoverinfo": "skip",
        "cliponaxis": False,
    }
    across = HIDDEN | {"range": [x.min() - 0.3, x.max() + 0.3]}
    up = HIDDEN | {"range": [min(y.min(), -0.5) - 0.3, max(y.max(), 0.5) + 0.3], "scaleanchor": "x"}
    return plot(title, alt, [*traces, nodes], across, up, height)


def describe(adjacency: Array, labels: Sequence[str]) -> str:
    return ", ".join(f"{labels[i]} → {labels[j]}" for i, j in np.argwhere(adjacency)) or "no edges"


def true_graph(
    adjacency: Array, labels: Sequence[str], *, intervened: Sequence[int] = (), height: int = 270
) -> Figure:
    edges = arrows(adjacency, "", Role(TRUTH.colour))
    alt = f"The true graph: {describe(adjacency, labels)}"
    return dag("True graph", labels, [edges], alt, intervened=intervened, height=height)


def found_graph(adjacency: Array, labels: Sequence[str], height: int = 270) -> Figure:
    """With no truth to judge it by."""
    alt = f"The learned graph: {describe(adjacency, labels)}"
    return dag("Learned graph", labels, [arrows(adjacency, "", LEARNED)], alt, height=height)


def judged(learned: Array, true: Array) -> list[Spec]:
    return [
        arrows(learned & true, "right", CAUSAL),
        arrows(learned & ~true, "wrong", WRONG),
        arrows(true & ~learned & ~learned.T, "missed", TRUTH),
    ]


def learned_graph(learned: Array, true: Array, labels: Sequence[str], height: int = 270) -> Figure:
    alt = f"The learned graph: {describe(learned, labels)}"
    return dag("Learned graph", labels, judged(learned, true), alt, height=height)
