"""Holds out some baseline rows for scoring, when there is no world to draw new rows from."""

from contextlib import suppress
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from crl_core.data.arrays import random_stream, standardise, table
from crl_core.data.cell_values import with_gaps
from crl_core.data.column_matching import is_named, refuse_duplicate_names
from crl_core.data.dataset import Dataset
from crl_core.formatting import counted, listed
from crl_core.worlds.scm import latent_names

HELD_OUT_ROWS = 1_500  # enough to measure a correlation of 0.99 to about 0.001
ONE_ROW_IN = 5  # no more are held out, so that the learner keeps most of its data
FEWEST_HELD_OUT = 10  # on fewer rows, some code would match a latent by chance
ROWS_PER_LATENT = 4  # R² is fitted on half of the held-out rows, with a weight for each code


class Split(NamedTuple):
    training: Dataset
    observed: pd.DataFrame  # the held-out rows
    latents: pd.DataFrame  # of those rows


def hold_out(data: Dataset, truth: ArrayLike) -> Split:
    """`truth` has the latents of each baseline row. Every learner and seed gets the same split."""
    latents, candidates = _read(truth, len(data.baseline)), np.arange(len(data.baseline))
    with suppress(ValueError):  # text, which may be just what this learner reads
        candidates = candidates[np.isfinite(with_gaps(data.baseline, "x")).all(axis=1)]
    count = min(HELD_OUT_ROWS, len(candidates) // ONE_ROW_IN)
    if count < (needed := max(FEWEST_HELD_OUT, ROWS_PER_LATENT * latents.shape[1])):
        raise ValueError(
            f"Scoring {counted(latents.shape[1], 'latent')} needs {needed:,} held-out rows. One "
            f"complete baseline row in {ONE_ROW_IN} is held out, up to {HELD_OUT_ROWS:,}, and "
            f"that gives only {count:,}."
        )
    # At random, because a table may be sorted.
    held_out = random_stream(0).choice(candidates, count, replace=False)
    training = data.copy()
    training.baseline = data.baseline.iloc[np.delete(np.arange(len(latents)), held_out)]
    return Split(training, data.baseline.iloc[held_out], latents.iloc[held_out])


def _read(truth: ArrayLike, rows: int) -> pd.DataFrame:
    if isinstance(truth, pd.Series):
        truth = truth.to_frame()
    latents = table(truth, "truth", min_rows=1).astype(float)
    if len(latents) != rows or not latents.shape[1]:
        hint = " Is it transposed?" if latents.shape[1] == rows else ""
        raise ValueError(
            f"truth must have shape ({rows}, latents), with a row for each row of the baseline, "
            f"and not {latents.shape}.{hint}"
        )
    names = pd.Index(latent_names(latents.shape[1]))
    if isinstance(truth, pd.DataFrame) and is_named(truth):
        names = truth.columns.map(str)
        refuse_duplicate_names(names, "truth")
    if constant := list(names[standardise(latents)[2] == 0]):
        raise ValueError(f"truth never varies in {listed(constant)}, so no code could match that")
    return pd.DataFrame(latents, columns=names)
