"""Everything that an equation may call. An impossible argument gives NaN, which a world reports."""

from collections.abc import Callable
from functools import partial, reduce
from typing import Any

import numpy as np
from scipy.special import expit

from crl_core.data.arrays import Array, Rng

Value = Array | np.float64
Function = Callable[..., Any]

MAX_COUNT = 1e15  # a float holds every whole number up to about nine times this


def _nan_unless(possible: Any, values: Any) -> Array:
    return np.asarray(values if np.all(possible) else np.where(possible, values, np.nan))


def uniform(rng: Rng, rows: int, low: Value, high: Value) -> Array:
    return _nan_unless(low <= high, low + (high - low) * rng.random(rows))


def normal(rng: Rng, rows: int, mean: Value, sd: Value) -> Array:
    return _nan_unless(sd >= 0, mean + sd * rng.standard_normal(rows))


def laplace(rng: Rng, rows: int, mean: Value, scale: Value) -> Array:
    return _nan_unless(scale >= 0, mean + scale * rng.laplace(size=rows))


def student_t(rng: Rng, rows: int, df: Value, mean: Value, scale: Value) -> Array:
    possible = (df > 0) & (scale >= 0)
    return _nan_unless(possible, mean + scale * rng.standard_t(np.where(df > 0, df, 1), rows))


def bernoulli(rng: Rng, rows: int, p: Value) -> Array:
    return _nan_unless((p >= 0) & (p <= 1), (rng.random(rows) < p).astype(float))


def poisson(rng: Rng, rows: int, rate: Value) -> Array:
    possible = (rate >= 0) & (rate <= MAX_COUNT)
    counts = _offshoot(rng).poisson(np.where(possible, rate, 0), rows)
    return _nan_unless(possible, counts.astype(float))


def binomial(rng: Rng, rows: int, n: Value, p: Value) -> Array:
    possible = (n >= 0) & (n <= MAX_COUNT) & (n == np.floor(n)) & (p >= 0) & (p <= 1)
    trials = np.where(possible, n, 0).astype(np.int64)
    counts = _offshoot(rng).binomial(trials, np.where(possible, p, 0), rows)
    return _nan_unless(possible, counts.astype(float))


def _offshoot(rng: Rng) -> Rng:
    """A generator for counts, which use more or fewer random numbers as their arguments change.

    Drawn from `rng` itself, they would let an intervention change the noise of later variables.
    """
    return np.random.default_rng(rng.integers(2**63))


def choice(rng: Rng, rows: int, *values_then_weights: Value) -> Array:
    count = len(values_then_weights) // 2
    values, weights = values_then_weights[:count], values_then_weights[count:]
    left, chosen = rng.random(rows) * sum(weights), np.full(rows, np.nan)
    for value, weight in zip(values, weights, strict=True):
        chosen = np.where((left >= 0) & (left < weight), value, chosen)
        left = left - weight
    return _nan_unless(reduce(np.minimum, weights) >= 0, chosen)


def table(weights: Array, rng: Rng, rows: int, *parents: Value) -> Array:
    """A category from 0 up, drawn by the weights at `weights[first parent][second parent]…`."""
    possible, places = np.ones(rows, bool), []
    for parent, size in zip(parents, weights.shape, strict=False):
        possible &= (parent >= 0) & (parent < size) & (parent == np.floor(parent))
        places.append(np.where(possible, parent, 0).astype(int))
    totals = weights.cumsum(axis=-1)[tuple(places)]
    drawn = (rng.random((rows, 1)) * totals[..., -1:] > totals[..., :-1]).sum(axis=1)
    return _nan_unless(possible, drawn.astype(float))


def logical(test: Function, *values: Value) -> Array:
    """1 or 0. A test must not turn NaN into a plain “no”, or the mistake would go unseen."""
    undefined = reduce(np.logical_or, [np.isnan(np.asarray(value)) for value in values])
    return np.asarray(np.where(undefined, np.nan, test(*values)))


