"""The checks that a learner makes of its own assumptions, from the observations alone."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import pandas as pd

from crl_core.formatting import listed

MIN_CORRELATION = 0.98  # the least correlation between an identified output and its latent variable
# An output counts as identified only if at most this share of its variance may come from anything
# but its latent. `MIN_CORRELATION` allows 0.04, and the rest covers the error in estimating it.
MAX_UNEXPLAINED_SHARE = 0.025


class Check(NamedTuple):
    """One test of an assumption.

    Attributes:
        check: the assumption, as a statement.
        held: whether the data agree with it.
        evidence: what was found and, after a failure, what to try.
    """

    check: str
    held: bool
    evidence: str


def check_with_advice(check: str, held: object, evidence: str, advice: str) -> Check:
    """A check whose evidence is followed by the advice if it failed."""
    return Check(check, bool(held), evidence if held else f"{evidence} {advice}")


def rows_set_aside(total: int, gaps: int, wild: int, columns: Sequence[str] = ()) -> list[Check]:
    """A failed check if rows were left out for missing cells (`gaps`) or outliers (`wild`)."""
    if not gaps + wild:
        return []
    kinds = [(gaps, "a missing cell"), (wild, "a wild value")]
    reasons = " and ".join(f"{count:,} with {kind}" for count, kind in kinds if count)
    where = f", in {listed(columns)}" if columns else ""
    text = f"Set aside {gaps + wild:,} of {total:,} rows: {reasons}{where}. The rest were used."
    return [Check("Every row is usable", False, text)]


def as_table(checks: Iterable[Check]) -> pd.DataFrame:
    return pd.DataFrame(list(checks), columns=list(Check._fields)).astype({"held": bool})
