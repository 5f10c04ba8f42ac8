"""Draws a graph: on a circle if it is small, and otherwise from left to right."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache

import numpy as np

from crl_core.data.arrays import Array
from crl_core.evaluation.graph_recovery import Statuses
from crl_core.learners.graphs.model import CONFIRMED, HIDDEN, UNDECIDED
from crl_core.plots import specs
from crl_core.plots.graph_layout import edge_path, in_columns, on_circle
from crl_core.plots.palette import CAUSAL, INTERVENTIONAL, LEARNED, TRUTH, WRONG, Role
from crl_core.plots.specs import Figure, Spec, cloud, floats, line, plain, plot

MOST_ON_CIRCLE = 15  # more nodes than this are drawn in columns
MOST_AT_FULL_SIZE = 8  # with more nodes, lines and arrowheads are smaller
TWO_WAY_BEND = 0.12  # keeps the edges A→B and B→A apart
CONFOUNDER_BEND = 0.3  # keeps a confounder's arc clear of an edge between the same nodes
GAP = np.full((1, 2), np.nan)  # plotly breaks a line at this point
PLAIN = Role(TRUTH.colour)


class Drawing:
    """Nodes laid out for the adjacency matrix `shape`. Any edges can be drawn between them."""

    def __init__(self, labels: Sequence[str], shape: Array) -> None:
        self.labels, self.is_circle = labels, len(labels) <= MOST_ON_CIRCLE
        self.positions = on_circle(shape) if self.is_circle else in_columns(shape)
        self._path = cache(self._arc)  # an animation draws the same edges many times
        self.scale = 1 if len(labels) <= MOST_AT_FULL_SIZE else 0.8

    def arrows(
        self, edges: Array, name: str, role: Role, *, thin: bool = False, among: Array | None = None
    ) -> list[Spec]:
        """Traces of the edges' lines and heads. An edge bends if its reverse is in `among`."""
        drawn = edges if among is None else among
        paths = [self._path(i, j, TWO_WAY_BEND * drawn[j, i]) for i, j in np.argwhere(edges)]
        heads = _joined([self._head(each) for each in paths])
        marker = {
            "symbol": "arrow",
            "angleref": "previous",
            "color": role.colour,
            "size": [0, self.scale * (15 if thin else 18), 0] * max(1, len(paths)),
            "opacity": 1,
            "line": {"width": 0},
        }
        tips = cloud(heads, "", role) | {"marker": marker, "hoverinfo": "skip"}
        return [self._lines(paths, name, role, 1.8 if thin else 3), tips]

    def links(self, pairs: Array, name: str, role: Role) -> list[Spec]:
        """Draws each confounded pair as a dotted arc, with a hollow node for the confounder."""
        paths = [
            self._path(i, j, CONFOUNDER_BEND) for i, j in np.argwhere(np.triu(pairs | pairs.T))
        ]
        marker = {"symbol": "circle-open", "size": 13 * self.scale, "line": {"width": 2.5}}
        middles = _joined([each[[len(each) // 2]] for each in paths])
        ring = cloud(middles, name if paths else "", role)
        return [
            self._lines(paths, "", replace(role, dash="dot"), 2),
            ring | {"marker": marker | {"color": role.colour}, "hoverinfo": "skip"},
        ]

    def crosses(self, edges: Array, among: Array) -> Spec:
        """A cross a third of the way along each of these edges, to mark it as wrong."""
        paths = [self._path(i, j, TWO_WAY_BEND * among[j, i]) for i, j in np.argwhere(edges)]
        spots = [each[[len(each) // 3 - 1]] for each in paths]
        name, size = "wrong" if spots else "", 13 * self.scale
        return cloud(_joined(spots), name, WRONG, size=size, opacity=1) | {"hoverinfo": "skip"}

    def found(
        self, edges: Array, statuses: Statuses | None, role: Role, among: Array
    ) -> list[Spec]:
        """Learned edges: solid if they are confirmed, and dashed if they are undecided."""
        solid, dashed = replace(role, dash="solid"), replace(role, dash="6px,4px")
        if statuses is None:
            return self.arrows(edges, "right" if role is CAUSAL else "", solid, among=among)
        # Wrong edges need no entry in the legend, since their crosses have one.
        confirmed, undecided = ("", "") if role is WRONG else (CONFIRMED, UNDECIDED)
        return [
            *self.arrows(edges & statuses.confirmed, confirmed, solid, among=among),
            *self.arrows(edges & ~statuses.confirmed, undecided, dashed, thin=True, among=among),
        ]

    def judged(self, learned: Array, true: Array, statuses: Statuses | None) -> list[Spec]:
        """The learned edges, coloured by whether they are true, and the true ones it missed.

        Every graph gives the same list of traces, so they can be the frames of an animation.
        """
        hidden = [] if statuses is None else self.links(statuses.hidden, HIDDEN, LEARNED)
        return [
            *self.arrows(true & ~learned & ~learned.T, "missed", TRUTH, thin=True),
            *self.found(learned & true, statuses, CAUSAL, learned),
            *self.found(learned & ~true, statuses, WRONG, learned),
            self.crosses(learned & ~true, learned),
            *hidden,
        ]

    def figure(
        self,
        title: str,
        traces: list[Spec],
        alt: str,
        *,
        intervened: Sequence[int] = (),
        height: int = 270,
    ) -> Figure:
        x, y = self.positions.T
        longest = max(map(len, self.labels))
        if not self.is_circle:
            height = int(np.clip(42 * np.ptp(y) + 120, 420, 1_200))
        roles = [INTERVENTIONAL if node in intervened else TRUTH for node in range(len(x))]
        marker = {
            "size": min(34, height / len(x), height / 7) if self.is_circle else 24,
            "color": [role.solid for role in roles],
            "symbol": ["square" if role is INTERVENTIONAL else "circle" for role in roles],
            "line": {"color": [role.colour for role in roles], "width": 2},
        }
        outwards = np.where(self.is_circle & (y < -0.1), "bottom center", "top center").tolist()
        inside = longest <= 3
        nodes = {
            "type": "scatter",
            "mode": "markers+text",
            "x": floats(x),
            "y": floats(y),
            "text": [plain(label, 16) for label in self.labels],
            "textposition": "middle center" if inside else outwards,
            "textfont": ({"color": "#fff"} if inside else {})
            | ({} if self.is_circle else {"size": 12}),
            "marker": marker if inside else marker | {"size": 14},
            "hovertext": [plain(label, 200) for label in self.labels],
            "hoverinfo": "text",
            "showlegend": False,
            "cliponaxis": False,
        }
        margin = 8 if inside else 8 + 3 * min(longest, 17)
        across, up = self._axes(traces)
        sides = {"l": margin, "r": margin}
        return plot(title, alt, [*traces, nodes], across, up, height, margin=sides)

    def _axes(self, traces: list[Spec]) -> tuple[Spec, Spec]:
        """Hidden axes with room for the nodes, and for arcs that swing out past them."""
        x, y = self.positions.T
        padding = 0.12 * np.ptp(x) + 0.05 if self.is_circle else 0.8
        if self.is_circle and self.scale < 1:
            padding += 0.1
        all_x = np.concatenate([x, *(trace["x"] for trace in traces)])
        all_y = np.concatenate([y, *(trace["y"] for trace in traces)])
        left = min(x.min() - padding, np.nanmin(all_x) - 0.1)
        right = max(x.max() + padding, np.nanmax(all_x) + 0.1)
        across = specs.HIDDEN | {"range": [left, right]}
        if not self.is_circle:
            return across, specs.HIDDEN | {"range": [y.min() - 0.6, y.max() + 0.8]}
        low = min(min(y.min(), -0.5) - padding, np.nanmin(all_y) - 0.1)
        high = max(max(y.max(), 0.5) + padding, np.nanmax(all_y) + 0.1)
        return across, specs.HIDDEN | {"range": [low, high], "scaleanchor": "x"}

    def _arc(self, start: int, end: int, least_bend: float) -> Array:
        (x, y), (across, up) = self.positions[start], self.positions[end] - self.positions[start]
        if self.is_circle and self.scale < 1 and not least_bend and np.hypot(across, up) < 1.5:
            # Neighbours on a crowded circle leave no room for a head, so their edge loops outside.
            least_bend = 0.6 * np.sign(x * up - y * across)
        return edge_path(self.positions, start, end, least_bend)

    def _head(self, points: Array) -> Array:
        """Two points that give an arrowhead its direction. It stops short of the node."""
        short = 0.36 * np.ptp(self.positions[:, 0]) / 2 if self.is_circle else 0.7
        far = np.linalg.norm(points - points[-1], axis=1) >= short
        tip = max(int(0.62 * len(points)), far.sum() - 1)
        return points[tip - 3 : tip + 1 : 3]

    def _lines(self, paths: list[Array], name: str, role: Role, width: float) -> Spec:
        x, y = _joined([each[::8] for each in paths]).T
        return line(x, y, name if paths else "", role, width=width * self.scale, hoverinfo="skip")


def _joined(paths: list[Array]) -> Array:
    """One trace's points, with a gap after each path."""
    return np.vstack([part for each in paths for part in (each, GAP)] or [GAP])


def describe(adjacency: Array, labels: Sequence[str]) -> str:
    edges = np.argwhere(adjacency).tolist()
    return ", ".join(f"{labels[i]} → {labels[j]}" for i, j in edges) or "no edges"


def true_graph(
    adjacency: Array,
    labels: Sequence[str],
    *,
    confounded: Array | None = None,
    intervened: Sequence[int] = (),
    height: int = 270,
) -> Figure:
    drawing = Drawing(labels, adjacency)
    traces = drawing.arrows(adjacency, "", PLAIN)
    alt = f"The true graph: {describe(adjacency, labels)}"
    if confounded is not None and confounded.any():
        traces += drawing.links(confounded, "hidden cause", PLAIN)
        alt += f". A hidden cause joins {describe(np.triu(confounded), labels).replace('→', 'and')}"
    return drawing.figure("True graph", traces, alt, intervened=intervened, height=height)


def found_graph(adjacency: Array, labels: Sequence[str], statuses: Statuses | None) -> Figure:
    """A learned graph on its own, for data whose true graph is unknown."""
    drawing = Drawing(labels, adjacency)
    traces = drawing.found(adjacency, statuses, LEARNED, adjacency)
    traces += drawing.links(statuses.hidden, HIDDEN, PLAIN) if statuses else []
    alt, height = _learned(adjacency, labels, statuses), 300 + 14 * len(labels)
    return drawing.figure("Learned graph", traces, alt, height=height)


def learned_graph(
    learned: Array, true: Array, labels: Sequence[str], statuses: Statuses | None, height: int = 270
) -> Figure:
    """A learned graph, with its edges marked as right, wrong or missed."""
    drawing, alt = Drawing(labels, true), _learned(learned, labels, statuses)
    return drawing.figure(
        "Learned graph", drawing.judged(learned, true, statuses), alt, height=height
    )


def _learned(adjacency: Array, labels: Sequence[str], statuses: Statuses | None) -> str:
    alt = f"The learned graph: {describe(adjacency, labels)}"
    return f"{alt}. Confirmed: {describe(statuses.confirmed, labels)}" if statuses else alt
