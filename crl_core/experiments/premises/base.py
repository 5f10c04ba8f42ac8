"""An assumption of a theorem, and the function that each kind of result registers with."""

from functools import singledispatch
from typing import NamedTuple

from crl_core.evaluation.result import Result


class Premise(NamedTuple):
    text: str
    held: bool | None  # None if this run cannot tell
    evidence: str = ""


Theorems = dict[str, list[Premise]]


@singledispatch
def premises(result: Result) -> Theorems:
    return {}
