"""Recover the latents behind a polynomial decoder, with interventions or from their supports."""

from dataclasses import replace
from functools import cached_property, partial
from typing import Any

from crl_core.configs.identify import IdentifyConfig
from crl_core.data.arrays import random_stream
from crl_core.data.dataset import Dataset
from crl_core.evaluation.box_size import box_ratio
from crl_core.evaluation.latent_recovery import SHOWN_ROWS, Alignment, Sample
from crl_core.evaluation.result import Result
from crl_core.evaluation.scores import affine_r2
from crl_core.experiments import seeds
from crl_core.experiments.base import Paused, experiment_for, serves
from crl_core.experiments.identify.result import IdentifyResult
from crl_core.experiments.own_world import DECODER_SPREAD, WorldExperiment
from crl_core.learners.catalogue import Hints, labels
from crl_core.learners.latents import learn
from crl_core.learners.latents.alignment.support_checks import largest_gap
from crl_core.learners.latents.autoencoder.polynomial import rows_needed
from crl_core.learners.latents.methods import METHODS, Trainer
from crl_core.learners.latents.stage_one import Cleaned, unaligned
from crl_core.learners.latents.stage_two import ROWS, aligned
from crl_core.polynomials import monomial_count
from crl_core.worlds.decoders import DECODER_TYPES
from crl_core.worlds.scm import SCM_TYPES
from crl_core.worlds.world import MAX_MONOMIALS, Draw, Truth, World

PAGE_MONOMIALS = 286
TEST_ROWS = 1_500
SPREAD = 0.5  # that a perfect intervention leaves
SLICE_ROWS = 30_000  # about half a second of the paper's recipe


def too_many_monomials(dim: int, degree: int, limit: int) -> str | None:
    if (terms := monomial_count(dim, degree)) > limit:
        return (
            f"{dim} latents at degree {degree} need {terms:,} monomials, and the limit is "
            f"{limit:,}. Lower the degree or the number of latents."
        )
    return None


