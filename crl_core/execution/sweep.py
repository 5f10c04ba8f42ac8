"""Many runs as one tidy table. The pages, the command and the benchmarks all sweep through here."""

import warnings
from annotationlib import Format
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
from crl_core.execution.dask_cluster import ClusterError, batch_pool
from crl_core.execution.run import run
from crl_core.execution.workers import Workers
from crl_core.experiments.base import experiment_for
from crl_core.formatting import listed
from crl_core.worlds.truth import Truth

MAX_RUNS = 100_000
TIMEOUT = 3_600  # seconds for one run in a worker, unless the caller says otherwise
RESERVED = ("seed", "learner", "seconds", "error")

DataMaker = Callable[..., tuple[Dataset, Truth]]  # takes the varied settings and `seed`
Learners = Mapping[str, Learner | None] | Iterable[Learner | None] | Learner
Row = dict[str, Any]


@dataclass(frozen=True)
class SweepRun:
    """One run of a sweep."""

    base: Config | DataMaker
    settings: dict[str, Any]  # the varied ones, and the seed
    label: str
    learner: Learner | None

    def config(self) -> Config:
        """This run's config. If the learner is one of its page's methods, the config selects it."""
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
        named = {
            f"{name}_found" if name in self.settings else name: value
            for name, value in numbers.items()
        }
        return self.failed(None) | named

    def failed(self, reason: str | None) -> Row:
        return self.settings | {"learner": self.label, "error": reason}


def reason_of(error: Exception) -> str:
    """The error as one line, for the column `error`."""
    if isinstance(error, ValidationError):
        first = error.errors()[0]
        return " ".join([*map(str, first["loc"]), first["msg"].removeprefix("Value error, ")])
    return str(error) if isinstance(error, ValueError) else f"{type(error).__name__}: {error}"


def sweep(
    config: Config | DataMaker,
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

    A run that fails does not stop the sweep. Its row holds the reason, and the sweep warns once.

    Args:
        config: A page's config, such as `IdentifyConfig()`. For a world of your own, give a
            function of the varied settings and `seed` that returns `(Dataset, Truth)`.
        vary: The values to try for each setting, as in `{"noise": [0, 0.1]}`.
        seeds: How many seeds, counting from the config's own; or a list of the seeds themselves.
        learners: A list of learners as `run` takes them, or a dict from labels to learners. None
            stands for the config's own learner.
        workers: How many processes to use. By default the runs stay in this process.
        scheduler: The address of a Dask scheduler to run on.
        timeout: The seconds that one run may take. A run that takes longer is stopped, and its row
            holds an error. In workers the default is an hour, and `math.inf` lifts the limit. A
            run in this process cannot be stopped, so a timeout without `workers` or `scheduler`
            moves the runs to one worker process.
        timed: Whether to add the column `seconds`.
        progress: Whether to show a progress bar.

    Returns:
        A DataFrame with a row per run, which `plot` can draw. Its columns are the varied settings,
        `seed`, `learner`, the result's numbers and `error`. A number that has the name of a varied
        setting gets the suffix `_found`.

    Raises:
        ValueError: Before any run, if a setting is misspelt or has no effect on this config.

    Example:
        >>> import crl_core as crl
        >>> config = crl.IdentifyConfig(latent_dim=2, degree=1)
        >>> runs = crl.sweep(config, {"noise": [0.0, 0.1]}, seeds=2, progress=False)
        >>> runs[["noise", "seed", "learner"]]
           noise  seed learner
        0    0.0     0    fast
        1    0.0     1    fast
        2    0.1     0    fast
        3    0.1     1    fast
        >>> bool(runs["mcc"].min() > 95)
        True
    """
    table = run_all(plan(config, vary, seeds, learners), workers, scheduler, progress, timeout)
    if len(reasons := table["error"].dropna()):
        warnings.warn(
            f"{len(reasons):,} of {len(table):,} runs failed; see the column 'error'. "
            f"The first: {reasons.iloc[0]}",
            stacklevel=2,
        )
    return table if timed else table.drop(columns="seconds")


def plan(
    config: Config | DataMaker,
    vary: Mapping[str, Iterable[Any]] | None = None,
    seeds: int | Iterable[int] = 1,
    learners: Learners | None = None,
) -> list[SweepRun]:
    """Lists every run. A mistake that would spoil them all is raised before any has begun."""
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
            signature(config, annotation_format=Format.STRING).bind(**grid[0])
        except TypeError as error:
            raise ValueError(f"The function must take {listed(grid[0])}: {error}") from None
    return [
        SweepRun(config, point, _own_label(config, point) if name is None else name, learner)
        for point in grid
        for name, learner in named.items()
    ]


def run_all(
    sweep_runs: list[SweepRun],
    workers: int | None,
    scheduler: str | None,
    progress: bool,
    timeout: float | None = None,
) -> pd.DataFrame:
    """Runs them here or in workers, and returns a row for each, in the same order."""
    if timeout is not None:
        if isinstance(timeout, bool) or not isinstance(timeout, Real) or not timeout > 0:
            raise ValueError(f"timeout must be a number of seconds above 0, not {timeout!r}")
        if workers is None and not scheduler:
            workers = 1
    if scheduler or timeout or workers not in (None, 1):
        finished = _run_in_workers(sweep_runs, batch_pool(workers, scheduler), timeout or TIMEOUT)
    else:
        finished = ((index, sweep_run.row()) for index, sweep_run in enumerate(sweep_runs))
    with closing(finished):
        rows = dict(tqdm(finished, total=len(sweep_runs), unit="run", disable=not progress))
    table = pd.DataFrame([rows[index] for index in range(len(sweep_runs))])
    last = ["seconds", "error"]
    table = table.reindex(columns=[*table.columns.difference(last, sort=False), *last])
    return table.astype({"error": "str"}).where(table.notna())


def _run_in_workers(
    sweep_runs: list[SweepRun], pool: Workers, timeout: float
) -> Generator[tuple[int, Row]]:
    outage: str | None = None

    def row(sweep_run: SweepRun) -> Row:
        nonlocal outage
        if outage:  # each further run would only wait for the cluster, and then fail too
            return sweep_run.failed(outage)
        try:
            return pool.run(sweep_run.row, timeout)
        except TimeoutError:
            return sweep_run.failed(
                f"It took longer than the timeout of {timeout:g} s, and was stopped."
            )
        except BrokenExecutor:
            return sweep_run.failed("The process that was running it stopped.")
        except ClusterError as error:
            outage = f"{error}."
            return sweep_run.failed(outage)

    try:
        jobs = {pool.queue.submit(row, sweep_run): at for at, sweep_run in enumerate(sweep_runs)}
        for job in as_completed(jobs):
            yield jobs[job], job.result()
    finally:
        pool.close(wait=False)


def _listed(name: str, given: Any) -> list[Any]:
    if isinstance(given, str) or not isinstance(given, Iterable):
        raise ValueError(f"Give a list for {name}, such as [{given!r}]")
    values = [x.item() if isinstance(x, np.generic) else x for x in islice(given, MAX_RUNS + 1)]
    if not values:
        raise ValueError(f"The list for {name} is empty")
    return values


def _labelled(learners: Learners | None) -> dict[str | None, Learner | None]:
    """The learners by their labels. The label None stands for the config's own learner."""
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


def _own_label(config: Config | DataMaker, point: Row) -> str:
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
    """Refuses a setting that applies to none of the runs, which would plot as a flat line."""
    for name in grid[0]:
        config.require(name)
    if "method" in grid[0] and any(learners):
        raise ValueError(
            "method has no effect together with learners=; list the methods as learners"
        )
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
