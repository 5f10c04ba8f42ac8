"""Equations that look a category up in a probability table, which is too long to type."""

from dataclasses import dataclass

import numpy as np

from crl_core.data.arrays import Array, Rng
from crl_core.worlds.equations import Equation, Values


@dataclass(frozen=True)
class _Lookup:
    parents: tuple[str, ...]
    table: Array

    def __call__(self, values: Values, rows: int, rng: Rng) -> Array:
        categories, row = self.table.shape[1], np.zeros(rows, int)
        for place, parent in enumerate(self.parents):
            label = values[parent].astype(int)
            if (label != values[parent]).any() or not 0 <= label.min() <= label.max() < categories:
                raise ValueError(f"{parent} must be a whole number from 0 to {categories - 1}")
            row += label * categories**place
        thresholds = self.table.cumsum(axis=1)[row, :-1]
        return np.asarray((rng.random((rows, 1)) > thresholds).sum(axis=1))


def table_equation(name: str, parents: tuple[str, ...], table: Array) -> Equation:
    """`table` is `(categories ** parents, categories)`; the first parent counts fastest."""
    given = f" | {', '.join(parents)}" if parents else ""
    return Equation(name, f"{name} ~ P({name}{given})", parents, _Lookup(parents, table))
