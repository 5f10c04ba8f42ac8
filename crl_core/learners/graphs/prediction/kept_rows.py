"""The sample of rows that a `GraphModel` keeps, from which it fits mechanisms when first asked."""

from dataclasses import dataclass, replace

import numpy as np

from crl_core.data.arrays import Array, random_stream, standardise
from crl_core.data.cell_values import folded, spelling
from crl_core.learners.graphs.column_scales import ColumnScale
from crl_core.learners.graphs.inputs import GraphInputs, capped_lengths
from crl_core.learners.graphs.scores.features import Features

MOST_ROWS = 20_000  # they give a mean to within 0.01 standard deviations
MOST_CELLS = 400_000  # which add 1.6 MB to a model
FIRST_STAND_IN = 1e12  # far from any number that a user would type for a text category


@dataclass(frozen=True, eq=False)
class KeptRows:
    codes: Array  # (variables, rows), in the units of `ColumnScale.encode`
    lengths: Array  # the rows of the baseline, and then of each condition
    scales: list[ColumnScale]

    def column(self, node: int, rows: Array) -> Array:
        return np.asarray(
            self.codes[node, rows].astype(int if self.scales[node].categories else float)
        )

    def rows_of(self, parts: Array) -> Array:
        """The numbers of the rows in these `(1 + conditions,)` boolean parts."""
        return np.flatnonzero(np.repeat(parts, self.lengths))


def keep_rows(reading: GraphInputs, features: Features) -> KeptRows:
    data, rng = reading.episodes, random_stream(0)
    lengths = capped_lengths(data.lengths, min(MOST_ROWS, MOST_CELLS // len(data.levels)))
    rows = np.arange(len(data.part))
    if lengths.sum() < len(rows):
        shuffled = np.argsort(data.part + rng.random(len(rows)))  # within each part
        place = rows - (data.lengths.cumsum() - data.lengths)[data.part]
        rows = shuffled[place < lengths[data.part]]
    codes, scales = data.values[:, rows], _with_stand_ins(reading.scales)
    for node in np.flatnonzero(np.equal(data.levels, 0)).tolist():
        scale = scales[node] = _measured(scales[node], data.values[node], features, node)
        codes[node] = (codes[node] - scale.centre) / scale.spread
    return KeptRows(codes.astype(np.float32), lengths, scales)


def _measured(scale: ColumnScale, column: Array, features: Features, node: int) -> ColumnScale:
    baseline = column[: min(features.data.lengths[0], MOST_ROWS)]
    _, centre, gain = standardise((baseline if np.ptp(baseline) else column)[:, None])
    values, spike = scale.decode(baseline), features.spike(node)
    is_whole = bool(np.allclose(values, values.round(), rtol=1e-12, atol=0))
    is_amount = is_whole or scale.log_unit or spike is not None
    return replace(
        scale,
        centre=float(centre[0]),
        spread=float(1 / gain[0]) if gain[0] else 1.0,
        is_whole=is_whole,
        spike=None if spike is None else float(scale.decode(column[spike.argmax()])),
        lowest=0.0 if is_amount and column.min() >= 0 else -np.inf,
    )


def label_key(label: object) -> str:
    """Labels with the same key are one category, as when the table was read."""
    return folded(spelling(label))


def _with_stand_ins(scales: list[ColumnScale]) -> list[ColumnScale]:
    """Numbers the text categories. A label has one number everywhere, so columns can be equal."""
    numbers: dict[str, float] = {}

    def stand_ins(scale: ColumnScale) -> tuple[float, ...]:
        keys = [*map(label_key, scale.categories)]
        if len(set(keys)) < len(keys):  # a pandas categorical may tell "Red" from "red"
            keys = [*map(repr, scale.categories)]
        return tuple(numbers.setdefault(key, FIRST_STAND_IN + len(numbers)) for key in keys)

    return [replace(each, stand_ins=stand_ins(each)) if each.is_text else each for each in scales]
