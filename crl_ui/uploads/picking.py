"""The controls that say what a table's columns are for. They start from the guesses."""

from collections.abc import Callable
from typing import Any

import streamlit as st

from crl_core.experiments.inquiry import ALIGNMENTS, Inquiry
from crl_core.experiments.overview import Overview
from crl_core.learners.checks import counted
from crl_ui.backend.shelf import Table
from crl_ui.state.navigation import presenting
from crl_ui.uploads.source import round_of_choices, uploaded


def pick(
    table: Table, draw: Callable[..., Any], name: str, guess: Any, *arguments: Any, **options: Any
) -> Any:
    """The choice is kept with the table, so it outlasts a visit to another page."""
    key = f"data-{name}-{round_of_choices() if table is uploaded() else table.name}"

    def chosen() -> None:
        table.choices[name] = st.session_state[key]
        if name == "condition":
            table.choices.pop("baseline", None)

    st.session_state[key] = value = table.choices.get(name, guess)
    draw(*arguments, key=key, on_change=chosen, **options)
    return value


def inquiry(table: Table, seen: Overview, question: str) -> Inquiry | None:
    """None until the conditions can be told apart."""
    pick(
        table,
        st.multiselect,
        "condition",
        list(seen.condition),
        "Condition column",
        seen.labels,
        select_all=False,
        help="The column that names each row's condition, or several flags whose combinations do.",
    )
    if seen.problem:
        return None
    baseline = pick(
        table,
        st.selectbox,
        "baseline",
        seen.conditions[seen.baseline].name,
        "Baseline",
        [each.name for each in seen.conditions],
        help="The condition with no intervention.",
    )
    unused = pick(
        table,
        st.multiselect,
        "unused",
        list(seen.unfit),
        "Columns to leave out",
        seen.columns,
        placeholder="None",
        help="All the others are used, but for the condition's.",
    )
    columns = tuple(name for name in seen.columns if name not in {*unused, *seen.condition})
    st.caption(f"Using {counted(len(columns), 'column')}.")
    values = next(each.values for each in seen.conditions if each.name == baseline)
    return Inquiry(
        question,
        seen.condition,
        values,
        columns,
        **_options(table) if question == "latents" else {},
    )


def _options(table: Table) -> dict[str, Any]:
    align = pick(
        table,
        st.selectbox,
        "align",
        "do",
        "The interventions",
        list(ALIGNMENTS),
        format_func=ALIGNMENTS.get,
        help="Whether each pins a hidden variable, or redraws one without its causes. If they are "
        "not used, the shape of the baseline's support decides.",
    )
    sizes = {"latent_dim": ("Hidden variables", 20), "degree": ("Degree", 6)}
    if not presenting():
        with st.expander("More settings"):
            for name, (label, most) in sizes.items():
                pick(
                    table,
                    st.number_input,
                    name,
                    None,
                    f"{label}, at most",
                    1,
                    most,
                    None,
                    placeholder="Found from the data",
                )
    return {"align": align} | {name: table.choices.get(name) for name in sizes}
