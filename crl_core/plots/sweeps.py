"""Charts of many runs."""

from collections.abc import Iterator, Sequence
from itertools import count
from math import ceil, floor, log10
from typing import Any

import altair as alt
import pandas as pd

from crl_core.data.spelling import listed, suggestion
from crl_core.experiments.identify.approximation import DEGREES, ROUNDING, Approximation
from crl_core.plots.grammar import Chart, channels
from crl_core.plots.palette import SERIES, Role

MAX_POINTS = 5_000
TITLES = {"mcc": "MCC (0 to 100)", "shd": "SHD (wrong pairs)", "r2": "Affine R²"}


def sweep_chart(table: pd.DataFrame, number: str | None = None) -> Chart:
    """Reads the columns as `sweep` lays them out, so a filtered or reloaded table works too."""
    names = [name for name in table.columns if not str(name).startswith("Unnamed: ")]
    varied = [name for name in names[: names.index("seed")] if table[name].nunique() > 1]
    after = names[names.index("learner") + 1 :]
    numbers = [name for name in after if name != "error" and table[name].notna().any()]
    if not numbers:
        reasons: Any = table["error"].dropna() if "error" in table else []
        raise ValueError(f"No run has a number to plot. {next(iter(reasons), '')}".rstrip())
    shared = table.groupby("learner")[numbers].count().all()
    if (
        number := number or next((name for name in numbers if shared[name]), numbers[0])
    ) not in numbers:
        hint = suggestion(number, numbers, f"It has {listed(numbers, 20)}.")
        raise ValueError(f"The sweep has no number {number!r}. {hint}")

    # The first setting runs along x. Learners, or else the second setting, get a line each.
    x, *others = [name for name in varied if not table[name].equals(table["learner"])] or [
        "learner"
    ]
    by_setting = (
        others and table["learner"].nunique() == 1 and table[others[0]].nunique() <= len(SERIES)
    )
    series = others.pop(0) if by_setting else "learner"
    runs = pd.DataFrame({"x": table[x], "series": table[series].astype(str), "y": table[number]})
    settings = table[others].to_dict("records") or [{}] * len(table)
    runs["panel"] = [", ".join(f"{k} = {v}" for k, v in each.items()) for each in settings]
    groups = runs.groupby(["panel", "series", "x"], sort=False)["y"]
    points = groups.agg(y="mean", low="min", high="max", seeds="count").reset_index()
    points = points.dropna(subset="y")
    if len(points) > MAX_POINTS:
        raise ValueError(f"That is {len(points):,} points; filter the table to {MAX_POINTS:,}")

    title = TITLES.get(number, number)
    drawing: Any = curves(
        points, x, title, series, list(runs["series"].unique()), **_wide_enough(points)
    ).properties(width=280 if others else 520, height=300)
    if others:
        facet = alt.Facet("panel:N", title=None, sort=list(points["panel"].unique()))
        drawing = drawing.facet(facet, columns=3)
    seeds = table["seed"].nunique()
    note = f"Means over {seeds} seeds, with their range." if seeds > 1 else "One seed."
    if missing := int(runs["y"].isna().sum()):
        note += f" {missing} of {len(runs)} runs failed or lack this number, and are left out."
    heading = f"{title.partition(' (')[0]} by {x}"
    return Chart(heading, f"{heading}, for each {series}", drawing, note)


def _wide_enough(points: pd.DataFrame) -> dict[str, Any]:
    """An axis that hugs nearly equal values would draw their rounding as a trend."""
    low, high = float(points["low"].min()), float(points["high"].max())
    least = 0.02 * max(abs(low), abs(high)) or 1.0
    if high - low >= least:
        return {}
    return {"domain": [low, low + least] if low == 0 else [high - least, high]}


def _roles() -> Iterator[Role]:
    """When the colours run out, they come round again with other dashes and markers."""
    for turn in count():
        for place, role in enumerate(SERIES):
            other = SERIES[(place + turn) % len(SERIES)]
            yield Role(role.colour, other.dash, other.symbol)


def curves(
    points: pd.DataFrame, x: str, y: str, series: str, order: Sequence[str], **y_scale: Any
) -> alt.LayerChart:
    """`points` has the columns x, y and series, and low and high if there is a range.

    Series take their colours in the given `order`.
    """
    labels = list(dict.fromkeys([*points["series"], *order]))
    roles = dict(zip(order, _roles(), strict=False))
    style = channels("series", labels, [roles[label] for label in labels], series)
    up = alt.Y("y:Q", title=y, scale=alt.Scale(zero=False, **y_scale))
    if y_scale.get("type") == "log":
        decades = range(floor(log10(points["y"].min())), ceil(log10(points["y"].max())) + 1)
        up = up.axis(
            values=[10.0**power for power in decades[:: 1 + len(decades) // 7]], format=".0e"
        )
    tips = [alt.Tooltip(name, title=text) for name, text in (("series:N", series), ("x:N", x))]
    base = alt.Chart(points).encode(color=style["color"])
    values = sorted(points["x"].unique().tolist(), key=str)
    if continuous := points["x"].dtype.kind in "iuf":
        wide = len(values) > 2 and 0 < 16 * min(values) <= max(values)
        ticks: dict[str, Any] = {"values": values} if len(values) <= 12 else {}
        scale = alt.Scale(type="log" if wide else "linear", zero=False, nice=False, padding=12)
        base = base.encode(alt.X("x:Q", title=x, scale=scale, axis=alt.Axis(format=",~r", **ticks)))
    else:
        base = base.encode(alt.X("x:N", title=x, sort=None, axis=alt.Axis(labelAngle=0)))
        if x != series:
            base = base.encode(xOffset=alt.XOffset("series:N", sort=list(labels)))
    layers = []
    if "low" in points:
        spread = base.mark_area(opacity=0.15) if continuous else base.mark_rule(strokeWidth=2)
        layers.append(spread.encode(y=alt.Y("low:Q", title=y), y2="high:Q"))
    if continuous:
        layers.append(base.mark_line(strokeWidth=2.5).encode(y=up, strokeDash=style["strokeDash"]))
    marks = base.mark_point(filled=True, size=90, opacity=1)
    tooltip = [*tips, alt.Tooltip("y:Q", title=y, format=".4~g")]
    return alt.LayerChart(
        layer=[*layers, marks.encode(y=up, shape=style["shape"], tooltip=tooltip)]
    )


def approximation(result: Approximation) -> dict[str, Chart]:
    labels = {each: f"{each}" + " (true)" * (each == result.config.degree) for each in DEGREES}
    order = [
        labels[each] for each in sorted(DEGREES, key=lambda each: each != result.config.degree)
    ]
    runs = result.tables()["runs"]
    runs = runs.assign(x=runs["support_size"], series=runs["learned_degree"].map(labels))

    def chart(title: str, values: "pd.Series[float]", y: str, **scale: Any) -> Chart:
        points = runs[["x", "series"]].assign(y=values)
        drawing = curves(
            points,
            "Support size (× the usual)",
            y,
            "Learned degree",
            order,
            **scale,
        )
        alt_text = f"{title}, by support size and learned degree"
        return Chart(title, alt_text, drawing.properties(width=340, height=350))

    return {
        "approximation_r2": chart(
            "How affine the code is", runs["r2"], "Affine R²", domain=[min(0, runs["r2"].min()), 1]
        ),
        "approximation_terms": chart(
            "Size of the code's nonlinear terms",
            runs["nonlinear"].clip(lower=ROUNDING),
            "Nonlinear ÷ linear coefficients",
            type="log",
        ),
    }
