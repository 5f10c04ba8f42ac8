"""Recover the positions of two balls from pixels, given do-interventions at several values."""

from dataclasses import dataclass
from functools import cached_property
from math import ceil, log, log1p

import numpy as np
import pandas as pd

from crl_core.configs.images import ImagesConfig
from crl_core.data.arrays import Array, random_stream, standardise
from crl_core.data.dataset import ImageDataset
from crl_core.evaluation.findings import Assumption, Findings, Outcome
from crl_core.evaluation.result import CodeClaims, Result, Tables, code_names, tidy
from crl_core.evaluation.scores import correlations, mcc
from crl_core.evaluation.wording import advice, joined, rounded_against
from crl_core.experiments import seeds
from crl_core.experiments.base import Experiment, experiment_of
from crl_core.formatting import counted, subscript
from crl_core.learners.catalogue import Hints
from crl_core.learners.checks import Check
from crl_core.learners.images.learn import ImageModel, learn_image_latents
from crl_core.polynomials import Polynomial
from crl_core.worlds.ball_scenes import COORDINATES, MOVES, SUPPORT, ball_world, do_values
from crl_core.worlds.truth import Truth
from crl_core.worlds.world import Draw, World

OBSERVED_FRAMES, FRAMES_PER_LATENT, TEST_FRAMES = 3_000, 2_250, 1_000
SAMPLES = 8
RESTING = (0.3, 0.55, 0.7, 0.3)  # a scene that every mechanism can make
POSITIONS = np.linspace(0.15, 0.85, 15)
STRAIGHT = 0.95  # the correlation from which a code counts as following its coordinate
RESPONDS = 0.05  # a code responds if it travels this share of the way of the one that moves most

ONE_VALUE = Outcome(
    "bad",
    "one_value",
    "**One do-value per latent is not enough.** It fixes a code at one position only, and the "
    "worst code correlates {weakest:.2f} with its latent. {advice}",
)
BENT = Outcome(
    "bad",
    "bent",
    "**Not every position was recovered.** The worst code correlates only {weakest:.2f} with its "
    "latent. {advice}",
)
RECOVERED = Outcome(
    "good",
    "recovered",
    "**All four positions were recovered from pixels.** Each code is trained at {values}, and a "
    "smooth encoder fills in between them.",
)
ONE_CODE_MOVES = Outcome(
    "good",
    "one_code_moves",
    "**Moving {move} changes only code {codes}**, so the encoder has separated that latent from "
    "the other three.",
)
SEVERAL_CODES_MOVE = Outcome(
    "neutral",
    "several_codes_move",
    "**Moving {move} changes {codes}.** Ideally only code {own} would change, so the codes are "
    "still slightly mixed. {advice}",
)


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class ImagesResult(Result):
    config: ImagesConfig
    do_values: Array
    latents: Array  # (rows, 4), held out
    codes: Array  # (rows, 4), standardised; column i was trained on latent i's data sets
    frames: Array
    reconstructions: Array
    means: Array  # (latent, value, H, W, 3)
    moving_frames: Array  # (latent, POSITIONS, H, W, 3): one coordinate moves, the rest stay
    moving_codes: Array  # (latent, POSITIONS, code), standardised
    checks: list[Check]  # one for each code

    @property
    def own_correlations(self) -> Array:
        return np.diagonal(correlations(self.codes, self.latents))

    @property
    def travel(self) -> Array:
        """`(latent, code)`: how far a code goes, in standard deviations, as a coordinate moves."""
        return np.asarray(np.ptp(self.moving_codes, axis=1))

    @property
    def interventions_needed(self) -> int:
        config = self.config
        return interventions_needed(config.epsilon, config.delta, config.curvature, config.density)

    def numbers(self) -> dict[str, float]:
        return {
            "mcc": mcc(self.codes, self.latents),
            "rank_mcc": mcc(self.codes, self.latents, rank=True),
            "weakest_correlation": float(self.own_correlations.min()),
            "crosstalk": float(1 - np.trace(self.travel) / self.travel.sum()),
        }

    def _tables(self) -> Tables:
        names, codes = list(COORDINATES), code_names(len(COORDINATES))
        columns = [f"latent_{name}" for name in names] + codes
        return {
            "points": pd.DataFrame(np.hstack([self.latents, self.codes]), columns=columns),
            "moving": tidy(
                self.moving_codes, "output", latent=names, position=POSITIONS, code=codes
            ),
        }

    def _find(self) -> Findings:
        config, own = self.config, self.own_correlations
        travel = self.travel[config.moved_latent]
        responding = np.flatnonzero(travel >= RESPONDS * travel.max()).tolist()
        if config.do_values == 1 and config.view != "move":
            outcome = ONE_VALUE
        elif own.min() < STRAIGHT:
            outcome = BENT
        elif config.view != "move":
            outcome = RECOVERED
        else:
            outcome = ONE_CODE_MOVES if responding == [config.moved_latent] else SEVERAL_CODES_MOVE
        values = {
            "weakest": rounded_against(own.min(), STRAIGHT),
            "values": counted(config.do_values, "do-value"),
            "move": MOVES[config.moved],
            "codes": joined([subscript("ẑ", code) for code in responding]),
            "own": subscript("ẑ", config.moved_latent),
            "advice": advice(config, "do_values", "smoothing"),
        }
        if outcome is ONE_VALUE:
            values["advice"] = advice(config, "do_values")
        held = np.array([check.held for check in self.checks])
        claims = CodeClaims(
            self.checks, held, list(COORDINATES), own, labels=list(COORDINATES.values())
        )
        return Findings(outcome, values, {"many_values": self._assumptions()}, claims)

    def _assumptions(self) -> list[Assumption]:
        count, needed = self.config.do_values, self.interventions_needed
        return [
            Assumption(
                "The code's curvature is at most L", None, evidence="Smoothing tends to lower it."
            ),
            Assumption(
                "An intervention leaves the range of the other latents as it was",
                self.config.mechanism == "uniform",
                "Holding the pink ball still changes where the teal ball can be.",
            ),
            Assumption(
                "The do-values are drawn at random from the whole range",
                False,
                "The do-values are evenly spaced, and not random.",
                "They run from 0.25 to 0.75, so the bound is only an illustration.",
            ),
            Assumption(
                "There are enough do-values",
                count >= needed,
                "There are fewer do-values than the bound asks for.",
                f"It asks for {needed:,}, and this run has {count}.",
            ),
        ]


