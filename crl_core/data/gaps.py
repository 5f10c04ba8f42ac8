"""Missing cells, however they are marked."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from crl_core.data.arrays import Array, numeric
from crl_core.data.numerals import Numbers, read_numbers
from crl_core.data.spelling import listed


def with_gaps(values: ArrayLike, name: str) -> Array:
    """A `(rows, columns)` array in which every missing cell is NaN or infinite."""
    if isinstance(values, np.ma.MaskedArray):
        values = np.ma.filled(values.astype(float), np.nan)
    array = numeric(values, name, ("rows", "columns"), checked=False)
    if array.dtype.kind in "biuf":
        return array
    frame = values if isinstance(values, pd.DataFrame) else pd.DataFrame(array)
    return np.column_stack([_only_numbers(column, name) for _, column in frame.items()])


def _only_numbers(column: pd.Series[Any], name: str) -> Array:
    numbers = read_numbers(column)
    if len(text := unreadable(column, numbers)):
        raise text_among_numbers(name, column.name, str(text.iloc[0]))
    return numbers.values.astype(float)


def unreadable(column: pd.Series[Any], numbers: Numbers) -> pd.Series[Any]:
    """For text given in Python, where a point marks decimals, but 1,234 could be either."""
    if numbers.misfits.any():
        return column[numbers.misfits]
    ambiguous = column[numbers.ambiguous].astype(str)
    return ambiguous[ambiguous.str.contains(",")]


def complete_rows(array: Array, name: str, labels: list[str], least: int) -> Array:
    """The rows with no missing cell."""
    if array.dtype.kind != "f" or (known := np.isfinite(array)).all():
        return array
    kept = array[known.all(axis=1)]
    if len(kept) < least:
        raise too_few_complete(known, name, labels, least)
    return np.asarray(kept)


def too_few_complete(known: Array, name: str, labels: list[str], least: int) -> ValueError:
    gaps = (~known).sum(axis=0)
    worst = [labels[column] for column in np.argsort(-gaps, kind="stable") if gaps[column]]
    return ValueError(
        f"{name} has only {known.all(axis=1).sum():,} complete rows of {len(known):,}, and {least} "
        f"are needed. Most cells are missing in the columns {listed(worst)}; drop or fill those."
    )


def text_among_numbers(name: str, column: object, example: str) -> ValueError:
    return ValueError(
        f"{name} must hold real numbers, but its column {column!r} holds text such as "
        f"{example[:40]!r}"
    )
