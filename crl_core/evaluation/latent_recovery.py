"""Codes scored against the true latents, on held-out rows. The same code scores every learner."""

from dataclasses import dataclass, field
from functools import cached_property
from itertools import compress
from typing import Any

import numpy as np
import pandas as pd

from crl_core.data.arrays import Array, ranks
from crl_core.evaluation.findings import Findings, Outcome, Theorems
from crl_core.evaluation.result import (
    CodeClaims,
    Result,
    Tables,
    arrows,
    code_names,
    stacked,
    tidy,
)
from crl_core.evaluation.scores import AFFINE, RECOVERED, correlations, matching, mcc
from crl_core.evaluation.wording import correlation_name, rounded_against
from crl_core.formatting import SUBSCRIPTS, counted
from crl_core.learners.checks import Check
from crl_core.learners.latents.alignment.axes import Axes, first
from crl_core.learners.latents.model import LatentModel
from crl_core.worlds.scm import latent_names

SHOWN_ROWS = 80  # of each condition

ALL_RECOVERED = Outcome(
    "good", "recovered", "{head} The mean {measure} (MCC) is {mcc:.1f} out of 100. {note}"
)
TOO_FEW_CODES = Outcome(
    "bad",
    "too_few_codes",
    "{head} The learner gave only {codes}, and a latent with no code scores 0. {note}",
)
NOT_AFFINE = Outcome("bad", "not_affine", "{head} The codes are bent, not just mixed. {note}")
MIXED = Outcome("bad", "mixed", "{head} The codes hold the latents, but mix them. {note}")


def displayed(names: list[str]) -> list[str]:
    """z1 as z₁, and any other name as it is."""
    numbered = names == latent_names(len(names))
    return [name.translate(SUBSCRIPTS) for name in names] if numbered else names


@dataclass(frozen=True)
class Sample:
    """The true latents of some rows, and a model's codes for them."""

    latents: Array
    codes: Array  # standardised, before alignment
    observed: Array | None = None  # two observed columns of the first rows, if kept for a chart


def is_neural(model: object) -> bool:
    """Whether this is our neural autoencoder, whose codes are monotone in their latents at best."""
    return isinstance(model, LatentModel) and model.degree is None


def _correlations(codes: Array, latents: Array, by_rank: bool) -> Array:
    return correlations(ranks(codes), ranks(latents)) if by_rank else correlations(codes, latents)


