"""The settings of a page that can run the user's own world."""

from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache
from typing import Annotated, Any

from crl_core.configs.base import Config, Setting, Values
from crl_core.worlds.equations import is_hidden
from crl_core.worlds.parser import MAX_CHARACTERS, parse

PAGE_CHARACTERS, PAGE_CONDITIONS = 4_000, 30


def _world_is_on_show(config: Any) -> bool:
    return getattr(config, "view", None) not in {"draw", "bend"}


def _one_run(config: Any) -> bool:
    return bool(config.own and getattr(config, "view", None) not in {"approximation", "estimator"})


class WorldConfig(Config):
    equations: Annotated[
        str,
        Setting(
            "Equations",
            "Your own world, with one equation for each variable.",
            high=PAGE_CHARACTERS,
            limits=(0, MAX_CHARACTERS),
            applies=_world_is_on_show,
        ),
    ] = ""
    conditions: Annotated[
        str,
        Setting(
            "Interventions",
            "One on each line, with ; between the equations of one. Empty for the page's own.",
            high=PAGE_CHARACTERS // 2,
            limits=(0, MAX_CHARACTERS),
            applies=_one_run,
        ),
    ] = ""

    @property
    def own(self) -> bool:
        return bool(self.equations.strip()) and _world_is_on_show(self)

    @property
    def own_lines(self) -> dict[int, str]:
        """The user's own interventions, by the number of their line."""
        return typed_lines(self.conditions) if _one_run(self) else {}


def typed_names(equations: str) -> list[str]:
    """Of the visible variables. None if the text has a mistake, which the experiment will name."""
    return list(_visible_names(equations))


@lru_cache(maxsize=256)  # `parse` remembers no mistake, and every config asks many times
def _visible_names(equations: str) -> tuple[str, ...]:
    with suppress(ValueError):
        return tuple(each.name for each in parse(equations) if not is_hidden(each.name))
    return ()


def typed_lines(text: str) -> dict[int, str]:
    lines = enumerate(text.splitlines(), 1)
    return {number: line for number, line in lines if line.partition("#")[0].strip(" \t;")}


def built_in(config: WorldConfig) -> bool:
    return not config.own and _world_is_on_show(config)


def usual_changes(config: WorldConfig) -> bool:
    return not config.own_lines


def counter(setting: str) -> Callable[[Values], int]:
    """Counts the world's variables. Those of a built-in world are in this setting."""

    def count(values: Values) -> int:
        visible = len(typed_names(values["equations"]))
        return max(visible, 2) if visible else int(values[setting])

    return count
