"""Finds the fewest latents and the lowest degree that reconstruct the data.

Sizes that are too large do harm. With a spare code or a spare degree, the decoder can undo a *bend*
in the code, which is a nonlinear distortion of it. Such a fit is said to have *slack*, and its code
need not be an affine map of the latents. So given sizes are upper bounds, and the search looks for
the smallest fit without slack.
"""

from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache, partial

import numpy as np

from crl_core.data.arrays import Array, Rng, subsample
from crl_core.data.cleaning.row_counters import row_counters
from crl_core.data.principal_components import Spectrum
from crl_core.learners.latents.autoencoder.bent_code_checks import (
    MOST_LINEAR,
    hidden_bend,
    slack_in,
    surface_thickness,
)
from crl_core.learners.latents.autoencoder.polynomial import (
    AutoencoderFit,
    PolynomialAutoencoder,
    Training,
    has_few_columns,
    rows_needed,
)
from crl_core.learners.latents.local_shape import COMPONENTS, LocalShape
from crl_core.polynomials import monomial_count

MAX_LATENTS = 50
MAX_DEGREE = 8
MAX_MONOMIALS = 1_001  # ten latents at degree 4

USUAL_DEGREE = 4  # a higher one is tried unasked only if its monomials match the rank exactly
# Noise hides some directions and a sparse decoder lacks some, but not most of them. So unless it is
# small, a size is tried only with up to this many monomials for each direction.
MONOMIALS_PER_DIRECTION = 2.5
SMALL = 70  # monomials: four latents at degree 4
MOST_CANDIDATES = 8  # smaller sizes to try before the given ones
BUDGET = 20_000  # the work after which no further size is tried; about two seconds
LEAST_SIZES = 3  # are tried whatever the work
FIRST_STARTS = 2  # for each size; most sizes are wrong, and more starts would be wasted on them
RETRIED_SIZES = 3  # get all their starts if the first ones fail
# Codes that are thinner than this lie near a curved surface, as happens when a spare code absorbs
# the curvature of raw counts. Gaussian codes are 0.5 thick, and uniform ones 0.2.
NEAR_SURFACE = 0.08
HOPELESS_LOSS = 0.03  # once a fit has no slack, sizes with a higher loss are not retried
SPARE_COLUMNS = 4  # with fewer beyond the monomials, what a fit leaves over may be signal
FAINT = 0.005  # unless its variance is below this, which is that of 7% noise
QUICK_MONOMIALS = 35  # four latents at degree 3

NEIGHBOUR_ROWS = 3_000
MAX_FALLBACK_MONOMIALS = 130  # if no size converges; such a fit should be quick

type Size = tuple[int, int]  # the number of latents, and the degree


class NoQuickFitError(Exception):
    """No size that is quick to try fits the data."""


@dataclass
class _SizeSearch:
    """Keeps the best converged fit so far, and its slack."""

    spectrum: Spectrum
    given: Size | None
    given_linear: bool
    only_size: bool
    best: AutoencoderFit | None = None
    slack: str = ""

    @property
    def succeeded(self) -> bool:
        return self.best is not None and not self.slack

    def could_improve(self, size: Size) -> bool:
        """A fit is beaten by fewer latents, or by as many if it has slack."""
        if self.best is None:
            return True
        return size[0] <= self.best.dim if self.slack else size[0] < self.best.dim

    def offer(self, fit: AutoencoderFit) -> bool:
        """Consider a converged fit. Returns whether it ends the search."""
        slack = slack_in(fit, self.spectrum, self.given_linear)
        # If a linear decoder with more latents was given, even faint leftovers are likely those.
        faint = self.spectrum.rounding if self.given and self.given_linear else FAINT
        few_spare = len(self.spectrum.variances) < fit.terms + SPARE_COLUMNS
        may_miss_latents = few_spare and fit.subspace.noise > faint
        # Any data are linear in all of their directions, so such a fit shows nothing.
        trivial = fit.degree == 1 and bool(slack)
        if (fit.dim, fit.degree) != self.given and (may_miss_latents or trivial):
            return False
        if not slack or not self.succeeded:
            self.best, self.slack = fit, slack
        # If its codes lie near a surface, fewer latents are still worth trying.
        return not slack and (self.only_size or surface_thickness(fit)[0] > NEAR_SURFACE)


def fit_smallest(
    x: Array, spectrum: Spectrum, dim: int | None, degree: int | None, rng: Rng, quick: bool
) -> tuple[PolynomialAutoencoder, Training]:
    """The smallest fit, with the reason why its code could be bent, if there is one.

    A `quick` search skips slow attempts that rarely succeed, and may raise `NoQuickFitError`.
    """
    autoencoder, training = _fit_usable_columns(x, spectrum, dim, degree, rng, quick)
    if training.converged and not training.slack:
        training = replace(training, slack=hidden_bend(autoencoder, training, x))
    return autoencoder, training


def _fit_usable_columns(
    x: Array, spectrum: Spectrum, dim: int | None, degree: int | None, rng: Rng, quick: bool
) -> tuple[PolynomialAutoencoder, Training]:
    """A row counter or a column with a direction to itself is left out, if all else fits."""
    if len(unrelated_columns := np.union1d(spectrum.unrelated_columns, row_counters(x))) in range(
        1, x.shape[1]
    ):
        with suppress(NoQuickFitError):
            rest = spectrum.without(unrelated_columns)
            autoencoder, training = _search_sizes(x, rest, dim, degree, rng, quick)
            if training.converged and not training.slack and dim in {None, training.dim}:
                return autoencoder, replace(training, ignored=tuple(unrelated_columns.tolist()))
    return _search_sizes(x, spectrum, dim, degree, rng, quick)


