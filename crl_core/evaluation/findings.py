"""What a run showed, worked out once.

The verdict, the ticks beside a theorem and the table of checks are all worded from one `Findings`,
so they cannot contradict each other.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal, NamedTuple, Protocol

import pandas as pd

from crl_core.learners.checks import Check

type Tone = Literal["good", "neutral", "bad"]


@dataclass(frozen=True)
class Verdict:
    """What a run shows. A page only displays it."""

    tone: Tone
    finding: str  # a short name for the case, such as "not_converged"
    text: str  # a line or two of Markdown, with the evidence

    def __str__(self) -> str:
        return self.text.replace("**", "")

    def _repr_markdown_(self) -> str:
        return self.text


class Claims(Protocol):
    """What a learner concluded from its own checks, compared with the truth that it never saw."""

    @property
    def checks(self) -> list[Check]: ...

    @property
    def sentence(self) -> str: ...

    def table(self) -> pd.DataFrame: ...

    def shown(self) -> pd.DataFrame:
        """The table in words, for a page."""


class Assumption(NamedTuple):
    """One assumption of a theorem. Unlike a learner's check, it is judged on the true world."""

    text: str  # what the theorem assumes, as a sentence without its full stop
    held: bool | None  # None if this run cannot tell
    failure: str = ""  # what is the case instead, as a whole sentence; used only if it did not hold
    evidence: str = ""  # a measurement, or why the run cannot tell


# By their names in assets/theorems.toml. The one that matters most for the run comes first.
type Theorems = Mapping[str, list[Assumption]]


class Outcome(NamedTuple):
    """One way in which a run can end. Each page keeps a table of them."""

    tone: Tone
    finding: str
    text: str  # a template for `str.format`, which `Findings.verdict` fills in


@dataclass(frozen=True)
class Findings:
    outcome: Outcome
    values: Mapping[str, object] = field(default_factory=dict)  # for the outcome's template
    theorems: Theorems = field(default_factory=dict)
    claims: Claims | None = None

    @property
    def verdict(self) -> Verdict:
        """A template may hold `{unmet}`, which stands for the first assumption that fails.

        A good verdict always names that assumption, since the theorem's list shows it crossed.
        """
        tone, finding, template = self.outcome
        unmet = first_unmet(self.theorems)
        text = template.format_map({"unmet": unmet, **self.values})
        if tone == "good" and unmet not in text:
            text += (
                f" The theory does not guarantee this result, since an assumption fails. {unmet}"
            )
        return Verdict(tone, finding, " ".join(text.split()))


def first_unmet(theorems: Theorems) -> str:
    """The sentence for the first assumption that does not hold, or "" if none fails."""
    assumptions = (each for theorem in theorems.values() for each in theorem)
    return next(
        (each.failure for each in assumptions if each.held is not None and not each.held), ""
    )
