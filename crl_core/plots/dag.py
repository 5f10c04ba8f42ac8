"""Draws a graph, in a layout that suits the number of its nodes and the length of their names."""

from collections.abc import Sequence
from dataclasses import replace
from enum import Enum, auto
from functools import cache, partial

import numpy as np

from crl_core.data.arrays import Array
from crl_core.evaluation.graph_recovery import LIKELY_CONFOUNDER, Statuses
from crl_core.learners.graphs.model import CONFIRMED, UNDECIDED
from crl_core.plots import plotly_specs
from crl_core.plots.graph_layout import edge_path, in_columns, on_circle, on_grid, on_two_sides
from crl_core.plots.palette import CAUSAL, INTERVENTIONAL, LEARNED, TRUTH, WRONG, Role
from crl_core.plots.plotly_specs import Figure, Spec, cloud, floats, line, plain, plot

MOST_ON_CIRCLE = 7  # more nodes would leave no room for an arrowhead between neighbours
MOST_ON_GRID = 15  # more nodes are drawn in columns, in a taller chart
MOST_LARGE_NODES = 4
LONGEST_INSIDE = 3  # letters that fit inside a node. A longer name is written beside it.
LINE_LETTERS = 12  # a longer name takes two lines
LETTER_WIDTH = 7  # pixels
NAME_HEIGHT = 36  # pixels, for two lines
TWO_WAY_BEND = 0.12  # keeps the edges A→B and B→A apart
CONFOUNDER_BEND = 0.3  # keeps a confounder's arc clear of an edge between the same nodes
GAP = np.full((1, 2), np.nan)  # plotly breaks a line at this point
PLAIN = Role(TRUTH.colour)


class Layout(Enum):
    CIRCLE = auto()
    GRID = auto()
    TWO_SIDES = auto()
    COLUMNS = auto()


class Drawing:
    """Nodes laid out for the adjacency matrix `shape`. Any edges can be drawn between them."""

    def __init__(self, labels: Sequence[str], shape: Array) -> None:
        count = len(labels)
        self.labels, self.names_inside = labels, max(map(len, labels)) <= LONGEST_INSIDE
        if count <= MOST_ON_CIRCLE:
            self.layout, self.positions = Layout.CIRCLE, on_circle(count)
        elif count > MOST_ON_GRID:
            self.layout, self.positions = Layout.COLUMNS, in_columns(shape)
        elif self.names_inside:
            self.layout, self.positions = Layout.GRID, on_grid(shape)
        else:
            self.layout, self.positions = Layout.TWO_SIDES, on_two_sides(shape)
        # Of lines and arrowheads. Neighbours on one side are close, and their arrow must fit.
        self.scale = {Layout.CIRCLE: 1, Layout.TWO_SIDES: 0.75}.get(self.layout, 0.85)
        self.node_size = 12  # pixels
        if self.names_inside:
            self.node_size = 34 if count <= MOST_LARGE_NODES else 27
        # An animation draws the same edges many times.
        self._path = cache(partial(edge_path, self.positions))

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
            # In pixels, so that the head touches its node at any size of the chart.
            "standoff": self.node_size / 2,
            "color": role.colour,
            "size": [0, self.scale * (17 if thin else 20), 0] * max(1, len(paths)),
            "opacity": 1,
            "line": {"width": 0},
        }
        tips = cloud(heads, "", role) | {"marker": marker, "hoverinfo": "skip"}
        return [self._lines(paths, name, role, 1.8 if thin else 3), tips]

    def links(self, pairs: Array, name: str, role: Role) -> list[Spec]:
        """Draws each confounded pair as a dotted arc, with a hollow node for the confounder."""
        ends = np.argwhere(np.triu(pairs | pairs.T)).tolist()
        paths = [self._confounder_arc(i, j) for i, j in ends]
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
        hidden = [] if statuses is None else self.links(statuses.hidden, LIKELY_CONFOUNDER, LEARNED)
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
        rows = np.ptp(self.positions[:, 1])
        if self.layout is Layout.COLUMNS:
            height = int(np.clip(42 * rows + 120, 420, 1_200))
        elif self.layout is Layout.TWO_SIDES:
            height = max(height, round(NAME_HEIGHT * (rows + 1)) + 130)
        elif self.layout is Layout.GRID:
            height = max(height, 280)
        names = [name_lines(label) for label in self.labels]
        margin = 8.0
        if not self.names_inside:
            widest = LETTER_WIDTH * max(len(each) for lines in names for each in lines)
            margin = 4 + widest if self.layout is Layout.TWO_SIDES else 8 + widest / 3
        data, sides = [*traces, self._nodes(names, intervened)], {"l": margin, "r": margin}
        return plot(title, alt, data, *self._axes(traces, names), height, margin=sides)

    def _nodes(self, names: list[list[str]], intervened: Sequence[int]) -> Spec:
        x, y = self.positions.T
        roles = [INTERVENTIONAL if node in intervened else TRUTH for node in range(len(x))]
        font: Spec = {} if self.layout is Layout.CIRCLE else {"size": 13}
        place: str | list[str] = "top center"
        if self.names_inside:
            place, font = "middle center", {"color": "#fff"}
        elif self.layout is Layout.TWO_SIDES:
            place = np.where(x < 0, "middle left", "middle right").tolist()
        elif self.layout is Layout.CIRCLE:
            place = np.where(y < -0.1, "bottom center", "top center").tolist()
        return {
            "type": "scatter",
            "mode": "markers+text",
            "x": floats(x),
            "y": floats(y),
            "text": ["<br>".join(map(plain, lines)) for lines in names],
            "textposition": place,
            "textfont": font,
            "marker": {
                "size": self.node_size,
                "color": [role.solid for role in roles],
                "symbol": ["square" if role is INTERVENTIONAL else "circle" for role in roles],
                "line": {"color": [role.colour for role in roles], "width": 2},
            },
            "hovertext": [plain(label, 200) for label in self.labels],
            "hoverinfo": "text",
            "showlegend": False,
            "cliponaxis": False,
        }

    def _axes(self, traces: list[Spec], names: list[list[str]]) -> tuple[Spec, Spec]:
        """Hidden axes with room for the nodes, and for arcs that swing out past them."""
        x, y = self.positions.T
        beside, above = {
            Layout.CIRCLE: (0.3, 0.3 if max(map(len, names)) == 1 else 0.5),
            Layout.GRID: (0.25, 0.25),
            Layout.TWO_SIDES: (0.3, 0.45),
            Layout.COLUMNS: (0.8, 0.9),
        }[self.layout]
        all_x = np.concatenate([x, *(trace["x"] for trace in traces)])
        all_y = np.concatenate([y, *(trace["y"] for trace in traces)])
        left = min(x.min() - beside, np.nanmin(all_x) - 0.1)
        right = max(x.max() + beside, np.nanmax(all_x) + 0.1)
        low = min(y.min() - above, np.nanmin(all_y) - 0.1)
        high = max(y.max() + above, np.nanmax(all_y) + 0.1)
        up: Spec = {"range": [low, high]}
        if self.layout is Layout.CIRCLE:
            up = {"range": [min(low, -0.8), max(high, 0.8)], "scaleanchor": "x"}
        return plotly_specs.HIDDEN | {"range": [left, right]}, plotly_specs.HIDDEN | up

    def _confounder_arc(self, start: int, end: int) -> Array:
        """It bends inwards, except on a circle that has no names outside it."""
        middle = self.positions.mean(axis=0)
        arcs = (self._path(start, end, side * CONFOUNDER_BEND) for side in (1, -1))
        choose = max if self.names_inside and self.layout is Layout.CIRCLE else min
        return choose(arcs, key=lambda arc: np.linalg.norm(arc - middle, axis=1).sum().round(6))

    def _head(self, points: Array) -> Array:
        """Two points that aim an arrowhead: about where its base lies, and its node's centre."""
        reach = 0.3 if self.layout in {Layout.CIRCLE, Layout.GRID} else 0.55
        far = np.linalg.norm(points - points[-1], axis=1) >= reach
        return points[[far.sum() - 1, -1]]

    def _lines(self, paths: list[Array], name: str, role: Role, width: float) -> Spec:
        x, y = _joined([each[::8] for each in paths]).T
        return line(x, y, name if paths else "", role, width=width * self.scale, hoverinfo="skip")


