"""Puts charts, verdicts and checks on the page."""

from collections.abc import Callable, Iterable
from copy import deepcopy

import streamlit as st

from crl_core.evaluation.findings import Verdict
from crl_core.plots.plotly_specs import Figure
from crl_core.plots.to_plotly import for_page
from crl_ui.layout import browser_scripts
lazy from crl_core.plots.altair_theme import Chart


def draw_verdict(verdict: Verdict) -> None:
    {"good": st.success, "neutral": st.info, "bad": st.warning}[verdict.tone](verdict.text)


def draw_equations(latex: Iterable[str], key: str) -> None:
    """They flow like words, so that short ones share a line."""
    with st.container(key=key):
        st.markdown(" ".join(rf"$\displaystyle {each}$" for each in latex))


def draw_figure(
    figure: Figure | Chart,
    key: str,
    *,
    large: bool = False,
    on_node: Callable[[int], None] | None = None,
) -> None:
    size = 17 if large else 14
    if not isinstance(figure, Figure):
        with st.container(key=key):
            st.vega_lite_chart(spec=deepcopy(figure.spec(size)), width="stretch")
        return
    clicks = {"on_node_change": lambda: on_node(st.session_state[key]["node"])} if on_node else {}
    spec = for_page(figure, size, clickable=bool(on_node))
    browser_scripts.mount("chart", spec, key, height=int(figure.layout["height"]), **clicks)
