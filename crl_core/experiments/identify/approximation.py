"""How affine the code stays when the learned decoder does not quite fit: a sweep, in slices."""

from dataclasses import dataclass
from functools import partial

import pandas as pd

from crl_core.configs.identify import IdentifyConfig
from crl_core.data.dataset import Dataset
from crl_core.evaluation.latent_recovery import LatentRecovery
from crl_core.evaluation.result import Result, Tables, Verdict
from crl_core.evaluation.scores import nonlinear_size
from crl_core.experiments.base import Paused, serves
from crl_core.experiments.identify.experiment import IdentifyExperiment
from crl_core.experiments.own_world import WorldExperiment
from crl_core.learners.latents.learn import learn_latents
from crl_core.learners.latents.model import LatentModel
from crl_core.worlds.world import Truth, World
lazy from crl_core.execution.sweep import Row, plan

PAGE_LATENTS = 4
DEGREES = [1, 2, 3, 4]
ROUNDING = 1e-5  # nonlinear terms below this are no more than the optimiser's tolerance
SIZES = [0.25, 0.5, 1.0, 2.0, 4.0]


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


@serves(IdentifyConfig, "approximation")
class ApproximationExperiment(WorldExperiment[IdentifyConfig]):
    own = "fast"

    @property
    def _one_run(self) -> IdentifyConfig:
        return self.config.job().changed(
            view="recover", interventions=0, decoder=self.config.decoder
        )

    @property
    def world(self) -> World:
        return IdentifyExperiment(self._one_run).world

    @property
    def _costliest(self) -> IdentifyExperiment:
        return IdentifyExperiment(self._one_run.changed(learned_degree=DEGREES[-1]))

    def simulate(self) -> tuple[Dataset, Truth]:
        """At the usual support size."""
        return IdentifyExperiment(self._one_run).simulate()

    def conflict(self) -> str | None:
        if self.config.degree > DEGREES[-1]:
            return f"This view tries degrees up to {DEGREES[-1]}. Lower the degree."
        return self._costliest.conflict()

    def overload(self) -> str | None:
        if self.config.dim > PAGE_LATENTS:
            return (
                f"This view trains {len(DEGREES) * len(SIZES)} models, so its limit is "
                f"{PAGE_LATENTS} latents. Lower the number of latents."
            )
        return self._costliest.overload()

    def seconds(self) -> float:
        config = self.config
        exact = config.decoder == "polynomial" and not config.noise  # which converges at once
        fit = (2.5 if exact else 3.0 * config.dim) + config.rows * config.observation_dim * 1e-6
        return fit + len(DEGREES) * len(SIZES) * self.equation_seconds(config.rows, 1)

    def start(self) -> Result | Paused:
        return self._next([])

    def _next(self, done: list[Row]) -> Result | Paused:
        vary = {"learned_degree": DEGREES, "support_size": SIZES}
        trials = plan(self._one_run, vary, learners=_stage_one)  # type: ignore[arg-type]
        found = (trial := trials[len(done)]).result()
        assert isinstance(found, LatentRecovery)
        nonlinear = nonlinear_size(found.test.codes, found.test.latents)
        done = [*done, trial.settings | {"r2": found.r2, "nonlinear": nonlinear}]
        if len(done) < len(trials):
            doing = f"Model {len(done) + 1} of {len(trials)}"
            return Paused(doing, len(done) / len(trials), partial(self._next, done))
        runs = pd.DataFrame(done).drop(columns="seed")
        return ApproximationResult(**self.about(self.world), runs=runs)
