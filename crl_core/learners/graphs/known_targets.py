"""Reads the `targets` argument: the variables that the user knows each condition changed."""

from collections.abc import Iterable, Mapping, Set
from typing import Any

import numpy as np
import pandas as pd

from crl_core.data.arrays import Array
from crl_core.data.cell_values import spelling
from crl_core.formatting import listed, suggestion
from crl_core.learners.graphs.inputs import GraphInputs

type Targets = Mapping[Any, Any] | Iterable[Any] | None


def known_targets(targets: Targets, reading: GraphInputs) -> Array:
    """`(conditions, variables)`: 1 where a change is known, −1 where none is, and else 0."""
    conditions, columns = reading.conditions, reading.columns
    known = np.zeros((len(conditions), columns.count))
    given = {
        place: [*names] if isinstance(names, Iterable) and not isinstance(names, str) else [names]
        for place, names in _by_condition(targets, conditions).items()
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


def _by_condition(targets: Targets, conditions: list[str]) -> dict[int, Any]:
    if targets is None:
        return {}
    if isinstance(targets, pd.DataFrame):
        by_row = {
            row: flags.index[flags.fillna(0).astype(bool)] for row, flags in targets.iterrows()
        }
        targets = list(by_row.values()) if isinstance(targets.index, pd.RangeIndex) else by_row
    elif isinstance(targets, pd.Series) and not isinstance(targets.index, pd.RangeIndex):
        targets = targets.to_dict()
    if isinstance(targets, Mapping):
        return {
            condition_number(name, conditions, "targets"): names for name, names in targets.items()
        }
    if isinstance(targets, str | Set) or not isinstance(targets, Iterable):
        raise ValueError("targets must be a list with an entry for each condition, or a dict")
    if len(every := list(targets)) != len(conditions):
        raise ValueError(f"targets has {len(every):,} entries for {len(conditions):,} conditions")
    return dict(enumerate(every))


def condition_number(name: object, conditions: list[str], what: str) -> int:
    if (text := spelling(name)) in conditions:
        return conditions.index(text)
    if name in conditions:
        return conditions.index(str(name))
    hint = suggestion(name, conditions, f"The conditions are {listed(conditions)}.")
    raise ValueError(f"{what} names no condition {name!r}. {hint}")
