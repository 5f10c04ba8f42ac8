"""Lessons, presets and the glossary: TOML files in assets/ that a lecturer can edit."""

import operator
import re
from collections.abc import Mapping
from functools import lru_cache
from pathlib import Path
from typing import Annotated, Any, Self, TypeVar

from pydantic import BaseModel, ConfigDict, Field, ValidationError, field_validator, model_validator

from crl_core.configs.base import Config
from crl_core.experiments.base import refusal
from crl_ui.catalogue import PAGES
from crl_ui.site import ASSETS
from crl_ui.teaching.toml_text import parsed

LESSONS = ASSETS / "lessons"
CLAIM = re.compile(r"\s*([A-Za-z]\w*)\s*(<=|>=|==|<|>)\s*([A-Za-z]\w*|-?\d*\.?\d+(?:e-?\d+)?)\s*")
NUMBER = re.compile(r"\[\[\s*(\w+)\s*\]\]")
COMPARE = {
    "<=": operator.le,
    ">=": operator.ge,
    "==": operator.eq,
    "<": operator.lt,
    ">": operator.gt,
}

Model = TypeVar("Model", bound=BaseModel)


class ContentError(Exception):
    """Its message names the file, the place and the mistake."""


class Example(BaseModel):
    """Settings of one page, and text whose claims can be checked against the result."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    title: str
    page: str
    settings: dict[str, Any] = Field(default_factory=dict)
    explain: str
    claims: list[str] = Field(default_factory=list)

    @property
    def config(self) -> Config:
        if self.page not in PAGES or (kind := PAGES[self.page].config) is None:
            pages = ", ".join(name for name, entry in PAGES.items() if entry.config)
            raise ValueError(f"page must be one of {pages}")
        return kind(**self.settings)

    @property
    def quoted(self) -> set[str]:
        return set(NUMBER.findall(self.explain))

    def failures(self, numbers: Mapping[str, float]) -> list[str]:
        """The claims that do not hold. Raises KeyError if one names a number that is not there."""
        failed = []
        for claim in self.claims:
            left, sign, right = CLAIM.findall(claim)[0]
            named = {word: numbers[word] for word in (left, right) if word[0].isalpha()}
            if not COMPARE[sign](named[left], named[right] if right in named else float(right)):
                found = " and ".join(f"{name} is {value:.6g}" for name, value in named.items())
                failed.append(f"{claim.strip()}, since {found}")
        return failed

    def explanation(self, numbers: Mapping[str, float]) -> str:
        """The text, with each [[name]] replaced by that number from the result."""
        return NUMBER.sub(lambda found: _short(numbers[found[1]]), self.explain)

    @field_validator("page")
    @classmethod
    def _as_in_the_address_bar(cls, page: str) -> str:
        return page.strip(" /").lower()

    @model_validator(mode="after")
    def _runnable(self) -> Self:
        if reason := refusal(self.config):
            raise ValueError(reason)
        for claim in self.claims:
            if not CLAIM.fullmatch(claim):
                raise ValueError(f'cannot read the claim "{claim}"; write it like "mcc >= 99"')
        return self


def _short(number: float) -> str:
    if float(number).is_integer():
        return f"{number:,.0f}"
    return f"{number:,.1f}" if abs(number) >= 10 else f"{number:.3f}"


class Step(Example):
    predict: str


class Lesson(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    title: str
    summary: str
    step: Annotated[list[Step], Field(min_length=1)]


class _Presets(BaseModel):
    preset: list[Example]


class _Glossary(BaseModel):
    terms: dict[str, str]


def lesson_names() -> list[str]:
    """Editors and macOS leave files of their own beside a lesson, which start with . or ~."""
    return sorted(path.stem for path in LESSONS.glob("[!.~]*.toml") if path.is_file())


def lesson_called(typed: str) -> str | None:
    return next((name for name in lesson_names() if name.lower() == typed.strip().lower()), None)


def lesson(name: str) -> Lesson:
    return _load(LESSONS / f"{name}.toml", Lesson)


def presets(page: str) -> list[Example]:
    return [
        preset for preset in _load(ASSETS / "presets.toml", _Presets).preset if preset.page == page
    ]


def glossary() -> dict[str, str]:
    return _load(ASSETS / "glossary.toml", _Glossary).terms


def _load(path: Path, model: type[Model]) -> Model:
    """An edited file is read again at once, without a restart."""
    loaded: Model = _parse(path, path.stat().st_mtime_ns, model)
    return loaded


@lru_cache(maxsize=64)
def _parse(path: Path, _: int, model: type[BaseModel]) -> Any:
    try:
        entries = parsed(path.read_text("utf-8-sig"))
    except UnicodeDecodeError as error:
        raise ContentError(f"{path.name}: save this file as UTF-8") from error
    except ValueError as error:
        raise ContentError(f"{path.name}{error}") from error
    try:
        return model.model_validate(entries)
    except ValidationError as error:
        first = error.errors()[0]
        place = "".join(
            f" {part + 1}" if isinstance(part, int) else f", {part}" for part in first["loc"]
        )
        raise ContentError(
            f"{path.name}{place}: {first['msg'].removeprefix('Value error, ')}"
        ) from error
