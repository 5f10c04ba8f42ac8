"""Without a change, both factorisations fit equally well."""

from dataclasses import dataclass

import numpy as np
from scipy.special import entr

from crl_core.configs.adaptation import AdaptationConfig
from crl_core.data.arrays import Array, random_stream
from crl_core.evaluation.result import Result, Tables, Verdict, tidy
from crl_core.experiments.adaptation.base import (
    DIRECTIONS,
    PairExperiment,
    before_and_after,
    random_pairs,
    sign_test,
)
from crl_core.experiments.base import experiment_of
from crl_core.learners.meta_transfer.factorisations import TableModels
from crl_core.worlds.pairs import CategoricalPair, count_pairs
from crl_core.worlds.world import World

HINT_WORLDS = 500
SAMPLE_SIZES = np.geomspace(10, 10**6, 11).round().astype(int)


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class EqualFitResult(Result):
    """Both factorisations, fitted by relative frequencies to more and more training examples."""

    log_likelihood: Array  # (direction, sizes): per training example
    optimum: float
    hinted: int  # of HINT_WORLDS, those in which the cause has the lower entropy
    joints: Array  # (direction, A, B): what each model makes of 1,000 examples

    def numbers(self) -> dict[str, float]:
        return {
            "largest_difference": float(abs(np.diff(self.log_likelihood, axis=0)).max()),
            "lower_entropy": 100 * self.hinted / HINT_WORLDS,
        }

    def _tables(self) -> Tables:
        values = range(1, self.joints.shape[1] + 1)
        fit = tidy(self.log_likelihood, "log_likelihood", model=DIRECTIONS, examples=SAMPLE_SIZES)
        return {
            "fit": fit.assign(optimum=self.optimum),
            "joints": tidy(self.joints, "probability", model=DIRECTIONS, A=values, B=values),
        }

    @property
    def verdict(self) -> Verdict:
        difference = self.numbers()["largest_difference"]
        return Verdict(
            "neutral",
            "equal_fit",
            f"**The two log-likelihoods differ by at most {difference:.0e} nats**, "
            f"which is rounding: both give the same joint table. {self._hint}",
        )

    @property
    def _hint(self) -> str:
        text = f"The cause has the lower entropy in {self.hinted} of {HINT_WORLDS} such worlds"
        if sign_test(self.hinted, HINT_WORLDS) > 0.001:
            return f"{text}, as often as by chance."
        return f"{text}: a hint that comes from how the tables are drawn."


@experiment_of(AdaptationConfig, "fit")
class EqualFitExperiment(PairExperiment):
    def pairs(self) -> tuple[CategoricalPair, CategoricalPair]:
        return before_and_after(self.config, "none", 1)

    def run(self) -> EqualFitResult:
        pair, rng = self.pairs()[0], random_stream(self.config.seed, 2)
        added = [count_pairs(pair.joint, size, rng)[0] for size in np.diff(SAMPLE_SIZES, prepend=0)]
        counts = np.cumsum(added, axis=0)
        models = TableModels(counts)
        shown = SAMPLE_SIZES.tolist().index(1_000)
        forward, backward = (models.marginal[:, :, None] * models.conditional)[..., shown]
        worlds = (random_pairs(self.config, 1, rng) for _ in range(HINT_WORLDS))
        return EqualFitResult(
            **self.common_fields(World(pair.equations())),
            log_likelihood=models.log_likelihood(models.batch(counts)) / SAMPLE_SIZES,
            hinted=int(
                sum(entr(each.cause).sum() < entr(each.joint.sum(axis=1)).sum() for each in worlds)
            ),
            optimum=float((pair.joint * np.log(pair.joint)).sum()),
            joints=np.stack([forward, backward.T]),
        )
