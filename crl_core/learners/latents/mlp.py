"""Small torch networks whose starting weights come from a private generator."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from crl_core.data.arrays import Array, Rng
from crl_core.threads import torch


def tensor(array: Array) -> torch.Tensor:
    return torch.tensor(np.asarray(array, dtype=np.float32))


def mlp(widths: Sequence[int], activation: torch.nn.Module, rng: Rng) -> torch.nn.Sequential:
    """Skips torch's own initialisation, which draws on a generator that all threads share."""
    layers: list[torch.nn.Module] = []
    for inputs, outputs in pairwise(widths):
        layer, bound = torch.nn.Linear(inputs, outputs, device="meta"), inputs**-0.5
        layer.weight = torch.nn.Parameter(tensor(rng.uniform(-bound, bound, (outputs, inputs))))
        layer.bias = torch.nn.Parameter(tensor(rng.uniform(-bound, bound, outputs)))
        layers += [layer, activation]
    return torch.nn.Sequential(*layers[:-1])


def apply(network: torch.nn.Module, inputs: Array) -> Array:
    with torch.no_grad():
        return np.asarray(network(tensor(inputs)), dtype=float)


def take_step(optimiser: torch.optim.Optimizer, loss: torch.Tensor) -> None:
    optimiser.zero_grad()
    torch.autograd.backward(loss)
    optimiser.step()
