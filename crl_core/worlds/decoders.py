"""The true maps from latents to observations."""

from collections.abc import Callable

import numpy as np

from crl_core.data.arrays import Array, Rng
from crl_core.polynomials import Polynomial, factors, monomial_count

Decoder = Callable[[Array], Array]


def polynomial(dim: int, degree: int, outputs: int, rng: Rng) -> Polynomial:
    return Polynomial(dim, degree, rng.standard_normal((monomial_count(dim, degree), outputs)))


def sparse_terms(dim: int, degree: int, powers: int) -> Array:
    """A mask of monomials: 1, the linear terms, and the top power of the first `powers` latents.

    With a power of every latent, the product of the first two is kept as well.
    """
    terms = factors(dim, degree)
    degrees = (terms > 0).sum(axis=1)
    pure = (terms[:, 0] == terms[:, -1]) & (terms[:, 0] <= powers)
    product = (degrees == 2) & (terms == 1).any(axis=1) & (terms == 2).any(axis=1)
    return np.asarray((degrees <= 1) | pure | (product & (powers == dim)))


def sparse(dim: int, degree: int, outputs: int, rng: Rng, powers: int) -> Polynomial:
    weights = polynomial(dim, degree, outputs, rng).weights
    return Polynomial(dim, degree, weights * sparse_terms(dim, degree, powers)[:, None])


def rippled(dim: int, degree: int, outputs: int, rng: Rng) -> Decoder:
    """A polynomial plus sine waves of a fixed height: smooth, and a polynomial of no degree."""
    base = polynomial(dim, degree, outputs, rng)
    waves = 4 * dim
    frequency = rng.standard_normal((dim, waves)) * 1.5 / np.sqrt(dim)
    phase = rng.uniform(0, 2 * np.pi, waves)
    height = rng.standard_normal((waves, outputs))
    return lambda z: base(z) + np.sin(z @ frequency + phase) @ height
