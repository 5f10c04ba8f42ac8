"""The directions in which the observations vary, and how much of the rest is noise."""

from dataclasses import dataclass

import numpy as np

from crl_core.data.arrays import Array
from crl_core.learners.latents.spectrum import Spectrum


@dataclass(frozen=True)
class Subspace:
    """Principal directions of the scaled columns."""

    mean: Array
    gain: Array  # scales each column; 0 for a constant one
    axes: Array  # (columns, kept)
    variances: Array  # along each kept axis
    noise: float  # the variance of the noise along any axis; 0 if no axis is left to show it

    @classmethod
    def of(cls, spectrum: Spectrum, least: int, most: int) -> Subspace:
        variances, rank, varying = spectrum.variances, spectrum.directions, len(spectrum.variances)
        if rank < least:
            raise ValueError(f"x varies in only {rank} directions, fewer than latent_dim = {least}")
        kept = min(most, rank)
        # Noise is flat, so the median guards against counting dropped signal as noise.
        rest = variances[
            kept : rank if spectrum.rank < rank else None
        ]  # copies have none of their own
        noise = float(min(rest.mean(), 2 * np.median(rest))) if len(rest) else 0.0
        noise_edge = noise * (1 + np.sqrt(varying / spectrum.rows)) ** 2  # Marchenko and Pastur
        kept = max(least, int(np.count_nonzero(variances[:kept] > noise_edge)))
        return cls(spectrum.mean, spectrum.gain, spectrum.axes[:, :kept], variances[:kept], noise)

    def noise_floor(self, dim: int) -> float:
        """The share of the variance that noise leaves unexplained by the best `dim` codes."""
        return float(self.noise * (1 - dim / np.count_nonzero(self.gain)))

    def whiten(self, x: Array) -> Array:
        return np.asarray((x - self.mean) @ (self.gain[:, None] * self.axes / self.variances**0.5))

    def restore(self, white: Array) -> Array:
        spread = np.divide(1, self.gain, out=np.zeros_like(self.gain), where=self.gain > 0)
        return np.asarray(white @ (self.axes * self.variances**0.5).T * spread + self.mean)


def whitener(codes: Array) -> Array:
    """The symmetric matrix that gives centred `codes` the identity as their covariance."""
    variances, axes = np.linalg.eigh(np.atleast_2d(np.cov(codes.T, bias=True)))
    return np.asarray(axes / np.sqrt(np.maximum(variances, 1e-14 * variances[-1])) @ axes.T)
