"""Trains a linear encoder against the best polynomial decoder.

If x = Gφ(z) and G has full rank, z is a linear function of x, so a linear encoder is enough.
"""

from collections.abc import Iterator

import numpy as np
import torch

from crl_core.data.arrays import Array, Rng
from crl_core.learners.latents.descent import Descent, descend
from crl_core.polynomials import Polynomial, least_squares, monomial_count, monomials

EXACT = 1e-7  # a start that reaches this loss has found the global minimum


def encoder_starts(white: Array, dim: int, degree: int, rng: Rng) -> Iterator[Descent]:
    """Train an `(axes, dim)` encoder from one start after another, for about a second in all."""
    # An exact fit is exact under any row weights, and these stop far-out rows from ruling the loss.
    weight = 1 / np.sqrt(1 + (white**2).mean(axis=1, keepdims=True))
    budget = np.clip(25_000 // (monomial_count(dim, degree) * white.shape[1]), 1, 60)
    best = _train(white, weight, _informed_start(white, weight, dim, degree, rng), degree)
    yield best
    for attempt in range(1, budget):
        if attempt % 3 == 2 or attempt > 12:
            start = _swap_one_code(white, best.path[-1], degree, rng)
        else:
            start = np.linalg.qr(rng.standard_normal((white.shape[1], dim)))[0]
            if attempt % 3 == 1:
                start = _sharpen(white, weight, start, degree, rng)
        run = _train(white, weight, start, degree)
        best = min(best, run, key=lambda run: run.losses[-1])
        yield run


def _train(white: Array, weight: Array, start: Array, degree: int) -> Descent:
    weight = weight**3  # heavy tails otherwise leave local minima that fit the bulk almost exactly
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


def _informed_start(white: Array, weight: Array, dim: int, degree: int, rng: Rng) -> Array:
    """High powers put their variance in far-out rows, so linear forms keep most under `weight`."""
    weighted = white * weight
    calmest = np.linalg.eigh(weighted.T @ weighted)[1][:, -dim:]
    return _sharpen(white, weight, calmest, degree, rng)


def _swap_one_code(white: Array, encoder: Array, degree: int, rng: Rng) -> Array:
    """A local minimum often has one bad code, such as z³ for z. Turn it towards what is missed."""
    codes = white @ encoder
    errors = white - Polynomial.fit(codes, white, degree)(codes)
    missed = np.linalg.eigh(errors.T @ errors)[1][:, -1]
    basis = np.linalg.qr(encoder)[0]
    # The bad code's spread changes with the missed part, so it is one of the two extreme axes here.
    tied = white @ basis * (errors @ missed)[:, None]
    basis = basis @ np.linalg.eigh(tied.T @ tied)[1]
    code = rng.choice([0, -1, rng.integers(basis.shape[1])])
    angle = rng.uniform(0, np.pi)
    basis[:, code] = np.cos(angle) * basis[:, code] + np.sin(angle) * missed
    return np.asarray(basis)


def _sharpen(white: Array, weight: Array, guess: Array, degree: int, rng: Rng) -> Array:
    """A linear form times a polynomial of lower degree stays in the span of the data.

    So find the partners whose products with the guess leave that span least, then the reverse.
    """
    dim, axes = guess.shape[1], white.shape[1]
    partners = min(monomial_count(dim, degree - 1) - 1, axes - dim)
    if partners < 1:
        return guess
    span = np.linalg.qr(monomials(white, 1) * weight)[0].astype(np.float32)
    columns, weighted = white.astype(np.float32), (white * weight).astype(np.float32)

    def best_partners(forms: Array, count: int) -> Array:
        values = columns @ forms.astype(np.float32)
        sized = weighted * np.linalg.norm(values, axis=1, keepdims=True)
        outside = sized.T @ sized
        for value in values.T:
            inside = span.T @ (weighted * value[:, None])
            outside -= inside.T @ inside
        return np.linalg.eigh(outside.astype(float))[1][:, :count]

    for _ in range(2):
        lower = best_partners(guess, partners)
        # A few random mixtures stand in for all the partners, at a fraction of the cost.
        mixtures = np.linalg.qr(rng.standard_normal((partners, min(partners, 2 * dim))))[0]
        guess = best_partners(lower @ mixtures, dim)
    return guess
