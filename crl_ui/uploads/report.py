"""Draws the analysis of a table: its summary, charts, checks and downloads."""

from base64 import b64encode
from collections.abc import Callable, Sequence
from pathlib import PurePath
from secrets import token_hex

import streamlit as st

from crl_core.analysis.analyse_table import Analysis, AnalysisRequest, arrows_table, loadings_table
from crl_core.analysis.findings import confirmation_caveat
from crl_core.analysis.table_summary import TableSummary, short_name
from crl_core.data.dataset import Dataset
from crl_core.evaluation.wording import joined
from crl_core.formatting import counted
from crl_core.plots import analysis, dataset
from crl_core.plots.plotly_specs import Figure
from crl_ui.backend.upload_store import StoredUpload
from crl_ui.export import as_csv
from crl_ui.layout import browser_scripts, safe_text
from crl_ui.layout.checks import draw_checks
from crl_ui.layout.frame import PageFrame
from crl_ui.state.navigation import presenting
from crl_ui.uploads import downloads
from crl_ui.uploads.current_table import computed

SIDE_BY_SIDE = 8  # the most variables, and conditions, whose table of changes fits beside the graph
CODES = 3  # drawn at a time, which makes one row of panels
CONDITIONS = 5  # drawn at a time, which is as many as have a colour
MOST_NOTES = 300
READING = "How the table was read"
SIGN_AND_STRENGTH = (
    "The sign says whether the effect rises with its cause, falls, or does both (“mixed”). The "
    "strength is the spread that the cause gives the effect, as a share of the effect's standard "
    "deviation."
)


def summary(table: StoredUpload, contents: TableSummary, request: AnalysisRequest | None) -> str:
    files = joined([name[:80] for name in table.names], 3)
    text = (
        f"{files} {'has' if len(table.names) == 1 else 'have'} {counted(contents.rows, 'row')} and "
        f"{counted(len(contents.columns) - bool(contents.origin), 'column')}."
    )
    if request:
        baseline = short_name(request.condition, request.baseline)[:60]
        text += (
            f" “{joined(request.condition, 3)}” splits the rows into {len(contents.conditions):,} "
            f"conditions, and the baseline is “{baseline}”."
        )
    return text


def notes(every: Sequence[str]) -> None:
    shown = [("", "", note) for note in every[:MOST_NOTES]]
    if rest := every[MOST_NOTES:]:
        shown.append(("", "", f"There is no room here for {counted(len(rest), 'more note')}."))
    safe_text.lines(shown)


def left_out(answer: Analysis) -> str:
    """A line to go beside the verdict: the rows that were not used, and the first other losses."""
    losses = [note for note in answer.notes if note.is_a_loss]
    more = [f"“Details” lists {len(losses) - 2:,} more."] if losses[2:] else []
    return " ".join([*answer.unused_rows, *losses[:2], *more])


def preview(contents: TableSummary) -> None:
    st.subheader("The first rows", anchor=False)
    safe_text.table(contents.preview)
    if sizes := [f"{each.name[:60]} ({counted(each.rows, 'row')})" for each in contents.conditions]:
        safe_text.lines([("", "Conditions:", f"{joined(sizes, 30)}.")])


def first_charts(page: PageFrame, answer: Analysis) -> None:
    if answer.graph:
        figures = _graph_charts(answer)[0]
        caption = "An arrow runs from a cause to its effect."
        if "targets" in figures:
            figures["targets"] = figures["targets"].styled(height=analysis.HEIGHT)
            caption += " A mechanism is the rule by which a variable depends on its causes."
    else:
        figures, caption = analysis.clouds(answer), "Each point is one row of the table."
        if answer.codes:
            figures["loadings"] = analysis.loadings(answer)
            if presenting():  # three charts with large labels do not fit a projector
                del figures["observed"]
            caption += (
                " A code is an estimate of one latent. A loading is the average change in a column "
                "when that code alone rises by one standard deviation. It is measured in the "
                "column's own standard deviations. A code's direction is arbitrary."
            )
    page.show(**figures)
    if not presenting():
        st.caption(caption)


def other_charts(page: PageFrame, answer: Analysis) -> None:
    if answer.graph:
        if figures := _graph_charts(answer)[1]:
            page.show(**figures)
    elif answer.codes:
        title = "Pairs of codes. Drag over points to mark them in every panel."
        page.show(codes=dataset.pairs(*_chosen(answer.codes), title=title))
        page.show(shifts=analysis.shifts(answer.codes))
        st.caption("In the baseline, every code is 0 ± 1. A stronger colour is further from that.")
        page.show(all_loadings=analysis.all_loadings(answer))


def _graph_charts(answer: Analysis) -> tuple[dict[str, Figure], dict[str, Figure]]:
    """Those for the first screen, and those that are too large for it."""
    assert answer.graph
    figures = analysis.arrows(answer)
    if max(len(answer.graph.names), len(answer.graph.conditions)) <= SIDE_BY_SIDE:
        return figures, {}
    return {"learned_graph": figures.pop("learned_graph")}, figures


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


def model_choice(answer: Analysis) -> None:
    if answer.model_choice:
        safe_text.lines([("side", "", answer.model_choice)])


def checks(answer: Analysis) -> None:
    with st.container(border=True, key="checks"):
        st.subheader("The learner's own checks", anchor=False)
        of_graph = answer.code_graph.check_list if answer.code_graph else []
        every = [*answer.checks, *(check for check in of_graph if not check.held)]
        draw_checks(sorted(every, key=lambda check: check.held)[:200])
        graph = answer.graph or answer.code_graph
        if graph and len(arrows := arrows_table(graph)):
            safe_text.table(arrows)
            st.caption(f"{SIGN_AND_STRENGTH} {confirmation_caveat(graph)}")


def download_buttons(
    table: StoredUpload, request: AnalysisRequest, answer: Analysis, code: str
) -> None:
    stem, model = PurePath(table.names[0]).stem, answer.graph
    with st.container(horizontal=True):
        if model:
            _download("arrows (CSV)", f"{stem}-edges.csv", lambda: as_csv(model.edges()))
        else:
            _download(
                "codes (CSV)",
                f"{stem}-codes.csv",
                lambda: computed(
                    table, downloads.codes_csv, request, doing="Encoding every row", keep=False
                ),
            )
        if answer.loadings is not None:
            _download(
                "loadings (CSV)", f"{stem}-loadings.csv", lambda: as_csv(loadings_table(answer))
            )
        _download("Python code for this analysis", f"{stem}-crl.py", code.encode)


def _download(what: str, name: str, make: Callable[[], bytes]) -> None:
    """Sends the file over the visitor's websocket. Streamlit's button would give it a URL."""
    if st.button(f"Download the {what}"):
        browser_scripts.mount(
            "download", {"name": name, "content": b64encode(make()).decode(), "once": token_hex()}
        )
