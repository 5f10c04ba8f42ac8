"""A sweep on /compare: reading it from the URL, writing it back, and listing its runs."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import product
from typing import Any, NamedTuple, Self
from urllib.parse import urlencode

import pandas as pd

from crl_core.configs.base import Config
from crl_core.execution.cost import estimated_seconds
from crl_core.execution.page_limits import refusal, too_slow
from crl_core.execution.sweep import SweepRun, reason_of
from crl_core.experiments.base import experiment_for
from crl_ui.backend.sweep_runner import Outcome
from crl_ui.comparing.sweep_values import as_text, can_vary, from_text, usual_values
from crl_ui.export import config_code
from crl_ui.page_list import EXPERIMENTS
from crl_ui.state.url import COMPARED, changed, from_query, literal, to_query

# Limits that keep one visitor's sweep from occupying a shared server. The seconds are estimates.
MOST_RUNS = 300
MOST_SEEDS = 20
MOST_SECONDS = 120
MOST_SECONDS_A_RUN = 10
AXES = (("vary", "values"), ("vary2", "values2"))
FIRST_VARIED = {
    "supports": "intervention",
    "identify": "interventions",
    "images": "do_values",
    "adaptation": "categories",
    "graph": "changes",
    "rotation": "episodes",
    "pipeline": "latent_dim",
    "whatif": "rows",
}


class Run(NamedTuple):
    planned: SweepRun
    config: Config | None  # what the experiment's own page would run, or None if it is refused
    refused: str | None


@dataclass(frozen=True)
class SweepRequest:
    base: Config
    vary: tuple[tuple[str, tuple[Any, ...]], ...] = ()
    learners: tuple[str, ...] = ()
    seeds: int = 5
    number: str = ""  # by default, the result's first
    heatmap: bool = False
    standard_errors: bool = False  # around each mean, in place of the seeds' range

    @classmethod
    def from_query(cls, query: Mapping[str, str]) -> tuple[Self, list[str]]:
        """The nearest valid sweep, and a Markdown note for each value that had to change."""
        given = {name.strip().lower(): text.strip() for name, text in query.items()}
        page, notes = given.get("experiment", "identify").lower(), []
        if page not in EXPERIMENTS:
            notes.append(f"There is no experiment {literal(page)}. Using `identify`.")
        settings = {name: text for name, text in given.items() if name not in COMPARED}
        base, more = from_query(EXPERIMENTS.get(page, EXPERIMENTS["identify"]), settings)
        notes += more
        vary: dict[str, tuple[Any, ...]] = {}
        for axis, values in AXES:
            if name := given.get(axis, "").lower():
                if name not in can_vary(base):
                    notes.append(f"{literal(name)} cannot be varied with these settings.")
                    continue
                try:
                    vary[name] = from_text(base, name, given[values]) if values in given else ()
                except ValueError as error:
                    vary[name] = ()
                    notes.append(f"{error} Using its usual values.")
        learners = [
            name.strip().lower() for name in given.get("learners", "").split(",") if name.strip()
        ]
        if unknown := [name for name in learners if name not in methods(base)]:
            notes.append(f"This experiment has no learner {literal(unknown[0])}.")
        seeds = given.get("seeds", "5")
        if seeds not in map(str, range(1, MOST_SEEDS + 1)):
            notes.append(
                f"The link has `seeds` = {literal(seeds)}, but it must be from 1 to {MOST_SEEDS}. "
                "Using `5`."
            )
            seeds = "5"
        heatmap = given.get("chart", "").lower() == "heatmap"
        if (band := given.get("band", "range").lower()) not in ("range", "se"):
            notes.append(
                f"The link has `band` = {literal(band)}, but it must be `range` or `se`. "
                "Using `range`."
            )
        request = cls(
            base,
            tuple(vary.items()),
            tuple(learners),
            int(seeds),
            given.get("number", "").lower(),
            heatmap,
            band == "se",
        )
        return request.fitted(), notes

    def fitted(self, **edits: Any) -> Self:
        """The sweep with these edits. What no longer applies is dropped, and gaps get defaults."""
        request = replace(self, **edits)
        base = request.base
        if not can_vary(base):  # “Change it yourself” has no settings, so sweep its race instead
            base = changed(base, {"view": "race", "drawn": True})
        possible = can_vary(base)
        vary = {
            name: values or usual_values(base, name)
            for name, values in request.vary
            if name in possible
        }
        if not vary:
            name = FIRST_VARIED[base.page] if FIRST_VARIED[base.page] in possible else possible[0]
            vary = {name: usual_values(base, name)}
        learners = tuple(dict.fromkeys(name for name in request.learners if name in methods(base)))
        if methods(base) and not learners:
            learners = (experiment_for(base).default_learner,)
        heatmap = request.heatmap and len(vary) == 2
        return replace(
            request, base=base, vary=tuple(vary.items()), learners=learners, heatmap=heatmap
        )

    def to_query(self) -> dict[str, str]:
        query = {"experiment": self.base.page}
        for (axis, values), (name, tried) in zip(AXES, self.vary, strict=False):
            query |= {axis: name, values: as_text(tried)}
        query |= {
            "learners": ",".join(self.learners),
            "seeds": str(self.seeds),
            "number": self.number,
            "chart": "heatmap" if self.heatmap else "",
            "band": "se" if self.standard_errors else "",
        }
        return {name: text for name, text in query.items() if text} | to_query(self.base)

    @property
    def count(self) -> int:
        return len([*product(*dict(self.vary).values())]) * self.seeds * max(len(self.learners), 1)

    @property
    def runs(self) -> list[Run]:
        """The runs, ordered by seed, so that the first seed draws a whole curve early."""
        return _runs(replace(self, number="", heatmap=False, standard_errors=False))

    @property
    def configs(self) -> list[Config]:
        """The configs of the runs that are not refused."""
        return [run.config for run in self.runs if run.config]

    def refusal(self) -> str | None:
        if self.count > MOST_RUNS:
            return f"That is {self.count:,} runs, and the limit on this server is {MOST_RUNS}."
        return too_slow("These runs", seconds(self.configs), MOST_SECONDS)

    def table(self, outcomes: Mapping[Config, Outcome]) -> pd.DataFrame:
        """The table that `sweep` would return. An unfinished run has no numbers and no error."""
        rows = []
        for planned, config, refused in self.runs:
            outcome = outcomes.get(config, {}) if config else str(refused)
            rows.append(
                planned.failed(outcome) if isinstance(outcome, str) else planned.scored(outcome)
            )
        table = pd.DataFrame(rows)
        return table[[*table.columns.drop("error"), "error"]]

    def links(self, frame: Mapping[str, str]) -> tuple[str, list[str]]:
        """What all the runs' links start with, and the rest of each."""
        queries = [to_query(run.config) if run.config else {} for run in self.runs]
        common = dict(set.intersection(*({*query.items()} for query in queries if query)))
        own = ({k: v for k, v in query.items() if k not in common} for query in queries)
        start = f"{self.base.page}?{urlencode(sorted((common | dict(frame)).items()))}&"
        return start, [urlencode(query) for query in own]

    def snippet(self, number: str = "") -> str:
        """Python code that runs this sweep, and prints and plots `number` if it is given."""
        vary = {name: list(values) for name, values in self.vary}
        learners = f", learners={list(self.learners)}" if self.learners else ""
        band = ", band='se'" if self.standard_errors else ""
        columns = ["mean", *(["sem"] if self.standard_errors else ["min", "max"]), "count"]
        # `to_string` prints every row and column, of which pandas would hide the middle ones.
        ending = f"print(runs.to_string())\ncrl.plot(runs{band})\n"
        if number:
            ending = (
                f"points = runs.groupby({['learner', *vary]})[[{number!r}]]\n"
                f"print(points.agg({columns}).to_string())\n"
                f"crl.plot(runs, {number!r}{band})\n"
            )
        return (
            f"import crl_core as crl\n\nconfig = {config_code(self.base, every=True)}\n"
            f"runs = crl.sweep(config, {vary}, seeds={self.seeds}{learners})\n{ending}"
        )


