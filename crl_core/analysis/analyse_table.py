"""Puts a question to a user's file. With no truth at hand, the answer rests on the checks."""

import re
from dataclasses import dataclass, field, replace
from typing import Any, Literal

import numpy as np
import pandas as pd

from crl_core.analysis.table_summary import ReadOptions, short_name
from crl_core.data.arrays import Array, subsample
from crl_core.data.cell_values import with_gaps
from crl_core.data.column_roles import LEAST_ROWS
from crl_core.data.conditions import condition_name, distinct
from crl_core.data.dataset import Dataset
from crl_core.data.files.opening import Files
from crl_core.data.files.read import dataset_of
from crl_core.data.files.table import FileTable
from crl_core.evaluation.graph_recovery import WHAT_CONFIRMED_ASSUMES
from crl_core.evaluation.result import code_names
from crl_core.evaluation.wording import joined
from crl_core.formatting import subscript
from crl_core.learners.checks import Check, counted
from crl_core.learners.graphs.checks import PREMISES
from crl_core.learners.graphs.learn import learn_graph
from crl_core.learners.graphs.model import GraphModel
from crl_core.learners.latents.learn import learn_latents
from crl_core.learners.latents.model import LatentModel

QUESTIONS = {"latents": "What are the hidden variables?", "graph": "What causes what?"}
ALIGNMENTS = {"do": "Hold a variable still", "perfect": "Leave a spread", "support": "Are not used"}
MOST_NODES, SHOWN_ROWS, SHOWN_CONDITIONS = 100, 300, 60
READ_OPTIONS = {  # the arguments of `read_table`, and the labels of their controls
    "encoding": "Encoding",
    "separator": "Separator",
    "decimal": "Decimal mark",
    "header_row": "Header line",
    "sheet": "Sheets",
    "match_case": "Capitals in conditions",
    "columns": "Columns to leave out",
}

# The library's advice names its arguments, and the page has controls in their place.
_ON_THE_PAGE = {
    r'try align="(\w+)"': lambda found: f"set “The interventions” to “{ALIGNMENTS[found[1]]}”",
    rf"\b({'|'.join(READ_OPTIONS)})=": lambda found: f"“{READ_OPTIONS[found[1]]}”",
    "; in Python, a dict names each": lambda _: "",
    "Leave out latent_dim and degree": lambda _: "Leave both sizes open",
    r" If pandas read the file.*": lambda _: "",
    "latent_dim": lambda _: "“Hidden variables”",
    r"^(?:x|train)\b": lambda _: "The table",
}


@dataclass(frozen=True)
class AnalysisRequest:
    question: str
    condition: tuple[str, ...]
    baseline: tuple[str, ...]
    columns: tuple[str, ...]
    reading: ReadOptions = field(default_factory=ReadOptions)
    align: str = "do"
    latent_dim: int | None = None
    degree: int | None = None

    @property
    def options(self) -> dict[str, Any]:
        """For `learn_latents`."""
        given = {"align": self.align, "latent_dim": self.latent_dim, "degree": self.degree}
        return {name: value for name, value in given.items() if value}


@dataclass(frozen=True)
class Analysis:
    """Its words can hold the user's own, so they are plain text and not Markdown."""

    tone: Literal["good", "neutral", "bad"]
    head: str
    text: str
    checks: list[Check]
    graph: GraphModel | None = None
    codes: Dataset | None = None  # a few rows of each of the first conditions
    notes: tuple[str, ...] = ()  # how the table was read, and what was left out


def in_page_words(text: str) -> str:
    for pattern, words in _ON_THE_PAGE.items():
        text = re.sub(pattern, words, text)
    return text


def answer(files: Files, asked: AnalysisRequest) -> Analysis:
    data, aside = _data(asked.reading.read(files), asked)
    if asked.question == "graph":
        if not 2 <= len(asked.columns) <= MOST_NODES:
            raise ValueError(
                f"A graph on this page takes 2 to {MOST_NODES} columns, and "
                f"{len(asked.columns):,} are chosen."
            )
        found = _on_arrows(learn_graph(data))
    else:
        found = _on_codes(learn_latents(data, **asked.options), data.baseline_name)
    checks = [check._replace(evidence=in_page_words(check.evidence)) for check in found.checks]
    text = in_page_words(found.text)
    text += "".join(
        f" {check.evidence.partition(':')[0]}."
        for check in checks
        if check.check == "Every row is usable"
    )
    if aside:
        lost = (
            f"Left out {joined([name[:60] for name in aside])}, with fewer than {LEAST_ROWS} "
            "complete rows."
        )
        text, checks = f"{text} {lost}", [Check("Every condition has rows", False, lost), *checks]
        found = replace(found, tone="neutral") if found.tone == "good" else found
    return replace(found, text=text, checks=checks, notes=tuple(data.notes))


def codes_table(files: Files, asked: AnalysisRequest) -> pd.DataFrame:
    """Every row's codes, in the file's order, after its line and the columns that were not used."""
    table = asked.reading.read(files)
    model = learn_latents(_data(table, asked)[0], **asked.options)
    rows = with_gaps(table.values[list(asked.columns)], "The table")
    complete, codes = np.isfinite(rows).all(axis=1), np.full((len(rows), model.latent_dim), np.nan)
    codes[complete] = model.encode(rows[complete])[:, : model.latent_dim]
    names = zip(code_names(model.latent_dim), model.identified, strict=False)
    headers = [name if sure else f"{name} (unconfirmed)" for name, sure in names]
    own = pd.DataFrame(codes.round(5), columns=headers)
    theirs = table.written.drop(columns=list(asked.columns))
    theirs = theirs.rename(columns={name: f"{name} (in the file)" for name in ["line", *own]})
    return theirs.reset_index(names="line").join(own)


