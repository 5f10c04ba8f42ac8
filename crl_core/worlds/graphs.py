"""Variables on a known graph, and episodes that each change one of them."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from graphlib import CycleError, TopologicalSorter
from itertools import compress
from string import ascii_uppercase

import numpy as np

from crl_core.data.arrays import Array, Rng
from crl_core.worlds.equations import Equation, normal_equation
from crl_core.worlds.parser import parse
from crl_core.worlds.scm import linear_gaussian, random_dag
from crl_core.worlds.tables import table_equation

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
    sorted_nodes(adjacency)
    return adjacency


def sorted_nodes(adjacency: Array) -> list[int]:
    parents = {child: np.flatnonzero(column).tolist() for child, column in enumerate(adjacency.T)}
    try:
        return list(TopologicalSorter(parents).static_order())
    except CycleError as error:
        cycle = " → ".join(ascii_uppercase[node] for node in error.args[1])
        raise ValueError(f"the edges form the cycle {cycle}; remove one of them") from None


def _table(parents: int, rng: Rng) -> Array:
    return rng.dirichlet(np.full(CATEGORIES, 0.7), CATEGORIES**parents)


@dataclass(frozen=True)
class Network:
    """Random mechanisms on a given graph, and random changes to them."""

    equations: list[Equation]  # parents first
    categorical: bool

    @classmethod
    def draw(
        cls, adjacency: Array, names: Sequence[str], rng: Rng, *, categorical: bool
    ) -> "Network":
        order = sorted_nodes(adjacency)
        ordered, names = adjacency[np.ix_(order, order)], [names[node] for node in order]
        if not categorical:
            formulas = zip(names, linear_gaussian(ordered, names, rng), strict=True)
            return cls(list(parse("\n".join(map(" = ".join, formulas)))), categorical)
        families = [tuple(compress(names, column)) for column in ordered.T]
        equations = [
            table_equation(name, parents, _table(len(parents), rng))
            for name, parents in zip(names, families, strict=True)
        ]
        return cls(equations, categorical)

    def change(self, rng: Rng) -> list[Equation]:
        """A categorical variable gets a new table; a Gaussian one is cut from its parents."""
        old = self.equations[rng.integers(len(self.equations))]
        mean, spread = rng.uniform(-2, 2), rng.uniform(0.5, 1.5)
        table = _table(len(old.parents), rng)
        if self.categorical:
            return [table_equation(old.name, old.parents, table)]
        return [normal_equation(old.name, mean, spread)]
