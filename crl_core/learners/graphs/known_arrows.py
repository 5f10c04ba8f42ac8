"""Reads the `required` and `forbidden` arguments: the arrows that the user knows about."""

import re
from collections.abc import Iterable
from graphlib import CycleError, TopologicalSorter
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from crl_core.data.arrays import Array
from crl_core.learners.graphs.inputs import GraphInputs

type Arrows = Iterable[Any] | None


class KnownArrows(NamedTuple):
    """`(variables, variables)` booleans, with i → j at `[i, j]`."""

    required: Array
    forbidden: Array


def known_arrows(required: Arrows, forbidden: Arrows, reading: GraphInputs) -> KnownArrows:
    names = reading.columns.labels
    known = KnownArrows(
        _matrix(required, "required", reading), _matrix(forbidden, "forbidden", reading)
    )
    for i, j in np.argwhere(known.required).tolist():
        arrow = f"The arrow {names[i]} → {names[j]}"
        if known.forbidden[i, j]:
            raise ValueError(f"{arrow} is both required and forbidden. Remove it from one list.")
        for node in (i, j):
            if reading.episodes.levels[node] == 1:
                raise ValueError(f"{arrow} is required, but {names[node]!r} has only one value.")
    if loop := cycle_in(known.required, names):
        raise ValueError(f"The required arrows form the cycle {loop}. Remove one of them.")
    return known


def cycle_in(adjacency: Array, names: list[str]) -> str:
    """One of the graph's cycles, such as "a → b → a". It is empty if there is none."""
    parents = {node: np.flatnonzero(column).tolist() for node, column in enumerate(adjacency.T)}
    try:
        TopologicalSorter(parents).prepare()
    except CycleError as error:
        return " → ".join(names[node] for node in error.args[1])
    return ""


def _matrix(arrows: Arrows, what: str, reading: GraphInputs) -> Array:
    matrix = np.zeros((len(reading.episodes.levels),) * 2, bool)
    if arrows is None:
        return matrix
    if isinstance(arrows, str) or not isinstance(arrows, Iterable):
        arrows = [arrows]
    for arrow in arrows:
        is_pair = isinstance(arrow, tuple | list | np.ndarray) and len(arrow) == 2
        chain = re.split(r"\s*(?:->|→)\s*", arrow.strip()) if isinstance(arrow, str) else []
        if not is_pair and len(chain) < 2:
            raise ValueError(
                f'{what} must be a list of arrows, such as [("price", "sales")] or '
                f'["price -> sales"], but it holds {repr(arrow)[:60]}'
            )
        for cause, effect in pairwise(arrow if is_pair else chain):
            matrix[reading.columns.place(cause, what), reading.columns.place(effect, what)] = True
    return matrix
