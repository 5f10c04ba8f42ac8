"""Tests whether a polynomial that only approximates the decoder still determines the code.

The theorem is about exact fits. A polynomial of high degree comes close to any smooth decoder, and
it comes as close with a bent code. So the fit's error is compared with what a bend would add to it.
"""

import numpy as np

from crl_core.data.arrays import Array, subsample
from crl_core.learners.checks import DOUBT
from crl_core.learners.latents.autoencoder import PolynomialAutoencoder, Training
from crl_core.learners.latents.subspace import whitener
from crl_core.polynomials import monomials

# On simulated sensors, a code's error was up to ten times the bend that the misfit could hide.
MOST_BEND = DOUBT / 10
NOISE_MARGIN = 1.1  # sampling alone takes the held-out error about this far above the noise
EXACT = 1e-9  # a smaller share of the variance is rounding
MOST_LATENTS = 4  # the work grows with the sixth power of their number
ROWS = 500  # several for each monomial, at these sizes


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
