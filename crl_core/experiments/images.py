"""Recover the positions of two balls from pixels, given do-interventions at several values."""

from dataclasses import dataclass
from math import ceil, log, log1p
from typing import Annotated

import numpy as np

from crl_core.data.arrays import Array, random_stream, standardise
from crl_core.experiments.config import Config, Setting
from crl_core.learners.latents.images import ImageModel, learn_image_latents
from crl_core.polynomials import Polynomial
from crl_core.scoring import correlations, mcc
from crl_core.worlds.scenes import COORDINATES, SUPPORT, Scene, ball_scm, do_values
from crl_core.worlds.scm import Do

OBSERVED_FRAMES, FRAMES_PER_LATENT, TEST_FRAMES = 3_000, 2_250, 1_000
SAMPLES = 8
RESTING = (0.3, 0.55, 0.7, 0.3)  # a scene that every mechanism can make
POSITIONS = np.linspace(0.15, 0.85, 15)


@dataclass(frozen=True)
class ImageRun:
    do_values: Array
    latents: Array  # (rows, 4), held out
    codes: Array  # (rows, 4), standardised; column i was trained on latent i's data sets
    frames: Array
    reconstructions: Array
    means: Array  # (latent, value, H, W, 3)
    moving_frames: Array  # (latent, POSITIONS, H, W, 3): one coordinate moves, the rest stay
    moving_codes: Array  # (latent, POSITIONS, code), standardised

    def responses(self, latent: int) -> Array:
        """How far each code travels, in its standard deviations, as one coordinate moves."""
        return np.asarray(np.ptp(self.moving_codes[latent], axis=0))

    def numbers(self) -> dict[str, float]:
        own = np.diagonal(correlations(self.codes, self.latents))
        travel = np.array([self.responses(latent) for latent in range(len(own))])
        return {
            "mcc": mcc(self.codes, self.latents),
            "weakest_correlation": float(own.min()),
            "crosstalk": float(1 - np.trace(travel) / travel.sum()),
        }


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


def _bound_setting(label: str, meaning: str, low: float, high: float, step: float) -> Setting:
    return Setting(label, meaning, low, high, step, display=True)


class ImagesConfig(Config[ImageRun]):
    page = "images"

    view: Annotated[
        str,
        Setting(
            "View",
            "Four looks at one trained model.",
            options={
                "codes": "The learned codes",
                "move": "Move a ball",
                "data": "What the learner sees",
                "count": "How many do-values?",
            },
            display=True,
        ),
    ] = "codes"
    do_values: Annotated[
        int,
        Setting("Do-values per latent", "At how many positions each coordinate is pinned.", 1, 9),
    ] = 3
    mechanism: Annotated[
        str,
        Setting(
            "Mechanism",
            "In the two SCMs, ball 1 decides which corner ball 2 is in.",
            options={
                "uniform": "Independent uniform",
                "linear": "Linear SCM",
                "nonlinear": "Nonlinear SCM",
            },
        ),
    ] = "uniform"
    told: Annotated[
        bool,
        Setting(
            "Tell the do-values", "When off, the learner knows only which images share a value."
        ),
    ] = True
    smoothing: Annotated[
        float,
        Setting(
            "Encoder smoothing",
            "Its blur, in sixteenths of the frame. More of it makes the code less curved.",
            0,
            6,
            0.5,
        ),
    ] = 4.0
    moved: Annotated[
        str,
        Setting(
            "Coordinate",
            "The one to move, or to show the interventions on.",
            options=dict(zip(("x1", "y1", "x2", "y2"), COORDINATES, strict=True)),
            applies=lambda config: config.view in {"move", "data"},
            display=True,
        ),
    ] = "x1"
    epsilon: Annotated[
        float,
        _bound_setting(
            "Tolerance ε", "How much a code may still depend on the other latents.", 0.01, 1, 0.01
        ),
    ] = 0.1
    delta: Annotated[
        float,
        _bound_setting(
            "Failure probability δ", "The chance that the do-values fall badly.", 0.01, 0.5, 0.01
        ),
    ] = 0.05
    curvature: Annotated[
        float,
        _bound_setting(
            "Curvature bound L",
            "The largest second derivative of the code in the latents.",
            0.1,
            20,
            0.1,
        ),
    ] = 1.0
    density: Annotated[
        float,
        _bound_setting(
            "Density floor ρ",
            "The lowest density with which do-values are drawn. Evenly drawn ones give 1.25.",
            0.05,
            1.25,
            0.05,
        ),
    ] = 1.25

    def seconds(self) -> float:
        return 1.5

    def start(self) -> ImageRun:
        scene, scm, values = Scene(), ball_scm(self.mechanism), do_values(self.do_values)
        model, means = _train(self, scene, values)
        latents = scm.sample(TEST_FRAMES, random_stream(self.seed, 2))
        frames = scene.render(latents)
        codes, mean, gain = standardise(model.encode(frames))
        signs = np.where(np.einsum("ij,ij->j", codes, latents) < 0, -1, 1)

        # The stage 1 decoder is linear. It is fitted here, since only the picture needs it.
        features, pixels = model.features(frames).astype(float), frames.reshape(len(frames), -1)
        decoder = Polynomial.fit(features[SAMPLES:], pixels[SAMPLES:], 1)
        rebuilt = decoder(features[:SAMPLES]).clip(0, 255).astype(np.uint8)

        sweeps = np.where(np.eye(4, dtype=bool)[:, None], POSITIONS[:, None], RESTING)
        moving = scene.render(sweeps.reshape(-1, 4))
        shape = frames.shape[1:]
        return ImageRun(
            values,
            latents,
            codes * signs,
            frames[:SAMPLES].copy(),
            rebuilt.reshape(-1, *shape),
            means,
            moving.reshape(4, -1, *shape),
            ((model.encode(moving) - mean) * gain * signs).reshape(sweeps.shape),
        )


def _train(config: ImagesConfig, scene: Scene, values: Array) -> tuple[ImageModel, Array]:
    """The model and the mean image of each data set. The training frames are freed on return."""
    scm, rng = ball_scm(config.mechanism), random_stream(config.seed, 1)
    observed = scene.render(scm.sample(OBSERVED_FRAMES, rng))
    sets = [
        (
            latent,
            value if config.told else None,
            scene.render(scm.sample(FRAMES_PER_LATENT // len(values), rng, Do(latent, value))),
        )
        for latent in range(4)
        for value in values
    ]
    means = (
        np.array([frames.mean(axis=0, dtype=np.float32) for *_, frames in sets])
        .round()
        .astype(np.uint8)
    )
    model = learn_image_latents(observed, sets, smoothing=config.smoothing, seed=config.seed)
    return model, means.reshape(4, len(values), *means.shape[1:])
