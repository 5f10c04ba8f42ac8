"""`plot`: the chart of anything in the library."""

from collections.abc import Sequence
from typing import Any

import pandas as pd
lazy import altair as alt

from crl_core.data.dataset import Dataset, ImageDataset
from crl_core.formatting import listed, suggestion
lazy from crl_core.plots import dataset, registry, sweeps, to_plotly
lazy from crl_core.plots.altair_theme import Chart


def plot(thing: object, which: str | Sequence[str] | None = None, *, caption: str = "") -> Any:
    """The main chart of a result, sweep, model, world or data set, as a plotly or Altair object.

    Args:
        which: for a sweep, the number to plot; for a data set, its columns; and for anything else,
            the names of other charts from its page.
        caption: a line of text under the title.
    """
    names = [which] if isinstance(which, str) else list(which or [])
    if isinstance(thing, pd.DataFrame):
        if not {"seed", "learner"} <= set(thing.columns) or len(names) > 1:
            raise ValueError(
                "Plot one number of a table from crl.sweep, with its columns seed and learner. For "
                "observations, plot crl.Dataset(frame)."
            )
        return sweeps.sweep_chart(thing, *names).dressed(caption=caption)
    if isinstance(thing, Dataset) and not isinstance(thing, ImageDataset):
        return dataset.pairs(thing, names).dressed(caption=caption)

    main, more = registry.charts(thing)
    every = {**main, **more}
    for name in names:
        if name not in every:
            hint = suggestion(name, every)
            raise ValueError(
                f"There is no chart {name!r}, but {listed(every, 20)}. {hint}".rstrip()
            )
    chosen = [every[name] for name in names or main]
    if not isinstance(chosen[0], Chart):
        return to_plotly.for_notebook(chosen, caption)
    if len(chosen) == 1:
        return chosen[0].dressed(caption=caption)
    row = alt.hconcat(*(chart.drawing.properties(title=chart.title) for chart in chosen))
    return Chart("", " ".join(chart.alt for chart in chosen), row).dressed(caption=caption)
