"""Measures a typed world on a trial sample: its scales, linearity, and what interventions do."""

from collections.abc import Mapping
from dataclasses import dataclass
from enum import IntEnum
from functools import cache, cached_property, lru_cache, partial
from math import floor, log10

import numpy as np

from crl_core.data.arrays import Array, Rng, random_stream, standardise
from crl_core.worlds.equations.equation import Call, Equation, Formula, Values, is_hidden, mistake
from crl_core.worlds.equations.parser import parse
from crl_core.worlds.world import MAX_CATEGORIES, World

ROWS = 2_000
KINDS = ("do", "perfect", "soft")
# Variances square the values, and floats end at 1e±308. The rest is room for the tails of a sample.
SMALLEST, LARGEST = 1e-120, 1e120
ROUNDING = 2 * np.finfo(float).eps  # values that differ by no more than this share are the same


class _Kind(IntEnum):
    NUMBER, NOISE, LINEAR, CURVED = range(4)


_MEAN_AT = {"normal": 0, "laplace": 0, "student_t": 1}


def is_linear(formula: Formula) -> bool:
    """
    >>> from crl_core.worlds.parser import parse
    >>> lines = "a = normal(2*x, 1)/3; b = x*normal(); c = x + uniform(0, 1)^2; d = x^2"
    >>> [is_linear(equation.mechanism) for equation in parse(lines)]
    [True, False, True, False]
    """
    stack: list[_Kind] = []
    for step in formula.steps:
        if isinstance(step, Call):
            first = len(stack) - step.arguments
            stack[first:] = [_kind(step, stack[first:])]
        else:
            stack.append(_Kind.LINEAR if isinstance(step, str) else _Kind.NUMBER)
    return stack[0] != _Kind.CURVED


def _kind(call: Call, operands: list[_Kind]) -> _Kind:
    most = max([_Kind.NOISE if call.noisy else _Kind.NUMBER, *operands])
    varying = [place for place, kind in enumerate(operands) if kind != _Kind.NUMBER]
    stays_linear = (
        call.name in {"Add", "Sub", "USub", "UAdd"}
        or (call.name == "Mult" and len(varying) == 1)
        or (call.name == "Div" and varying == [0])
        or varying == [_MEAN_AT.get(call.name)]
    )
    return most if most <= _Kind.NOISE or stays_linear else _Kind.CURVED


@dataclass(frozen=True)
class InterventionEffect:
    """One intervention. Variables go by their places."""

    text: str
    targets: list[int]  # the visible variables whose equations it replaces
    pinned: list[int]  # all those that stop varying, which can include their effects
    cut: bool  # whether its targets no longer depend on any variable
    fills: bool = True  # whether no weighted sum of the variables that still vary is constant
    idle: bool = False  # whether it leaves every mean and covariance as it was
    distance: float = 0.0  # how many standard deviations from its mean it takes any variable

    @property
    def main(self) -> int:
        """The first target that is pinned, or else the first of any kind."""
        return [
            *(each for each in self.targets if each in self.pinned),
            *self.pinned,
            *self.targets,
        ][0]


