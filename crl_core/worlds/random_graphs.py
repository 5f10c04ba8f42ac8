"""Graphs, random mechanisms on them, and random interventions on those mechanisms."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from graphlib import CycleError, TopologicalSorter
from itertools import compress
from string import ascii_uppercase

import numpy as np

from crl_core.data.arrays import Array, Rng
from crl_core.equations.equation import Equation, is_hidden, normal_equation
from crl_core.equations.lookup_tables import table_equation
from crl_core.equations.parser import parse
from crl_core.worlds.scm import linear_gaussian, random_dag

CATEGORIES = 3
MAX_TABLE_PARENTS = 9  # a table has CATEGORIES ** parents rows
KINDS = {"categorical": "Categorical", "gaussian": "Linear", "curved": "Nonlinear"}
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
            raise ValueError(f"entry {number} is not an arrow. Write arrows like A>B, B>C")
        if unknown := sorted(set(chain[::2]) - set(names)):
            raise ValueError(
                f"there is no variable {unknown[0]}. The variables run from A to {names[-1]}"
            )
        for left, arrow, right in zip(chain[::2], chain[1::2], chain[2::2], strict=False):
            parent, child = (left, right) if arrow == ">" else (right, left)
            adjacency[names.index(parent), names.index(child)] = True
    topological_order(adjacency)
    return adjacency


def topological_order(adjacency: Array) -> list[int]:
    """The nodes, with parents before children. Raises a ValueError if there is a cycle."""
    parents = {child: np.flatnonzero(column).tolist() for child, column in enumerate(adjacency.T)}
    try:
        return list(TopologicalSorter(parents).static_order())
    except CycleError as error:
        cycle = " → ".join(ascii_uppercase[node] for node in error.args[1])
        raise ValueError(f"the arrows form the cycle {cycle}. Remove one of them") from None


def with_confounder(adjacency: Array, rng: Rng) -> Array:
    """Add a confounder as the last node. It causes two nodes, with no edge if possible."""
    unconnected = np.triu(~(adjacency | adjacency.T), 1)
    pair = rng.choice(np.argwhere(unconnected if unconnected.any() else adjacency))
    larger = np.pad(adjacency, (0, 1))
    larger[-1, pair] = True
    return larger


def _random_table(parents: int, rng: Rng) -> Array:
    return rng.dirichlet(np.full(CATEGORIES, 0.7), CATEGORIES**parents)


def _nonlinear(formula: str, roots: set[str], rng: Rng) -> str:
    """Apply a nonlinear function to each parent. Only roots are squared, to keep values small."""

    def curve(term: re.Match[str]) -> str:
        fold = "{}^2" if term[1] in roots else "2*abs({})"
        return "*" + str(rng.choice(["2*tanh(2*{})", "2*sin({})", fold])).format(term[1])

    return re.sub(r"\*(\w+)", curve, formula)


@dataclass(frozen=True)
class Network:
    """Random mechanisms on a given graph, and random changes to them."""

    equations: list[Equation]  # parents first
    kind: str  # one of KINDS

    @classmethod
    def draw(cls, adjacency: Array, names: Sequence[str], rng: Rng, kind: str) -> Network:
        order = topological_order(adjacency)
        ordered, names = adjacency[np.ix_(order, order)], [names[node] for node in order]
        if kind != "categorical":
            formulas = linear_gaussian(ordered, names, rng)
            if kind == "curved":
                roots = {name for name, own in zip(names, ordered.T, strict=True) if not own.any()}
                formulas = [_nonlinear(formula, roots, rng) for formula in formulas]
            lines = map(" = ".join, zip(names, formulas, strict=True))
            return cls(list(parse("\n".join(lines))), kind)
        parent_sets = [tuple(compress(names, column)) for column in ordered.T]
        equations = [
            table_equation(name, parents, _random_table(len(parents), rng))
            for name, parents in zip(names, parent_sets, strict=True)
        ]
        return cls(equations, kind)

    def change(self, rng: Rng, count: int = 1) -> list[Equation]:
        """Intervene on `count` random variables.

        A categorical variable gets a new table, and any other is cut from its parents.
        """
        unchanged = [each for each in self.equations if not is_hidden(each.name)]
        changes = []
        for _ in range(count):
            old = unchanged.pop(rng.integers(len(unchanged)))
            mean, deviation = rng.uniform(-2, 2), rng.uniform(0.5, 1.5)
            # A table is drawn for every kind, so that a saved URL always generates the same data.
            table = _random_table(
                len(old.parents) if len(old.parents) <= MAX_TABLE_PARENTS else 0, rng
            )
            changes.append(
                table_equation(old.name, old.parents, table)
                if self.kind == "categorical"
                else normal_equation(old.name, mean, deviation)
            )
        return changes
