"""How affine the code stays when the learned decoder does not quite fit."""

from dataclasses import dataclass
from itertools import product

import pandas as pd

from crl_core.configs.identify import IdentifyConfig
from crl_core.data.dataset import Dataset
from crl_core.evaluation.findings import Assumption, Findings, Outcome
from crl_core.evaluation.latent_recovery import LatentRecovery
from crl_core.evaluation.result import Result, Tables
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

EXACT_DECODER = Outcome(
    "neutral",
    "exact_decoder",
    "**At degree {degree}, the learned decoder fits exactly.** The codes are then a linear mix of "
    "the latents, however wide their range. {next}",
)
MEASURED = Outcome(
    "neutral",
    "measured",
    "**At degree {degree}, R² goes from {first:z.3f} to {last:z.3f} as the latents' range grows.** "
    "R² comes from a linear regression of the latents on the codes. At 1, the codes are mixed but "
    "not bent.",
)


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

    def _find(self) -> Findings:
        config = self.config
        matching = self.runs[self.runs["learned_degree"] == config.degree]
        first, *_, last = matching["r2"]
        values = {"degree": config.degree, "first": first, "last": last, "next": ""}
        if config.decoder != "ripple":
            ripple = config.settings()["decoder"].options["ripple"]
            values["next"] = f"Set “Decoder” to “{ripple}”."
        box = Assumption("The latents fill a box that grows", True)
        if config.own or config.scm not in {"uniform", "correlated"}:
            box = box._replace(held=None, evidence="Their range is stretched, whatever its shape.")
        near = Assumption(
            "The true decoder stays near a polynomial as the latents' range grows",
            True,
            evidence="A ripple keeps its height at every range.",
        )
        if not config.has_degree:
            near = Assumption(near[0], False, "This decoder has no polynomial part to stay near.")
        outcome = EXACT_DECODER if matching["nonlinear"].max() < ROUNDING else MEASURED
        return Findings(outcome, values, {"approximate": [near, box]})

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
            view="recover", interventions=0, decoder=self.config.decoder, method="fast"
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