class TrialSample:
    def __init__(self, equations: str) -> None:
        self.world = World(equations)
        self.equations, self.names = parse(equations), self.world.names
        self._rows = self.world.draw(ROWS, random_stream(0)).latents
        self._sorted = np.sort(self._rows, axis=0).T
        for equation in self.equations:
            if not is_hidden(equation.name):
                _check_range(equation, self._column(equation.name))

    def _column(self, name: str) -> Array:
        return np.asarray(self._sorted[self.names.index(name)])

    def change(self, text: str, line: int = 1) -> InterventionEffect:
        # The blank lines make a mistake name the line that it is on.
        drawn = self.world.draw(ROWS, random_stream(0), "\n" * (line - 1) + text)
        replaced, sizes = parse(text), abs(drawn.latents).max(axis=0)
        if sizes.max() > LARGEST:
            raise mistake(
                f"Intervention, line {line}",
                text,
                f"It takes {self.names[sizes.argmax()]} to {sizes.max():.0e}, and the limit is "
                f"{LARGEST:.0e}. Choose a milder intervention.",
            )
        varies = np.ptp(drawn.latents, axis=0) > 0
        distance = float(abs(self._scores(drawn.latents)).max())
        free = standardise(drawn.latents[:, varies].astype(float))[0]
        return InterventionEffect(
            "; ".join(equation.text for equation in replaced),
            [self.names.index(name) for name in drawn.targets if not is_hidden(name)],
            np.flatnonzero(~varies).tolist(),
            not any(equation.parents for equation in replaced),
            not varies.any() or np.linalg.matrix_rank(free, 1e-8) == varies.sum(),
            distance < ROWS  # one row that far out would move a mean by a standard deviation
            and np.allclose(self._moments(drawn.latents), self._moments(self._rows), atol=0.02),
            distance,
        )

    def _scores(self, rows: Array) -> Array:
        return np.asarray((rows - self._rows.mean(axis=0)) / self._rows.std(axis=0))

    def _moments(self, rows: Array) -> Array:
        scores = self._scores(rows)
        return np.vstack([scores.mean(axis=0), np.cov(scores.T)])

    def categories(self, name: str) -> list[int]:
        """Its values, if they are a few whole numbers."""
        values = np.unique(self._column(name))
        few = len(values) <= MAX_CATEGORIES and not (values % 1).any() and abs(values).max() < 2**31
        return values.astype(int).tolist() if few else []

    def spread(self, name: str, times: float = 1) -> str:
        """So many standard deviations."""
        return self._written(name, times * self._column(name).std())

    def value(self, name: str, deviations: float) -> str:
        """So many standard deviations above its mean; for a category, the nearest one."""
        value = self._column(name).mean() + deviations * self._column(name).std()
        if categories := self.categories(name):
            return str(min(categories, key=lambda category: abs(category - value)))
        return self._written(name, value)

    def _written(self, name: str, value: float) -> str:
        digits = 1 - floor(log10(self._column(name).std()))
        return f"{round(value, digits):z.12g}"

    def anywhere(self, name: str) -> str:
        """A formula that draws it evenly over its range."""
        if categories := self.categories(name):
            return f"choice({', '.join(map(str, categories))})"
        low, high = self._column(name)[[0, -1]]
        return f"uniform({self._written(name, low)}, {self._written(name, high)})"

    def intervention(self, kind: str, name: str, deviations: float = 1, size: float = 1) -> str:
        """One of `KINDS`. `size` scales the spread that a perfect one leaves."""
        value, few = self.value(name, deviations), self.categories(name)
        if kind == "do":
            return f"{name} = {value}"
        if kind == "perfect":
            spread = f"normal({value}, {self.spread(name, size / 2)})"
            return f"{name} = {self.anywhere(name) if few else spread}"
        if few:
            return f"{name} = where(bernoulli(0.5), {value}, {name})"
        return f"{name} = {name} + {self.spread(name, deviations)}".replace("+ -", "- ")

    def random_change(self, rng: Rng, count: int = 1) -> list[Equation]:
        """Each target is cut from its parents, and drawn from a tilted copy of its usual values."""
        changes = []
        for place in rng.choice(len(self.names), count, replace=False):
            name, centre = self.names[place], rng.uniform(0.15, 0.85)
            redraw = partial(_tilted, self._sorted[place], centre)
            changes.append(Equation(name, f"{name} ~ P({name})", (), redraw))
        return changes

    @cached_property
    def noiseless(self) -> list[str]:
        """The variables that other visible ones give exactly."""
        named = {equation.name: equation for equation in self.equations}

        @cache
        def noisy(name: str) -> bool:
            own = named[name]
            return own.noisy or any(noisy(each) for each in own.parents if is_hidden(each))

        return [name for name in self.names if not noisy(name)]

    @cached_property
    def linear(self) -> bool:
        formulas = (equation.mechanism for equation in self.equations)
        return all(isinstance(each, Formula) and is_linear(each) for each in formulas)


def _check_range(equation: Equation, values: Array) -> None:
    if (size := abs(values).max()) > LARGEST:
        raise equation.mistake(
            f"Its values reach {size:.0e}, and the limit is {LARGEST:.0e}. Use larger units, or "
            "take its logarithm."
        )
    if (width := np.ptp(values)) <= ROUNDING * size:
        raise equation.mistake(
            "It has the same value in every row. Add noise, such as + normal(0, 1), or "
            f"call it _{equation.name} if it is a constant for other lines to use."
        )
    if width < SMALLEST:
        raise equation.mistake(
            f"Its values differ by at most {width:.0e}, and they must differ by {SMALLEST:.0e}. "
            "Use smaller units, or take its logarithm."
        )


def _tilted(values: Array, centre: float, _: Values, rows: int, rng: Rng) -> Array:
    shares = rng.beta(4 * centre, 4 * (1 - centre), rows)
    return np.asarray(values[(shares * (len(values) - 1)).round().astype(int)])


def surveyed(equations: str) -> TrialSample:
    """Raises a ValueError if the equations have a mistake."""
    return _raised(_survey(equations))


def surveyed_changes(equations: str, lines: Mapping[int, str]) -> list[InterventionEffect]:
    """What each intervention does, given by the number of its line. Raises like `surveyed`."""
    return list(_raised(_changes(equations, tuple(lines.items()))))


# Every run of a sweep asks about the same texts, and sampling long equations is slow. So the
# answers are cached, and a mistake is cached as its message.
@lru_cache(maxsize=32)
def _survey(equations: str) -> TrialSample | str:
    try:
        return TrialSample(equations)
    except ValueError as error:
        return str(error)


@lru_cache(maxsize=256)
def _changes(equations: str, lines: tuple[tuple[int, str], ...]) -> list[InterventionEffect] | str:
    try:
        return [surveyed(equations).change(text, number) for number, text in lines]
    except ValueError as error:
        return str(error)


def _raised[T](answer: T | str) -> T:
    if isinstance(answer, str):
        raise ValueError(answer)
    return answer
