"""A first look at a user's file: what it holds, and what its columns seem to be for."""

from dataclasses import dataclass
from io import BytesIO
from typing import NamedTuple

import numpy as np
import pandas as pd

from crl_core.data import roles
from crl_core.data.arrays import standardise
from crl_core.data.conditions import distinct
from crl_core.data.files import read_frame
from crl_core.learners.checks import counted

PREVIEW_ROWS, PREVIEW_COLUMNS = 5, 30
MOST_NODES = 40  # with more columns, a graph is not the first guess


class Condition(NamedTuple):
    values: tuple[str, ...]  # in each of the condition columns
    name: str
    rows: int


@dataclass(frozen=True)
class Overview:
    preview: pd.DataFrame
    rows: int
    columns: list[str]
    labels: list[str]  # the columns that could name conditions
    unfit: dict[str, str]  # the columns that are no variables, and what they are
    condition: tuple[str, ...]
    conditions: list[Condition]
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
    switches = {"yes": "1", "y": "1", "true": "1", "no": "0", "n": "0", "false": "0"}
    pairs = zip(keys, (switches.get(value.lower(), value) for value in values), strict=True)
    return (
        " + ".join(key + f"={value}" * (value != "1") for key, value in pairs if value != "0")
        or "none"
    )


def overview(content: bytes, condition: tuple[str, ...] | None = None) -> Overview:
    frame = read_frame(BytesIO(content))
    counts = roles.levels(frame)
    keys = tuple(roles.guess_condition(frame, counts)) if condition is None else condition
    unfit = {name: why for name in frame.columns if (why := roles.why_no_variable(frame[name]))}
    conditions, baseline, problem = [], 0, ""
    try:
        groups = _groups(frame, keys, bool(counts))
        baseline = roles.guess_baseline(groups)
        for *values, rows in groups.itertuples(index=False):
            conditions.append(Condition(tuple(values), short_name(keys, tuple(values)), rows))
    except ValueError as error:
        problem = str(error)
    return Overview(
        frame.iloc[:PREVIEW_ROWS, :PREVIEW_COLUMNS].map(
            lambda cell: str(cell)[:40], na_action="ignore"
        ),
        len(frame),
        list(frame.columns),
        list(counts),
        unfit,
        keys,
        conditions,
        baseline,
        _question(frame.drop(columns=[*keys, *unfit])),
        problem,
    )


def _groups(frame: pd.DataFrame, keys: tuple[str, ...], any_fits: bool) -> pd.DataFrame:
    if not keys:
        raise ValueError(
            "Choose the column that names each row's condition."
            if any_fits
            else "No column names the rows' conditions. Add one, with a name such as control for "
            "the baseline and another for each intervention."
        )
    groups = distinct(frame, list(keys))
    if not 2 <= len(groups) <= roles.MAX_LEVELS:
        raise ValueError(
            f"That gives {counted(len(groups), 'condition')}, and the page takes 2 to "
            f"{roles.MAX_LEVELS:,}."
        )
    return groups


def _question(variables: pd.DataFrame) -> str:
    """Columns that are largely redundant point to a few variables behind them."""
    numbers = variables.select_dtypes("number")
    if variables.shape[1] > MOST_NODES:
        return "latents"
    rows = numbers.iloc[:: len(numbers) // 2_000 + 1].to_numpy(float, na_value=np.nan)
    rows = rows[np.isfinite(rows).all(axis=1)]
    if numbers.shape[1] < max(6, variables.shape[1]) or len(rows) < 20:
        return "graph"
    scores = standardise(rows)[0]
    return (
        "latents"
        if np.quantile(np.linalg.eigvalsh(scores.T @ scores / len(rows)), 0.3) < 0.02
        else "graph"
    )
