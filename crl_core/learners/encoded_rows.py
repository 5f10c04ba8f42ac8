"""Prepares a data set's codes for the graph learner, and measures the decoder's error on them."""

from dataclasses import dataclass
from itertools import compress

import numpy as np
import pandas as pd

from crl_core.data.arrays import Array, subsample
from crl_core.data.cell_values import with_gaps
from crl_core.data.dataset import Dataset
from crl_core.learners.latents.model import LatentModel

MOST_ROWS = 10_000  # of one condition, which give its mean to 0.01 standard deviations
# A row is an outlier if the decoder misses it by this many times the median row's squared error,
FAR_WORSE = 100
POOR = 0.01  # and by this share of the usual variance, which is more than rounding.


@dataclass(frozen=True, eq=False)
class EncodedRows:
    codes: Dataset  # only the identified ones
    targets: dict[str, list[str]]  # of the conditions that the alignment traced to such codes
    baseline: Array  # the observations that have codes
    decoder_error: Array  # for each column

    @classmethod
    def of(cls, model: LatentModel, data: Dataset) -> EncodedRows:
        names = list(compress(model.names, model.identified))
        baseline, baseline_codes, usual_error = _encoded(model, data.baseline)
        conditions, targets, errors = {}, {}, []
        for name, frame in data.conditions.items():
            _, codes, error = _encoded(model, frame)
            own = list(model.targets.get(name, ()))
            # What a do-intervention leaves in its code is error, which could look like an arrow.
            for code in compress(own, model.pinned[own]):
                codes[model.names[code]] = codes[model.names[code]].median()
            if own and model.identified[own].all():
                targets[name] = [model.names[code] for code in own]
            conditions[name] = codes[names]
            errors.append(error - usual_error)
        typical = np.sqrt(np.mean(np.square(errors or [usual_error]), axis=0))
        return cls(Dataset(baseline_codes[names], conditions), targets, baseline, typical)


def _encoded(model: LatentModel, frame: pd.DataFrame) -> tuple[Array, pd.DataFrame, Array]:
    """The complete rows that are no outliers, their codes, and the decoder's mean error."""
    frame = frame.iloc[subsample(np.arange(len(frame)), MOST_ROWS)]
    rows = with_gaps(model.columns.ordered(frame, "x"), "x")
    complete = np.isfinite(rows).all(axis=1)
    rows, index = rows[complete], frame.index[complete]
    codes = model.encode(rows)
    errors = rows - model.decode(codes)
    sizes = np.mean((errors * model.autoencoder.gain) ** 2, axis=1)
    kept = sizes <= max(FAR_WORSE * np.median(sizes), POOR)
    return rows[kept], pd.DataFrame(codes, index, model.names)[kept], errors[kept].mean(axis=0)
