"""Measures a typed world on a trial sample: its scales, linearity, and what interventions do."""

from collections.abc import Mapping
from dataclasses import dataclass
from enum import IntEnum
from functools import cache, cached_property, lru_cache, partial
from math import floor, log10, sqrt

import numpy as np

from crl_core.data.arrays import Array, Rng, random_stream, standardise
from crl_core.equations.equation import Call, Equation, Formula, Values, is_hidden, mistake
from crl_core.equations.parser import parse
from crl_core.worlds.world import World, are_categories

ROWS = 2_000  # enough to measure a standard deviation to about 2%
KINDS = ("do", "perfect", "soft")
# Variances square the values, and floats end at 1e±308. The rest is room for the tails of a sample.
SMALLEST = 1e-120
LARGEST = 1e120
ROUNDING = 2 * np.finfo(float).eps  # values that differ by no more than this share are the same
RANK_TOLERANCE = 1e-8  # a smaller singular value of standardised rows is rounding error
SAME_MOMENTS = 0.02  # about the standard error of a standardised mean of ROWS rows


class _Kind(IntEnum):
    """How a term depends on the variables, from the simplest way to the most general."""

    NUMBER, NOISE, LINEAR, NONLINEAR = range(4)


_MEAN_AT = {"normal": 0, "laplace": 0, "student_t": 1}  # which argument of a noise is its mean


def is_linear(formula: Formula) -> bool:
    """Whether the formula is a weighted sum of variables, plus noise that does not depend on them.

    >>> from crl_core.equations.parser import parse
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
    return stack[0] != _Kind.NONLINEAR


def _kind(call: Call, operands: list[_Kind]) -> _Kind:
    most = max([_Kind.NOISE if call.noisy else _Kind.NUMBER, *operands])
    varying = [place for place, kind in enumerate(operands) if kind != _Kind.NUMBER]
    stays_linear = (
        call.name in {"Add", "Sub", "USub", "UAdd"}
        or (call.name == "Mult" and len(varying) == 1)
        or (call.name == "Div" and varying == [0])
        or varying == [_MEAN_AT.get(call.name)]
    )
    return most if most <= _Kind.NOISE or stays_linear else _Kind.NONLINEAR


@dataclass(frozen=True)
class InterventionEffect:
    """What one intervention does. Variables are given by their indices."""

    text: str
    targets: list[int]  # the visible variables whose equations it replaces
    pinned: list[int]  # all the variables that become constant, which can include effects
    cut: bool  # whether its targets no longer depend on any variable
    full_rank: bool = True  # whether no weighted sum of the variables that still vary is constant
    changes_nothing: bool = False  # whether it leaves every mean and covariance as it was
    distance: float = 0.0  # how many standard deviations from its mean it takes any variable

    @property
    def main(self) -> int:
        """The first constant target, or else the first constant variable, or the first target."""
        constant_targets = [each for each in self.targets if each in self.pinned]
        return (constant_targets or self.pinned or self.targets)[0]


class TrialSample:
    """A sample of a typed world, from which interventions of a fitting size are written."""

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
        """Sample under an intervention that was typed on this line, and say what it does."""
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
        distance = float(abs(self._z_scores(drawn.latents)).max())
        varying = standardise(drawn.latents[:, varies].astype(float))[0]
        # One row that is ROWS standard deviations out moves a mean by one, and could overflow.
        idle = distance < ROWS and np.allclose(
            self._moments(drawn.latents), self._moments(self._rows), atol=SAME_MOMENTS
        )
        return InterventionEffect(
            text="; ".join(equation.text for equation in replaced),
            targets=[self.names.index(name) for name in drawn.targets if not is_hidden(name)],
            pinned=np.flatnonzero(~varies).tolist(),
            cut=not any(equation.parents for equation in replaced),
            full_rank=not varies.any()
            or np.linalg.matrix_rank(varying, RANK_TOLERANCE) == varies.sum(),
            changes_nothing=idle,
            distance=distance,
        )

    def _z_scores(self, rows: Array) -> Array:
        return np.asarray((rows - self._rows.mean(axis=0)) / self._rows.std(axis=0))

    def _moments(self, rows: Array) -> Array:
        scores = self._z_scores(rows)
        return np.vstack([scores.mean(axis=0), np.cov(scores.T)])

    def categories(self, name: str) -> list[int]:
        """The variable's values if they are a few whole numbers, and otherwise an empty list."""
        values = np.unique(self._column(name))
        return values.astype(int).tolist() if are_categories(values[:, None]) else []

    @cached_property
    def counts(self) -> list[str]:
        """The variables that are Poisson or binomial draws. Interventions keep them counts."""
        last_steps = {
            each.name: each.mechanism.steps[-1]
            for each in self.equations
            if isinstance(each.mechanism, Formula) and not is_hidden(each.name)
        }
        calls = {name: step.name for name, step in last_steps.items() if isinstance(step, Call)}
        return [name for name, call in calls.items() if call in {"poisson", "binomial"}]

    def spread(self, name: str, times: float = 1) -> str:
        """This many of the variable's standard deviations, as text."""
        return self._rounded(name, times * self._column(name).std())

    def value(self, name: str, deviations: float) -> str:
        """The value this many standard deviations above the mean, or the nearest category."""
        value = self._column(name).mean() + deviations * self._column(name).std()
        if categories := self.categories(name):
            return str(min(categories, key=lambda category: abs(category - value)))
        if name in self.counts:
            return str(max(0, round(value)))
        return self._rounded(name, value)

    def _rounded(self, name: str, value: float) -> str:
        """The value, rounded to two significant digits of the variable's standard deviation."""
        digits = 1 - floor(log10(self._column(name).std()))
        return f"{round(value, digits):z.12g}"

    def anywhere(self, name: str) -> str:
        """A formula that draws the variable uniformly over its range."""
        if categories := self.categories(name):
            return f"choice({', '.join(map(str, categories))})"
        low, high = self._column(name)[[0, -1]]
        if name in self.counts:
            return f"floor(uniform({low:.0f}, {high + 1:.0f}))"
        return f"uniform({self._rounded(name, low)}, {self._rounded(name, high)})"

    def intervention(self, kind: str, name: str, deviations: float = 1, size: float = 1) -> str:
        """Write an intervention of one of `KINDS`. `size` scales the noise of a perfect one."""
        value, categories = self.value(name, deviations), self.categories(name)
        if kind == "do":
            return f"{name} = {value}"
        discrete = bool(categories) or name in self.counts
        if kind == "perfect":
            spread = f"normal({value}, {self.spread(name, size / 2)})"
            return f"{name} = {self.anywhere(name) if discrete else spread}"
        if discrete:
            return f"{name} = where(bernoulli(0.5), {value}, {name})"
        return f"{name} = {name} + {self.spread(name, deviations)}".replace("+ -", "- ")

    def bounded_perfect(self, name: str) -> str:
        """A perfect intervention of the usual mean and variance, but within sharp edges."""
        if self.categories(name) or name in self.counts:
            return self.intervention("perfect", name)
        reach = sqrt(3) / 2  # a uniform draw within ± this has a standard deviation of 1/2
        return f"{name} = uniform({self.value(name, 1 - reach)}, {self.value(name, 1 + reach)})"

    def random_change(self, rng: Rng, count: int = 1) -> list[Equation]:
        """Cut each target from its parents, and draw it from its usual values, reweighted."""
        changes = []
        for place in rng.choice(len(self.names), count, replace=False):
            name, centre = self.names[place], rng.uniform(0.15, 0.85)
            redraw = partial(_reweighted, self._sorted[place], centre)
            changes.append(Equation(name, f"{name} ~ P({name})", (), redraw))
        return changes

    @cached_property
    def noiseless(self) -> list[str]:
        """The variables that are a deterministic function of other visible ones."""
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


