"""Converts text to numbers, for files and for DataFrames alike.

A column is judged as a whole. Its notation is a decimal mark and at most one unit, and a cell that
is written in any other way is not a number.
"""

import re
from collections import Counter
from datetime import timedelta
from numbers import Number
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from crl_core.data.arrays import Array

Texts = Any  # an Arrow array of text, which is several times quicker to work on than a Series

MISSING = {"", "na", "n/a", "n.a.", "nan", "null", "none", "missing", "?", "-", "--", ".", "<na>"}
MISSING |= {"–", "—", "inf", "-inf", "infinity"}
MISSING |= {"#n/a", "#div/0!", "#value!", "#ref!", "#num!", "#name?", "#null!"}  # from spreadsheets
FEW_VALUES = 10  # a column with no more different values than this may well hold labels
SAMPLE_CELLS = 50  # the first cells, which suggest the notation that all the cells must then fit

_SPACES = " \u00a0\u202f\u2009"
_GROUP_MARKS = {".": f"[,'’{_SPACES}]", ",": f"[.'’{_SPACES}]"}  # by decimal mark
_PATTERNS = {
    mark: rf"[-+−]?(?:(?:[0-9]+|[1-9][0-9]{{0,2}}(?:{group}[0-9]{{3}})+)(?:[{mark}][0-9]*)?"
    rf"|[{mark}][0-9]+)(?:[eE][-+−]?[0-9]+)?"
    for mark, group in _GROUP_MARKS.items()
}
_NUMERAL = re.compile(
    rf"[-+−]?(?P<before>(?:[A-Z]{{0,2}}[$€£¥₹]|CHF|EUR|USD|GBP)[{_SPACES}]?)?"
    rf"(?:{'|'.join(_PATTERNS.values())})"
    rf"[{_SPACES}]?(?P<after>[%‰$€£¥°/a-zA-ZµμΩ][°/·a-zA-ZµμΩ]{{0,9}}(?:[²³]|(?<=m)[23])?)?"
)


class Numbers(NamedTuple):
    """A column, read in the notation that fits most of its cells. Arrays have an entry per cell."""

    values: Array  # NaN where a cell is missing, or is one of the misfits
    misfits: Array  # whether it is neither missing nor a number in this notation
    ambiguous: Array  # whether it is like 1,234, while no cell shows what that mark means
    decimal: str = ""  # the decimal mark, if the cells show it
    unit: str = ""  # for durations, an example such as 1:30, which is read as 90


def is_numeral(cell: object) -> bool:
    """Whether this cell is a number in any notation.

    >>> [is_numeral(cell) for cell in (2.5, "1.234,5", "$5", "3 kg", "10³", "50-")]
    [True, True, True, True, False, False]
    """
    return unit_of(cell) is not None


def unit_of(cell: object) -> tuple[str, str] | None:
    """The signs before and after a number. None if the cell is no number."""
    if isinstance(cell, str):
        match = _NUMERAL.fullmatch(cell)
        return ((match["before"] or "").strip(), match["after"] or "") if match else None
    return ("", "") if _stored_kind(cell) else None


def read_numbers(column: pd.Series[Any], decimal: str = ".") -> Numbers:
    """Reads a column. `decimal` is the mark to assume where the cells fit a point and a comma.

    >>> numbers = read_numbers(pd.Series(["1,5 kg", "n.a.", "1.200 kg", "heavy"]))
    >>> numbers.values.tolist(), numbers.decimal, numbers.unit, numbers.misfits.tolist()
    ([1.5, nan, 1200.0, nan], ',', 'kg', [False, False, False, True])
    """
    stored, texts = _stored_numbers_and_text(column)
    is_stored, sample = ~np.isnan(stored), texts.drop_null()[:SAMPLE_CELLS].to_pylist()
    if any(cell.lower() in MISSING for cell in sample):
        texts = _without_missing(texts)
        sample = texts.drop_null()[:SAMPLE_CELLS].to_pylist()

    nowhere = np.zeros(len(texts), bool)
    if not sample:
        return Numbers(stored, nowhere, nowhere)
    if is_stored.any():  # a workbook stores 15% as 0.15, so no other notation is allowed beside it
        found = _read_numerals(texts, ("", ""), decimal)
        found = found._replace(values=np.where(is_stored, stored, found.values))
    elif sample[0].lower() in ("true", "false"):
        is_true, is_false = _matches(texts, "(?i)true"), _matches(texts, "(?i)false")
        found = Numbers(np.where(is_true | is_false, is_true, np.nan), nowhere, nowhere)
    elif pattern := _duration_pattern(sample):
        fits, values = _matches(texts, pattern), np.full(len(texts), np.nan)
        values[fits] = [*map(_seconds, texts.filter(fits).to_pylist())]
        example = "0:01:30" if sample[0].count(":") == 2 else "1:30"
        found = Numbers(values, nowhere, nowhere, unit=example)
    else:
        found = _read_numerals(texts, _commonest_unit(sample), decimal)

    if (unread := np.isnan(found.values)).any():
        found = found._replace(misfits=unread & np.asarray(_without_missing(texts).is_valid()))
    return found


