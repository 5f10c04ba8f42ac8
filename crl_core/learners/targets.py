"""Reads a learner's `targets` argument, which says what each condition intervened on."""

from collections.abc import Iterable, Mapping, Set
from typing import Any

import pandas as pd

from crl_core.data.cell_values import spelling
from crl_core.formatting import listed, suggestion

type Targets = Mapping[Any, Any] | Iterable[Any] | None


def by_condition(targets: Targets, conditions: list[str]) -> dict[int, Any]:
    """The entries of a list or dict, by the number of their condition."""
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
