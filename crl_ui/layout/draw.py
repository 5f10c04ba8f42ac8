"""Puts charts, verdicts and checks on the page."""

from collections.abc import Callable, Iterable
from copy import deepcopy
from dataclasses import dataclass

import streamlit as st

from crl_core.evaluation.findings import Verdict
from crl_core.plots.plotly_specs import Figure
from crl_core.plots.to_plotly import for_page
from crl_ui.layout import browser_scripts
lazy from crl_core.plots.altair_theme import Chart


@dataclass(frozen=True)
class Encoded:
    """A plotly chart as the JSON that the browser gets."""

    spec: bytes
    height: int


type Drawable = Figure | Encoded | Chart


def draw_verdict(verdict: Verdict) -> None:
    {"good": st.success, "neutral": st.info, "bad": st.warning}[verdict.tone](verdict.text)


def draw_equations(latex: Iterable[str], key: str) -> None:
    """They flow like words, so that short ones share a line."""
    with st.container(key=key):
        st.markdown(" ".join(rf"$\displaystyle {each}$" for each in latex))


def encoded(figure: Drawable, *, large: bool, clickable: bool = False) -> Encoded | Chart:
    """Streamlit encodes an Altair chart itself, so that is returned as it is."""
    if not isinstance(figure, Figure):
        return figure
    spec = for_page(figure, _font_size(large=large), clickable=clickable)
    return Encoded(spec, int(figure.layout["height"]))


def draw_figure(
    figure: Drawable,
    key: str,
    *,
    large: bool = False,
    on_node: Callable[[int], None] | None = None,
) -> None:
    chart = encoded(figure, large=large, clickable=bool(on_node))
    if not isinstance(chart, Encoded):
        with st.container(key=key):
            st.vega_lite_chart(spec=deepcopy(chart.spec(_font_size(large=large))), width="stretch")
        return
    clicks = {"on_node_change": lambda: on_node(st.session_state[key]["node"])} if on_node else {}
    browser_scripts.mount("chart", chart.spec, key, height=chart.height, **clicks)


def _font_size(*, large: bool) -> int:
    return 17 if large else 14
