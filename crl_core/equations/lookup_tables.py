"""Equations that look a category up in a probability table."""

from dataclasses import dataclass

import numpy as np

from crl_core.data.arrays import Array, Rng
from crl_core.equations import functions
from crl_core.equations.equation import Equation, Values


@dataclass(frozen=True)
class _Lookup:
    parents: tuple[str, ...]
    weights: Array  # an axis for each parent, and then the categories

    def __call__(self, values: Values, rows: int, rng: Rng) -> Array:
        drawn = functions.table(self.weights, rng, rows, *map(values.__getitem__, self.parents))
        if np.isnan(drawn).any():
            top = self.weights.shape[-1] - 1
            wrong = (
                name for name in self.parents if not np.isin(values[name], range(top + 1)).all()
            )
            raise ValueError(f"{next(wrong)} must be a whole number from 0 to {top}")
        return drawn.astype(int)


def table_equation(name: str, parents: tuple[str, ...], table: Array) -> Equation:
    """`table` is `(categories ** parents, categories)`; the first parent counts fastest."""
    given, categories = f" | {', '.join(parents)}" if parents else "", table.shape[1]
    weights = table.reshape((categories,) * (len(parents) + 1), order="F")
    return Equation(name, f"{name} ~ P({name}{given})", parents, _Lookup(parents, weights))


def typed(equation: Equation) -> str:
    """As it would be typed, with any table written out to three decimals."""
    if not isinstance(equation.mechanism, _Lookup):
        return equation.text
    weights = str(equation.mechanism.weights.round(3).tolist())
    return f"{equation.name} = table({', '.join([*equation.parents, weights])})"
