"""Many runs as one tidy table. The pages, the command and the benchmarks all sweep through here."""

import warnings
from collections.abc import Callable, Generator, Iterable, Mapping
from concurrent.futures import BrokenExecutor, as_completed
from contextlib import closing
from dataclasses import dataclass
from inspect import signature
from itertools import islice, product
from math import prod
from numbers import Integral, Real
from time import perf_counter
from typing import Any

import numpy as np
import pandas as pd
from pydantic import ValidationError
from tqdm import tqdm

from crl_core.configs.base import Config
from crl_core.data.arrays import whole_number
from crl_core.data.dataset import Dataset
from crl_core.evaluation.learner_adapter import Learner, check_task, label, resolved
from crl_core.evaluation.result import Result
from crl_core.execution.dask_cluster import ClusterError, batch_lane
from crl_core.execution.run import run
from crl_core.execution.workers import Workers
from crl_core.experiments.base import experiment_for
from crl_core.formatting import listed
from crl_core.worlds.world import Truth

MAX_RUNS = 100_000
TIMEOUT = 3_600  # seconds for one run in a worker, unless the caller says otherwise
RESERVED = ("seed", "learner", "seconds", "error")

Maker = Callable[..., tuple[Dataset, Truth]]  # takes the varied settings and `seed`
Learners = Mapping[str, Learner | None] | Iterable[Learner | None] | Learner
Row = dict[str, Any]


@dataclass(frozen=True)
class SweepRun:
    """One run of a sweep."""

    base: Config | Maker
    settings: dict[str, Any]  # the varied ones, and the seed
    label: str
    learner: Learner | None

    def config(self) -> Config:
        """If its page can run the learner, this is the config under which it does."""
        assert isinstance(self.base, Config)
        config = self.base.changed(**self.settings)
        owner = isinstance(self.learner, str) and experiment_for(config).config_for_learner(
            self.learner
        )
        return owner or config

    def result(self) -> Result:
        if isinstance(self.base, Config):
            return run(self.config(), self.learner)
        data, truth = self.base(**self.settings)
        return run(data, self.learner, truth=truth, seed=self.settings["seed"])

    def row(self) -> Row:
        began = perf_counter()
        try:
            numbers = self.result().numbers()
        except Exception as error:
            return self.failed(reason_of(error))
        return self.scored(numbers) | {"seconds": perf_counter() - began}

    def scored(self, numbers: dict[str, float]) -> Row:
        # A number may share its name with a varied setting, as encoder_angle does.
        named = {name + "_found" * (name in self.settings): x for name, x in numbers.items()}
        return self.failed(None) | named

    def failed(self, reason: str | None) -> Row:
        return self.settings | {"learner": self.label, "error": reason}


def reason_of(error: Exception) -> str:
    if isinstance(error, ValidationError):
        first = error.errors()[0]
        return " ".join([*map(str, first["loc"]), first["msg"].removeprefix("Value error, ")])
    return str(error) if isinstance(error, ValueError) else f"{type(error).__name__}: {error}"


def sweep(
    config: Config | Maker,
    vary: Mapping[str, Iterable[Any]] | None = None,
    *,
    seeds: int | Iterable[int] = 10,
    learners: Learners | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
    timeout: float | None = None,
    timed: bool = False,
    progress: bool = True,
) -> pd.DataFrame:
    """Run every combination of settings, seeds and learners, and return a row per run.

    The columns are the varied settings, `seed`, `learner`, the result's numbers, and `error`, which
    holds the reason if the run failed.

    Args:
        config: a page's config, or a function of the varied settings and `seed` that returns
            `(Dataset, Truth)`.
        vary: the values to try for each setting.
        seeds: how many, counting from the config's own; or the seeds themselves.
        learners: labels for learners as `run` takes them, or just a list of learners.
        workers: how many processes to use. By default the runs stay in this one.
        scheduler: the address of a Dask scheduler to run on.
        timeout: the seconds that one run may take. A later run is stopped, and its row holds an
            error. In workers the default is an hour, and `math.inf` lifts the limit. A run in this
            process cannot be stopped, so there it has no limit; giving a timeout without `workers`
            or `scheduler` moves the runs to one worker process.
        timed: add the column `seconds`.
        progress: show a progress bar.
    """
    table = run_trials(plan(config, vary, seeds, learners), workers, scheduler, progress, timeout)
    if len(reasons := table["error"].dropna()):
        warnings.warn(
            f"{len(reasons):,} of {len(table):,} runs failed; see the column 'error'. The first: "
            f"{reasons.iloc[0]}",
            stacklevel=2,
        )
    return table if timed else table.drop(columns="seconds")


