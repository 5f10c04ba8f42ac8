"""One run, from a config or from the user's own data."""

from functools import partial
from inspect import signature
from typing import Any

from numpy.typing import ArrayLike

from crl_core.configs.base import Config
from crl_core.data.arrays import random_stream
from crl_core.data.dataset import Dataset
from crl_core.evaluation.evaluate import described, scored, scored_on_rows
from crl_core.evaluation.held_out_rows import HELD_OUT_ROWS, hold_out
from crl_core.evaluation.learner_adapter import Learner, fit, resolved
from crl_core.evaluation.result import Result
from crl_core.experiments.base import Simulation, runnable
from crl_core.experiments.seeds import TEST
from crl_core.formatting import listed
from crl_core.learners.catalogue import LEARNERS, Task
from crl_core.threads import one_thread
from crl_core.worlds.truth import Truth
from crl_core.worlds.world import Draw, World


def simulate(config: Config) -> tuple[Dataset, Truth]:
    """Draw the data of a page's experiment, without running a learner.

    Args:
        config: A page's config, such as `crl.IdentifyConfig()`.

    Returns:
        The Dataset that the page's learner sees, and the Truth that it is scored against.

    Example:
        >>> import crl_core as crl
        >>> data, truth = crl.simulate(crl.IdentifyConfig(latent_dim=2, rows=500))
        >>> list(data.conditions), truth.latents.shape
        (['intervention 1', 'intervention 2'], (500, 2))
    """
    return Simulation(config)()


@one_thread()
def run(
    config_or_data: Config | Dataset,
    learner: Learner | None = None,
    *,
    truth: Truth | ArrayLike | None = None,
    **options: Any,
) -> Result:
    """Run a page's experiment, or run a learner on your own data.

    Args:
        config_or_data: A page's config, or a Dataset.
        learner: A name in `LEARNERS`, or a function from a Dataset to anything with `.encode` or
            `.adjacency`. For a config, the default is the learner that its page uses.
        truth: For a Dataset, the Truth to score against, if there is one. An array or DataFrame
            with the latents of each baseline row will also do. A fifth of those rows, up to
            1,500, is then kept from the learner and used for the score.
        options: For a Dataset, what to tell the learner, such as `latent_dim`.

    Returns:
        A Result, with `.numbers()`, `.tables()`, `.verdict` and the learner's `.model`. In a
        notebook it draws itself.

    Example:
        >>> import crl_core as crl
        >>> round(crl.run(crl.IdentifyConfig(latent_dim=2)).numbers()["mcc"])
        100
        >>> world = crl.World("rain = normal(); puddles = rain + normal()")
        >>> data, truth = world.sample(500, ["rain = 2", "puddles = 2"])
        >>> crl.run(data, "dag", truth=truth).numbers()["shd"]
        0
    """
    learner = None if learner is None else resolved(learner)
    if isinstance(config_or_data, Dataset):
        return _run_on(config_or_data, learner, truth, options)
    experiment = runnable(config_or_data)
    if truth is not None or options:
        raise ValueError(f"Put settings in the config; {listed(options or ['truth'])} is for data")
    if isinstance(learner, str) and (config := experiment.config_for_learner(learner)):
        experiment, learner = runnable(config), None
    if learner is not None:
        return experiment.run_with(learner)
    return experiment.apply_display_settings(runnable(experiment.config.job()).run())


def _run_on(
    data: Dataset, learner: Learner | None, truth: Truth | ArrayLike | None, options: dict[str, Any]
) -> Result:
    if learner is None:
        raise ValueError(f"Name a learner for these data: {listed(LEARNERS, 20)}, or a function")
    hints: dict[str, Any] = {"seed": options.pop("seed", 0)}
    tasks: tuple[Task, ...] = ("latents", "images", "rotation", "graph")
    split = None
    if truth is not None and not isinstance(truth, Truth):
        split, truth = hold_out(data, truth), None
        data, tasks = split.training, tasks[:-1]
        hints["latent_dim"] = split.latents.shape[1]
    if truth is not None:
        data = _as_sampled(data, truth)
        hints["latent_dim"] = len(truth.names)
        if truth.world.degree or truth.world.decoder is None:
            hints["degree"] = truth.world.degree or 1
        # A graph over observed columns can be scored only if they are the variables.
        tasks = tasks[:-1] if truth.world.decoder else tasks[::-1]
    if isinstance(learner, str):
        _check_options(learner, hints, options)
        hints |= options
    elif options:
        learner = partial(learner, **options)
    fitted = fit(learner, data, hints, tasks)
    fields: dict[str, Any] = {"config": None, "source": partial(_given, data, truth)}
    if split:
        return scored_on_rows(fitted, split.observed, split.latents, **fields)
    if truth is None:
        return described(fitted, **fields)
    return scored(fitted, truth, _held_out, equations=str(truth.world), **fields)


def _given(data: Dataset, truth: Truth | None) -> tuple[Dataset, Truth | None]:
    return data, truth


def _held_out(world: World) -> Draw:
    return world.draw(HELD_OUT_ROWS, random_stream(world.seed, TEST))


def _as_sampled(data: Dataset, truth: Truth) -> Dataset:
    """The data with their columns in the world's order, if they are rows that it sampled."""
    names = truth.world.sample(2)[0].names
    if data.names != names:
        data = Dataset(
            data.baseline, data.conditions, names=names, baseline_name=data.baseline_name
        )
    for name, rows in [(None, data.baseline), *data.conditions.items()]:
        if not truth.belongs_to(rows, name):
            what = "the baseline" if name is None else f"condition {name!r}"
            raise ValueError(
                f"truth belongs to other data: {what} does not start with the rows that were "
                "sampled with it. Do any scaling or shuffling inside your learner."
            )
    return data


def _check_options(name: str, hints: dict[str, Any], options: dict[str, Any]) -> None:
    parameters = list(signature(LEARNERS[name].learn).parameters.values())
    takes = {each.name: each for each in parameters if each.kind is each.KEYWORD_ONLY}
    if unknown := [option for option in options if option not in takes]:
        raise ValueError(f"The learner {name!r} takes {listed(takes, 20)}, not {listed(unknown)}")
    needed = [key for key, each in takes.items() if each.default is each.empty]
    if missing := [key for key in needed if key not in hints | options]:
        raise ValueError(f"The learner {name!r} needs {listed(missing)}")
