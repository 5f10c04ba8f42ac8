# Streamlit keeps the last page's global variables, so a visitor's table is only ever in local ones.
from collections.abc import Sequence
from contextlib import suppress

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from crl_core.analysis.analyse_table import analyse_table, in_page_words
from crl_core.analysis.example_tables import example_table
from crl_core.analysis.findings import QUESTIONS
from crl_core.analysis.table_summary import TableSummary, summarise_table
from crl_core.data.files.opening import sheet_names
from crl_core.data.files.table import FileFormat
from crl_ui.backend.errors import JobError
from crl_ui.backend.upload_store import StoredUpload
from crl_ui.layout import safe_text
from crl_ui.layout.frame import PageFrame
from crl_ui.state.controls import view_tabs
from crl_ui.state.navigation import presenting, remember_query
from crl_ui.uploads import column_controls, current_table, downloads, report, what_if


def choose_question(question: str) -> None:
    if upload := current_table.uploaded():
        upload.choices["question"] = question
    else:
        st.query_params["question"] = question


def show_reading(used: FileFormat | None, notes: Sequence[str]) -> None:
    """The options for reading the file, and what reading it left out."""
    st.subheader(report.READING, anchor=False)
    if upload := current_table.uploaded():
        sheets: list[str] = []
        if upload.names[0].lower().endswith(".xlsx"):
            with suppress(JobError):
                sheets = current_table.computed(upload, sheet_names, doing="Opening it", light=True)
        column_controls.format_controls(upload, used, sheets)
    report.notes(notes)


def read_summary(table: StoredUpload) -> TableSummary | None:
    condition = table.choices.get("condition")
    keys = None if condition is None else tuple(condition)
    try:
        options = column_controls.read_options(table)
        return current_table.computed(
            table, summarise_table, options, keys, doing="Reading the table", light=True
        )
    except JobError as error:
        safe_text.notice("error", "This file could not be read.", in_page_words(str(error)))
    show_reading(None, ())
    return None


def introduce_example(question: str) -> None:
    sample = example_table(question)
    if presenting():  # the charts need the room
        st.caption(f"Simulated data: {sample.story}.")
        return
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
    sample = example_table(question)
    st.subheader("The equations behind this example", anchor=False)
    changes = (f"# {name}: {change}" for name, change in sample.interventions.items())
    st.code("\n".join([sample.equations, *changes]), language="python")
    if sample.measurement:
        st.caption(sample.measurement)


def analyse(
    page: PageFrame, question: str, card: DeltaGenerator, code_slot: DeltaGenerator | None
) -> None:
    upload = current_table.uploaded()
    table = upload or current_table.example(question)
    if not (summary := read_summary(table)):
        return
    if upload:
        # The first guess is kept, so that choosing other columns does not switch the tab.
        guess = upload.results.setdefault("guess", summary.question)
        question = upload.choices.get("question") or guess
    view_tabs("data", QUESTIONS, question, choose_question)
    with card:
        request = column_controls.analysis_request(table, summary, question)
    if upload:
        safe_text.lines([("side", "Your table.", report.summary(table, summary, request))])
    else:
        introduce_example(question)
    result_slot = st.container(gap="xsmall")
    analysis, problem = None, in_page_words(summary.problem)
    if request:
        with result_slot:
            try:
                analysis = current_table.computed(table, analyse_table, request, doing="Learning")
            except JobError as error:
                problem = in_page_words(str(error))
    if not request or not analysis:
        safe_text.notice("error", "The table cannot be analysed with these settings.", problem)
        show_reading(summary.file_format, summary.notes)
        report.preview(summary)
        return

    code = downloads.snippet(table.names, summary, request)
    if code_slot:
        code_slot.code(code, language="python")
    with result_slot:
        safe_text.notice(analysis.tone, analysis.head, analysis.text)
        if upload and (left_out := report.left_out(analysis)):
            safe_text.lines([("side", "", left_out)])
        report.model_choice(analysis)
        report.first_charts(page, analysis)
    page.end_first_screen()
    what_if.section(page, table, analysis)
    if fold := page.details():
        with fold:
            report.download_buttons(table, request, analysis, code)
            report.checks(analysis)
            report.other_charts(page, analysis)
            show_reading(summary.file_format, analysis.notes)
            report.preview(summary)
            if not upload:
                explain_example(question)


page = PageFrame()
page.tables = None  # the CSV button would put a visitor's results at a URL
asked_in_link = st.query_params.get("question", "").strip().lower()
question = asked_in_link if asked_in_link in QUESTIONS else "latents"
remember_query("data", {"question": question})
code_slot = page.heading(
    "Find the causes in your own table",
    "Upload a table in which some rows had an intervention, such as a treatment, and some did "
    "not. The learner looks for latents, the hidden causes of your columns, or for which column "
    "causes which.",
    {} if current_table.uploaded() else {"question": question},
    "",
)
card, body = page.card_and_body()
with card:
    current_table.upload_control()
with body:
    analyse(page, question, card, code_slot)