def plan(
    config: Config | Maker,
    vary: Mapping[str, Iterable[Any]] | None = None,
    seeds: int | Iterable[int] = 1,
    learners: Learners | None = None,
) -> list[SweepRun]:
    """Every run. A mistake that would spoil them all is raised here, before any has begun."""
    if vary is not None and not isinstance(vary, Mapping):
        raise ValueError('vary must map settings to lists, such as {"noise": [0, 0.1]}')
    values = {name: _listed(name, given) for name, given in (vary or {}).items()}
    if reserved := [name for name in values if name in RESERVED]:
        raise ValueError(f"{reserved[0]} cannot be in vary; use seeds= and learners=")
    named = _labelled(learners)
    if isinstance(config, Config):
        _check_learners(config, named)
    elif not callable(config) or isinstance(config, type) or None in named.values():
        raise ValueError(
            "Give a config, such as crl.IdentifyConfig(); or a function that returns "
            "(Dataset, Truth), together with learners="
        )
    if isinstance(seeds, Integral):
        first = config.seed if isinstance(config, Config) else 0
        seeds = range(first, first + whole_number(seeds, "seeds", 1, MAX_RUNS))
    values["seed"] = _listed("seeds", seeds)
    if (count := prod(map(len, values.values())) * len(named)) > MAX_RUNS:
        raise ValueError(f"That is {count:,} runs; the limit is {MAX_RUNS:,}")
    grid = [dict(zip(values, point, strict=True)) for point in product(*values.values())]
    if isinstance(config, Config):
        _check_settings(config, grid[:: len(values["seed"])], [*named.values()])
    else:
        try:
            signature(config).bind(**grid[0])
        except TypeError as error:
            raise ValueError(f"The function must take {listed(grid[0])}: {error}") from None
    return [
        SweepRun(config, point, _own_label(config, point) if name is None else name, learner)
        for point in grid
        for name, learner in named.items()
    ]


def run_trials(
    trials: list[SweepRun],
    workers: int | None,
    scheduler: str | None,
    progress: bool,
    timeout: float | None = None,
) -> pd.DataFrame:
    if timeout is not None:
        if isinstance(timeout, bool) or not isinstance(timeout, Real) or not timeout > 0:
            raise ValueError(f"timeout must be a number of seconds above 0, not {timeout!r}")
        if workers is None and not scheduler:
            workers = 1
    if scheduler or timeout or workers not in (None, 1):
        finished = _elsewhere(trials, batch_lane(workers, scheduler), timeout or TIMEOUT)
    else:
        finished = ((index, trial.row()) for index, trial in enumerate(trials))
    with closing(finished):
        rows = dict(tqdm(finished, total=len(trials), unit="run", disable=not progress))
    table = pd.DataFrame([rows[index] for index in range(len(trials))])
    last = ["seconds", "error"]
    table = table.reindex(columns=[*table.columns.difference(last, sort=False), *last])
    return table.astype({"error": "str"}).where(table.notna())


def _elsewhere(trials: list[SweepRun], lane: Workers, timeout: float) -> Generator[tuple[int, Row]]:
    outage: str | None = None

    def row(trial: SweepRun) -> Row:
        nonlocal outage
        if outage:  # each further run would only wait for the cluster, and then fail too
            return trial.failed(outage)
        try:
            return lane.run(trial.row, timeout)
        except TimeoutError:
            return trial.failed(
                f"It took longer than the timeout of {timeout:g} s, and was stopped."
            )
        except BrokenExecutor:
            return trial.failed("Its worker stopped.")
        except ClusterError as error:
            outage = f"{error}."
            return trial.failed(outage)

    try:
        jobs = {lane.queue.submit(row, trial): at for at, trial in enumerate(trials)}
        for job in as_completed(jobs):
            yield jobs[job], job.result()
    finally:
        lane.close(wait=False)


def _listed(name: str, given: Any) -> list[Any]:
    if isinstance(given, str) or not isinstance(given, Iterable):
        raise ValueError(f"Give a list for {name}, such as [{given!r}]")
    values = [x.item() if isinstance(x, np.generic) else x for x in islice(given, MAX_RUNS + 1)]
    if not values:
        raise ValueError(f"The list for {name} is empty")
    return values


def _labelled(learners: Learners | None) -> dict[str | None, Learner | None]:
    """The label None stands for the name of the config's own learner."""
    pairs: list[tuple[str | None, Any]]
    if isinstance(learners, Mapping):
        pairs = [(str(name), learner) for name, learner in learners.items()]
    else:
        alone = learners is None or isinstance(learners, str) or callable(learners)
        given: list[Any] = [learners] if alone else _listed("learners", learners)
        pairs = [(None if each is None else label(resolved(each)), each) for each in given]
    named = {name: None if each is None else resolved(each) for name, each in pairs}
    if not named or len(named) < len(pairs):
        raise ValueError('Give each learner a label of its own, as in {"mine": f, "PCA": "pca"}')
    return named


def _own_label(config: Config | Maker, point: Row) -> str:
    assert isinstance(config, Config)
    return experiment_for(config.model_copy(update=_options_in(config, point))).default_learner


def _options_in(config: Config, point: Row) -> Row:
    """The varied settings that are valid choices from a list, such as the view and the method."""
    settings = config.settings()
    return {k: v for k, v in point.items() if isinstance(v, str) and v in settings[k].options}


def _check_learners(config: Config, named: Mapping[str | None, Learner | None]) -> None:
    experiment = experiment_for(config)
    for learner in named.values():
        if isinstance(learner, str) and not experiment.config_for_learner(learner):
            check_task(learner, experiment.tasks)


def _check_settings(config: Config, grid: list[Row], learners: list[Learner | None]) -> None:
    """A setting that applies to none of the runs would draw a flat line that means nothing."""
    for name in grid[0]:
        config.require(name)
    if "method" in grid[0] and any(learners):
        raise ValueError("method has no effect beside learners=; list the methods as learners")
    choices = {tuple(_options_in(config, point).items()) for point in grid}
    runs = [
        (isinstance(learner, str) and experiment_for(each).config_for_learner(learner)) or each
        for each in (config.model_copy(update=dict(choice)) for choice in choices)
        for learner in learners
    ]
    for name in grid[0]:
        if not any(config.settings()[name].applies(each) for each in runs):
            raise ValueError(
                f"{name} has no effect with the config's other settings, so every run would be "
                "the same. Its page shows when it applies."
            )
