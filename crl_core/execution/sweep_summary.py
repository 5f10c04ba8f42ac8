"""What a sweep shows, in a sentence or two. It reports what was measured, and names no cause."""

from typing import Any

import numpy as np
import pandas as pd

from crl_core.evaluation.findings import Findings, Outcome
from crl_core.execution.number_titles import title

# {line} names the chart's first line if there are several, and {other_lines} reports the rest.
CHANGES = Outcome(
    "neutral",
    "measured",
    "**{name} goes from {first} to {last}**{line}, as “{setting}” goes from {start} to {end}. "
    "{caveats} {other_lines}",
)
STAYS = Outcome("neutral", "measured", "**{name} stays at {first}**{line}. {other_lines}")
ONE_VALUE = Outcome(
    "neutral", "measured", "**{name} is {first}**{line}, when “{setting}” is {start}. {other_lines}"
)
RANGES = Outcome(
    "neutral",
    "measured",
    "**{name} ranges from {low} to {high}**{averaged}. It is lowest {at_low}. "
    "It is highest {at_high}.",
)
ALL_EQUAL = Outcome("neutral", "measured", "**{name} is {low} at every point.**")
# How each line after the first is reported.
OTHER_LINE = {
    CHANGES: "It goes from {first} to {last}{line}. {caveats}",
    STAYS: "It stays at {first}{line}.",
    ONE_VALUE: "It is {first}{line}.",
}

MOST_SERIES = 3  # with more lines than this, only the extremes are reported
# A peak, a dip or a difference between seeds is mentioned if it exceeds this share of the range
# of all the runs.
NOTABLE = 0.1


def format_number(value: float) -> str:
    """
    >>> [*map(format_number, [99.96, 99.94, 3.0, 0.012345, 1234.6, 2e-9])]
    ['100', '99.9', '3', '0.0123', '1,235', '2e-09']
    """
    return f"{value:z,.0f}" if abs(value) >= 100 else f"{value:z.3g}"


def on_shared_seeds(table: pd.DataFrame, number: str) -> pd.Series[bool]:
    """Which runs of a sweep can be compared. A point is one learner at one set of settings.

    Seeds differ a lot, so means over different seeds would show a trend where there is none. A
    seed is therefore left out everywhere if it lacks the number at one point. A point that has no
    number at all does not count. If that leaves no seed, the one with the most points is kept.
    """
    settings = table.columns[: table.columns.get_loc("seed")]
    points = [table[name].to_numpy() for name in (*settings, "learner")]
    done, seeds = table[number].notna(), table["seed"]
    begun = done.groupby(points, sort=False, dropna=False).transform("any")
    shared = done & ~seeds.isin(seeds[begun & ~done])
    return shared if shared.any() else done & seeds.isin(seeds[done].mode()[:1])


def summarise_sweep(table: pd.DataFrame, number: str) -> Findings:
    """Finds how `number` changes with the first varied setting, and how much the seeds differ.

    `table` has the columns of `sweep`, whose names are used for the settings in the text. The
    value "seeds" is a sentence on the seeds for “Details”, or empty if they hardly differ.
    """
    runs = table[on_shared_seeds(table, number)]
    x, *others = table.columns[: table.columns.get_loc("seed")]
    if table["learner"].nunique() > 1:
        others.append("learner")
    scale = float(np.ptp(runs[number]))
    series = list(runs.groupby(others, sort=False)) if others else [((), runs)]
    if runs[x].dtype.kind in "iuf" and len(series) <= MOST_SERIES and len(others) <= 1:
        (outcome, values), *later = (
            _trend(part, x, number, scale, _at(others, key)) for key, part in series
        )
        values["other_lines"] = " ".join(OTHER_LINE[kind].format_map(own) for kind, own in later)
    else:
        outcome, values = _extremes(runs, [x, *others], number)
    seeds = _between_seeds(runs, [x, *others], number, scale)
    return Findings(outcome, values | {"name": title(number, unit=False), "seeds": seeds})


def _value(value: Any) -> str:
    return f"{value:,g}" if isinstance(value, float | int | np.number) else str(value)


def _at(names: list[str], values: Any) -> str:
    """A point or a line of the chart, as in: when “Rows” is 200, with PCA."""
    pairs = dict(zip(names, values if isinstance(values, tuple) else (values,), strict=True))
    learner = pairs.pop("learner", None)
    settings = " and ".join(f"“{name}” is {_value(value)}" for name, value in pairs.items())
    parts = [f"when {settings}"] if settings else []
    if learner is not None:
        parts.append(f"with {learner}")
    return ", ".join(parts)


def _trend(
    runs: pd.DataFrame, x: str, number: str, scale: float, line: str
) -> tuple[Outcome, dict[str, str]]:
    """How one line of the chart runs, with the values for the outcome's template."""
    by_seed = runs.pivot_table(number, x, "seed")
    means = by_seed.mean(axis=1)
    (start, end), (first, last) = means.index[[0, -1]], means.iloc[[0, -1]]
    values = {
        "line": f" {line}" if line else "",
        "setting": x,
        "start": _value(start),
        "end": _value(end),
        "first": format_number(first),
        "last": format_number(last),
    }
    if len(means) == 1:
        return ONE_VALUE, values
    if means.map(format_number).nunique() == 1:
        return STAYS, values
    caveats = []
    change = (by_seed.iloc[-1] - by_seed.iloc[0]).dropna()
    alike = int((np.sign(change) == np.sign(last - first)).sum())
    if alike < len(change) and values["first"] != values["last"]:
        direction = "rises" if last > first else "falls"
        caveats.append(f"It {direction} in only {alike} of {len(change)} seeds.")
    beyond = np.maximum(means - max(first, last), min(first, last) - means)
    if beyond.max() > NOTABLE * scale:
        peak = beyond.idxmax()
        caveats.append(f"In between it reaches {format_number(means[peak])}, {_at([x], peak)}.")
    return CHANGES, values | {"caveats": " ".join(caveats)}


def _extremes(runs: pd.DataFrame, names: list[str], number: str) -> tuple[Outcome, dict[str, str]]:
    means = runs.groupby(names, sort=False)[number].mean()
    low, high = format_number(means.min()), format_number(means.max())
    if low == high:
        return ALL_EQUAL, {"low": low}
    shown = means.map(format_number)

    def where_it_is(value: str) -> str:
        alike = shown.index[shown == value]
        where = _at(names, alike[0])
        return f"at {len(alike)} points, such as {where}" if len(alike) > 1 else where

    places = {"at_low": where_it_is(low), "at_high": where_it_is(high)}
    seeds = runs["seed"].nunique()
    averaged = f", as a mean over {seeds} seeds" if seeds > 1 else ""
    return RANGES, {"low": low, "high": high, "averaged": averaged} | places


def _between_seeds(runs: pd.DataFrame, names: list[str], number: str, scale: float) -> str:
    """A sentence on the point whose seeds differ most, if they differ notably."""
    ends = runs.groupby(names, sort=False)[number].agg(["min", "max"])
    widest = int((ends["max"] - ends["min"]).argmax())
    low, high = ends.iloc[widest]
    if high - low <= NOTABLE * scale or format_number(low) == format_number(high):
        return ""
    return (
        f"One seed alone can mislead. The seeds give anything from {format_number(low)} to "
        f"{format_number(high)} {_at(names, ends.index[widest])}."
    )
