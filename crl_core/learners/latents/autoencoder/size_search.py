"""Finds the fewest latents and the lowest degree that reconstruct the data.

Tests whether a polynomial that only approximates the decoder still determines the code.

The theorem is about exact fits. A polynomial of high degree comes close to any smooth decoder, and
it comes as close with a bent code. So the fit's error is compared with what a bend would add to it.

Room to spare is no harmless guess: with a spare code or a spare degree, the decoder can undo a bend
in the code. So given sizes are upper bounds, and a fit counts only if it leaves no such slack.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy.linalg import eigh
from scipy.spatial import KDTree

from crl_core.data.arrays import Array, Rng, random_stream, subsample
from crl_core.data.principal_components import Spectrum, Subspace, whitener
from crl_core.learners.checks import DOUBT
from crl_core.learners.latents.autoencoder.polynomial import (
    AutoencoderFit,
    PolynomialAutoencoder,
    Training,
    rows_needed,
)
from crl_core.polynomials import Polynomial, factors, monomial_count, monomials

# On simulated sensors, a code's error was up to ten times the bend that the misfit could hide.
MOST_BEND = DOUBT / 10
NOISE_MARGIN = 1.1  # sampling alone takes the held-out error about this far above the noise
EXACT = 1e-9  # a smaller share of the variance is rounding
MOST_LATENTS = 4  # the work grows with the sixth power of their number
ROWS = 500  # several for each monomial, at these sizes

MAX_LATENTS, MAX_DEGREE, MAX_MONOMIALS = 50, 8, 1_001
USUAL_DEGREE = 4  # a higher one is tried unasked only if the rank points right at it
THIN = 0.08  # Gaussian codes are 0.5 thick, and uniform ones 0.2
FAINT = 0.005  # the variance of 7% noise
MOST_LINEAR = 20  # latents; with more, a linear decoder cannot be told from a curved one
BUDGET = 20_000  # the work after which no further size is tried; about two seconds
MOST_CANDIDATES = 8

Size = tuple[int, int]


def hidden_bend(autoencoder: PolynomialAutoencoder, training: Training, x: Array) -> str:
    """Why a bent code would fit about as well, or nothing."""
    misfit = training.error - NOISE_MARGIN * training.noise_floor
    if training.degree == 1 or training.dim > MOST_LATENTS or misfit <= EXACT:
        return ""
    codes = autoencoder.encode(subsample(x, ROWS))
    if misfit <= MOST_BEND * _cheapest_bend(autoencoder, codes, training.degree):
        return ""
    return (
        "The polynomial only approximates the decoder, and a curved function of the codes would "
        "fit about as well."
    )


def _cheapest_bend(autoencoder: PolynomialAutoencoder, codes: Array, degree: int) -> float:
    """The least share of the data's variance that a quadratic bend of variance 1 leaves unfitted.

    To first order, a bend moves each row by the decoder's Jacobian times the bend. A new decoder
    absorbs the part of that move that is a polynomial of the same degree, and the rest is error.
    """
    (rows, dim), subspace, whitening = codes.shape, autoencoder.subspace, whitener(codes)
    white = (codes - codes.mean(axis=0)) @ whitening
    slopes = np.linalg.inv(whitening) @ autoencoder.decoder.jacobian(codes)
    slopes *= np.sqrt(subspace.variances) / autoencoder.emphasis
    bends = np.linalg.qr(monomials(white, 2))[0][:, dim + 1 :]
    polynomials = np.linalg.qr(monomials(white, degree))[0]
    moves = np.einsum("rb,rko->robk", bends, slopes).reshape(rows, -1)
    moves -= polynomials @ (polynomials.T @ moves)
    errors = moves.reshape(-1, bends.shape[1] * dim)
    return float(np.linalg.eigvalsh(errors.T @ errors)[0] / np.count_nonzero(subspace.gain))


@dataclass
class _SizeSearch:
    """The best converged fit so far."""

    spectrum: Spectrum
    given: Size | None
    told_linear: bool
    only_size: bool
    best: AutoencoderFit | None = None
    slack: str = ""

    @property
    def holds(self) -> bool:
        return self.best is not None and not self.slack

    def could_improve(self, size: Size) -> bool:
        return self.best is None or size[0] < self.best.dim + bool(self.slack)

    def settles(self, fit: AutoencoderFit) -> bool:
        """Take a converged fit. If its codes are thin, fewer latents are still worth trying."""
        slack = slack_in(fit, self.spectrum, self.told_linear)
        # A few leftover directions may be signal that the columns cut short, unless they are faint.
        # Told of a linear decoder with more latents, even faint ones are more likely to be those.
        faint = self.spectrum.rounding if self.given and self.told_linear else FAINT
        short = len(self.spectrum.variances) < fit.terms + 4 and fit.subspace.noise > faint
        if (fit.dim, fit.degree) != self.given and (short or (slack and fit.degree == 1)):
            return False
        if not slack or not self.holds:
            self.best, self.slack = fit, slack
        return not slack and (self.only_size or _thickness(fit)[0] > THIN)


def fit_smallest(
    x: Array, spectrum: Spectrum, dim: int | None, degree: int | None, rng: Rng
) -> tuple[PolynomialAutoencoder, Training]:
    """The smallest fit, with the reason why its code could be bent, if there is one."""
    autoencoder, training = _fit_usable_columns(x, spectrum, dim, degree, rng)
    if training.converged and not training.slack:
        training = replace(training, slack=hidden_bend(autoencoder, training, x))
    return autoencoder, training


def _fit_usable_columns(
    x: Array, spectrum: Spectrum, dim: int | None, degree: int | None, rng: Rng
) -> tuple[PolynomialAutoencoder, Training]:
    """A row counter or a column with a direction to itself is left out, if all else fits."""
    if len(loners := np.union1d(spectrum.loners, _counters(x))) in range(1, x.shape[1]):
        autoencoder, training = _fit_smallest(x, spectrum.without(loners), dim, degree, rng)
        if training.converged and not training.slack and dim in {None, training.dim}:
            return autoencoder, replace(training, ignored=tuple(loners.tolist()))
    return _fit_smallest(x, spectrum, dim, degree, rng)


def _counters(x: Array) -> Array:
    """Whole numbers that rise with every row. With few columns, no spectrum can show them."""
    head = x[:200]
    return np.flatnonzero((head % 1 == 0).all(axis=0) & (head[1:] > head[:-1]).all(axis=0))


def _fit_smallest(
    x: Array, spectrum: Spectrum, dim: int | None, degree: int | None, rng: Rng
) -> tuple[PolynomialAutoencoder, Training]:
    sizes, given = _candidates(spectrum, dim, degree), (dim, degree) if dim and degree else None
    search = _SizeSearch(spectrum, given, told_linear=degree == 1, only_size=len(sizes) == 1)
    fits: list[AutoencoderFit] = []
    for size in filter(search.could_improve, sizes):
        if size != given and len(fits) > 2 and sum(fit.work for fit in fits) > BUDGET:
            continue
        fits.append(fit := AutoencoderFit(x, spectrum, *size, rng))
        if fit.search(None if size == given else 1 if search.holds else 2) and search.settles(fit):
            return fit.result()
    # Two starts often end in local minima, so the sizes that came closest get all of theirs.
    open_fits = [fit for fit in fits if not fit.converged and (fit.dim, fit.degree) != given]
    open_fits.sort(key=lambda fit: (fit.terms - 1 != spectrum.rank, fit.promise))
    for fit in open_fits[:3]:
        worth_it = search.could_improve((fit.dim, fit.degree)) and not (
            search.holds and fit.promise > 0.03
        )
        if worth_it and fit.search() and search.settles(fit):
            break
    if search.best:
        return search.best.result(search.slack)
    size = given or _nearest(x, spectrum, dim, degree)
    nearest = next((fit for fit in fits if (fit.dim, fit.degree) == size), None)
    nearest = nearest or AutoencoderFit(x, spectrum, *size, rng)
    if nearest.search() and not search.settles(nearest) and not search.best:
        return nearest.result("Too few columns are left to tell noise from further latents.")
    return nearest.result(search.slack)


def _candidates(spectrum: Spectrum, dim: int | None, degree: int | None) -> list[Size]:
    """The sizes with enough monomials for the rank, fewest first. Given sizes are always there."""
    rank, columns = max(spectrum.rank, 1), len(spectrum.variances)
    sizes = [
        (d, p)
        for d in range(1, min(dim or MAX_LATENTS, rank) + 1)
        for p in range(1, (degree or MAX_DEGREE) + 1)
        if rank < (terms := monomial_count(d, p)) <= MAX_MONOMIALS
        and rows_needed(d, p) <= spectrum.rows
        and (degree or p <= USUAL_DEGREE or terms - 1 == rank)
        # With a code for each direction, a higher degree adds nothing.
        and (p == 1 or d < rank)
        # Any data are linear in all of their directions, so that counts only if it is checked.
        and (p > 1 or degree == 1 or d == dim or (d <= MOST_LINEAR and d * d < spectrum.rows / 2))
        # Noise hides some directions and a sparse decoder lacks some, but not most of them.
        and (dim or terms <= max(2.5 * rank, 70))
    ]
    sizes.sort(key=lambda size: (monomial_count(*size), size[1] > 1, size))
    if not (dim and degree):
        return sizes
    others = [size for size in sizes if size != (dim, degree)][:MOST_CANDIDATES]
    if dim > spectrum.directions and others:
        return others
    # Where the columns run out, the rank says little, and the user's sizes are the better guess.
    few_columns = all(monomial_count(*size) - 1 > columns for size in others)
    return [(dim, degree), *others] if few_columns else [*others, (dim, degree)]


def slack_in(fit: AutoencoderFit, spectrum: Spectrum, told_linear: bool) -> str:
    """Why this fit need not be affine in the latents, or nothing."""
    if fit.degree > 1 and spectrum.rank >= fit.terms - 1:
        return ""  # full rank is the theorem's own condition
    thickness, noise = _thickness(fit, 3 if fit.degree > 2 and fit.dim <= 6 else 2)
    # A linear fit keeps whatever noise it was not shown, which thickens a surface a little.
    least = 0.01 if fit.degree == 1 and not told_linear else 1e-5
    if fit.few_columns:  # spare codes then lie on a surface of a higher degree than is tested
        least = THIN / 2
    if thickness < 3 * noise + least:
        return "The codes lie on a curved surface or on a few points, so other codes fit as well."
    if fit.degree > 1 and _least_top_degree(fit) < 1e-3:
        return (
            f"One direction of the code has no term of degree {fit.degree} in the decoder, so it "
            "can be bent at no cost."
        )
    return ""


def _thickness(fit: AutoencoderFit, degree: int = 2) -> tuple[float, float]:
    """The codes' mean squared distance from a surface g = 0, and what noise alone would give.

    To first order that distance is g / |∇g|, so the nearest polynomial g solves an eigenproblem.
    """
    model = fit.best.autoencoder
    terms = monomial_count(fit.dim, degree)
    white = fit.white_rows(max(600, 6 * terms))
    if fit.dim > MOST_LINEAR or 1.5 * terms > len(white):
        return np.inf, 0.0
    codes = model.encode_white(white)
    centre, whitening = codes.mean(axis=0), whitener(codes)
    blur = np.sqrt(fit.subspace.noise / fit.subspace.variances)
    shaken = model.encode_white(white + blur * random_stream(0).standard_normal(white.shape))
    codes, moves = (codes - centre) @ whitening, (shaken - codes) @ whitening
    features = monomials(codes, degree)[:, 1:]
    slopes = Polynomial(fit.dim, degree, np.eye(features.shape[1] + 1)[:, 1:]).jacobian(codes)
    stacked = slopes.reshape(-1, features.shape[1])
    steepness = stacked.T @ stacked / len(codes) + 1e-9 * np.eye(features.shape[1])
    values, surfaces = eigh(np.atleast_2d(np.cov(features.T)), steepness, subset_by_index=(0, 0))
    chance = (1 - np.sqrt(terms / len(codes))) ** 2  # few rows lie near some surface anyway
    return float(values[0] / chance), float(
        (((slopes @ surfaces[:, 0]) * moves).sum(axis=1) ** 2).mean()
    )


def _least_top_degree(fit: AutoencoderFit) -> float:
    """How much the terms of top degree change along their least direction, against all terms."""
    decoder, codes = fit.best.autoencoder.decoder, fit.best.codes[:200]
    top = factors(fit.dim, fit.degree)[:, :1] > 0

    def change(weights: Array) -> Array:
        slopes = Polynomial(fit.dim, fit.degree, weights).jacobian(codes)
        return np.asarray(np.einsum("rio,rjo->ij", slopes, slopes))

    whole = change(decoder.weights)
    whole += 1e-12 * np.trace(whole) * np.eye(fit.dim)
    return float(eigh(change(decoder.weights * top), whole, eigvals_only=True)[0])


def _nearest(x: Array, spectrum: Spectrum, dim: int | None, degree: int | None) -> Size:
    """If nothing fits: the dimension that distances to neighbours suggest (Levina and Bickel)."""
    if dim is None:
        subspace = Subspace.of(spectrum, least=1, most=max(spectrum.rank, 1))
        points = np.unique(subspace.whiten(subsample(x, 1_500)) * subspace.variances**0.5, axis=0)
        near = np.log(
            np.array(KDTree(points).query(points, min(21, len(points)))[0])[:, 1:] + 1e-300
        )
        growth = max(float((near[:, -1:] - near[:, :-1]).mean()), 0.1) if len(points) > 2 else 1
        dim = max(round(1 / growth), 1)
    dim = min(dim, spectrum.directions)
    degrees = [
        p
        for p in range(1, (degree or USUAL_DEGREE) + 1)
        if monomial_count(dim, p) <= 130 and rows_needed(dim, p) <= len(x)
    ]
    return dim, max(degrees, default=1)
