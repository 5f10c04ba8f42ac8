"""Learn the variables as well as the direction: undo a rotation by minimising regret."""

from dataclasses import dataclass, replace
from typing import Annotated

import numpy as np

from crl_core.data.arrays import Array, random_stream
from crl_core.experiments.belief import clearest
from crl_core.experiments.config import Config, Setting
from crl_core.learners.graphs.rotation import Landscape, Paths, cause_first, learn_rotation, rotate
from crl_core.worlds.pairs import SplinePair

SHOWN_ROWS = 350


@dataclass(frozen=True)
class Rotation:
    causal: tuple[Array, Array]  # fresh rows of (A, B), before and after one change
    decoder_angle: float  # in radians, like every angle here
    episode_rows: int
    landscape: Landscape
    path: Paths  # a single one

    def seen_through(self, angle: float) -> list[Array]:
        """The rows, after the decoder and an encoder at `angle`."""
        return [rotate(rows, self.decoder_angle + angle) for rows in self.causal]

    def error(self, angle: float) -> float:
        """Degrees between an encoder's first output and the cause, up to sign."""
        return float(abs((np.degrees(angle + self.decoder_angle) + 90) % 180 - 90))

    def numbers(self) -> dict[str, float]:
        return {
            "angle_error": self.error(cause_first(self.path, 0)),
            "encoder_angle": float(np.degrees(self.path.angles[-1, 0]) % 180),
            "belief": float(self.path.beliefs[-1, 0]),
        }


class RotationConfig(Config[Rotation]):
    page = "rotation"

    decoder_angle: Annotated[
        int,
        Setting(
            "Hidden rotation θ_D", "In degrees. The learner sees only the rotated pair.", 0, 180
        ),
    ] = 55
    encoder: Annotated[
        str,
        Setting(
            "Encoder",
            "Learn from many starts and keep the least regret, or set the start yourself.",
            options={"learned": "Learned", "hand": "By hand"},
            display=True,
        ),
    ] = "learned"
    encoder_angle: Annotated[
        int,
        Setting(
            "Encoder angle θ_E",
            "In degrees. Gradient descent starts here.",
            0,
            180,
            applies=lambda config: config.encoder == "hand",
            display=True,
        ),
    ] = 0
    episodes: Annotated[int, Setting("Episodes", "Each shifts the mean of the cause.", 1, 200)] = 40
    episode_rows: Annotated[
        int, Setting("Rows per episode", "The examples that the modules adapt on.", 10, 500, 10)
    ] = 200
    rows: Annotated[
        int,
        Setting(
            "Training rows", "Observational rows, seen before the first episode.", 500, 10_000, 500
        ),
    ] = 4_000

    def seconds(self) -> float:
        return 0.05 + (self.rows + self.episodes * self.episode_rows) * 8e-6

    def start(self) -> Rotation:
        world, angle = SplinePair.draw(random_stream(self.seed, 0)), np.radians(self.decoder_angle)
        train = world.sample(self.rows, random_stream(self.seed, 1))
        episodes = world.episodes(
            "cause", self.episodes, self.episode_rows, random_stream(self.seed, 2)
        )
        model = learn_rotation(rotate(train, angle), rotate(episodes, angle), seed=self.seed)
        rng = random_stream(self.seed, 3)
        shown = (
            world.sample(SHOWN_ROWS, rng),
            clearest(world.episodes("cause", 5, SHOWN_ROWS // 2, rng)),
        )
        # Every path has a twin a quarter turn on. Show the one that ends with the cause first.
        first, last = model.paths.angles[[0, -1], model.best]
        path = model.landscape.descend(np.array([first + model.angle - last]))
        return Rotation(shown, angle, self.episode_rows, model.landscape, path)

    def present(self, result: Rotation) -> Rotation:
        if self.encoder == "learned":
            return result
        return replace(result, path=result.landscape.descend(np.radians([self.encoder_angle])))
