"""A table from a file: its cells as they were written, its numbers, and how it was read."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from crl_core.data.arrays import Array
from crl_core.data.cell_values import is_meant_as_numbers
from crl_core.data.files.layout import EMPTY, Grid, find_table
from crl_core.data.files.text import SEPARATORS
from crl_core.data.notes import Note
from crl_core.data.number_parsing import FEW_VALUES, Numbers, read_numbers
from crl_core.formatting import line_numbers, listed

DECIMAL_MARKS = {".": "decimal points", ",": "decimal commas"}


@dataclass(frozen=True)
class FileFormat:
    """How to read a file, or how it was read. None means "detect it", or "does not apply"."""

    encoding: str | None = None
    separator: str | None = None
    decimal: str | None = None
    header_row: int | None = None

    def __str__(self) -> str:
        kind = "a workbook"
        if self.separator:
            separators = SEPARATORS.get(self.separator, repr(self.separator))
            kind = f"{self.encoding or 'plain'} text, separated by {separators}"
        numbers = DECIMAL_MARKS[self.decimal or "."]
        return f"{kind}, with {numbers} and the header in line {self.header_row}"


@dataclass(frozen=True)
class FileTable:
    """A table as it was read. Both frames are indexed by the rows' line numbers in the file.

    A column's notes and problem matter only if it is used as a variable, so they are kept apart.
    """

    written: pd.DataFrame  # for labels and IDs, which are never read as numbers
    values: pd.DataFrame  # the same, but with numbers in every column that holds only those
    file_format: FileFormat
    notes: list[Note]
    units: dict[str, str]
    column_notes: dict[str, list[Note]]
    problems: dict[str, str]  # why a column cannot be read
    origin: str | None = None  # the added column that names each row's file or sheet
    sheets: list[str] = field(default_factory=list)  # if several were read without being asked for


def table_in(grid: Grid, asked: FileFormat, expected: Collection[str]) -> FileTable:
    """Finds the table among the cells, and reads its numbers with one decimal mark."""
    written, header_row, stated_units, skipped = find_table(grid, asked.header_row, expected)
    cells = {str(name): column for name, column in written.items()}
    # Files have semicolons because their commas mark decimals.
    assumed = asked.decimal or ("," if asked.separator == ";" else ".")
    read = {name: read_numbers(column, assumed) for name, column in cells.items()}
    shown = {each.decimal for each in read.values() if _shows_the_mark(each, assumed)}
    known = asked.decimal or (shown.pop() if len(shown) == 1 else None)
    decimal = known or assumed

    values: dict[str, Any] = {}
    units, column_notes, problems = {}, {}, {}
    for name, column in cells.items():
        numbers = read[name]
        own = known or _mark_if_shown(column, numbers, read.values())
        if numbers.ambiguous.any() and own and own != assumed:
            numbers = read_numbers(column, own)
        if numbers.misfits.any():
            values[name], problem = column.infer_objects().array, _mixed_marks(column, numbers)
        else:
            values[name], units[name] = numbers.values, numbers.unit or stated_units.get(name, "")
            problem = None if own else _unclear_mark(column, numbers, assumed)
        if problem:
            problems[name] = problem
        column_notes[name] = list(map(Note, _column_notes(column, numbers, own or assumed)))
    used = replace(asked, decimal=decimal, header_row=header_row)
    notes = [Note(f"Read as {used}.")]
    for why, lines in skipped.items():
        text = f"Left out {line_numbers(lines)}: {why}."
        notes.append(Note(text, "empty lines" if why == EMPTY else "rows"))
    frame = pd.DataFrame(values, written.index)
    return FileTable(written, frame, used, notes, units, column_notes, problems)


def _shows_the_mark(numbers: Numbers, assumed: str) -> bool:
    """Whether a column shows the file's decimal mark. A few values such as 1,2 may be labels."""
    if not numbers.decimal or numbers.misfits.any():
        return False
    return numbers.decimal == assumed or len(np.unique(numbers.values[:1_000])) > FEW_VALUES


def _mark_if_shown(column: pd.Series[Any], numbers: Numbers, every: Iterable[Numbers]) -> str:
    """The mark in this column's ambiguous cells, if some other column uses it for decimals."""
    if not numbers.ambiguous.any():
        return ""
    shown = {each.decimal for each in every if each.decimal and not each.misfits.any()}
    return shown.pop() if shown == {_ambiguous_mark(column, numbers)} else ""


def _ambiguous_mark(column: pd.Series[Any], numbers: Numbers) -> str:
    return "," if "," in column[numbers.ambiguous].iloc[0] else "."


def _first_cell(column: pd.Series[Any], among: Array) -> str:
    place = int(among.argmax())
    return f"{str(column.iloc[place])[:40]!r} in line {column.index[place]}"


