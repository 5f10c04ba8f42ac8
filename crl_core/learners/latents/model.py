"""What the two stages leave: an autoencoder, and a linear map that unmixes its code."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.linalg import polar

from crl_core.data.arrays import Array, random_stream, standardise, subsample, table
from crl_core.data.columns import Columns
from crl_core.learners.latents.autoencoder import Autoencoder, Training
from crl_core.learners.latents.subspace import whitener
from crl_core.threads import one_thread

PREVIEW_ROWS = 300


@dataclass(frozen=True, repr=False)
class LatentModel:
    autoencoder: Autoencoder
    training: Training
    columns: Columns
    centre: Array  # of the autoencoder's own code
    whitening: Array
    unmixing: Array  # one row per code, applied to the white code
    pinned: Array  # for each code, whether a do-intervention holds it constant
    seen: dict[
        str, Array
    ]  # white codes of the baseline, and of the conditions that it was aligned by

    @classmethod
    def unaligned(
        cls, autoencoder: Autoencoder, training: Training, columns: Columns, x: Array, seed: int
    ) -> Self:
        x = subsample(x, 2_000)
        codes = autoencoder.encode(x)
        dim, centre, whitening = codes.shape[1], codes.mean(axis=0), whitener(codes)
        # Reconstruction leaves the code's axes open, and rounding would pick other ones on another
        # machine. Turn them towards random mixtures of the columns, which depend on the seed alone.
        mixtures = standardise(x)[0] @ random_stream(seed, 0).standard_normal((x.shape[1], dim))
        whitening = whitening @ polar(((codes - centre) @ whitening).T @ mixtures)[0]
        unmixing, pinned, seen = np.eye(dim), np.zeros(dim, bool), (codes - centre) @ whitening
        return cls(
            autoencoder, training, columns, centre, whitening, unmixing, pinned, {"baseline": seen}
        )

    @property
    def converged(self) -> bool:
        """Whether held-out rows are reconstructed as well as their noise allows."""
        return self.training.converged

    @property
    def preview(self) -> dict[str, Array]:
        """A few of the codes of each data set that it learned from."""
        return {
            name: subsample(white, PREVIEW_ROWS) @ self.unmixing.T
            for name, white in self.seen.items()
        }

    @one_thread()
    def white(self, x: ArrayLike) -> Array:
        """The code before alignment: uncorrelated, with mean 0 and variance 1."""
        codes = self.autoencoder.encode(self.columns.read(x, "x"))
        return np.asarray((codes - self.centre) @ self.whitening)

    @one_thread()
    def encode(self, x: ArrayLike) -> Array:
        """`(rows, n)` observations → `(rows, latent_dim)` codes of mean 0 and variance 1."""
        return np.asarray(self.white(x) @ self.unmixing.T)

    @one_thread()
    def decode(self, z: ArrayLike) -> Array:
        """`(rows, latent_dim)` codes → `(rows, n)` observations."""
        mixing = np.linalg.pinv(self.whitening @ self.unmixing.T)
        return self.autoencoder.decode(table(z, "z", columns=len(mixing)) @ mixing + self.centre)

    def __repr__(self) -> str:
        return (
            f"<LatentModel: {self.columns.count:,} columns → {len(self.pinned)} codes, "
            f"{self.pinned.sum()} pinned, {'converged' if self.converged else 'not converged'}>"
        )
