"""Splits one long table into its conditions."""

import re
from collections.abc import Sequence
from functools import partial
from itertools import chain, compress
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from crl_core.data.arrays import Array
from crl_core.data.cell_values import folded, is_genotype, spelling
from crl_core.data.column_matching import refuse_duplicate_names, require
from crl_core.data.notes import Note
from crl_core.data.number_parsing import read_numbers
from crl_core.formatting import listed, suggestion

MAX_CONDITIONS = 20_000  # each becomes a DataFrame, which takes time and memory


class Split(NamedTuple):
    baseline: str
    parts: dict[str, pd.DataFrame]  # the rows of every condition, in order of first appearance
    notes: list[Note]


class Labels(NamedTuple):
    codes: Array  # each row's place in `names`
    names: list[str]
    notes: list[Note]


def split(
    frame: pd.DataFrame,
    condition: str | Sequence[str],
    baseline: object,
    columns: Sequence[str] | None,
    subjects: list[str],
    match_case: bool | None,
) -> Split:
    """The work of `Dataset.from_frame`, which describes the arguments."""
    if not isinstance(frame, pd.DataFrame):
        raise ValueError(f"The table must be a pandas DataFrame, not {type(frame).__name__}")
    keys = [condition] if isinstance(condition, str | int) else list(condition)
    wanted = list(baseline) if isinstance(baseline, list | tuple | np.ndarray) else [baseline]
    if not keys or len(wanted) != len(keys):
        raise ValueError(f"baseline needs one value for each condition column: {listed(keys)}")
    refuse_duplicate_names(frame.columns, "The table")
    require(frame, [*keys, *subjects, *(columns if columns is not None else [])])
    notes = []
    if columns is None:
        others = [name for name in frame.columns if name not in (*keys, *subjects)]
        columns = [name for name in others if not _is_saved_index_or_empty(frame[name])]
        if leftovers := [name for name in others if name not in columns]:
            text = f"Left out {listed(leftovers)}: a saved row index, or a column with no name."
            notes.append(Note(text, "column"))
    if not len(columns):
        raise ValueError("The table has no columns besides its condition")
    if (empty := frame[[*keys, *columns]].isna().all(axis=1).to_numpy()).any():
        text = f"Left out the rows {listed(frame.index[empty], 30)}: they hold no value."
        notes.append(Note(text, "rows"))
        frame = frame[~empty]

    codes, labels, merges = zip(*(_labels(frame[key], match_case) for key in keys), strict=True)
    groups = pd.DataFrame(dict(enumerate(codes))).groupby(list(range(len(keys))), sort=False)
    if groups.ngroups > MAX_CONDITIONS:
        raise ValueError(
            f"{listed(keys)} gives {groups.ngroups:,} conditions; the limit is {MAX_CONDITIONS:,}"
        )

    name = partial(condition_name, keys)
    variables = (frame.set_index(subjects) if subjects else frame)[list(columns)]
    parts = {}
    for rows in sorted(map(np.asarray, groups.indices.values()), key=lambda rows: rows[0]):
        own_labels = [known[code[rows[0]]] for code, known in zip(codes, labels, strict=True)]
        parts[name(own_labels)] = renumbered(variables.take(rows))
    found = name(
        [_matching_label(value, known) for value, known in zip(wanted, labels, strict=True)]
    )
    if found not in parts:
        hint = suggestion(found, parts) if len(keys) == 1 else ""
        raise ValueError(
            f"No row has the baseline {found!r}. {hint or f'The conditions are {listed(parts)}.'}"
        )
    return Split(found, parts, [*notes, *chain(*merges)])


def renumbered(rows: pd.DataFrame) -> pd.DataFrame:
    """Numbers the rows from 0, unless a named index says which subject each row belongs to."""
    return rows if any(rows.index.names) else rows.reset_index(drop=True)


def condition_name(keys: Sequence[str], values: Sequence[str]) -> str:
    if len(keys) == 1:
        return values[0]
    return ", ".join(f"{key}={value}" for key, value in zip(keys, values, strict=True))


def distinct(frame: pd.DataFrame, keys: list[str], match_case: bool | None) -> pd.DataFrame:
    """A row for each condition: its label in each of the columns `keys`, and its number of rows."""
    labels = (_labels(frame[key], match_case) for key in keys)
    columns = (np.array(each.names, object)[each.codes] for each in labels)
    table = pd.DataFrame(dict(enumerate(columns)))
    return table.groupby(list(table.columns), sort=False).size().reset_index(name="rows")


def _is_saved_index_or_empty(column: pd.Series[float]) -> bool:
    """What pandas reads from a column with no header: a saved row index, or nothing."""
    if not re.fullmatch(r"Unnamed: [\d.]+", str(column.name)):
        return False
    return column.dtype.kind != "f" or bool((column.dropna() % 1 == 0).all())


def _labels(column: pd.Series[Any], match_case: bool | None) -> Labels:
    codes, values = pd.factorize(column)
    texts = pd.Series([spelling(value) for value in values], dtype=str)
    if len(blank := column.index[(codes < 0) | np.isin(codes, np.flatnonzero(texts == ""))]):
        raise ValueError(
            f"Column {column.name!r} is empty in {len(blank):,} of its rows, first in row "
            f"{blank[0]}. Name the condition in each, without merged cells, or drop them. If "
            "pandas read the file, give it keep_default_na=False to keep the labels None and NA."
        )
    # A pandas categorical lists its labels on purpose, so there A and a stay apart.
    if match_case is None and not isinstance(column.dtype, pd.CategoricalDtype):
        keys = texts.map(folded)
        first_rows = column.index[np.unique(codes, return_index=True)[1]]
        _refuse_unclear_capitals(keys.set_axis(first_rows), column.name)
    else:
        keys = texts.str.casefold() if match_case is False else texts
    merged = pd.factorize(keys)[0]
    commonest = pd.Series(np.bincount(codes)).groupby(merged).idxmax()
    spellings = texts.drop_duplicates()
    alike = spellings[keys[spellings.index].duplicated(keep=False)].groupby(keys)
    notes = [Note(f"The labels {listed(same)} were read as one condition.") for _, same in alike]
    return Labels(merged[codes], texts[commonest].tolist(), notes)


def _refuse_unclear_capitals(labels: pd.Series[str], column: object) -> None:
    """The genes dl and Dl are different, but d1 and D1 may be one dose."""
    first_seen: dict[str, tuple[object, str]] = {}
    for row, label in labels.items():
        other_row, other = first_seen.setdefault(label.casefold(), (row, label))
        if other != label and not is_genotype(label):
            raise ValueError(
                f"Column {column!r} has {other!r} in row {other_row} and {label!r} in row {row}, "
                "which differ only in capitals. Set match_case= to say whether they are different "
                "conditions."
            )


def _matching_label(value: object, labels: list[str]) -> str:
    """The label that the user means: "Control" by "control", or "0.0" by 0."""
    if (text := spelling(value)) in labels:
        return text
    alike = [label for label in labels if label.casefold() == text.casefold()]
    if not alike and not (wanted := read_numbers(pd.Series([text]))).unit:
        found = read_numbers(pd.Series(labels)).values
        alike = list(compress(labels, found == wanted.values[0]))
    return alike[0] if len(alike) == 1 else text
