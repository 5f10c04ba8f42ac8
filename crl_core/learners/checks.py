"""What a model found out about its own assumptions, from the observations alone."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import pandas as pd

from crl_core.formatting import listed

PROMISED = 0.98  # an identified code correlates at least this much with a latent of its own
# The share of a code's variance that may be something other than its latent, if it is to be
# claimed. The promise allows 0.04, and the rest is a margin for our estimate of that share.
DOUBT = 0.025


class Check(NamedTuple):
    check: str
    held: bool
    evidence: str  # a sentence or two, with what to try


def advised(check: str, held: object, evidence: str, advice: str) -> Check:
    """The advice is added only if the check failed."""
    return Check(check, bool(held), evidence if held else f"{evidence} {advice}")


def rows_set_aside(total: int, gaps: int, wild: int, columns: Sequence[str] = ()) -> list[Check]:
    if not gaps + wild:
        return []
    kinds = [(gaps, "a missing cell"), (wild, "a wild value")]
    reasons = " and ".join(f"{count:,} with {kind}" for count, kind in kinds if count)
    where = f", in {listed(columns)}" if columns else ""
    text = f"Set aside {gaps + wild:,} of {total:,} rows: {reasons}{where}. The rest were used."
    return [Check("Every row is usable", False, text)]


def as_table(checks: Iterable[Check]) -> pd.DataFrame:
    return pd.DataFrame(list(checks), columns=list(Check._fields)).astype({"held": bool})


def counted(count: int, noun: str) -> str:
    """
    >>> counted(1, "row"), counted(2_000, "row")
    ('1 row', '2,000 rows')
    """
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
