"""Opens one or more files, in memory, and makes one table of them and of their sheets."""

import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from os import PathLike
from pathlib import Path, PurePath
from typing import IO, NamedTuple, TypeGuard

from crl_core.data.arrays import one_of, whole_number
from crl_core.data.column_roles import LEAST_ROWS
from crl_core.data.files import text, workbooks
from crl_core.data.files.layout import Grid, NoTable
from crl_core.data.files.limits import MAX_BYTES, MAX_ROWS, check_size
from crl_core.data.files.table import DECIMAL_MARKS, FileFormat, FileTable, stacked, table_in
from crl_core.data.notes import Note
from crl_core.formatting import listed

COVER_ROWS = 20  # a shorter sheet with columns of its own is a cover or a summary
_SUMMARY_SHEET = re.compile(r"(?i)summar|overview|^(?:mean|average|total|stat|statistic)s?$")
_JOINED_SHEET = re.compile(r"(?i)(?:all|combined|merged|master)(?:[ _]?data)?")


class NamedFile(NamedTuple):
    name: str
    content: bytes | str


File = str | PathLike[str] | IO[bytes] | IO[str] | bytes | NamedFile
Files = File | Sequence[File] | Mapping[str, File]
Sheets = str | Sequence[str] | None


def read_files(
    files: Files,
    asked: FileFormat | None = None,
    sheet: Sheets = None,
    expected: Collection[str] = (),
) -> FileTable:
    """One table of all the files. `expected` holds column names that help to find the header."""
    asked, contents = _checked(asked or FileFormat()), _contents(files)
    if len(contents) == 1 and not isinstance(files, Mapping):
        return _table_of(contents.popitem()[1], asked, sheet, expected)
    tables: dict[str, FileTable] = {}
    for name, content in contents.items():
        with _errors_prefixed(name):
            table = _table_of(content, asked, sheet, expected)
        _add_within_limits(tables, name, table)
    return stacked(tables, "file")


def sheet_names(files: Files) -> list[str]:
    """The sheets of a single workbook. For a text file or several files, the list is empty."""
    content, *others = _contents(files).values()
    return workbooks.Workbook(content).sheets if _is_workbook(content) and not others else []


def _checked(asked: FileFormat) -> FileFormat:
    if asked.decimal is not None:
        one_of(asked.decimal, "decimal", tuple(DECIMAL_MARKS))
    if asked.header_row is not None:
        whole_number(asked.header_row, "header_row", 1, MAX_ROWS)
    if asked.separator is not None and not (
        isinstance(asked.separator, str) and len(asked.separator.encode()) == 1
    ):
        raise ValueError(f"separator must be one character, such as ';', not {asked.separator!r}")
    return asked


def _contents(files: Files) -> dict[str, bytes | str]:
    """Each file's content, under the name that the user gave, or its own without the ending."""
    if isinstance(files, Mapping):
        names, every = list(map(str, files)), list(files.values())
    else:
        is_one = isinstance(files, str | PathLike | bytes | NamedFile) or hasattr(files, "read")
        every = [files] if is_one else list(files)  # type: ignore[list-item, arg-type]
        paths = [file if isinstance(file, str) else getattr(file, "name", "") for file in every]
        names = [PurePath(str(path)).stem or f"file {k}" for k, path in enumerate(paths, 1)]
    if not every:
        raise ValueError("There is no file to read.")
    contents: dict[str, bytes | str] = {}
    size = 0
    for name, file in zip(names, every, strict=True):
        if name in contents:
            raise ValueError(
                f"Several files are called {name!r}. Rename them; in Python, a dict names each."
            )
        contents[name] = _content(file)
        size += len(contents[name])
        check_size(size=size, what="The file" if len(every) == 1 else "The set of files")
    return contents


def _content(file: File) -> bytes | str:
    if isinstance(file, str | PathLike):
        with Path(file).open("rb") as opened:
            return opened.read(MAX_BYTES + 1)
    if isinstance(file, NamedFile):
        return file.content
    if isinstance(file, bytes):
        return file
    if not hasattr(file, "read"):
        raise ValueError(f"Give a path or an open file, and not a {type(file).__name__}.")
    return file.read(MAX_BYTES + 1)


def _is_workbook(content: bytes | str) -> TypeGuard[bytes]:
    return isinstance(content, bytes) and content.startswith(workbooks.SIGNATURES)


