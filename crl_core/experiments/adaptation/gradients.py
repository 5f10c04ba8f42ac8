"""Why the race goes as it does: a module that is right and unchanged has no gradient."""

from dataclasses import dataclass

import numpy as np

from crl_core.configs.adaptation import AdaptationConfig
from crl_core.data.arrays import Array, random_stream
from crl_core.evaluation.result import Result, Tables, Verdict, tidy
from crl_core.experiments.adaptation.base import (
    MODULES,
    PairExperiment,
    before_and_after,
    stacked_tables,
)
from crl_core.experiments.adaptation.equal_fit import SAMPLE_SIZES
from crl_core.experiments.base import experiment_of
from crl_core.learners.meta_transfer.factorisations import TableModels
from crl_core.worlds.pairs import TARGETS, CategoricalPair, count_pairs
from crl_core.worlds.world import World

WORLDS = 20
ZERO = 1e-12


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class GradientsResult(Result):
    """The length of each module's gradient just after the change, as a mean over worlds."""

    config: AdaptationConfig
    exact: Array  # (TARGETS, MODULES)
    first: Array  # (direction, 1 + N, N): the first world's, per example that reaches each logit
    sampled: Array  # (MODULES, sizes), for the chosen target

    def numbers(self) -> dict[str, float]:
        names = ("gradient_a", "gradient_b_given_a", "gradient_b", "gradient_a_given_b")
        lengths = self.exact[TARGETS.index(self.config.intervene)].tolist()
        moving = (abs(self.first) > ZERO).sum(axis=(1, 2)).tolist()
        return dict(
            zip((*names, "moving_causal", "moving_anticausal"), lengths + moving, strict=True)
        )

    def _tables(self) -> Tables:
        return {
            "exact": tidy(self.exact, "gradient", intervene=TARGETS, module=MODULES),
            "sampled": tidy(self.sampled, "gradient", module=MODULES, examples=SAMPLE_SIZES),
        }

    @property
    def verdict(self) -> Verdict:
        lengths = dict(zip(MODULES, self.numbers().values(), strict=False))
        still = [module for module, length in lengths.items() if length < ZERO]
        *_, causal, anticausal = self.numbers().values()
        rest = f" A→B has {causal:,} logits to move, and B→A {anticausal:,}." if anticausal else ""
        return Verdict(
            "neutral",
            "zero_gradient",
            f"**The expected gradient is zero for {', '.join(still)}**: a module that is right and "
            f"unchanged has nothing to learn.{rest}",
        )


@experiment_of(AdaptationConfig, "gradients")
class GradientsExperiment(PairExperiment):
    def pairs(self) -> tuple[CategoricalPair, CategoricalPair]:
        return before_and_after(self.config, self.config.intervene, WORLDS)

    def run(self) -> GradientsResult:
        before, after = self.pairs()
        models, rng = TableModels(before.joint), random_stream(self.config.seed, 2)

        def lengths(weights: Array) -> Array:
            marginal, conditional = models.gradients(models.batch(weights))
            squares = [(marginal**2).sum(axis=1), (conditional**2).sum(axis=(1, 2))]
            return np.asarray(np.sqrt(np.stack(squares, axis=1)).mean(axis=2).ravel())

        sampled = [lengths(count_pairs(after.joint, size, rng)) for size in SAMPLE_SIZES]
        exact = [lengths(before_and_after(self.config, each, WORLDS)[1].joint) for each in TARGETS]
        about = self.common_fields(World(before.equations()))
        first = stacked_tables(TableModels(after.joint)) - stacked_tables(models)
        return GradientsResult(
            **about, first=first, exact=np.array(exact), sampled=np.array(sampled).T
        )
