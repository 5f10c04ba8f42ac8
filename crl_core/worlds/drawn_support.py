"""A support of two latents, painted on a grid, and its encoding in a URL."""

import re
from base64 import urlsafe_b64decode, urlsafe_b64encode
from functools import partial

import numpy as np

from crl_core.data.arrays import Array, Rng
from crl_core.equations.equation import Equation, Values

SIDE = 24  # cells a side
REACH = 3.0  # the grid spans ± this
CELL = 2 * REACH / SIDE

_X, _Y = np.meshgrid(*[np.arange(SIDE) - (SIDE - 1) / 2] * 2, indexing="ij")
_INSIDE = np.maximum(abs(_X), abs(_Y)) < 10
SHAPES = {
    "square": _INSIDE,
    "triangle": _INSIDE & (_X >= _Y),
    "L": _INSIDE & (np.minimum(_X, _Y) < -3),
    "ring": abs(np.hypot(_X, _Y) - 8.5) < 2.5,
    "cross": _INSIDE & (np.minimum(abs(_X), abs(_Y)) < 3),
}


def painted(text: str) -> Array:
    """Decode a shape's name, or a text from `spelled`, to cells `[column, row]`. Row 0 is low."""
    for name, cells in SHAPES.items():
        if text.strip().lower() == name.lower():
            return np.array(cells)
    if not re.fullmatch(rf"[A-Za-z0-9_-]{{{SIDE**2 // 6}}}", text):
        raise ValueError(f"must be one of {', '.join(SHAPES)}, or a whole drawing from a link")
    bits = np.unpackbits(np.frombuffer(urlsafe_b64decode(text), np.uint8))
    if not bits.any():
        raise ValueError("must have at least one painted cell")
    return bits.reshape(SIDE, SIDE).astype(bool)


def spelled(cells: Array) -> str:
    """Encode the cells as one bit each, column by column, in URL-safe base 64."""
    return urlsafe_b64encode(np.packbits(cells).tobytes()).decode()


def drawn_equations(cells: Array) -> list[Equation]:
    """The equations of z1 → z2, with rows spread uniformly over the painted cells."""
    return [
        Equation("z1", "z1 ~ P(z1)", (), partial(_draw_z1, cells)),
        Equation("z2", "z2 ~ P(z2 | z1)", ("z1",), partial(_draw_z2, cells)),
    ]


def _draw_z1(cells: Array, _: Values, rows: int, rng: Rng) -> Array:
    return _uniform_in_cell(rng.choice(np.nonzero(cells)[0], rows), rng)


def _draw_z2(cells: Array, values: Values, rows: int, rng: Rng) -> Array:
    """Gives NaN in an empty column, where the drawing does not define z2."""
    column = np.floor((values["z1"] + REACH) / CELL).clip(-1, SIDE).astype(int)
    counts = np.pad(cells, [(0, 1), (0, 0)]).cumsum(axis=1)[column]
    row = (counts <= rng.random((rows, 1)) * counts[:, -1:]).sum(axis=1)
    return np.where(counts[:, -1] > 0, _uniform_in_cell(row, rng), np.nan)


def _uniform_in_cell(cell: Array, rng: Rng) -> Array:
    return np.asarray((cell + rng.uniform(1e-9, 1 - 1e-9, len(cell))) * CELL - REACH)
