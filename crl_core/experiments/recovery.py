"""Codes scored against the true latents, on held-out rows. The same code scores every learner."""

from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import pandas as pd

from crl_core.data.arrays import Array
from crl_core.experiments.result import Result, Tables, Verdict, arrows, stacked, tidy
from crl_core.scoring import AFFINE, RECOVERED, correlations, matching

SHOWN_ROWS = 80  # of each condition


def code_names(count: int) -> list[str]:
    return [f"code{index + 1}" for index in range(count)]


@dataclass(frozen=True)
class Sample:
    latents: Array
    codes: Array  # standardised, before alignment


@dataclass(frozen=True)
class Alignment:
    unmixing: Array  # one row per code
    pinned: Array  # per code
    correlation: Array  # (codes, latents)
    bar: float = field(default=RECOVERED, kw_only=True)  # the correlation that counts as recovered

    @classmethod
    def scored(
        cls, test: Sample, unmixing: Array | None = None, pinned: Array | None = None
    ) -> "Alignment":
        unmixing = np.eye(test.codes.shape[1]) if unmixing is None else unmixing
        pinned = np.zeros(len(unmixing), bool) if pinned is None else pinned
        return cls(unmixing, pinned, correlations(test.codes @ unmixing.T, test.latents))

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
    def recovered(self) -> int:
        return int((self.matched >= self.bar).sum())

    @property
    def headline(self) -> str:
        count = f"{self.recovered} of {len(self.matches)}"
        return f"**{count} latents recovered** (correlation ≥ {self.bar})."

    def view(self, test: Sample, pair: tuple[int, int]) -> Array:
        """`(dim, 2)`: maps white codes to those matched with a pair of latents, signs agreeing."""
        axes = self.unmixing[self.matches[list(pair)]].T
        latents = test.latents[:, pair] - test.latents[:, pair].mean(axis=0)
        return np.asarray(axes * np.where((test.codes @ axes * latents).sum(axis=0) < 0, -1, 1))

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
class Recovery(Result):
    names: list[str]
    true_graph: Array
    test: Sample
    intervened: dict[str, Sample]  # a few rows of each condition
    targets: Array  # (conditions, latents)
    r2: float
    after: Alignment
    codes: int  # how many the learner gave; any missing ones are constant
    note: str = ""  # about the learner

    def numbers(self) -> dict[str, float]:
        return {"mcc": self.after.mcc, "r2": self.r2, "recovered": self.after.recovered}

    @property
    def verdict(self) -> Verdict:
        found = self._finding
        return replace(found, text=f"{found.text} {self.note}".strip())

    @property
    def _finding(self) -> Verdict:
        dim, head = len(self.names), f"{self.after.headline} MCC is {self.after.mcc:.1f}."
        if self.after.recovered == dim:
            return Verdict("good", "recovered", head)
        if self.codes < dim:
            short = f"There are codes for only {self.codes} of them, and the rest count as 0."
            return Verdict("bad", "too_few_codes", f"{head} {short}")
        if self.r2 < AFFINE:
            bent = f"The code is not an affine image of the latents (R² = {self.r2:z.3f})."
            return Verdict("bad", "not_affine", f"{head} {bent}")
        weakest = np.floor(1_000 * self.after.matched.min()) / 1_000
        return Verdict(
            "bad",
            "mixed",
            f"{head} An affine map of the code explains the latents (R² = {self.r2:.3f}), but the "
            f"weakest match correlates only {weakest:.3f}.",
        )

    def _tables(self) -> Tables:
        samples = {"held out": self.test} | self.intervened
        points = stacked({name: self._points(rows) for name, rows in samples.items()}, "condition")
        graph = arrows(self.true_graph, self.names)
        return self.after.tables(self.names) | {"points": points, "true_graph": graph}

    def _points(self, sample: Sample) -> pd.DataFrame:
        columns = [f"latent_{name}" for name in self.names] + code_names(len(self.names))
        codes = sample.codes @ self.after.unmixing.T
        return pd.DataFrame(np.hstack([sample.latents, codes]), columns=columns)
