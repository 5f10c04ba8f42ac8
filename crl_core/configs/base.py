"""What every config has in common. A field is described once, by its `Setting`."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cache
from typing import Annotated, Any, ClassVar, Self

from pydantic import BaseModel, ConfigDict, model_validator

from crl_core.formatting import listed, suggestion

Values = Mapping[str, Any]


@dataclass(frozen=True, eq=False)
class Setting:
    """Describes a config field once, for validation, its control, the URL and the cache key."""

    label: str
    help: str
    # The page's range. `high` may depend on the fields above; for text, it is a length.
    low: float = 0
    high: float | Callable[[Values], float] = 0
    step: float = 1
    limits: tuple[float, float] | None = None  # the wider range that Python may use
    options: Mapping[str, str] = field(default_factory=dict)  # value → label
    applies: Callable[[Any], bool] = lambda _: True
    # Whether it only picks what to show of a finished job, and so never starts a new one.
    display: bool | Callable[[Any], bool] = False
    only_drawn: bool = False  # whether it leaves the result's numbers as they are
    picks_variable: bool = False  # whether its value is the place of one, from 1
    check: Callable[[str], object] | None = None  # for text: raises a ValueError that says "must…"

    def limit(self, values: Values) -> float:
        return self.high(values) if callable(self.high) else self.high

    def worded(self, value: object) -> str:
        """As its control shows it. Typed text is only named, so this is safe in Markdown."""
        if isinstance(value, str):
            return self.options.get(value) or ("your own" if value else "the page's own")
        return ("off", "on")[value] if isinstance(value, bool) else f"{value:,}".removesuffix(".0")

    def displays(self, config: Config) -> bool:
        return self.display(config) if callable(self.display) else self.display

    def problem(self, value: object, values: Values, *, on_page: bool = True) -> str | None:
        if self.options:
            return None if value in self.options else f"must be one of {', '.join(self.options)}"
        low, high = (self.low, self.limit(values)) if on_page or not self.limits else self.limits
        if isinstance(value, str):
            return self._text_problem(value, high)
        if isinstance(value, bool) or (isinstance(value, int | float) and low <= value <= high):
            return None
        return f"must be from {low:,} to {high:,}"

    def _text_problem(self, text: str, most: float) -> str | None:
        if len(text) > most:
            return f"must be at most {most:,} characters long"
        try:
            if self.check:
                self.check(text)
        except ValueError as error:
            return str(error)
        return None


class Config(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    page: ClassVar[str]

    seed: Annotated[
        int,
        Setting(
            "Seed", "Fixes the world and every random draw.", 0, 2**32 - 1, limits=(0, 2**64 - 1)
        ),
    ] = 0

    @classmethod
    @cache
    def settings(cls) -> dict[str, Setting]:
        return {name: info.metadata[0] for name, info in cls.model_fields.items()}

    @classmethod
    def default(cls, name: str, values: Values) -> Any:
        return cls.model_fields[name].get_default(
            call_default_factory=True, validated_data=dict(values)
        )

    @classmethod
    def follows(cls, name: str) -> bool:
        """Whether its default depends on other settings."""
        return cls.model_fields[name].default_factory is not None

    @classmethod
    def require(cls, name: str) -> None:
        if name not in cls.model_fields:
            hint = suggestion(name, cls.model_fields, f"It has {listed(cls.model_fields, 30)}.")
            raise ValueError(f"{cls.__name__} has no setting {name!r}. {hint}")

    def in_effect(self) -> dict[str, Any]:
        return {name: value for name, value in self if self.settings()[name].applies(self)}

    def chosen(self) -> dict[str, Any]:
        """The settings in effect that differ from their defaults."""
        values = dict(self)
        return {k: v for k, v in self.in_effect().items() if v != self.default(k, values)}

    def changed(self, **edits: Any) -> Self:
        """A checked copy. Settings that were never given go on following the others."""
        return type(self)(**(self.model_dump(exclude_unset=True) | edits))

    def job(self) -> Self:
        """The same config with everything that does not change the computation at its default."""
        settings = self.settings()
        kept = {k: v for k, v in self.in_effect().items() if not settings[k].displays(self)}
        return type(self)(**kept)

    def out_of_range(self, *, on_page: bool) -> str | None:
        for name, setting in self.settings().items():
            if problem := setting.problem(getattr(self, name), self.__dict__, on_page=on_page):
                return f"{name} {problem}"
        return None

    @model_validator(mode="before")
    @classmethod
    def _known_names(cls, given: Any) -> Any:
        for name in given if isinstance(given, Mapping) else ():
            cls.require(name)
        return given

    @model_validator(mode="after")
    def _within_limits(self) -> Self:
        if problem := self.out_of_range(on_page=False):
            raise ValueError(problem)
        return self
