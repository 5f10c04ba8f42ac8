"""The section of /data that predicts an intervention, and lists the experiments to do next."""

from collections.abc import Callable

import streamlit as st

from crl_core.analysis.analyse_table import Analysis, in_page_words
from crl_core.analysis.findings import distrust, graph_findings
from crl_core.analysis.what_if import Questions, Variable, answer, grouped_notes
from crl_core.formatting import counted
from crl_core.plots import analysis as charts
from crl_core.plots.plotly_specs import Figure
from crl_ui.backend.errors import JobError
from crl_ui.backend.upload_store import StoredUpload
from crl_ui.layout import folds, safe_text
from crl_ui.layout.frame import PageFrame
from crl_ui.uploads.column_controls import pick
from crl_ui.uploads.current_table import WHAT_IF, followed_up

MOST_NOTES = 3  # the later ones mostly repeat these, for other arrows
MOST_EXPERIMENTS = 5


def section(page: PageFrame, table: StoredUpload, found: Analysis) -> None:
    label = "What if…?" if found.graph else "The graph over the latents, and what if…?"
    if not (fold := folds.section(label, WHAT_IF)):
        return
    with fold:
        figures = {}
        if found.code_graph:
            figures["code_graph"] = charts.learned_graph(found.code_graph)
            verdict = graph_findings(found.code_graph, of_codes=True).verdict.text.split("**", 2)
            safe_text.lines([("side", verdict[1], verdict[2].strip())])
        if found.questions and found.questions.variables:
            graph = found.graph or found.code_graph
            if graph and (reason := distrust(graph)):
                safe_text.notice("bad", "These predictions cannot be trusted.", reason)
            _predict(page, table, found.questions, figures)
        else:
            safe_text.notice("neutral", "The learner cannot predict.", found.no_prediction)
            page.show(**figures)
        _next_experiments(found)


def _predict(
    page: PageFrame, table: StoredUpload, questions: Questions, figures: dict[str, Figure]
) -> None:
    variable, value = _controls(table, questions.variables)
    try:
        effects = followed_up(table, answer, questions, variable.name, value, doing="Predicting")
    except JobError as error:
        safe_text.notice("error", "The prediction failed.", in_page_words(str(error)))
        return
    page.show([2, 3] if figures else None, **figures, effects=charts.effects(effects))
    caption = (
        "This is a do-intervention: one variable is held at a value, and its effects follow "
        "through the graph. A line is a 95% interval, in standard deviations (SDs). The number "
        "beside a name is the change in that column's own units."
    )
    if figures:
        caption += " In the baseline, a code has mean 0 and standard deviation 1."
    st.caption(caption)
    notes = [
        ("side", f"The prediction for {names}:", note) for names, note in grouped_notes(effects)
    ]
    if rest := notes[MOST_NOTES:]:
        more = (
            f"This list leaves out {counted(len(rest), 'more reason')} for doubt. “Details” lists "
            "the arrows, and says which are undecided."
        )
        notes[MOST_NOTES:] = [("side", "", more)]
    if notes:
        safe_text.lines(notes)


def _controls(table: StoredUpload, variables: list[Variable]) -> tuple[Variable, object]:
    """A label is Markdown, so a visitor's names and categories appear only inside menus."""
    by_label = {
        f"{each.title} (strongest in {each.hint[:40]})" if each.hint else each.title: each
        for each in variables
    }
    left, right = st.columns([2, 3])
    with left:
        variable = by_label[_pick(table, st.selectbox, "variable", "Hold", [*by_label], None)]
    by_text = {
        str(each) if variable.is_category else f"{each:z,.12g}": each for each in variable.values
    }
    first = next(text for text, each in by_text.items() if each == variable.first)
    draw: Callable[..., object] = st.select_slider
    if variable.is_category:
        draw = st.selectbox
    with right:
        text = _pick(
            table, draw, f"value {variables.index(variable)}", "At the value", [*by_text], first
        )
    return variable, by_text[text]


def _pick(
    table: StoredUpload,
    draw: Callable[..., object],
    name: str,
    label: str,
    options: list[str],
    first: str | None,
) -> str:
    """A choice is forgotten if other settings have since removed it from the options."""
    name = f"{WHAT_IF} {name}"
    if table.choices.get(name) not in options:
        table.choices.pop(name, None)
    return str(pick(table, draw, name, first or options[0], label, options))


def _next_experiments(found: Analysis) -> None:
    if (ranking := found.next_experiments) is None:
        return
    st.subheader("What to intervene on next", anchor=False)
    if not all(found.identified):
        st.caption(
            "The graph leaves out each latent that is not identified, so its arrows are unknown. "
            "Identify it first. The checks under “Details” say more."
        )
    elif ranking.empty:
        st.caption("No arrow is undecided, so there is no experiment to suggest.")
    if ranking.empty:
        return
    safe_text.table(ranking.head(MOST_EXPERIMENTS))
    st.caption("The best experiment comes first. The number of arrows is a rough estimate.")