def _table_of(
    content: bytes | str, asked: FileFormat, sheet: Sheets, expected: Collection[str]
) -> FileTable:
    if _is_workbook(content):
        asked = replace(asked, encoding=None, separator=None)
        return _sheets_of(workbooks.Workbook(content), asked, sheet, expected)
    encoding = None
    if isinstance(content, bytes):
        content, encoding = text.decoded(content, asked.encoding)
    grid, separator = text.cells(content, asked.separator)
    table = table_in(grid, replace(asked, encoding=encoding, separator=separator), expected)
    check_size(rows=len(table.written))
    return table


def _sheets_of(
    book: workbooks.Workbook, asked: FileFormat, sheet: Sheets, expected: Collection[str]
) -> FileTable:
    """One table of the chosen sheets, or else of the visible ones that hold the main table."""
    chosen = [sheet] if isinstance(sheet, str) else list(sheet or ())
    if unknown := [name for name in chosen if name not in book.sheets]:
        raise ValueError(
            f"The workbook has no sheet {listed(unknown)}. It has {listed(book.sheets)}."
        )
    left_out = {} if chosen else dict.fromkeys(book.hidden, "it is hidden")
    tables: dict[str, FileTable] = {}
    failures: list[tuple[ValueError, Grid]] = []
    for name in chosen or [name for name in book.sheets if name not in left_out]:
        grid = book.cells(name)
        try:
            with _errors_prefixed(f"Sheet {name!r}"):
                table = table_in(grid, asked, expected)
        except ValueError as error:
            failures.append((error, grid))
            left_out[name] = "it holds no table"
        else:
            _add_within_limits(tables, name, table)
    if not tables and not failures:
        raise ValueError("Every sheet of the workbook is hidden. Set sheet= to the one you mean.")
    main = max(tables, key=lambda name: len(tables[name].written), default="")
    for failure, grid in failures:
        if chosen or not main or _is_meant_as_a_table(grid, tables[main], failure):
            raise failure
    for name in [] if chosen else list(tables):
        if name != main and (why := _why_left_out(name, main, tables)):
            del tables[name]
            left_out[name] = why
    table = tables[main]
    if len(tables) > 1:
        if not chosen and (joined := list(filter(_JOINED_SHEET.fullmatch, tables))):
            raise ValueError(
                f"The sheet {listed(joined)} may hold the other sheets' rows again. Set sheet= to "
                "those that you mean."
            )
        table = replace(stacked(tables, "sheet"), sheets=[] if chosen else list(tables))
    notes = [
        Note(f"Left out the sheet {name!r}: {why}.", "sheet") for name, why in left_out.items()
    ]
    return replace(table, notes=table.notes + notes)


def _shares_columns(words: Iterable[object], main: FileTable) -> bool:
    names = {name.casefold() for name in main.written.columns}
    return 2 * len(names & {str(word).casefold() for word in words}) > len(names)


def _is_meant_as_a_table(grid: Grid, main: FileTable, error: ValueError) -> bool:
    """Whether a sheet that could not be read holds data, and is not just a cover."""
    rows = grid.cells.dropna(how="all")
    is_like_one = len(rows) > COVER_ROWS or _shares_columns(rows.to_numpy().ravel(), main)
    return is_like_one and not isinstance(error, NoTable)


def _why_left_out(name: str, main: str, tables: dict[str, FileTable]) -> str | None:
    """Why a sheet is no part of the longest sheet's table. A long one is refused instead."""
    own, longest = tables[name], tables[main]
    is_short = len(own.written) < COVER_ROWS
    if len(own.written) < LEAST_ROWS or (is_short and _SUMMARY_SHEET.search(name)):
        return "it looks like a cover or a summary"
    if _shares_columns(own.written, longest) or _shares_columns(longest.written, own):
        return None
    if is_short:
        return "it has other columns than the main table"
    raise ValueError(
        f"The workbook has different tables on the sheets {listed([main, name])}. Set sheet= to "
        "the one that you mean."
    )


def _add_within_limits(tables: dict[str, FileTable], name: str, table: FileTable) -> None:
    """Adds a table, and checks the size limits for all the tables together."""
    tables[name] = table
    rows = sum(len(each.written) for each in tables.values())
    columns = {column for each in tables.values() for column in each.written.columns}
    check_size(rows=rows, columns=len(columns), what="The table")


@contextmanager
def _errors_prefixed(place: str) -> Iterator[None]:
    try:
        yield
    except ValueError as error:
        raise (NoTable if isinstance(error, NoTable) else ValueError)(f"{place}: {error}") from None
