"""Trains a linear encoder against the best polynomial decoder, from several starting points.

The whitened data span the polynomials of z up to degree p. The encoder must find the few directions
in that span that are *linear* in z, and descent gets there only from close by.

Trains a linear encoder against the best polynomial decoder.

If x = Gφ(z) and G has full rank, z is a linear function of x, so a linear encoder is enough.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
lazy import torch

from crl_core.data.arrays import Array, Rng
from crl_core.learners.latents.lbfgs import Descent, Objective, by_autograd, descend
from crl_core.polynomials import (
    Polynomial,
    least_squares,
    monomial_count,
    monomials,
    through_monomials,
)
from crl_core.threads import using_torch

EXACT = 1e-7  # a start that reaches this loss has found the global minimum
RANDOM_STARTS = 40


def row_weights(white: Array) -> Array:
    """Stop far-out rows from ruling a fit. An exact fit is exact under any weights."""
    return np.asarray(1 / np.sqrt(1 + (white**2).mean(axis=1, keepdims=True)))


def _axes(columns: Array) -> Array:
    """The principal directions of `columns`, from the least spread to the most."""
    return np.linalg.eigh(columns.T @ columns)[1]


@dataclass(frozen=True)
class Starts:
    white: Array  # (rows, axes)
    dim: int
    degree: int
    rng: Rng

    def random(self) -> Array:
        return self._orthonormal(self.white.shape[1], self.dim)

    def informed(self) -> Array:
        """High powers have their variance in far-out rows, so linear forms keep most of theirs
        when those rows are weighted down.
        """
        return self.sharpened(_axes(self.white * row_weights(self.white))[:, -self.dim :])

    def sharpened(self, guess: Array) -> Array:
        """A linear form times a polynomial of degree p − 1 has degree p, so it stays in the span.

        So the partners of a guess at the linear forms are a guess at those polynomials, and their
        partners are a better guess at the linear forms.
        """
        lower_terms = monomial_count(self.dim, self.degree - 1) - 1
        count = min(lower_terms, self.white.shape[1] - self.dim)
        if count < 1:
            return guess
        for _ in range(2):
            lower = self._partners(guess, count)
            # A few random mixtures stand in for all of them, at a fraction of the cost.
            mixtures = lower @ self._orthonormal(count, min(count, 2 * self.dim))
            guess = self._partners(mixtures, self.dim)
        return guess

    @using_torch()
    def by_powers(self) -> Array:
        """A sparse decoder has few products, but the top power of each latent is in the span.

        That finds the latents one at a time, where a whole encoder must get all right at once.
        """
        weight = torch.from_numpy(row_weights(self.white))
        white, span = (
            torch.from_numpy(self.white),
            torch.from_numpy(self._weighted_span[1]).double(),
        )

        def outside(forms: torch.Tensor) -> torch.Tensor:
            """For each form, the share of its power's own part that the span lacks."""
            values = white @ (forms / forms.norm(dim=0))
            powers = values**self.degree
            own = powers - powers.mean(dim=0) - values * (powers * values).mean(dim=0)
            whole = ((own * weight) ** 2).sum(dim=0)
            inside = ((span.T @ (own * weight)) ** 2).sum(dim=0)
            return torch.div(whole - inside, whole)

        tries = self.rng.standard_normal((self.white.shape[1], 6 * self.dim))
        forms = descend(by_autograd(lambda each: outside(each).sum()), tries, steps=25).path[-1]
        chosen = np.empty((len(forms), 0))
        for form in (forms / np.linalg.norm(forms, axis=0)).T[
            outside(torch.from_numpy(forms)).argsort()
        ]:
            if chosen.shape[1] < self.dim and np.linalg.norm(form @ chosen) < 0.9:
                chosen = np.linalg.qr(np.column_stack([chosen, form]))[0]
        return np.linalg.qr(np.column_stack([chosen, self.random()]))[0][:, : self.dim]

    def repaired(self, encoder: Array) -> Array:
        """A local minimum often has one bad code, such as z³ for z. Turn it towards what the
        decoder misses.
        """
        codes = self.white @ encoder
        errors = self.white - Polynomial.fit(codes, self.white, self.degree)(codes)
        missed = _axes(errors)[:, -1]
        # The bad code's spread changes with the missed part, so it is the first or last axis here.
        basis = np.linalg.qr(encoder)[0]
        basis = basis @ _axes(self.white @ basis * (errors @ missed)[:, None])
        code = self.rng.choice([0, -1, int(self.rng.integers(self.dim))])
        angle = self.rng.uniform(0, np.pi)
        basis[:, code] = np.cos(angle) * basis[:, code] + np.sin(angle) * missed
        return np.asarray(basis)

    def _partners(self, forms: Array, count: int) -> Array:
        """The `count` directions v with the least Σ_f ‖f·v‖² − ‖P(f·v)‖², over the given forms f.

        P projects onto the span of the data, so that sum is what the products have outside it.
        """
        weighted, span = self._weighted_span
        values = self.white.astype(np.float32) @ forms.astype(np.float32)
        sized = weighted * np.linalg.norm(values, axis=1, keepdims=True)
        outside = sized.T @ sized
        for value in values.T:
            inside = span.T @ (weighted * value[:, None])
            outside -= inside.T @ inside
        return np.linalg.eigh(outside.astype(float))[1][:, :count]

    @cached_property
    def _weighted_span(self) -> tuple[Array, Array]:
        """The weighted data, and an orthonormal basis of them and the constant."""
        weight = row_weights(self.white)
        span = np.linalg.qr(monomials(self.white, 1) * weight)[0]
        return (self.white * weight).astype(np.float32), span.astype(np.float32)

    def _orthonormal(self, rows: int, columns: int) -> Array:
        return np.linalg.qr(self.rng.standard_normal((rows, columns)))[0]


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
