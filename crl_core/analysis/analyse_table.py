"""Learns latents or a graph from a user's file, and keeps what the page shows of it."""

import re
from dataclasses import dataclass, field, replace
from itertools import islice
from typing import Any

import numpy as np
import pandas as pd

from crl_core.analysis.findings import (
    AUTOMATIC,
    SIZES,
    graph_findings,
    identified_codes,
    latent_findings,
    no_prediction,
    shares_too_little,
)
from crl_core.analysis.table_summary import ReadOptions, short_name
from crl_core.analysis.what_if import Questions, as_codes, questions_about
from crl_core.data.arrays import Array, subsample
from crl_core.data.cell_values import with_gaps
from crl_core.data.cleaning.outlying_rows import has_outlying_cell
from crl_core.data.column_roles import LEAST_ROWS
from crl_core.data.conditions import condition_name, distinct
from crl_core.data.dataset import Dataset
from crl_core.data.files.opening import Files
from crl_core.data.files.read import dataset_of
from crl_core.data.files.table import FileTable
from crl_core.data.notes import Note
from crl_core.evaluation.findings import Findings, Tone
from crl_core.evaluation.result import code_names
from crl_core.evaluation.wording import joined
from crl_core.formatting import subscript
from crl_core.learners.causal_model import with_graph
from crl_core.learners.checks import USABLE_ROWS, Check
from crl_core.learners.graphs.learn import learn_graph
from crl_core.learners.graphs.model import HIDDEN, GraphModel
from crl_core.learners.latents.choice import reason_for
from crl_core.learners.latents.learn import learn_latents
from crl_core.learners.latents.model import LatentModel
from crl_core.learners.latents.neural.inputs import MOST_OUTLYING

MOST_GRAPH_COLUMNS = 100  # a larger graph takes too long on a shared server
SHOWN_ROWS = 300  # the rows of each condition that are kept for the charts
LOADING_ROWS = 2_000  # enough to measure the spread of each column to about 2%
SHOWN_CONDITIONS = 60  # a chart has no room for more
READ_OPTIONS = {  # the arguments of `read_table`, and the labels of their controls
    "encoding": "Encoding",
    "separator": "Separator",
    "decimal": "Decimal mark",
    "header_row": "Header line",
    "sheet": "Sheets",
    "match_case": "Capitals in conditions",
    "columns": "Columns to leave out",
}

# The library's errors name its arguments, and the page has controls in their place.
_ON_THE_PAGE = {
    rf"\b({'|'.join(READ_OPTIONS)})=": lambda found: f"“{READ_OPTIONS[found[1]]}”",
    rf"\b({'|'.join(SIZES)})(?= = | must)": lambda found: f"“{SIZES[found[1]]}”",
    "; in Python, a dict names each": lambda _: "",
    r" If pandas read the file.*": lambda _: "",
    r"^(?:x|train)(?= )": lambda _: "The table",
}


@dataclass(frozen=True)
class AnalysisRequest:
    """What to learn from a table: `question` is "latents" or "graph"."""

    question: str
    condition: tuple[str, ...]
    baseline: tuple[str, ...]
    columns: tuple[str, ...]
    reading: ReadOptions = field(default_factory=ReadOptions)
    align: str = AUTOMATIC
    latent_dim: int | None = None
    degree: int | None = None

    @property
    def options(self) -> dict[str, Any]:
        """The keyword arguments for `learn_latents`."""
        given = {"align": self.align, "latent_dim": self.latent_dim, "degree": self.degree}
        return {name: value for name, value in given.items() if value and value != AUTOMATIC}


@dataclass(frozen=True)
class Analysis:
    """What was learned from a table. Its texts can quote the file, so they are not Markdown."""

    findings: Findings
    checks: list[Check]
    graph: GraphModel | None = None
    observed: Dataset | None = None  # a few rows of the first two columns, by condition
    codes: Dataset | None = None  # a few rows of each of the first conditions
    model_choice: str = ""  # which model learned the codes, and why
    loadings: pd.DataFrame | None = None  # as `LatentModel.loadings` gives them
    identified: tuple[bool, ...] = ()  # for each code
    notes: tuple[Note, ...] = ()  # how the table was read, and what was left out
    unused_rows: tuple[str, ...] = ()  # sentences on rows that were read, but could not be used
    code_graph: GraphModel | None = None  # over the identified codes, under the page's names
    next_experiments: pd.DataFrame | None = None  # for either graph, in the page's words
    questions: Questions | None = None  # what a visitor can have predicted
    no_prediction: str = ""  # why there are no such questions

    @property
    def tone(self) -> Tone:
        return self.findings.verdict.tone

    @property
    def head(self) -> str:
        """The verdict's first sentence, which its template puts in bold."""
        return self.findings.verdict.text.split("**", 2)[1]

    @property
    def text(self) -> str:
        """The rest of the verdict."""
        return self.findings.verdict.text.split("**", 2)[2].strip()


def in_page_words(text: str) -> str:
    """Replaces the names of Python arguments in an error by the labels of the page's controls."""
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
        model = learn_graph(data)
        found = Analysis(
            graph_findings(model),
            model.check_list,
            model.without_rows(),  # which measures the arrows here, and not in the web process
            next_experiments=_experiments_table(model),
            questions=questions_about(model),
            no_prediction="No column varies.",
        )
    else:
        found = _latents_analysis(data, request)
    unused = [check.headline for check in found.checks if check.check == USABLE_ROWS]
    findings, checks = found.findings, found.checks
    if too_small:
        names = joined([repr(name[:60]) for name in too_small])
        lost = f"Left out {names}. A condition needs at least {LEAST_ROWS} complete rows."
        unused, checks = [*unused, lost], [Check("Every condition has rows", False, lost), *checks]
        if found.tone == "good":
            findings = replace(findings, outcome=findings.outcome._replace(tone="neutral"))
    return replace(
        found, findings=findings, checks=checks, notes=tuple(data.notes), unused_rows=tuple(unused)
    )


