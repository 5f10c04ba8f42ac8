"""Small torch networks whose starting weights come from a private generator."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
import torch
from torch import nn

from crl_core.data.arrays import Array, Rng


def tensor(array: Array) -> torch.Tensor:
    return torch.tensor(np.asarray(array, dtype=np.float32))


def mlp(widths: Sequence[int], activation: nn.Module, rng: Rng) -> nn.Sequential:
    """Skips torch's own initialisation, which draws on a generator that all threads share."""
    layers: list[nn.Module] = []
    for inputs, outputs in pairwise(widths):
        layer, bound = nn.Linear(inputs, outputs, device="meta"), inputs**-0.5
        layer.weight = nn.Parameter(tensor(rng.uniform(-bound, bound, (outputs, inputs))))
        layer.bias = nn.Parameter(tensor(rng.uniform(-bound, bound, outputs)))
        layers += [layer, activation]
    return nn.Sequential(*layers[:-1])


def apply(network: nn.Module, inputs: Array) -> Array:
    with torch.no_grad():
        return np.asarray(network(tensor(inputs)), dtype=float)


def take_step(optimiser: torch.optim.Optimizer, loss: torch.Tensor) -> None:
    optimiser.zero_grad()
    torch.autograd.backward(loss)
    optimiser.step()
