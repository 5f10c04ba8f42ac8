"""The principal directions of the observations, and how many of them are more than noise.

A full polynomial with q monomials spans q − 1 directions, so that count is a clue to its sizes.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from scipy.special import chdtri

from crl_core.data.arrays import Array, standardise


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
        if rank and (
            spare <= 0.1 * rank or not spare
        ):  # a few exact copies are no sign of no noise
            flat = self._flat_from(variances)
            rank = flat if not spare or (flat and rank - flat >= 10) else rank
        # Numbers saved with few digits have noise that is tiny, but not flat.
        floored = np.maximum(self.variances, self.rounding)
        drops = floored[:-1] / floored[1:] * (floored[1:] < 1e-5)
        return min(rank, int(drops.argmax()) + 1) if drops.max(initial=0) > 1e3 else rank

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
            best = scaled if 0 < scaled.rank < best.rank else best
            precision = precision / np.maximum(1 - scaled.leverage, 0.05)
        return best

    @property
    def leverage(self) -> Array:
        """For each column, how much of it lies in the signal. At 1 it has a direction to itself."""
        return np.asarray((self.axes[:, : self.rank] ** 2).sum(axis=1))

    def strays(self, x: Array) -> Array:
        """The rows that lie much further off the signal's span than most of the others do."""
        free = np.count_nonzero(self.gain) - self.rank
        if free < 2:
            return np.zeros(len(x), bool)
        whole, inside = np.empty((2, len(x)))
        for start in range(0, len(x), 256):  # small pieces stay in the processor's cache
            rows = slice(start, start + 256)
            scores = x[rows] - self.mean
            scores *= self.gain
            whole[rows] = np.einsum("ij,ij->i", scores, scores)
            inside[rows] = ((scores @ self.axes[:, : self.rank]) ** 2).sum(axis=1)
        # Rounding and weak directions grow with a row's size, so large rows are allowed more.
        outside = (whole - inside) / (1 + inside / self.variances.sum())
        usual = max(np.median(outside), 1e-7) * chdtri(free, 1e-7) / chdtri(free, 0.5)
        return np.asarray(outside > 3 * usual)
