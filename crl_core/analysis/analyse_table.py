"""Learns latents or a graph from a user's file, and words a verdict from the learner's checks."""

import re
from dataclasses import dataclass, field, replace
from typing import Any, Literal

import numpy as np
import pandas as pd

from crl_core.analysis.table_summary import ReadOptions, short_name
from crl_core.data.arrays import subsample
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
from crl_core.formatting import counted, subscript
from crl_core.learners.checks import Check
from crl_core.learners.graphs.checks import PREMISES
from crl_core.learners.graphs.learn import learn_graph
from crl_core.learners.graphs.model import GraphModel
from crl_core.learners.latents.learn import learn_latents
from crl_core.learners.latents.model import LatentModel

QUESTIONS = {"latents": "What are the hidden variables?", "graph": "What causes what?"}
ALIGNMENTS = {"do": "Hold a variable still", "perfect": "Leave a spread", "support": "Are not used"}
MOST_GRAPH_COLUMNS = 100  # a larger graph takes too long on a shared server
SHOWN_ROWS = 300  # the rows of each condition that are kept for the charts
SHOWN_CONDITIONS = 60  # a chart has no room for more
MOST_UNEXPLAINED = 0.5  # above this share of the variance, the latents do not explain the columns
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
    """What to learn from a table: `question` is a key of QUESTIONS."""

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
        """The keyword arguments for `learn_latents`."""
        given = {"align": self.align, "latent_dim": self.latent_dim, "degree": self.degree}
        return {name: value for name, value in given.items() if value}


@dataclass(frozen=True)
class Analysis:
    """A verdict and what was learned. Its texts can quote the file, so they are not Markdown."""

    tone: Literal["good", "neutral", "bad"]
    head: str
    text: str
    checks: list[Check]
    graph: GraphModel | None = None
    codes: Dataset | None = None  # a few rows of each of the first conditions
    notes: tuple[str, ...] = ()  # how the table was read, and what was left out


def in_page_words(text: str) -> str:
    """Replaces the names of Python arguments in a message by the labels of the page's controls."""
    for pattern, words in _ON_THE_PAGE.items():
        text = re.sub(pattern, words, text)
    return text


def analyse_table(files: Files, request: AnalysisRequest) -> Analysis:
    data, too_small = _usable_data(request.reading.read(files), request)
    if request.question == "graph":
        if not 2 <= len(request.columns) <= MOST_GRAPH_COLUMNS:
            raise ValueError(
                f"A graph on this page takes 2 to {MOST_GRAPH_COLUMNS} columns, and "
                f"{len(request.columns):,} are chosen."
            )
        found = _graph_analysis(learn_graph(data))
    else:
        found = _latents_analysis(learn_latents(data, **request.options), data.baseline_name)
    checks = [check._replace(evidence=in_page_words(check.evidence)) for check in found.checks]
    text = in_page_words(found.text)
    text += "".join(
        f" {check.evidence.partition(':')[0]}."
        for check in checks
        if check.check == "Every row is usable"
    )
    if too_small:
        names = joined([name[:60] for name in too_small])
        lost = f"Left out {names}, with fewer than {LEAST_ROWS} complete rows."
        text, checks = f"{text} {lost}", [Check("Every condition has rows", False, lost), *checks]
        found = replace(found, tone="neutral") if found.tone == "good" else found
    return replace(found, text=text, checks=checks, notes=tuple(data.notes))


def codes_table(files: Files, request: AnalysisRequest) -> pd.DataFrame:
    """Every row's codes, in the file's order, after its line and the columns that were not used."""
    table = request.reading.read(files)
    model = learn_latents(_usable_data(table, request)[0], **request.options)
    rows = with_gaps(table.values[list(request.columns)], "The table")
    complete, codes = np.isfinite(rows).all(axis=1), np.full((len(rows), model.latent_dim), np.nan)
    codes[complete] = model.encode(rows[complete])[:, : model.latent_dim]
    names = zip(code_names(model.latent_dim), model.identified, strict=False)
    headers = [name if identified else f"{name} (unconfirmed)" for name, identified in names]
    own = pd.DataFrame(codes.round(5), columns=headers)
    theirs = table.written.drop(columns=list(request.columns))
    theirs = theirs.rename(columns={name: f"{name} (in the file)" for name in ["line", *own]})
    return theirs.reset_index(names="line").join(own)