def _data(table: FileTable, asked: AnalysisRequest) -> tuple[Dataset, list[str]]:
    """And the conditions that were set aside. Flags name one by those that are set."""
    keys, match_case = list(asked.condition), asked.reading.match_case
    data = dataset_of(table, keys, asked.baseline, asked.columns, match_case)
    labels = (
        distinct(table.written, keys, match_case).iloc[:, :-1].itertuples(index=False, name=None)
    )
    short = {condition_name(keys, each): short_name(asked.condition, each) for each in labels}
    conditions = {short.get(name, name): rows for name, rows in data.conditions.items()}
    kept = {name: rows for name, rows in conditions.items() if len(rows.dropna()) >= LEAST_ROWS}
    if not kept:
        gaps = table.values[list(asked.columns)].isna().sum()
        worst = f" Most cells are missing in {gaps.idxmax()!r}." * bool(gaps.any())
        raise ValueError(f"No condition has {LEAST_ROWS} complete rows.{worst}")
    usable = Dataset(data.baseline, kept, baseline_name=short_name(asked.condition, asked.baseline))
    usable.notes = data.notes
    return usable, [name for name in conditions if name not in kept]


def _on_codes(model: LatentModel, baseline_name: str) -> Analysis:
    dim, checks, sure = model.latent_dim, model.check_list, model.identified[: model.latent_dim]
    names = [subscript("ẑ", code) for code in range(dim)]
    (_, baseline), *others = (
        (rows.name, subsample(rows.codes, SHOWN_ROWS) @ model.axes.unmixing.T)
        for rows in model.seen[: 1 + SHOWN_CONDITIONS]
    )
    codes = Dataset(baseline, dict(others), names=names, baseline_name=baseline_name)
    if model.training.error > 0.5:
        head = "These columns share too little for a few hidden variables to lie behind them."
        left = (
            f"The best fit leaves {model.training.error:.0%} of the held-out variance unexplained."
        )
        return Analysis("bad", head, left, [Check("The columns share their causes", False, left)])
    if not model.converged or model.training.slack:
        cause = (
            model.training.slack
            if model.converged
            else next(
                check.evidence for check in checks if check.check == "A polynomial fits"
            ).removesuffix(" No code is claimed.")
        )
        head = "The method's assumption fails on this table, so no hidden variable is claimed."
        return Analysis("bad", head, cause, model.first_checks, codes=codes)
    sizes = (
        f"{model.columns.count:,} columns are a polynomial of degree {model.degree} in "
        f"{counted(dim, 'hidden variable')}"
    )
    if dim >= model.columns.count:
        sizes = (
            f"{model.columns.count:,} columns vary in as many directions, so nothing shows that "
            "fewer variables lie behind them"
        )
    if sure.all():
        return Analysis(
            "good",
            f"The data bear out {'all ' * (dim > 1)}{counted(dim, 'hidden variable')}.",
            f"The {sizes}.",
            checks,
            codes=codes,
        )
    unsure = [name for name, ok in zip(names, sure, strict=True) if not ok]
    rest = (
        f"The {sizes}, and {joined(unsure)} may still be "
        f"{'a mixture' if len(unsure) == 1 else 'mixtures'} of them."
    )
    if sure.any():
        return Analysis(
            "neutral",
            f"The data bear out {sure.sum()} of {dim} hidden variables.",
            rest,
            checks,
            codes=codes,
        )
    failed = next((check for check in reversed(checks) if not check.held), None)
    why = f" {failed.check}: {failed.evidence}" if failed else ""
    return Analysis(
        "bad", "The conditions single out no hidden variable.", rest + why, checks, codes=codes
    )


def _on_arrows(model: GraphModel) -> Analysis:
    arrows, confirmed, checks = (
        int(model.adjacency.sum()),
        int(model.confirmed.sum()),
        model.check_list,
    )
    found = (
        f"The changes confirm {confirmed} of {counted(arrows, 'arrow')}."
        if arrows
        else "No arrow shows."
    )
    if broken := [
        PREMISES[each.check] for each in checks if not each.held and each.check in PREMISES
    ]:
        head = (
            f"{'An assumption fails' if len(broken) == 1 else 'Assumptions fail'} on this table: "
            f"{joined(broken)}."
        )
        rest = " Read the graph as a guess." * bool(arrows)
        rest += " Is the right column chosen for the condition?" * (not model.targets.any())
        return Analysis("bad", head, found + rest, checks, model)
    rest = "No check of the method's assumptions fails."
    if confirmed:
        rest += f" {WHAT_CONFIRMED_ASSUMES}"
    if confirmed < arrows:
        rest += " A dashed arrow is undecided, and may be false or point the wrong way."
    return Analysis("good" if confirmed else "neutral", found, rest, checks, model)


def moments(codes: Dataset) -> tuple[Array, Array]:
    """`(conditions, codes)`: the means and the spreads."""
    parts = [rows.to_numpy() for rows in codes.conditions.values()]
    return np.array([rows.mean(axis=0) for rows in parts]), np.array(
        [rows.std(axis=0) for rows in parts]
    )
