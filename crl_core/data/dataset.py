"""`Dataset`, which holds a baseline and its conditions, and its conversion to checked arrays."""

from collections.abc import Iterable, Mapping, Sequence
from copy import copy
from functools import cache
from itertools import product
from typing import Any, NamedTuple, Self, cast

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from pandas.api.typing import DataFrameGroupBy

from crl_core.data.arrays import Array, numeric, sized
from crl_core.data.cell_values import complete_rows, with_gaps
from crl_core.data.column_matching import Columns, is_named, refuse_duplicate_names, select
from crl_core.data.conditions import renumbered, split
from crl_core.data.notes import Note
from crl_core.formatting import listed

Conditions = Mapping[str, ArrayLike] | Iterable[ArrayLike]

Pin = tuple[int, float | None]  # a latent's index, and its do-value if the learner is told

type ColumnNames = Sequence[str] | pd.Index[Any]


class Dataset:
    """Observational rows, and the rows observed under each intervention. Every learner takes one.

    Args:
        baseline: a `(rows, columns)` array or DataFrame, observed with no intervention.
        conditions: a table for each intervention, as a dict by name or as a list. They have the
            baseline's columns, and any number of rows.
        names: the names of the columns of arrays; x1, x2… by default. The columns of DataFrames
            are matched by name.
        baseline_name: what `to_frame` calls the baseline.

    Attributes:
        baseline: the baseline's rows, as a DataFrame.
        conditions: a DataFrame for each condition, by name.
        names: the names of the columns.
        notes: sentences on how a table was read, and on each row or column that was left out.

    If the DataFrames have a named index, it says which subject each row belongs to.

    Example:
        >>> import crl_core as crl
        >>> data = crl.Dataset([[1, 2], [3, 4]], {"heat": [[5, 6]]}, names=["a", "b"])
        >>> data
        <Dataset: 2 columns ('a', 'b'), 2 baseline rows, 1 conditions ('heat')>
        >>> data.conditions["heat"]["b"].tolist()
        [6]
    """

    def __init__(
        self,
        baseline: ArrayLike,
        conditions: Conditions = (),
        *,
        names: ColumnNames | None = None,
        baseline_name: str = "baseline",
    ) -> None:
        if names is None and isinstance(baseline, pd.DataFrame):
            names = baseline.columns
        elif names is None:
            if np.ndim(baseline) != 2:
                raise ValueError(f"baseline must be (rows, columns), not {np.shape(baseline)}")
            names = [f"x{index + 1}" for index in range(np.shape(baseline)[-1])]
        columns = names if isinstance(names, pd.Index) else pd.Index(names)
        refuse_duplicate_names(columns, "The data set")
        self.baseline = _frame(_with_columns(baseline, columns, "baseline"), columns)
        self.baseline_name = baseline_name
        self.notes: list[Note] = []
        self._columns = columns
        self._parts = {
            name: _with_columns(rows, columns, f"condition {name!r}")
            for name, rows in _by_name(conditions).items()
        }

    @classmethod
    def from_frame(
        cls,
        frame: pd.DataFrame,
        *,
        condition: str | Sequence[str],
        baseline: object,
        columns: Sequence[str] | None = None,
        subject: str | Sequence[str] = (),
        match_case: bool | None = None,
    ) -> Self:
        """Split one long table into a baseline and its conditions.

        Args:
            frame: a row for each observation, with its variables and its condition.
            condition: the column that names each row's condition, or a list of columns whose
                combinations are the conditions.
            baseline: the baseline's value in that column, or a tuple for a list.
            columns: the variables. By default, all the other columns.
            subject: the column that says which rows were measured on one person or animal.
            match_case: whether conditions that differ only in capitals are different ones. By
                default words such as Control are not, and symbols such as dl and Dl are refused.

        Returns:
            A Dataset whose conditions are in order of first appearance. Its `.notes` list any
            empty rows or saved row index that were left out.

        Example:
            >>> import crl_core as crl
            >>> frame = pd.DataFrame({"group": ["control", "heat"], "height": [1.5, 0.5]})
            >>> data = crl.Dataset.from_frame(frame, condition="group", baseline="control")
            >>> data.names, list(data.conditions)
            (['height'], ['heat'])
        """
        subjects = [subject] if isinstance(subject, str) else list(subject)
        name, parts, notes = split(frame, condition, baseline, columns, subjects, match_case)
        data = cls(parts.pop(name), parts, baseline_name=name)
        data.notes = notes
        return data

    @property
    def names(self) -> list[str]:
        """The names of the columns."""
        return list(self.baseline.columns)

    @property
    def conditions(self) -> dict[str, pd.DataFrame]:
        """The rows of each condition, by its name."""
        # Arrays become DataFrames only now, since that is slow for thousands of short conditions.
        for name, rows in self._parts.items():
            self._parts[name] = _frame(rows, self._columns)
        return cast("dict[str, pd.DataFrame]", self._parts)

    def to_frame(self, condition: str = "condition") -> pd.DataFrame:
        """Join the baseline and the conditions into one long table.

        Args:
            condition: the name of the added first column, which holds each row's condition.

        Returns:
            A DataFrame with the baseline's rows first. `from_frame` splits it again.
        """
        if condition in self.baseline.columns:
            raise ValueError(f"A variable is called {condition!r}; pass another name as condition=")
        if self.baseline_name in self.conditions:
            raise ValueError(f"A condition is called {self.baseline_name!r}, as the baseline is")
        parts = {self.baseline_name: self.baseline} | self.conditions
        part = np.repeat(np.arange(len(parts)), [len(rows) for rows in parts.values()])
        frame = renumbered(pd.concat(parts.values())).copy()
        labels = pd.Categorical.from_codes(part, pd.Index(list(parts)))
        frame.insert(0, condition, pd.Series(labels, frame.index))
        return frame

    def copy(self) -> Self:
        """Return a copy that can be edited without changing this data set."""
        other = copy(self)
        other.notes = list(self.notes)
        other.baseline = self.baseline.copy(deep=False)
        other._parts = {name: rows.copy(deep=False) for name, rows in self.conditions.items()}
        return other

    def only(self, conditions: Iterable[str]) -> Self:
        """Select some of the conditions.

        Args:
            conditions: the name of a condition, or a list of names.

        Returns:
            A Dataset with the same baseline, and these conditions in the given order.
        """
        wanted = [conditions] if isinstance(conditions, str) else list(conditions)
        if missing := [name for name in wanted if name not in self._parts]:
            raise ValueError(f"No condition {listed(missing)}; there are {listed(self._parts)}")
        fewer = copy(self)
        fewer._parts = {name: self._parts[name] for name in wanted}
        return fewer

    def __repr__(self) -> str:
        rows, count = self.baseline.shape
        named = f" ({listed(self._parts, 3)})" if self._parts else ""
        return (
            f"<{type(self).__name__}: {count:,} columns ({listed(self.names, 4)}), "
            f"{rows:,} baseline rows, {len(self._parts):,} conditions{named}>"
        )


