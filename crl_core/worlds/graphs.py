"""Variables on a known graph, and episodes that each change one of them."""

import re
from dataclasses import dataclass, replace
from graphlib import CycleError, TopologicalSorter
from string import ascii_uppercase

import numpy as np

from crl_core.data.arrays import Array, Rng
from crl_core.worlds.scm import SCM, Do, linear_gaussian, random_dag

CATEGORIES = 3
SHAPES = {shape: shape.capitalize() for shape in ("chain", "fork", "collider", "full", "random")}


def named_graph(shape: str, nodes: int, rng: Rng) -> Array:
    forward = np.triu(np.ones((nodes, nodes), bool), 1)
    index = np.arange(nodes)
    graphs: dict[str, Array] = {
        "chain": np.eye(nodes, k=1, dtype=bool),
        "fork": forward & (index == 0)[:, None],
        "collider": forward & (index == nodes - 1),
        "full": forward,
        "random": random_dag(nodes, 1.0 if nodes > 3 else 0.6, rng),
    }
    return graphs[shape]


def parse_edges(text: str, nodes: int) -> Array:
    """Read edges as people type them: "A>B, b -> c; D <- A", or a chain such as "A → B → C"."""
    names = ascii_uppercase[:nodes]
    adjacency = np.zeros((nodes, nodes), bool)
    compact = re.sub(r"\s*(?:[-–=]*>|→)\s*", ">", text.upper())
    compact = re.sub(r"\s*(?:<[-–=]*|←)\s*", "<", compact)
    for number, chain in enumerate(re.findall(r"[^\s,;]+", compact), 1):
        if not re.fullmatch(r"[A-Z](?:[<>][A-Z])+", chain):
            raise ValueError(f"entry {number} is not an edge; write them like A>B, B>C")
        if unknown := sorted(set(chain[::2]) - set(names)):
            raise ValueError(f"there is no variable {unknown[0]}; they run from A to {names[-1]}")
        for left, arrow, right in zip(chain[::2], chain[1::2], chain[2::2], strict=False):
            parent, child = (left, right) if arrow == ">" else (right, left)
            adjacency[names.index(parent), names.index(child)] = True
    causal_order(adjacency)
    return adjacency


def causal_order(adjacency: Array) -> list[int]:
    parents = {child: np.flatnonzero(column).tolist() for child, column in enumerate(adjacency.T)}
    try:
        return list(TopologicalSorter(parents).static_order())
    except CycleError as error:
        cycle = " → ".join(ascii_uppercase[node] for node in error.args[1])
        raise ValueError(f"the edges form the cycle {cycle}; remove one of them") from None


def _table(parents: int, rng: Rng) -> Array:
    return rng.dirichlet(np.full(CATEGORIES, 0.7), CATEGORIES**parents)


def _categorical(adjacency: Array, tables: list[Array]) -> SCM:
    def mechanism(node: int, z: Array, rng: Rng) -> Array:
        parents = z[:, adjacency[:, node]]
        row = (parents @ CATEGORIES ** np.arange(parents.shape[1])).astype(int)
        thresholds = tables[node].cumsum(axis=1)[row, :-1]
        return np.asarray((rng.random((len(z), 1)) > thresholds).sum(axis=1))

    return SCM(adjacency, mechanism)


@dataclass(frozen=True)
class Network:
    """An SCM whose variables may be listed in any order."""

    scm: SCM
    positions: Array  # where each variable stands in the SCM's causal order
    categorical: bool

    @classmethod
    def draw(cls, adjacency: Array, rng: Rng, *, categorical: bool) -> "Network":
        order = causal_order(adjacency)
        ordered = adjacency[np.ix_(order, order)]
        if categorical:
            scm = _categorical(ordered, [_table(parents, rng) for parents in ordered.sum(axis=0)])
        else:
            scm = linear_gaussian(ordered, rng)
        return cls(scm, np.argsort(order), categorical)

    def sample(self, rows: int, rng: Rng, do: Do | None = None) -> Array:
        placed = do and Do(int(self.positions[do.target]), do.value)
        values = self.scm.sample(rows, rng, placed)[:, self.positions]
        return values.astype(int) if self.categorical else values

    def episodes(self, count: int, rows: int, rng: Rng) -> Array:
        return np.stack([self._changed(rng).sample(rows, rng) for _ in range(count)])

    def _changed(self, rng: Rng) -> "Network":
        """A categorical variable gets a new table; a Gaussian one is cut from its parents."""
        adjacency = self.scm.adjacency
        target = int(rng.integers(len(adjacency)))
        mean, spread = rng.uniform(-2, 2), rng.uniform(0.5, 1.5)
        tables = [_table(adjacency[:, target].sum(), rng)] * len(adjacency)

        def mechanism(node: int, z: Array, rng: Rng) -> Array:
            if node != target:
                return self.scm.mechanism(node, z, rng)
            if self.categorical:
                return _categorical(adjacency, tables).mechanism(node, z, rng)
            return rng.normal(mean, spread, len(z))

        return replace(self, scm=SCM(adjacency, mechanism))
