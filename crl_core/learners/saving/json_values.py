"""Turns a model into JSON and a list of arrays, and back.

JSON's own values stand for themselves. Any other becomes `{its kind: its contents}`.
"""

import math
from collections.abc import Callable, Sequence
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from typing import Any

import numpy as np
import pandas as pd

from crl_core.data.arrays import Array
from crl_core.learners.saving.stored_classes import CLASSES, stored_fields

type Parts = Callable[[Any], Sequence[Any]]


def _index(labels: list[Any], name: Any, as_objects: bool) -> pd.Index[Any]:
    dtype = object if as_objects else None
    index: pd.Index[Any] = pd.Index(labels, dtype=dtype, name=name, tupleize_cols=False)
    return index


def _timestamp(text: str, zone: str | None) -> pd.Timestamp:
    return pd.Timestamp(text).tz_convert(zone) if zone else pd.Timestamp(text)


def _as_text(value: object) -> list[str]:
    return [str(value)]


# For each kind of value: its type, how to take it apart, and how to build it from those parts. The
# first type that matches is used. Most are here because a user's labels can be of that type.
KINDS: dict[str, tuple[type, Parts, Callable[..., Any]]] = {
    "tuple": (tuple, list, lambda *items: items),
    "dict": (dict, lambda each: [*map(list, each.items())], lambda *pairs: dict(pairs)),
    "float": (float, _as_text, float),  # JSON has no infinity and no NaN
    "frame": (
        pd.DataFrame,
        lambda each: [each.to_numpy(), each.index, each.columns],
        pd.DataFrame,
    ),
    "range_index": (
        pd.RangeIndex,
        lambda each: [each.start, each.stop, each.step, each.name],
        lambda start, stop, step, name: pd.RangeIndex(start, stop, step, name=name),
    ),
    "multi_index": (
        pd.MultiIndex,
        lambda each: [each.tolist(), list(each.names)],
        lambda labels, names: pd.MultiIndex.from_tuples(labels, names=names),
    ),
    "index": (pd.Index, lambda each: [each.tolist(), each.name, each.dtype == object], _index),
    "interval": (pd.Interval, lambda each: [each.left, each.right, each.closed], pd.Interval),
    "period": (pd.Period, lambda each: [str(each), each.freqstr], pd.Period),
    "timestamp": (
        datetime,
        lambda each: [each.isoformat(), getattr(each.tzinfo, "key", None)],
        _timestamp,
    ),
    "duration": (timedelta, lambda each: [pd.to_timedelta([each]).to_numpy()[0]], pd.Timedelta),
    "date": (date, _as_text, date.fromisoformat),
    "time": (time, _as_text, time.fromisoformat),
    "decimal": (Decimal, _as_text, Decimal),
    "bytes": (bytes, lambda each: [each.hex()], bytes.fromhex),
}
_NAMES = {kind: name for name, kind in CLASSES.items()}


def to_json(model: object) -> tuple[Any, list[Array]]:
    """The model as plain values, and the arrays that they refer to by position."""
    arrays: list[Array] = []
    places: dict[int, int] = {}  # parts of a model share arrays, and each is stored once

    def place(array: Array) -> int:
        if id(array) not in places:
            places[id(array)] = len(arrays)
            arrays.append(array)
        return places[id(array)]

    def plain(value: Any) -> Any:
        kind = type(value)
        if value is None or kind in (bool, int, str) or (kind is float and math.isfinite(value)):
            return value
        if kind is list:
            return [*map(plain, value)]
        if kind in _NAMES:
            return {_NAMES[kind]: {key: plain(getattr(value, key)) for key in stored_fields(kind)}}
        if isinstance(value, np.ndarray | np.generic) and not value.dtype.hasobject:
            return {
                "array" if isinstance(value, np.ndarray) else "scalar": place(np.asarray(value))
            }
        is_record = hasattr(value, "_fields")  # as a plain tuple, it would lose its fields' names
        for name, (base, parts, _) in KINDS.items():
            if isinstance(value, base) and not is_record:
                return {name: [*map(plain, parts(value))]}
        raise ValueError(
            f"This model cannot be saved, because it holds a value of type {kind.__name__}. If "
            "that is a column's name or a category, turn it into text before learning."
        )

    return plain(model), arrays


def from_json(value: Any, arrays: list[Array]) -> Any:
    """The reverse of `to_json`. It calls nothing but what `CLASSES` and `KINDS` list."""
    if isinstance(value, list):
        return [from_json(each, arrays) for each in value]
    if not isinstance(value, dict):
        return value
    ((name, contents),) = value.items()
    if name == "array":
        return arrays[contents]
    if name == "scalar":
        return arrays[contents][()]
    if name in CLASSES:
        return CLASSES[name](**{key: from_json(each, arrays) for key, each in contents.items()})
    return KINDS[name][2](*from_json(contents, arrays))