def _search_sizes(
    x: Array, spectrum: Spectrum, dim: int | None, degree: int | None, rng: Rng, quick: bool
) -> tuple[PolynomialAutoencoder, Training]:
    given = (dim, degree) if dim and degree else None
    sizes = _candidates(spectrum, dim, degree)
    if quick:
        sizes = [size for size in sizes if _is_quick(size, spectrum)]
    search = _SizeSearch(spectrum, given, given_linear=degree == 1, only_size=len(sizes) == 1)
    fits: list[AutoencoderFit] = []
    local_dimension = cache(partial(_local_dimension, x, spectrum))

    def is_unlikely(size: Size) -> bool:
        """Whether neither the rank nor the neighbourhoods of single rows suggest this size."""
        if dim == size[0] or monomial_count(*size) - 1 == spectrum.rank:
            return False
        return abs(size[0] - local_dimension()) > 1

    for size in filter(search.could_improve, sizes):
        if quick and (fits or monomial_count(*size) > QUICK_MONOMIALS) and is_unlikely(size):
            continue
        if size != given and len(fits) >= LEAST_SIZES and sum(fit.work for fit in fits) > BUDGET:
            continue
        fits.append(fit := AutoencoderFit(x, spectrum, *size, rng))
        if fit.search(None if size == given else FIRST_STARTS) and search.offer(fit):
            return fit.result()
    # The first starts often end in local minima. Retry the sizes that match the rank, and then
    # those that came closest.
    failed = [fit for fit in fits if not fit.converged and (fit.dim, fit.degree) != given]
    failed.sort(key=lambda fit: (fit.terms - 1 != spectrum.rank, fit.lowest_loss))
    for fit in failed[:RETRIED_SIZES]:
        if quick and fit.terms - 1 != spectrum.rank:
            continue
        if search.succeeded and fit.lowest_loss > HOPELESS_LOSS:
            continue
        if search.could_improve((fit.dim, fit.degree)) and fit.search() and search.offer(fit):
            break
    if search.best:
        return search.best.result(search.slack)
    if quick:
        raise NoQuickFitError
    size = given or _fallback_size(x, spectrum, dim, degree)
    fallback = next((fit for fit in fits if (fit.dim, fit.degree) == size), None)
    fallback = fallback or AutoencoderFit(x, spectrum, *size, rng)
    if fallback.search() and not search.offer(fallback) and not search.best:
        return fallback.result("There are too few columns to tell noise from further latents.")
    return fallback.result(search.slack)


def _is_quick(size: Size, spectrum: Spectrum) -> bool:
    """With few columns each row's code must be searched for, which is slow for many monomials."""
    few_columns = has_few_columns(len(spectrum.variances), *size)
    return not few_columns or monomial_count(*size) <= QUICK_MONOMIALS


def _candidates(spectrum: Spectrum, dim: int | None, degree: int | None) -> list[Size]:
    """The sizes to try, in order: those with enough monomials for the rank, fewest first."""
    rank = max(spectrum.rank, 1)

    def worth_trying(d: int, p: int) -> bool:
        terms = monomial_count(d, p)
        if not rank < terms <= MAX_MONOMIALS or rows_needed(d, p) > spectrum.rows:
            return False
        if p == 1:
            # Any data are linear in all of their directions. Unless the user asked for that, it
            # counts only if there are rows enough to test whether the codes lie on a surface.
            return degree == 1 or d == dim or (d <= MOST_LINEAR and d * d < spectrum.rows / 2)
        if d == rank:  # with a code for each direction, a higher degree adds nothing
            return False
        if degree is None and p > USUAL_DEGREE and terms - 1 != rank:
            return False
        return dim is not None or terms <= max(MONOMIALS_PER_DIRECTION * rank, SMALL)

    dims = range(1, min(dim or MAX_LATENTS, rank) + 1)
    degrees = range(1, (degree or MAX_DEGREE) + 1)
    sizes = [(d, p) for d in dims for p in degrees if worth_trying(d, p)]
    sizes.sort(key=lambda size: (monomial_count(*size), size))
    if not (dim and degree):
        return sizes
    others = [size for size in sizes if size != (dim, degree)][:MOST_CANDIDATES]
    if dim > spectrum.directions and others:
        return others
    # Where the columns run out, the rank says little, and the user's sizes are the better guess.
    if all(has_few_columns(len(spectrum.variances), *size) for size in others):
        return [(dim, degree), *others]
    return [*others, (dim, degree)]


def _fallback_size(x: Array, spectrum: Spectrum, dim: int | None, degree: int | None) -> Size:
    """The sizes to report if nothing fits."""
    dim = min(dim or _local_dimension(x, spectrum), spectrum.directions)
    degrees = [
        p
        for p in range(1, (degree or USUAL_DEGREE) + 1)
        if monomial_count(dim, p) <= MAX_FALLBACK_MONOMIALS and rows_needed(dim, p) <= len(x)
    ]
    return dim, max(degrees, default=1)


def _local_dimension(x: Array, spectrum: Spectrum) -> int:
    """The number of latents that the neighbourhoods of single rows suggest."""
    kept = min(spectrum.directions, COMPONENTS)
    scores = (
        (subsample(x, NEIGHBOUR_ROWS) - spectrum.mean) * spectrum.gain @ spectrum.axes[:, :kept]
    )
    return LocalShape.of([scores], spectrum.variances[:kept]).latent_count(None)
