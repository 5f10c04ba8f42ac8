"""Draws the analysis of a table: its summary, charts, checks and downloads."""

from base64 import b64encode
from collections.abc import Callable, Sequence
from pathlib import PurePath
from secrets import token_hex

import streamlit as st

from crl_core.analysis.analyse_table import Analysis, AnalysisRequest, in_page_words
from crl_core.analysis.table_summary import TableSummary, short_name
from crl_core.data.dataset import Dataset
from crl_core.evaluation.wording import joined
from crl_core.formatting import counted
from crl_core.plots import analysis, dataset
from crl_ui.backend.upload_store import StoredUpload
from crl_ui.export import as_csv
from crl_ui.layout import components, safe_text
from crl_ui.layout.checks import draw_checks
from crl_ui.layout.frame import PageFrame
from crl_ui.uploads import downloads
from crl_ui.uploads.source import computed

SIDE_BY_SIDE = 8  # the most variables whose graph shares a row with its changes
CODES = 3  # drawn at a time, which makes one row of panels
CONDITIONS = 5  # drawn at a time, which is as many as have a colour
MOST_NOTES = 300
READING = "How the table was read"


def summary(table: StoredUpload, contents: TableSummary, request: AnalysisRequest | None) -> str:
    files = joined([name[:80] for name in table.names], 3)
    text = (
        f"{files} {'has' if len(table.names) == 1 else 'have'} {counted(contents.rows, 'row')} and "
        f"{counted(len(contents.columns) - bool(contents.origin), 'column')}."
    )
    if request:
        baseline = short_name(request.condition, request.baseline)[:60]
        text += (
            f" The {len(contents.conditions):,} conditions are named by "
            f"“{joined(request.condition, 3)}”, and the baseline is “{baseline}”."
        )
    which = "The first" if contents.origin else "The file"
    return f"{text} {which} was read as {contents.file_format}."


def notes(every: Sequence[str]) -> None:
    shown = [("", "", in_page_words(note)) for note in every[:MOST_NOTES]]
    if rest := every[MOST_NOTES:]:
        shown.append(("", "", f"In Python, data.notes also lists the other {len(rest):,}."))
    safe_text.lines(shown)


def left_out(every: Sequence[str]) -> str:
    """A line for the verdict, with the first two notes on what was left out of the table."""
    if found := [note for note in every if "Left out" in note and not note.endswith(": empty.")]:
        more = f" “{READING}” lists {len(found) - 2:,} more." if found[2:] else ""
        return " ".join(found[:2]) + more
    return ""


def preview(contents: TableSummary, *, unfolded: bool) -> None:
    with st.expander("The first rows, and the conditions", expanded=unfolded):
        safe_text.table(contents.preview)
        if sizes := [
            f"{each.name[:60]} ({counted(each.rows, 'row')})" for each in contents.conditions
        ]:
            safe_text.lines([("", "Conditions:", f"{joined(sizes, 30)}.")])


def charts(page: PageFrame, answer: Analysis) -> None:
    if answer.graph:
        figures = analysis.arrows(answer)
        if len(answer.graph.names) <= SIDE_BY_SIDE:
            page.show(**figures)
        else:
            page.show(learned_graph=figures["learned_graph"])
            page.end_first_screen()
            page.show(targets=figures["targets"])
    elif answer.codes:
        page.show(
            codes=dataset.pairs(
                *_chosen(answer.codes),
                title="The codes, by condition. Drag over a panel to follow its rows.",
            )
        )
        page.end_first_screen()
        page.show(shifts=analysis.shifts(answer.codes))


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


def checks(answer: Analysis) -> None:
    with st.container(border=True, key="checks"):
        st.subheader("The checks", anchor=False)
        draw_checks(sorted(answer.checks, key=lambda check: check.held)[:200])
        if answer.graph and len(edges := answer.graph.edges()):
            safe_text.table(
                edges.round(2)
                .rename(columns={"condition": "decided by"})
                .rename(columns=str.capitalize)
            )


def download_buttons(
    table: StoredUpload, request: AnalysisRequest, answer: Analysis, code: str
) -> None:
    stem, model = PurePath(table.names[0]).stem, answer.graph
    with st.container(horizontal=True):
        if model:
            _download("edges (CSV)", f"{stem}-edges.csv", lambda: as_csv(model.edges()))
        else:
            _download(
                "codes (CSV)",
                f"{stem}-codes.csv",
                lambda: computed(
                    table, downloads.codes_csv, request, doing="Encoding every row", keep=False
                ),
            )
        _download("Python that does the same", f"{stem}-crl.py", code.encode)


def _download(what: str, name: str, make: Callable[[], bytes]) -> None:
    """Sends the file over the visitor's websocket. Streamlit's button would give it a URL."""
    if st.button(f"Download the {what}"):
        components.mount(
            "download", {"name": name, "content": b64encode(make()).decode(), "once": token_hex()}
        )