def _with_columns(rows: ArrayLike, columns: pd.Index[Any], what: str) -> Array | pd.DataFrame:
    if isinstance(rows, pd.DataFrame) and is_named(rows):
        return select(rows, columns, what)
    array = (
        np.ma.filled(rows.astype(float), np.nan)
        if isinstance(rows, np.ma.MaskedArray)
        else np.asarray(rows)
    )
    if array.ndim != 2 or array.shape[1] != len(columns):
        raise ValueError(f"{what} must have shape (rows, {len(columns)}), not {array.shape}")
    return array


def _frame(rows: Array | pd.DataFrame, columns: pd.Index[Any]) -> pd.DataFrame:
    if isinstance(rows, pd.DataFrame):
        return rows
    return pd.DataFrame(rows, columns=columns, copy=False)


class Inputs(NamedTuple):
    """A learner's data as checked arrays, with their columns in one order."""

    columns: Columns
    baseline: Array
    conditions: dict[str, Array]
    incomplete: int  # how many rows were set aside for a missing cell


def parts_of(
    baseline: Dataset | ArrayLike, conditions: Conditions, words: tuple[str, str]
) -> tuple[Columns, list[str], dict[str, ArrayLike]]:
    """Brings a learner's first two arguments, whose names are `words`, into one form.

    Returns the columns, the conditions' names, and the rows of the baseline and of each condition.
    The keys of those rows are what an error message should call them.
    """
    parts: Mapping[str, ArrayLike] = _by_name(conditions)
    keys = parts if isinstance(conditions, Mapping) else range(len(parts))
    places = [words[0], *(f"{words[1]}[{key!r}]" for key in keys)]
    if isinstance(baseline, Dataset):
        if parts:
            raise ValueError(f"A Dataset holds its own conditions, so leave out {words[1]}")
        parts, baseline = baseline._parts, baseline.baseline
        places = ["The baseline", *(f"Condition {name!r}" for name in parts)]
    if not isinstance(baseline, pd.DataFrame | np.ma.MaskedArray) or baseline.ndim != 2:
        baseline = numeric(baseline, places[0], ("rows", "columns"), checked=False)
    # A bare array has no names, so the first condition that has them gives the order.
    named = next(filter(is_named, [baseline, *parts.values()]), baseline)
    columns = Columns.of(named if np.shape(named)[1] == baseline.shape[1] else baseline, baseline)
    return columns, list(parts), dict(zip(places, [baseline, *parts.values()], strict=True))


