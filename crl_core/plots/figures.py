"""Turns our specs into plotly figures: one for a page, or several in a row for a notebook."""

from base64 import b64encode
from collections.abc import Sequence
from textwrap import wrap
from typing import Any, cast

import numpy as np
import plotly.graph_objects as go

from crl_core.plots import player
from crl_core.plots.charts import Figure, Spec, plain

PLAYER, AXIS = 38, 48  # pixels
GAP = 0.07  # between panels, as a share of the width


def for_page(figure: Figure, size: int = 14) -> go.Figure:
    # A stray drag should not zoom, in front of a class.
    layout: Spec = {"dragmode": False} | _layout(figure, size)
    layout["meta"] = layout.get("meta", {}) | {"height": layout["height"]}
    if figure.frames:
        layout["meta"] |= player.for_browser(figure.frames)
    if figure.frames and not figure.frames.follows:  # room for the controls
        layout["margin"]["b"] += PLAYER + AXIS
        layout["legend"]["y"] = PLAYER / layout["height"]
    return _Finished(_packed({"data": figure.data, "layout": layout}))


class _Finished(go.Figure):  # type: ignore[misc]
    """Only hands over its spec, which the tests validate. Real ones cost half a page's time."""

    def __init__(self, spec: Spec) -> None:
        self.__dict__["spec"] = spec

    def to_dict(self) -> Spec:
        return cast("Spec", self.__dict__["spec"])


def _packed(value: Any) -> Any:
    """With its arrays of numbers as plotly.js's typed arrays."""
    if isinstance(value, dict):
        return {key: part if key == "range" else _packed(part) for key, part in value.items()}
    if isinstance(value, list | tuple) and value and not isinstance(value[0], str | float | int):
        return [*map(_packed, value)]
    if not isinstance(value, np.ndarray):
        return value
    if not value.size or value.dtype.kind not in "fiu":
        return value.tolist()
    numbers = np.ascontiguousarray(value, "f4" if value.dtype == np.float32 else "f8")
    packed = {"dtype": numbers.dtype.str[1:], "bdata": b64encode(numbers.data).decode()}
    return packed | ({"shape": str(value.shape)[1:-1]} if value.ndim > 1 else {})


def for_notebook(figures: Sequence[Figure], caption: str = "") -> go.Figure:
    figure = figures[0] if len(figures) == 1 else _side_by_side(figures)
    layout = _layout(figure, 14)
    layout["template"] = "plotly_white"
    if caption:
        lines = [plain(line, 200) for line in wrap(caption, 105)]
        layout["title"] |= {"subtitle": {"text": "<br>".join(lines), "font": {"size": 14}}}
        layout["title"]["text"] = layout["title"]["text"] or " "
    above = 20 * len(lines) + 12 if caption else 0
    layout["margin"]["t"] += above + 12
    layout["title"]["pad"]["t"] = 18
    layout["height"] = max(layout["height"], 340) + above
    changes = figure.frames.changes if figure.frames else {}
    layout |= player.plotly_controls(figure.frames) if figure.frames else {}
    frames = [{"name": name, "data": data} for name, data in changes.items()]
    return go.Figure({"data": figure.data, "layout": layout, "frames": frames})


def _side_by_side(figures: Sequence[Figure]) -> Figure:
    if busy := [each.title for each in figures if each.frames or "xaxis2" in each.layout]:
        raise ValueError(f"“{busy[0]}” plays, so plot it on its own")
    width = (1 - GAP * (len(figures) - 1)) / len(figures)
    height = max(figure.layout["height"] for figure in figures)
    layout: Spec = {"height": height, "annotations": [], "shapes": []}
    traces: list[Spec] = []
    for index, figure in enumerate(figures):
        left, n = index * (width + GAP), str(index + 1) if index else ""
        domain = [left, min(left + width, 1)]
        if figure.is_3d:
            layout["scene"], place = figure.layout["scene"] | {"domain": {"x": domain}}, {}
        else:
            x, y, place = (
                figure.layout["xaxis"],
                figure.layout["yaxis"],
                {"xaxis": f"x{n}", "yaxis": f"y{n}"},
            )
            layout[f"xaxis{n}"] = x | {"domain": domain, "anchor": f"y{n}"}
            layout[f"yaxis{n}"] = y | dict.fromkeys(
                {"anchor", *y.keys() & {"scaleanchor"}}, f"x{n}"
            )
        shapes = figure.layout.get("shapes", [])
        layout["shapes"] += [shape | {"xref": f"x{n}", "yref": f"y{n}"} for shape in shapes]
        layout["annotations"].append(
            {"text": f"<b>{figure.title}</b>", "showarrow": False, "xref": "paper", "yref": "paper"}
            | {"x": left, "xanchor": "left", "y": 1, "yanchor": "bottom"}
        )
        for trace in figure.data:
            is_new = all(other.get("name") != trace.get("name") for other in traces)
            shown = (
                is_new and trace.get("showlegend", False) and figure.layout.get("showlegend", True)
            )
            traces.append(trace | place | {"showlegend": shown, "legendgroup": trace.get("name")})
    return Figure("", " ".join(figure.alt for figure in figures), traces, layout)


def _layout(figure: Figure, size: int) -> Spec:
    font = {"size": size}
    has_clouds = any(trace.get("mode") == "markers" for trace in figure.data)
    layout: Spec = {
        "template": {"layout": {"font": font}},
        "font": font,
        "title": {
            "text": figure.title,
            "font": {"size": size + 2},
            "x": 0,
            "xref": "container",
            "y": 1,
            "yanchor": "top",
            "pad": {"t": 6, "l": 2},
        },
        "margin": {"l": 8, "r": 12, "t": 2.2 * size + 4, "b": 8},
        "showlegend": any(trace.get("showlegend", trace["type"] == "bar") for trace in figure.data),
        # At the bottom, where it can wrap on a narrow screen without running into the title.
        "legend": {
            "orientation": "h",
            "x": 0.5,
            "xanchor": "center",
            "xref": "container",
            "y": 0,
            "yanchor": "bottom",
            "yref": "container",
            "font": font,
            "itemsizing": "constant" if has_clouds else "trace",
            "bgcolor": "rgba(0,0,0,0)",
        },
    }
    for name, value in figure.layout.items():
        is_axis = name.startswith(("xaxis", "yaxis"))
        layout[name] = (
            {"tickfont": font} | value | {"title": value.get("title", {}) | {"font": font}}
            if is_axis
            else layout[name] | value
            if name == "margin"
            else value
        )
    return layout
