"""Fits an autoencoder with a polynomial decoder of one given size, and tests its convergence.

If the true decoder is a polynomial, an exact fit has a code that is an affine map of the latents.
"""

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
NO_NOISE = 1e-10  # a smaller share of the variance is rounding
HELD_OUT_ROWS = 500  # at most, and never more than a fifth of the rows
TRAINING_ROWS = 600  # or this many for each monomial, if that is more; further rows only cost time
ROWS_PER_MONOMIAL = 10
PROGRESS = 0.98  # on noisy data, a start is refined if it lowers the best loss by this factor
NOISE_MARGIN = 1.15  # sampling can take the held-out error this far above the noise
# The share of the variance that may stay unexplained beyond the noise. With few columns a wrong
# code can come close, so less is allowed.
TOLERANCE = 5e-4
FEW_COLUMNS_TOLERANCE = 2e-5
WHITENED_TOLERANCE = 2e-3  # likewise, when every whitened axis counts equally
CLEAN_AXIS = 1e4  # the signal-to-noise ratio from which an axis has nearly its full weight


class Autoencoder(Protocol):
    @property
    def gain(self) -> Array: ...  # of each column, and 0 for one that is not used
    def encode(self, x: Array) -> Array: ...
    def decode(self, codes: Array) -> Array: ...


class SubspaceAutoencoder(Autoencoder, Protocol):
    @property
    def subspace(self) -> Subspace: ...


@dataclass(frozen=True)
class Training:
    """How training went, judged from the observations alone."""

    dim: int
    degree: int | None  # None for a neural decoder
    curves: list[list[float]] = field(repr=False)  # the loss at each step, for each start
    error: float  # the unexplained share of the variance, on rows kept out of the fit
    noise_floor: float  # the share that noise alone would leave
    converged: bool
    slack: str = ""  # why a bent code could reconstruct as well, if one could
    unit: str = "Step"  # what one entry of a curve is
    ignored: tuple[int, ...] = ()  # columns left out, because they are unrelated to the others


@dataclass(frozen=True)
class PolynomialAutoencoder:
    subspace: Subspace
    encoder: Polynomial  # affine: whitened observations → codes
    decoder: Polynomial  # codes → whitened observations × axis_weights
    axis_weights: Array
    refiner: CodeRefiner | None  # improves the encoder's codes, unless those are exact

    @property
    def gain(self) -> Array:
        return self.subspace.gain

    def encode(self, x: Array) -> Array:
        return self.encode_whitened(self.subspace.whiten(x))

    def encode_whitened(self, whitened: Array) -> Array:
        codes = self.encoder(whitened)
        return self.refiner(codes, whitened * self.axis_weights) if self.refiner else codes

    def decode(self, codes: Array) -> Array:
        return self.subspace.restore(self.decoder(codes) / self.axis_weights)


def has_few_columns(columns: int, dim: int, degree: int) -> bool:
    """Whether there are fewer columns than non-constant monomials.

    No linear encoder is then exact, and the rank of the data says little about the sizes.

    >>> has_few_columns(4, dim=2, degree=2), has_few_columns(5, dim=2, degree=2)
    (True, False)
    """
    return columns < monomial_count(dim, degree) - 1


def rows_needed(dim: int, degree: int) -> int:
    """Enough to fit the decoder and to hold some rows out."""
    return 3 * monomial_count(dim, degree) + 20


def unexplained(rebuilt: Array, x: Array, gain: Array) -> float:
    """The unexplained share of the variance. `gain` scales the columns to a mean variance of 1."""
    return float((((rebuilt - x) * gain) ** 2).mean(axis=0).sum() / np.count_nonzero(gain))


