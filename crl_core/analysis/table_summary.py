"""A first look at a user's file: what it holds, and what its columns seem to be for."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from crl_core.data import column_roles
from crl_core.data.arrays import standardise
from crl_core.data.cell_values import is_meant_as_numbers
from crl_core.data.conditions import distinct
from crl_core.data.files.opening import Files, read_files
from crl_core.data.files.table import FileFormat, FileTable
from crl_core.data.notes import Note
from crl_core.formatting import counted

PREVIEW_ROWS = 5
PREVIEW_COLUMNS = 30
# These decide whether /data starts by looking for latents or for a graph.
MOST_NODES = 40  # with more columns, a graph is hard to read
LEAST_MIXED_COLUMNS = 6  # fewer columns are unlikely to be mixtures of a few latents
LEAST_COUNT_COLUMNS = 20  # so many counts are usually a screen, as of genes
LEAST_TOP_COUNT = 10  # whole numbers that never exceed this may be ratings or labels
LEAST_NUMERIC_SHARE = 0.8  # latents are learned from numeric columns only
LEAST_COMPLETE_ROWS = 20  # to estimate correlations from
REDUNDANT_SHARE = 0.3  # the columns are redundant if this share of their principal components
NEGLIGIBLE_VARIANCE = 0.02  # has less variance than this, in units of one column's


class ConditionSummary(NamedTuple):
    values: tuple[str, ...]  # in each of the condition columns
    name: str
    rows: int


@dataclass(frozen=True)
class ReadOptions:
    """What the user has said about their files. None leaves it to the reader."""

    file_format: FileFormat = field(default_factory=FileFormat)
    sheet: tuple[str, ...] | None = None
    match_case: bool | None = None

    def read(self, files: Files) -> FileTable:
        return read_files(files, self.file_format, self.sheet)


@dataclass(frozen=True)
class TableSummary:
    file_format: FileFormat
    notes: list[Note]
    origin: str | None  # the added column that names each row's file or sheet
    preview: pd.DataFrame
    rows: int
    columns: list[str]
    labels: list[str]  # the columns that could name conditions
    unfit: dict[str, str]  # the columns that are no variables, and why
    categories: list[str]  # the variables that hold labels, which only a graph can use
    condition: tuple[str, ...]
    conditions: list[ConditionSummary]
    baseline: int  # an index into `conditions`
    question: str
    problem: str = ""  # why the condition columns cannot be used, if they cannot


def short_name(keys: tuple[str, ...], values: tuple[str, ...]) -> str:
    """A condition's name. With several columns, it lists only the flags that are set.

    >>> short_name(("a", "b", "dose"), ("1", "0", "5")), short_name(("a", "b"), ("0", "0"))
    ('a + dose=5', 'none')
    """
    if len(keys) == 1:
        return values[0]
    switches = dict.fromkeys(["yes", "y", "true", "1.0", "1,0"], "1")
    switches |= dict.fromkeys(["no", "n", "false", "0.0", "0,0"], "0")
    pairs = zip(keys, (switches.get(value.lower(), value) for value in values), strict=True)
    parts = [key if value == "1" else f"{key}={value}" for key, value in pairs if value != "0"]
    return " + ".join(parts) or "none"


def summarise_table(
    files: Files, options: ReadOptions | None = None, condition: tuple[str, ...] | None = None
) -> TableSummary:
    """Reads the files and guesses the role of each column, unless `condition` names that one."""
    options = options or ReadOptions()
    table = options.read(files)
    frame = table.written
    counts, unfit = column_roles.levels(table), column_roles.other_columns(table)
    keys = tuple(column_roles.guess_condition(table, counts)) if condition is None else condition
    variables = table.values.drop(columns=[*keys, *unfit])
    conditions, baseline, problem = [], 0, ""
    try:
        groups = _groups(frame, keys, bool(counts), options.match_case)
        baseline = column_roles.guess_baseline(groups)
        for *values, rows in groups.itertuples(index=False):
            conditions.append(
                ConditionSummary(tuple(values), short_name(keys, tuple(values)), rows)
            )
    except ValueError as error:
        problem = str(error)
    corner = frame.iloc[:PREVIEW_ROWS, :PREVIEW_COLUMNS]
    return TableSummary(
        file_format=table.file_format,
        notes=table.notes,
        origin=table.origin,
        preview=corner.map(lambda cell: str(cell)[:40], na_action="ignore"),
        rows=len(frame),
        columns=list(frame.columns),
        labels=list(counts),
        unfit=unfit,
        categories=[name for name in variables.columns if _holds_labels(variables[name])],
        condition=keys,
        conditions=conditions,
        baseline=baseline,
        question=_guess_question(variables),
        problem=problem,
    )


def _holds_labels(column: pd.Series[Any]) -> bool:
    if column.dtype.kind in "iuf":
        return column_roles.names_groups(column)
    return not is_meant_as_numbers(column)


def _groups(
    frame: pd.DataFrame, keys: tuple[str, ...], any_fits: bool, match_case: bool | None
) -> pd.DataFrame:
    if not keys:
        raise ValueError(
            "Choose the column that names each row's condition."
            if any_fits
            else "No column names the rows' conditions. Add one, with a name such as control for "
            "the baseline and another for each intervention. Or upload a file for each condition."
        )
    groups = distinct(frame, list(keys), match_case)
    if not 2 <= len(groups) <= column_roles.MAX_LEVELS:
        raise ValueError(
            f"“Condition column” gives {counted(len(groups), 'condition')}. The page takes 2 to "
            f"{column_roles.MAX_LEVELS:,}."
        )
    return groups


def _guess_question(variables: pd.DataFrame) -> str:
    """Columns that are largely redundant point to a few variables behind them."""
    numbers = variables.select_dtypes("number")
    if variables.shape[1] > MOST_NODES:
        return "latents"
    rows = numbers.iloc[:: len(numbers) // 2_000 + 1].to_numpy(float, na_value=np.nan)
    rows = rows[np.isfinite(rows).all(axis=1)]
    least_columns = max(LEAST_MIXED_COLUMNS, LEAST_NUMERIC_SHARE * variables.shape[1])
    if numbers.shape[1] < least_columns or len(rows) < LEAST_COMPLETE_ROWS:
        return "graph"
    counts = ((rows >= 0) & (rows == rows.round())).all(axis=0) & (rows > LEAST_TOP_COUNT).any(
        axis=0
    )
    if counts.sum() >= max(LEAST_COUNT_COLUMNS, least_columns):
        return "latents"  # the noise of counting hides their redundancy
    scores = standardise(rows)[0]
    variances = np.linalg.eigvalsh(scores.T @ scores / len(rows))
    return "latents" if np.quantile(variances, REDUNDANT_SHARE) < NEGLIGIBLE_VARIANCE else "graph"
