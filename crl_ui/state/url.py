"""Configs to query strings and back. A value that cannot be used falls back, with a note."""

import math
from collections.abc import Mapping
from contextlib import suppress
from functools import lru_cache
from typing import Any, cast

from crl_core.configs.base import Config, Setting, Values

# Parameters that are not an experiment's settings. FRAME lists those that any page can have.
PRESENTER = "presenter"
LESSON = "lesson"
STEP = "step"
REVEAL = "reveal"  # shows the step's result without asking for a prediction
ANSWERS = "answers"
IN_LESSON = (LESSON, STEP, REVEAL, ANSWERS)
STOPPED = "stopped"  # the step at which this run, and no later one, was stopped
EDIT = "edit"  # the world's editor is open
FRAME = (PRESENTER, *IN_LESSON, STOPPED, EDIT)
# Those that /compare adds to an experiment's settings.
TAB = "tab"
LEFT = "left"
RIGHT = "right"
COMPARED = (
    "experiment",
    "vary",
    "values",
    "vary2",
    "values2",
    "band",
    "learners",
    "seeds",
    "number",
    "chart",
    TAB,
    LEFT,
    RIGHT,
)
SWITCH = dict.fromkeys(("1", "true", "yes", "on"), True)
SWITCH |= dict.fromkeys(("0", "false", "no", "off"), False)
# A link or lesson may name an option by its label. These labels were used by earlier releases.
FORMER_LABELS = {
    "three views of one cloud": "shape",
    "what is identified": "blocks",
    "draw a support": "draw",
    "independent uniform": "uniform",
    "correlated uniform": "correlated",
    "curved supports": "curved",
    "additive bounded noise": "additive",
    "sparse linear scm": "sparse",
    "dense linear scm": "dense",
    "interventions": "do",
    "supports": "support",
    "sparse polynomial": "sparse",
    "sparse, one pure power": "one_power",
    "linear scm": "linear",
    "nonlinear scm": "nonlinear",
    "x₁": "x1",
    "y₁": "y1",
    "x₂": "x2",
    "y₂": "y2",
    "cause first": "chain",
    "jointly": "joint",
    "modules that may stay": "modules",
    "my own edges": "custom",
    "dags only": "dag",
    "free edges": "slides",
    "curved range": "curved",
    "do-interventions": "do",
    "perfect interventions": "perfect",
    "shape of the data": "support",
}
_KINDS = {int: "a whole number", float: "a number", bool: "true or false"}


def to_query(config: Config) -> dict[str, str]:
    """Every field but unused texts, defaults too, so that a link outlives a change of defaults."""
    fields = type(config).model_fields
    return {
        name: written(value) for name, value in config if not value == "" == fields[name].default
    }


def written(value: object) -> str:
    return value if isinstance(value, str) else str(value).lower().removesuffix(".0")


def from_query[C: Config](kind: type[C], query: Mapping[str, str]) -> tuple[C, list[str]]:
    """The nearest valid config, and a Markdown note for each value that had to change."""
    config, notes = _parsed(kind, tuple(query.items()))
    return cast("C", config), list(notes)


@lru_cache(maxsize=16)  # one run of a page reads its URL several times
def _parsed(kind: type[Config], query: tuple[tuple[str, str], ...]) -> tuple[Config, list[str]]:
    given = {name.strip().lower(): text.strip() for name, text in query}
    values: dict[str, Any] = {}
    notes = []
    for name, setting in kind.settings().items():
        default = values[name] = kind.default(name, values)
        if name not in given:
            continue
        value = read_value(given[name], setting, default)
        problem = setting.problem(value, values)
        if value is None:
            problem = problem if setting.options else f"must be {_KINDS[type(default)]}"
        elif problem is None:
            values[name] = value
            continue
        elif not isinstance(value, str):
            values[name] = _clamped(value, setting, values)
        notes.append(
            f"The link has `{name}` = {literal(given[name])}, but it {problem}. "
            f"Using {literal(written(values[name]))}."
        )
    unknown = sorted(set(given) - set(values) - set(FRAME))
    # Mail and chat programs add tracking parameters, which are nobody's mistake.
    if unknown := [name for name in unknown if not name.startswith(("utm_", "fbclid", "gclid"))]:
        notes.append(
            f"This page has no setting {', '.join(map(literal, unknown[:5]))}; ignoring it."
        )
    return kind(**values), notes


def read_value(text: str, setting: Setting, default: object) -> Any:
    """The value that `text` spells, in the type of `default`, or None."""
    if setting.options:
        spelled = text.lower()
        if FORMER_LABELS.get(spelled) in setting.options:
            return FORMER_LABELS[spelled]
        return next(
            (key for key, label in setting.options.items() if spelled in {key, label.lower()}), None
        )
    if isinstance(default, bool):
        return SWITCH.get(text.lower())
    if isinstance(default, str):
        return text
    with suppress(ValueError):
        if isinstance(default, float):
            number = float(text.replace(",", ".").replace("−", "-"))
            return number if math.isfinite(number) else None
        # 2.000 is two thousand in many countries, so only "2" and "2.0" are taken for two.
        return int(text.removesuffix(".0"))
    return None


def _clamped(value: float, setting: Setting, values: Values) -> float:
    return type(value)(min(max(value, setting.low), setting.limit(values)))


def literal(text: str, most: int = 40) -> str:
    """Markdown that shows a visitor's text as it is."""
    plain = " ".join(text.replace("`", "'").split()) or "(empty)"
    return f"`{plain[:most]}{'…' if len(plain) > most else ''}`"


def changed[C: Config](config: C, edits: Mapping[str, Any]) -> C:
    """The config with these edits.

    A setting whose default depends on an edited one takes its new default. A number that is now out
    of range moves to the nearest valid value.
    """
    before = dict(config)
    values: dict[str, Any] = {}
    for name, setting in config.settings().items():
        value = edits.get(name, before[name])
        if value == before[name] == config.default(name, before):
            value = config.default(name, values)
        elif setting.problem(value, values):
            value = before[name] if isinstance(value, str) else _clamped(value, setting, values)
        values[name] = value
    return type(config)(**values)