def interventions_needed(epsilon: float, delta: float, curvature: float, density: float) -> int:
    """The paper's sufficient number of random do-values for one latent.

    It has the sum of the support's ends where its covering argument needs their distance, so the
    width is used here.

    >>> interventions_needed(0.5, 0.1, 1.0, 1.0)
    13
    """
    radius, width = epsilon / (2 * curvature), SUPPORT[1] - SUPPORT[0]
    if density * radius >= 1:
        return 1
    return max(1, ceil(log(delta * radius / width) / log1p(-density * radius)))


@experiment_of(ImagesConfig)
class ImagesExperiment(Experiment[ImagesConfig]):
    default_learner = "images"
    tasks = ("images", "latents")
    recovered_from = STRAIGHT

    def simulate(self) -> tuple[ImageDataset, Truth]:
        config, world = self.config, self.world
        rng, rows = random_stream(config.seed, 1), FRAMES_PER_LATENT // config.do_values
        baseline, pins = seeds.draw(world, OBSERVED_FRAMES, rng), {}
        conditions: dict[str, Draw] = {}
        for latent, coordinate in enumerate(world.names):
            for value in do_values(config.do_values).tolist():
                name = f"intervention {len(conditions) + 1}"
                conditions[name] = seeds.draw(world, rows, rng, f"{coordinate} = {value}")
                pins[name] = (latent, value if config.told else None)
        data, truth = world.bundle(baseline, conditions)
        assert isinstance(data, ImageDataset)
        data.pins.update(pins)
        return data, truth

    def held_out(self, world: World) -> Draw:
        return seeds.draw(world, TEST_FRAMES, random_stream(self.config.seed, 2))

    def hints(self) -> Hints:
        config = self.config
        sizes = {"latent_dim": len(COORDINATES), "degree": 1}
        return sizes | {"smoothing": config.smoothing, "seed": config.seed}

    def run(self) -> ImagesResult:
        model, means = self._train()
        world = self.world
        latents, frames, _ = self.held_out(world)
        codes, mean, gain = standardise(model.encode(frames))
        signs = np.where(np.einsum("ij,ij->j", codes, latents) < 0, -1, 1)

        # The stage 1 decoder is linear. It is fitted here, since only the picture needs it.
        features, pixels = model.features(frames).astype(float), frames.reshape(len(frames), -1)
        decoder = Polynomial.fit(features[SAMPLES:], pixels[SAMPLES:], 1)
        rebuilt = decoder(features[:SAMPLES]).clip(0, 255).astype(np.uint8)

        paths = np.where(np.eye(4, dtype=bool)[:, None], POSITIONS[:, None], RESTING)
        moving, shape = world.observe(paths.reshape(-1, 4)), frames.shape[1:]
        return ImagesResult(
            **self.common_fields(world),
            model=model,
            checks=model.check_list,
            do_values=do_values(self.config.do_values),
            latents=latents,
            codes=codes * signs,
            frames=frames[:SAMPLES].copy(),
            reconstructions=rebuilt.reshape(-1, *shape),
            means=means.reshape(4, -1, *shape),
            moving_frames=moving.reshape(4, -1, *shape),
            moving_codes=((model.encode(moving) - mean) * gain * signs).reshape(paths.shape),
        )

    @cached_property
    def world(self) -> World:
        return ball_world(self.config.mechanism)

    def _train(self) -> tuple[ImageModel, Array]:
        """The model and each condition's mean image. The training frames are freed on return."""
        data, _ = self.simulate()
        means = [data.frames(x).mean(axis=0, dtype=np.float32) for x in data.conditions.values()]
        model = learn_image_latents(data, smoothing=self.config.smoothing, seed=self.config.seed)
        return model, np.round(means).astype(np.uint8)