def unpack(
    baseline: Dataset | ArrayLike,
    conditions: Conditions = (),
    *,
    least: tuple[int, int] = (2, 0),
    gaps: bool = False,
) -> Inputs:
    """Read the baseline and the conditions as numbers. `least` is the fewest rows of each.

    With `gaps`, rows with a missing cell are set aside, and otherwise they are refused.
    """
    columns, names, parts = parts_of(baseline, conditions, ("x", "interventions"))
    dropped = []

    def read(place: str, fewest: int) -> Array:
        if not gaps:
            return columns.read(parts[place], place, min_rows=fewest)
        every = with_gaps(columns.ordered(parts[place], place), place)
        kept = complete_rows(
            sized(every, place, fewest, columns.count), place, columns.labels, fewest
        )
        dropped.append(len(every) - len(kept))
        return kept

    x, *arrays = (read(place, least[index > 0]) for index, place in enumerate(parts))
    return Inputs(columns, x, dict(zip(names, arrays, strict=True)), sum(dropped))


def _by_name(conditions: Conditions) -> Mapping[str, ArrayLike]:
    if isinstance(conditions, Mapping):
        return conditions
    if isinstance(conditions, DataFrameGroupBy):
        return {str(name): rows for name, rows in conditions}
    if isinstance(conditions, pd.DataFrame):
        raise ValueError("Give a list with one table for each condition, and not a single table")
    return {f"condition {index + 1}": rows for index, rows in enumerate(conditions)}


@cache
def pixel_names(shape: tuple[int, ...]) -> pd.Index[str]:
    places = product(range(shape[0]), range(shape[1]), "rgb")
    return pd.Index([f"{colour}_{row}_{column}" for row, column, colour in places])


def as_frames(rows: ArrayLike, shape: tuple[int, ...], what: str) -> Array:
    """Rows of a table of pixels as `(rows, H, W, 3)`. Anything else is left as it is."""
    if isinstance(rows, pd.DataFrame) and is_named(rows):
        rows = select(rows, pixel_names(shape), what)
    array = np.asarray(rows)
    return array.reshape(-1, *shape) if array.shape[1:] == (np.prod(shape),) else array


class ImageDataset(Dataset):
    """A Dataset of images, with one column for each pixel and colour.

    Attributes:
        frame_shape: `(height, width, 3)`.
        pins: for each condition, the index of the latent that it holds still, and the do-value.
    """

    def __init__(
        self, baseline: Array, conditions: Mapping[str, Array], pins: Mapping[str, Pin]
    ) -> None:
        self.frame_shape, self.pins = baseline.shape[1:], dict(pins)
        super().__init__(
            baseline.reshape(len(baseline), -1),
            {name: frames.reshape(len(frames), -1) for name, frames in conditions.items()},
            names=pixel_names(self.frame_shape),
        )

    def frames(self, rows: ArrayLike) -> Array:
        """Turn rows back into images.

        Args:
            rows: rows of this data set, such as `data.baseline`.

        Returns:
            A `(rows, height, width, 3)` array.
        """
        return as_frames(rows, self.frame_shape, "rows")
