"""The multilayer perceptron (MLP) and the optimiser that every neural learner uses.

Call them inside `threads.using_torch`. A `FrozenMlp` needs no such care.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
lazy import torch
lazy from torch.optim.adam import adam

from crl_core.data.arrays import Array, Rng
from crl_core.learners.adam import BETA_1, BETA_2, EPSILON
from crl_core.threads import using_torch

WIDTH = 64  # of a hidden layer
CHUNK_ROWS = 4_096  # a frozen network takes this many rows at a time, which bounds its memory
# The one-cycle schedule: the rate rises from a small share of its peak, and then falls to zero.
FIRST_RATE = 0.04
RISING_SHARE = 0.3  # of the steps

# A class evaluates the annotations of its fields, which would import torch. An alias stays lazy.
type Tensor = torch.Tensor


def as_tensor(array: Array) -> torch.Tensor:
    return torch.tensor(np.asarray(array, dtype=np.float32, order="C"))


@dataclass(frozen=True)
class Mlp:
    """Linear layers with an activation between them, and optionally a linear shortcut past them."""

    weights: list[Tensor]  # each is (outputs, inputs)
    biases: list[Tensor]
    shortcut: Tensor | None = None  # (inputs, outputs)
    leak: float | None = None  # the slope of a leaky ReLU; without one, the activation is SiLU

    @classmethod
    def random(
        cls,
        widths: Sequence[int],
        rng: Rng,
        *,
        shortcut: Array | None = None,
        leak: float | None = None,
    ) -> Mlp:
        """Draws the weights from `rng`, because all threads share torch's own generator."""
        weights, biases = [], []
        for inputs, outputs in pairwise(widths):
            bound = inputs**-0.5
            weights.append(as_tensor(rng.uniform(-bound, bound, (outputs, inputs))))
            biases.append(as_tensor(rng.uniform(-bound, bound, outputs)))
        network = cls(weights, biases, None if shortcut is None else as_tensor(shortcut), leak)
        for parameter in network.parameters:
            parameter.requires_grad_()
        return network

    @property
    def parameters(self) -> list[torch.Tensor]:
        return [*self.weights, *self.biases, *([] if self.shortcut is None else [self.shortcut])]

    def __call__(self, inputs: torch.Tensor) -> torch.Tensor:
        layers = torch.nn.functional
        values = layers.linear(inputs, self.weights[0], self.biases[0])
        for weight, bias in zip(self.weights[1:], self.biases[1:], strict=True):
            active = (
                layers.silu(values) if self.leak is None else layers.leaky_relu(values, self.leak)
            )
            values = layers.linear(active, weight, bias)
        return values if self.shortcut is None else torch.addmm(values, inputs, self.shortcut)

    def frozen(self) -> FrozenMlp:
        def copied(parameter: torch.Tensor) -> Array:
            return np.array(parameter.detach().numpy())

        shortcut = None if self.shortcut is None else copied(self.shortcut)
        weights, biases = [*map(copied, self.weights)], [*map(copied, self.biases)]
        return FrozenMlp(weights, biases, shortcut, self.leak)


@dataclass(frozen=True)
class FrozenMlp:
    """A trained network, kept as NumPy arrays so that a process can hold it without torch."""

    weights: list[Array]
    biases: list[Array]
    shortcut: Array | None
    leak: float | None

    @using_torch()
    def __call__(self, inputs: Array) -> Array:
        shortcut = None if self.shortcut is None else as_tensor(self.shortcut)
        weights, biases = [*map(as_tensor, self.weights)], [*map(as_tensor, self.biases)]
        network = Mlp(weights, biases, shortcut, self.leak)
        chunks = torch.split(as_tensor(inputs), CHUNK_ROWS)
        return np.asarray(torch.cat([network(chunk) for chunk in chunks]).numpy(), dtype=float)


class Adam:
    """Adam, through torch's function for one step.

    The first use of one of torch's optimiser classes imports its compiler, which takes about as
    long as importing torch. With `decoupled` weight decay, this is AdamW. `memory` is β₂: a lower
    one keeps a high learning rate stable.
    """

    def __init__(
        self,
        parts: Sequence[Mlp | torch.Tensor],
        weight_decay: float = 0.0,
        *,
        decoupled: bool = False,
        memory: float = BETA_2,
    ) -> None:
        groups = (part.parameters if isinstance(part, Mlp) else [part] for part in parts)
        self._parameters = [parameter for group in groups for parameter in group]
        self._weight_decay, self._decoupled, self._memory = weight_decay, decoupled, memory
        self._means = [torch.zeros_like(each) for each in self._parameters]
        self._squares = [torch.zeros_like(each) for each in self._parameters]
        self._steps = [torch.zeros(()) for _ in self._parameters]

    def step(self, loss: torch.Tensor, rate: float) -> None:
        gradients = torch.autograd.grad(loss, self._parameters, materialize_grads=True)
        with torch.no_grad():
            adam(
                self._parameters,
                # The fused step needs each gradient to be laid out in memory like its parameter.
                [each.contiguous() for each in gradients],
                self._means,
                self._squares,
                [],
                self._steps,
                fused=True,
                decoupled_weight_decay=self._decoupled,
                amsgrad=False,
                beta1=BETA_1,
                beta2=self._memory,
                lr=rate,
                weight_decay=self._weight_decay,
                eps=EPSILON,
                maximize=False,
            )


class OneCycleAdam:
    """AdamW for a fixed number of steps, with a learning rate that rises to `rate` and falls."""

    def __init__(
        self,
        networks: Sequence[Mlp | torch.Tensor],
        steps: int,
        rate: float = 0.01,
        weight_decay: float = 0.0,
        memory: float = BETA_2,
    ) -> None:
        self._adam = Adam(networks, weight_decay, decoupled=True, memory=memory)
        shares = np.interp(np.arange(steps) / steps, [0, RISING_SHARE, 1], [FIRST_RATE, 1, 0])
        self._rates: list[float] = (rate * shares).tolist()
        self.steps = 0

    @property
    def finished(self) -> bool:
        return self.steps == len(self._rates)

    def step(self, loss: torch.Tensor) -> None:
        self._adam.step(loss, self._rates[self.steps])
        self.steps += 1
