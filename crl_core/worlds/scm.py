"""The built-in structural causal models (SCMs) of the latents. `SCM_TYPES` lists them."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from crl_core.data.arrays import Array, Rng

DIGITS = 3  # random weights are rounded, so that the printed equations are the exact ones


def latent_names(count: int) -> list[str]:
    return [f"z{index + 1}" for index in range(count)]


def non_descendants(adjacency: Array, node: int) -> list[int]:
    """The nodes that no directed path from `node` reaches."""
    steps = np.eye(len(adjacency)) + adjacency
    return np.flatnonzero(np.linalg.matrix_power(steps, len(steps))[node] == 0).tolist()


def random_dag(nodes: int, edges_per_node: float, rng: Rng) -> Array:
    chance = 2 * edges_per_node / (nodes - 1)
    return np.triu(rng.random((nodes, nodes)) < chance, 1)


def linear_gaussian(adjacency: Array, names: Sequence[str], rng: Rng) -> list[str]:
    """The right-hand sides, with weights ±U(0.25, 1)."""
    weights = rng.uniform(0.25, 1, adjacency.shape) * rng.choice([-1, 1], adjacency.shape)

    def formula(child: int) -> str:
        parents = np.flatnonzero(adjacency[:, child]).tolist()
        terms = [f"{weights[parent, child]:.{DIGITS}f}*{names[parent]}" for parent in parents]
        return " + ".join([*terms, f"normal(0, {0.4 if terms else 1})"]).replace("+ -", "- ")

    return [formula(child) for child in range(len(names))]


def _uniform(z: list[str], _: Rng) -> list[str]:
    return ["uniform(-5, 5)"] * len(z)


def _correlated(z: list[str], _: Rng) -> list[str]:
    follower = "where(bernoulli(0.9) == ({} > 0), 1, -1) * uniform(0, 3)"
    return [follower.format(z[i - 1]) if i % 2 else "uniform(-5, 5)" for i in range(len(z))]


def _mixture(z: list[str], _: Rng) -> list[str]:
    return ["normal(_wide, 1 + _wide)"] * len(z)


def _linear(edges_per_node: float) -> Callable[[list[str], Rng], list[str]]:
    return lambda z, rng: linear_gaussian(random_dag(len(z), edges_per_node, rng), z, rng)


def _curved(z: list[str], rng: Rng) -> list[str]:
    """A random tree. A child's upper bound is highest when its parent is in mid-range."""
    parents = [z[rng.integers(max(index, 1))] for index in range(len(z))]
    child = "uniform(-3, 4.5*cos(pi*{}/6)^2 - 1.5)"
    return ["uniform(-3, 3)", *map(child.format, parents[1:])]


def _additive(z: list[str], _: Rng) -> list[str]:
    return ["uniform(-2, 2)", *(f"{parent} + uniform(-2, 2)" for parent in z[:-1])]


@dataclass(frozen=True)
class ScmType:
    label: str
    formulas: Callable[[list[str], Rng], list[str]]  # the latents' names → their right-hand sides
    reach: Callable[[int], float] | None = None  # latent i lies within ± this; None if unbounded
    support_flaw: str = ""  # see `Traits.support_flaw`
    hidden: str = ""  # the equations of hidden variables
    linear: bool = True  # whether each latent is a weighted sum of others and a noise of its own

    def equations(self, dim: int, rng: Rng, scale: float = 1.0) -> str:
        """Draw the equations of `dim` latents, each multiplied by `scale`."""
        names = latent_names(dim)
        formulas = self.formulas(names, rng)
        if scale != 1:
            shrunk = (re.sub(r"\bz\d+", rf"(\g<0>/{scale})", formula) for formula in formulas)
            formulas = [f"{scale}*({formula})" for formula in shrunk]
        lines = [f"{name} = {formula}" for name, formula in zip(names, formulas, strict=True)]
        return "\n".join([self.hidden, *lines]).strip()

    def anywhere(self, latent: int) -> str:
        """A formula that draws this latent uniformly over its range."""
        assert self.reach is not None
        return f"uniform(-{self.reach(latent)}, {self.reach(latent)})"


UNPROMISED = "The sides of the smallest box are still the latents, but that was not guaranteed."
_UNBOUNDED = "Gaussian latents have no bounded range"

SCM_TYPES = {
    "uniform": ScmType("Independent", _uniform, lambda _: 5),
    "correlated": ScmType("Correlated", _correlated, lambda i: 3 if i % 2 else 5, linear=False),
    "mixture": ScmType(
        "Gaussian mixture", _mixture, None, _UNBOUNDED, "_wide = bernoulli(0.5)", linear=False
    ),
    "sparse": ScmType("Linear, few arrows", _linear(0.5), None, _UNBOUNDED),
    "dense": ScmType("Linear, many arrows", _linear(1.0), None, _UNBOUNDED),
    "curved": ScmType(
        "Cause limits its effect",
        _curved,
        lambda _: 3,
        "the range of each effect depends on its cause",
        linear=False,
    ),
    "additive": ScmType(
        "Cause plus noise",
        _additive,
        lambda i: 2 * (i + 1),
        "the range of each effect moves with its cause",
    ),
}
