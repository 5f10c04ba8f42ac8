"""Recover the latents behind a polynomial decoder, with interventions or from their supports."""

from dataclasses import replace
from functools import partial
from typing import Annotated

import numpy as np
from pydantic import Field

from crl_core.data.arrays import Array, random_stream
from crl_core.experiments.config import Config, Paused, Setting
from crl_core.experiments.identification import Alignment, Approximation, Identification, Sample
from crl_core.experiments.polynomial_world import (
    DECODERS,
    INTERVENED,
    LEARNER,
    SHOWN,
    TEST,
    TRAIN,
    Degree,
    latent_count,
    latent_dim_setting,
    make_world,
    shown_latent,
)
from crl_core.learners.latents import recipe
from crl_core.learners.latents.autoencoder import rows_needed
from crl_core.learners.latents.do_alignment import align_do
from crl_core.learners.latents.geometry import largest_gap
from crl_core.learners.latents.learn import LatentModel, learn_latents
from crl_core.learners.latents.support_alignment import smallest_box
from crl_core.polynomials import monomial_count
from crl_core.scoring import affine_r2, nonlinear_size
from crl_core.worlds.decoders import sparse_terms
from crl_core.worlds.observed import World
from crl_core.worlds.scm import SCM_TYPES, Do

MAX_MONOMIALS = 286
MAX_SWEEP_LATENTS = 4
SWEEP_DEGREES = [1, 2, 3, 4]
SWEEP_SIZES = [0.25, 0.5, 1.0, 2.0, 4.0]

Outcome = Identification | Approximation


def _one_run(config: "IdentifyConfig") -> bool:
    return config.view == "recover"


def _with_do(config: "IdentifyConfig") -> bool:
    return _one_run(config) and config.align == "do"


def _with_recipe(config: "IdentifyConfig") -> bool:
    return _one_run(config) and config.method != "fast"