@dataclass(frozen=True)
class Alignment:
    """A linear unmixing of the codes, and how well its outputs match the true latents."""

    unmixing: Array  # one row per code
    correlation: Array  # (codes, latents)
    # The learner's own conclusions, reached without the truth. Not every learner has any.
    pinned: Array
    identified: Array
    checks: list[Check]
    axes: Axes | None = None
    threshold: float = RECOVERED  # the correlation that counts as recovered
    by_rank: bool = False  # whether `correlation` is that of the ranks

    @classmethod
    def of(cls, test: Sample, model: LatentModel) -> Alignment:
        """`test` holds the model's whitened codes."""
        by_rank = is_neural(model)
        correlation = _correlations(test.codes @ model.unmixing.T, test.latents, by_rank)
        claims = model.pinned, model.identified, model.check_list, model.axes
        return cls(model.unmixing, correlation, *claims, by_rank=by_rank)

    @classmethod
    def as_given(cls, test: Sample, model: Any, *, by_rank: bool = False) -> Alignment:
        """`test` holds any model's final codes."""
        dim, checks = test.codes.shape[1], getattr(model, "check_list", [])
        nothing = np.zeros(dim, bool)
        identified = first(list(model.identified), dim) if checks else nothing
        by_rank = by_rank or is_neural(model)
        correlation = _correlations(test.codes, test.latents, by_rank)
        return cls(np.eye(dim), correlation, nothing, identified, checks, by_rank=by_rank)

    @cached_property
    def matches(self) -> Array:
        """For each latent, its code."""
        return matching(self.correlation)

    @property
    def matched(self) -> Array:
        """For each latent, the correlation with its code."""
        return np.asarray(self.correlation[self.matches, np.arange(len(self.matches))])

    @property
    def mcc(self) -> float:
        return float(100 * self.matched.mean())

    @property
    def measure(self) -> str:
        return correlation_name(self.by_rank)

    def pearson_mcc(self, test: Sample) -> float:
        """The number "mcc" means the same for every learner, so that a sweep can compare them."""
        return mcc(test.codes @ self.unmixing.T, test.latents) if self.by_rank else self.mcc

    def rank_mcc(self, test: Sample) -> float:
        return mcc(test.codes @ self.unmixing.T, test.latents, rank=True)

    @property
    def recovered(self) -> int:
        return int((self.matched >= self.threshold).sum())

    @property
    def shown(self) -> Array:
        """The correlations to two digits, on the same side of the threshold as they really are."""
        return rounded_against(self.correlation, self.threshold)

    def headline(self, names: list[str]) -> str:
        count, found = f"{self.recovered} of {len(names)}", self.matched >= self.threshold
        which = ""
        if 0 < self.recovered < len(names):
            which = f"{', '.join(compress(displayed(names), found))}, at "
        if not self.recovered:
            return (
                f"**{count} latents recovered** (that takes a {self.measure} ≥ {self.threshold})."
            )
        return f"**{count} latents recovered** ({which}{self.measure} ≥ {self.threshold})."

    def view(self, test: Sample, pair: tuple[int, int]) -> Array:
        """`(dim, 2)`: maps whitened codes to the two that match these latents, in sign too."""
        axes = self.unmixing[self.matches[list(pair)]].T
        latents = test.latents[:, pair] - test.latents[:, pair].mean(axis=0)
        return np.asarray(axes * np.where((test.codes @ axes * latents).sum(axis=0) < 0, -1, 1))

    def claims(self, names: list[str]) -> CodeClaims | None:
        latents = np.argsort(self.matches)
        own = self.correlation[np.arange(len(latents)), latents]
        if not self.checks:
            return None
        matched, labels = ([each[k] for k in latents] for each in (names, displayed(names)))
        return CodeClaims(
            self.checks, self.identified, matched, own, labels=labels, by_rank=self.by_rank
        )

    def tables(self, names: list[str]) -> Tables:
        codes = code_names(len(self.unmixing))
        pairs = {
            "latent": names,
            "code": [codes[code] for code in self.matches],
            "correlation": self.matched,
        }
        return {
            "matching": pd.DataFrame(pairs),
            "correlations": tidy(self.correlation, "correlation", code=codes, latent=names),
        }


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class LatentRecovery(Result):
    names: list[str]
    true_graph: Array
    test: Sample
    intervened: dict[str, Sample]  # a few rows of each condition
    targets: Array  # (conditions, latents)
    r2: float
    after: Alignment
    codes: int  # how many the learner gave; any missing ones are constant
    graph_known: bool = True  # False if only the latents were given; `true_graph` is then empty
    note: str = ""  # about the learner
    theorems: Theorems = field(default_factory=dict)  # known only for our own learners

    def numbers(self) -> dict[str, float]:
        numbers = {
            "mcc": self.after.pearson_mcc(self.test),
            "rank_mcc": self.after.rank_mcc(self.test),
            "r2": self.r2,
            "recovered": self.after.recovered,
        }
        return numbers | (
            {"identified": int(self.after.identified.sum())} if self.after.checks else {}
        )

    def _find(self) -> Findings:
        after, dim = self.after, len(self.names)
        if after.recovered == dim:
            outcome = ALL_RECOVERED
        elif self.codes < dim:
            outcome = TOO_FEW_CODES
        else:
            outcome = NOT_AFFINE if self.r2 < AFFINE else MIXED
        values = {
            "head": after.headline(self.names),
            "mcc": after.mcc,
            "measure": after.measure,
            "codes": counted(self.codes, "code"),
            "note": self.note,
        }
        return Findings(outcome, values, self.theorems, after.claims(self.names))

    def _tables(self) -> Tables:
        samples = {"held out": self.test} | self.intervened
        points = stacked({name: self._points(rows) for name, rows in samples.items()}, "condition")
        graph = {"true_graph": arrows(self.true_graph, self.names)} if self.graph_known else {}
        return self.after.tables(self.names) | {"points": points} | graph

    def _points(self, sample: Sample) -> pd.DataFrame:
        columns = [f"latent_{name}" for name in self.names] + code_names(len(self.names))
        codes = sample.codes @ self.after.unmixing.T
        return pd.DataFrame(np.hstack([sample.latents, codes]), columns=columns)
