"""The image learner's MLP. It uses NumPy, because at this size torch takes three times as long."""

from itertools import pairwise

import numpy as np

from crl_core.data.arrays import Array, Rng
from crl_core.learners.adam import AdamMoments

WIDTH = 64
BATCH = 32  # frames for each latent
STEPS = 1_000
RATE = 0.01  # the peak learning rate


class PerLatentMlp:
    """Two hidden layers of SiLU, and an output for each latent."""

    def __init__(self, inputs: int, outputs: int, rng: Rng) -> None:
        self.shapes = [(a + 1, b) for a, b in pairwise([inputs, WIDTH, WIDTH, outputs])]
        parts = [rng.uniform(-1, 1, rows * b) / np.sqrt(rows - 1) for rows, b in self.shapes]
        self.weights = np.concatenate(parts, dtype=np.float32)

    @property
    def layers(self) -> list[Array]:
        """Views of `weights`. The last row of each is its bias."""
        ends = np.cumsum([0, *(rows * columns for rows, columns in self.shapes)]).tolist()
        spans = zip(pairwise(ends), self.shapes, strict=True)
        return [self.weights[start:end].reshape(shape) for (start, end), shape in spans]

    def __call__(self, x: Array) -> Array:
        return _forward(self.layers, x.astype(np.float32))[0][-1].astype(float)

    def gradient(self, x: Array, targets: Array) -> Array:
        """Backpropagate the mean squared error.

        `targets` is `(heads, batch)`, and `x` has one row for each of its entries.
        """
        layers, own = self.layers, np.arange(len(targets))
        values, gates = _forward(layers, x)
        outputs = values.pop().reshape(*targets.shape, -1)
        errors = np.zeros_like(outputs)
        errors[own, :, own] = 2 * (outputs[own, :, own] - targets) / targets.size
        errors, ones, parts = errors.reshape(len(x), -1), np.ones(len(x), np.float32), []
        for layer in reversed(layers):
            below = values.pop()
            parts += [ones @ errors, (below.T @ errors).ravel()]
            if gates:
                slope = gates.pop()  # the derivative of SiLU is σ + SiLU × (1 − σ)
                slope += below * (1 - slope)
                errors = errors @ layer[:-1].T
                errors *= slope
        return np.concatenate(parts[::-1])


def _forward(layers: list[Array], x: Array) -> tuple[list[Array], list[Array]]:
    """Return each layer's input followed by the output, and the hidden layers' sigmoids."""
    values, gates = [x], []
    for layer in layers:
        value = values[-1] @ layer[:-1]
        value += layer[-1]
        values.append(value)
        if layer is not layers[-1]:
            gate = np.tanh(0.5 * value)  # σ(v) = (1 + tanh(v / 2)) / 2, which cannot overflow
            gate *= 0.5
            gate += 0.5
            value *= gate
            gates.append(gate)
    return values, gates


def train_heads(inputs: list[Array], targets: list[Array], rng: Rng) -> PerLatentMlp:
    """Each head regresses on its own latent's do-values, and ignores the other data sets."""
    heads = PerLatentMlp(inputs[0].shape[1], len(inputs), rng)
    moments, sizes = AdamMoments(heads.weights), np.array([[len(part)] for part in targets])
    x, y = (np.concatenate(parts, dtype=np.float32) for parts in (inputs, targets))
    batches = sizes.cumsum(axis=0) - sizes + rng.integers(sizes, size=(STEPS, len(sizes), BATCH))
    rates = RATE * np.interp(np.arange(STEPS) / STEPS, [0, 0.3, 1], [0.04, 1, 0])
    for rows, rate in zip(batches, rates.tolist(), strict=True):
        heads.weights -= moments.step(heads.gradient(x[rows.ravel()], y[rows]), rate)
    return heads
