"""Trains a linear encoder against the best polynomial decoder.

If x = Gφ(z) and G has full rank, z is a linear function of x, so a linear encoder is enough.
"""

from collections.abc import Iterator

import numpy as np
import torch

from crl_core.data.arrays import Array, Rng
from crl_core.learners.latents.descent import Descent, descend
from crl_core.learners.latents.starts import Starts, row_weights
from crl_core.polynomials import least_squares, monomial_count, monomials

EXACT = 1e-7  # a start that reaches this loss has found the global minimum


def encoder_starts(white: Array, dim: int, degree: int, rng: Rng) -> Iterator[Descent]:
    """Train an `(axes, dim)` encoder from one start after another, for about a second in all."""
    starts = Starts(white, dim, degree, rng)
    budget = np.clip(25_000 // (monomial_count(dim, degree) * white.shape[1]), 1, 60)
    best = _train(white, starts.informed(), degree)
    yield best
    for attempt in range(1, budget):
        # Fresh starts and repairs of the best run take turns. Later on, repairs pay better.
        if attempt % 3 == 2 or attempt > 12:
            start = starts.repaired(best.path[-1])
        elif attempt % 3 == 1:
            start = starts.sharpened(starts.random())
        else:
            start = starts.random()
        run = _train(white, start, degree)
        best = min(best, run, key=lambda run: run.losses[-1])
        yield run


def _train(white: Array, start: Array, degree: int) -> Descent:
    """Minimise ‖w · (φ(x E) G − x)‖² / ‖w · x‖² over the encoder E, with G the best decoder."""
    weight = row_weights(white) ** 3  # heavy tails otherwise leave minima that fit only the bulk
    targets = white * weight
    inputs, total = torch.from_numpy(white), (targets**2).sum()

    def loss(encoder: torch.Tensor) -> torch.Tensor:
        features = monomials(inputs @ encoder, degree) * torch.from_numpy(weight)
        # Variable projection: the best decoder is a solve, and is held fixed in the gradient.
        decoder = least_squares(features.detach().numpy(), targets)
        error = features @ torch.from_numpy(decoder) - torch.from_numpy(targets)
        return torch.sum(error * error) / float(total)

    def stalled(losses: list[float]) -> bool:
        return len(losses) > 5 and losses[-1] > 0.98 * losses[-6]

    # Far past EXACT, because a do-value can lie a hundred spreads away from the training data.
    return descend(loss, start, steps=300, good_enough=1e-18, done=stalled)
