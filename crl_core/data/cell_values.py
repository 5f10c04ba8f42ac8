"""Reads what the cells of a column hold: numbers, labels or missing values."""

import re
from numbers import Real
from typing import Any, NamedTuple
from unicodedata import normalize

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from crl_core.data.arrays import Array, numeric
from crl_core.data.number_parsing import FEW_VALUES, MISSING, Numbers, is_numeral, read_numbers
from crl_core.formatting import listed

# Among words these are answers, such as the region NA, and not missing cells.
ANSWERS = {"na", "none", "null", "-", "--", "–", "—"}
SHORT_WORDS = {"yes", "no", "on", "off", "low", "mid", "hot", "dry", "wet"}
SHORT_WORDS |= {"wt", "ko", "ctl", "ref"}
LONGEST_SYMBOL = 3  # letters; anything longer is taken for a word
SAMPLE_CELLS = 2_000  # enough to tell numbers from labels, and quick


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
    """The cells that are not clearly numbers. In Python 1.234 is clear, but 1,234 is not."""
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


class Cells(NamedTuple):
    values: Array  # floats, with NaN or infinity in a gap; labels are numbered
    labelled: bool  # whether the cells were labels, and not numbers


def cells_of(column: pd.Series[Any], name: str, declared: bool, kind: str | None) -> Cells:
    """A column as floats.

    `declared` marks a pandas categorical. `kind` is what the user says that the column holds.
    """
    labelled = declared and kind != "measurement"
    if column.dtype.kind == "m":
        column = column.dt.total_seconds()
    if column.dtype.kind in "biuf":
        return Cells(column.to_numpy(float, na_value=np.nan), labelled)
    codes, found = pd.factorize(np.asarray(column, object))
    if labelled:
        return Cells(np.where(codes < 0, np.nan, codes), True)
    distinct = pd.Series(found)
    numbers = read_numbers(distinct)
    if not len(words := unreadable(distinct, numbers)):
        return Cells(np.r_[numbers.values, np.nan][codes], False)
    if kind == "measurement" or (kind is None and is_meant_as_numbers(distinct)):
        raise text_among_numbers("The table", name, str(words.iloc[0]))
    texts = pd.Series([folded(spelling(value)) for value in found], dtype=str)
    merged = pd.factorize(texts.mask(texts.str.lower().isin(MISSING - ANSWERS)), sort=True)[0]
    return Cells(np.r_[np.where(merged < 0, np.nan, merged), np.nan][codes], True)


def is_meant_as_numbers(column: pd.Series[Any]) -> bool:
    """Whether so many different values look like numbers that the others must be mistakes."""
    distinct = column.iloc[:SAMPLE_CELLS].dropna().unique()
    if sum(map(is_numeral, distinct)) > max(FEW_VALUES, len(distinct) / 2):
        return True
    # Cells such as (1.5) or <5 look like numbers too, but a few of them may name ranges.
    alike = sum(is_numeral(str(cell).strip("()<>≤≥~≈*+- ")) for cell in distinct)
    return alike > max(3 * FEW_VALUES, len(distinct) / 2)


def folded(label: str) -> str:
    """A word in lower case. Symbols such as genes and genotypes keep their capitals.

    >>> [*map(folded, ["Control", "WT", "Dl", "5 mM", "AaBB"])]
    ['control', 'wt', 'Dl', '5 mM', 'AaBB']
    """
    words = re.findall(r"[^\W\d_]+", label.casefold())
    has_a_word = any(len(word) > LONGEST_SYMBOL or word in SHORT_WORDS for word in words)
    return label.casefold() if has_a_word and not is_genotype(label) else label


def is_genotype(label: str) -> bool:
    return bool(re.fullmatch(r"(?i)(?:([a-z])\1){1,3}", label))


def spelling(value: object) -> str:
    """A value as a label. 1, 1.0 and True all give "1", and extra spaces are removed."""
    if isinstance(value, Real | np.bool_) and float(value).is_integer():
        return str(int(float(value)))
    return normalize("NFC", " ".join(str(value).split()))
