"""The checks that a learner makes of its own assumptions, from the observations alone."""

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import pandas as pd

from crl_core.formatting import listed

MIN_CORRELATION = 0.98  # the least correlation between an identified output and its latent variable
# An output counts as identified only if at most this share of its variance may come from anything
# but its latent. `MIN_CORRELATION` allows 0.04, and the rest covers the error in estimating it.
MAX_UNEXPLAINED_SHARE = 0.025

NONE_IDENTIFIED = "No code counts as identified."
USABLE_ROWS = "Every row is usable"
# A full stop inside a quoted name, such as 'St. Ives', does not end the sentence.
_FIRST_SENTENCE = re.compile(r"(?>\B(['\"]).*?\1\B|.)*?(?:\.(?= )|$)", re.DOTALL)


class Check(NamedTuple):
    """One test of an assumption. Pages show it, so it gives no advice that needs Python.

    Attributes:
        check: the assumption, as a statement.
        held: whether the data agree with it.
        evidence: what was found. After a failure it is shown without `check`, which would read as
            its opposite. So its first sentence says what is wrong, and the rest why, and what to
            try.
    """

    check: str
    held: bool
    evidence: str

    @property
    def headline(self) -> str:
        """One sentence that is true of the data: the assumption, or how it failed."""
        return f"{self.check}." if self.held else self.evidence[: self._break]

    @property
    def detail(self) -> str:
        """What there is to say after the headline."""
        return self.evidence if self.held else self.evidence[self._break :].lstrip()

    @property
    def _break(self) -> int:
        sentence = _FIRST_SENTENCE.match(self.evidence)
        return sentence.end() if sentence else 0


def checked(check: str, held: object, evidence: str, *, failure: str, advice: str = "") -> Check:
    """A check that can go either way. If it failed, `failure` and `advice` frame the evidence."""
    return Check(check, bool(held), evidence if held else f"{failure} {evidence} {advice}".strip())


def percent(share: float) -> str:
    """A share of a whole, which never reads as zero or as more than the whole.

    >>> percent(3e-7), percent(0.0012), percent(0.025), percent(4)
    ('under 0.01%', '0.12%', '2.5%', '100%')
    """
    if share < 0.0001:
        return "under 0.01%"
    return f"{share:.2%}" if share < 0.01 else f"{round(100 * min(share, 1), 1):g}%"


def rows_set_aside(
    total: int, gaps: int, outliers: int, columns: Sequence[str] = ()
) -> list[Check]:
    """A failed check if rows were left out for missing cells (`gaps`) or for outliers."""
    if not gaps + outliers:
        return []
    kinds = [(gaps, "a missing cell"), (outliers, "an outlier")]
    reasons = " and ".join(f"{count:,} with {kind}" for count, kind in kinds if count)
    where = f", in {listed(columns)}" if columns else ""
    text = (
        f"{gaps + outliers:,} of {total:,} rows could not be used. The learner set aside "
        f"{reasons}{where}."
    )
    return [Check(USABLE_ROWS, False, text)]


def as_table(checks: Iterable[Check]) -> pd.DataFrame:
    return pd.DataFrame(list(checks), columns=list(Check._fields)).astype({"held": bool})
