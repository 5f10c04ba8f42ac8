"""Random decoders that are not polynomials: networks, tuning curves, sensors and counts.

Their weights suit latents of mean 0 and standard deviation 1, which a `World` gives them.
"""

from abc import ABC, abstractmethod
from itertools import pairwise

import numpy as np
from scipy.spatial.distance import cdist
from scipy.special import expit

from crl_core.data.arrays import Array, Rng

CHUNK_ROWS = 4_096  # decoded at a time, which bounds the memory of the hidden layers
# A hidden layer that is much wider than the latents is very unlikely to map two points to one.
WIDTH = 64
UNITS_PER_LATENT = 4
LEAK = 0.2  # the slope of a leaky ReLU below zero
BIAS_SPREAD = 0.3  # small, so that most units bend where the data lie
TWIST = 1.0  # radians for each further standard deviation from the origin
CENTRE_SPREAD = 1.3  # the tuning curves reach a little beyond the data, to cover interventions
SENSOR_GAIN = 2.0  # a sensor is near its limit at about one standard deviation from its centre
# The logarithm of a mean count: typically e³ ≈ 20, varying between columns and with the latents.
LOG_COUNT, LOG_COUNT_SPREAD, LOG_COUNT_GAIN = 3.0, 0.7, 0.6
LARGE_COUNT = 1e6  # beyond this a mean grows linearly, so that a far intervention cannot overflow


def _weights(inputs: int, outputs: int, rng: Rng) -> Array:
    """Weights that keep the variance of independent inputs, on average."""
    return np.asarray(rng.standard_normal((inputs, outputs)) / np.sqrt(inputs))


class GeneralDecoder(ABC):
    @abstractmethod
    def __init__(self, dim: int, outputs: int, rng: Rng) -> None: ...

    @abstractmethod
    def _decode(self, z: Array) -> Array: ...

    def __call__(self, z: Array) -> Array:
        chunks = np.split(z, range(CHUNK_ROWS, len(z), CHUNK_ROWS))
        return np.concatenate([self._decode(chunk) for chunk in chunks])


class LeakyNetwork(GeneralDecoder):
    """Two hidden layers with random weights."""

    def __init__(self, dim: int, outputs: int, rng: Rng) -> None:
        width = max(WIDTH, UNITS_PER_LATENT * dim)
        self.hidden = [
            (_weights(inputs, units, rng), rng.normal(0, BIAS_SPREAD, units))
            for inputs, units in pairwise([dim, width, width])
        ]
        self.readout = _weights(width, outputs, rng)

    def _activate(self, values: Array) -> Array:
        return np.asarray(np.maximum(values, LEAK * values))

    def _decode(self, z: Array) -> Array:
        for weights, biases in self.hidden:
            z = self._activate(z @ weights + biases)
        return np.asarray(z @ self.readout)


class TanhNetwork(LeakyNetwork):
    def _activate(self, values: Array) -> Array:
        return np.asarray(np.tanh(values))


class Twist(TanhNetwork):
    """Turns each pair of latents about the origin, more the further out it is, before a network."""

    def _decode(self, z: Array) -> Array:
        pairs = z.shape[1] // 2 * 2
        points = z[:, 0:pairs:2] + 1j * z[:, 1:pairs:2]
        turned = points * np.exp(1j * TWIST * abs(points) ** 2 / (1 + abs(points)))
        return super()._decode(np.column_stack([turned.real, turned.imag, z[:, pairs:]]))


class Bumps(GeneralDecoder):
    """Each column is a Gaussian tuning curve: it is 1 at its own centre, and falls around it."""

    def __init__(self, dim: int, outputs: int, rng: Rng) -> None:
        self.centres = rng.normal(0, CENTRE_SPREAD, (outputs, dim))

    def _decode(self, z: Array) -> Array:
        # Squared distances grow with the number of latents, so the curves widen with it.
        return np.asarray(np.exp(-cdist(z, self.centres, "sqeuclidean") / (2 * z.shape[1])))


class SaturatingSensors(GeneralDecoder):
    """Each column is a sigmoid of a weighted sum of the latents."""

    def __init__(self, dim: int, outputs: int, rng: Rng) -> None:
        self.weights = SENSOR_GAIN * _weights(dim, outputs, rng)
        self.biases = rng.standard_normal(outputs)

    def _decode(self, z: Array) -> Array:
        return np.asarray(expit(z @ self.weights + self.biases))


class MeanCounts(GeneralDecoder):
    """The means of Poisson counts, whose logarithms are weighted sums of the latents."""

    def __init__(self, dim: int, outputs: int, rng: Rng) -> None:
        self.weights = LOG_COUNT_GAIN * _weights(dim, outputs, rng)
        self.biases = rng.normal(LOG_COUNT, LOG_COUNT_SPREAD, outputs)

    def _decode(self, z: Array) -> Array:
        log_means = z @ self.weights + self.biases
        return np.asarray(LARGE_COUNT * np.logaddexp(0, log_means - np.log(LARGE_COUNT)))
