"""Puts charts, verdicts and checks on the page."""

from copy import deepcopy
from itertools import groupby
from typing import TYPE_CHECKING

import streamlit as st

from crl_core.experiments.result import Claims, Verdict
from crl_core.plots.charts import Figure
from crl_core.plots.figures import for_page

if TYPE_CHECKING:  # most pages never need Altair, which is slow to import
    from crl_core.plots.grammar import Chart


def draw_verdict(verdict: Verdict) -> None:
    {"good": st.success, "neutral": st.info, "bad": st.warning}[verdict.tone](verdict.text)


def draw_claims(claims: Claims) -> None:
    marks = {True: ":green[**✓**]", False: ":red[**✗ Failed:**]"}
    checks = [
        f"{marks[held]} **{'; '.join(dict.fromkeys(each.check for each in alike))}.** {text}"
        for (held, text), alike in groupby(claims.checks, lambda check: check[1:])
    ]
    table = claims.shown()
    cells = [list(table.columns), ["---"] * table.shape[1], *table.to_numpy().tolist()]
    rows = [f"| {' | '.join(row)} |" for row in cells]
    with st.container(border=True, key="checks"):
        st.subheader("What a researcher could have known", anchor=False)
        st.markdown(claims.sentence)
        left, right = st.columns([3, 2], gap="medium")
        left.markdown("  \n".join(checks))
        if len(table):
            right.markdown("\n".join(rows))


def draw_figure(figure: "Figure | Chart", key: str, *, large: bool = False) -> None:
    size = 17 if large else 14
    if not isinstance(figure, Figure):
        with st.container(key=key):
            st.vega_lite_chart(spec=deepcopy(figure.spec(size)), width="stretch")
        return
    # Only Fullscreen is left, since “Share” saves figures.
    removed = ["zoom", "pan", "zoomIn", "zoomOut", "autoScale", "resetScale", "toImage"]
    removed += ["orbitRotation", "tableRotation", "resetCameraLastSave3d"]
    config = {"displaylogo": False, "modeBarButtonsToRemove": removed}
    st.plotly_chart(for_page(figure, size), key=key, alt=figure.alt, config=config)
