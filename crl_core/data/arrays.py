"""Validates arguments in the same words for every learner, and has a few shared array helpers."""

from numbers import Integral, Real
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from crl_core.formatting import listed

Array = NDArray[Any]
Rng = np.random.Generator

MAX_VALUES = 250_000_000  # 2 GB as float64


def numeric(values: ArrayLike, name: str, axes: tuple[str, ...], *, checked: bool = True) -> Array:
    """Return `values` with a dimension per name in `axes`; finite and real, if `checked`."""
    if isinstance(values, np.ma.MaskedArray) and np.ma.is_masked(values):
        place = np.argwhere(np.ma.getmaskarray(values))[0].tolist()
        raise ValueError(f"{name} has masked cells, first at index {place}")
    shape = f"({', '.join(axes)})"
    if hasattr(values, "conditions") and not isinstance(values, pd.DataFrame):
        raise ValueError(
            f"{name} must be rows, such as data.baseline or truth.latents, and not a whole "
            f"{type(values).__name__}"
        )
    try:
        array = np.asarray(values)
        if array.dtype == object and (checked or array.ndim != len(axes)):
            array = np.array(array.tolist())
    except ValueError as error:
        raise ValueError(
            f"{name} must have shape {shape}, but its rows differ in length"
        ) from error
    if array.dtype.kind not in ("biuf" if checked else "biufOUST"):
        raise ValueError(
            f"{name} must hold real numbers only, not text or missing values"
            + _bad_columns_hint(values)
        )
    if array.ndim != len(axes):
        raise ValueError(f"{name} must have shape {shape}, not {array.shape}")
    if array.size > MAX_VALUES:
        raise ValueError(f"{name} holds {array.size:,} values; the limit is {MAX_VALUES:,}")
    if checked and array.dtype.kind == "f" and not np.isfinite(array).all():
        place = np.argwhere(~np.isfinite(array))[0].tolist()
        raise ValueError(
            f"{name} holds NaN or infinity, first at index {place}{_bad_columns_hint(values)}"
        )
    return array


def _bad_columns_hint(values: ArrayLike) -> str:
    if not isinstance(values, pd.DataFrame):
        return ""
    bad = [
        name
        for name, column in values.items()
        if column.dtype.kind not in "biuf" or column.isna().any() or np.isinf(column).any()
    ]
    return f"; see the columns {listed(bad)}"


def table(values: ArrayLike, name: str, *, min_rows: int = 0, columns: int | None = None) -> Array:
    """Return `values` as a finite `(rows, columns)` array."""
    return sized(numeric(values, name, ("rows", "columns")), name, min_rows, columns)


def sized[Rows: Array | pd.DataFrame](
    array: Rows, name: str, min_rows: int, columns: int | None
) -> Rows:
    """Return `array` if it has enough rows and the right number of columns."""
    if len(array) < min_rows:
        raise ValueError(f"{name} has too few rows: it has {len(array)}, and needs {min_rows}")
    if columns is not None and array.shape[1] != columns:
        raise ValueError(f"{name} must have {columns} columns, not {array.shape[1]}")
    return array


def whole_number(value: object, name: str, low: int, high: int) -> int:
    if isinstance(value, float) and value.is_integer():  # as in 1e4
        value = int(value)
    if isinstance(value, bool) or not isinstance(value, Integral) or not low <= int(value) <= high:
        raise ValueError(f"{name} must be a whole number from {low} to {high:,}, not {value!r}")
    return int(value)


def real_number(value: object, name: str, low: float, high: float) -> float:
    if not (isinstance(value, Real) and low <= float(value) <= high):
        raise ValueError(f"{name} must be from {low:,} to {high:,}, not {value!r}")
    return float(value)


def one_of(value: object, name: str, options: tuple[str, ...]) -> None:
    if value not in options:
        raise ValueError(f"{name} must be one of {', '.join(map(repr, options))}, not {value!r}")


def random_stream(seed: int, *purpose: int) -> Rng:
    """A private generator. Each `purpose` gives its own, so one draw never shifts another."""
    seed = whole_number(seed, "seed", 0, 2**64 - 1)
    return np.random.default_rng(np.random.SeedSequence(seed, spawn_key=purpose))


def standardise(array: Array) -> tuple[Array, Array, Array]:
    """Return the float64 z-scores of the columns, their means, and 1 / their spreads.

    A column that is constant up to rounding gets a gain of 0, so its z-scores are all 0.
    """
    high, low = array.max(axis=0).astype(float), array.min(axis=0).astype(float)
    rounding = 2 * np.finfo(array.dtype).eps if array.dtype.kind == "f" else 0.0
    varies = high - low > rounding * np.maximum(abs(high), abs(low))
    # Dividing by the range first keeps the squares finite at any scale.
    gain = np.divide(1.0, high - low, out=np.zeros_like(high), where=varies)
    mean = array.mean(axis=0, dtype=float)
    scores = array - mean
    scores *= gain
    spread = np.sqrt(np.einsum("ij,ij->j", scores, scores) / len(scores))
    spread[~varies] = 1.0
    scores /= spread
    return scores, mean, gain / spread


def ranks(array: Array) -> Array:
    """The rank of each value within its column. Ties get their mean rank."""
    return pd.DataFrame(array).rank().to_numpy()


def subsample(array: Array, most: int) -> Array:
    """At most `most` rows, from all over an array that may be sorted or grouped."""
    if len(array) <= most:
        return array
    return array[random_stream(0).choice(len(array), most, replace=False)]
