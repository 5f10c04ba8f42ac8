"""What an identification run found, scored against the truth on held-out rows."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from crl_core.data.arrays import Array
from crl_core.learners.latents.autoencoder import Training
from crl_core.scoring import correlations, matching, mcc

RECOVERED = 0.99  # the correlation from which a latent counts as recovered
AFFINE = 0.98  # the R² from which a code counts as an affine image


@dataclass(frozen=True)
class Sample:
    latents: Array
    codes: Array  # white, before alignment


@dataclass(frozen=True)
class Alignment:
    unmixing: Array  # one row per code
    pinned: Array  # per code
    correlation: Array  # (codes, latents)
    mcc: float

    @classmethod
    def scored(cls, test: Sample, unmixing: Array, pinned: Array | None = None) -> "Alignment":
        codes = test.codes @ unmixing.T
        pinned = np.zeros(len(unmixing), bool) if pinned is None else pinned
        return cls(unmixing, pinned, correlations(codes, test.latents), mcc(codes, test.latents))

    @cached_property
    def matches(self) -> Array:
        """For each latent, its code."""
        return matching(self.correlation)

    @property
    def matched(self) -> Array:
        """For each latent, the correlation with its code."""
        return np.asarray(self.correlation[self.matches, np.arange(len(self.matches))])

    @property
    def recovered(self) -> int:
        return int((self.matched >= RECOVERED).sum())

    def view(self, test: Sample, pair: tuple[int, int]) -> Array:
        """`(dim, 2)`: maps white codes to those matched with a pair of latents, signs agreeing."""
        axes = self.unmixing[self.matches[list(pair)]].T
        latents = test.latents[:, pair] - test.latents[:, pair].mean(axis=0)
        return np.asarray(axes * np.where((test.codes @ axes * latents).sum(axis=0) < 0, -1, 1))


@dataclass(frozen=True)
class Identification:
    adjacency: Array
    training: Training
    test: Sample
    intervened: list[Sample]  # a few fresh rows under each do-intervention
    r2: float
    by_count: list[Alignment]  # with 0, 1, … d do-interventions
    after: Alignment
    support_gap: float | None  # of the aligned codes' worst pair, if aligned by support

    @property
    def before(self) -> Alignment:
        return self.by_count[0]

    def numbers(self) -> dict[str, float]:
        return {
            "mcc": self.after.mcc,
            "mcc_before": self.before.mcc,
            "r2": self.r2,
            "recovered": self.after.recovered,
            "pinned": int(self.after.pinned.sum()),
            "reconstruction_error": self.training.error,
            "converged": int(self.training.converged),
        } | ({} if self.support_gap is None else {"support_gap": self.support_gap})


@dataclass(frozen=True)
class Approximation:
    """How affine the code is, for each learned degree (rows) and support size (columns)."""

    degrees: list[int]
    sizes: list[float]
    r2: Array
    nonlinear: Array

    def numbers(self) -> dict[str, float]:
        return {
            f"{name}_degree_{degree}_{end}": float(values[row, column])
            for name, values in (("r2", self.r2), ("nonlinear", self.nonlinear))
            for row, degree in enumerate(self.degrees)
            for end, column in (("smallest", 0), ("largest", -1))
        }
