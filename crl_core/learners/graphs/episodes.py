"""Training rows, and episodes of any lengths, as the modules read them."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from crl_core.data.arrays import Array, numeric
from crl_core.data.columns import Columns
from crl_core.data.dataset import Conditions, Dataset, unpack

MIN_TRAINING_ROWS, MIN_EPISODE_ROWS = 20, 2
CHUNK_ROWS = 8_192


@dataclass(frozen=True)
class Episodes:
    columns: Columns
    train: Array  # (rows, M)
    rows: Array  # (rows, M): one episode after another
    lengths: Array

    @classmethod
    def read(cls, train: Dataset | ArrayLike, episodes: Conditions = ()) -> Self:
        stacked = isinstance(episodes, np.ndarray) and episodes.dtype != object
        columns, first, parts, _ = unpack(
            train,
            () if stacked else episodes,
            words=("train", "episodes"),
            least=(MIN_TRAINING_ROWS, MIN_EPISODE_ROWS),
        )
        if stacked:
            return cls._of_stack(columns, first, np.asarray(episodes))
        if not parts:
            raise ValueError("There are no episodes: give at least one condition after a change")
        lengths = np.array([len(rows) for rows in parts.values()])
        return cls(columns, first, np.concatenate(list(parts.values())), lengths)

    @classmethod
    def _of_stack(cls, columns: Columns, train: Array, stack: Array) -> Self:
        count, length, width = numeric(stack, "episodes", ("episodes", "rows", "columns")).shape
        if width != columns.count:
            raise ValueError(f"episodes has {width} columns but train has {columns.count}")
        if count < 1 or length < MIN_EPISODE_ROWS:
            raise ValueError(
                f"episodes has shape {stack.shape}: too few rows. The least is one episode of 2"
            )
        return cls(columns, train, stack.reshape(-1, width), np.full(count, length))

    def transformed(self, change: Callable[[Array], Array]) -> Self:
        return replace(self, train=change(self.train), rows=change(self.rows))

    def totals(self, summed: Callable[[Array], Array]) -> tuple[Array, Array]:
        """A sum over rows, such as a Gram matrix: for the training rows, and for each episode.

        `summed` maps `(groups, rows, M)` to one entry per group. It sees a few rows at a time.
        """
        pieces = range(0, len(self.train), CHUNK_ROWS)
        trained = np.sum([summed(self.train[None, at : at + CHUNK_ROWS])[0] for at in pieces], 0)
        each = np.zeros((len(self.lengths), *trained.shape))
        for episodes, stack in self._stacks:
            each[episodes] += summed(stack)
        return trained, each

    @cached_property
    def _stacks(self) -> list[tuple[Array, Array]]:
        """Episodes of one length side by side, and long ones in pieces."""
        starts, stacks = self.lengths.cumsum() - self.lengths, []
        for length in np.unique(self.lengths):
            alike, most = np.flatnonzero(self.lengths == length), max(1, CHUNK_ROWS // length)
            for episodes in np.split(alike, range(most, len(alike), most)):
                for rows in np.split(np.arange(length), range(CHUNK_ROWS, length, CHUNK_ROWS)):
                    stacks.append((episodes, self.rows[starts[episodes, None] + rows]))
        return stacks
