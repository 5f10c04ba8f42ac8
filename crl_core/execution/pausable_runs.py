"""Runs a long experiment in slices, so that a page can show its progress and stop it."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial, singledispatch
from typing import Any, cast

from crl_core.configs.base import Config
from crl_core.configs.identify import IdentifyConfig, trains_in_epochs
from crl_core.evaluation.result import Result
from crl_core.experiments.base import Experiment, experiment_for, runnable
from crl_core.experiments.identify.approximation import GRID, ApproximationExperiment
from crl_core.experiments.identify.experiment import IdentifyExperiment
from crl_core.learners.latents.learn import LatentLearner
from crl_core.learners.latents.neural.trainer import EPOCHS
from crl_core.threads import one_thread

SLICE_ROWS = 30_000  # the paper's recipe trains on this many in about half a second
NETWORK_SLICE = 3  # epochs of the neural autoencoder, which take about as long


@dataclass(frozen=True)
class Paused:
    """A run between two slices. It can be pickled, kept, and resumed on another machine."""

    doing: str
    done: float  # from 0 to 1
    resume: Callable[[], Result | Paused]
    curves: list[list[float]] = field(default_factory=list)  # the loss so far, if it trains
    # If it can be stopped: the epoch that it has reached, and the same run set to end there.
    stop: tuple[int, Paused] | None = None
    neural: bool = False  # whether `curves` are those of the neural autoencoder


@one_thread()
def advance(config: Config, paused: Paused | None) -> Result | Paused:
    """Runs the first slice, or the one after `paused`."""
    return paused.resume() if paused else first_slice(runnable(config))


def stopped_at[C: Config](config: C, epoch: int) -> C:
    """The config whose run is this one's, stopped at that epoch."""
    if not isinstance(config, IdentifyConfig) or "epochs" not in config.in_effect():
        return config
    return config.model_copy(update={"epochs": min(max(epoch, 1), config.epochs)})


@singledispatch
def first_slice(experiment: Experiment[Any]) -> Result | Paused:
    """Most experiments are short enough to run in one."""
    return experiment.run()


@first_slice.register
def _identify(experiment: IdentifyExperiment) -> Result | Paused:
    if trains_in_epochs(experiment.config):
        return _train(experiment.config, experiment.learner())
    return experiment.run()


def _train(config: IdentifyConfig, learner: LatentLearner) -> Result | Paused:
    """A pause keeps the config and not the experiment, which holds all the rows."""
    experiment = cast("IdentifyExperiment", experiment_for(config))
    data, truth = experiment.simulate()
    neural = config.may_use_network
    more = NETWORK_SLICE if neural else max(1, SLICE_ROWS // config.rows)
    if model := learner.train(data, more_epochs=more):
        return experiment.score(learner, model, data, truth)
    assert learner.trainer
    epoch, curves = learner.trainer.epochs, [list(each) for each in learner.trainer.curves]

    def paused(config: IdentifyConfig) -> Paused:
        resume = partial(_train, config, replace(learner, epochs=config.epochs))
        last = min(config.epochs, EPOCHS) if neural else config.epochs
        doing = f"Epoch {epoch} of {'' if neural else 'at most '}{last}"
        return Paused(doing, epoch / last, resume, curves, neural=neural)

    return replace(paused(config), stop=(epoch, paused(stopped_at(config, epoch))))


@first_slice.register
def _approximation(experiment: ApproximationExperiment) -> Result | Paused:
    return _measure_next(experiment.config, [])


def _measure_next(config: IdentifyConfig, done: list[dict[str, float]]) -> Result | Paused:
    experiment = ApproximationExperiment(config)
    done = [*done, experiment.measure(*GRID[len(done)])]
    if len(done) == len(GRID):
        return experiment.summarise(done)
    doing = f"Model {len(done) + 1} of {len(GRID)}"
    return Paused(doing, len(done) / len(GRID), partial(_measure_next, config, done))
