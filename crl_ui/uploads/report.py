"""Draws the answer about a table."""

from base64 import b64encode
from collections.abc import Callable
from pathlib import PurePath
from secrets import token_hex

import streamlit as st

from crl_core.data.dataset import Dataset
from crl_core.experiments.inquiry import Answer, Inquiry
from crl_core.experiments.overview import Overview, short_name
from crl_core.experiments.wording import joined
from crl_core.learners.checks import counted
from crl_core.plots import answers, columns
from crl_ui.backend.shelf import Table
from crl_ui.export import as_csv
from crl_ui.layout import browser, plain
from crl_ui.layout.canvas import Canvas
from crl_ui.layout.draw import draw_checks
from crl_ui.uploads import takeaway
from crl_ui.uploads.source import computed

SIDE_BY_SIDE = 8  # the most variables whose graph shares a row with its changes
CODES, CONDITIONS = 3, 5  # that are drawn at a time


def summary(table: Table, seen: Overview, asked: Inquiry | None) -> str:
    text = (
        f"{table.name[:80]} has {counted(seen.rows, 'row')} and "
        f"{counted(len(seen.columns), 'column')}."
    )
    if asked:
        baseline = short_name(asked.condition, asked.baseline)[:60]
        text += (
            f" Its {len(seen.conditions):,} conditions are by {joined(asked.condition, 3)}, with "
            f"{baseline} as the baseline."
        )
    return text


def preview(seen: Overview, *, unfolded: bool) -> None:
    with st.expander("The first rows, and the conditions", expanded=unfolded):
        plain.table(seen.preview)
        notes = [
            (
                "",
                "Conditions:",
                joined(
                    [f"{each.name[:60]} ({counted(each.rows, 'row')})" for each in seen.conditions],
                    30,
                )
                + ".",
            )
        ] * bool(seen.conditions)
        unfit = [
            f"{name[:60]} ({why})" for name, why in seen.unfit.items() if name not in seen.condition
        ]
        notes += [("", "Not taken for variables:", joined(unfit, 30) + ".")] * bool(unfit)
        plain.lines(notes)


def charts(page: Canvas, answer: Answer) -> None:
    if answer.graph:
        figures = answers.arrows(answer)
        if len(answer.graph.names) <= SIDE_BY_SIDE:
            page.show(**figures)
        else:
            page.show(learned_graph=figures["learned_graph"])
            page.details()
            page.show(targets=figures["targets"])
    elif answer.codes:
        page.show(
            codes=columns.pairs(
                *_chosen(answer.codes),
                title="The codes, by condition. Drag over a panel to follow its rows.",
            )
        )
        page.details()
        page.show(shifts=answers.shifts(answer.codes))


def _chosen(codes: Dataset) -> tuple[Dataset, list[str]]:
    names, conditions = codes.names, list(codes.conditions)
    with st.container(horizontal=True):
        if len(names) > CODES:
            names = st.multiselect("Codes drawn", names, names[:CODES], max_selections=CODES)
        if len(conditions) > CONDITIONS:
            conditions = st.multiselect(
                "Conditions drawn", conditions, conditions[:CONDITIONS], max_selections=CONDITIONS
            )
    return codes.only(conditions), names


def checks(answer: Answer) -> None:
    with st.container(border=True, key="checks"):
        st.subheader("The checks", anchor=False)
        draw_checks(sorted(answer.checks, key=lambda check: check.held)[:200])
        if answer.graph and len(edges := answer.graph.edges()):
            plain.table(
                edges.round(2)
                .rename(columns={"condition": "decided by"})
                .rename(columns=str.capitalize)
            )


def downloads(table: Table, asked: Inquiry, answer: Answer, code: str) -> None:
    stem, model = PurePath(table.name).stem, answer.graph
    with st.container(horizontal=True):
        if model:
            _download("edges (CSV)", f"{stem}-edges.csv", lambda: as_csv(model.edges()))
        else:
            _download(
                "codes (CSV)",
                f"{stem}-codes.csv",
                lambda: computed(
                    table, takeaway.codes_csv, asked, doing="Encoding every row", keep=False
                ),
            )
        _download("Python that does the same", f"{stem}-crl.py", code.encode)


def _download(what: str, name: str, make: Callable[[], bytes]) -> None:
    """Over the visitor's own connection. Streamlit's button would give the file an address."""
    if st.button(f"Download the {what}"):
        browser.mount(
            "download", {"name": name, "content": b64encode(make()).decode(), "once": token_hex()}
        )