class IdentifyConfig(Config[Outcome]):
    page = "identify"

    view: Annotated[
        str,
        Setting(
            "View",
            "One run, or many with a decoder that does not quite fit.",
            options={
                "recover": "Recover the latents",
                "approximation": "When the decoder is wrong",
            },
        ),
    ] = "recover"
    latent_dim: Annotated[int, latent_dim_setting(10)] = 4
    degree: Degree = 2
    scm: Annotated[
        str,
        Setting(
            "SCM type",
            "How the latents cause one another.",
            options={name: kind.label for name, kind in SCM_TYPES.items()},
        ),
    ] = "curved"
    align: Annotated[
        str,
        Setting(
            "Align by",
            "What untangles the code after the autoencoder.",
            options={"do": "Interventions", "support": "Supports"},
            applies=_one_run,
        ),
    ] = "do"
    interventions: Annotated[
        int,
        Setting(
            "Interventions",
            "How many latents get a do-intervention, from the first on.",
            0,
            latent_count,
            applies=_with_do,
            display=True,
        ),
    ] = Field(default_factory=latent_count)
    first: Annotated[int, replace(shown_latent("Horizontal"), applies=_one_run)] = 1
    second: Annotated[int, replace(shown_latent("Vertical"), applies=_one_run)] = 2
    method: Annotated[
        str,
        Setting(
            "Training method",
            "Ours, or the paper's MLP encoder trained with Adam.",
            options={
                "fast": "Fast",
                "paper": "Paper, polynomial decoder",
                "paper_mlp": "Paper, MLP decoder",
            },
            applies=_one_run,
        ),
    ] = "fast"
    epochs: Annotated[
        int,
        Setting(
            "Most epochs",
            "Training ends earlier once it has converged.",
            1,
            200,
            applies=_with_recipe,
        ),
    ] = 200
    rows: Annotated[
        int,
        Setting(
            "Rows", "Observational rows. The interventions share as many again.", 500, 20_000, 500
        ),
    ] = Field(default_factory=lambda values: 2_000 if values["method"] == "fast" else 10_000)
    observation_dim: Annotated[
        int, Setting("Observation dimension", "The number of observed columns, n.", 2, 300)
    ] = 200
    noise: Annotated[
        float,
        Setting("Observation noise", "Its spread, as a share of each column's.", 0, 0.3, 0.01),
    ] = 0.0
    do_value: Annotated[
        float,
        Setting(
            "Do-value", "Where each intervention pins its latent.", -3, 3, 0.25, applies=_with_do
        ),
    ] = 2.0
    decoder: Annotated[
        str, Setting("True decoder", "The map from latents to observations.", options=DECODERS)
    ] = "polynomial"
    learned_degree: Annotated[
        int,
        Setting("Learned degree", "The degree that the learner assumes.", 1, 4, applies=_one_run),
    ] = Field(default_factory=lambda values: values["degree"])
    support_size: Annotated[
        float,
        Setting(
            "Support size",
            "Stretches the latents, and the do-value with them.",
            0.25,
            4,
            0.25,
            applies=_one_run,
        ),
    ] = 1.0

    @property
    def monomials(self) -> int:
        """How many the true decoder has."""
        if self.decoder in {"sparse", "one_power"}:
            powers = self.latent_dim if self.decoder == "sparse" else 1
            return int(sparse_terms(self.latent_dim, self.degree, powers).sum())
        return monomial_count(self.latent_dim, self.degree)

    def refusal(self) -> str | None:
        dim, learned = self.latent_dim, self.learned_degree if _one_run(self) else SWEEP_DEGREES[-1]
        degree = max(self.degree, learned)
        if not _one_run(self) and dim > MAX_SWEEP_LATENTS:
            return (
                f"This view trains {len(SWEEP_DEGREES) * len(SWEEP_SIZES)} models, so its limit is "
                f"{MAX_SWEEP_LATENTS} latents. Lower the number of latents."
            )
        if (terms := monomial_count(dim, degree)) > MAX_MONOMIALS:
            return (
                f"{dim} latents at degree {degree} need {terms:,} monomials, and the limit is "
                f"{MAX_MONOMIALS}. Lower the degree or the number of latents."
            )
        if self.observation_dim < dim:
            return (
                f"{self.observation_dim} observed columns cannot hold {dim} latents. Raise the "
                "observation dimension."
            )
        if self.rows < (needed := rows_needed(dim, learned)):
            return f"This decoder needs at least {needed} rows. Raise the number of rows."
        return None

    def seconds(self) -> float:
        dim, data = self.latent_dim, self.rows * self.observation_dim * 5e-8
        if not _one_run(self):
            return 2.5 + 20 * data
        terms = monomial_count(dim, self.learned_degree)
        fit = 0.02 + 3e-5 * terms**2
        exact = self.decoder == "polynomial" and self.learned_degree == self.degree
        if not exact or self.noise or self.observation_dim < terms - 1:
            fit = 1.3 * fit + 0.01 * min(terms, 50)
        if self.method != "fast":
            fit = 3 + min(self.epochs, 60) * self.rows * 2e-5
        return fit + data + (self.align == "support") * 0.04 * dim

    def start(self) -> Outcome | Paused[Outcome]:
        if not _one_run(self):
            return _sweep(self, [])
        if self.method != "fast":
            return _train_recipe(self, None)
        world, x = observe(self)
        return _score(self, world, x, _fit(self, x))

    def present(self, result: Outcome) -> Outcome:
        if isinstance(result, Identification) and self.align == "do":
            return replace(result, after=result.by_count[self.interventions])
        return result


def observe(config: IdentifyConfig) -> tuple[World, Array]:
    world = make_world(
        config.seed,
        config.scm,
        config.latent_dim,
        config.degree,
        config.observation_dim,
        decoder=config.decoder,
        scale=config.support_size,
        noise=config.noise,
    )
    return world, world.sample(config.rows, random_stream(config.seed, TRAIN))[1]


def _fit(config: IdentifyConfig, x: Array) -> LatentModel:
    dim, degree = config.latent_dim, config.learned_degree
    return learn_latents(x, latent_dim=dim, degree=degree, align="none", seed=config.seed)


