"""What every experiment has in common: its settings, and how it runs."""

from abc import abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cache
from typing import Annotated, Any, ClassVar, Generic, Protocol, Self, TypeVar

from pydantic import BaseModel, ConfigDict, model_validator

from crl_core.threads import one_thread

Values = Mapping[str, Any]


@dataclass(frozen=True, eq=False)
class Setting:
    """Describes a config field once, for validation, its control, the URL and the cache key."""

    label: str
    help: str
    low: float = 0
    high: float | Callable[[Values], float] = (
        0  # may depend on the fields above; for text, a length
    )
    step: float = 1
    options: Mapping[str, str] = field(default_factory=dict)  # value → label
    applies: Callable[[Any], bool] = lambda _: True
    display: bool = False  # picks what to show of a finished job, so it never starts a new one

    def limit(self, values: Values) -> float:
        return self.high(values) if callable(self.high) else self.high

    def problem(self, value: object, values: Values) -> str | None:
        if self.options:
            return None if value in self.options else f"must be one of {', '.join(self.options)}"
        high = self.limit(values)
        if isinstance(value, str):
            return None if len(value) <= high else f"must be at most {high:g} characters long"
        if isinstance(value, bool) or (
            isinstance(value, int | float) and self.low <= value <= high
        ):
            return None
        return f"must be from {self.low:,.10g} to {high:,.10g}"


class Result(Protocol):
    def numbers(self) -> dict[str, float]:
        """The headline figures, by name."""
        ...


R = TypeVar("R", bound=Result)


@dataclass(frozen=True)
class Paused(Generic[R]):
    """A long job between two slices. It can be pickled, kept, and resumed on another machine."""

    doing: str
    done: float  # from 0 to 1
    resume: "Callable[[], R | Paused[R]]"
    curves: list[list[float]] = field(default_factory=list)  # the loss so far, if it trains
    stop: "tuple[Config[R], Paused[R]] | None" = (
        None  # the shorter job that ends here, and its state
    )


class Config(BaseModel, Generic[R]):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    page: ClassVar[str]

    seed: Annotated[
        int, Setting("Seed", "Fixes the world and every random draw.", 0, 2**32 - 1)
    ] = 0

    @abstractmethod
    def start(self) -> R | Paused[R]:
        """Do the job, or its first slice."""

    def seconds(self) -> float:
        """A rough guess at the job's CPU time."""
        return 0.2

    def refusal(self) -> str | None:
        """Why these settings, each valid alone, cannot run together, and what to change."""
        return None

    def present(self, result: R) -> R:
        """Apply the display settings to the job's result."""
        return result

    @classmethod
    @cache
    def settings(cls) -> dict[str, Setting]:
        return {name: info.metadata[0] for name, info in cls.model_fields.items()}

    @classmethod
    def default(cls, name: str, values: Values) -> Any:
        return cls.model_fields[name].get_default(
            call_default_factory=True, validated_data=dict(values)
        )

    def in_effect(self) -> dict[str, Any]:
        return {name: value for name, value in self if self.settings()[name].applies(self)}

    def job(self) -> Self:
        """The same config with everything that does not change the computation at its default."""
        settings = self.settings()
        return type(self)(**{k: v for k, v in self.in_effect().items() if not settings[k].display})

    @model_validator(mode="after")
    def _within_ranges(self) -> Self:
        for name, setting in self.settings().items():
            if problem := setting.problem(getattr(self, name), self.__dict__):
                raise ValueError(f"{name} {problem}")
        return self


@one_thread()
def advance(config: Config[R], paused: Paused[R] | None) -> R | Paused[R]:
    """Run one slice of a job."""
    if reason := config.refusal():
        raise ValueError(reason)
    return paused.resume() if paused else config.start()


def run(config: Config[R]) -> R:
    """Run an experiment to its end. The result is the one that its page shows."""
    job = config.job()
    state = advance(job, None)
    while isinstance(state, Paused):
        state = advance(job, state)
    return config.present(state)