def name_lines(name: str) -> list[str]:
    """A name on one or two short lines. A very long one loses its middle, and keeps both ends.

    >>> name_lines("price"), name_lines("blood_pressure")
    (['price'], ['blood_', 'pressure'])
    >>> name_lines("systolic_blood_pressure_day_2")
    ['systolic_bl…', 'essure_day_2']
    """
    if len(name) <= LINE_LETTERS:
        return [name]
    if len(name) > 2 * LINE_LETTERS:
        return [name[: LINE_LETTERS - 1] + "…", name[-LINE_LETTERS:]]
    cuts = range(len(name) - LINE_LETTERS, LINE_LETTERS + 1)
    cut = min(cuts, key=lambda at: (name[at - 1].isalnum(), abs(2 * at - len(name))))
    return [name[:cut], name[cut:]]


def _joined(paths: list[Array]) -> Array:
    """One trace's points, with a gap after each path."""
    return np.vstack([part for each in paths for part in (each, GAP)] or [GAP])


def describe(adjacency: Array, labels: Sequence[str]) -> str:
    edges = np.argwhere(adjacency).tolist()
    return ", ".join(f"{labels[i]} → {labels[j]}" for i, j in edges) or "no arrows"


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
        traces += drawing.links(confounded, "confounder", PLAIN)
        alt += f". A confounder joins {describe(np.triu(confounded), labels).replace('→', 'and')}"
    title = "True graph. Square nodes are intervened on." if len(intervened) else "True graph"
    return drawing.figure(title, traces, alt, intervened=intervened, height=height)


def found_graph(adjacency: Array, labels: Sequence[str], statuses: Statuses | None) -> Figure:
    """A learned graph on its own, for data whose true graph is unknown."""
    drawing = Drawing(labels, adjacency)
    traces = drawing.found(adjacency, statuses, LEARNED, adjacency)
    traces += drawing.links(statuses.hidden, LIKELY_CONFOUNDER, PLAIN) if statuses else []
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
