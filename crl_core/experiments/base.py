"""What an experiment is, and which one a config stands for."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar

from crl_core.configs.base import Config
from crl_core.data.dataset import Dataset
from crl_core.evaluation.evaluate import scored
from crl_core.evaluation.learner_adapter import NO_OTHER, Learner, fit
from crl_core.evaluation.result import Result
from crl_core.evaluation.scores import RECOVERED
from crl_core.learners.catalogue import Hints, Task
from crl_core.threads import one_thread
from crl_core.worlds.equations.latex import typeset
from crl_core.worlds.world import Draw, Truth, World


@dataclass(frozen=True)
class Paused:
    """A long job between two slices. It can be pickled, kept, and resumed on another machine."""

    doing: str
    done: float  # from 0 to 1
    resume: Callable[[], Result | Paused]
    curves: list[list[float]] = field(default_factory=list)  # the loss so far, if it trains
    stop: tuple[int, Paused] | None = None  # the step for `until` that ends here, and that state


class Experiment[C: Config](ABC):
    """The science behind one view of a page. Each has one type of result."""

    own: str = ""  # the listed learner that it runs unless told otherwise
    tasks: ClassVar[tuple[Task, ...]] = ()  # what other learners it can score
    recovered_from: ClassVar[float] = RECOVERED

    def __init__(self, config: C) -> None:
        self.config = config

    @abstractmethod
    def simulate(self) -> tuple[Dataset, Truth]:
        """What its learner sees, and what that is scored against."""

    @abstractmethod
    def start(self) -> Result | Paused:
        """Do the job with its own learner, or the job's first slice."""

    def seconds(self) -> float:
        """A rough guess at the job's CPU time."""
        return 0.2

    def conflict(self) -> str | None:
        """Why these settings, each valid alone, cannot run together, and what to change."""
        return None

    def overload(self) -> str | None:
        """Why they are too much for a shared server, although Python may run them."""
        return None

    def present(self, result: Result) -> Result:
        """Apply the display settings to the job's result."""
        return replace(result, config=self.config, source=Simulation(self.config))

    def until(self, step: int) -> C:
        """The config whose run is this one's, stopped at that step."""
        return self.config

    def hints(self) -> Hints:
        return {"seed": self.config.seed}

    def held_out(self, world: World) -> Draw:
        """The rows on which every learner's codes are scored."""
        raise NotImplementedError

    def owning(self, name: str) -> C | None:
        """The config under which this listed learner is the experiment's own, if there is one."""
        return self.config if name == self.own else None

    def run_with(self, learner: Learner) -> Result:
        """Run any other learner on the same data."""
        if not self.tasks:
            raise ValueError(NO_OTHER)
        data, truth = self.simulate()
        fitted = fit(learner, data, self.hints(), self.tasks)
        return scored(fitted, truth, self.held_out, self.recovered_from, **self.about(truth.world))

    def about(self, world: World) -> dict[str, Any]:
        """The fields that every result has."""
        origin = {"config": self.config, "source": Simulation(self.config)}
        return origin | {"equations": str(world), "latex": [*map(typeset, world.lines)]}


@dataclass(frozen=True)
class Simulation:
    """Draws a result's rows again."""

    config: Config

    @one_thread()
    def __call__(self) -> tuple[Dataset, Truth]:
        return runnable(self.config).simulate()


_EXPERIMENTS: dict[tuple[type[Config], str | None], type[Experiment[Any]]] = {}


def serves[E: type[Experiment[Any]]](
    kind: type[Config], view: str | None = None
) -> Callable[[E], E]:
    """Lists an experiment under a config: for one of its views, or for all."""

    def listed(experiment: E) -> E:
        _EXPERIMENTS[kind, view] = experiment
        return experiment

    return listed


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
    experiment = experiment_for(config)
    if reason := experiment.conflict():
        raise ValueError(reason)
    return experiment


def refusal(config: Config) -> str | None:
    """Why a page will not run this config."""
    experiment = experiment_for(config)
    return config.out_of_range(on_page=True) or experiment.overload() or experiment.conflict()


@one_thread()
def advance(config: Config, paused: Paused | None) -> Result | Paused:
    """Run one slice of a job."""
    return paused.resume() if paused else runnable(config).start()
