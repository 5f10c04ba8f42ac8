"""The controls that say what a table's columns are for. They start from the guesses."""

from collections.abc import Callable, Mapping
from typing import Any
from weakref import ref

import streamlit as st

from crl_core.analysis.analyse_table import READ_OPTIONS, AnalysisRequest
from crl_core.analysis.findings import ALIGN_BY, ALIGNMENTS, AUTOMATIC, SIZES
from crl_core.analysis.table_summary import ReadOptions, TableSummary
from crl_core.data.files.limits import MAX_ROWS
from crl_core.data.files.table import FileFormat
from crl_core.data.files.text import SEPARATORS
from crl_core.formatting import counted
from crl_ui.backend.upload_store import StoredUpload
from crl_ui.layout import folds
from crl_ui.state.memory import memory
from crl_ui.state.navigation import presenting
from crl_ui.uploads.current_table import uploaded

WIDTH = 185  # pixels, which the longest placeholder needs
LARGEST_SIZES = {"latent_dim": 20, "degree": 6}
_SIZE_HELP = {
    "latent_dim": "The most that the learner may use.",
    "degree": "The highest degree that the learner may use. Giving one rules out a neural network.",
}
ENCODINGS = {
    "utf-8": "UTF-8",
    "utf-16": "UTF-16",
    "cp1252": "Western (cp1252)",
    "cp1250": "Central European (cp1250)",
    "cp1257": "Baltic (cp1257)",
    "cp1251": "Cyrillic (cp1251)",
    "cp1253": "Greek (cp1253)",
    "cp1254": "Turkish (cp1254)",
    "cp1255": "Hebrew (cp1255)",
    "cp1256": "Arabic (cp1256)",
    "cp932": "Japanese (cp932)",
    "gb18030": "Chinese (gb18030)",
    "big5": "Chinese (big5)",
    "cp949": "Korean (cp949)",
    "mac_roman": "Mac Roman",
    "cp850": "DOS (cp850)",
}
_DECIMALS = {".": "point", ",": "comma"}
_FORMAT = ("encoding", "separator", "decimal", "header_row")
# A choice can rename the columns or the conditions, so the choices that name them start afresh.
_DEPEND_ON = {"condition": ("baseline",), "match_case": ("baseline",)} | dict.fromkeys(
    ("encoding", "separator", "header_row", "sheet"), ("condition", "baseline", "unused")
)


def pick(
    table: StoredUpload,
    draw: Callable[..., Any],
    name: str,
    guess: Any,
    *arguments: Any,
    **options: Any,
) -> Any:
    """Draws a control and returns its value, which is `guess` until the visitor changes it.

    The choice is kept with the table, so it outlasts a visit to another page.
    """
    key = f"data-{name}-{memory().uploads if table is uploaded() else table.names[0]}"
    st.session_state[key] = value = table.choices.get(name, guess)
    # Streamlit may keep a callback long after the run, so it gets only a weak reference.
    draw(*arguments, key=key, on_change=_keep_choice, args=(ref(table), name, key), **options)
    return value


def _keep_choice(weak_table: ref[StoredUpload], name: str, key: str) -> None:
    if table := weak_table():
        table.choices[name] = st.session_state[key]
        for later in _DEPEND_ON.get(name, ()):
            table.choices.pop(later, None)


def read_options(table: StoredUpload) -> ReadOptions:
    chosen = {name: table.choices.get(name) for name in _FORMAT}
    sheets = tuple(table.choices.get("sheet", ())) or None
    return ReadOptions(FileFormat(**chosen), sheets, table.choices.get("match_case"))


def format_controls(table: StoredUpload, used: FileFormat | None, sheets: list[str]) -> None:
    """Draws the options for reading the file. An empty control shows what was detected."""

    def menu(name: str, labels: Mapping[Any, str], placeholder: str) -> None:
        label, options = READ_OPTIONS[name], {"format_func": labels.get, "placeholder": placeholder}
        pick(table, st.selectbox, name, None, label, list(labels), None, width=WIDTH, **options)

    def detected(name: str, labels: Mapping[Any, str]) -> str:
        value = getattr(used, name, None)
        return "Automatic" if value is None else f"Automatic: {labels.get(value, value)}"

    with st.container(horizontal=True):
        if sheets:
            label = READ_OPTIONS["sheet"]
            pick(
                table,
                st.multiselect,
                "sheet",
                [],
                label,
                sheets,
                placeholder="Automatic",
                width=WIDTH,
            )
        else:
            menu("encoding", ENCODINGS, detected("encoding", {}))
            menu("separator", SEPARATORS, detected("separator", SEPARATORS))
        menu("decimal", _DECIMALS, detected("decimal", _DECIMALS))
        pick(
            table,
            st.number_input,
            "header_row",
            None,
            READ_OPTIONS["header_row"],
            1,
            MAX_ROWS,
            None,
            placeholder=detected("header_row", {}),
            width=WIDTH,
        )
        menu("match_case", {True: "Make a difference", False: "Make no difference"}, "Automatic")


def analysis_request(
    table: StoredUpload, summary: TableSummary, question: str
) -> AnalysisRequest | None:
    """Draws the controls, and returns what they ask for: None without usable conditions."""
    pick(
        table,
        st.multiselect,
        "condition",
        list(summary.condition),
        "Condition column",
        summary.labels,
        select_all=False,
        help="A condition is a group of rows that had the same intervention, or none. Choose the "
        "column that names the groups, or several yes/no columns that do so together.",
    )
    if summary.problem:
        return None
    baseline = pick(
        table,
        st.selectbox,
        "baseline",
        summary.conditions[summary.baseline].name,
        "Baseline",
        [each.name for each in summary.conditions],
        help="The condition with no intervention.",
    )
    unused = pick(
        table,
        st.multiselect,
        "unused",
        [*summary.unfit, *(summary.categories if question == "latents" else ())],
        READ_OPTIONS["columns"],
        summary.columns,
        placeholder="None",
        help="The learner uses all other columns, apart from the condition column.",
    )
    columns = tuple(name for name in summary.columns if name not in {*unused, *summary.condition})
    st.caption(f"Using {counted(len(columns), 'column')}.")
    values = next(each.values for each in summary.conditions if each.name == baseline)
    return AnalysisRequest(
        question,
        summary.condition,
        values,
        columns,
        read_options(table),
        **_latent_options(table) if question == "latents" else {},
    )


def _latent_options(table: StoredUpload) -> dict[str, Any]:
    align = pick(
        table,
        st.selectbox,
        "align",
        AUTOMATIC,
        ALIGN_BY,
        list(ALIGNMENTS),
        format_func=ALIGNMENTS.get,
        help="A do-intervention holds a latent constant. A perfect intervention cuts a latent off "
        "from its causes, and draws it at random. “Automatic” assumes do-interventions, unless a "
        "neural network finds that nothing was held constant. “Ranges alone” "
        "uses no intervention, and needs latents with hard limits "
        "that do not depend on each other.",
    )
    if not presenting() and (more := folds.section("More settings", "more_settings")):
        with more:
            for name, label in SIZES.items():
                pick(
                    table,
                    st.number_input,
                    name,
                    None,
                    label,
                    1,
                    LARGEST_SIZES[name],
                    None,
                    placeholder="Found from the data",
                    help=_SIZE_HELP[name],
                )
    return {"align": align} | {name: table.choices.get(name) for name in SIZES}
