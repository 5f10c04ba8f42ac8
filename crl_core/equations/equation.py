"""One equation, how it is computed, and the order in which a set of them is computed."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from crl_core.data.arrays import Array, Rng
from crl_core.equations.functions import REQUIREMENTS, Function

Values = Mapping[str, Array]
Mechanism = Callable[[Values, int, Rng], Array]  # (variables so far, rows, rng) → a column

QUOTED_CHARACTERS = 200  # an error quotes no more of a line, so that its cause stays in view


class ParseError(Exception):
    """A mistake in a typed line. Its message is shown under that line."""


class Call(NamedTuple):
    function: Function
    arguments: int
    name: str  # the function's name, or the name of the operator's class in `ast`
    noisy: bool = False


@dataclass(frozen=True)
class Formula:
    """A typed right-hand side in postfix order: numbers, variables, and calls on those before."""

    steps: tuple[np.float64 | str | Call, ...]

    def __call__(self, values: Values, rows: int, rng: Rng) -> Array:
        *_, (_, result) = self._trace(values, rows, rng, every=False)
        return result if np.ndim(result) else np.full(rows, result)

    def explain_not_finite(self, values: Values, rows: int, rng: Rng) -> str:
        """The requirement broken by the first call that gives NaN or infinity, if any does."""
        calls = self._trace(values, rows, rng, every=True)
        failed = next((step for step, result in calls if not np.isfinite(result).all()), None)
        if not isinstance(failed, Call):
            return ""
        return REQUIREMENTS.get(
            getattr(failed.function, "func", failed.function), "a value became too large"
        )

    def _trace(self, values: Values, rows: int, rng: Rng, every: bool) -> Iterator[tuple[Any, Any]]:
        """Yield each step with its value if `every` is set, and lastly the formula's value."""
        stack: list[Any] = []
        for step in self.steps:
            if isinstance(step, Call):
                first = len(stack) - step.arguments
                source = (rng, rows) if step.noisy else ()
                stack[first:] = [step.function(*source, *stack[first:])]
            else:
                stack.append(values[step] if isinstance(step, str) else step)
            if every:
                yield step, stack[-1]
        yield None, stack[-1]


@dataclass(frozen=True)
class Equation:
    name: str
    text: str  # the whole equation, as it is shown
    parents: tuple[str, ...]
    mechanism: Mechanism
    noisy: bool = True
    place: str = "Equation"  # where it was typed

    def mistake(self, what: str) -> ValueError:
        return mistake(self.place, self.text, what)


def normal_equation(name: str, mean: float, sd: float) -> Equation:
    """For the thousands of random changes in a run, which are not worth parsing one by one."""
    return Equation(name, f"{name} = normal({mean}, {sd})", (), partial(_normal, mean, sd))


def _normal(mean: float, sd: float, _: Values, rows: int, rng: Rng) -> Array:
    return rng.normal(mean, sd, rows)


def mistake(place: str, text: str, what: str) -> ValueError:
    """An error that quotes the typed line, and then says what is wrong with it."""
    if len(text) > QUOTED_CHARACTERS:
        text = f"{text[:QUOTED_CHARACTERS]}…"
    return ValueError(f"{place}: {text}\n{what}")


def is_hidden(name: str) -> bool:
    return name.startswith("_")


def causal_order(
    parents: Mapping[str, tuple[str, ...]], equations: Mapping[str, Equation]
) -> list[str]:
    """Parents before children, and otherwise as written. A cycle's error quotes `equations`."""
    placed: dict[str, None] = {}

    def place(name: str, descendants: tuple[str, ...]) -> None:
        if name in descendants:
            cycle = [name, *reversed(descendants[descendants.index(name) :])]
            raise equations[name].mistake(
                f"The equations form the cycle {' → '.join(cycle)}. A variable cannot cause itself."
            )
        if name not in placed:
            for parent in parents[name]:
                place(parent, (*descendants, name))
            placed[name] = None

    for name in parents:
        place(name, ())
    return list(placed)
