"""Prepares a data set's codes for the graph learner, and summarises the rows behind them."""

from dataclasses import dataclass
from itertools import compress
from typing import NamedTuple

import numpy as np
import pandas as pd

from crl_core.data.arrays import Array, subsample
from crl_core.data.cell_values import with_gaps
from crl_core.data.dataset import Dataset
from crl_core.learners.latents.model import LatentModel

MOST_ROWS = 10_000  # of one condition, which give its mean to 0.01 standard deviations
# A row is an outlier if the decoder's squared error is this many times that of the median row,
FAR_WORSE = 100
POOR = 1.0  # and also this many times the usual variance, which a rare but real row is not.


class ColumnMeans(NamedTuple):
    """The means of one condition's columns."""

    value: Array
    variance: Array  # of `value`, from sampling
    decoded: Array  # of the rows after encoding and decoding


@dataclass(frozen=True, eq=False)
class EncodedRows:
    codes: Dataset  # only the identified ones
    targets: dict[str, list[str]]  # of the conditions that the alignment traced to such codes
    baseline: Array  # the observations that have codes
    usual: ColumnMeans  # of the baseline
    means: dict[str, ColumnMeans]  # of each condition

    @classmethod
    def of(cls, model: LatentModel, data: Dataset) -> EncodedRows:
        names = list(compress(model.names, model.identified))
        baseline, baseline_codes, usual = _encoded(model, data.baseline)
        conditions, targets, means = {}, {}, {}
        for name, frame in data.conditions.items():
            _, codes, means[name] = _encoded(model, frame)
            own = list(model.targets.get(name, ()))
            # What a do-intervention leaves in its code is error, which could look like an arrow.
            for code in compress(own, model.pinned[own]):
                codes[model.names[code]] = codes[model.names[code]].median()
            if own and model.identified[own].all():
                targets[name] = [model.names[code] for code in own]
            conditions[name] = codes[names]
        return cls(Dataset(baseline_codes[names], conditions), targets, baseline, usual, means)


def _encoded(model: LatentModel, frame: pd.DataFrame) -> tuple[Array, pd.DataFrame, ColumnMeans]:
    """The complete rows that are no outliers, with their codes and their means."""
    frame = frame.iloc[np.sort(subsample(np.arange(len(frame)), MOST_ROWS))]
    rows = with_gaps(model.columns.ordered(frame, "x"), "x")
    complete = np.isfinite(rows).all(axis=1)
    rows, index = rows[complete], frame.index[complete]
    codes = model.encode(rows)
    with np.errstate(over="ignore", invalid="ignore"):  # an outlier may overflow
        decoded = model.decode(codes)
        errors = np.mean(((rows - decoded) * model.autoencoder.gain) ** 2, axis=1)
    kept = errors <= max(FAR_WORSE * np.nanmedian(errors), POOR)
    rows = rows[kept]
    means = ColumnMeans(rows.mean(axis=0), rows.var(axis=0) / len(rows), decoded[kept].mean(axis=0))
    return rows, pd.DataFrame(codes, index, model.names)[kept], means
