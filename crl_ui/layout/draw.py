"""Puts figures and readings on the page."""

import plotly.graph_objects as go
import streamlit as st

from crl_ui.charts import Figure, Reading, Spec


def draw_reading(reading: Reading) -> None:
    {"good": st.success, "neutral": st.info, "bad": st.warning}[reading.tone](reading.text)


def draw_figure(figure: Figure, key: str, *, large: bool = False) -> None:
    spec = {
        "data": figure.data,
        "layout": _layout(figure, 18 if large else 14),
        "frames": figure.frames,
    }
    config = {
        "displaylogo": False,
        "modeBarButtonsToRemove": ["zoomIn2d", "zoomOut2d", "autoScale2d", "pan2d"],
        "toImageButtonOptions": {"format": "svg", "filename": key},
    }
    # Validation would triple the cost of a chart, so the tests do it instead.
    st.plotly_chart(go.Figure(spec, _validate=False), key=key, alt=figure.alt, config=config)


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
            value | {"tickfont": font, "title": value.get("title", {}) | {"font": font}}
            if is_axis
            else value
        )
    return layout
