"""The principal directions of the observations, and how many of them are more than noise.

A full polynomial with q monomials spans q − 1 directions, so that count is a clue to its sizes.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from crl_core.data.arrays import Array, standardise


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


@dataclass(frozen=True)
class Spectrum:
    mean: Array
    gain: Array  # scales each column; 0 for a constant one
    axes: Array  # (columns, varying)
    variances: Array  # along each axis, falling
    rounding: float  # a variance below this is rounding, of the input or of the covariance
    rows: int

    @classmethod
    def fit(cls, x: Array) -> Self:
        """Of the standardised columns."""
        scores, mean, gain = standardise(x)
        precision = np.finfo(x.dtype).eps if x.dtype.kind == "f" else 0.0
        rounding = precision**2 * (1 + (mean * gain) ** 2).max(initial=0.0)
        return cls._of(scores.T @ scores / len(x), mean, gain, rounding, len(x))

    @classmethod
    def _of(cls, covariance: Array, mean: Array, gain: Array, rounding: float, rows: int) -> Self:
        variances, axes = np.linalg.eigh(covariance)
        varying = min(int(np.count_nonzero(gain)), rows - 1)
        variances, axes = np.maximum(variances[::-1][:varying], 0), axes[:, ::-1][:, :varying]
        return cls(mean, gain, axes, variances, max(1e-14 * varying, rounding), rows)

    @property
    def directions(self) -> int:
        """How many vary at all."""
        return int(np.count_nonzero(self.variances > self.rounding))

    @cached_property
    def rank(self) -> int:
        """How many directions stand above the noise."""
        variances, rank = self.variances[: self.directions], self.directions
        spare = len(self.variances) - rank
        flat = self._flat_from(variances) if rank else 0
        rank = self._shelf(variances, flat, spare) if spare else flat
        # Numbers saved with few digits have noise that is tiny, but not flat.
        floored = np.maximum(self.variances, self.rounding)
        drops = floored[:-1] / floored[1:] * (floored[1:] < 1e-5)
        return min(rank, int(drops.argmax()) + 1) if drops.max(initial=0) > 1e3 else rank

    @staticmethod
    def _shelf(variances: Array, flat: int, zeros: int) -> int:
        """Where the noise starts, if there is any, given that some directions do not vary.

        Copied columns and totals leave a few exact zeros in noisy data, below a flat shelf.
        """
        # Each also doubles the noise along one direction, which belongs to the shelf.
        lowest = max(flat - zeros, 0)
        while flat > lowest and variances[flat - 1] < 3 * variances[flat]:
            flat -= 1
        shelf = variances[flat:]
        if not flat or len(shelf) < 4 * zeros or shelf[0] >= 0.1:
            return len(variances)
        level = variances[flat - 1] > 3 * shelf[0] and shelf[-1] > 0.7 * np.median(shelf)
        return flat if level or len(shelf) >= 10 + 4 * zeros else len(variances)

    def _flat_from(self, variances: Array) -> int:
        """Where the rest first looks like noise, whose spread Marchenko and Pastur give."""
        first = np.arange(len(variances))
        median = variances[(first + len(variances)) // 2]
        sides = np.count_nonzero(self.gain) - first, self.rows - first
        shape = np.sqrt(np.minimum(*sides) / np.maximum(*sides))
        highest = 1.3 * median * (1 + shape) ** 2 / (1 - shape**2 / 3)
        return int(
            ((variances <= highest) & (variances[-1] >= median * (1 - shape) ** 2 / 10)).argmax()
        )

    def balanced(self) -> Self:
        """With each column scaled by its own noise, if that shows fewer directions.

        What the other columns cannot predict of a column is its noise, but for its leverage.
        """
        columns = len(self.variances)
        if self.directions < columns or self.rows < 2 * columns or columns < 4:
            return self
        covariance, best = self.axes * self.variances @ self.axes.T, self
        precision = (self.axes**2 / self.variances).sum(axis=1)
        for _ in range(2):
            scale = np.sqrt(precision * columns / precision.sum())
            rounding = self.rounding * scale.max() ** 2
            scaled = self._of(
                covariance * scale * scale[:, None],
                self.mean,
                self.gain * scale,
                rounding,
                self.rows,
            )
            # Two columns that are nearly copies seem free of noise, and dwarf all the others. What
            # is left beyond the rank is then signal, and is not flat as noise of one size would be.
            if 0 < scaled.rank < best.rank and scaled._flat_from(scaled.variances) <= scaled.rank:
                best = scaled
            precision = precision / np.maximum(1 - scaled.leverage, 0.05)
        return best

    @property
    def leverage(self) -> Array:
        """For each column, how much of it lies in the signal. At 1 it has a direction to itself."""
        return np.asarray((self.axes[:, : self.rank] ** 2).sum(axis=1))

    @property
    def loners(self) -> Array:
        """A few columns that share nothing with the rest, such as an ID."""
        # Where the signal takes nearly all directions, every column's leverage is high.
        outside, columns = 1 - self.leverage, len(self.variances)
        alone = np.flatnonzero(outside < min(0.01, np.median(outside) / 100))
        return alone if len(alone) <= columns / 5 and columns >= self.rank + 3 else alone[:0]

    def without(self, columns: Array) -> Self:
        kept = ~np.isin(np.arange(len(self.gain)), columns)
        covariance = self.axes * self.variances @ self.axes.T * np.outer(kept, kept)
        scale = np.sqrt(np.count_nonzero(self.gain * kept) / np.trace(covariance))
        gain = self.gain * kept * scale
        return self._of(covariance * scale**2, self.mean, gain, self.rounding, self.rows).balanced()