@serves(IdentifyConfig, "recover")
class IdentifyExperiment(WorldExperiment[IdentifyConfig]):
    tasks, most_variables = ("latents",), 10

    def __init__(self, config: IdentifyConfig) -> None:
        super().__init__(config)
        self.own = config.method
        # None for a learner that has no two stages to show, such as PCA.
        self.method = METHODS.get(config.method)

    def simulate(self) -> tuple[Dataset, Truth]:
        config, conditions = self.config, {}
        for target, change in enumerate(self._interventions):
            conditions[f"intervention {target + 1}"] = seeds.draw(
                self.world,
                self._condition_rows,
                random_stream(config.seed, seeds.INTERVENED, target),
                change,
            )
        return self.world.bundle(self._baseline, conditions)

    @property
    def _spreads(self) -> bool:
        return self.config.align == "perfect" and self.method is not None

    @property
    def _condition_rows(self) -> int:
        return self.config.rows // (1 if self._spreads else self.config.dim)

    @property
    def _interventions(self) -> list[str]:
        own = [change.text for change in self.own_changes]
        return (own or self.usual_interventions())[: len(self.config.intervened)]

    def usual_interventions(self) -> list[str]:
        return [*map(self._intervention, self.world.names)][: len(self.config.intervened)]

    def _intervention(self, name: str) -> str:
        if self.config.own:
            kind = ("soft" if self.config.soft else "perfect") if self._spreads else "do"
            return self.survey.intervention(kind, name, self.config.do_value)
        value, size = self.config.do_value * self.config.support_size, self.config.support_size
        if not self._spreads:
            return f"{name} = {value}"
        return (
            f"{name} = {name} + {value}"
            if self.config.soft
            else f"{name} = normal({value}, {SPREAD * size})"
        )

    def about(self, world: World) -> dict[str, Any]:
        return super().about(world) | {"interventions": self._interventions}

    def held_out(self, world: World) -> Draw:
        return seeds.draw(world, TEST_ROWS, random_stream(self.config.seed, seeds.TEST, 0))

    def hints(self) -> Hints:
        config = self.config
        sizes = {"latent_dim": config.dim, "degree": config.learned_degree}
        return sizes | {"align": config.align, "seed": config.seed}

    def owning(self, name: str) -> IdentifyConfig | None:
        # Not `changed`: the rows would follow the method, and learners must share their data.
        return (
            self.config.model_copy(update={"method": name}) if name in labels("latents") else None
        )

    def conflict(self) -> str | None:
        config, dim = self.config, self.config.dim
        if reason := super().conflict():
            return reason
        if config.observation_dim < dim:
            return (
                f"{config.observation_dim} observed columns cannot hold {dim} latents. Raise the "
                "observation dimension."
            )
        return seeds.too_many_values(self._rows, config.observation_dim) or too_many_monomials(
            dim, config.degree, MAX_MONOMIALS
        )

    def overload(self) -> str | None:
        config, dim = self.config, self.config.dim
        degree = max(config.degree, config.learned_degree)
        if reason := super().overload() or too_many_monomials(dim, degree, PAGE_MONOMIALS):
            return reason
        return self._too_few_rows() if self.method else None

    @property
    def _rows(self) -> int:
        return self.config.rows + self._condition_rows * (
            len(self.config.own_lines) or self.config.dim
        )

    def _too_few_rows(self) -> str | None:
        needed = rows_needed(self.config.dim, self.config.learned_degree)
        if self.config.rows < needed:
            return f"This decoder needs at least {needed} rows. Raise the number of rows."
        return None

    def seconds(self) -> float:
        config, data = self.config, self._rows * self.config.observation_dim * 2.5e-8
        data += self.equation_seconds(self._rows, config.dim, supports=config.align == "support")
        if not self.method:
            return 0.1 + data
        terms = monomial_count(config.dim, config.learned_degree)
        fit = 0.02 + 3e-5 * terms**2
        exact = config.decoder == "polynomial" and config.learned_degree == config.degree
        if not exact or config.noise or config.observation_dim < terms - 1:
            fit = 1.3 * fit + 0.01 * min(terms, 50)
        if self.method.in_epochs:
            fit = 3 + min(config.epochs, 60) * config.rows * 2e-5
        return (
            fit
            + data
            + {"support": 0.04, "perfect": 0.03}.get(config.align, 0) * config.dim
            + 5e-4 * len(config.own_lines) ** 2
        )

    def start(self) -> Result | Paused:
        if not self.method:
            return self.run_with(self.own)
        if reason := self._too_few_rows():
            raise ValueError(reason)
        return self.train(None)

    def present(self, result: Result) -> Result:
        result = super().present(result)
        if isinstance(result, IdentifyResult) and self.config.align != "support":
            return result.with_interventions(len(self.config.intervened))
        return result

    @cached_property
    def world(self) -> World:
        config, dim, seed = self.config, self.config.dim, self.config.seed
        graph, mixing = random_stream(seed, seeds.GRAPH), random_stream(seed, seeds.DECODER)
        return World(
            config.equations
            if config.own
            else SCM_TYPES[config.scm].equations(dim, graph, config.support_size),
            spread=DECODER_SPREAD * config.support_size if config.own else None,
            decoder=DECODER_TYPES[config.decoder].build(
                dim, config.degree, config.observation_dim, mixing
            ),
            noise=config.noise,
            seed=seed,
        )

    @cached_property
    def _baseline(self) -> Draw:
        rng = random_stream(self.config.seed, seeds.TRAIN)
        return seeds.draw(self.world, self.config.rows, rng)

    def train(self, progress: Trainer | None) -> Result | Paused:
        """One slice of stage 1. When that is over, stage 2 and the scores."""
        config, sizes = self.config, (self.config.dim, self.config.learned_degree)
        assert self.method
        if progress is None:
            x = learn.checked(self._baseline.observed, (), *sizes).baseline
            cleaned = Cleaned.of(x, *sizes)
            trainer = self._new_trainer(cleaned)
        else:
            trainer, cleaned = progress, Cleaned.of(self._baseline.observed, *sizes)
        pause = min(trainer.epochs + max(1, SLICE_ROWS // config.rows), config.epochs)
        learn.train(trainer, cleaned.x, until=pause)
        if trainer.finished or trainer.epochs >= config.epochs:
            return self._scored(trainer, cleaned)

        def paused(config: IdentifyConfig) -> Paused:
            doing = f"Epoch {trainer.epochs} of at most {config.epochs}"
            resume = partial(_train, config, trainer)
            return Paused(doing, trainer.epochs / config.epochs, resume, trainer.curves)

        return replace(paused(config), stop=(trainer.epochs, paused(self.until(trainer.epochs))))

    def _new_trainer(self, cleaned: Cleaned) -> Trainer:
        config = self.config
        assert self.method
        return self.method.start(
            cleaned.x, cleaned.spectrum, config.dim, config.learned_degree, config.seed
        )

    def until(self, step: int) -> IdentifyConfig:
        config = self.config
        if "epochs" not in config.in_effect():
            return config
        return config.model_copy(update={"epochs": min(max(step, 1), config.epochs)})

    def _scored(self, trainer: Trainer, cleaned: Cleaned) -> IdentifyResult:
        config, (data, truth) = self.config, self.simulate()
        assert self.method
        inputs = learn.checked(data, (), config.dim, config.learned_degree)
        start = unaligned(trainer, cleaned, inputs, config.seed, ROWS[config.align])
        rows, by_support = self.held_out(self.world), config.align == "support"
        test = Sample(rows.latents, start.white(rows.observed))
        models = [
            aligned(start, self.method, config.align, trainer.rng, count=count)
            for count in range(len(inputs.conditions) + 1)
        ]
        by_count = [Alignment.of(test, each) for each in ([start] * by_support + models)]
        model = models[-1]
        return IdentifyResult(
            **self.about(self.world),
            model=model,
            names=truth.names,
            true_graph=truth.adjacency,
            test=test,
            intervened={
                name: Sample(
                    truth.conditions[name][:SHOWN_ROWS].copy(), model.white(x[:SHOWN_ROWS])
                )
                for name, x in inputs.conditions.items()
            },
            targets=truth.targets,
            r2=affine_r2(test.codes, test.latents),
            after=by_count[-1],
            codes=config.dim,
            training=model.training,
            by_count=by_count,
            traits=self.traits(config.scm, supports=by_support),
            changes=self.changes(self._interventions),
            epochs_ran_out=not trainer.finished,
            box_ratio=box_ratio(model.encode(data.baseline), truth.latents) if by_support else None,
            support_gap=largest_gap(model.seen[0].codes @ model.axes.unmixing.T)
            if by_support
            else None,
        )


def _train(config: IdentifyConfig, trainer: Trainer | None) -> Result | Paused:
    """A pause keeps this function and not the experiment, which holds all the rows."""
    experiment = experiment_for(config)
    assert isinstance(experiment, IdentifyExperiment)
    return experiment.train(trainer)
