"""Reads a user's tables as `Episodes`, whatever their columns hold and however many rows."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import compress
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from crl_core.data.arrays import Array, numeric, random_stream, sized
from crl_core.data.cell_values import Cells, cells_of, too_few_complete
from crl_core.data.cleaning.outlying_cells import wild_cells
from crl_core.data.column_kinds import MAX_CATEGORIES, hold_categories
from crl_core.data.column_matching import Columns
from crl_core.data.dataset import Conditions, Dataset, parts_of
from crl_core.formatting import listed
from crl_core.learners.checks import Check, rows_set_aside
from crl_core.learners.graphs.episodes import Episodes

MIN_TRAINING_ROWS, MIN_EPISODE_ROWS = 20, 2
MAX_VARIABLES = 200
MAX_EPISODES = 20_000
MAX_MODULES = 100_000  # conditions × variables
MAX_PAIRS = 5_000_000  # conditions × variables²
NO_ID = -1  # what `pd.factorize` gives a missing label
KINDS = ("measurement", "category")

Table = Array | pd.DataFrame
Kinds = Mapping[Any, str] | str | None


@dataclass(frozen=True)
class Reading:
    columns: Columns
    conditions: list[str]
    episodes: Episodes
    checks: list[Check]
    subjects: dict[str, Array]  # for each ID in the tables' index, each row's subject, or `NO_ID`


def read(
    train: Dataset | ArrayLike,
    episodes: Conditions = (),
    kinds: Kinds = None,
    *,
    most_rows: int = 300_000,
    most_cells: int = 5_000_000,
) -> Reading:
    """Past `most_rows` or `most_cells`, the longest conditions are sampled."""
    columns, names, tables = _tables(train, episodes)
    labels, given = columns.labels, np.array([len(rows) for rows in tables])
    lengths = _fair_shares(given, min(most_rows, most_cells // columns.count))
    told = _told_kinds(kinds, columns)
    tables = _sampled(tables, lengths)
    cells = _cells(tables, labels, told)
    values, part = np.array([each.values for each in cells]), np.repeat(range(len(given)), lengths)

    known = np.isfinite(values)
    complete = _complete(known, part, labels)
    values, part = values.compress(complete, axis=1), part[complete]
    said: dict[int, bool] = {node: True for node, each in enumerate(cells) if each.labelled}
    said |= {node: kind == "category" for node, kind in told.items()}
    categorical, wild = _kinds_and_wild_cells(values, part, said)
    tame = ~wild.any(axis=0)
    values, part = values.compress(tame, axis=1), part[tame]

    spoilt = list(compress(labels, ~known.all(axis=1) | wild.any(axis=1)))
    checks = rows_set_aside(lengths.sum(), (~complete).sum(), int((~tame).sum()), spoilt)
    if lengths.sum() < given.sum():
        text = f"Used a random {lengths.sum():,} of the {given.sum():,} rows, from every condition."
        checks.append(Check("There are rows to spare", True, text))
    levels = [*map(numbered, values, categorical, labels, strict=True)]
    data = Episodes(values, np.bincount(part, minlength=len(given)), levels)
    subjects = {name: each[complete][tame] for name, each in _subjects(tables).items()}
    return Reading(columns, names, data, checks, subjects)


def _tables(
    train: Dataset | ArrayLike, episodes: Conditions
) -> tuple[Columns, list[str], list[Table]]:
    """The baseline and then the conditions, with their columns in one order."""
    if isinstance(episodes, np.ndarray) and episodes.dtype != object:
        numeric(episodes, "episodes", ("episodes", "rows", "columns"), checked=False)
    if isinstance(episodes, np.ndarray | list) and len(episodes) > MAX_EPISODES:
        raise ValueError(f"{len(episodes):,} episodes; the limit is {MAX_EPISODES:,}")
    columns, names, parts = parts_of(train, episodes, ("train", "episodes"))
    if not 2 <= columns.count <= MAX_VARIABLES:
        raise ValueError(f"train has {columns.count:,} columns; it needs 2 to {MAX_VARIABLES}")
    if not names:
        raise ValueError("There are no episodes: give at least one condition after a change")
    if len(names) > (
        most := min(MAX_EPISODES, MAX_MODULES // columns.count, MAX_PAIRS // columns.count**2)
    ):
        raise ValueError(
            f"{len(names):,} episodes of {columns.count} variables; the limit is {most:,}"
        )
    tables: list[Table] = []
    for place, rows in parts.items():
        rows = columns.ordered(rows, place)
        if isinstance(rows, np.ma.MaskedArray):
            rows = np.ma.filled(rows.astype(float), np.nan)
        if not isinstance(rows, pd.DataFrame):
            rows = numeric(rows, place, ("rows", "columns"), checked=False)
        tables.append(sized(rows, place, 1 if tables else MIN_TRAINING_ROWS, columns.count))
    return columns, names, tables


def _fair_shares(lengths: Array, total: int) -> Array:
    """Cuts the longest conditions to one length. The baseline may keep a quarter of the total."""
    if lengths.sum() <= total:
        return lengths
    baseline = min(lengths[0], max(total // 4, total - lengths[1:].sum()))
    ascending = np.sort(lengths[1:])
    left = total - baseline - (ascending.cumsum() - ascending)
    cap = (left // np.arange(len(ascending), 0, -1)).max()
    return np.append(baseline, np.minimum(lengths[1:], cap))


def _sampled(tables: list[Table], lengths: Array) -> list[Table]:
    rng = random_stream(0)
    return [
        rows
        if len(rows) == length
        else rows.take(np.sort(rng.choice(len(rows), length, False)), axis=0)
        for rows, length in zip(tables, lengths, strict=True)
    ]


def _cells(tables: list[Table], labels: list[str], told: dict[int, str]) -> list[Cells]:
    first = next((rows for rows in tables if isinstance(rows, pd.DataFrame)), None)
    # A pandas categorical says what it is, which joining the tables could lose.
    stored = labels if first is None else first.dtypes
    declared = [isinstance(kind, pd.CategoricalDtype) for kind in stored]
    arrays = (np.asarray(rows[:1]) for rows in tables)
    if all(array.dtype.kind in "biuf" for array in arrays):  # far quicker for many short tables
        joined = pd.DataFrame(np.concatenate(tables))
    else:
        places = range(len(labels))
        joined = pd.concat([pd.DataFrame(rows).set_axis(places, axis=1) for rows in tables])
    return [
        cells_of(joined[node].infer_objects(), label, declared[node], told.get(node))
        for node, label in enumerate(labels)
    ]


def _subjects(tables: list[Table]) -> dict[str, Array]:
    """From the named levels of the tables' indexes."""
    indexes = [rows.index if isinstance(rows, pd.DataFrame) else None for rows in tables]
    names = (name for index in indexes if index is not None for name in index.names)
    subjects = {}
    for name in dict.fromkeys(name for name in names if name is not None):
        labels = [
            np.asarray(index.get_level_values(list(index.names).index(name)), object)
            if index is not None and name in index.names
            else np.full(len(rows), None)
            for rows, index in zip(tables, indexes, strict=True)
        ]
        subjects[str(name)] = pd.factorize(np.concatenate(labels))[0]
    if len(subjects) > 1:  # animal 1 of one cage need not be animal 1 of another
        together = np.unique([*subjects.values()], axis=1, return_inverse=True)[1]
        together[np.min([*subjects.values()], axis=0) == NO_ID] = NO_ID
        subjects[" and ".join(subjects)] = together
    return subjects


