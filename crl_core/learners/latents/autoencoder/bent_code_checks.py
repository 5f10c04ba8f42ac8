"""Tests whether a fit has slack: whether a bent code would reconstruct the data as well.

A bent code is a nonlinear function of the latents. The theorem rules it out only for an exact fit
to data of full rank. Otherwise, spare codes or a spare degree can let the decoder undo a bend. And
a polynomial that only approximates the true decoder may come just as close with a bent code.
"""

import numpy as np
from scipy.linalg import eigh

from crl_core.data.arrays import Array, random_stream, subsample
from crl_core.data.principal_components import Spectrum, whitener
from crl_core.learners.checks import MAX_UNEXPLAINED_SHARE
from crl_core.learners.latents.autoencoder.polynomial import (
    AutoencoderFit,
    PolynomialAutoencoder,
    Training,
)
from crl_core.polynomials import Polynomial, factors, monomial_count, monomials

# Codes lie on a surface if their thickness, beyond what noise explains, is below one of these.
# Gaussian codes are 0.5 thick, and uniform ones 0.2.
THIN = 1e-5
THIN_IF_LINEAR = 0.01  # a linear fit keeps the noise along its axes, which thickens a surface
THIN_IF_FEW_COLUMNS = 0.04  # spare codes then lie on a surface of a higher degree than is tested
NOISE_THICKNESS = 3  # noise may explain this many times its estimated thickness
MOST_LINEAR = 20  # latents; with more, the test for a surface takes too many monomials
NO_TOP_DEGREE = 1e-3  # a smaller share of the decoder's slope is no term of the top degree

# On simulated sensors, a code's error was up to ten times the bend that the misfit could hide.
MOST_BEND = MAX_UNEXPLAINED_SHARE / 10
NOISE_MARGIN = 1.1  # sampling alone takes the held-out error about this far above the noise
EXACT = 1e-9  # a smaller share of the variance is rounding
MOST_BENT_LATENTS = 4  # the work of finding a bend grows with the sixth power of their number
BEND_ROWS = 500  # several for each monomial, at these sizes


def slack_in(fit: AutoencoderFit, spectrum: Spectrum, given_linear: bool) -> str:
    """Why this fit need not be affine in the latents, or an empty string."""
    if fit.degree > 1 and spectrum.rank >= fit.terms - 1:
        return ""  # full rank is the theorem's own condition
    thickness, noise = surface_thickness(fit)
    if fit.few_columns:
        thin = THIN_IF_FEW_COLUMNS
    elif fit.degree == 1 and not given_linear:
        thin = THIN_IF_LINEAR
    else:
        thin = THIN
    if thickness < NOISE_THICKNESS * noise + thin:
        return "The codes lie on a curved surface or on a few points, so other codes fit as well."
    if fit.degree > 1 and _least_top_degree(fit) < NO_TOP_DEGREE:
        return (
            f"The decoder has no term of degree {fit.degree} along one direction of the code, so "
            "it could undo a curve in that code."
        )
    return ""


def surface_thickness(fit: AutoencoderFit) -> tuple[float, float]:
    """The codes' mean squared distance from a quadratic surface g = 0, and what noise would give.

    To first order that distance is g / |∇g|, so the nearest g solves an eigenproblem.
    """
    model = fit.best.autoencoder
    terms = monomial_count(fit.dim, 2)
    whitened = fit.whitened_rows(max(600, 6 * terms))
    if fit.dim > MOST_LINEAR or 1.5 * terms > len(whitened):
        return np.inf, 0.0
    codes = model.encode_whitened(whitened)
    centre, whitening = codes.mean(axis=0), whitener(codes)
    noise_scale = np.sqrt(fit.subspace.noise / fit.subspace.variances)
    noisier = model.encode_whitened(
        whitened + noise_scale * random_stream(0).standard_normal(whitened.shape)
    )
    codes, moves = (codes - centre) @ whitening, (noisier - codes) @ whitening
    features = monomials(codes, 2)[:, 1:]
    slopes = Polynomial(fit.dim, 2, np.eye(terms)[:, 1:]).jacobian(codes)
    stacked = slopes.reshape(-1, features.shape[1])
    steepness = stacked.T @ stacked / len(codes) + 1e-9 * np.eye(features.shape[1])
    values, surfaces = eigh(np.atleast_2d(np.cov(features.T)), steepness, subset_by_index=(0, 0))
    chance = (1 - np.sqrt(terms / len(codes))) ** 2  # few rows lie near some surface anyway
    from_noise = (((slopes @ surfaces[:, 0]) * moves).sum(axis=1) ** 2).mean()
    return float(values[0] / chance), float(from_noise)


def _least_top_degree(fit: AutoencoderFit) -> float:
    """The least share of the decoder's squared slope, in any direction, from its top degree."""
    decoder, codes = fit.best.autoencoder.decoder, fit.best.codes[:200]
    top = factors(fit.dim, fit.degree)[:, :1] > 0

    def change(weights: Array) -> Array:
        slopes = Polynomial(fit.dim, fit.degree, weights).jacobian(codes)
        return np.asarray(np.einsum("rio,rjo->ij", slopes, slopes))

    whole = change(decoder.weights)
    whole += 1e-12 * np.trace(whole) * np.eye(fit.dim)
    return float(eigh(change(decoder.weights * top), whole, eigvals_only=True)[0])


def hidden_bend(autoencoder: PolynomialAutoencoder, training: Training, x: Array) -> str:
    """Why the error of an approximate fit could hide a bend, or an empty string."""
    assert training.degree
    misfit = training.error - NOISE_MARGIN * training.noise_floor
    if training.degree == 1 or training.dim > MOST_BENT_LATENTS or misfit <= EXACT:
        return ""
    codes = autoencoder.encode(subsample(x, BEND_ROWS))
    if misfit <= MOST_BEND * _cheapest_bend(autoencoder, codes, training.degree):
        return ""
    return (
        "The polynomial only approximates the decoder, and a curved function of the codes would "
        "fit about equally well."
    )


def _cheapest_bend(autoencoder: PolynomialAutoencoder, codes: Array, degree: int) -> float:
    """The least share of the data's variance that a quadratic bend of variance 1 leaves unfitted.

    To first order, a bend moves each row by the decoder's Jacobian times the bend. A new decoder
    absorbs the part of that move that is a polynomial of the same degree, and the rest is error.
    """
    rows, dim = codes.shape
    subspace, whitening = autoencoder.subspace, whitener(codes)
    whitened = (codes - codes.mean(axis=0)) @ whitening
    slopes = np.linalg.inv(whitening) @ autoencoder.decoder.jacobian(codes)
    slopes *= np.sqrt(subspace.variances) / autoencoder.axis_weights
    bends = np.linalg.qr(monomials(whitened, 2))[0][:, dim + 1 :]
    polynomials = np.linalg.qr(monomials(whitened, degree))[0]
    moves = np.einsum("rb,rko->robk", bends, slopes).reshape(rows, -1)
    moves -= polynomials @ (polynomials.T @ moves)
    errors = moves.reshape(-1, bends.shape[1] * dim)
    return float(np.linalg.eigvalsh(errors.T @ errors)[0] / np.count_nonzero(subspace.gain))
