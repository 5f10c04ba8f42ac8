"""An assumption of a theorem, and the function that each kind of result registers with."""

from functools import singledispatch
from typing import NamedTuple

from crl_core.evaluation.result import Result


class Assumption(NamedTuple):
    text: str
    held: bool | None  # None if this run cannot tell
    evidence: str = ""


Theorems = dict[str, list[Assumption]]


@singledispatch
def assumptions(result: Result) -> Theorems:
    return {}