def _reweighted(values: Array, centre: float, _: Values, rows: int, rng: Rng) -> Array:
    """Draw from the sorted `values`, mostly near the quantile `centre`."""
    shares = rng.beta(4 * centre, 4 * (1 - centre), rows)
    return np.asarray(values[(shares * (len(values) - 1)).round().astype(int)])


def trial_sample(equations: str) -> TrialSample:
    """The cached trial sample of a world. Raises a ValueError if the equations have a mistake."""
    return _or_raise(_sample_or_error(equations))


def intervention_effects(equations: str, lines: Mapping[int, str]) -> list[InterventionEffect]:
    """What each intervention does, given by the number of its line. Raises on a mistake."""
    return list(_or_raise(_effects_or_error(equations, tuple(lines.items()))))


# Every run of a sweep asks about the same texts, and sampling long equations is slow. So the
# answers are cached, and a mistake is cached as its message.
@lru_cache(maxsize=32)
def _sample_or_error(equations: str) -> TrialSample | str:
    try:
        return TrialSample(equations)
    except ValueError as error:
        return str(error)


@lru_cache(maxsize=256)
def _effects_or_error(
    equations: str, lines: tuple[tuple[int, str], ...]
) -> list[InterventionEffect] | str:
    try:
        return [trial_sample(equations).change(text, number) for number, text in lines]
    except ValueError as error:
        return str(error)


def _or_raise[T](answer: T | str) -> T:
    if isinstance(answer, str):
        raise ValueError(answer)
    return answer
