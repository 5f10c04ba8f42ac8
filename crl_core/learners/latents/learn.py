"""Both stages together: observations in, latents out."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.linalg import polar

from crl_core.data.arrays import (
    Array,
    one_of,
    random_stream,
    standardise,
    subsample,
    table,
    whole_number,
)
from crl_core.learners.latents.autoencoder import (
    Autoencoder,
    Training,
    fit_autoencoder,
    rows_needed,
)
from crl_core.learners.latents.do_alignment import align_do
from crl_core.learners.latents.subspace import whitener
from crl_core.learners.latents.support_alignment import fill_corners, smallest_box
from crl_core.polynomials import monomial_count
from crl_core.threads import one_thread

MAX_MONOMIALS = 1_001
MAX_COLUMNS = 2_048
ALIGNMENT_ROWS = 20_000


@dataclass(frozen=True)
class LatentModel:
    autoencoder: Autoencoder
    training: Training
    columns: int
    centre: Array  # of the autoencoder's own code
    whitening: Array
    unmixing: Array  # one row per code, applied to the white code
    pinned: Array  # for each code, whether a do-intervention holds it constant

    @classmethod
    def unaligned(cls, autoencoder: Autoencoder, training: Training, x: Array, seed: int) -> Self:
        x = subsample(x, 2_000)
        codes = autoencoder.encode(x)
        dim, centre, whitening = codes.shape[1], codes.mean(axis=0), whitener(codes)
        # Reconstruction leaves the code's axes open, and rounding would pick other ones on another
        # machine. Turn them towards random mixtures of the columns, which depend on the seed alone.
        mixtures = standardise(x)[0] @ random_stream(seed, 0).standard_normal((x.shape[1], dim))
        whitening = whitening @ polar(((codes - centre) @ whitening).T @ mixtures)[0]
        return cls(
            autoencoder, training, x.shape[1], centre, whitening, np.eye(dim), np.zeros(dim, bool)
        )

    @property
    def converged(self) -> bool:
        """Whether held-out rows are reconstructed as well as their noise allows."""
        return self.training.converged

    @one_thread()
    def encode(self, x: ArrayLike) -> Array:
        """`(rows, n)` observations → `(rows, latent_dim)` codes of mean 0 and variance 1."""
        codes = self.autoencoder.encode(table(x, "x", columns=self.columns))
        return np.asarray((codes - self.centre) @ (self.whitening @ self.unmixing.T))

    @one_thread()
    def decode(self, z: ArrayLike) -> Array:
        """`(rows, latent_dim)` codes → `(rows, n)` observations."""
        mixing = np.linalg.pinv(self.whitening @ self.unmixing.T)
        return self.autoencoder.decode(table(z, "z", columns=len(mixing)) @ mixing + self.centre)


@one_thread()
def learn_latents(
    x: ArrayLike,
    interventions: Sequence[ArrayLike] = (),
    *,
    latent_dim: int,
    degree: int,
    align: str = "do",
    partners: int = 1,
    seed: int = 0,
) -> LatentModel:
    """Recover the latents behind observations that are a polynomial of them.

    Args:
        x: `(rows, n)` observational data.
        interventions: one `(rows_i, n)` array per intervention.
        latent_dim: the number of latents.
        degree: the degree of the polynomial.
        align: `"do"` pins one code per do-intervention, in their order. `"support"` makes the
            codes' supports independent and needs no interventions. `"block"` takes one perfect or
            imperfect intervention, and makes the support of code 0 independent of the next
            `partners` codes' under it. `"none"` leaves an affine image of the latents.
        partners: see `align`.
        seed: fixes the result.
    """
    rng = random_stream(seed)
    one_of(align, "align", ("do", "support", "block", "none"))
    dim, degree = (
        whole_number(latent_dim, "latent_dim", 1, 50),
        whole_number(degree, "degree", 1, 8),
    )
    if (terms := monomial_count(dim, degree)) > MAX_MONOMIALS:
        raise ValueError(
            f"latent_dim = {dim} and degree = {degree} give {terms:,} monomials; "
            f"the limit is {MAX_MONOMIALS:,}"
        )
    x = table(x, "x", min_rows=rows_needed(dim, degree))
    if not dim <= x.shape[1] <= MAX_COLUMNS:
        raise ValueError(f"x has {x.shape[1]} columns; it needs {dim} to {MAX_COLUMNS:,}")
    sets = [
        table(rows, f"interventions[{index}]", min_rows=dim + 2, columns=x.shape[1])
        for index, rows in enumerate(interventions)
    ]
    if align == "block":
        whole_number(partners, "partners", 1, dim - 1)
        if len(sets) != 1:
            raise ValueError(f'align="block" takes exactly one intervention, not {len(sets)}')

    model = LatentModel.unaligned(*fit_autoencoder(x, dim, degree, rng), x, seed)
    if align == "do":
        unmixing, pinned = align_do([model.encode(subsample(rows, 2_000)) for rows in sets], dim)
        return replace(model, unmixing=unmixing, pinned=pinned)
    if align == "support":
        return replace(
            model, unmixing=smallest_box(model.encode(subsample(x, ALIGNMENT_ROWS)), rng)[-1]
        )
    if align == "block":
        codes = model.encode(subsample(sets[0], ALIGNMENT_ROWS))
        return replace(model, unmixing=fill_corners(codes, partners, rng))
    return model