def arrows_table(model: GraphModel) -> pd.DataFrame:
    """`model.edges()` in the page's words."""
    edges = model.edges().round(2).replace({"status": {HIDDEN: "likely confounder"}})
    headers = {"condition": "decided by", "belief": "probability"}
    return edges.rename(columns=headers).rename(columns=str.capitalize)


def _experiments_table(model: GraphModel) -> pd.DataFrame:
    headers = ["Intervene on", "Arrows that it may settle", "Its undecided arrows"]
    return model.next_experiments().round(1).set_axis(headers, axis=1)


def codes_table(files: Files, request: AnalysisRequest) -> pd.DataFrame:
    """Every row's codes, in the file's order, after its line and the columns that were not used."""
    table = request.reading.read(files)
    model = learn_latents(_usable_data(table, request)[0], **request.options)
    rows = with_gaps(table.values[list(request.columns)], "The table")
    complete, codes = np.isfinite(rows).all(axis=1), np.full((len(rows), model.latent_dim), np.nan)
    codes[complete] = model.encode(rows[complete])[:, : model.latent_dim]
    own = pd.DataFrame(codes.round(5), columns=_code_headers(identified_codes(model)))
    theirs = table.written.drop(columns=list(request.columns))
    theirs = theirs.rename(columns={name: f"{name} (in the file)" for name in ["line", *own]})
    return theirs.reset_index(names="line").join(own)


def loadings_table(answer: Analysis) -> pd.DataFrame:
    """The loadings, under the same headers as in `codes_table`."""
    assert answer.loadings is not None
    return answer.loadings.round(4).set_axis(_code_headers(answer.identified), axis=1).reset_index()


def _code_headers(identified: tuple[bool, ...]) -> list[str]:
    names = zip(code_names(len(identified)), identified, strict=True)
    return [name if passed else f"{name} (unconfirmed)" for name, passed in names]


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


def _latents_analysis(data: Dataset, request: AnalysisRequest) -> Analysis:
    model = learn_latents(data, **request.options)
    checks = model.check_list
    if unrelated := shares_too_little(model):
        checks = [*(each for each in checks if each.check == USABLE_ROWS), unrelated]
    elif not model.converged or model.training.slack:
        checks = model.first_checks  # those of the alignment mean nothing after a bad fit
    findings = latent_findings(model, checks, request.align, request.degree)
    found = Analysis(
        findings, checks, observed=_shown_columns(data), model_choice=reason_for(model)
    )
    if unrelated:
        return replace(found, no_prediction="It found no latents.")
    return replace(
        _with_code_graph(found, model, data),
        codes=_shown_codes(model, data.baseline_name),
        loadings=model.loadings(_typical_rows(data.baseline)).iloc[:, : model.latent_dim],
        identified=identified_codes(model),
    )


def _with_code_graph(found: Analysis, latents: LatentModel, data: Dataset) -> Analysis:
    try:
        model = with_graph(latents, data)
    except ValueError as error:  # the latents still stand, if the graph needs more rows
        return replace(found, no_prediction=in_page_words(str(error)))
    if model.graph:
        names = [*map(as_codes, model.graph.names)]
        checks = [
            each._replace(evidence=as_codes(each.evidence)) for each in model.graph.check_list
        ]
        shown = replace(model.graph.without_rows(), names=names, check_list=checks)
        found = replace(found, code_graph=shown, next_experiments=_experiments_table(shown))
    if not model.refusal:
        return replace(found, questions=questions_about(model))
    return replace(found, no_prediction=no_prediction(latents, has_graph=bool(model.graph)))


def _typical_rows(frame: pd.DataFrame) -> Array:
    """Complete rows with no outlier, since one placeholder would inflate its column's spread."""
    rows = _complete_rows(frame, LOADING_ROWS)
    outlying = has_outlying_cell(rows)
    return rows[~outlying] if outlying.mean() <= MOST_OUTLYING else rows


def _complete_rows(frame: pd.DataFrame, most: int) -> Array:
    rows = with_gaps(frame, "The table")
    return subsample(rows[np.isfinite(rows).all(axis=1)], most)


def _shown_codes(model: LatentModel, baseline_name: str) -> Dataset:
    (_, baseline), *others = [
        (rows.name, subsample(rows.codes, SHOWN_ROWS) @ model.axes.unmixing.T)
        for rows in model.seen[: 1 + SHOWN_CONDITIONS]
    ]
    names = [subscript("ẑ", code) for code in range(model.latent_dim)]
    return Dataset(baseline, dict(others), names=names, baseline_name=baseline_name)


def _shown_columns(data: Dataset) -> Dataset:
    def few(frame: pd.DataFrame) -> Array:
        return _complete_rows(frame.iloc[:, :2], SHOWN_ROWS)

    conditions = {
        name: few(rows) for name, rows in islice(data.conditions.items(), SHOWN_CONDITIONS)
    }
    return Dataset(
        few(data.baseline), conditions, names=data.names[:2], baseline_name=data.baseline_name
    )
