"""The simulated rows behind a prediction, and the interval that they give."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from crl_core.data.arrays import Array

TAILS = (0.025, 0.975)


class Estimate(NamedTuple):
    """A value, and the two ends of its 95% interval."""

    value: Array
    low: Array
    high: Array


def with_interval(value: Array, resampled: Array, unmoved: Array | float = 0.0) -> Estimate:
    """`resampled` holds the value under each resampled model, after that under the original one.

    Their runs are short, but share their noise. So the original model's short run shows the error
    that they all have. An entry that equals `unmoved` had no simulated change, and so no error.
    """
    corrected = np.where(resampled == unmoved, resampled, resampled + (value - resampled[0]))
    corrected = corrected[1:] if len(corrected) > 1 else corrected
    low, high = np.quantile(corrected, TAILS, axis=0, method="weibull")  # unbiased for few draws
    return Estimate(value, np.minimum(low, value), np.maximum(high, value))


@dataclass(frozen=True, eq=False, repr=False)
class Simulation:
    """Simulated rows without an intervention and with it, from the same noise.

    The columns are the graph's variables. A text category is given by its number, from 0.

    Attributes:
        before, after: `(rows, variables)`, from the learned graph.
        resampled_before, resampled_after: `(models, fewer rows, variables)`. Model 0 is the learned
            one. Each other has resampled rows and a resampled graph.
        notes: for each variable, any reasons to doubt its prediction.
    """

    before: Array
    after: Array
    resampled_before: Array
    resampled_after: Array
    notes: list[str]

    def change(self, function: Callable[[Array], Array] = np.asarray) -> Estimate:
        """The change in the mean of a function, such as a decoder, from `(rows, variables)`."""

        def mean_change(before: Array, after: Array) -> Array:
            return np.asarray((function(after) - function(before)).mean(axis=0))

        resampled = [*map(mean_change, self.resampled_before, self.resampled_after, strict=True)]
        return with_interval(mean_change(self.before, self.after), np.array(resampled))

    def __repr__(self) -> str:
        return f"<Simulation: {len(self.after):,} rows, {len(self.resampled_after)} models>"
