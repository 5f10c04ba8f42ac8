"""The module of a measurement with a spike, such as spending that is often 0.

One part says whether a row is on the spike, and the other where it lies if it is not.
"""

from dataclasses import dataclass

import numpy as np

from crl_core.data.arrays import Array
from crl_core.learners.graphs.scores.base import Module, ModuleFit, any_of


@dataclass(frozen=True, eq=False)
class Hurdle:
    whether: Module
    where: Module
    off_spike: Array  # which rows `where` sees

    def first_odds(self) -> Array:
        return _either(self.whether.first_odds(), self.where.first_odds())

    def fit(self, weights: Array) -> ModuleFit:
        first, second = self.whether.fit(weights), self.where.fit(weights)
        odds = _either(first.changed - first.unchanged, second.changed - second.unchanged)
        unchanged = first.unchanged + second.unchanged
        return ModuleFit(first.baseline + second.baseline, unchanged, unchanged + odds)

    def residuals(self, weights: Array, rows: Array) -> Array:
        off, where = self.off_spike[rows], np.zeros((1, len(rows)))
        where[:, off] = self.where.residuals(weights, self.off_spike.cumsum()[rows[off]] - 1)
        return np.concatenate([self.whether.residuals(weights, rows), where])


def _either(first: Array, second: Array) -> Array:
    """From each part's log odds of a change, those of one or both."""
    return any_of(first, second, np.add(first, second))