def _complete(known: Array, part: Array, labels: list[str]) -> Array:
    """The rows with no missing cell, if they are enough."""
    complete = np.asarray(known.all(axis=0))
    sides = ("The baseline", part == 0, MIN_TRAINING_ROWS), ("The rest", part > 0, 1)
    for name, rows, least in sides:
        if complete[rows].sum() < least:
            raise too_few_complete(known.T[rows], name, labels, least)
    return complete


def _kinds_and_wild_cells(
    values: Array, part: Array, said: dict[int, bool]
) -> tuple[list[bool], Array]:
    """Whether each column holds categories, and the `(M, rows)` wild cells of those that do not."""
    nodes, wild = range(len(values)), np.zeros(values.shape, bool)
    for node in nodes:
        wild[node] = not said.get(node) and wild_cells(values[node], part)
    unknown = [node for node in nodes if node not in said]
    found = hold_categories(values[:, ~wild.any(axis=0)], unknown)
    kinds = dict(zip(unknown, found, strict=True)) | said
    categorical = [kinds[node] for node in nodes]
    wild[categorical] = False
    return categorical, wild


def _told_kinds(kinds: Kinds, columns: Columns) -> dict[int, str]:
    if not isinstance(kinds, str | Mapping | pd.Series | None):
        raise ValueError("kinds must map columns to their kinds, as in {'age': 'measurement'}")
    pairs, told = dict.fromkeys(columns.labels, kinds) if isinstance(kinds, str) else kinds, {}
    for name, kind in () if pairs is None else pairs.items():
        if (spelt := str(kind).strip().casefold()) not in KINDS:
            raise ValueError(f"kinds must be one of {listed(KINDS)}, not {kind!r}")
        told[columns.place(name, "kinds")] = spelt
    return told


def numbered(column: Array, categorical: bool, label: str) -> int:
    """Renumbers categories from 0, in place, and counts them. A constant is one category."""
    if not categorical and column.min() < column.max():
        return 0
    codes, found = pd.factorize(column, sort=True)
    if len(found) > MAX_CATEGORIES:
        raise ValueError(
            f"Column {label!r} has {len(found):,} categories; the limit is {MAX_CATEGORIES}. Leave "
            "it out if it is an ID or a date, and write it with a decimal point and no unit if it "
            "is a number."
        )
    column[:] = codes
    return len(found)
