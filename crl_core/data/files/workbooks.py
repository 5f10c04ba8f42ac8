"""The cells of an xlsx workbook, as they are stored."""

import re
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime, time
from functools import reduce
from io import BytesIO
from typing import Any
from xml.etree.ElementTree import ParseError, fromstring
from zipfile import BadZipFile, ZipFile

import pandas as pd
from python_calamine import (
    CalamineError,
    CalamineWorkbook,
    CellError,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from crl_core.data.files.layout import HEAD_ROWS, Grid
from crl_core.data.files.limits import check_size, is_mostly_empty

SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")  # a zip; and an old or locked workbook
_FILLED_CELL = re.compile(rb"""\sr\s*=\s*["']([A-Za-z]+)([0-9]+)["'][^>]*+(?<!/)>(?!\s*</)""")
_FORMULA = re.compile(
    rb"""<c r="(\w+)"([^>]*+)><f\b[^>]*+>(?:[^<]*+</f>)?(?:<v>([^<]*+))?"""  # and its result
)


class Workbook:
    """An xlsx file in memory. `sheets` names all its worksheets, and `hidden` the hidden ones."""

    def __init__(self, content: bytes) -> None:
        with _refusing_damage():
            self._archive = ZipFile(BytesIO(content))
            unpacked = sum(part.file_size for part in self._archive.infolist())
            check_size(size=unpacked, what="Unpacked, the workbook")
            self._workbook_xml = self._archive.read("xl/workbook.xml")
            self._book = CalamineWorkbook.from_filelike(BytesIO(content))
        sheets = [s for s in self._book.sheets_metadata if s.typ == SheetTypeEnum.WorkSheet]
        self.sheets = [sheet.name for sheet in sheets]
        self.hidden = [sheet.name for sheet in sheets if sheet.visible != SheetVisibleEnum.Visible]

    def cells(self, name: str) -> Grid:
        with _refusing_damage():
            xml = self._sheet_xml(name)
            _check_extent(xml, name)
            _refuse_uncalculated(xml, name, b"fullCalcOnLoad" in self._workbook_xml)
            sheet = self._book.get_sheet_by_name(name, load_merged_cells=False)
            rows = sheet.to_python(skip_empty_area=False, empty_as_none=True, preserve_errors=True)
        plain = [[cell if type(cell) is float else _plain(cell) for cell in row] for row in rows]
        frame = pd.DataFrame(plain, range(1, len(rows) + 1), dtype=object)
        return Grid(frame, pd.Series(frame.shape[1], frame.index))

    def _sheet_xml(self, name: str) -> bytes:
        sheet = next(s for s in fromstring(self._workbook_xml).iter() if _is_sheet(s, name))
        link = next(value for key, value in sheet.items() if key.endswith("}id"))
        links = fromstring(self._archive.read("xl/_rels/workbook.xml.rels"))
        path = next(each.attrib["Target"] for each in links if each.get("Id") == link)
        return self._archive.read(path[1:] if path.startswith("/") else f"xl/{path}")


def _is_sheet(element: Any, name: str) -> bool:
    return bool(element.tag.endswith("}sheet") and element.get("name") == name)


def _plain(cell: Any) -> Any:
    """A cell as text, a number or a duration. Short durations are stored as times of day."""
    if isinstance(cell, str):
        return cell.strip() or None
    if isinstance(cell, time):
        return datetime.combine(datetime.min, cell) - datetime.min
    return cell.value if isinstance(cell, CellError) else cell


@contextmanager
def _refusing_damage() -> Iterator[None]:
    try:
        yield
    except (
        BadZipFile,
        CalamineError,
        ParseError,
        zlib.error,
        RuntimeError,
        KeyError,
        StopIteration,
    ):
        raise ValueError(
            "The file is not a readable xlsx workbook: it may be damaged, locked, an old xls or "
            "another kind of archive. Save it as xlsx or CSV, with no password."
        ) from None


def _check_extent(xml: bytes, name: str) -> None:
    """The reader fills the whole rectangle up to a sheet's last cell, so that is checked first."""
    if not (cells := _FILLED_CELL.findall(xml)):
        return
    letters = max({letters for letters, _ in cells}, key=lambda each: (len(each), each.upper()))
    columns = reduce(lambda total, letter: 26 * total + letter - ord("@"), letters.upper()[:4], 0)
    rows = max(int(number[:9]) for number in {number for _, number in cells})
    if is_mostly_empty(rows, columns, len(cells)):
        raise ValueError(
            f"The sheet {name!r} is almost empty, but has cells as far as column "
            f"{letters[:4].decode()} and row {rows:,}. Delete the cells far from the table."
        )
    check_size(rows=max(rows - HEAD_ROWS, 1), columns=columns, what=f"The sheet {name!r}")


def _refuse_uncalculated(xml: bytes, name: str, written_by_a_script: bool) -> None:
    """A script that writes a formula stores no result for it, or stores 0 for every one."""
    formulas = _FORMULA.findall(xml) if b"<f" in xml else []
    all_zero = written_by_a_script and all(result in (b"", b"0") for *_, result in formulas)
    for cell, attributes, result in formulas:
        if all_zero or not (result or b't="str"' in attributes):
            raise ValueError(
                f"Cell {cell.decode()} of the sheet {name!r} holds a formula that was never "
                "calculated. Open the workbook in a spreadsheet, recalculate it, and save it again."
            )
