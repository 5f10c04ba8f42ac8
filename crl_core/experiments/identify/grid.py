"""A grid over two of the latents. Its image in the codes shows whether they are bent."""

import numpy as np
from scipy.spatial import KDTree

from crl_core.data.arrays import Array
from crl_core.polynomials import Polynomial

LINES = 9  # of the grid, in each direction
ALONG = 33  # points on each line
NEAR = 0.07  # the grid is drawn only this close to a row, with each side scaled to 1


def grid_over(latents: Array, pair: tuple[int, int]) -> Array:
    """`(2 * LINES, ALONG, dim)`. The latents outside the pair are predicted from it."""
    shown = latents[:, pair]
    low, high = np.quantile(shown, [0.01, 0.99], axis=0)
    lines = np.mgrid[0 : 1 : LINES * 1j, 0 : 1 : ALONG * 1j].transpose(1, 2, 0)
    flat = (low + (high - low) * np.vstack([lines, lines[..., ::-1]])).reshape(-1, 2)
    # A latent that is nearly always the same does not vary between those quantiles.
    centre, spread = shown.mean(axis=0), np.where(high > low, high - low, 1.0)
    plane = Polynomial.fit((shown - centre) / spread, latents, 1)
    return plane((flat - centre) / spread).reshape(2 * LINES, ALONG, -1)


def on_support(grid: Array, latents: Array, pair: tuple[int, int]) -> Array:
    """The grid's two latents, with NaN where no row is near."""
    rows, grid = latents[:, pair], grid[..., list(pair)]
    sides = np.ptp(grid, axis=(0, 1)) + 1e-300
    near = KDTree(rows / sides).query(grid / sides)[0] <= NEAR
    return np.where(np.asarray(near)[..., None], grid, np.nan)
