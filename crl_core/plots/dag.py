"""Draws a graph: on a circle if it is small, and otherwise from left to right."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache

import numpy as np

from crl_core.data.arrays import Array
from crl_core.evaluation.graph_recovery import Statuses
from crl_core.learners.graphs.model import CONFIRMED, HIDDEN, UNDECIDED
from crl_core.plots import specs
from crl_core.plots.graph_layout import in_columns, on_circle, path
from crl_core.plots.palette import CAUSAL, INTERVENTIONAL, LEARNED, TRUTH, WRONG, Role
from crl_core.plots.specs import Figure, Spec, cloud, floats, line, plain, plot

CIRCLE = 15  # the most nodes on one
GAP = np.full((1, 2), np.nan)
PLAIN = Role(TRUTH.colour)


class Drawing:
    """Nodes placed to suit the graph `shape`. Any other arrows can be drawn between them."""

    def __init__(self, labels: Sequence[str], shape: Array) -> None:
        self.labels, self.round = labels, len(labels) <= CIRCLE
        self.places = on_circle(shape) if self.round else in_columns(shape)
        self._path = cache(self._arc)  # a player draws the same edges many times
        self.scale = 1 if len(labels) <= 8 else 0.8

    def arrows(
        self, edges: Array, name: str, role: Role, *, thin: bool = False, among: Array | None = None
    ) -> list[Spec]:
        """Their lines and their heads. One whose reverse is `among` the drawn ones bends away."""
        drawn = edges if among is None else among
        paths = [self._path(i, j, 0.12 * drawn[j, i]) for i, j in np.argwhere(edges)]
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
        """A hidden cause has no direction: an arc, with a hollow node on it."""
        paths = [self._path(i, j, 0.3) for i, j in np.argwhere(np.triu(pairs | pairs.T))]
        marker = {"symbol": "circle-open", "size": 13 * self.scale, "line": {"width": 2.5}}
        middles = _joined([each[40:41] for each in paths])
        ring = cloud(middles, name if paths else "", role)
        return [
            self._lines(paths, "", replace(role, dash="dot"), 2),
            ring | {"marker": marker | {"color": role.colour}, "hoverinfo": "skip"},
        ]

    def crosses(self, edges: Array, among: Array) -> Spec:
        spots = [self._path(i, j, 0.12 * among[j, i])[26:27] for i, j in np.argwhere(edges)]
        name, size = "wrong" if spots else "", 13 * self.scale
        return cloud(_joined(spots), name, WRONG, size=size, opacity=1) | {"hoverinfo": "skip"}

    def found(
        self, edges: Array, statuses: Statuses | None, role: Role, among: Array
    ) -> list[Spec]:
        """In red they need no entry in the legend, since the crosses have one."""
        named = role is not WRONG
        solid = replace(role, dash="solid")
        if statuses is None:
            return self.arrows(edges, "right" * (role is CAUSAL), solid, among=among)
        sure, unsure = edges & statuses.confirmed, edges & ~statuses.confirmed
        return [
            *self.arrows(sure, CONFIRMED * named, solid, among=among),
            *self.arrows(
                unsure, UNDECIDED * named, replace(role, dash="6px,4px"), thin=True, among=among
            ),
        ]

    def judged(self, learned: Array, true: Array, statuses: Statuses | None) -> list[Spec]:
        """The same traces whatever the graph, so that they can be the frames of a player."""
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
        x, y = self.places.T
        longest = max(map(len, self.labels))
        if not self.round:
            height = int(np.clip(42 * np.ptp(y) + 120, 420, 1_200))
        roles = [INTERVENTIONAL if node in intervened else TRUTH for node in range(len(x))]
        marker = {
            "size": min(34, height / len(x), height / 7) if self.round else 24,
            "color": [role.solid for role in roles],
            "symbol": ["square" if role is INTERVENTIONAL else "circle" for role in roles],
            "line": {"color": [role.colour for role in roles], "width": 2},
        }
        outwards = np.where(self.round & (y < -0.1), "bottom center", "top center").tolist()
        inside = longest <= 3
        nodes = {
            "type": "scatter",
            "mode": "markers+text",
            "x": floats(x),
            "y": floats(y),
            "text": [plain(label, 16) for label in self.labels],
            "textposition": "middle center" if inside else outwards,
            "textfont": ({"color": "#fff"} if inside else {})
            | ({} if self.round else {"size": 12}),
            "marker": marker if inside else marker | {"size": 14},
            "hovertext": [plain(label, 200) for label in self.labels],
            "hoverinfo": "text",
            "showlegend": False,
            "cliponaxis": False,
        }
        edge = 0.12 * np.ptp(x) + 0.05 + 0.1 * (self.scale < 1) if self.round else 0.8
        # An arc may swing out past the nodes.
        xs, ys = (
            np.concatenate([own, *(each[side] for each in traces)])
            for own, side in ((x, "x"), (y, "y"))
        )
        left, low = (
            min(x.min() - edge, np.nanmin(xs) - 0.1),
            min(min(y.min(), -0.5) - edge, np.nanmin(ys) - 0.1),
        )
        right, high = (
            max(x.max() + edge, np.nanmax(xs) + 0.1),
            max(max(y.max(), 0.5) + edge, np.nanmax(ys) + 0.1),
        )
        across = specs.HIDDEN | {"range": [left, right]}
        up: Spec = specs.HIDDEN | {"range": [low, high]}
        up |= {"scaleanchor": "x"} if self.round else {"range": [y.min() - 0.6, y.max() + 0.8]}
        return plot(
            title,
            alt,
            [*traces, nodes],
            across,
            up,
            height,
            margin=dict.fromkeys("lr", 8 + 3 * min(longest, 17) * (not inside)),
        )

    def _arc(self, start: int, end: int, least_bend: float) -> Array:
        (x, y), (across, up) = self.places[start], self.places[end] - self.places[start]
        if self.round and self.scale < 1 and not least_bend and np.hypot(across, up) < 1.5:
            # Neighbours on a crowded circle leave no room for a head, so their edge loops outside.
            least_bend = 0.6 * np.sign(x * up - y * across)
        return path(self.places, start, end, least_bend)

    def _head(self, points: Array) -> Array:
        """Two points that aim it. It stops short of the node, where others have their tails."""
        short = 0.36 * np.ptp(self.places[:, 0]) / 2 if self.round else 0.7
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
    """With no truth to judge it by."""
    drawing = Drawing(labels, adjacency)
    traces = drawing.found(adjacency, statuses, LEARNED, adjacency)
    traces += drawing.links(statuses.hidden, HIDDEN, PLAIN) if statuses else []
    alt, height = _learned(adjacency, labels, statuses), 300 + 14 * len(labels)
    return drawing.figure("Learned graph", traces, alt, height=height)


def learned_graph(
    learned: Array, true: Array, labels: Sequence[str], statuses: Statuses | None, height: int = 270
) -> Figure:
    drawing, alt = Drawing(labels, true), _learned(learned, labels, statuses)
    return drawing.figure(
        "Learned graph", drawing.judged(learned, true, statuses), alt, height=height
    )


def _learned(adjacency: Array, labels: Sequence[str], statuses: Statuses | None) -> str:
    alt = f"The learned graph: {describe(adjacency, labels)}"
    return f"{alt}. Confirmed: {describe(statuses.confirmed, labels)}" if statuses else alt
