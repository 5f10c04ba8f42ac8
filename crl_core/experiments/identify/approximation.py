"""How affine the code stays when the learned decoder does not quite fit."""

from dataclasses import dataclass
from itertools import product

import pandas as pd

from crl_core.configs.identify import IdentifyConfig
from crl_core.data.dataset import Dataset
from crl_core.evaluation.latent_recovery import LatentRecovery
from crl_core.evaluation.result import Result, Tables, Verdict
from crl_core.evaluation.scores import nonlinear_size
from crl_core.experiments.base import experiment_of
from crl_core.experiments.identify.experiment import IdentifyExperiment
from crl_core.experiments.world_sources import BuiltInWorld, WorldExperiment
from crl_core.learners.latents.learn import learn_latents
from crl_core.learners.latents.model import LatentModel
from crl_core.worlds.truth import Truth
from crl_core.worlds.world import World

DEGREES = [1, 2, 3, 4]
ROUNDING = 1e-5  # nonlinear terms below this are no more than the optimiser's tolerance
SIZES = [0.25, 0.5, 1.0, 2.0, 4.0]
GRID = list(product(DEGREES, SIZES))  # one model is trained for each


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class ApproximationResult(Result):
    config: IdentifyConfig
    runs: pd.DataFrame  # learned_degree, support_size, r2, nonlinear

    def numbers(self) -> dict[str, float]:
        by_degree = self.runs.groupby("learned_degree")
        ends = {"smallest": by_degree.first(), "largest": by_degree.last()}
        return {
            f"{name}_degree_{degree}_{end}": float(runs[name][degree])
            for name in ("r2", "nonlinear")
            for degree in DEGREES
            for end, runs in ends.items()
        }

    @property
    def verdict(self) -> Verdict:
        matching = self.runs["learned_degree"] == self.config.degree
        (_, first), *_, (_, last) = self.runs[matching].iterrows()
        others = self.runs["r2"][~matching]
        rest = (
            f"With the other degrees, R² lies between {others.min():z.2f} and {others.max():.2f}."
        )
        if self.runs["nonlinear"][matching].max() < ROUNDING:
            return Verdict(
                "neutral",
                "exact_decoder",
                f"**At the matching degree {self.config.degree} this decoder is not wrong**: the "
                f"code is affine at every size, up to rounding. {rest}",
            )
        return Verdict(
            "neutral",
            "measured",
            f"With the matching degree {self.config.degree}, **R² goes from {first['r2']:z.3f} to "
            f"{last['r2']:z.3f}** as the support grows, and the nonlinear terms from "
            f"{max(first['nonlinear'], ROUNDING):.1e} to {max(last['nonlinear'], ROUNDING):.1e}. "
            f"{rest}",
        )

    def _tables(self) -> Tables:
        return {"runs": self.runs.copy()}


def _stage_one(data: Dataset, latent_dim: int, degree: int, seed: int) -> LatentModel:
    return learn_latents(data, latent_dim=latent_dim, degree=degree, align="none", seed=seed)


@experiment_of(IdentifyConfig, "approximation")
class ApproximationExperiment(WorldExperiment[IdentifyConfig]):
    default_learner = "fast"

    @property
    def _one_run(self) -> IdentifyConfig:
        return self.config.job().changed(
            view="recover", interventions=0, decoder=self.config.decoder
        )

    def built_in_world(self) -> BuiltInWorld:
        return IdentifyExperiment(self._one_run).built_in_world()

    @property
    def world(self) -> World:
        return IdentifyExperiment(self._one_run).world

    @property
    def costliest(self) -> IdentifyExperiment:
        return IdentifyExperiment(self._one_run.changed(learned_degree=DEGREES[-1]))

    def simulate(self) -> tuple[Dataset, Truth]:
        """At the usual support size."""
        return IdentifyExperiment(self._one_run).simulate()

    def conflict(self) -> str | None:
        if self.config.degree > DEGREES[-1]:
            return f"This view tries degrees up to {DEGREES[-1]}. Lower the degree."
        return self.costliest.conflict()

    def run(self) -> ApproximationResult:
        return self.summarise([self.measure(degree, size) for degree, size in GRID])

    def measure(self, learned_degree: int, support_size: float) -> dict[str, float]:
        """Trains one autoencoder, and measures how far its code is from affine."""
        settings = {"learned_degree": learned_degree, "support_size": support_size}
        found = IdentifyExperiment(self._one_run.changed(**settings)).run_with(_stage_one)
        assert isinstance(found, LatentRecovery)
        nonlinear = nonlinear_size(found.test.codes, found.test.latents)
        return settings | {"r2": found.r2, "nonlinear": nonlinear}

    def summarise(self, measured: list[dict[str, float]]) -> ApproximationResult:
        return ApproximationResult(**self.common_fields(self.world), runs=pd.DataFrame(measured))
