"""Take it away: the link, the figures, the numbers and the code."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from crl_core.experiments.config import Config
from crl_ui.charts import Figure, Spec


def snippet(*configs: Config[Any]) -> str:
    def runs(config: Config[Any]) -> str:
        arguments = "".join(
            f"    {name}={value!r},\n" for name, value in config.in_effect().items()
        )
        return (
            f"config = crl.{type(config).__name__}(\n{arguments})\nresult = "
            "crl.run(config)\nprint(result.numbers())\n"
        )

    return "\n".join(["import crl_core as crl\n", *map(runs, configs)])


def numbers_csv(numbers: Mapping[str, float], figures: Sequence[Figure]) -> bytes:
    """One tidy table: the headline figures, then every point of every chart."""
    rows = [("Summary", name, None, None, value) for name, value in numbers.items()]
    rows += [
        (figure.title, trace.get("name", ""), *point)
        for figure in figures
        for trace in figure.data
        for point in _points(trace)
    ]
    table = pd.DataFrame(rows, columns=["chart", "series", "x", "y", "value"], dtype=object)
    return table.to_csv(index=False).encode("utf-8-sig")  # the mark makes Excel read it as UTF-8


def _points(trace: Spec) -> Iterator[tuple[Any, Any, Any]]:
    if "edges" in trace.get("meta", {}):
        yield from ((parent, child, 1) for parent, child in trace["meta"]["edges"])
    elif trace["type"] == "heatmap":
        height, width = trace["z"].shape
        columns, rows = trace.get("x", range(1, width + 1)), trace.get("y", range(1, height + 1))
        yield from ((columns[j], rows[i], value) for (i, j), value in np.ndenumerate(trace["z"]))
    elif "x" in trace:
        points = zip(trace["x"], trace["y"], trace.get("z", [None] * len(trace["x"])), strict=True)
        yield from (point for point in points if not np.isnan(point[1]))