def _stored_numbers_and_text(column: pd.Series[Any]) -> tuple[Array, Texts]:
    """Cells that are stored as numbers keep their value, and are never turned into text."""
    values, column = np.full(len(column), np.nan), column.infer_objects()
    if column.dtype.kind in "biuf":
        return column.to_numpy(float, na_value=np.nan), pa.nulls(len(column), pa.string())
    if not isinstance(column.dtype, pd.StringDtype):
        # A time of day among plain numbers is a mistake, so only one kind is taken.
        kinds = [_stored_kind(cell) for cell in column]
        commonest = [kind for kind, _ in Counter(filter(None, kinds)).most_common(1)]
        stored = np.array([kind in commonest for kind in kinds], bool)
        alike = column[stored].infer_objects()
        values[stored] = alike.dt.total_seconds() if alike.dtype.kind == "m" else alike
        column = column.astype(str).mask(stored)
    return values, pc.utf8_trim_whitespace(pa.array(column.array, pa.large_string()))


def _stored_kind(cell: object) -> str:
    """Whether the cell is stored as a "number" or a "duration". Empty for anything else."""
    if isinstance(cell, bool | np.bool_):  # read later as the text True or False
        return ""
    if isinstance(cell, timedelta):
        return "duration"
    return "number" if isinstance(cell, Number) and cell == cell else ""  # NaN is unlike itself


def _without_missing(texts: Texts) -> Texts:
    lowered = pc.utf8_lower(texts)
    has_few_values = len(lowered.unique()) <= FEW_VALUES
    marks = MISSING - {"none"} if has_few_values else MISSING  # "none" may be one of a few doses
    return pc.if_else(pc.is_in(lowered, pa.array(marks, lowered.type)), None, texts)


def _matches(texts: Texts, pattern: str) -> Array:
    return np.asarray(pc.match_substring_regex(texts, f"^(?:{pattern})$").fill_null(False))


def _duration_pattern(sample: list[str]) -> str | None:
    """A pattern for h:mm:ss or m:ss. A few different values such as 1:20 may be dilutions."""
    colons = sample[0].count(":")
    if colons == 2 or (colons == 1 and len(set(sample)) > FEW_VALUES):
        return rf"[0-9]+(?::[0-5][0-9]){{{colons}}}(?:[.,][0-9]+)?"
    return None


def _seconds(duration: str) -> float:
    parts = reversed(duration.replace(",", ".").split(":"))
    return float(sum(float(part) * 60**place for place, part in enumerate(parts)))


def _commonest_unit(sample: list[str]) -> tuple[str, str]:
    units = Counter(filter(None, map(unit_of, sample)))
    before, after = max(units, key=units.__getitem__, default=("", ""))
    # A few values such as 2D and 3D are labels.
    is_label = len(after) == 1 and after.isalpha() and sample[0][-2:-1].isdigit()
    return ("", "") if is_label and len(set(sample)) <= FEW_VALUES else (before, after)


def _read_numerals(texts: Texts, unit: tuple[str, str], decimal: str) -> Numbers:
    if any(unit):
        before, after = map(re.escape, unit)
        with_unit = rf"^([-+−]?){before}[{_SPACES}]?(.*[0-9.,])[{_SPACES}]?{after}$"
        bare = pc.replace_substring_regex(texts, with_unit, r"\1\2")
        texts = pc.if_else(_matches(texts, with_unit), bare, None)

    # One cell such as 0,5 shows the mark, which saves trying the other one on every cell.
    marks = sorted(_PATTERNS, key=lambda mark: mark != decimal)
    sample = texts[:SAMPLE_CELLS].drop_null().to_pylist()
    likely = [mark for mark in marks if all(re.fullmatch(_PATTERNS[mark], x) for x in sample)]
    fits = {mark: _matches(texts, _PATTERNS[mark]) for mark in likely or marks}
    mark = max(fits, key=lambda mark: fits[mark].sum())
    values, nowhere = np.full(len(texts), np.nan), np.zeros(len(texts), bool)
    values[fits[mark]] = _converted(texts.filter(fits[mark]), mark)
    if len(fits) == 1 or (fits["."] != fits[","]).any():
        return Numbers(values, nowhere, nowhere, mark, "".join(unit))
    if ((abs(values) < 2**53) & (values == values.round())).all():
        values = values.astype(int)
    return Numbers(values, nowhere, fits[mark] & _matches(texts, ".*[.,].*"), "", "".join(unit))


def _converted(numerals: Texts, mark: str) -> Array:
    if mark == ",":
        numerals = pc.replace_substring(pc.replace_substring(numerals, ".", ""), ",", ".")
    try:
        return np.asarray(numerals.cast(pa.float64()))
    except pa.ArrowInvalid:  # few columns have grouped digits, and removing the marks is slow
        numerals = pc.replace_substring_regex(numerals, _GROUP_MARKS["."], "")
        return np.asarray(pc.replace_substring(numerals, "−", "-").cast(pa.float64()))
