"""The paper's two-ball scenes. The latents are the centres: x₁, y₁, x₂, y₂."""

from dataclasses import dataclass

import numpy as np

from crl_core.data.arrays import Array, Rng
from crl_core.worlds.scm import SCM

SIZE = 64
RADIUS = 0.08
SUPPORT = (0.1, 0.9)
COORDINATES = ("x₁", "y₁", "x₂", "y₂")
Colour = tuple[int, int, int]


def ball_scm(mechanism: str) -> SCM:
    """In the two SCMs, the first ball decides which of two corners the second is in."""
    adjacency = np.zeros((4, 4), bool)
    adjacency[:2, 2:] = mechanism != "uniform"

    def draw(node: int, z: Array, rng: Rng) -> Array:
        if node < 2 or mechanism == "uniform":
            return rng.uniform(*SUPPORT, len(z))
        reach = z[:, 0] + z[:, 1] if mechanism == "linear" else 1.25 * (z[:, :2] ** 2).sum(axis=1)
        upper = (reach >= 1) == (node == 3)
        return np.asarray(rng.uniform(0.1, 0.5, len(z)) + 0.4 * upper)

    return SCM(adjacency, draw)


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
