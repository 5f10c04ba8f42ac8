"""`read_table`: from a file to a data set."""

from collections.abc import Sequence

import pandas as pd

from crl_core.data.dataset import Dataset
from crl_core.data.files import File, read_frame
from crl_core.data.roles import variables


def read_table(
    path_or_file: File,
    *,
    condition: str | Sequence[str],
    baseline: object,
    columns: Sequence[str] | None = None,
    sheet: str | None = None,
) -> Dataset:
    """Read one long table from a CSV, TSV or xlsx file, and split it as `Dataset.from_frame` does.

    Args:
        condition: the column that names each row's condition, or a list of flag columns.
        baseline: the baseline's value in that column, or a tuple for a list.
        columns: the variables. By default, all the others but indexes, IDs and dates.
        sheet: which one, if a workbook has tables on several.
    """
    frame = read_frame(path_or_file, sheet)
    keys = _as_in(frame, [condition] if isinstance(condition, str) else condition)
    chosen = variables(frame, keys) if columns is None else _as_in(frame, columns)
    return Dataset.from_frame(frame, condition=keys, baseline=baseline, columns=chosen)


def _as_in(frame: pd.DataFrame, names: Sequence[str]) -> list[str]:
    """The names as the file spells them, where only their case or their spaces differ."""
    spelled: dict[str, list[str]] = {}
    for name in frame.columns:
        spelled.setdefault(name.casefold(), []).append(name)
    alike = (spelled.get(" ".join(str(name).split()).casefold(), []) for name in names)
    return [found[0] if len(found) == 1 else name for name, found in zip(names, alike, strict=True)]