def compare(tests: tuple[Function, ...], *values: Value) -> Array:
    """A chain such as 0 < a <= 1."""
    steps = zip(tests, values, values[1:], strict=False)
    return np.asarray(reduce(np.multiply, (logical(*step) for step in steps)))


def where(condition: Value, yes: Value, no: Value) -> Array:
    return _nan_unless(~np.isnan(condition), np.where(condition != 0, yes, no))


def fold(function: Function, *values: Value) -> Array:
    return np.asarray(reduce(function, values))


REQUIRED = None
Parameters = dict[str, float | None]  # each parameter's default

NOISES: dict[str, tuple[Function, Parameters]] = {
    "uniform": (uniform, {"low": REQUIRED, "high": REQUIRED}),
    "normal": (normal, {"mean": 0, "sd": 1}),
    "laplace": (laplace, {"mean": 0, "scale": 1}),
    "student_t": (student_t, {"df": REQUIRED, "mean": 0, "scale": 1}),
    "bernoulli": (bernoulli, {"p": 0.5}),
    "poisson": (poisson, {"rate": REQUIRED}),
    "binomial": (binomial, {"n": REQUIRED, "p": REQUIRED}),
}
_UNARY: dict[str, Function] = {
    name: getattr(np, name)
    for name in "abs sqrt exp log log10 log2 log1p sin cos tan arctan sinh cosh tanh".split()  # noqa: SIM905
} | {
    "sign": np.sign,
    "floor": np.floor,
    "ceil": np.ceil,
    "round": np.rint,
    "sigmoid": expit,
    "relu": partial(np.maximum, 0.0),
    "softplus": partial(np.logaddexp, 0.0),
}
FUNCTIONS: dict[str, tuple[Function, Parameters]] = {
    **{name: (function, {"x": REQUIRED}) for name, function in _UNARY.items()},
    "where": (where, dict.fromkeys(("condition", "yes", "no"), REQUIRED)),
    "clip": (np.clip, dict.fromkeys(("x", "low", "high"), REQUIRED)),
}
FOLDS: dict[str, Function] = {"min": partial(fold, np.minimum), "max": partial(fold, np.maximum)}
NAMES = [*NOISES, "choice", "table", *FUNCTIONS, *FOLDS]

# The names in textbooks and other libraries, for suggestions in error messages.
OTHER_NAMES = {
    **dict.fromkeys(("n", "gauss", "gaussian", "rnorm", "randn"), "normal"),
    **dict.fromkeys(("u", "runif", "rand", "random"), "uniform"),
    **dict.fromkeys(("t", "student", "standard_t"), "student_t"),
    **dict.fromkeys(("logistic", "expit"), "sigmoid"),
    **dict.fromkeys(("pois", "rpois"), "poisson"),
    **dict.fromkeys(("binom", "rbinom"), "binomial"),
    "categorical": "choice",
    "ifelse": "where",
    "ln": "log",
}

# What each function requires of its arguments, to explain a value that is not finite.
REQUIREMENTS: dict[Function, str] = {
    uniform: "uniform needs low ≤ high",
    normal: "normal needs sd ≥ 0",
    laplace: "laplace needs scale ≥ 0",
    student_t: "student_t needs df > 0 and scale ≥ 0",
    bernoulli: "bernoulli needs 0 ≤ p ≤ 1",
    poisson: f"poisson needs 0 ≤ rate ≤ {MAX_COUNT:.0e}",
    binomial: f"binomial needs a whole number n from 0 to {MAX_COUNT:.0e}, and 0 ≤ p ≤ 1",
    choice: "choice needs weights ≥ 0, and not all 0",
    table: "table needs each cause to be a whole number from 0, with a list for that value",
    np.sqrt: "sqrt needs a value ≥ 0",
    np.log1p: "log1p needs a value > −1",
    np.power: "a power became too large, or took a root of a negative value",
    **dict.fromkeys((np.log, np.log10, np.log2), "a logarithm needs a value > 0"),
    **dict.fromkeys((np.divide, np.mod), "a divisor must not be 0"),
}