def _train_recipe(
    config: IdentifyConfig, model: recipe.MlpAutoencoder | None
) -> Outcome | Paused[Outcome]:
    """About half a second of epochs, then a pause."""
    world, x = observe(config)
    if model is None:
        rng, mlp_decoder = random_stream(config.seed, LEARNER), config.method == "paper_mlp"
        model = recipe.MlpAutoencoder(
            x, config.latent_dim, config.learned_degree, rng, mlp_decoder=mlp_decoder
        )
    for _ in range(max(1, 30_000 // config.rows)):
        if model.finished or model.epochs >= config.epochs:
            return _score(
                config, world, x, LatentModel.unaligned(model, model.training(x), x, config.seed)
            )
        model.train_epoch(x)

    def paused(config: IdentifyConfig) -> Paused[Outcome]:
        doing = f"Epoch {model.epochs} of at most {config.epochs}"
        return Paused(
            doing, model.epochs / config.epochs, partial(_train_recipe, config, model), model.curves
        )

    stopped = config.model_copy(update={"epochs": model.epochs})
    return replace(paused(config), stop=(stopped, paused(stopped)))


def _encoded(
    config: IdentifyConfig,
    world: World,
    model: LatentModel,
    rows: int,
    purpose: int,
    target: int | None = None,
) -> Sample:
    intervention = None if target is None else Do(target, config.do_value)
    z, x = world.sample(rows, random_stream(config.seed, purpose, target or 0), intervention)
    return Sample(z, model.encode(x))


def _score(config: IdentifyConfig, world: World, x: Array, model: LatentModel) -> Identification:
    dim, fast = config.latent_dim, config.method == "fast"
    encoded = partial(_encoded, config, world, model)
    test = encoded(1_500, TEST)
    by_count, shown, gap = [Alignment.scored(test, np.eye(dim))], [], None
    if config.align == "support":
        codes, rng = model.encode(x), random_stream(config.seed, LEARNER)
        unmixing = smallest_box(codes, rng)[-1] if fast else recipe.minimise_hausdorff(codes, rng)
        after, gap = Alignment.scored(test, unmixing), largest_gap(codes @ unmixing.T)
    else:
        sets = [encoded(config.rows // dim, INTERVENED, target).codes for target in range(dim)]
        shown = [encoded(80, SHOWN, target) for target in range(dim)]
        origin = -model.centre @ model.whitening
        for count in range(1, dim + 1):
            found = (
                align_do(sets[:count], dim)
                if fast
                else recipe.regress_to_constants(
                    sets[:count], origin, random_stream(config.seed, LEARNER)
                )
            )
            by_count.append(Alignment.scored(test, *found))
        after = by_count[-1]
    r2 = affine_r2(test.codes, test.latents)
    return Identification(
        world.scm.adjacency, model.training, test, shown, r2, by_count, after, gap
    )


def _sweep(config: IdentifyConfig, cells: list[tuple[float, float]]) -> Outcome | Paused[Outcome]:
    """Train one more cell of the grid of learned degrees and support sizes."""
    row, column = divmod(len(cells), len(SWEEP_SIZES))
    cell = config.model_copy(
        update={"learned_degree": SWEEP_DEGREES[row], "support_size": SWEEP_SIZES[column]}
    )
    world, x = observe(cell)
    test = _encoded(cell, world, _fit(cell, x), 1_500, TEST)
    cells = [
        *cells,
        (affine_r2(test.codes, test.latents), nonlinear_size(test.codes, test.latents)),
    ]
    if len(cells) < (total := len(SWEEP_DEGREES) * len(SWEEP_SIZES)):
        return Paused(
            f"Model {len(cells) + 1} of {total}", len(cells) / total, partial(_sweep, config, cells)
        )
    r2, nonlinear = np.array(cells).T.reshape(2, len(SWEEP_DEGREES), -1)
    return Approximation(SWEEP_DEGREES, SWEEP_SIZES, r2, nonlinear)
