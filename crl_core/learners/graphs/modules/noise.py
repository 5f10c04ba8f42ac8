"""How far a regression's noise is from one Gaussian of one width.

Skewed or bounded noise makes the *reverse* of a straight line look curved, so Gaussian modules
alone would prefer the wrong arrow. Crediting each module with its noise's real shape undoes that.
"""

import math
from typing import NamedTuple

import numpy as np

from crl_core.data.arrays import Array

BIN, REACH = 0.03, 8  # in standard deviations, as are the blurs
KERNELS = {blur: np.exp(-((np.arange(-40, 41) * BIN / blur) ** 2) / 2) for blur in (0.14, 0.28)}
EDGE = 0.13  # what the blur takes from one sharp edge; a narrow peak is not continued further
SHAPE_COST, WIDTH_COST = 32, 6  # nats: for a shape, and for each feature that sets the width


class Noise(NamedTuple):
    """In nats per row, beyond what chance gives."""

    shape: float = 0.0  # what its own distribution gains over a Gaussian
    unevenness: float = 0.0  # what a width that follows the parents gains
    wobble: float = 1.0  # how many times more than a Gaussian's its sample variance varies


def noise_of(residuals: Array, x: Array) -> Noise:
    """`x` is the `(features, rows)` that the width may follow, with no constant."""
    rows, unevenness = len(residuals), 0.0
    if (spread := residuals.std()) < 1e-4:
        return Noise()
    z = residuals / spread
    kurtosis = np.mean((z * z) ** 2) - 4 * np.sqrt(24 / rows)
    if len(x):
        x = x - x.mean(axis=1, keepdims=True)
        slopes = np.linalg.solve(x @ x.T + np.eye(len(x)), x @ abs(z) / abs(z).mean())
        log_width = (slopes.astype(x.dtype) @ x).clip(-1.5, 1.5)
        evened = z * np.exp(-log_width)
        gain = -log_width.mean() - np.log(evened.std()) - WIDTH_COST * len(x) / rows
        if gain > 0:
            z, unevenness = evened / evened.std(), float(gain)
    shape = max(0.0, _negentropy(z) - SHAPE_COST / rows)
    return Noise(shape, unevenness, max(1.0, float(kurtosis - 1) / 2))


def _negentropy(z: Array) -> float:
    """A Gaussian's entropy less that of `z`: measured under two blurs, and continued to none."""
    counts = np.bincount(((z.clip(-REACH, REACH) + REACH) / BIN).astype(int))
    gains = []
    for blur, kernel in KERNELS.items():
        shares = np.convolve(counts / len(z), kernel / kernel.sum())
        entropy = np.log(BIN) - shares @ np.log(shares + 1e-300)
        gains.append(np.log(math.tau * math.e * (1 + blur**2)) / 2 - entropy)
    return float(gains[0] + min(gains[0] - gains[1], EDGE))
