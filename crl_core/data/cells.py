"""Reads one column that may hold numbers or labels, however it is stored."""

import re
from numbers import Real
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from crl_core.data.arrays import Array
from crl_core.data.gaps import MARKS, text_among_numbers

LABELS = {"none", "-", "--"}  # among words, these are answers and not gaps
AMOUNT = r"[$€£]? ?[-−]?[\d.,]+(e-?\d+)? ?[%€a-zµ°/]{0,6}"  # a number, with any unit or commas
MANY = 10  # with more different numbers than this, a word among them is a mistake


class Cells(NamedTuple):
    values: Array  # floats, with NaN or infinity in a gap; labels are numbered
    labelled: bool


def cells_of(column: "pd.Series[Any]", name: str, declared: bool, kind: str | None) -> Cells:
    """`declared` marks a pandas categorical. `kind` is what the user says that it holds."""
    labelled = declared and kind != "measurement"
    if column.dtype.kind == "m":
        column = column.dt.total_seconds()
    if column.dtype.kind in "biuf":
        return Cells(column.to_numpy(float, na_value=np.nan), labelled)
    codes, found = pd.factorize(np.asarray(column, object))
    if labelled:
        return Cells(np.where(codes < 0, np.nan, codes), True)
    texts = pd.Series([folded(spelling(value)) for value in found], dtype=str)
    texts = texts.replace({"true": "1", "false": "0"})
    gaps = texts.isin(MARKS)
    numbers = pd.to_numeric(texts.mask(gaps), errors="coerce")
    words = found[np.asarray(numbers.isna() & ~gaps)]
    if not len(words):
        return Cells(np.r_[numbers, np.nan][codes], False)
    amounts = texts.str.fullmatch(AMOUNT).sum()
    if kind == "measurement" or (kind is None and amounts > max(MANY, len(texts) / 2)):
        raise text_among_numbers("The table", name, str(words[0]))
    merged = pd.factorize(texts.mask(gaps & ~texts.isin(LABELS)), sort=True)[0]
    return Cells(np.r_[np.where(merged < 0, np.nan, merged), np.nan][codes], True)


def folded(label: str) -> str:
    """Capitals do not tell labels apart, except in a genotype.

    >>> [*map(folded, ["Control", "Aa", "AaBB"])]
    ['control', 'Aa', 'AaBB']
    """
    return label if re.fullmatch(r"(?i)(?:([a-z])\1){1,3}", label) else label.casefold()


def spelling(value: object) -> str:
    """1, 1.0 and True are one flag, and spaces around a name are no part of it."""
    if isinstance(value, Real | np.bool_) and float(value).is_integer():
        return str(int(float(value)))
    return " ".join(str(value).split())
