"""Two variables with A → B, before and after a change."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy.interpolate import BSpline, make_interp_spline

from crl_core.data.arrays import Array, Rng

TARGETS = ("cause", "effect", "mechanism", "none")


@dataclass(frozen=True)
class CategoricalPair:
    """One world per episode."""

    cause: Array  # (episodes, N): P(A)
    mechanism: Array  # (episodes, N, N): P(B | A)

    @classmethod
    def draw(cls, categories: int, episodes: int, rng: Rng) -> Self:
        tables = rng.dirichlet(np.ones(categories), (episodes, categories + 1))
        return cls(tables[:, 0], tables[:, 1:])

    @property
    def joint(self) -> Array:
        return np.asarray(self.cause[:, :, None] * self.mechanism)

    def repeated(self, times: int) -> Self:
        return type(self)(self.cause.repeat(times, axis=0), self.mechanism.repeat(times, axis=0))

    def changed(self, target: str, rng: Rng) -> Self:
        episodes, categories = self.cause.shape
        fresh = self.draw(categories, episodes, rng)
        return {
            "cause": replace(self, cause=fresh.cause),
            "effect": replace(self, mechanism=fresh.cause[:, None].repeat(categories, axis=1)),
            "mechanism": replace(self, mechanism=fresh.mechanism),
            "none": self,
        }[target]


def count_pairs(joint: Array, examples: int, rng: Rng) -> Array:
    """`(episodes, N, N)` counts of a batch drawn from each joint."""
    return rng.multinomial(examples, joint.reshape(len(joint), -1)).reshape(joint.shape)


@dataclass(frozen=True)
class SplinePair:
    """A ~ N(0, 2²) and B = f(A) + N(0, 1), where f is a random spline through 8 knots."""

    spline: BSpline

    @classmethod
    def draw(cls, rng: Rng) -> Self:
        return cls(make_interp_spline(np.linspace(-8, 8, 8), rng.uniform(-8, 8, 8), k=2))

    def sample(self, rows: int, rng: Rng, mean: float = 0.0) -> Array:
        cause = rng.normal(mean, 2, rows)
        return np.column_stack([cause, self.spline(cause) + rng.standard_normal(rows)])

    def episode(self, target: str, rows: int, rng: Rng) -> Array:
        shift = rng.uniform(-4, 4)
        world = self.draw(rng) if target == "mechanism" else self
        pair = world.sample(rows, rng, shift if target == "cause" else 0.0)
        if target == "effect":
            pair[:, 1] = rng.normal(shift, 2, rows)
        return pair

    def episodes(self, target: str, count: int, rows: int, rng: Rng) -> Array:
        return np.stack([self.episode(target, rows, rng) for _ in range(count)])
