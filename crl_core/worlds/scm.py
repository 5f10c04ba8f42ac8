"""Structural causal models of the latents. To add one, list its builder in `SCM_TYPES`."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from crl_core.data.arrays import Array, Rng

Mechanism = Callable[[int, Array, Rng], Array]


@dataclass(frozen=True)
class Do:
    """Pins a latent to one value."""

    target: int
    value: float


@dataclass(frozen=True)
class Redraw:
    """Draws a latent evenly over its range in a share of the rows: all of them if it is perfect.

    Below 1 the latent still depends on its parents, but its range no longer does.
    """

    target: int
    strength: float = 1.0


Intervention = Do | Redraw


@dataclass(frozen=True)
class SCM:
    adjacency: Array  # [i, j] means i → j; parents come before their children
    mechanism: Mechanism  # (node, latents so far, rng) → that node's column
    reach: float | Array = 3.0  # each latent lives in ± this; for Gaussians, most of it does

    def sample(self, rows: int, rng: Rng, intervention: Intervention | None = None) -> Array:
        """`(rows, latents)`. Equal generators give equal noise, with or without an intervention."""
        z = np.zeros((rows, len(self.adjacency)))
        chance, fresh = rng.random(rows), rng.uniform(-1, 1, rows)
        for node, reach in enumerate(np.broadcast_to(self.reach, len(self.adjacency))):
            z[:, node] = self.mechanism(node, z, rng)
            match intervention:
                case Do(target, value) if target == node:
                    z[:, node] = value
                case Redraw(target, strength) if target == node:
                    z[:, node] = np.where(chance < strength, reach * fresh, z[:, node])
        return z


def non_descendants(adjacency: Array, node: int) -> list[int]:
    steps = np.eye(len(adjacency)) + adjacency
    return np.flatnonzero(np.linalg.matrix_power(steps, len(steps))[node] == 0).tolist()


def random_dag(nodes: int, edges_per_node: float, rng: Rng) -> Array:
    chance = 2 * edges_per_node / (nodes - 1)
    return np.triu(rng.random((nodes, nodes)) < chance, 1)


def linear_gaussian(adjacency: Array, rng: Rng) -> SCM:
    weights = (
        adjacency * rng.uniform(0.25, 1, adjacency.shape) * rng.choice([-1, 1], adjacency.shape)
    )
    noise = np.where(adjacency.any(axis=0), 0.4, 1.0)

    def mechanism(node: int, z: Array, rng: Rng) -> Array:
        return np.asarray(z @ weights[:, node] + noise[node] * rng.standard_normal(len(z)))

    return SCM(adjacency, mechanism)


def _uniform(dim: int, _: Rng) -> SCM:
    return SCM(np.zeros((dim, dim), bool), lambda _, z, rng: rng.uniform(-5, 5, len(z)), 5.0)


def _correlated(dim: int, _: Rng) -> SCM:
    leads = np.arange(dim) % 2 == 0

    def mechanism(node: int, z: Array, rng: Rng) -> Array:
        if leads[node]:
            return rng.uniform(-5, 5, len(z))
        agrees = (rng.random(len(z)) < 0.9) == (z[:, node - 1] > 0)
        return np.where(agrees, 1, -1) * rng.uniform(0, 3, len(z))

    return SCM(np.eye(dim, k=1, dtype=bool) & leads[:, None], mechanism, np.where(leads, 5.0, 3.0))


def _mixture(dim: int, _: Rng) -> SCM:
    def mechanism(_: int, z: Array, rng: Rng) -> Array:
        wide = np.arange(len(z)) % 2
        return rng.normal(wide, 1 + wide)

    return SCM(np.zeros((dim, dim), bool), mechanism)


def _curved(dim: int, rng: Rng) -> SCM:
    """A random tree. A child's ceiling is highest when its parent is in mid-range."""
    parents = [int(rng.integers(max(node, 1))) for node in range(dim)]

    def mechanism(node: int, z: Array, rng: Rng) -> Array:
        height = 0.25 + 0.75 * np.cos(np.pi * z[:, parents[node]] / 6) ** 2 if node else 1.0
        return 6 * rng.random(len(z)) * height - 3

    return SCM(np.triu(np.arange(dim)[:, None] == parents, 1), mechanism)


def _additive(dim: int, _: Rng) -> SCM:
    def mechanism(node: int, z: Array, rng: Rng) -> Array:
        return (z[:, node - 1] if node else 0.0) + rng.uniform(-2, 2, len(z))

    return SCM(np.eye(dim, k=1, dtype=bool), mechanism, 2.0 * np.arange(1, dim + 1))


@dataclass(frozen=True)
class ScmType:
    label: str
    build: Callable[[int, Rng], SCM]
    support_flaw: str = ""  # why its supports are not bounded and independent, if they are not
    bounded: bool = True


_UNBOUNDED = "Gaussian latents have no bounded support, so there is no box to find"

SCM_TYPES = {
    "uniform": ScmType("Independent uniform", _uniform),
    "correlated": ScmType("Correlated uniform", _correlated),
    "mixture": ScmType("Gaussian mixture", _mixture, _UNBOUNDED, bounded=False),
    "sparse": ScmType(
        "Sparse linear SCM",
        lambda dim, rng: linear_gaussian(random_dag(dim, 0.5, rng), rng),
        _UNBOUNDED,
        bounded=False,
    ),
    "dense": ScmType(
        "Dense linear SCM",
        lambda dim, rng: linear_gaussian(random_dag(dim, 1.0, rng), rng),
        _UNBOUNDED,
        bounded=False,
    ),
    "curved": ScmType("Curved supports", _curved, "a child's range depends on its parent"),
    "additive": ScmType(
        "Additive bounded noise",
        _additive,
        "the support is a sheared box, whose sides belong to the noises and not to the latents",
    ),
}