def methods(config: Config) -> Mapping[str, str]:
    """The learners that its page can run, with their labels."""
    return config.settings()["method"].options if "method" in config.in_effect() else {}


def seconds(configs: list[Config]) -> float:
    return sum(estimated_seconds(job) for job in {config.job() for config in configs})


@lru_cache(maxsize=32)
def _runs(request: SweepRequest) -> list[Run]:
    values = dict(request.base)
    # Only what was chosen, so that the other settings follow the varied ones.
    base = type(request.base)(
        **{k: v for k, v in values.items() if v != request.base.default(k, values)}
    )
    vary = dict(request.vary)
    return [
        _run(
            SweepRun(
                base,
                dict(zip(vary, point, strict=True)) | {"seed": seed},
                learner or experiment_for(base).default_learner,
                learner,
            )
        )
        for seed in range(base.seed, base.seed + request.seeds)
        for point in product(*vary.values())
        for learner in request.learners or (None,)
    ]


def _run(planned: SweepRun) -> Run:
    try:
        config = planned.config()
    except ValueError as error:
        return Run(planned, None, reason_of(error))
    reason = refusal(config) or too_slow(
        "This one run", estimated_seconds(config), MOST_SECONDS_A_RUN
    )
    return Run(planned, None if reason else config, reason)
