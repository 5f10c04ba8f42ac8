"""The cells of an xlsx workbook."""

import re
import zlib
from functools import partial, reduce
from io import BytesIO
from typing import Any
from zipfile import BadZipFile, ZipFile

from python_calamine import CalamineError, CalamineWorkbook

from crl_core.data.file_limits import check_size
from crl_core.data.spelling import listed

SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")  # a zip; and an old or locked workbook
TABLE_ROWS, TITLE_ROWS = 20, 120
_FILLED_CELL = re.compile(rb"""\sr\s*=\s*["']([A-Za-z]+)([0-9]+)["'][^>]*(?<!/)>""")


def rows(content: bytes, sheet: str | None) -> list[list[Any]]:
    """Of the sheet with that name, or else of the only one that holds a table."""
    try:
        _check_unpacked(content)
        book = CalamineWorkbook.from_filelike(BytesIO(content))
        names, named = book.sheet_names, partial(book.get_sheet_by_name, load_merged_cells=False)
        if sheet is not None and sheet not in names:
            raise ValueError(f"The workbook has no sheet {sheet!r}, but {listed(names)}.")
        if sheet is None and len(names) > 1:
            sheet = _with_the_table({name: named(name).height for name in names})
        return list(named(sheet or names[0]).to_python(skip_empty_area=False))
    except (BadZipFile, CalamineError, zlib.error, RuntimeError, IndexError):
        raise ValueError(
            "The file is not a readable xlsx workbook: it may be damaged, locked, an old xls or "
            "another kind of archive. Save it as xlsx or CSV, with no password."
        ) from None


def _with_the_table(heights: dict[str, int]) -> str:
    if len(long := [name for name, height in heights.items() if height >= TABLE_ROWS]) > 1:
        raise ValueError(
            f"The workbook has tables on the sheets {listed(long)}. Save the one that you mean on "
            "its own; in Python, sheet= names it."
        )
    return max(heights, key=heights.__getitem__)


def _check_unpacked(content: bytes) -> None:
    """The reader fills the whole rectangle up to a sheet's last cell, so that is checked first."""
    with ZipFile(BytesIO(content)) as archive:
        check_size(
            size=sum(part.file_size for part in archive.infolist()), what="Unpacked, the workbook"
        )
        if "xl/workbook.xml" not in archive.namelist():
            raise BadZipFile
        for part in archive.infolist():
            if b"sheetData" in (xml := archive.read(part)) and (cells := _FILLED_CELL.findall(xml)):
                letters, numbers = map(set, zip(*cells, strict=True))
                last = max(letters, key=lambda each: (len(each), each.upper())).upper()[:4]
                columns = reduce(lambda total, letter: 26 * total + letter - ord("@"), last, 0)
                height = max(int(number[:9]) for number in numbers)
                check_size(rows=max(height - TITLE_ROWS, 1), columns=columns, what="A sheet")
