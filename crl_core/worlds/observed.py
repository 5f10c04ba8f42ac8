"""Latents that can only be seen through a decoder."""

from dataclasses import dataclass

import numpy as np

from crl_core.data.arrays import Array, Rng
from crl_core.worlds.decoders import Decoder
from crl_core.worlds.scm import SCM, Intervention


@dataclass(frozen=True)
class World:
    scm: SCM
    decoder: Decoder
    noise: Array | float = 0.0  # its standard deviation, per column
    scale: float = 1.0  # stretches the latents' support

    def with_noise(self, share: float, rng: Rng) -> "World":
        """Add noise of `share` times each column's spread."""
        spread = self.sample(2_000, rng)[1].std(axis=0) if share else 0.0
        return World(self.scm, self.decoder, share * spread, self.scale)

    def sample(
        self, rows: int, rng: Rng, intervention: Intervention | None = None
    ) -> tuple[Array, Array]:
        """The latents, and the observations of them."""
        z = self.scale * self.scm.sample(rows, rng, intervention)
        x = self.decoder(z)
        return z, x + self.noise * rng.standard_normal(x.shape) if np.any(self.noise) else x
