"""Measures how each condition changed the distribution of the codes.

A condition is a data set collected under an intervention. The baseline is the observational data,
in which the codes are whitened, so every variance here is relative to a baseline variance of 1.
"""

import re
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.linalg import eigh
from scipy.special import chdtri, ndtri

from crl_core.data.arrays import Array, standardise, subsample
from crl_core.formatting import counted
from crl_core.learners.checks import percent
from crl_core.polynomials import Polynomial, monomial_count, monomials

FLAT = 0.3  # a direction is flat if a condition leaves less than this share of its spread
ROUNDING = 1e-5  # the variance that a do-intervention can leave in a code that is not quite exact
EXACT = 1e-9  # the variance that it can leave in an exact code, because files round their numbers
CHANCE = 1e-4  # the significance flat_variance of the tests
FARTHEST = 1e7  # standard deviations; from there on, rounding hides a variance of 1 in a square
MOST_FREE = 8  # directions in which to look for curvature; more would take too many monomials
SURFACE_ROWS = 1_000  # enough to measure a thickness to about a tenth
ROWS_PER_TERM = 5  # with fewer, a regression mostly fits the noise
FEW_ROWS = 30  # with fewer, finding no change says little
# The flat directions end at a variance that is this many times the one before, and its own noise.
JUMP = 8
ABOVE_NOISE = 4


class Curvature(NamedTuple):
    variance: float  # in a flat direction, that a polynomial in the other directions explains
    beyond_chance: float  # the part of it that noise cannot account for


@dataclass(frozen=True)
class ConditionCodes:
    """The whitened codes of one data set, and their statistics."""

    name: str
    codes: Array
    noise: Array  # (dim, dim): the part of their covariance that is observation noise
    bend: float = 0.0  # the misfit to allow a linear SCM, if the code is only nearly straight

    @property
    def too_far(self) -> bool:
        return bool(abs(self.codes).max() > FARTHEST)

    @cached_property
    def covariance(self) -> Array:
        return np.atleast_2d(np.cov(self.codes.T))

    @cached_property
    def moments(self) -> tuple[Array, Array]:
        """The second moments of [1, code], and the variance of each product across the rows."""
        padded = np.column_stack([np.ones(len(self.codes)), self.codes])
        means = padded.T @ padded / len(padded)
        return means, (padded**2).T @ padded**2 / len(padded) - means**2

    @cached_property
    def spreads(self) -> tuple[Array, Array]:
        """The principal variances in increasing order, and their directions as columns."""
        variances, directions = np.linalg.eigh(self.covariance)
        return np.maximum(variances, 0), directions

    @cached_property
    def flat(self) -> Array:
        """`(dim, k)`: the directions that the condition holds constant.

        They end at the first jump in variance that noise does not explain. A latent may barely vary
        once its parent is held constant. It lies past that jump, so it does not count as a target.
        """
        (variances, directions), (rows, dim) = self.spreads, self.codes.shape
        # Few rows look flat by chance: this is about as low as sampling alone takes a variance.
        chance = chdtri(rows - dim, 1 - CHANCE) / (rows - 1) * (1 - np.sqrt(dim / rows))
        noise = np.einsum("ik,ij,jk->k", directions, self.noise, directions) + ROUNDING
        low = int(np.count_nonzero(variances < min(FLAT**2, chance / 2)))
        for count in range(1, min(low + 1, dim)):
            if variances[count] > max(JUMP * variances[count - 1], ABOVE_NOISE * noise[count]):
                return directions[:, :count]
        return directions[:, :low]

    @property
    def flat_variance(self) -> float:
        """The largest variance of a flat direction."""
        return float(self.spreads[0][self.flat.shape[1] - 1])

    @cached_property
    def curvature(self) -> Curvature:
        """How far its rows bend away from the plane to which it flattened them."""
        rows, (dim, flat) = len(self.codes), self.flat.shape
        if flat in {0, dim} or self.flat_variance <= EXACT:
            return Curvature(0.0, 0.0)
        free = standardise(self.codes @ self.spreads[1][:, flat:][:, -MOST_FREE:])[0]
        cubic_fits = rows >= ROWS_PER_TERM * monomial_count(free.shape[1], 3)
        terms = monomials(free, 3 if cubic_fits else 2)
        heights = (self.codes - self.codes.mean(axis=0)) @ self.flat
        weights = np.linalg.lstsq(terms.T @ terms, terms.T @ heights)[0]
        explained = (terms @ weights).var(axis=0).max()
        chance = self.flat_variance * chdtri(terms.shape[1], CHANCE) / rows
        return Curvature(float(explained), float(max(explained - chance, 0)))

    @cached_property
    def thickness(self) -> float:
        """The rows' mean squared distance from the nearest quadratic surface g = 0.

        To first order that distance is g / |∇g| (Taubin 1991). Too few rows give infinity.
        """
        rows, dim = self.codes.shape
        terms = monomial_count(dim, 2)
        if dim > MOST_FREE or rows < ROWS_PER_TERM * terms:
            return np.inf
        codes = subsample(self.codes - self.codes.mean(axis=0), SURFACE_ROWS)
        spread = np.atleast_2d(np.cov(monomials(codes, 2)[:, 1:].T))
        slopes = Polynomial(dim, 2, np.eye(terms)[:, 1:]).jacobian(codes).reshape(-1, terms - 1)
        steepness = slopes.T @ slopes / len(codes)
        steepness += EXACT * np.trace(steepness) * np.eye(terms - 1)
        return float(eigh(spread, steepness, eigvals_only=True)[0])

    def differs_from(self, baseline: ConditionCodes) -> bool:
        """Whether any mean, variance or covariance has moved by more than sampling explains."""
        (own, own_variance), (base, base_variance) = self.moments, baseline.moments
        error = np.maximum(own_variance, base_variance) / len(self.codes)
        error += base_variance / len(baseline.codes)
        return bool(((own - base) ** 2 > ndtri(CHANCE / own.size) ** 2 * error + 1e-12).any())

    def changed_mechanisms(self, baseline: ConditionCodes) -> int:
        """A lower bound on how many linear mechanisms the condition changed.

        Each new mechanism widens at most one direction of [1, code], and narrows at most one.
        """
        rows, dim = self.codes.shape
        whitening = np.linalg.cholesky(np.linalg.inv(baseline.moments[0]))
        ratios = np.linalg.eigvalsh(whitening.T @ self.moments[0] @ whitening)
        # The largest ratio that sampling explains, with a margin of three standard errors.
        limit = (1 + (np.sqrt(dim) + 3) * np.sqrt(1 / rows + 1 / len(baseline.codes))) ** 2
        return int(max((ratios > limit).sum(), (ratios < 1 / limit).sum(), 1))

    @property
    def title(self) -> str:
        """What a check calls it."""
        if re.fullmatch(r"intervention( \d+)?", self.name):  # the name of an unnamed one
            return "The intervention" if self.name == "intervention" else self.name.capitalize()
        return f"The intervention {self.name!r}"

    def effect(self, baseline: ConditionCodes) -> str:
        """Describe the change in a sentence."""
        if count := self.flat.shape[1]:
            left = percent(np.sqrt(self.flat_variance))
            return (
                f"It flattened {counted(count, 'direction')} of the code, to {left} of the usual "
                "standard deviation."
            )
        if not self.differs_from(baseline):
            text = f"Its {len(self.codes):,} rows look like the observational data."
            if len(self.codes) < FEW_ROWS:
                text += " So few rows may hide a change."
            return text
        if self.changed_mechanisms(baseline) == 1:
            return "It changed one direction of the code without flattening it."
        return "It changed several directions of the code without flattening any."
