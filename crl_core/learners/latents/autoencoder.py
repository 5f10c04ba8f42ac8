"""Stage 1: with a polynomial decoder, an autoencoder's code is an affine image of the latents."""

from dataclasses import dataclass, field
from typing import Protocol

import numpy as np

from crl_core.data.arrays import Array, Rng
from crl_core.learners.latents.descent import Descent
from crl_core.learners.latents.linear_encoder import EXACT, encoder_starts
from crl_core.learners.latents.refine import Polisher, refine
from crl_core.learners.latents.subspace import Subspace
from crl_core.polynomials import Polynomial, monomial_count


class Autoencoder(Protocol):
    def encode(self, x: Array) -> Array: ...
    def decode(self, codes: Array) -> Array: ...


@dataclass(frozen=True)
class Training:
    """How training went, judged from the observations alone."""

    curves: list[list[float]] = field(repr=False)  # the loss at each step, for each start
    error: float  # the unexplained share of the variance, on rows kept out of the fit
    noise_floor: float  # the share that noise alone would leave
    converged: bool
    unit: str = "Step"  # what one entry of a curve is


@dataclass(frozen=True)
class PolynomialAutoencoder:
    subspace: Subspace
    guess: Polynomial  # affine: whitened observations → codes
    decoder: Polynomial  # codes → whitened observations × emphasis
    emphasis: Array
    polisher: Polisher | None

    def encode(self, x: Array) -> Array:
        white = self.subspace.whiten(x)
        codes = self.guess(white)
        return self.polisher(codes, white * self.emphasis) if self.polisher else codes

    def decode(self, codes: Array) -> Array:
        return self.subspace.restore(self.decoder(codes) / self.emphasis)


def rows_needed(dim: int, degree: int) -> int:
    return 3 * monomial_count(dim, degree) + 20


def reconstruction_error(model: Autoencoder, x: Array, gain: Array) -> float:
    """The unexplained share of the variance. `gain` is 1 / each column's spread."""
    errors = (model.decode(model.encode(x)) - x) * gain
    return float((errors**2).mean(axis=0).sum() / np.count_nonzero(gain))


def fit_autoencoder(
    x: Array, dim: int, degree: int, rng: Rng
) -> tuple[PolynomialAutoencoder, Training]:
    terms = monomial_count(dim, degree)
    subspace = Subspace.fit(x, least=dim, most=terms - 1)
    held_out, rest = np.split(rng.permutation(len(x)), [min(500, len(x) // 5)])
    white = subspace.whiten(x[rest[: max(600, 10 * terms)]])
    floor = subspace.noise_floor(dim)
    # A decoder fitted on few rows carries some of their noise into the held-out ones.
    allowed = floor * (1.15 + 2 * terms / len(white)) + _tolerance(subspace, dim, terms)

    def finish(run: Descent) -> tuple[float, PolynomialAutoencoder]:
        model = _with_decoder(subspace, white, run, degree)
        return reconstruction_error(model, x[held_out], subspace.gain), model

    runs: list[Descent] = []
    finished: list[tuple[float, PolynomialAutoencoder]] = []
    lowest = np.inf
    for run in encoder_starts(white, dim, degree, rng):
        runs.append(run)
        # Under noise the linear loss cannot tell a good start, so each clear gain is finished.
        if run.losses[-1] <= EXACT or (floor > 1e-10 and run.losses[-1] < 0.98 * lowest):
            lowest = run.losses[-1]
            finished.append(finish(run))
            if finished[-1][0] <= allowed:
                break
    if not finished:
        finished.append(finish(min(runs, key=lambda run: run.losses[-1])))
    error, model = min(finished, key=lambda pair: pair[0])
    return model, Training([run.losses for run in runs], error, floor, error <= allowed)


def _tolerance(subspace: Subspace, dim: int, terms: int) -> float:
    """The share of the variance that may stay unexplained, beyond the noise."""
    columns = np.count_nonzero(subspace.gain)
    if columns >= terms - 1:
        return 5e-4
    # With few columns a wrong code can come close, and with only `dim` any code is exact.
    return 2e-5 if columns > dim else -1.0


def _with_decoder(
    subspace: Subspace, white: Array, run: Descent, degree: int
) -> PolynomialAutoencoder:
    """Solve for the decoder. If the encoder is inexact, refine too, and extend the run's curve."""
    codes, emphasis, polisher = white @ run.path[-1], np.ones(white.shape[1]), None
    if run.losses[-1] <= EXACT or degree == 1:
        decoder = Polynomial.fit(codes, white, degree)
    else:
        # Whitening magnifies the noise along weak axes, so those count for less.
        emphasis = 1 / np.sqrt(1 + 1e4 * subspace.noise / subspace.variances)
        polisher, codes, losses = refine(codes, white * emphasis, degree)
        decoder = polisher.decoder
        run.losses.extend(losses[1:])
    guess = Polynomial.fit(white, codes, 1)
    return PolynomialAutoencoder(subspace, guess, decoder, emphasis, polisher)
