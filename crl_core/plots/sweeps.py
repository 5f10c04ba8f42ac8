"""Charts of many runs."""

import json
from collections.abc import Iterator, Sequence
from itertools import count
from math import ceil, floor, log10
from textwrap import wrap
from typing import Any

import altair as alt
import pandas as pd

from crl_core.execution.number_titles import known_title, title
from crl_core.execution.sweep_summary import format_number, on_shared_seeds
from crl_core.experiments.identify.approximation import DEGREES, ROUNDING, ApproximationResult
from crl_core.formatting import counted, listed, suggestion
from crl_core.plots.altair_theme import Chart, channels
from crl_core.plots.palette import LEARNED, SERIES, Role

MAX_POINTS = 5_000  # Altair refuses a larger table
LEAST_AXIS_SPAN = 0.02  # as a share of the largest value
LOG_AXIS_RATIO = 16  # values whose ends differ by this factor get a logarithmic axis
AXIS_TITLE_LETTERS = 26  # a longer line would be taller than the plot area
# What the band around a mean can show, and how the subtitle says it.
BANDS = {"range": "and their range", "se": "± 1 standard error"}
Links = tuple[str, list[str]]  # what every run's address starts with, and the rest of each


def sweep_chart(
    table: pd.DataFrame,
    number: str | None = None,
    *,
    band: str = "range",
    heatmap: bool = False,
    links: Links | None = None,
    height: int = 300,
) -> Chart:
    """Plots a number's mean over the seeds, against the first varied setting.

    It needs only the columns of `sweep`, so a filtered or reloaded table works too.
    """
    if band not in BANDS:
        raise ValueError(f'band must be "range" or "se" (standard error), not {band!r}')
    names = [name for name in table.columns if not str(name).startswith("Unnamed: ")]
    varied = [name for name in names[: names.index("seed")] if table[name].nunique() > 1]
    after = names[names.index("learner") + 1 :]
    numbers = [name for name in after if name != "error" and table[name].notna().any()]
    if not numbers:
        reasons: Any = table["error"].dropna() if "error" in table else []
        raise ValueError(f"No run has a number to plot. {next(iter(reasons), '')}".rstrip())
    shared = table.groupby("learner")[numbers].count().all()
    number = number or next((name for name in numbers if shared[name]), numbers[0])
    if number not in numbers:
        hint = suggestion(number, numbers, f"It has {listed(numbers, 20)}.")
        raise ValueError(f"The sweep has no number {number!r}. {hint}")

    # The first setting runs along x. Learners, or else the second setting, get a line each.
    unlike = [name for name in varied if not table[name].equals(table["learner"])]
    x, *others = unlike or names[: names.index("seed")][:1] or ["learner"]
    one_learner, heatmap = table["learner"].nunique() == 1, heatmap and bool(others)
    by_setting = heatmap or (others and one_learner and table[others[0]].nunique() <= len(SERIES))
    series = others.pop(0) if by_setting else "learner"
    if heatmap and not one_learner:
        others.append("learner")
    runs = pd.DataFrame({"x": table[x], "series": table[series].map(_label), "y": table[number]})
    settings = table[others].to_dict("records") or [{}] * len(table)
    runs["panel"] = [", ".join(f"{k} = {_label(v)}" for k, v in each.items()) for each in settings]
    runs["seed"], runs["link"] = table["seed"], links[1] if links else ""
    shared_runs = runs[on_shared_seeds(table[names], number)]
    groups = shared_runs.groupby(["panel", "series", "x"], sort=False)
    points = groups["y"].agg(y="mean", low="min", high="max", seeds="count", opened="first")
    if band == "se" and not heatmap:
        error = groups["y"].sem().fillna(0)  # one seed has no standard error, and gets no band
        points = points.assign(low=points["y"] - error, high=points["y"] + error)
    points = points.join(groups[["seed", "link"]].first()).reset_index()
    if len(points) > MAX_POINTS:
        raise ValueError(f"That is {len(points):,} points; filter the table to {MAX_POINTS:,}")

    # A title does not wrap, so it names only the number. The axes give its unit and the settings.
    heading, _, unit = (title(number) if links or known_title(number) else number).partition(" (")
    y, order = unit.removesuffix(")") or heading, list(runs["series"].unique())
    xs, start = runs["x"].unique().tolist(), links[0] if links else None
    drawing: Any
    if heatmap:
        drawing = _heatmap(points, (x, series, y), xs, order, start)
    else:
        dots = shared_runs.assign(seeds=1) if links and points["seeds"].max() > 1 else None
        data = pd.concat(
            [points.assign(run=False), None if dots is None else dots.assign(run=True)]
        )
        legend = "Learner" if series == "learner" else series
        # A single seed can lie outside a band of standard errors, and the axis must reach it.
        domain = _value_domain(data[["low", "y", "high"]])
        drawing = curves(data, x, y, legend, order, xs=xs, start=start, **domain)
    drawing = drawing.properties(width=260 if others else 520, height=240 if others else height)
    if others:
        facet = alt.Facet("panel:N", title=None, sort=list(runs["panel"].unique()))
        drawing = drawing.facet(facet, columns=3)
    notes = _notes(points, band, heatmap=heatmap)
    if missing := runs["y"].isna().sum():
        notes.append(f"{missing} of {len(runs)} runs failed or have not finished.")
    if unused := runs["y"].count() - len(shared_runs):
        notes.append(f"{counted(unused, 'run')} left out, to compare the same seeds.")
    return Chart(heading, f"{heading}, by {x} and {series}", drawing, "\n".join(notes))


