"""The paper's two-ball scenes. The latents are the coordinates of their centres."""

from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from crl_core.data.arrays import Array
from crl_core.worlds.world import World

SIZE = 64  # pixels a side
RADIUS = 0.08  # as a share of the side
SUPPORT = (0.1, 0.9)  # the range of a centre, which keeps the ball inside the frame
CHUNK_FRAMES = 100  # drawn at a time, so that the intermediate arrays stay small
# Pages show these labels, because x₁ is an observation everywhere else.
COORDINATES = {
    "x1": "Pink ball, horizontal",
    "y1": "Pink ball, vertical",
    "x2": "Teal ball, horizontal",
    "y2": "Teal ball, vertical",
}
MOVES = {
    "x1": "the pink ball sideways",
    "y1": "the pink ball up or down",
    "x2": "the teal ball sideways",
    "y2": "the teal ball up or down",
}
Colour = tuple[int, int, int]

_FREE = "uniform({}, {})".format(*SUPPORT)
_CORNER = "x2 = uniform(0.1, 0.5) + 0.4*({0} < 1)\ny2 = uniform(0.1, 0.5) + 0.4*({0} >= 1)"
# The second ball's equations. In the two SCMs, the first ball decides which corner it is in.
MECHANISMS = {
    "uniform": ("Independent balls", f"x2 = {_FREE}\ny2 = {_FREE}"),
    "linear": ("Pink moves teal, linear", _CORNER.format("x1 + y1")),
    "nonlinear": ("Pink moves teal, nonlinear", _CORNER.format("1.25*(x1^2 + y1^2)")),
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
        for start in range(0, len(z), CHUNK_FRAMES):
            rows = slice(start, start + CHUNK_FRAMES)
            for ball, colour in enumerate(self.colours):
                _draw_ball(frames[rows], z[rows, 2 * ball], 1 - z[rows, 2 * ball + 1], colour)
        return frames


def _draw_ball(frames: Array, across: Array, down: Array, colour: Colour) -> None:
    """Paint only the small square around each ball."""
    side = int(2 * RADIUS * SIZE) + 3

    def window(centre: Array) -> tuple[Array, Array]:
        first = np.clip(np.round(centre * SIZE - side / 2).astype(int), 0, SIZE - side)
        pixels = first[:, None] + np.arange(side)
        return first, (pixels + 0.5 - centre[:, None] * SIZE).astype(np.float32)

    (left, dx), (top, dy) = window(across), window(down)
    distance = np.sqrt(dx[:, None] ** 2 + dy[:, :, None] ** 2)
    # Channels run along each line of pixels, since NumPy is slow over an axis of three.
    cover = np.repeat(np.clip(RADIUS * SIZE + 0.5 - distance, 0, 1), 3, axis=2)
    lines = frames.reshape(len(frames), SIZE, -1)
    squares = sliding_window_view(lines, (side, 3 * side), (1, 2), writeable=True)
    at = np.arange(len(frames)), top, 3 * left
    squares[at] = (
        squares[at] * (1 - cover) + np.tile(np.array(colour, np.float32), side) * cover + 0.5
    )
