"""What an experiment is, and which one a config stands for."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, ClassVar

from crl_core.configs.base import Config
from crl_core.data.dataset import Dataset
from crl_core.equations.latex import typeset
from crl_core.evaluation.evaluate import scored
from crl_core.evaluation.learner_adapter import NO_OTHER, Learner, fit
from crl_core.evaluation.result import Result
from crl_core.evaluation.scores import RECOVERED
from crl_core.learners.catalogue import Hints, Task
from crl_core.threads import one_thread
from crl_core.worlds.truth import Truth
from crl_core.worlds.world import Draw, World


class Experiment[C: Config](ABC):
    """The science behind one view of a page: simulate data, run a learner, and score it."""

    default_learner = ""  # the name of the learner that `run` uses
    tasks: ClassVar[tuple[Task, ...]] = ()  # the kinds of other learner that it can score
    recovered_from: ClassVar[float] = RECOVERED  # the correlation that counts as recovered

    def __init__(self, config: C) -> None:
        self.config = config

    @abstractmethod
    def simulate(self) -> tuple[Dataset, Truth]:
        """The data that a learner sees, and the truth that it is scored against."""

    @abstractmethod
    def run(self) -> Result:
        """Run the default learner, and score it."""

    def run_with(self, learner: Learner) -> Result:
        """Run any other learner on the same data, and score it."""
        if not self.tasks:
            raise ValueError(NO_OTHER)
        data, truth = self.simulate()
        fitted = fit(learner, data, self.hints(), self.tasks)
        fields = self.common_fields(truth.world)
        return scored(fitted, truth, self.held_out, self.recovered_from, **fields)

    def hints(self) -> Hints:
        """What a learner may be told besides the data, such as the number of latents."""
        return {"seed": self.config.seed}

    def held_out(self, world: World) -> Draw:
        """The rows on which every learner's codes are scored."""
        raise NotImplementedError

    def conflict(self) -> str | None:
        """Why these settings, each valid alone, cannot run together, and what to change."""
        return None

    def apply_display_settings(self, result: Result) -> Result:
        """Some settings only choose what to show, so one computed result serves them all."""
        return replace(result, config=self.config, source=Simulation(self.config))

    def config_for_learner(self, name: str) -> C | None:
        """The config under which the named learner is the default one, if there is one."""
        return self.config if name == self.default_learner else None

    def common_fields(self, world: World) -> dict[str, Any]:
        """The fields that every result has."""
        return {
            "config": self.config,
            "source": Simulation(self.config),
            "equations": str(world),
            "latex": [typeset(line) for line in world.lines],
        }


@dataclass(frozen=True)
class Simulation:
    """Draws a result's data again, so that the result need not keep them."""

    config: Config

    @one_thread()
    def __call__(self) -> tuple[Dataset, Truth]:
        return runnable(self.config).simulate()


_EXPERIMENTS: dict[tuple[type[Config], str | None], type[Experiment[Any]]] = {}


def experiment_of[E: type[Experiment[Any]]](
    kind: type[Config], view: str | None = None
) -> Callable[[E], E]:
    """Registers an experiment for one view of a config, or for all of its views."""

    def register(experiment: E) -> E:
        _EXPERIMENTS[kind, view] = experiment
        return experiment

    return register


def experiment_for(config: Config) -> Experiment[Any]:
    for kind in type(config).__mro__:
        for view in (getattr(config, "view", None), None):
            if (kind, view) in _EXPERIMENTS:
                return _EXPERIMENTS[kind, view](config)
    raise ValueError(
        f"Give a config, such as crl.IdentifyConfig(), and not a {type(config).__name__}. For your "
        "own data, it is crl.run(data, learner, truth=truth) with a Dataset."
    )


def runnable(config: Config) -> Experiment[Any]:
    """The config's experiment. Raises a ValueError if its settings conflict."""
    experiment = experiment_for(config)
    if reason := experiment.conflict():
        raise ValueError(reason)
    return experiment
