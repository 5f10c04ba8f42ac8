"""Reads a table from a file as people save it, in memory."""

import csv
import re
from collections.abc import Sequence
from io import BytesIO, StringIO
from itertools import islice
from os import PathLike
from pathlib import Path
from typing import IO, Any

import pandas as pd
from charset_normalizer import from_bytes

from crl_core.data import workbooks
from crl_core.data.cells import spelling
from crl_core.data.columns import refuse_twins
from crl_core.data.file_limits import MAX_BYTES, check_size
from crl_core.data.gaps import MARKS
from crl_core.data.numerals import decimal_mark, is_numeral, refuse_unclear_points, with_numbers

File = str | PathLike[str] | IO[bytes] | IO[str]

ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32", "cp1252", "cp1251"]
SEPARATORS = "\t;,|"  # where several fit, the first wins: a comma may be a decimal mark
SUMMARY = (
    r"\W*(?:(?:grand )?totals?|sum|summe|gesamt|mean|mittelwert|average|avg|median|mode|n|count"
    r"|min(?:imum)?|max(?:imum)?|range|s\.?d|s\.?e\.?m?|cv|var(?:iance)?|std"
    r"|(?:st|std|standard)\W*(?:dev|err)\w*)\W*"
)
HEAD_LINES, HEAD_CHARACTERS = 120, 300_000
# “None” is left out, since it often names the baseline.
GAPS = [form(mark) for mark in MARKS - {"none"} for form in (str, str.upper)] + ["NaN"]


def read_frame(file: File, sheet: str | None = None) -> pd.DataFrame:
    """The table in a CSV, TSV or xlsx file. Each row's index is its line or row in the file."""
    if isinstance(file, str | PathLike):
        with Path(file).open("rb") as opened:
            return read_frame(opened, sheet)
    content = file.read(MAX_BYTES + 1)
    check_size(size=len(content))
    if isinstance(content, bytes) and content.startswith(workbooks.SIGNATURES):
        rows = workbooks.rows(content, sheet)
        top = _header_row([[str(cell) for cell in row] for row in rows[:HEAD_LINES]])
        body = pd.DataFrame(rows[top + 1 :]).replace("", None).infer_objects()
        return _tidied(body, rows[top], top, "")
    return _from_text(content if isinstance(content, str) else _decoded(content))


def _decoded(content: bytes) -> str:
    """Bytes that are valid UTF-8 are hardly ever meant as anything else."""
    readings = from_bytes(content, cp_isolation=ENCODINGS, threshold=1)
    return str(min(readings, key=lambda reading: reading.encoding != "utf_8", default="\0"))


def _from_text(text: str) -> pd.DataFrame:
    text = text.lstrip("\ufeff").replace("\r\n", "\n").replace("\r", "\n").rstrip("\x1a\n ")
    if "\0" in text:
        raise ValueError("The file is neither text nor an xlsx workbook. Save it as CSV or xlsx.")
    lines = text[:HEAD_CHARACTERS].split("\n")[: -1 if len(text) > HEAD_CHARACTERS else None]
    check_size(rows=text.count("\n") - HEAD_LINES, columns=0 if lines else len(text))
    separator = _separator(lines[:HEAD_LINES])
    try:
        reader = csv.reader(StringIO("\n".join(lines)), delimiter=separator, skipinitialspace=True)
        head = list(islice(reader, HEAD_LINES))
        top = _header_row(head)
        names, first = head[top], head[top + 1 :]
        width = max(map(len, head[top:]))
        check_size(columns=width)
        mark = decimal_mark(cell for row in first for cell in row[:200])
        if not mark and separator != ",":
            refuse_unclear_points(names, first, suspect=separator == ";")
        gaps: Any = {
            place: GAPS if _holds_numbers(first, place) else [""] for place in range(width)
        }
        body = pd.read_csv(
            BytesIO(text.encode()),
            sep=separator,
            decimal="," if mark == "," != separator else ".",
            header=None,
            names=range(width),
            index_col=False,
            skiprows=top + 1,
            skip_blank_lines=False,
            skipinitialspace=True,
            keep_default_na=False,
            na_values=gaps,
            low_memory=False,
        )
    except (pd.errors.ParserError, csv.Error) as error:
        cause = str(error).rpartition("C error: ")[2].strip()
        raise ValueError(
            f"The rows do not line up: {cause}. Check its separators and quotes."
        ) from None
    if all(len(row) == len(names) + 1 and row[-1] for row in first if row):
        names = ["", *names]  # R gives its row names no header
    spare = (body.iloc[:, len(names) :].notna().any(axis=1)).to_numpy().nonzero()[0]
    if len(spare):
        raise ValueError(
            f"Line {spare[0] + top + 2:,} has more cells than the header's {len(names)}. Is there "
            "a "
            "decimal comma, or a separator inside a name, with no quotes around it?"
        )
    return _tidied(body, names, top, mark or "," * (separator == ";"))


