"""`read_table`: from files to a data set."""

from collections.abc import Sequence

import pandas as pd

from crl_core.data import column_roles
from crl_core.data.cell_values import folded, spelling
from crl_core.data.column_matching import require
from crl_core.data.dataset import Dataset
from crl_core.data.files.opening import Files, Sheets, read_files
from crl_core.data.files.table import FileFormat, FileTable
from crl_core.data.notes import Note
from crl_core.formatting import listed


def read_table(
    path_or_file: Files,
    *,
    condition: str | Sequence[str] | None = None,
    baseline: object,
    columns: Sequence[str] | None = None,
    sheet: Sheets = None,
    encoding: str | None = None,
    separator: str | None = None,
    decimal: str | None = None,
    header_row: int | None = None,
    match_case: bool | None = None,
) -> Dataset:
    """Read CSV, TSV or xlsx files, and split their rows into a baseline and conditions.

    Args:
        path_or_file: a path or an open file; or a list of them, or a dict of them by name.
        condition: the column that names each row's condition, or a list of flag columns. Leave
            it out if each file, or each sheet of a workbook, holds one condition.
        baseline: the baseline's value in that column, a tuple for a list, or else the name of its
            sheet or file, without the ending.
        columns: the variables. By default, all the others but IDs, row numbers, dates and notes.
        sheet: the name of a workbook's sheet, or a list. By default, the visible ones.
        encoding: such as "cp1250". It and the next three options are detected by default.
        separator: the character between a text file's cells.
        decimal: "." or ",", for a column of numbers such as 1,234 that fit both.
        header_row: the line that holds the columns' names, counting from 1.
        match_case: whether conditions that differ only in capitals are different ones.

    Returns:
        A Dataset. Its `.notes` say how the files were read, and what was left out.

    Example:
        >>> import crl_core as crl
        >>> from io import StringIO
        >>> file = StringIO("Trial 7\\ngroup;height\\ncontrol;1,5\\ncontrol;2\\nshade;0,5")
        >>> data = crl.read_table(file, condition="group", baseline="control")
        >>> data.baseline["height"].tolist(), data.notes[1]
        ([1.5, 2.0], 'Left out line 1: above the header.')
    """
    keys = [condition] if isinstance(condition, str) else list(condition or ())
    columns = [columns] if isinstance(columns, str) else columns
    asked = FileFormat(encoding, separator, decimal, header_row)
    table = read_files(path_or_file, asked, sheet, [*keys, *(() if columns is None else columns)])
    if not keys:
        if table.origin is None:
            raise ValueError(
                "Set condition= to the column that names each row's condition, or give a file or "
                f"a sheet for each. The columns are {listed(table.written.columns)}."
                + "".join(f" {note}" for note in table.notes if note.kind == "sheet")
            )
        keys = [table.origin]
    chosen = None if columns is None else _column_names(table, columns)
    return dataset_of(table, _column_names(table, keys), baseline, chosen, match_case)


def dataset_of(
    table: FileTable,
    keys: Sequence[str],
    baseline: object,
    columns: Sequence[str] | None,
    match_case: bool | None,
) -> Dataset:
    """Chooses the variables and splits the rows. `keys` are the columns that name conditions."""
    _refuse_overlapping_sheets(table, keys)
    reasons = column_roles.other_columns(table)
    others = [name for name in table.written.columns if name not in keys]
    variables = (
        [name for name in others if name not in reasons] if columns is None else list(columns)
    )
    if problems := [table.problems[name] for name in variables if name in table.problems]:
        raise ValueError(problems[0])

    frame = table.values[[name for name in variables if name not in keys]]
    frame = frame.assign(**{key: table.written[key].array for key in keys})
    for name in set(variables) - set(keys):
        if column_roles.names_groups(table.written[name]):
            frame[name] = pd.Categorical(_labels(table, name))
    unused = [name for name in others if name not in variables]
    subjects = [name for name in unused if reasons.get(name) == column_roles.SUBJECT]
    frame = frame.assign(**{name: _labels(table, name).array for name in subjects})
    notes = [*table.notes]
    for name in unused:
        if name in subjects:
            text = f"Column {name!r} is not used as a variable. It says whose each row is."
            notes.append(Note(text))
        elif name != table.origin:
            text = f"Left out the column {name!r}: {reasons.get(name, 'it was not chosen')}."
            notes.append(Note(text, "column"))
    notes += [note for name in variables for note in table.column_notes.get(name, ())]
    data = Dataset.from_frame(
        frame,
        condition=keys,
        baseline=baseline,
        columns=variables,
        subject=subjects,
        match_case=match_case,
    )
    data.notes = notes + data.notes
    return data


def _labels(table: FileTable, name: str) -> pd.Series[str]:
    labels = table.written[name].map(spelling, na_action="ignore")
    return labels.ffill() if column_roles.names_each_subject_once(labels) else labels


def _refuse_overlapping_sheets(table: FileTable, keys: Sequence[str]) -> None:
    """Sheets that share a condition may be copies, so only the user can join them."""
    if table.origin is None or table.origin in keys or not table.sheets:
        return
    rows = table.written[[table.origin, *keys]].drop_duplicates()
    labels = rows[list(keys)].map(lambda cell: folded(spelling(cell)))
    if len(shared := rows[table.origin][labels.duplicated(keep=False).to_numpy()].unique()) > 1:
        raise ValueError(
            f"The sheets {listed(shared)} share a condition, so one may be a copy of another. Set "
            "sheet= to those that you mean."
        )


def _column_names(table: FileTable, names: Sequence[str]) -> list[str]:
    """The names as the file spells them, where only their case or their spaces differ."""
    spelled: dict[str, list[str]] = {}
    for name in table.written.columns:
        spelled.setdefault(name.casefold(), []).append(name)
    alike = (spelled.get(spelling(name).casefold(), []) for name in names)
    found = [same[0] if len(same) == 1 else name for name, same in zip(names, alike, strict=True)]
    require(table.written, found)
    return found
