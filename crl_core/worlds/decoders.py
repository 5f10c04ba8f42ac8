"""The true maps from latents to observations."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from crl_core.data.arrays import Array, Rng, one_of, whole_number
from crl_core.polynomials import Polynomial, factors, monomial_count
from crl_core.worlds import general_decoders as general

Decoder = Callable[[Array], Array]

# These keep a polynomial decoder's weights within a few hundred megabytes.
MAX_MONOMIALS = 10_000
MAX_COLUMNS = 2_048
USUAL_DEGREE = 2
CURVATURE_SHOWN = 0.4  # the weight of the principal axes in a 3D view; more would fold the surface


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
    return partial(_ripple, base, frequency, phase, height)


def _ripple(base: Polynomial, frequency: Array, phase: Array, height: Array, z: Array) -> Array:
    return np.asarray(base(z) + np.sin(z @ frequency + phase) @ height)


def rotation(angle: float) -> Polynomial:
    """A counter-clockwise rotation of two latents, by an angle in radians."""
    cos, sin = np.cos(angle), np.sin(angle)
    return Polynomial(2, 1, np.array([[0, 0], [cos, sin], [-sin, cos]]))


@dataclass(frozen=True)
class DecoderType:
    label: str
    powers: Callable[[int], int] | None = None  # if sparse, how many latents have a pure power
    polynomial: bool = True
    family: type[general.GeneralDecoder] | None = None  # if it has no polynomial part

    @property
    def has_degree(self) -> bool:
        return self.family is None

    def build(self, dim: int, degree: int, outputs: int, rng: Rng) -> Decoder:
        if self.family:
            return self.family(dim, outputs, rng)
        if self.powers:
            return sparse(dim, degree, outputs, rng, self.powers(dim))
        return (polynomial if self.polynomial else rippled)(dim, degree, outputs, rng)

    def monomials(self, dim: int, degree: int) -> int:
        if self.powers:
            return int(sparse_terms(dim, degree, self.powers(dim)).sum())
        return monomial_count(dim, degree)


DECODER_TYPES = {
    "polynomial": DecoderType("Polynomial"),
    "sparse": DecoderType("Polynomial with few terms", lambda dim: dim),
    "one_power": DecoderType("Polynomial in which only z₁ has a power", lambda _: 1),
    "ripple": DecoderType("Polynomial plus a ripple", polynomial=False),
    "network": DecoderType("Neural network (leaky ReLU)", None, False, general.LeakyNetwork),
    "tanh": DecoderType("Neural network (tanh)", None, False, general.TanhNetwork),
    "twist": DecoderType("Twist, then a neural network", None, False, general.Twist),
    "bumps": DecoderType("Bell-shaped tuning curves", None, False, general.Bumps),
    "saturating": DecoderType("Saturating sensors", None, False, general.SaturatingSensors),
    "counts": DecoderType("Counts, like gene expression", None, False, general.MeanCounts),
}


def random_decoder(name: str, dim: int, degree: int | None, outputs: int, rng: Rng) -> Decoder:
    """One of `DECODER_TYPES`, from arguments that a user gave."""
    one_of(name, "decoder", tuple(DECODER_TYPES))
    kind, outputs = DECODER_TYPES[name], whole_number(outputs, "observation_dim", 1, MAX_COLUMNS)
    if degree is not None and not kind.has_degree:
        raise ValueError(f"The decoder {name!r} has no degree, so leave degree out")
    degree = USUAL_DEGREE if degree is None else whole_number(degree, "degree", 1, 8)
    if kind.has_degree and (terms := monomial_count(dim, degree)) > MAX_MONOMIALS:
        raise ValueError(
            f"{dim} variables at degree {degree} give {terms:,} polynomial terms; the limit is "
            f"{MAX_MONOMIALS:,}"
        )
    return kind.build(dim, degree, outputs, rng)


def projection_to_3d(x: Array, codes: Array) -> Array:
    """A `(columns, 3)` matrix that projects the observations to 3D, for a plot.

    Principal axes alone would fold the surface onto itself, so two axes mostly follow the codes.
    """
    centred = x - x.mean(axis=0)
    _, sizes, directions = np.linalg.svd(centred, full_matrices=False)
    principal = directions[:3].T * np.sqrt(len(x)) / sizes[0]
    flat = np.linalg.lstsq(centred, codes - codes.mean(axis=0), rcond=1e-9)[0]
    return np.column_stack([flat + CURVATURE_SHOWN * principal[:, 1:], principal[:, 0]])
