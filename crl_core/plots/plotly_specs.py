"""The parts of a plotly chart, as plain dicts. These cost far less than plotly's own objects."""

import html
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from crl_core.data.arrays import Array
from crl_core.formatting import subscript
from crl_core.plots.palette import LEARNED, TRUTH, Role

Spec = dict[str, Any]
_SINGLE = np.finfo(np.float32)
_SMALLEST_SINGLE, _LARGEST_SINGLE = float(_SINGLE.tiny) / float(_SINGLE.eps), float(_SINGLE.max)
_BUILT_IN_PROPERTIES = {
    "constructor",
    "hasOwnProperty",
    "isPrototypeOf",
    "propertyIsEnumerable",
    "toLocaleString",
    "toString",
    "valueOf",
}


@dataclass(frozen=True)
class Frames:
    """The frames of an animation; see `to_plotly.animated`."""

    prefix: str
    changes: dict[str, list[Spec]]
    start: int
    pace: int  # milliseconds
    follows: bool


@dataclass(frozen=True)
class Figure:
    """A plotly chart, with its title and its alt text for screen readers."""

    title: str
    alt: str
    data: list[Spec]
    layout: Spec
    frames: Frames | None = None

    @property
    def is_3d(self) -> bool:
        return "scene" in self.layout

    def titled(self, title: str) -> Figure:
        return replace(self, title=title)

    def styled(self, **layout: Any) -> Figure:
        return replace(self, layout=self.layout | layout)


def names(letter: str, count: int) -> list[str]:
    return [subscript(letter, index) for index in range(count)]


def plain(text: object, most: int = 40) -> str:
    """Shortens and escapes a user's text, which plotly would read as HTML or as a formula."""
    short = str(text)
    if len(short) > most:
        short = short[:most] + "…"
    return html.escape(short, quote=False).replace("$", "&#36;")


def distinct_labels(labels: Iterable[object]) -> list[str]:
    """Like `plain`, with zero-width spaces added so that shortened labels stay distinct."""
    return [as_key(plain(label)) + "\u200b" * index for index, label in enumerate(labels)]


def as_key(label: str) -> str:
    """Adds a zero-width space to a label that is the name of a built-in JavaScript property.

    Both chart libraries look labels up in JavaScript objects, and would find that property.
    """
    return f"{label}\u200b" if label.startswith("__") or label in _BUILT_IN_PROPERTIES else label


def floats(values: ArrayLike) -> Array:
    """The values in single precision, which halves a chart's size, if they fit in its range."""
    array = np.asarray(values, float)
    largest = float(np.fmax.reduce(np.abs(array), axis=None, initial=0))  # this skips NaN
    if largest == np.inf:
        largest = np.abs(array[np.isfinite(array)]).max(initial=0)
    fits = not largest or _SMALLEST_SINGLE < largest < _LARGEST_SINGLE
    return np.ascontiguousarray(array, np.float32 if fits else np.float64)


def axis(title: str, **options: Any) -> Spec:
    return {
        "title": {"text": title, "standoff": 10},
        "zeroline": False,
        "automargin": True,
    } | options


def log_axis(title: str, **options: Any) -> Spec:
    return axis(title, type="log", exponentformat="power", minorloglabels="complete", **options)


HIDDEN = {"visible": False, "fixedrange": True}


def plot(
    title: str, alt: str, data: Sequence[Spec], x: Spec, y: Spec, height: int = 300, **layout: Any
) -> Figure:
    return Figure(title, alt, list(data), {"xaxis": x, "yaxis": y, "height": height} | layout)


def _scatter(x: ArrayLike, y: ArrayLike, name: str, mode: str, **options: Any) -> Spec:
    return {
        "type": "scatter",
        "x": floats(x),
        "y": floats(y),
        "name": name,
        "mode": mode,
        "showlegend": bool(name),
    } | options


def line(
    x: ArrayLike,
    y: ArrayLike,
    name: str,
    role: Role,
    *,
    markers: bool = False,
    width: float = 3,
    **options: Any,
) -> Spec:
    stroke = {"color": role.colour, "dash": role.dash, "width": width}
    marker = {"symbol": role.symbol, "size": 9}
    return _scatter(
        x, y, name, "lines+markers" if markers else "lines", line=stroke, marker=marker, **options
    )


