"""Splits one long table into its conditions."""

import re
from collections.abc import Sequence
from functools import partial

import numpy as np
import pandas as pd

from crl_core.data.arrays import Array
from crl_core.data.cells import folded, spelling
from crl_core.data.columns import refuse_twins, require
from crl_core.data.spelling import listed, suggestion

MAX_CONDITIONS = 20_000


def split(
    frame: pd.DataFrame,
    condition: str | Sequence[str],
    baseline: object,
    columns: Sequence[str] | None,
) -> tuple[str, dict[str, pd.DataFrame]]:
    """The baseline's name, and the rows of every condition in order of first appearance."""
    if not isinstance(frame, pd.DataFrame):
        raise ValueError(f"The table must be a pandas DataFrame, not {type(frame).__name__}")
    keys = [condition] if isinstance(condition, str | int) else list(condition)
    wanted = list(baseline) if isinstance(baseline, list | tuple | np.ndarray) else [baseline]
    if not keys or len(wanted) != len(keys):
        raise ValueError(f"baseline needs one value for each condition column: {listed(keys)}")
    refuse_twins(frame.columns, "The table")
    require(frame, [*keys, *(columns if columns is not None else [])])
    if columns is None:
        columns = [name for name in frame if name not in keys and not _is_leftover(frame[name])]  # type: ignore[misc]
    if not len(columns):
        raise ValueError("The table has no columns besides its condition")
    frame = frame.dropna(how="all", subset=[*keys, *columns])

    codes, labels = zip(*(_labels(frame[key]) for key in keys), strict=True)
    groups = pd.DataFrame(dict(enumerate(codes))).groupby(list(range(len(keys))), sort=False)
    if groups.ngroups > MAX_CONDITIONS:
        raise ValueError(
            f"{listed(keys)} gives {groups.ngroups:,} conditions; the limit is {MAX_CONDITIONS:,}"
        )

    name = partial(condition_name, keys)
    variables = frame[list(columns)]
    parts = {
        name([known[code[rows[0]]] for code, known in zip(codes, labels, strict=True)]): (
            variables.take(rows).reset_index(drop=True)
        )
        for rows in sorted(map(np.asarray, groups.indices.values()), key=lambda rows: rows[0])
    }
    found = name([_spelled_as(value, known) for value, known in zip(wanted, labels, strict=True)])
    if found not in parts:
        hint = suggestion(found, parts) if len(keys) == 1 else ""
        raise ValueError(
            f"No row has the baseline {found!r}. {hint or f'The conditions are {listed(parts)}.'}"
        )
    return found, parts


def condition_name(keys: Sequence[str], values: Sequence[str]) -> str:
    if len(keys) == 1:
        return values[0]
    return ", ".join(f"{key}={value}" for key, value in zip(keys, values, strict=True))


def distinct(frame: pd.DataFrame, keys: list[str]) -> pd.DataFrame:
    """A row for each condition: its label in each of the columns `keys`, and its number of rows."""
    columns = (
        np.array(labels, object)[codes] for codes, labels in (_labels(frame[key]) for key in keys)
    )
    table = pd.DataFrame(dict(enumerate(columns)))
    return table.groupby(list(table.columns), sort=False).size().reset_index(name="rows")


def _is_leftover(column: "pd.Series[float]") -> bool:
    """What pandas reads from a column with no header: a saved row index, or nothing."""
    if not re.fullmatch(r"Unnamed: [\d.]+", str(column.name)):
        return False
    return column.dtype.kind != "f" or bool((column.dropna() % 1 == 0).all())


def _labels(column: "pd.Series[str]") -> tuple[Array, list[str]]:
    """Each row's label as an index into a list. Spellings that differ in case are one label."""
    codes, values = pd.factorize(column)
    texts = pd.Series([spelling(value) for value in values], dtype=str)
    if len(blank := column.index[(codes < 0) | np.isin(codes, np.flatnonzero(texts == ""))]):
        raise ValueError(
            f"Column {column.name!r} is empty in {len(blank):,} of its rows, first in row "
            f"{blank[0]}. "
            "Name the condition in each, without merged cells, or drop them. pandas reads None "
            "and NA as empty, unless given "
            "keep_default_na=False."
        )
    # A pandas categorical lists its labels on purpose, so there A and a stay apart.
    exact = isinstance(column.dtype, pd.CategoricalDtype)
    merged = pd.factorize(texts if exact else texts.map(folded))[0]
    commonest = pd.Series(np.bincount(codes)).groupby(merged).idxmax()
    return merged[codes], texts[commonest].tolist()


def _spelled_as(value: object, labels: list[str]) -> str:
    text = spelling(value)
    alike = (label for label in labels if label.casefold() == text.casefold())
    return text if text in labels else next(alike, text)
