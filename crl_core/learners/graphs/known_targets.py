"""Reads the `targets` argument: the variables that the user knows each condition changed."""

from collections.abc import Iterable

import numpy as np

from crl_core.data.arrays import Array
from crl_core.learners.graphs.inputs import GraphInputs
from crl_core.learners.targets import Targets, by_condition


def known_targets(targets: Targets, reading: GraphInputs) -> Array:
    """`(conditions, variables)`: 1 where a change is known, −1 where none is, and else 0."""
    conditions, columns = reading.conditions, reading.columns
    known = np.zeros((len(conditions), columns.count))
    given = {
        place: [*names] if isinstance(names, Iterable) and not isinstance(names, str) else [names]
        for place, names in by_condition(targets, conditions).items()
        if names is not None
    }
    are_flags = all(
        len(row) == columns.count and all(x in (0, 1) for x in row) for row in given.values()
    )
    for place, names in given.items():
        known[place] = -1
        if are_flags:
            known[place, np.flatnonzero(names)] = 1
        else:
            known[place, [columns.place(name, "targets") for name in names]] = 1
    return known
