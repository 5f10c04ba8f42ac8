"""Trains a linear encoder against the best polynomial decoder.

If x = Gφ(z) and G has full rank, z is a linear function of x, so a linear encoder is enough.
"""

from collections.abc import Iterator

import numpy as np

from crl_core.data.arrays import Array, Rng
from crl_core.learners.latents.descent import Descent, Objective, descend
from crl_core.learners.latents.starts import Starts, row_weights
from crl_core.polynomials import least_squares, monomial_count, monomials, through_monomials

EXACT = 1e-7  # a start that reaches this loss has found the global minimum
RANDOM_STARTS = 40


def encoder_starts(white: Array, dim: int, degree: int, rng: Rng) -> Iterator[Descent]:
    """Train an `(axes, dim)` encoder from one start after another, for about a second in all."""
    starts = Starts(white, dim, degree, rng)
    budget = np.clip(25_000 // (monomial_count(dim, degree) * white.shape[1]), 1, 60)
    sparse = white.shape[1] < monomial_count(dim, degree) - 1
    best = _train(white, starts.informed(), degree)
    yield best
    for attempt in range(1, budget):
        # Fresh starts and repairs of the best run take turns. Later on, repairs pay better.
        if sparse and attempt % 6 == 1:
            start = starts.by_powers()
        elif attempt % 3 == 2 or attempt > 12:
            start = starts.repaired(best.path[-1])
        elif attempt % 3 == 1:
            start = starts.sharpened(starts.random())
        else:
            start = starts.random()
        run = _train(white, start, degree)
        best = min(best, run, key=lambda run: run.losses[-1])
        yield run


def random_starts(white: Array, dim: int, degree: int, rng: Rng) -> Iterator[Descent]:
    starts = Starts(white, dim, degree, rng)
    return (_train(white, starts.random(), degree) for _ in range(RANDOM_STARTS))


def reconstruction_loss(white: Array, degree: int) -> Objective:
    """‖w · (φ(x E) G − x)‖² / ‖w · x‖² as a function of the encoder E, with G the best decoder.

    G is a least-squares solve, so the loss is flat in it, and the gradient may hold it fixed. That
    gradient is written out, because autograd takes twice as long at these sizes.
    """
    weight = row_weights(white) ** 3  # heavy tails otherwise leave minima that fit only the bulk
    targets = white * weight
    total = (targets**2).sum()

    def objective(encoder: Array) -> tuple[float, Array]:
        codes = white @ encoder
        features = monomials(codes, degree) * weight
        decoder = least_squares(features, targets)
        errors = features @ decoder - targets
        by_code = through_monomials(codes, degree, (decoder @ (errors * weight).T).T)
        return float(np.vdot(errors, errors) / total), 2 * white.T @ by_code / total

    return objective


def _train(white: Array, start: Array, degree: int) -> Descent:
    def stalled(losses: list[float]) -> bool:
        return len(losses) > 5 and losses[-1] > 0.98 * losses[-6]

    # Far past EXACT, because a do-value can lie a hundred spreads away from the training data.
    return descend(
        reconstruction_loss(white, degree), start, steps=300, good_enough=1e-18, done=stalled
    )