def band(x: Array, samples: Array, name: str, role: Role) -> list[Spec]:
    """The median of `(runs, len(x))` samples, on a band from their 10th to 90th percentile."""
    kept = np.unique(np.linspace(0, len(x) - 1, 250).round().astype(int))
    x, (low, median, high) = x[kept], np.quantile(samples[:, kept], [0.1, 0.5, 0.9], axis=0)
    area = _scatter(
        np.r_[x, x[::-1]],
        np.r_[low, high[::-1]],
        f"{name}, 10th to 90th percentile",
        "none",
        fill="toself",
        fillcolor=role.faded(0.17),
        showlegend=False,
        hoverinfo="skip",
    )
    return [area, line(x, median, name, role)]


def cloud(
    points: Array, name: str, role: Role, *, size: float = 5, opacity: float = 0.65, **options: Any
) -> Spec:
    """Points in two or three dimensions."""
    marker = {"color": role.faded(opacity), "symbol": role.symbol, "size": size}
    trace = _scatter(points[:, 0], points[:, 1], name, "markers", marker=marker, hoverinfo="none")
    if points.shape[1] == 3:
        trace |= {"type": "scatter3d", "z": floats(points[:, 2])}
    return trace | options


def bars(
    labels: Sequence[str], values: ArrayLike, name: str, role: Role, digits: str = ".2f"
) -> Spec:
    marker = {
        "color": role.colour,
        "pattern": {
            "shape": "" if role.dash == "solid" else "/",
            "solidity": 0.15,
            "fgcolor": "white",
            "bgcolor": role.colour,
        },
    }
    return {
        "type": "bar",
        "x": list(labels),
        "y": floats(values),
        "name": name,
        "marker": marker,
        "texttemplate": f"%{{y:{digits}}}",
        "textposition": "outside",
        "cliponaxis": False,
    }


def heat(
    values: ArrayLike,
    name: str,
    role: Role,
    *,
    top: float = 1.0,
    depth: float = 0.95,
    **options: Any,
) -> Spec:
    scale = [[0, role.faded(0.05)], [1, role.faded(depth)]]
    return {
        "type": "heatmap",
        "z": floats(values),
        "name": name,
        "colorscale": scale,
        "zmin": 0,
        "zmax": top,
        "showscale": False,
    } | options


def matrix(
    title: str,
    values: Array,
    rows: Sequence[str],
    columns: Sequence[str],
    x: str,
    y: str,
    *,
    marked: Array | None = None,
    role: Role = LEARNED,
    height: int = 270,
) -> Figure:
    """Values from 0 to 1, with a frame around the `marked` cells."""
    text: Spec = {"texttemplate": "%{z:.2f}"} if len(columns) <= 11 else {}
    if len(columns) > 6:  # the numbers are small or hidden, so add a colour bar
        text |= {"showscale": True, "colorbar": {"thickness": 9, "xpad": 3, "dtick": 0.5}}
        height = max(height, 100 + 24 * min(len(rows), 11))
    trace = heat(
        values, title, role, depth=0.7, x=list(columns), y=list(rows), xgap=2, ygap=2, **text
    )
    frames = [
        {
            "type": "rect",
            "x0": column - 0.47,
            "x1": column + 0.47,
            "y0": row - 0.47,
            "y1": row + 0.47,
            "line": {"color": TRUTH.colour, "width": 2},
        }
        for row, column in ([] if marked is None else np.argwhere(marked).tolist())
    ]
    bare: Spec = {"showgrid": False, "type": "category"}
    if 10 < len(columns) <= 20:  # plotly would label only every other one
        bare |= {"dtick": 1, "tickfont": {"size": 12}}
    alt = f"{title}: a heatmap of {y} against {x}"
    return plot(
        title,
        alt,
        [trace],
        axis(x, **bare),
        axis(y, autorange="reversed", **bare),
        height,
        shapes=frames,
    )
