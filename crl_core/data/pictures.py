"""A data set whose rows are images."""

from collections.abc import Mapping
from functools import cache
from itertools import product

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from crl_core.data.arrays import Array
from crl_core.data.columns import is_named, select
from crl_core.data.dataset import Dataset

Pin = tuple[int, float | None]  # a latent's index, and its do-value if the learner is told


@cache
def pixel_names(shape: tuple[int, ...]) -> pd.Index[str]:
    places = product(range(shape[0]), range(shape[1]), "rgb")
    return pd.Index([f"{colour}_{row}_{column}" for row, column, colour in places])


def as_frames(rows: ArrayLike, shape: tuple[int, ...], what: str) -> Array:
    """Rows of a table of pixels as `(rows, H, W, 3)`. Anything else is left as it is."""
    if isinstance(rows, pd.DataFrame) and is_named(rows):
        rows = select(rows, pixel_names(shape), what)
    array = np.asarray(rows)
    return array.reshape(-1, *shape) if array.shape[1:] == (np.prod(shape),) else array


class Pictures(Dataset):
    """One column per pixel and colour. `pins` says which latent each condition holds still."""

    def __init__(
        self, baseline: Array, conditions: Mapping[str, Array], pins: Mapping[str, Pin]
    ) -> None:
        self.frame_shape, self.pins = baseline.shape[1:], dict(pins)
        super().__init__(
            baseline.reshape(len(baseline), -1),
            {name: frames.reshape(len(frames), -1) for name, frames in conditions.items()},
            names=pixel_names(self.frame_shape),
        )

    def frames(self, rows: ArrayLike) -> Array:
        return as_frames(rows, self.frame_shape, "rows")
