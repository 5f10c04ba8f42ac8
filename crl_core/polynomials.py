"""Polynomial maps x = φ(z) G: the decoder of the worlds and of both training methods."""

from dataclasses import dataclass
from functools import cache, cached_property
from itertools import combinations_with_replacement
from math import comb

import numpy as np
from scipy.linalg import cho_factor, cho_solve
lazy import torch

from crl_core.data.arrays import Array

RIDGE = 1e-12  # relative to each feature's size, so that it does not move an exact fit


def monomial_count(dim: int, degree: int) -> int:
    """The number of monomials in `dim` variables up to `degree`, including the constant."""
    return comb(dim + degree, degree)


@cache
def factors(dim: int, degree: int) -> Array:
    """`(monomials, degree)`: the factors of each monomial. 0 stands for 1, and i for latent i.

    Lower degrees come first, so a basis starts with the basis of the degree below.

    >>> factors(2, 2).tolist()
    [[0, 0], [0, 1], [0, 2], [1, 1], [1, 2], [2, 2]]
    """
    terms = list(combinations_with_replacement(range(dim + 1), max(degree, 1)))
    return np.array(terms[: monomial_count(dim, degree)])


def monomials[Points: (Array, torch.Tensor)](z: Points, degree: int) -> Points:
    """φ(z), `(rows, monomials)`, for arrays and tensors alike.

    >>> monomials(np.array([[2, 3]]), 2).tolist()
    [[1, 2, 3, 4, 6, 9]]
    """
    if isinstance(z, np.ndarray):
        padded = np.concatenate([np.ones_like(z.T[:1]), z.T])
    else:
        padded = torch.cat([torch.ones_like(z.T[:1]), z.T])
    first, *others = factors(z.shape[1], degree).T
    product: Points = padded[first]
    for factor in others:
        product = product * padded[factor]
    return product.T


@cache
def _derivatives(dim: int, degree: int) -> tuple[Array, Array]:
    """∂ / ∂zᵢ takes monomial `raised[m, i]` to `powers[m, i]` × monomial m of the degree below."""
    place = {term: index for index, term in enumerate(map(tuple, factors(dim, degree).tolist()))}
    lower = list(combinations_with_replacement(range(dim + 1), degree - 1))
    latents = range(1, dim + 1)
    raised = [[place[tuple(sorted((*term, i)))] for i in latents] for term in lower]
    return np.array(raised), np.array([[term.count(i) + 1.0 for i in latents] for term in lower])


def through_monomials(z: Array, degree: int, by_monomial: Array) -> Array:
    """Backpropagate a `(rows, monomials)` gradient with respect to φ(z) to one for z."""
    raised, powers = _derivatives(z.shape[1], degree)
    lower, by_monomial = monomials(z, degree - 1).T, by_monomial.T
    return np.array(
        [powers[:, i] @ (lower * by_monomial[raised[:, i]]) for i in range(z.shape[1])]
    ).T


def least_squares(features: Array, targets: Array) -> Array:
    """Regression weights. A tiny ridge penalty keeps them finite when features are collinear."""
    gram = features.T @ features
    gram[np.diag_indices_from(gram)] *= 1 + RIDGE
    gram[np.diag_indices_from(gram)] += 1e-30  # for a feature that is all zeros
    factor = cho_factor(gram, check_finite=False)
    return cho_solve(factor, features.T @ targets, check_finite=False)


@dataclass(frozen=True)
class Polynomial:
    """The map z → φ(z) G, where G is `weights`."""

    dim: int
    degree: int
    weights: Array  # (monomials, outputs)

    @classmethod
    def fit(cls, z: Array, x: Array, degree: int) -> Polynomial:
        return cls(z.shape[1], degree, least_squares(monomials(z, degree), x))

    def __call__(self, z: Array) -> Array:
        return np.asarray(monomials(z, self.degree) @ self.weights)

    def in_chunks(self, z: Array, most: int) -> Array:
        """The same values, with at most `most` monomials in memory at a time."""
        x, rows = np.empty((len(z), self.weights.shape[1])), max(1, most // len(self.weights))
        for start in range(0, len(z), rows):
            part = slice(start, start + rows)
            np.matmul(monomials(z[part], self.degree), self.weights, out=x[part])
        return x

    def jacobian(self, z: Array) -> Array:
        """`(rows, dim, outputs)`, in the precision of `z`."""
        slopes: Array = monomials(z, self.degree - 1) @ self._slopes.astype(z.dtype)
        return slopes.reshape(len(z), self.dim, -1)

    @cached_property
    def _slopes(self) -> Array:
        """The weights of every partial derivative, on the basis one degree lower."""
        raised, powers = _derivatives(self.dim, self.degree)
        return np.asarray(self.weights[raised] * powers[..., None]).reshape(len(raised), -1)
