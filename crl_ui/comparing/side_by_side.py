"""Two runs, with what differs between their settings and their numbers."""

from functools import partial

import pandas as pd
import streamlit as st

from crl_core import IdentifyConfig
from crl_core.configs.base import Config
from crl_core.evaluation.result import Result, Tables, stacked, summary
from crl_core.evaluation.wording import joined
from crl_core.execution.number_titles import title
from crl_core.execution.sweep_summary import format_number
from crl_core.plots.notebook_charts import charts_to_compare
from crl_core.plots.page_items import Charts
from crl_core.plots.plotly_specs import Figure
from crl_ui.comparing import pins
from crl_ui.layout import safe_text
from crl_ui.layout.draw import draw_verdict
from crl_ui.layout.fetching import fetch
from crl_ui.layout.frame import PageFrame
from crl_ui.page_list import PAGES
from crl_ui.state.controls import as_shown
from crl_ui.state.navigation import link
from crl_ui.state.url import LEFT, RIGHT, to_query

EXAMPLE: list[Config] = [IdentifyConfig(scm="dense", interventions=2, seed=seed) for seed in (0, 1)]
SIDES = ("Left", "Right")
MOST_LETTERS = 300  # of a side's settings, since typed equations can be long


def current() -> tuple[list[Config], list[str]]:
    """The two runs in the URL, or else the pinned ones, and notes on the link's mistakes.

    A single run is compared with the same settings at the next seed.
    """
    read = [
        pins.from_link(st.query_params[side]) for side in (LEFT, RIGHT) if side in st.query_params
    ]
    configs = [config for config, _ in read if config] or pins.pinned() or EXAMPLE
    if len(configs) == 1:
        configs.append(configs[0].model_copy(update={"seed": (configs[0].seed + 1) % 2**32}))
    return configs, [note for _, notes in read for note in notes]


def differences(left: Config, right: Config) -> dict[str, tuple[str, str]]:
    """Both values of each setting that differs, by its label. One with no effect is a dash."""
    if left.page != right.page:
        return {"Experiment": (PAGES[left.page].label, PAGES[right.page].label)}
    ours, theirs = left.in_effect(), right.in_effect()

    def worded(name: str, config: Config) -> str:
        if name not in config.in_effect():
            return "–"
        if name in {"equations", "conditions"} and (text := getattr(config, name)):
            shared = {*str(ours.get(name)).splitlines()} & {*str(theirs.get(name)).splitlines()}
            own_lines = [line for line in text.splitlines() if line not in shared]
            return "; ".join(own_lines) or "no extra line"
        return as_shown(config, name)

    differing = {}
    for name, setting in left.settings().items():
        on_both_sides = name in ours and name in theirs
        is_set = ours.get(name) or theirs.get(name)
        if ours.get(name) != theirs.get(name) and (on_both_sides or is_set):
            label = f"{setting.label} (typed)" if name == "conditions" else setting.label
            differing[label] = worded(name, left), worded(name, right)
    return differing


def _draw_charts(page: PageFrame, charts: Charts, side: str) -> None:
    """Two to a row. A strip of pictures, or a chart with panels, needs a row of its own."""
    row: dict[str, Figure] = {}
    for name, chart in charts.items():
        if not isinstance(chart, Figure) or _is_wide(chart):
            page.show(**{f"{side}_{name}": chart})
            continue
        row[f"{side}_{name}"] = chart
        if len(row) == 2:
            page.show(**row)
            row = {}
    if row:
        page.show(**row)


def _is_wide(chart: Figure) -> bool:
    return "xaxis2" in chart.layout or any(trace["type"] == "image" for trace in chart.data)


def _tables(configs: list[Config], results: list[Result]) -> Tables:
    """The settings of both runs, and the numbers of those that have finished."""
    settings = [
        (side, name, value)
        for side, config in zip(SIDES, configs, strict=True)
        for name, value in {"experiment": config.page, **config.in_effect()}.items()
    ]
    tables = {"settings": pd.DataFrame(settings, columns=["side", "name", "value"])}
    if numbers := {
        side: summary(each.numbers()) for side, each in zip(SIDES, results, strict=False)
    }:
        return {"summary": stacked(numbers, "side")} | tables
    return tables


def draw(page: PageFrame, configs: list[Config]) -> None:
    results: list[Result] = []
    folded: list[Charts] = []
    page.tables = partial(_tables, configs, results)
    differing = differences(*configs)
    head = (
        f"They differ in {joined([f'“{label}”' for label in differing])}."
        if differing
        else "They have the same settings."
    )
    if list(differing) == ["Seed"]:
        head = "Only the random seed differs, so any difference below is due to chance."
    hint = ""
    if configs == EXAMPLE:
        hint = " To choose your own, open “Compare with other runs” on any page and keep a run."
    safe_text.notice("neutral", head, hint)
    for side, (column, config) in enumerate(zip(st.columns(2, border=True), configs, strict=True)):
        with column:
            own = "; ".join(f"{label}: {values[side]}" for label, values in differing.items())
            if len(own) > MOST_LETTERS:
                own = own[:MOST_LETTERS] + "…"
            safe_text.lines([("side", f"{SIDES[side]}.", own)])
            results.append(result := fetch(config, SIDES[side]))
            name, value = next(iter(result.numbers().items()))
            st.markdown(f"**{title(name, unit=False)}: {format_number(value)}**")
            draw_verdict(result.verdict)
            first, *others = charts_to_compare(result).items()
            _draw_charts(page, dict([first]), SIDES[side].lower())
            folded.append(dict(others))
            link(config.page, "**Open this run**", to_query(config))
    if fold := page.details():
        with fold:
            for column, charts, name in zip(st.columns(2), folded, SIDES, strict=True):
                with column:
                    _draw_charts(page, charts, name.lower())
            _draw_numbers(results)
            label = "**One seed can mislead.** Repeat the left run with several seeds"
            link("compare", label, pins.sweep_query(configs[0]))


def _draw_numbers(results: list[Result]) -> None:
    numbers = {side: result.numbers() for side, result in zip(SIDES, results, strict=True)}
    table = pd.DataFrame(numbers)
    table["Right − left"] = table["Right"] - table["Left"]
    worded = table.map(format_number, na_action="ignore").rename(index=title)
    safe_text.table(worded.reset_index(names="Measure"))