def _mixed_marks(column: pd.Series[Any], numbers: Numbers) -> str | None:
    rest = read_numbers(column[numbers.misfits])
    are_numbers = not rest.misfits.any() and rest.unit == numbers.unit
    if not are_numbers or {numbers.decimal, rest.decimal} != set(DECIMAL_MARKS):
        return None
    return (
        f"Column {column.name!r} mixes decimal points and commas. Most of its cells have "
        f"{DECIMAL_MARKS[numbers.decimal]}, but not "
        f"{_first_cell(column, numbers.misfits)}. Use the same mark in every cell."
    )


def _unclear_mark(column: pd.Series[Any], numbers: Numbers, assumed: str) -> str | None:
    """The problem with a column such as 1,234, if no cell in the file shows the decimal mark."""
    if not numbers.ambiguous.any():
        return None
    mark = _ambiguous_mark(column, numbers)
    # Beside 816, the cell 3.071 may well be 3071.
    if mark == assumed and not (abs(numbers.values[~numbers.ambiguous]) >= 10).any():
        return None
    return (
        f"In column {column.name!r}, the {'comma' if mark == ',' else 'point'} in "
        f"{_first_cell(column, numbers.ambiguous)} may mark decimals or thousands. "
        "Set decimal= to say which."
    )


def _column_notes(column: pd.Series[Any], numbers: Numbers, decimal: str) -> Iterator[str]:
    start = f"Column {column.name!r}"
    if numbers.misfits.any():
        gaps = column.isna().to_numpy()
        if is_meant_as_numbers(column):
            yield f"{start} stays text, because of {_first_cell(column, numbers.misfits)}."
    else:
        gaps = np.isnan(numbers.values)
        if ":" in numbers.unit:
            yield f"{start} was read as durations, so that {numbers.unit} becomes 90."
        elif numbers.unit:
            yield f"{start} was read as numbers, from cells with the unit {numbers.unit}."
        if numbers.ambiguous.any() and decimal != _ambiguous_mark(column, numbers):
            cell = _first_cell(column, numbers.ambiguous)
            yield f"{start} has {cell}, whose mark was read as a thousands separator."
    if gaps.any():
        lines = line_numbers(column.index[gaps])
        yield f"{start} has no value in {lines}. Learners set such rows aside."


def stacked(tables: dict[str, FileTable], kind: str) -> FileTable:
    """Joins the tables' rows. A first column, called `kind`, names each row's file or sheet."""
    spellings: dict[str, str] = {}
    tables = {name: _respelled(table, spellings) for name, table in tables.items()}
    origin = kind if kind not in spellings.values() else f"{kind} (added)"
    written = pd.concat(table.written for table in tables.values())
    values = pd.concat(table.values for table in tables.values())
    notes = [note.about(name) for name, table in tables.items() for note in table.notes]
    column_notes: dict[str, list[Note]] = {name: [] for name in written.columns}
    problems: dict[str, str] = {}
    for name, table in tables.items():
        for column, own in table.column_notes.items():
            column_notes[column] += [note.about(name) for note in own]
        problems |= {column: f"{name}: {why}" for column, why in table.problems.items()}
    for column in written.columns:
        if problem := _disagreement(tables, column):
            problems[column] = problem
        if values[column].dtype.kind not in "iuf":  # text in one file makes it text in all
            values[column] = written[column].array
    names = np.repeat(list(tables), [len(table.written) for table in tables.values()])
    written.insert(0, origin, names)
    values.insert(0, origin, names)
    first = next(iter(tables.values()))
    return FileTable(written, values, first.file_format, notes, {}, column_notes, problems, origin)


def _respelled(table: FileTable, spellings: dict[str, str]) -> FileTable:
    """Columns whose names differ only in capitals take the spelling of the first file."""
    own = list(table.written.columns)
    known = {name: spellings.get(name.casefold(), name) for name in own}
    names = {old: old if new in own else new for old, new in known.items()}
    spellings |= {name.casefold(): name for name in own if name.casefold() not in spellings}

    def renamed(by_column: dict[str, Any]) -> dict[str, Any]:
        return {names[column]: each for column, each in by_column.items()}

    return replace(
        table,
        written=table.written.rename(columns=names),
        values=table.values.rename(columns=names),
        units=renamed(table.units),
        column_notes=renamed(table.column_notes),
        problems=renamed(table.problems),
    )


def _disagreement(tables: dict[str, FileTable], column: str) -> str | None:
    if lacking := [name for name, table in tables.items() if column not in table.written]:
        return (
            f"Column {column!r} is missing from {listed(lacking)}. Give it the same name "
            "everywhere, or leave it out with columns=."
        )
    units = {table.units[column]: name for name, table in tables.items() if column in table.units}
    if len(units) > 1:
        places = (f"{unit or 'none'} in {name!r}" for unit, name in units.items())
        return f"Column {column!r} has different units: {', '.join(places)}. Use one unit."
    return None
