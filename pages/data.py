# Streamlit keeps the last page's global variables, so a visitor's table is only ever in local ones.
from collections.abc import Sequence
from contextlib import suppress

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from crl_core.analysis.analyse_table import QUESTIONS, answer, in_page_words
from crl_core.analysis.example_tables import sample_file
from crl_core.analysis.table_summary import TableSummary, overview
from crl_core.data.files.opening import sheet_names
from crl_core.data.files.table import FileFormat
from crl_ui.backend.errors import JobError
from crl_ui.backend.upload_store import StoredUpload
from crl_ui.layout import safe_text
from crl_ui.layout.frame import PageFrame
from crl_ui.state.controls import view_tabs
from crl_ui.state.navigation import remember_query
from crl_ui.uploads import column_controls, downloads, report, source


def ask(question: str) -> None:
    if own := source.uploaded():
        own.choices["question"] = question
    else:
        st.query_params["question"] = question


def show_reading(used: FileFormat | None, notes: Sequence[str]) -> None:
    """The options for reading the file, and what reading it left out."""
    own = source.uploaded()
    with st.expander(report.READING, expanded=bool(own)):
        if own:
            sheets: list[str] = []
            if own.names[0].lower().endswith(".xlsx"):
                with suppress(JobError):
                    sheets = source.computed(own, sheet_names, doing="Opening it", light=True)
            column_controls.format_controls(own, used, sheets)
        report.notes(notes)


def first_look(table: StoredUpload) -> TableSummary | None:
    condition = table.choices.get("condition")
    keys = None if condition is None else tuple(condition)
    try:
        options = column_controls.read_options(table)
        return source.computed(
            table, overview, options, keys, doing="Reading the table", light=True
        )
    except JobError as error:
        safe_text.notice("error", "This file could not be read.", in_page_words(str(error)))
    show_reading(None, ())
    return None


def introduce_example(question: str) -> None:
    sample = sample_file(question)
    with st.container(horizontal=True, vertical_alignment="center", key="example"):
        st.markdown(f"**Simulated data:** {sample.story}.")
        st.download_button(
            "Download as a template",
            sample.content,
            sample.name,
            "text/csv",
            on_click="ignore",
            type="tertiary",
            icon=":material/download:",
        )


def explain_example(question: str) -> None:
    sample = sample_file(question)
    with st.expander("The world behind this example"):
        changes = (f"# {name}: {change}" for name, change in sample.interventions.items())
        st.code("\n".join([sample.equations, *changes]), language="python")


def analyse(
    page: PageFrame, question: str, card: DeltaGenerator, code_place: DeltaGenerator | None
) -> None:
    own = source.uploaded()
    table = own or source.example(question)
    if not (seen := first_look(table)):
        return
    if own:
        question = own.choices.get("question") or own.results.setdefault("guess", seen.question)
    view_tabs("data", QUESTIONS, question, ask)
    with card:
        asked = column_controls.inquiry(table, seen, question)
    if own:
        safe_text.lines([("side", "Your table.", report.summary(table, seen, asked))])
    else:
        introduce_example(question)
    place, found, problem = st.container(gap="xsmall"), None, in_page_words(seen.problem)
    if asked:
        with place:
            try:
                found = source.computed(table, answer, asked, doing="Learning")
            except JobError as error:
                problem = in_page_words(str(error))
    if not asked or not found:
        safe_text.notice("error", "The table cannot be used like this.", problem)
        show_reading(seen.file_format, seen.notes)
        report.preview(seen, unfolded=True)
        return

    code = downloads.snippet(table.names, seen, asked)
    if code_place:
        code_place.code(code, language="python")
    with place:
        safe_text.notice(found.tone, found.head, found.text)
        if own and (left_out := report.left_out(found.notes)):
            safe_text.lines([("side", "", left_out)])
        report.charts(page, found)
    page.details()
    report.download_buttons(table, asked, found, code)
    report.checks(found)
    show_reading(seen.file_format, found.notes)
    report.preview(seen, unfolded=bool(own))
    if not own:
        explain_example(question)


page = PageFrame()
page.tables = None  # a visitor's results are never put at an address
asked_in_link = st.query_params.get("question", "").strip().lower()
question = asked_in_link if asked_in_link in QUESTIONS else "latents"
remember_query("data", {"question": question})
code_place = page.heading(
    "Bring your own table",
    "It needs a baseline, and conditions in which something was changed. With no truth to score "
    "against, the checks say how far to trust the answer.",
    {} if source.uploaded() else {"question": question},
    "",
)
card, body = page.card_and_body()
with card:
    source.upload_control()
with body:
    analyse(page, question, card, code_place)
