"""Numbers as people write them: with decimal commas, grouped digits, or a sign of money or %."""

import re
from collections.abc import Iterable
from typing import Any
from unicodedata import normalize

import pandas as pd

from crl_core.data.gaps import MARKS

_DRESS = "[%$€£\\s\u00a0\u202f'’]"
_NEGATIVE = r"^\((.+)\)$|^(.+)-$"  # as in accounts
_UNCLEAR = r"[-+]?[1-9]\d{0,2}[.,]\d{3}"  # a thousand and some, or one and a bit


def _pattern(decimal: str, group: str) -> str:
    whole = rf"(?:[1-9]\d{{0,2}}(?:\{group}\d{{3}})+|\d+)"
    return rf"[-+]?(?:{whole}(?:\{decimal}\d*)?|\{decimal}\d+)(?:[eE][-+]?\d+)?"


_STYLES = {".": _pattern(".", ","), ",": _pattern(",", ".")}
_EITHER = re.compile("|".join(_STYLES.values()))


def _bare(text: str) -> str:
    text = re.sub(_DRESS, "", normalize("NFKC", text)).replace("−", "-")
    return re.sub(_NEGATIVE, r"-\1\2", text)


def is_numeral(text: str) -> bool:
    return bool(_EITHER.fullmatch(_bare(text)))


def decimal_mark(cells: Iterable[str]) -> str:
    """The one that these cells use, or nothing if they do not show it.

    >>> decimal_mark(["1,234", "0,5"]), decimal_mark(["1,234.5"]), decimal_mark(["1,234", "7"])
    (',', '.', '')
    """
    clear = (cell for cell in map(_bare, cells) if not re.fullmatch(_UNCLEAR, cell))
    fits = {
        tuple(mark for mark, style in _STYLES.items() if re.fullmatch(style, cell))
        for cell in clear
    }
    marks = [each[0] for each in fits if len(each) == 1]
    return marks[0] if len(marks) == 1 else ""


def refuse_unclear_points(names: list[str], rows: list[list[str]], *, suspect: bool) -> None:
    """Where no cell shows the decimal mark. Beside 816, or if `suspect`, 3.071 may be 3071."""
    for name, cells in zip(names, zip(*filter(any, rows), strict=False), strict=False):
        unclear = [cell for cell in cells if "." in cell and re.fullmatch(_UNCLEAR, cell)]
        if unclear and (suspect or any(re.fullmatch(r"-?\d{2,3}", cell) for cell in cells)):
            raise _unclear(name, unclear[0])


def _unclear(name: str, example: str) -> ValueError:
    mark = "comma" if "," in example else "point"
    return ValueError(
        f"In column {name!r}, the {mark} in {example!r} may mark decimals or thousands. Save the "
        "numbers without grouping, or the table as xlsx."
    )


def with_numbers(column: "pd.Series[Any]", name: str, usual_mark: str) -> "pd.Series[Any]":
    """A column of text as numbers, if that is all it holds; and otherwise without stray spaces."""
    if column.dtype.kind != "O":
        return column
    codes, found = pd.factorize(column)
    if not all(isinstance(value, str | int | float) for value in found[:1_000]):  # dates
        return column
    texts = pd.Series(found.astype(str)).str.strip().str.normalize("NFC")
    known = ~texts.str.lower().isin(MARKS)
    values: pd.Series[Any] = texts.mask(texts == "")
    names_a_level = (texts.str.lower() == "none").any() and len(texts) <= 20
    cells = _without_unit(texts[known])
    if known.any() and not names_a_level and all(map(is_numeral, cells[:50])):
        numbers = _numbers(cells, name, usual_mark)
        values = values if numbers is None else numbers.reindex(texts.index)
    return values.reindex(codes).set_axis(column.index)


def _without_unit(texts: "pd.Series[str]") -> "pd.Series[str]":
    """Only if many values all end in the same one. A few, such as 1 mM and 5 mM, are labels."""
    unit = re.search(r"(?<=\d)\s?[^\d.,]{1,10}$", texts.iloc[0]) if len(texts) > 20 else None
    return texts.str.removesuffix(unit[0]) if unit and texts.str.endswith(unit[0]).all() else texts


def _numbers(texts: "pd.Series[str]", name: str, usual_mark: str) -> "pd.Series[float] | None":
    bare = texts.map(_bare)
    fits = {mark: bare.str.fullmatch(style) for mark, style in _STYLES.items()}
    if not (fits["."] | fits[","]).all():
        return None
    marks = [mark for mark in fits if fits[mark].all()]
    if not marks:
        point, comma = (texts[~fits[mark]].iloc[0] for mark in ",.")
        raise ValueError(
            f"Column {name!r} mixes decimal points and commas, as in {point!r} and {comma!r}. Use "
            "one."
        )
    mark = usual_mark if usual_mark in marks else marks[0]
    if len(marks) == 2 and not usual_mark and (unclear := bare.str.contains(",")).any():
        raise _unclear(name, texts[unclear].iloc[0])
    plain = bare.str.replace("," if mark == "." else ".", "").str.replace(",", ".")
    return plain.astype(float)
