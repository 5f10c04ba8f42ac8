"""Stage 1: with a polynomial decoder, an autoencoder's code is an affine image of the latents."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Protocol

import numpy as np

from crl_core.data.arrays import Array, Rng
from crl_core.data.principal_components import Spectrum, Subspace
from crl_core.learners.latents.autoencoder.code_refinement import CodeRefiner, refine
from crl_core.learners.latents.autoencoder.linear_encoder import EXACT, encoder_starts
from crl_core.learners.latents.lbfgs import Descent
from crl_core.polynomials import Polynomial, monomial_count

UNEVEN_NOISE = 3  # real noise, as in counts, may be this many times its average in one direction


class Autoencoder(Protocol):
    @property
    def subspace(self) -> Subspace: ...
    def encode(self, x: Array) -> Array: ...
    def decode(self, codes: Array) -> Array: ...


@dataclass(frozen=True)
class Training:
    """How training went, judged from the observations alone."""

    dim: int
    degree: int
    curves: list[list[float]] = field(repr=False)  # the loss at each step, for each start
    error: float  # the unexplained share of the variance, on rows kept out of the fit
    noise_floor: float  # the share that noise alone would leave
    converged: bool
    slack: str = ""  # why a bent code could reconstruct as well, if one could
    unit: str = "Step"  # what one entry of a curve is
    ignored: tuple[int, ...] = ()  # columns that share nothing with the others


@dataclass(frozen=True)
class PolynomialAutoencoder:
    subspace: Subspace
    guess: Polynomial  # affine: whitened observations → codes
    decoder: Polynomial  # codes → whitened observations × emphasis
    emphasis: Array
    polisher: CodeRefiner | None

    def encode(self, x: Array) -> Array:
        return self.encode_white(self.subspace.whiten(x))

    def encode_white(self, white: Array) -> Array:
        codes = self.guess(white)
        return self.polisher(codes, white * self.emphasis) if self.polisher else codes

    def decode(self, codes: Array) -> Array:
        return self.subspace.restore(self.decoder(codes) / self.emphasis)


def rows_needed(dim: int, degree: int) -> int:
    return 3 * monomial_count(dim, degree) + 20


def unexplained(rebuilt: Array, x: Array, gain: Array) -> float:
    """The share of the variance. `gain` scales the columns to a mean variance of 1."""
    return float((((rebuilt - x) * gain) ** 2).mean(axis=0).sum() / np.count_nonzero(gain))


@dataclass(frozen=True)
class Scored:
    autoencoder: PolynomialAutoencoder
    error: float
    converged: bool
    codes: Array  # of the held-out rows
    run: Descent


class AutoencoderFit:
    """The search for an autoencoder of one size, which can be given a few starts at a time."""

    def __init__(
        self,
        x: Array,
        spectrum: Spectrum,
        dim: int,
        degree: int,
        rng: Rng,
        starts: Callable[[Array, int, int, Rng], Iterator[Descent]] = encoder_starts,
    ) -> None:
        self.dim, self.degree, self.terms = dim, degree, monomial_count(dim, degree)
        self.subspace = Subspace.of(spectrum, least=dim, most=self.terms - 1)
        held_out, rest = np.split(rng.permutation(len(x)), [min(500, len(x) // 5)])
        self._held_out, self._x, self._rest = x[held_out], x, rest
        self.white = self.white_rows(max(600, 10 * self.terms))
        self._floor = self.subspace.noise_floor(dim)
        self._starts = starts(self.white, dim, degree, rng)
        self._runs: list[Descent] = []
        self._scored: list[Scored] = []
        self._lowest = np.inf

    def white_rows(self, count: int) -> Array:
        return self.subspace.whiten(self._x[self._rest[:count]])

    def search(self, starts: int | None = None) -> bool:
        """Try this many more starts, or all. Returns whether one has converged."""
        tried = 0
        while not self.converged and tried != starts and (run := next(self._starts, None)):
            self._runs.append(run)
            tried += 1
            # Under noise the linear loss cannot tell a good start, so each clear gain is finished.
            loss, noisy = run.losses[-1], self._floor > 1e-10
            if loss <= EXACT or (noisy and loss < 0.98 * self._lowest):
                self._finish(run)
        # With too few columns no linear encoder is exact, so only refining it can tell.
        if not self.converged and (starts is None or self.few_columns):
            best = min(self._runs, key=lambda run: run.losses[-1])
            if not self._scored or best.losses[-1] < self._lowest:
                self._finish(best)
        return self.converged

    @property
    def converged(self) -> bool:
        return any(each.converged for each in self._scored)

    @property
    def work(self) -> int:
        """In starts × monomials × axes, which is the same on every machine."""
        return len(self._runs) * self.terms * int(self.white.shape[1])

    @property
    def promise(self) -> float:
        """The lowest loss so far. It is a share of the variance, so sizes can be compared by it."""
        return min(run.losses[-1] for run in self._runs)

    @property
    def best(self) -> Scored:
        return min(self._scored, key=lambda each: (not each.converged, each.error))

    def result(self, slack: str = "") -> tuple[PolynomialAutoencoder, Training]:
        best, curves = self.best, [run.losses for run in self._runs]
        training = Training(
            self.dim, self.degree, curves, best.error, self._floor, best.converged, slack
        )
        return best.autoencoder, training

    def _finish(self, run: Descent) -> None:
        self._lowest, subspace = min(self._lowest, run.losses[-1]), self.subspace
        model = _with_decoder(subspace, self.white, run, self.degree)
        white = subspace.whiten(self._held_out)
        codes = model.encode_white(white)
        rebuilt = model.decoder(codes) / model.emphasis
        error = unexplained(subspace.restore(rebuilt), self._held_out, subspace.gain)
        # A decoder fitted on few rows carries some of their noise into the held-out ones.
        margin = 1.15 + 2 * self.terms / len(self.white)
        # The latents often lie along the weakest axes, which count for nothing in `error`.
        along_axes = ((rebuilt - white) ** 2).mean()
        allowed = 2 * margin * (subspace.noise / subspace.variances).mean() + 2e-3
        converged = (
            error <= self._floor * margin + self._tolerance
            and along_axes <= allowed
            and self._leaves_only_noise(rebuilt - white)
        )
        self._scored.append(Scored(model, error, bool(converged), codes, run))

    def _leaves_only_noise(self, white_errors: Array) -> bool:
        """Whether no single direction holds far more error than noise would put there.

        In many noisy columns a whole missing latent adds little to the total error.
        """
        subspace, (rows, axes) = self.subspace, white_errors.shape
        largest = np.linalg.norm(white_errors * subspace.variances**0.5, 2) ** 2 / rows
        by_chance = subspace.noise * (1 + np.sqrt(axes / rows)) ** 2  # Marchenko and Pastur
        tolerated = self._tolerance * np.count_nonzero(subspace.gain)
        return bool(largest <= UNEVEN_NOISE * by_chance + tolerated)

    @property
    def few_columns(self) -> bool:
        return bool(np.count_nonzero(self.subspace.gain) < self.terms - 1)

    @property
    def _tolerance(self) -> float:
        """The share of the variance that may stay unexplained, beyond the noise."""
        if not self.few_columns:
            return 5e-4
        # With few columns a wrong code can come close, and with only `dim` any code is exact.
        return 2e-5 if np.count_nonzero(self.subspace.gain) > self.dim else -1.0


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
