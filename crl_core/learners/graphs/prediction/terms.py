"""The terms of an additive model.

Each has `features` to regress on. It turns their coefficients into a table with `tabulated`, from
which `evaluate` computes its value under many fits at once.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from math import prod

import numpy as np

from crl_core.data.arrays import Array

QUANTILE_KNOTS = 16  # follow the bulk of the rows
EVEN_KNOTS = 10  # follow the tails, and the gaps between conditions
END_ROWS = 0.01  # the share of values beyond each outer knot, which set the slope outside the data


@dataclass(frozen=True)
class Product:
    """The product of some measured inputs, with a coefficient for each cell of some categories.

    With neither it is the constant, and with one input it is a line or a group effect.
    """

    measured: tuple[int, ...] = ()
    categorical: tuple[int, ...] = ()
    levels: tuple[int, ...] = ()

    def features(self, inputs: Sequence[Array], rows: int) -> Array:
        indicators = np.arange(prod(self.levels))[:, None] == self._cell(inputs)
        return np.asarray(
            indicators * prod((inputs[k] for k in self.measured), start=np.ones(rows))
        )

    def tabulated(self, coefficients: Array) -> Array:
        return coefficients

    def evaluate(self, inputs: Sequence[Array], coefficients: Array) -> Array:
        total = _look_up(coefficients, self._cell(inputs))
        for k in self.measured:
            total = total * inputs[k]
        return total

    def _cell(self, inputs: Sequence[Array]) -> Array:
        cell = np.zeros(1, int)
        for k, count in zip(self.categorical, self.levels, strict=True):
            cell = cell * count + inputs[k]
        return cell


@dataclass(frozen=True, eq=False)
class Curve:
    """A function of a weighted sum of inputs, whose slope changes a little at each knot.

    The slope's prior is a random walk, as in a smoothing spline. Past the last knot it is a line.
    """

    weights: dict[int, float]
    knots: Array

    @classmethod
    def of(cls, weights: dict[int, float], inputs: Sequence[Array]) -> Curve:
        # Distinct values, or a do-intervention would draw most knots to its one value.
        distinct = np.unique(_weighted_sum(weights, inputs))
        shares = np.linspace(END_ROWS, 1 - END_ROWS, QUANTILE_KNOTS)
        inner = distinct[(shares * len(distinct)).astype(int)]
        inner = np.union1d(inner, np.linspace(inner[0], inner[-1], EVEN_KNOTS))
        return cls(weights, inner)

    def features(self, inputs: Sequence[Array], rows: int) -> Array:
        beyond = _weighted_sum(self.weights, inputs) - self.knots[:, None]
        return np.asarray(np.maximum(beyond, 0) * self._steps[:, None])

    def tabulated(self, coefficients: Array) -> Array:
        """`(fits, 2, pieces)`: the slope and the intercept of each straight piece."""
        bends = np.pad(coefficients * self._steps, [(0, 0), (1, 0)])
        return np.cumsum(np.stack([bends, -bends * np.r_[0, self.knots]], axis=1), axis=2)

    def evaluate(self, inputs: Sequence[Array], table: Array) -> Array:
        x = _weighted_sum(self.weights, inputs)
        piece = np.zeros(x.shape, np.int8)
        for knot in self.knots:  # with so few knots, this is quicker than a binary search
            piece += x > knot
        return np.asarray(_look_up(table[:, 0], piece) * x + _look_up(table[:, 1], piece))

    @property
    def _steps(self) -> Array:
        """The spread of the random walk's step at each knot."""
        return np.sqrt(np.gradient(self.knots)) if len(self.knots) > 1 else np.ones(1)


type Term = Product | Curve


def _weighted_sum(weights: dict[int, float], inputs: Sequence[Array]) -> Array:
    first, *others = (weight * inputs[k] for k, weight in weights.items())
    return sum(others, first)


def _look_up(table: Array, columns: Array) -> Array:
    """From `(fits, width)`, each fit's entries at `(…, fits, rows)` column numbers."""
    return np.asarray(table.take(columns + table.shape[1] * np.arange(len(table))[:, None]))