@dataclass(frozen=True)
class Scored:
    """The autoencoder from one start, and how it does on the held-out rows."""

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
        self._columns = int(np.count_nonzero(self.subspace.gain))
        self.few_columns = has_few_columns(self._columns, dim, degree)
        held_out, rest = np.split(rng.permutation(len(x)), [min(HELD_OUT_ROWS, len(x) // 5)])
        self._held_out, self._x, self._rest = x[held_out], x, rest
        self.whitened = self.whitened_rows(max(TRAINING_ROWS, ROWS_PER_MONOMIAL * self.terms))
        self._noise_floor = self.subspace.noise_floor(dim)
        self._starts = starts(self.whitened, dim, degree, rng)
        self._runs: list[Descent] = []
        self._scored: list[Scored] = []
        self._lowest_scored = np.inf

    def whitened_rows(self, count: int) -> Array:
        return self.subspace.whiten(self._x[self._rest[:count]])

    def search(self, starts: int | None = None) -> bool:
        """Try this many more starts, or all. Returns whether one has converged."""
        tried = 0
        while not self.converged and tried != starts and (run := next(self._starts, None)):
            self._runs.append(run)
            tried += 1
            # With noise, even a good start has a loss above EXACT, so refine each clear gain.
            loss, noisy = run.losses[-1], self._noise_floor > NO_NOISE
            if loss <= EXACT or (noisy and loss < PROGRESS * self._lowest_scored):
                self._refine_and_score(run)
        # With too few columns no linear encoder is exact, so only refining it can tell.
        if not self.converged and (starts is None or self.few_columns):
            best = min(self._runs, key=lambda run: run.losses[-1])
            if not self._scored or best.losses[-1] < self._lowest_scored:
                self._refine_and_score(best)
        return self.converged

    @property
    def converged(self) -> bool:
        return any(each.converged for each in self._scored)

    @property
    def work(self) -> int:
        """In starts × monomials × axes, which is the same on every machine."""
        return len(self._runs) * self.terms * int(self.whitened.shape[1])

    @property
    def lowest_loss(self) -> float:
        """The lowest loss so far. It is a share of the variance, so sizes can be compared by it."""
        return min(run.losses[-1] for run in self._runs)

    @property
    def best(self) -> Scored:
        return min(self._scored, key=lambda each: (not each.converged, each.error))

    def result(self, slack: str = "") -> tuple[PolynomialAutoencoder, Training]:
        best, curves = self.best, [run.losses for run in self._runs]
        training = Training(
            self.dim, self.degree, curves, best.error, self._noise_floor, best.converged, slack
        )
        return best.autoencoder, training

    def _refine_and_score(self, run: Descent) -> None:
        self._lowest_scored, subspace = min(self._lowest_scored, run.losses[-1]), self.subspace
        model = _with_decoder(subspace, self.whitened, run, self.degree)
        whitened = subspace.whiten(self._held_out)
        codes = model.encode_whitened(whitened)
        rebuilt = model.decoder(codes) / model.axis_weights
        error = unexplained(subspace.restore(rebuilt), self._held_out, subspace.gain)
        # A decoder fitted on few rows carries some of their noise into the held-out ones.
        margin = NOISE_MARGIN + 2 * self.terms / len(self.whitened)
        # The latents often lie along the weakest axes, which count for nothing in `error`.
        along_axes = ((rebuilt - whitened) ** 2).mean()
        allowed = 2 * margin * (subspace.noise / subspace.variances).mean() + WHITENED_TOLERANCE
        # With only as many columns as codes, every invertible code reconstructs them exactly.
        untestable = self.few_columns and self._columns <= self.dim
        converged = (
            not untestable
            and error <= self._noise_floor * margin + self._tolerance
            and along_axes <= allowed
            and self._leaves_only_noise(rebuilt - whitened)
        )
        self._scored.append(Scored(model, error, bool(converged), codes, run))

    def _leaves_only_noise(self, whitened_errors: Array) -> bool:
        """Whether no single direction holds far more error than noise would put there.

        In many noisy columns a whole missing latent adds little to the total error.
        """
        subspace, (rows, axes) = self.subspace, whitened_errors.shape
        largest = np.linalg.norm(whitened_errors * subspace.variances**0.5, 2) ** 2 / rows
        by_chance = subspace.noise * (1 + np.sqrt(axes / rows)) ** 2  # Marchenko and Pastur
        tolerated = self._tolerance * self._columns
        return bool(largest <= UNEVEN_NOISE * by_chance + tolerated)

    @property
    def _tolerance(self) -> float:
        return FEW_COLUMNS_TOLERANCE if self.few_columns else TOLERANCE


def _with_decoder(
    subspace: Subspace, whitened: Array, run: Descent, degree: int
) -> PolynomialAutoencoder:
    """Solve for the decoder. If the encoder is inexact, refine too, and extend the run's curve."""
    codes, axis_weights, refiner = whitened @ run.path[-1], np.ones(whitened.shape[1]), None
    if run.losses[-1] <= EXACT or degree == 1:
        decoder = Polynomial.fit(codes, whitened, degree)
    else:
        # Whitening magnifies the noise along weak axes, so those count for less.
        axis_weights = 1 / np.sqrt(1 + CLEAN_AXIS * subspace.noise / subspace.variances)
        refiner, codes, losses = refine(codes, whitened * axis_weights, degree)
        decoder = refiner.decoder
        run.losses.extend(losses[1:])
    encoder = Polynomial.fit(whitened, codes, 1)
    return PolynomialAutoencoder(subspace, encoder, decoder, axis_weights, refiner)
