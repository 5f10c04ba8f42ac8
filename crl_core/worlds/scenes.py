"""The paper's two-ball scenes. The latents are the centres: x₁, y₁, x₂, y₂."""

from dataclasses import dataclass

import numpy as np

from crl_core.data.arrays import Array
from crl_core.worlds.world import World

SIZE = 64
RADIUS = 0.08
SUPPORT = (0.1, 0.9)
COORDINATES = {"x1": "x₁", "y1": "y₁", "x2": "x₂", "y2": "y₂"}
Colour = tuple[int, int, int]

_FREE = "uniform({}, {})".format(*SUPPORT)
_CORNER = "x2 = uniform(0.1, 0.5) + 0.4*({0} < 1)\ny2 = uniform(0.1, 0.5) + 0.4*({0} >= 1)"
# The second ball's equations. In the two SCMs, the first decides which of two corners it is in.
MECHANISMS = {
    "uniform": ("Independent uniform", f"x2 = {_FREE}\ny2 = {_FREE}"),
    "linear": ("Linear SCM", _CORNER.format("x1 + y1")),
    "nonlinear": ("Nonlinear SCM", _CORNER.format("1.25*(x1^2 + y1^2)")),
}


def ball_world(mechanism: str) -> World:
    return World(f"x1 = {_FREE}\ny1 = {_FREE}\n{MECHANISMS[mechanism][1]}", decoder=Scene().render)


def do_values(count: int) -> Array:
    return np.linspace(0.25, 0.75, count) if count > 1 else np.array([0.5])


@dataclass(frozen=True)
class Scene:
    colours: tuple[Colour, Colour] = ((204, 0, 102), (0, 153, 153))
    background: Colour = (255, 255, 255)

    def render(self, z: Array) -> Array:
        """`(rows, 64, 64, 3)` uint8 frames with smooth edges; y points up."""
        frames = np.empty((len(z), SIZE, SIZE, 3), np.uint8)
        frames[:] = np.full((SIZE, SIZE, 3), self.background, np.uint8)
        for start in range(0, len(z), 500):
            rows = slice(start, start + 500)
            for ball, colour in enumerate(self.colours):
                _stamp(frames[rows], z[rows, 2 * ball], 1 - z[rows, 2 * ball + 1], colour)
        return frames


def _stamp(frames: Array, across: Array, down: Array, colour: Colour) -> None:
    """Paint only the small square around each ball."""
    side = int(2 * RADIUS * SIZE) + 3

    def window(centre: Array) -> tuple[Array, Array]:
        first = np.clip(np.round(centre * SIZE - side / 2).astype(int), 0, SIZE - side)
        pixels = first[:, None] + np.arange(side)
        return pixels, (pixels + 0.5 - centre[:, None] * SIZE).astype(np.float32)

    (columns, dx), (rows, dy) = window(across), window(down)
    cover = np.clip(RADIUS * SIZE + 0.5 - np.hypot(dx[:, None], dy[:, :, None]), 0, 1)[..., None]
    patch = (np.arange(len(frames))[:, None, None], rows[:, :, None], columns[:, None])
    frames[patch] = frames[patch] * (1 - cover) + np.array(colour, np.float32) * cover + 0.5
