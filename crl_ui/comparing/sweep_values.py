"""The values that a sweep tries for a setting: as typed, and by default."""

import re
from typing import Any

import numpy as np

from crl_core.configs.base import Config
from crl_core.configs.shared import typed_names
from crl_core.formatting import subscript
from crl_ui.state.url import literal, read_value, written

MOST_VALUES = 20
USUAL_VALUES = 5
LOG_SPACING_RATIO = 16  # a range whose ends differ by this factor is spaced geometrically


def can_vary(config: Config) -> list[str]:
    """The settings that a sweep can vary. Methods are chosen as its learners instead."""
    settings, values = config.settings(), dict(config)
    return [
        name
        for name, value in config.in_effect().items()
        if name not in {"seed", "view", "method"}
        and not settings[name].only_drawn
        and (
            settings[name].options
            or isinstance(value, bool)
            or (not isinstance(value, str) and settings[name].low < settings[name].limit(values))
        )
    ]


def typed_variables(config: Config, name: str) -> dict[int, str]:
    """A typed world's variables by their positions, if this setting picks one of them."""
    if not config.settings()[name].picks_variable:
        return {}
    return dict(enumerate(typed_names(getattr(config, "equations", "")), 1))


def value_labels(config: Config, name: str, values: tuple[Any, ...]) -> dict[Any, str]:
    """What a chart calls each of these values. Empty if they are ordinary numbers.

    >>> from crl_core import SupportsConfig
    >>> value_labels(SupportsConfig(), "target", (1, 2))
    {1: 'z₁', 2: 'z₂'}
    """
    setting = config.settings()[name]
    if setting.picks_variable:
        typed = typed_variables(config, name)
        if typed:
            return {value: typed.get(value, f"variable {value}") for value in values}
        return {value: subscript("z", value - 1) for value in values}
    if setting.options or isinstance(values[0], bool):
        return {value: setting.worded(value) for value in values}
    return {}


def usual_values(config: Config, name: str) -> tuple[Any, ...]:
    """All of a setting's options, or a few round numbers that span its range."""
    setting, value = config.settings()[name], getattr(config, name)
    if setting.options or isinstance(value, bool):
        return tuple(setting.options) or (False, True)
    low, high = setting.low, setting.limit(dict(config))
    spacing: Any = np.geomspace if 0 < LOG_SPACING_RATIO * low <= high else np.linspace
    few = isinstance(value, int) and high - low < 2 * USUAL_VALUES - 2
    spots = np.arange(low, high + 1) if few else spacing(low, high, USUAL_VALUES)
    rounded = (float(f"{round(spot / setting.step) * setting.step:.2g}") for spot in spots)
    return tuple(dict.fromkeys(type(value)(min(max(each, low), high)) for each in rounded))


def as_text(values: tuple[Any, ...]) -> str:
    return ", ".join(map(written, values))


def from_text(config: Config, name: str, text: str) -> tuple[Any, ...]:
    """Raises a ValueError, in Markdown, that names the first value that cannot be used.

    >>> from crl_core import IdentifyConfig
    >>> [from_text(IdentifyConfig(), "noise", text) for text in ("0,0.1", "[0,1; 0]", "0,1, 0")]
    [(0.0, 0.1), (0.0, 0.1), (0.0, 0.1)]
    >>> from_text(IdentifyConfig(), "degree", "1..3")
    (1, 2, 3)
    """
    setting, default = config.settings()[name], getattr(config, name)
    text = text.strip(" []()")[:2_000]
    if isinstance(default, int) and (
        ends := re.fullmatch(r"(\d{1,6}) ?(?:\.\.+|-|–|to) ?(\d{1,6})", text)
    ):
        parts = [*map(str, range(int(ends[1]), int(ends[2]) + 1)[: MOST_VALUES + 1])]
    else:
        spaced = re.search(r"[;\s]", text) and not setting.options
        parts = [
            part.strip()
            for part in re.split(r"[;\s]+|,\s+|,$" if spaced else "[,;]", text)
            if part.strip()
        ]
    values = [read_value(part, setting, default) for part in parts]
    # Some limits depend on the number of variables, which the sweep may vary too.
    widest = dict(config) | {
        each: other.high
        for each, other in config.settings().items()
        if each in {"latent_dim", "variables"}
    }
    for part, value in zip(parts, values, strict=True):
        if value is not None or setting.options:
            problem = setting.problem(value, widest)
        elif isinstance(default, float):
            problem = "must be a number"
        else:
            problem = "must be a whole number, written like 1000"
        if problem:
            raise ValueError(f"“{setting.label}” {problem}, so it cannot be {literal(part)}.")
    if not 1 <= len(set(values)) <= MOST_VALUES:
        raise ValueError(f"Give 1 to {MOST_VALUES} values for “{setting.label}”.")
    return tuple(dict.fromkeys(values) if setting.options else sorted(set(values)))
