"""A data set's own columns, by condition."""

from collections.abc import Sequence
from itertools import combinations
from typing import Any

import altair as alt
import numpy as np
import pandas as pd

from crl_core.data.arrays import random_stream, subsample
from crl_core.data.column_matching import require
from crl_core.data.dataset import Dataset
from crl_core.plots.altair_theme import Chart, channels
from crl_core.plots.palette import conditions
from crl_core.plots.plotly_specs import as_key

ROWS = 300  # drawn from each condition
MAX_COLUMNS = 5  # which make ten panels
MOST_LEVELS = 20  # a column of whole numbers with no more values than this is jittered


def pairs(
    data: Dataset, columns: Sequence[str] | None = None, title: str = "The data, by condition"
) -> Chart:
    """Every pair of a few columns. Dragging over one panel marks those rows in all of them."""
    columns = list(columns or data.names[:3])
    require(data.baseline, columns)
    if len(columns) > MAX_COLUMNS:
        raise ValueError(f"Choose at most {MAX_COLUMNS} columns, not {len(columns)}")
    parts = {data.baseline_name: data.baseline} | data.conditions
    roles = conditions(len(parts))
    labels = [as_key(str(name)) for name in parts][: len(roles)]
    shown = list(parts.values())[: len(roles)]
    rows = [part[columns].iloc[subsample(np.arange(len(part)), ROWS)] for part in shown]
    # Under names of our own, since Vega reads dots and brackets in a field's name as a path.
    fields = {f"column{index}": str(name) for index, name in enumerate(columns)}
    table = pd.concat(rows, ignore_index=True).set_axis(list(fields), axis=1)
    for field in table.select_dtypes(exclude=["number", "bool"]).columns:
        table[field] = table[field].map(lambda label: as_key(str(label)), na_action="ignore")
    few = [field for field in fields if _has_few_levels(table[field])]
    table[few] = table[few] + random_stream(0).uniform(-0.25, 0.25, (len(table), len(few)))
    table["condition"] = np.repeat(labels, [len(part) for part in rows])

    def position(channel: Any, field: str) -> Any:
        if table[field].dtype.kind not in "iuf":
            return channel(f"{field}:N", title=fields.get(field))
        return channel(
            f"{field}:Q",
            title=fields[field],
            scale=alt.Scale(zero=False),
            axis=alt.Axis(tickCount=5),
        )

    style = channels("condition", labels, roles, None, room=70)
    brush = alt.selection_interval(name="rows")
    points = alt.Chart(table, width=230, height=215).mark_point(filled=True, size=24)
    points = points.encode(
        color=style["color"],
        shape=style["shape"],
        opacity=alt.when(brush).then(alt.value(0.65)).otherwise(alt.value(0.06)),
    ).add_params(brush)
    axes = list(combinations(fields, 2)) or [("column0", "condition")]
    panels = [points.encode(position(alt.X, x), position(alt.Y, y)) for x, y in axes]
    note = f"Up to {ROWS} rows of each condition are drawn."
    if len(columns) < len(data.names):
        note += f"\n{len(columns)} of {len(data.names):,} columns are shown."
    if len(labels) < len(parts):
        note += f"\nOnly the first {len(labels) - 1} of {len(parts) - 1:,} conditions are shown."
    if few:
        note += "\nWhole numbers are moved a little, so that they do not overlap."
    alt_text = f"Scatter plots of {', '.join(fields.values())}, by condition"
    return Chart(title, alt_text, alt.concat(*panels, columns=3), note)


def _has_few_levels(column: pd.Series[Any]) -> bool:
    if column.dtype.kind not in "iuf":
        return False
    return bool((column.dropna() % 1 == 0).all()) and column.nunique() <= MOST_LEVELS
