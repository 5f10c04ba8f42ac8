"""The cells of a CSV or TSV file, as text."""

import csv
import re
from collections import Counter
from contextlib import suppress
from io import StringIO
from itertools import islice, pairwise

import chardet
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from crl_core.data.arrays import Array
from crl_core.data.files.layout import HEAD_ROWS, Grid
from crl_core.data.files.limits import MAX_COLUMNS, check_size, is_mostly_empty
from crl_core.data.number_parsing import Texts, is_numeral

# The encodings that are detected. With more to choose from, a few accents pass for Chinese.
ENCODINGS = ["ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"]
ENCODINGS += ["cp1252", "cp1250", "cp1251", "cp1253", "cp1254"]
SEPARATORS = {"\t": "tabs", ";": "semicolons", ",": "commas", "|": "bars", " ": "spaces"}
DETECTED_SEPARATORS = "\t;,|"  # any sentence has spaces, so those must be asked for
HEAD_CHARACTERS = 2_000_000  # enough for many rows of the widest table that is allowed
NEAR_TIE = 0.9  # a separator that cuts this share of the best one's rows evenly is a candidate
LINES_PER_ROW = 10  # at most, on average, since a quoted cell may have several
CHUNK_CELLS = 100_000  # Python strings take much memory, so only this many exist at a time


def decoded(content: bytes, encoding: str | None) -> tuple[str, str]:
    """The text, and the encoding in which it was read."""
    encoding = encoding or chardet.detect(
        content, max_bytes=len(content) + 1, include_encodings=ENCODINGS, compat_names=False
    ).get("encoding")
    if encoding is None:
        raise ValueError(
            "The file is neither text nor an xlsx workbook. Save it as CSV or xlsx, or set "
            "encoding= if it is text."
        )
    try:
        return content.decode(encoding), encoding
    except LookupError:
        raise ValueError(f"There is no encoding called {encoding!r}.") from None
    except UnicodeError as error:
        line = content.count(b"\n", 0, getattr(error, "start", 0)) + 1
        raise ValueError(
            f"Line {line:,} is not valid {encoding}. Set encoding= to the one that it was saved in."
        ) from None


def cells(text: str, separator: str | None) -> tuple[Grid, str]:
    """Every cell, and the separator between them."""
    text = text.lstrip("\ufeff").replace("\r\n", "\n").replace("\r", "\n").rstrip("\x1a\n ")
    if "\0" in text:
        raise ValueError(
            "The file holds control characters, which a table should not have. Check encoding=."
        )
    separator = separator or _separator(text[:HEAD_CHARACTERS])
    every, lines, widths = _parsed(text, separator)
    width = int(widths.max())
    if is_mostly_empty(len(lines), width, widths.sum()):
        raise ValueError(
            f"Line {lines[widths.argmax()]:,} has {width:,} cells, but most lines have far fewer, "
            f"such as line {lines[widths.argmin()]:,}. Fill in or remove the short lines."
        )
    every = pc.utf8_trim_whitespace(every)
    every = pc.if_else(pc.equal(every, ""), None, every)
    starts = widths.cumsum() - widths
    columns = (every.take(pa.array(starts + k, mask=k >= widths)) for k in range(width))
    frame = pd.DataFrame({k: pd.array(each, str) for k, each in enumerate(columns)}, lines)
    return Grid(frame, pd.Series(widths, lines)), separator


def _separator(head: str) -> str:
    """The separator that cuts most of the first rows into equally many cells."""
    if declared := re.match(r'"?sep=(.)"?\n', head):  # Excel's own hint
        return declared[1]
    tables = {}
    for separator in DETECTED_SEPARATORS:
        rows: list[list[str]] = []
        reader = csv.reader(StringIO(head), delimiter=separator, skipinitialspace=True)
        with suppress(csv.Error):  # a very long cell, which the rows before it can do without
            rows.extend(islice(filter(None, reader), HEAD_ROWS))
        for width, _ in Counter(len(row) for row in rows if len(row) > 1).most_common(1):
            tables[separator] = [row for row in rows if len(row) == width]
    if not tables:
        raise ValueError(
            "The file holds no table whose columns are separated by commas, semicolons or tabs. "
            "Set separator= if it has another."
        )

    def share_with_separators(separator: str) -> float:
        """Commas cut 1,5;2,5 evenly too, but leave cells such as 5;2."""
        found = [cell for row in tables[separator][-10:] for cell in row]
        marked = (cell for cell in found if set(cell) & set(DETECTED_SEPARATORS))
        return sum(not is_numeral(cell) for cell in marked) / len(found)

    most = max(map(len, tables.values()))
    return min(
        (each for each in tables if len(tables[each]) >= NEAR_TIE * most), key=share_with_separators
    )


def _parsed(text: str, separator: str) -> tuple[Texts, Array, Array]:
    """All the cells in one array; the line on which each row starts; and its number of cells.

    pandas would fill short rows up before their size could be checked, and it counts no lines.
    """
    check_size(rows=text.count("\n") // LINES_PER_ROW)
    lines = text.split("\n")
    if max(map(len, lines)) > HEAD_CHARACTERS:
        check_size(columns=MAX_COLUMNS + 1)
    if '"' not in text and separator != " ":  # then a line is a row, and this is far quicker
        counts = np.array([line.count(separator) + 1 for line in lines])
        check_size(rows=len(lines) - HEAD_ROWS, columns=int(counts.max()))
        rows = pc.split_pattern(pa.array(lines, pa.large_string()), separator)
        return rows.flatten(), np.arange(len(lines)) + 1, counts
    return _parsed_with_quotes(lines, separator)


def _parsed_with_quotes(lines: list[str], separator: str) -> tuple[Texts, Array, Array]:
    ended = (f"{line}\n" for line in lines)
    reader = csv.reader(ended, delimiter=separator, skipinitialspace=True)
    chunks, starts, widths = [], [1], []
    try:
        while reader.line_num < len(lines):
            chunk: list[str] = []
            for row in reader:
                chunk += row
                widths.append(len(row))
                starts.append(reader.line_num + 1)
                if len(chunk) > CHUNK_CELLS:
                    break
            check_size(rows=len(widths) - HEAD_ROWS, columns=max(widths))
            chunks.append(pa.array(chunk, pa.large_string()))
    except csv.Error:  # a cell that never ends
        raise _stray_quotation_mark(starts[-1], reader.line_num) from None
    # A quoted cell may have several lines, but not lines that are whole rows of the table.
    usual = np.bincount(widths, minlength=3)[2:].argmax() + 2
    for start, after in pairwise(starts):
        own = lines[start - 1 : after - 1]
        if own[1:] and 2 * sum(line.count(separator) + 1 == usual for line in own) > len(own):
            raise _stray_quotation_mark(start, after - 1)
    return pa.concat_arrays(chunks), np.array(starts[:-1]), np.array(widths)


def _stray_quotation_mark(first: int, last: int) -> ValueError:
    return ValueError(
        f'A cell in line {first:,} starts with the mark ", which makes one cell of everything up '
        f"to line {last:,}. If it is a ditto mark, replace it with the text that it stands for."
    )
