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
from crl_core.learners.checks import counted

PREVIEW_ROWS, PREVIEW_COLUMNS = 5, 30
MOST_NODES = 40  # with more columns, a graph is not the first guess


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
    notes: list[str]
    origin: str | None  # the added column that names each row's file or sheet
    preview: pd.DataFrame
    rows: int
    columns: list[str]
    labels: list[str]  # the columns that could name conditions
    unfit: dict[str, str]  # the columns that are no variables, and why
    categories: list[str]  # the variables that hold labels, which only a graph can use
    condition: tuple[str, ...]
    conditions: list[ConditionSummary]
    baseline: int  # a place in `conditions`
    question: str
    problem: str = ""  # why the condition columns cannot be used, if they cannot


def short_name(keys: tuple[str, ...], values: tuple[str, ...]) -> str:
    """
    >>> short_name(("a", "b", "dose"), ("1", "0", "5")), short_name(("a", "b"), ("0", "0"))
    ('a + dose=5', 'none')
    """
    if len(keys) == 1:
        return values[0]
    switches = dict.fromkeys(["yes", "y", "true", "1.0", "1,0"], "1")
    switches |= dict.fromkeys(["no", "n", "false", "0.0", "0,0"], "0")
    pairs = zip(keys, (switches.get(value.lower(), value) for value in values), strict=True)
    return (
        " + ".join(key + f"={value}" * (value != "1") for key, value in pairs if value != "0")
        or "none"
    )


def overview(
    files: Files, options: ReadOptions | None = None, condition: tuple[str, ...] | None = None
) -> TableSummary:
    options = options or ReadOptions()
    table = options.read(files)
    frame, counts, unfit = (
        table.written,
        column_roles.levels(table),
        column_roles.other_columns(table),
    )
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
    return TableSummary(
        table.file_format,
        table.notes,
        table.origin,
        frame.iloc[:PREVIEW_ROWS, :PREVIEW_COLUMNS].map(
            lambda cell: str(cell)[:40], na_action="ignore"
        ),
        len(frame),
        list(frame.columns),
        list(counts),
        unfit,
        [name for name in variables.columns if _holds_labels(variables[name])],
        keys,
        conditions,
        baseline,
        _question(variables),
        problem,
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
            f"That gives {counted(len(groups), 'condition')}, and the page takes 2 to "
            f"{column_roles.MAX_LEVELS:,}."
        )
    return groups


def _question(variables: pd.DataFrame) -> str:
    """Columns that are largely redundant point to a few variables behind them."""
    numbers = variables.select_dtypes("number")
    if variables.shape[1] > MOST_NODES:
        return "latents"
    rows = numbers.iloc[:: len(numbers) // 2_000 + 1].to_numpy(float, na_value=np.nan)
    rows = rows[np.isfinite(rows).all(axis=1)]
    if numbers.shape[1] < max(6, 0.8 * variables.shape[1]) or len(rows) < 20:
        return "graph"
    scores = standardise(rows)[0]
    return (
        "latents"
        if np.quantile(np.linalg.eigvalsh(scores.T @ scores / len(rows)), 0.3) < 0.02
        else "graph"
    )
