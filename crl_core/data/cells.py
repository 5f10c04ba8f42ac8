"""Reads one column that may hold numbers or labels, however it is stored."""

import re
from numbers import Real
from typing import Any, NamedTuple
from unicodedata import normalize

import numpy as np
import pandas as pd

from crl_core.data.arrays import Array
from crl_core.data.gaps import text_among_numbers, unreadable
from crl_core.data.numerals import FEW_VALUES, MISSING, is_numeral, read_numbers

# Among words these are answers, such as the region NA, and not missing cells.
ANSWERS = {"na", "none", "null", "-", "--", "–", "—"}
SHORT_WORDS = {
    "yes",
    "no",
    "on",
    "off",
    "low",
    "mid",
    "hot",
    "dry",
    "wet",
    "wt",
    "ko",
    "ctl",
    "ref",
}


class Cells(NamedTuple):
    values: Array  # floats, with NaN or infinity in a gap; labels are numbered
    labelled: bool


def cells_of(column: pd.Series[Any], name: str, declared: bool, kind: str | None) -> Cells:
    """`declared` marks a pandas categorical. `kind` is what the user says that it holds."""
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
    distinct = column.iloc[:2_000].dropna().unique()
    if sum(map(is_numeral, distinct)) > max(FEW_VALUES, len(distinct) / 2):
        return True
    # Cells such as (1.5) or <5 look like numbers too, but a few of them may be bands.
    alike = sum(is_numeral(str(cell).strip("()<>≤≥~≈*+- ")) for cell in distinct)
    return alike > max(3 * FEW_VALUES, len(distinct) / 2)


def folded(label: str) -> str:
    """Capitals do not tell words apart. They may tell symbols apart, such as genes and genotypes.

    >>> [*map(folded, ["Control", "WT", "Dl", "5 mM", "AaBB"])]
    ['control', 'wt', 'Dl', '5 mM', 'AaBB']
    """
    words = re.findall(r"[^\W\d_]+", label.casefold())
    has_a_word = any(len(word) > 3 or word in SHORT_WORDS for word in words)
    return label.casefold() if has_a_word and not is_genotype(label) else label


def is_genotype(label: str) -> bool:
    return bool(re.fullmatch(r"(?i)(?:([a-z])\1){1,3}", label))


def spelling(value: object) -> str:
    """The stored values 1, 1.0 and True are one label, and spaces around text are no part of it."""
    if isinstance(value, Real | np.bool_) and float(value).is_integer():
        return str(int(float(value)))
    return normalize("NFC", " ".join(str(value).split()))