def _notes(points: pd.DataFrame, band: str, *, heatmap: bool) -> list[str]:
    """Short lines, because a subtitle does not wrap on a phone."""
    fewest, most = points["seeds"].min(), points["seeds"].max()
    if most == 1:
        return ["One seed."]
    seeds = f"{most} seeds" if fewest == most else f"{fewest} to {most} seeds"
    if not heatmap:
        return [f"The mean of {seeds}, {BANDS[band]}."]
    return [f"Each cell is the mean of {seeds}."]


def _label(value: object) -> str:
    return f"{value:g}" if isinstance(value, float) else str(value)


def _wrapped(axis_title: str) -> str | list[str]:
    lines = wrap(axis_title, AXIS_TITLE_LETTERS)
    return lines if len(lines) > 1 else axis_title


def _with_links(marks: Any, start: str | None) -> Any:
    """A click on a mark opens its run. A heatmap's cell opens the first of its runs."""
    if start is None:
        return marks
    return marks.transform_calculate(url=f"{json.dumps(start)} + datum.link").encode(href="url:N")


def _heatmap(
    points: pd.DataFrame,
    titles: tuple[str, str, str],
    xs: list[Any],
    order: list[str],
    start: str | None,
) -> alt.LayerChart:
    across, up, y = titles
    cells = points.assign(x=points["x"].map(_label), text=points["y"].map(format_number))
    fields = {"y": y, "low": "Lowest seed", "high": "Highest seed"}
    tooltip = [alt.Tooltip(f"{name}:Q", title=text, format=".4~g") for name, text in fields.items()]
    if start is not None:
        cells["opens"] = [
            f"seed {seed} alone, which has {format_number(value)}"
            for seed, value in zip(points["seed"], points["opened"], strict=True)
        ]
        tooltip.append(alt.Tooltip("opens:N", title="A click opens"))
    base = alt.Chart(cells).encode(
        alt.X(
            "x:N",
            title=across,
            scale=alt.Scale(domain=[*map(_label, xs)]),
            axis=alt.Axis(labelAngle=0),
        ),
        alt.Y("series:N", title=_wrapped(up), scale=alt.Scale(domain=order[::-1])),
        tooltip=tooltip,
    )
    scale = alt.Scale(
        range=[LEARNED.faded(0.06), LEARNED.faded(0.75)],
        interpolate="rgb",
        **_value_domain(points[["y"]]),
    )
    colour = alt.Color("y:Q", title=y, scale=scale, legend=alt.Legend(titleLimit=320))
    layers = (
        base.mark_rect().encode(color=colour),
        base.mark_text(fontSize=15).encode(text="text:N"),
    )
    return alt.LayerChart(layer=[_with_links(layer, start) for layer in layers])


def _value_domain(values: pd.DataFrame) -> dict[str, Any]:
    """Widens the scale if the values are nearly equal, or rounding would look like a trend."""
    low, high = float(values.min().min()), float(values.max().max())
    least = LEAST_AXIS_SPAN * max(abs(low), abs(high)) or 1.0
    if high - low >= least:
        return {}
    return {"domain": [low, low + least] if low == 0 else [high - least, high]}


def _roles() -> Iterator[Role]:
    """A style for each line. When the colours run out, they repeat with other dashes."""
    for cycle in count():
        for index, role in enumerate(SERIES):
            other = SERIES[(index + cycle) % len(SERIES)]
            yield Role(role.colour, other.dash, other.symbol)


