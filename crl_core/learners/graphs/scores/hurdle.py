"""A hurdle model, for a measurement with a spike at one value, such as spending that is often 0.

A logistic regression says whether a row is on the spike. A regression models the other rows.
"""

from dataclasses import dataclass

import numpy as np

from crl_core.data.arrays import Array
from crl_core.learners.graphs.scores.base import Module, ModuleFit, log_mean_exp


@dataclass(frozen=True, eq=False)
class Hurdle:
    logistic: Module
    regression: Module
    off_spike: Array  # whether the regression sees each row

    def initial_log_odds(self) -> Array:
        return _either_changed(self.logistic.initial_log_odds(), self.regression.initial_log_odds())

    def fit(self, weights: Array) -> ModuleFit:
        first, second = self.logistic.fit(weights), self.regression.fit(weights)
        odds = _either_changed(first.changed - first.unchanged, second.changed - second.unchanged)
        unchanged = first.unchanged + second.unchanged
        return ModuleFit(first.baseline + second.baseline, unchanged, unchanged + odds)

    def residuals(self, weights: Array, rows: Array) -> Array:
        off, amounts = self.off_spike[rows], np.zeros((1, len(rows)))
        amounts[:, off] = self.regression.residuals(weights, self.off_spike.cumsum()[rows[off]] - 1)
        return np.concatenate([self.logistic.residuals(weights, rows), amounts])


def _either_changed(first: Array, second: Array) -> Array:
    """The log odds that one part or both changed, from each part's log odds of a change."""
    return log_mean_exp(first, second, np.add(first, second))
