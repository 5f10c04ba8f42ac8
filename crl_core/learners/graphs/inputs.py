"""Validates the graph learner's input tables, and converts their usable rows to `Episodes`."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import compress
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from crl_core.data.arrays import Array, numeric, random_stream, sized
from crl_core.data.cell_values import Cells, cells_of, too_few_complete
from crl_core.data.cleaning.outlying_cells import outlying_cells
from crl_core.data.cleaning.repeated_measures import subject_ids
from crl_core.data.column_kinds import hold_categories, number_categories
from crl_core.data.column_matching import Columns
from crl_core.data.dataset import Conditions, Dataset, parts_of
from crl_core.formatting import listed
from crl_core.learners.checks import Check, rows_set_aside
from crl_core.learners.graphs.column_scales import ColumnScale
from crl_core.learners.graphs.episodes import Episodes

MIN_TRAINING_ROWS = 20  # fewer cannot fit a regression and estimate its noise
MIN_EPISODE_ROWS = 2
# These four limits bound the time and the memory of the search.
MAX_VARIABLES = 200
MAX_EPISODES = 20_000
MAX_MODULES = 100_000  # conditions × variables
MAX_PAIRS = 5_000_000  # conditions × variables²
# Each variable has noise of its own, so no other column can expose a wrong cell. A narrow gap must
# therefore be enough, and only a few scattered values may lie beyond it.
OUTLIER_GAP = 2.0
MOST_SCATTERED_OUTLIERS = 0.005
KINDS = ("measurement", "category")

type Table = Array | pd.DataFrame
Kinds = Mapping[Any, str] | str | None


@dataclass(frozen=True)
class GraphInputs:
    """The usable rows of the input, with checks that say which rows were left out."""

    columns: Columns
    conditions: list[str]
    episodes: Episodes
    checks: list[Check]
    subjects: dict[str, Array]  # for each ID in the tables' index, each row's subject, or `NO_ID`
    scales: list[ColumnScale]  # for each column of `episodes`


def read(
    train: Dataset | ArrayLike,
    episodes: Conditions = (),
    kinds: Kinds = None,
    *,
    most_rows: int = 300_000,
    most_cells: int = 5_000_000,
) -> GraphInputs:
    """Sets aside the rows with a missing cell or an outlier, and numbers the categories.

    If there are more than `most_rows` or `most_cells`, the longest conditions are sampled.
    """
    columns, names, tables = _tables(train, episodes)
    labels, given = columns.labels, np.array([len(rows) for rows in tables])
    lengths = capped_lengths(given, min(most_rows, most_cells // columns.count))
    given_kinds = _given_kinds(kinds, columns)
    tables = _sampled(tables, lengths)
    joined, cells = _cells(tables, labels, given_kinds)
    values, part = np.array([each.values for each in cells]), np.repeat(range(len(given)), lengths)

    known = np.isfinite(values)
    complete = _complete(known, part, labels)
    values, part = values.compress(complete, axis=1), part[complete]
    is_category = {node: True for node, each in enumerate(cells) if each.labelled}
    is_category |= {node: kind == "category" for node, kind in given_kinds.items()}
    categorical, outlying = _kinds_and_outliers(values, part, is_category)
    kept = ~outlying.any(axis=0)
    values, part = values.compress(kept, axis=1), part[kept]

    affected = list(compress(labels, ~known.all(axis=1) | outlying.any(axis=1)))
    checks = rows_set_aside(lengths.sum(), (~complete).sum(), int((~kept).sum()), affected)
    if lengths.sum() < given.sum():
        text = (
            f"It used {lengths.sum():,} of the {given.sum():,} rows, drawn at random from all "
            "parts of the data."
        )
        checks.append(Check("There are more rows than the learner needs", True, text))
    levels = [*map(number_categories, values, categorical, labels, strict=True)]
    used = np.flatnonzero(complete)[kept]
    scales = [
        _scale(labels[node], joined[node], cells[node], used, values[node] if count else None)
        for node, count in enumerate(levels)
    ]
    data = Episodes(values, np.bincount(part, minlength=len(given)), levels)
    subjects = {name: each[complete][kept] for name, each in subject_ids(tables).items()}
    return GraphInputs(columns, names, data, checks, subjects, scales)


def _scale(
    label: str, written: pd.Series[Any], cells: Cells, used: Array, codes: Array | None
) -> ColumnScale:
    """Notes the user's value for each code of a category. `used` are the rows that have codes."""
    if codes is None:
        return ColumnScale(label)
    first = used[pd.Series(codes).drop_duplicates().sort_values().index]
    if cells.labelled or written.dtype.kind == "b":
        return ColumnScale(label, tuple(written.iloc[first].tolist()))
    numbers = cells.values[first].tolist()
    return ColumnScale(label, tuple(int(each) if each.is_integer() else each for each in numbers))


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
        raise ValueError("There are no episodes: give the rows of at least one intervention")
    most = min(MAX_EPISODES, MAX_MODULES // columns.count, MAX_PAIRS // columns.count**2)
    if len(names) > most:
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


def capped_lengths(lengths: Array, total: int) -> Array:
    """Cuts the longest conditions to one length. The baseline may keep a quarter of the total."""
    if lengths.sum() <= total:
        return lengths
    baseline = min(lengths[0], max(total // 4, total - lengths[1:].sum()))
    ascending = np.sort(lengths[1:])
    left = total - baseline - (ascending.cumsum() - ascending)
    cap = (left // np.arange(len(ascending), 0, -1)).max()
    capped: Array = lengths[1:].clip(max=cap)
    return np.append(baseline, capped)


def _sampled(tables: list[Table], lengths: Array) -> list[Table]:
    rng = random_stream(0)
    return [
        rows
        if len(rows) == length
        else rows.take(np.sort(rng.choice(len(rows), length, False)), axis=0)
        for rows, length in zip(tables, lengths, strict=True)
    ]


def _cells(
    tables: list[Table], labels: list[str], given_kinds: dict[int, str]
) -> tuple[pd.DataFrame, list[Cells]]:
    """The tables as one, and what each of its columns holds."""
    first = next((rows for rows in tables if isinstance(rows, pd.DataFrame)), None)
    # Joining the tables can lose the categorical dtype, so it is noted first.
    stored = labels if first is None else first.dtypes
    declared = [isinstance(kind, pd.CategoricalDtype) for kind in stored]
    arrays = (np.asarray(rows[:1]) for rows in tables)
    if all(array.dtype.kind in "biuf" for array in arrays):  # far quicker for many short tables
        joined = pd.DataFrame(np.concatenate(tables))
    else:
        places = range(len(labels))
        joined = pd.concat([pd.DataFrame(rows).set_axis(places, axis=1) for rows in tables])
    return joined, [
        cells_of(joined[node].infer_objects(), label, declared[node], given_kinds.get(node))
        for node, label in enumerate(labels)
    ]


def _complete(known: Array, part: Array, labels: list[str]) -> Array:
    """For each row, whether it has no missing cell. Too few such rows are refused."""
    complete = np.asarray(known.all(axis=0))
    sides = ("The baseline", part == 0, MIN_TRAINING_ROWS), ("The interventional data", part > 0, 1)
    for name, rows, least in sides:
        if complete[rows].sum() < least:
            raise too_few_complete(known.T[rows], name, labels, least)
    return complete


def _kinds_and_outliers(
    values: Array, part: Array, is_category: dict[int, bool]
) -> tuple[list[bool], Array]:
    """Whether each column holds categories, and the `(columns, rows)` outliers of the others.

    `is_category` has the columns whose kind is already known.
    """
    nodes, outlying = range(len(values)), np.zeros(values.shape, bool)
    for node in nodes:
        if not is_category.get(node):
            outlying[node] = outlying_cells(
                values[node, :, None], part, gap=OUTLIER_GAP, most_scattered=MOST_SCATTERED_OUTLIERS
            )[:, 0]
    unknown = [node for node in nodes if node not in is_category]
    found = hold_categories(values[:, ~outlying.any(axis=0)], unknown)
    kinds = dict(zip(unknown, found, strict=True)) | is_category
    categorical = [kinds[node] for node in nodes]
    outlying[categorical] = False
    return categorical, outlying


def _given_kinds(kinds: Kinds, columns: Columns) -> dict[int, str]:
    if not isinstance(kinds, str | Mapping | pd.Series | None):
        raise ValueError("kinds must map columns to their kinds, as in {'age': 'measurement'}")
    if kinds is None:
        return {}
    by_name = dict.fromkeys(columns.labels, kinds) if isinstance(kinds, str) else kinds
    given_kinds = {}
    for name, kind in by_name.items():
        if (spelt := str(kind).strip().casefold()) not in KINDS:
            raise ValueError(f"kinds must be one of {listed(KINDS)}, not {kind!r}")
        given_kinds[columns.place(name, "kinds")] = spelt
    return given_kinds
