"""Adam, with the usual β₁ = 0.9, β₂ = 0.999 and ε = 10⁻⁸."""

import numpy as np

from crl_core.data.arrays import Array


class Moments:
    def __init__(self, like: Array) -> None:
        self.mean, self.square, self.steps = np.zeros_like(like), np.zeros_like(like), 0

    def step(self, gradient: Array, rate: float) -> Array:
        """The move, along the gradient."""
        self.steps += 1
        self.mean += 0.1 * (gradient - self.mean)
        self.square += 0.001 * (gradient**2 - self.square)
        size = np.sqrt(self.square / (1 - 0.999**self.steps)) + 1e-8
        return np.asarray(rate / (1 - 0.9**self.steps) * self.mean / size)
