import streamlit as st

from crl_core.experiments.inquiry import QUESTIONS, answer, in_page_words
from crl_core.experiments.overview import overview
from crl_core.experiments.samples import sample_file
from crl_ui.backend.errors import JobError
from crl_ui.layout import plain
from crl_ui.layout.canvas import Canvas
from crl_ui.state.controls import view_tabs
from crl_ui.state.navigation import remember_query
from crl_ui.uploads import picking, report, source, takeaway

page = Canvas()
page.tables = None  # a visitor's results are never put at an address
asked_in_link = st.query_params.get("question", "").strip().lower()
question = asked_in_link if asked_in_link in QUESTIONS else "latents"
own = source.uploaded()
table = own or source.example(question)
query = {} if own else {"question": question}
remember_query("data", {"question": question})
code_place = page.heading(
    "Bring your own table",
    "It needs a baseline, and conditions in which something was changed. With no truth to score "
    "against, the checks say how far to trust the answer.",
    query,
    "",
)
card, body = page.card_and_body()
with card:
    source.upload_control()


def ask(question: str) -> None:
    if own:
        own.choices["question"] = question
    else:
        st.query_params["question"] = question


with body:
    try:
        condition = table.choices.get("condition")
        seen = source.computed(
            table,
            overview,
            None if condition is None else tuple(condition),
            doing="Reading the table",
            light=True,
        )
    except JobError as error:
        plain.notice("error", "This file could not be read.", str(error))
        st.stop()
    if own:
        question = own.choices.get("question") or own.results.setdefault("guess", seen.question)
    view_tabs("data", QUESTIONS, question, ask)
    with card:
        asked = picking.inquiry(table, seen, question)
    if own:
        plain.lines([("side", "Your table.", report.summary(table, seen, asked))])
    else:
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
    place, found, problem = st.container(gap="xsmall"), None, in_page_words(seen.problem)
    if asked:
        with place:
            try:
                found = source.computed(table, answer, asked, doing="Learning")
            except JobError as error:
                problem = in_page_words(str(error))
    if not asked or not found:
        plain.notice("error", "The table cannot be used like this.", problem)
        report.preview(seen, unfolded=True)
        st.stop()

    code = takeaway.snippet(table.name, seen, asked)
    if code_place:
        code_place.code(code, language="python")
    with place:
        plain.notice(found.tone, found.head, found.text)
        report.charts(page, found)
    page.details()
    report.downloads(table, asked, found, code)
    report.checks(found)
    report.preview(seen, unfolded=bool(own))
    if not own:
        with st.expander("The world behind this example"):
            changes = (f"# {name}: {change}" for name, change in sample.interventions.items())
            st.code("\n".join([sample.equations, *changes]), language="python")