def _separator(lines: list[str]) -> str:
    if lines and (declared := re.fullmatch(r'"?sep=(.)"?', lines[0])):  # Excel's own hint
        return declared[1]
    # The last lines, which are past any title, and with quoted cells out of the way.
    filled = [line for line in lines if line.strip(f'{SEPARATORS} "') and not line.startswith("#")]
    sample = re.sub(r'"[^"]*"', "q", "\n".join(filled))
    sniffer = csv.Sniffer()
    sniffer.preferred = list(SEPARATORS)
    for part in (sample.split("\n")[-25:], sample.split("\n")[len(filled) // 2 :][:3]):
        try:
            return sniffer.sniff(
                "\n".join(re.sub(f"[^{SEPARATORS}]+", "x", line) for line in part), SEPARATORS
            ).delimiter
        except csv.Error:
            continue
    raise ValueError(
        "The file holds no table whose columns are separated by commas, semicolons or tabs."
    )


def _holds_numbers(rows: list[list[str]], place: int) -> bool:
    cells = [row[place] for row in rows if place < len(row) and row[place] not in GAPS]
    return bool(cells) and all(map(is_numeral, cells[:20]))


def _header_row(rows: Sequence[Sequence[str]]) -> int:
    """The first row that is about as full as the table. Titles and notes are narrower."""
    counts = [sum(bool(cell.strip()) for cell in row) for row in rows]
    usual = sorted(count for count in counts if count) or [0]
    least = max(2, 0.7 * usual[len(usual) * 3 // 4])
    for place, (count, row) in enumerate(zip(counts, rows, strict=True)):
        remark = bool(row) and row[0].startswith("# ")
        if count >= least and not remark and any(counts[place + 1 :]):
            return place
    raise ValueError(
        "The file holds no table: it needs a header, rows below, and two columns or more."
    )


def _tidied(body: pd.DataFrame, header: Sequence[Any], top: int, mark: str) -> pd.DataFrame:
    """`mark` is the decimal mark that the file's other cells point to, if any."""
    given = [spelling(name) for name in header]
    given += [""] * (body.shape[1] - len(given))
    body = body.set_axis(range(top + 2, top + 2 + len(body)))
    filled = body.notna()
    counts = filled.sum(axis=1)
    # Notes below the table fill one cell of their rows.
    last = counts[counts > (body.shape[1] > 2)].index.max()
    body = _without_asides(body[(counts > 0) & (body.index <= last)])
    check_size(rows=len(body))
    columns = {
        place: with_numbers(body[place], name, mark)
        for place, name in enumerate(given[: body.shape[1]])
        if name or body[place].notna().any()
    }
    frame = pd.DataFrame(columns).dropna(how="all")
    _refuse_a_row_of_data([(given[place], column) for place, column in columns.items()])
    frame.columns = pd.Index([given[place] or f"Unnamed: {place}" for place in columns])
    refuse_twins(frame.columns, "The table")
    return frame


def _without_asides(body: pd.DataFrame) -> pd.DataFrame:
    """Without a row of units under the header, and rows of totals at the foot."""
    if len(body) < 10 or body.shape[1] < 2:
        return body
    numeric = body.iloc[:10, :200].map(lambda cell: is_numeral(str(cell)))
    numeric = numeric.loc[:, numeric.iloc[1:].all()]
    words = body.loc[numeric.index[0], numeric.columns].map(
        lambda cell: str(cell).lower() not in MARKS
    )
    has_units = any(words) and not any(numeric.iloc[0])
    end = len(body)
    while end > max(len(body) - 12, 1) and any(
        _is_summary(body.iloc[:, place], end - 1) for place in range(2)
    ):
        end -= 1
    return body.iloc[int(has_units) : end]


def _is_summary(column: "pd.Series[Any]", row: int) -> bool:
    """A condition may be called N or Max as well, but then it comes more than once."""
    label = column.iloc[row]
    return bool(re.fullmatch(SUMMARY, str(label), re.IGNORECASE) and column.eq(label).sum() == 1)


def _refuse_a_row_of_data(columns: "list[tuple[str, pd.Series[Any]]]") -> None:
    """A header's words do not come again in their own columns, and its numbers run in order."""
    names = [name for name, column in columns if column.dtype.kind in "iuf"]
    if not names or not all(map(is_numeral, names)):
        return
    repeats = any(column.eq(name).any() for name, column in columns if name not in names)
    values = pd.to_numeric(pd.Series(names).str.replace(",", "."), errors="coerce")
    in_order = values.is_unique and (
        values.is_monotonic_increasing or values.is_monotonic_decreasing
    )
    if repeats or (len(names) == len(columns) and not in_order):
        raise ValueError(
            "The first row holds values and not names. Add a header that names the columns."
        )