def curves(
    points: pd.DataFrame,
    x: str,
    y: str,
    series: str,
    order: Sequence[str],
    *,
    xs: list[Any] | None = None,
    start: str | None = None,
    **y_scale: Any,
) -> alt.LayerChart:
    """`points` has the columns x, y and series, and low and high if there is a range.

    Rows marked `run` are single seeds, and then only they open a run, since no run has a mean's
    score. Series take their colours in the given `order`, and `xs` are the values along x, of which
    some may still be empty.
    """
    labels = list(dict.fromkeys([*([] if xs else points["series"]), *order]))
    roles = dict(zip(order, _roles(), strict=False))
    legend_title = None if series == "Learner" else series  # a learner's name says what it is
    style = channels("series", labels, [roles[label] for label in labels], legend_title)
    if len(labels) == 1:
        style = {name: channel.legend(None) for name, channel in style.items()}
    up = alt.Y("y:Q", title=_wrapped(y), scale=alt.Scale(zero=False, **y_scale))
    if y_scale.get("type") == "log":
        decades = range(floor(log10(points["y"].min())), ceil(log10(points["y"].max())) + 1)
        up = up.axis(
            values=[10.0**power for power in decades[:: 1 + len(decades) // 7]], format=".0e"
        )
    tips = [alt.Tooltip(name, title=text) for name, text in (("series:N", series), ("x:N", x))]
    base = alt.Chart(points).encode(color=style["color"])
    values = xs or points["x"].unique().tolist()
    if continuous := points["x"].dtype.kind in "iuf":
        wide = len(values) > 2 and 0 < LOG_AXIS_RATIO * min(values) <= max(values)
        ticks: dict[str, Any] = {"values": values} if len(values) <= 12 else {}
        scale = alt.Scale(
            type="log" if wide else "linear",
            zero=False,
            nice=False,
            padding=12,
            domain=[min(values), max(values)],
        )
        base = base.encode(alt.X("x:Q", title=x, scale=scale, axis=alt.Axis(format=",~r", **ticks)))
    else:
        base = base.encode(
            alt.X("x:N", title=x, scale=alt.Scale(domain=values), axis=alt.Axis(labelAngle=0))
        )
        if x.casefold() != series.casefold():
            base = base.encode(xOffset=alt.XOffset("series:N", sort=list(labels)))
    layers, dots = [], []
    value = alt.Tooltip("y:Q", title=y, format=".4~g")
    if "run" in points and points["run"].any():
        seeds = base.transform_filter("datum.run").mark_circle(size=50, opacity=0.45)
        hint = [*tips, alt.Tooltip("seed:N", title="Seed"), value]
        dots.append(_with_links(seeds.encode(y=up, tooltip=hint), start))
        base = base.transform_filter("!datum.run")
    if "low" in points:
        spread = base.mark_area(opacity=0.15) if continuous else base.mark_rule(strokeWidth=2)
        layers.append(spread.encode(y=alt.Y("low:Q", title=_wrapped(y)), y2="high:Q"))
    if continuous:
        layers.append(base.mark_line(strokeWidth=2.5).encode(y=up, strokeDash=style["strokeDash"]))
    marks = base.mark_point(filled=True, size=150 if dots else 90, opacity=1)
    marks = marks.encode(y=up, shape=style["shape"], tooltip=[*tips, value])
    return alt.LayerChart(layer=[*layers, marks if dots else _with_links(marks, start), *dots])


def approximation(result: ApproximationResult) -> dict[str, Chart]:
    true_degree = result.config.degree if result.config.has_degree else None
    labels = {each: f"{each} (true)" if each == true_degree else str(each) for each in DEGREES}
    order = [labels[each] for each in sorted(DEGREES, key=lambda each: each != true_degree)]
    runs = result.tables()["runs"]
    runs = runs.assign(x=runs["support_size"], series=runs["learned_degree"].map(labels))

    def chart(heading: str, values: pd.Series[float], y: str, **scale: Any) -> Chart:
        points = runs[["x", "series"]].assign(y=values)
        drawing = curves(
            points,
            "Range of the latents (× the usual)",
            y,
            "Decoder's polynomial degree",
            order,
            **scale,
        )
        alt_text = f"{heading}, by the range of the latents and the learned degree"
        return Chart(heading, alt_text, drawing.properties(width=340, height=350))

    return {
        "approximation_r2": chart(
            "Linear fit between code and latents",
            runs["r2"],
            "R² (1 is a perfect fit)",
            domain=[min(0, runs["r2"].min()), 1],
        ),
        "approximation_terms": chart(
            "How curved the code is",
            runs["nonlinear"].clip(lower=ROUNDING),
            "Nonlinear ÷ linear terms",
            type="log",
        ),
    }
