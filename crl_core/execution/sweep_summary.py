"""What a sweep shows, in a sentence or two. It reports what was measured, and names no cause."""

from typing import Any

import numpy as np
import pandas as pd

from crl_core.evaluation.result import Verdict

TITLES = {
    "mcc": "MCC (0 to 100)",
    "mcc_before": "MCC before alignment (0 to 100)",
    "r2": "Affine R²",
    "recovered": "Latents recovered",
    "identified": "Codes claimed",
    "pinned": "Codes pinned",
    "converged": "Converged (1 if so)",
    "gap": "Support gap",
    "gap_before": "Support gap before the intervention",
    "support_gap": "Support gap of the codes",
    "shd": "SHD (wrong pairs)",
    "shd_before_episodes": "SHD before any change (wrong pairs)",
    "exact": "Exact graph (1 if so)",
    "confirmed": "Arrows confirmed",
    "wrongly_confirmed": "Arrows wrongly confirmed",
    "hidden_causes": "Hidden causes suspected",
    "causal_share": "Episodes that A→B wins (%)",
    "lead": "Lead of A→B (nats per row, over the race)",
    "starting_gap": "Starting gap (nats)",
    "gap_closed": "Gap closed (%)",
    "examples_causal": "Examples that A→B needs",
    "examples_anticausal": "Examples that B→A needs",
    "distance_causal": "Squared distance for A→B",
    "distance_anticausal": "Squared distance for B→A",
    "belief": "Belief in the causal direction",
    "angle_error": "Angle error (degrees)",
}

MOST_SERIES = 3  # with more lines than this, only the extremes are reported
# A peak, a dip or a spread between seeds is mentioned if it exceeds this share of all runs' range.
NOTABLE = 0.1


def title(number: str, *, unit: bool = True) -> str:
    """
    >>> title("mcc", unit=False), title("two_way_edges")
    ('MCC', 'Two way edges')
    """
    full = TITLES.get(number) or number.replace("_", " ").capitalize()
    return full if unit else full.partition(" (")[0]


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


def summarise_sweep(table: pd.DataFrame, number: str) -> Verdict:
    """Says how `number` changes with the first varied setting, and how much the seeds differ.

    `table` has the columns of `sweep`, whose names are used for the settings in the text.
    """
    runs = table[on_shared_seeds(table, number)]
    x, *others = table.columns[: table.columns.get_loc("seed")]
    if table["learner"].nunique() > 1:
        others.append("learner")
    name, scale = title(number, unit=False), float(np.ptp(runs[number]))
    series = list(runs.groupby(others, sort=False)) if others else [((), runs)]
    if runs[x].dtype.kind in "iuf" and len(series) <= MOST_SERIES and len(others) <= 1:
        trends = [(_at(others, key), _trend(part, x, number, scale)) for key, part in series]
        (where, (head, rest)), *later = trends
        subject = f"With {where}, {name}" if where else name
        text = f"**{subject} {head}**{rest}."
        text += "".join(f" With {where} it {''.join(trend)}." for where, trend in later)
    else:
        text = _extremes(runs, [x, *others], number, name)
    return Verdict("neutral", "measured", text + _spread(runs, [x, *others], number, scale))


def _value(value: Any) -> str:
    return f"{value:,g}" if isinstance(value, float | int | np.number) else str(value)


def _at(names: list[str], values: Any) -> str:
    pairs = zip(names, values, strict=True)
    return " and ".join(
        str(value) if name == "learner" else f"“{name}” at {_value(value)}" for name, value in pairs
    )


def _trend(runs: pd.DataFrame, x: str, number: str, scale: float) -> tuple[str, str]:
    """The trend of one line of the chart, as a part to set in bold and the rest."""
    by_seed = runs.pivot_table(number, x, "seed")
    means = by_seed.mean(axis=1)
    (start, end), (first, last) = means.index[[0, -1]], means.iloc[[0, -1]]
    if len(means) == 1:
        return f"is {format_number(first)}", f" at “{x}” {_value(start)}"
    span = f"as “{x}” goes from {_value(start)} to {_value(end)}"
    if means.map(format_number).nunique() == 1:
        return f"stays at {format_number(first)}", ""
    rest, change = f" {span}", (by_seed.iloc[-1] - by_seed.iloc[0]).dropna()
    if len(change) > 1 and format_number(first) != format_number(last):
        alike = int((np.sign(change) == np.sign(last - first)).sum())
        rest += f", and {'rises' if last > first else 'falls'} in {alike} of {len(change)} seeds"
    beyond = np.maximum(means - max(first, last), min(first, last) - means)
    if beyond.max() > NOTABLE * scale:
        peak = beyond.idxmax()
        rest += f"; on the way it reaches {format_number(means[peak])}, at {_value(peak)}"
    return f"goes from {format_number(first)} to {format_number(last)}", rest


def _key(key: Any) -> tuple[Any, ...]:
    return key if isinstance(key, tuple) else (key,)


def _extremes(runs: pd.DataFrame, names: list[str], number: str, name: str) -> str:
    means = runs.groupby(names, sort=False)[number].mean()
    low, high = format_number(means.min()), format_number(means.max())
    if low == high:
        return f"**{name} is {low} throughout.**"
    shown = means.map(format_number)

    def where_it_is(value: str, end: str) -> str:
        if len(alike := shown.index[shown == value]) > 1:
            return f"It is {end} at {len(alike)} points, such as {_at(names, _key(alike[0]))}."
        return f"It is {end} with {_at(names, _key(alike[0]))}."

    lowest, highest = where_it_is(low, "lowest"), where_it_is(high, "highest")
    return f"**{name} ranges from {low} to {high}.** {lowest} {highest}"


def _spread(runs: pd.DataFrame, names: list[str], number: str, scale: float) -> str:
    """A sentence on the point whose seeds differ most, if they differ notably."""
    ends = runs.groupby(names, sort=False)[number].agg(["min", "max"])
    widest = int((ends["max"] - ends["min"]).argmax())
    low, high = ends.iloc[widest]
    if high - low <= NOTABLE * scale or format_number(low) == format_number(high):
        return ""
    where = _at(names, _key(ends.index[widest]))
    span = f"from {format_number(low)} to {format_number(high)}"
    return f" One seed can mislead: with {where}, they range {span}."