def _usable_data(table: FileTable, request: AnalysisRequest) -> tuple[Dataset, list[str]]:
    """The conditions that have enough complete rows, and the names of those that do not."""
    keys, match_case = list(request.condition), request.reading.match_case
    data = dataset_of(table, keys, request.baseline, request.columns, match_case)
    combinations = distinct(table.written, keys, match_case).iloc[:, :-1]
    labels = combinations.itertuples(index=False, name=None)
    short = {condition_name(keys, each): short_name(request.condition, each) for each in labels}
    conditions = {short.get(name, name): rows for name, rows in data.conditions.items()}
    kept = {name: rows for name, rows in conditions.items() if len(rows.dropna()) >= LEAST_ROWS}
    if not kept:
        gaps = table.values[list(request.columns)].isna().sum()
        message = f"No condition has {LEAST_ROWS} complete rows."
        if gaps.any():
            message += f" Most cells are missing in {gaps.idxmax()!r}."
        raise ValueError(message)
    usable = Dataset(
        data.baseline, kept, baseline_name=short_name(request.condition, request.baseline)
    )
    usable.notes = data.notes
    return usable, [name for name in conditions if name not in kept]


def _latents_analysis(model: LatentModel, baseline_name: str) -> Analysis:
    dim, checks, identified = (
        model.latent_dim,
        model.check_list,
        model.identified[: model.latent_dim],
    )
    names = [subscript("ẑ", code) for code in range(dim)]
    (_, baseline), *others = [
        (rows.name, subsample(rows.codes, SHOWN_ROWS) @ model.axes.unmixing.T)
        for rows in model.seen[: 1 + SHOWN_CONDITIONS]
    ]
    codes = Dataset(baseline, dict(others), names=names, baseline_name=baseline_name)
    if model.training.error > MOST_UNEXPLAINED:
        head = "These columns share too little for a few hidden variables to lie behind them."
        left = (
            f"The best fit leaves {model.training.error:.0%} of the held-out variance unexplained."
        )
        return Analysis("bad", head, left, [Check("The columns share their causes", False, left)])
    if not model.converged or model.training.slack:
        cause = model.training.slack
        if not model.converged:
            evidence = next(each.evidence for each in checks if each.check == "A polynomial fits")
            cause = evidence.removesuffix(" No code is claimed.")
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
    if identified.all():
        variables = f"all {dim} hidden variables" if dim > 1 else "1 hidden variable"
        head = f"The data bear out {variables}."
        return Analysis("good", head, f"The {sizes}.", checks, codes=codes)
    mixed = [name for name, ok in zip(names, identified, strict=True) if not ok]
    mixtures = "a mixture" if len(mixed) == 1 else "mixtures"
    rest = f"The {sizes}, and {joined(mixed)} may still be {mixtures} of them."
    if identified.any():
        head = f"The data bear out {identified.sum()} of {dim} hidden variables."
        return Analysis("neutral", head, rest, checks, codes=codes)
    failed = next((check for check in reversed(checks) if not check.held), None)
    why = f" {failed.check}: {failed.evidence}" if failed else ""
    return Analysis(
        "bad", "The conditions single out no hidden variable.", rest + why, checks, codes=codes
    )


def _graph_analysis(model: GraphModel) -> Analysis:
    arrows, confirmed = int(model.adjacency.sum()), int(model.confirmed.sum())
    checks = model.check_list
    found = "No arrow shows."
    if arrows:
        found = f"The changes confirm {confirmed} of {counted(arrows, 'arrow')}."
    broken = [PREMISES[each.check] for each in checks if not each.held and each.check in PREMISES]
    if broken:
        failure = "An assumption fails" if len(broken) == 1 else "Assumptions fail"
        if arrows:
            found += " Read the graph as a guess."
        if not model.targets.any():
            found += " Is the right column chosen for the condition?"
        return Analysis("bad", f"{failure} on this table: {joined(broken)}.", found, checks, model)
    rest = "No check of the method's assumptions fails."
    if confirmed:
        rest += f" {WHAT_CONFIRMED_ASSUMES}"
    if confirmed < arrows:
        rest += " A dashed arrow is undecided, and may be false or point the wrong way."
    return Analysis("good" if confirmed else "neutral", found, rest, checks, model)
