"""Puts figures and readings on the page."""

import plotly.graph_objects as go
import streamlit as st

from crl_ui.charts import Figure, Reading, Spec


def draw_reading(reading: Reading) -> None:
    {"good": st.success, "neutral": st.info, "bad": st.warning}[reading.tone](reading.text)


def draw_figure(figure: Figure, key: str, *, large: bool = False) -> None:
    size = 20 if large else 14
    font = {"size": size}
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
        "legend": {
            "orientation": "h",
            "x": 0,
            "y": 1,
            "yanchor": "bottom",
            "font": font,
            "itemsizing": "constant",
            "bgcolor": "rgba(0,0,0,0)",
        },
    }
    named = any(trace.get("showlegend", trace["type"] == "bar") for trace in figure.data)
    layout["showlegend"] = figure.layout.get("showlegend", named)
    if layout["showlegend"] and "legend" not in figure.layout:
        layout["margin"]["t"] += 1.7 * size
    for name, value in figure.layout.items():
        if name.startswith(("xaxis", "yaxis")):
            layout[name] = value | {
                "tickfont": font,
                "title": value.get("title", {}) | {"font": font},
            }
        else:
            layout[name] = layout[name] | value if name in {"legend", "margin"} else value
    if large:
        layout["height"] = round(1.25 * layout["height"])
    spec = {"data": figure.data, "layout": layout, "frames": figure.frames}
    config = {
        "displaylogo": False,
        "modeBarButtonsToRemove": ["zoomIn2d", "zoomOut2d", "autoScale2d", "pan2d"],
        "toImageButtonOptions": {"format": "svg", "filename": key},
    }
    # Validation would triple the cost of a chart, so the tests do it instead.
    st.plotly_chart(go.Figure(spec, _validate=False), key=key, alt=figure.alt, config=config)
