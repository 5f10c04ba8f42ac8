"""The Adam optimiser (Kingma and Ba 2015) in NumPy, with its usual constants."""

import numpy as np

from crl_core.data.arrays import Array

BETA_1 = 0.9
BETA_2 = 0.999
EPSILON = 1e-8


class AdamMoments:
    """Running means of the gradient and of its square, for one array of parameters."""

    def __init__(self, like: Array) -> None:
        self.mean, self.square, self.steps = np.zeros_like(like), np.zeros_like(like), 0

    def step(self, gradient: Array, rate: float) -> Array:
        """Return the update. Add it to the parameters to ascend, or subtract it to descend."""
        self.steps += 1
        self.mean += 0.1 * (gradient - self.mean)  # 1 − β₁
        self.square += 0.001 * (gradient**2 - self.square)  # 1 − β₂
        size = np.sqrt(self.square / (1 - BETA_2**self.steps)) + EPSILON
        return np.asarray(rate / (1 - BETA_1**self.steps) * self.mean / size)
