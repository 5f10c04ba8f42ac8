"""How each of the user's columns became the learner's numbers, so that a prediction can undo it."""

from dataclasses import dataclass, replace
from functools import cached_property
from numbers import Real
from typing import Any

import numpy as np

from crl_core.data.arrays import Array
from crl_core.formatting import listed


@dataclass(frozen=True)
class ColumnScale:
    """A category is coded by its place in `categories`, and a measurement by its z-score."""

    name: str
    categories: tuple[Any, ...] = ()  # as the user wrote them; empty for a measurement
    stand_ins: tuple[float, ...] = ()  # the number that stands for each text category in equations
    log_unit: float = 0.0  # on a log scale, x is read as arcsinh(x / log_unit)
    centre: float = 0.0
    spread: float = 1.0
    is_whole: bool = False  # whether every value in the baseline is a whole number
    spike: float | None = None  # a value that is far commoner than any other
    lowest: float = -np.inf  # 0 for a count or an amount

    @property
    def is_text(self) -> bool:
        return not all(isinstance(each, Real | np.bool_) for each in self.categories)

    @cached_property
    def numbers(self) -> Array:
        """Each category's value in an equation."""
        return np.array(self.stand_ins or self.categories, float)

    def keeping(self, column: Array) -> ColumnScale:
        """Only the categories in this column of codes. A constant measurement becomes one."""
        if self.categories:
            kept = tuple(self.categories[int(code)] for code in np.unique(column))
            return replace(self, categories=kept)
        if column.min() < column.max():
            return self
        return ColumnScale(self.name, (float(self.decode(column[0])),))

    def encode(self, values: Array) -> Array:
        if not self.categories:
            scaled = np.arcsinh(values / self.log_unit) if self.log_unit else values
            return np.asarray((scaled - self.centre) / self.spread)
        order = np.argsort(self.numbers)
        codes = order[np.searchsorted(self.numbers[order][:-1], values)]
        if (unknown := self.numbers[codes] != values).any():
            raise self.never_occurred(None if self.is_text else float(values[unknown][0]))
        return np.asarray(codes)

    def decode(self, codes: Array) -> Array:
        if self.categories:
            return np.asarray(self.numbers[codes])
        scaled = self.centre + self.spread * codes
        return np.asarray(self.log_unit * np.sinh(scaled) if self.log_unit else scaled)

    def never_occurred(self, value: object) -> ValueError:
        what = "that value" if value is None else f"the value {repr(value)[:60]}"
        return ValueError(
            f"{self.name!r} never had {what} in the data, so its effects are unknown. It was read "
            f"as a category, with the values {listed(self.categories, 12)}."
        )
