"""What `learn_latents` returns: an autoencoder, and a linear map that unmixes its code."""

from dataclasses import dataclass, field
from typing import overload

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from crl_core.data.arrays import Array, subsample, table
from crl_core.data.cell_values import with_gaps
from crl_core.data.column_matching import Columns, select
from crl_core.data.dataset import Dataset
from crl_core.learners.checks import Check, as_table
from crl_core.learners.latents.alignment.axes import Axes
from crl_core.learners.latents.alignment.condition_effects import ConditionCodes
from crl_core.learners.latents.autoencoder.polynomial import Autoencoder, Training
from crl_core.learners.latents.loadings import loadings_of
from crl_core.threads import one_thread

PREVIEW_ROWS = 300


@dataclass(frozen=True, repr=False)
class LatentModel:
    """Maps observations to codes with `encode`, and codes back to observations with `decode`.

    `identified` says which codes passed the identifiability checks, and `checks` gives the
    evidence. `latent_dim` and `degree` are the sizes that the data show.
    """

    autoencoder: Autoencoder
    training: Training
    columns: Columns
    width: int  # how many codes were asked for; those past `latent_dim` are spare
    centre: Array  # of the autoencoder's own code
    whitening: Array
    seen: list[ConditionCodes]  # the whitened codes of the baseline, then of each condition
    first_checks: list[Check]  # on the rows and on stage 1
    axes: Axes
    # The baseline's codes from the networks that trained on half of the rows, if there are any.
    half_codes: list[Array] = field(default_factory=list)

    @classmethod
    def unaligned(
        cls,
        autoencoder: Autoencoder,
        training: Training,
        columns: Columns,
        width: int,
        centre: Array,
        whitening: Array,
        seen: list[ConditionCodes],
        checks: list[Check],
    ) -> LatentModel:
        """A model whose codes are still an unknown affine function of the latents."""
        axes = Axes.unidentified(np.eye(training.dim), [])
        return cls(autoencoder, training, columns, width, centre, whitening, seen, checks, axes)

    @property
    def latent_dim(self) -> int:
        """How many latents the data show."""
        return self.training.dim

    @property
    def names(self) -> list[str]:
        """What tables and equations call the codes."""
        return [f"z{code + 1}" for code in range(self.width)]

    @property
    def degree(self) -> int | None:
        """The lowest degree of a polynomial decoder that fits, or None for a neural decoder."""
        return self.training.degree

    @property
    def targets(self) -> dict[str, tuple[int, ...]]:
        """For each condition that was traced to single latents, the numbers of their codes."""
        return self.axes.targets

    @property
    def used_columns(self) -> int:
        """How many columns the fit rests on: those that vary and were not left out."""
        return int(np.count_nonzero(self.autoencoder.gain))

    @property
    def converged(self) -> bool:
        """Whether held-out rows are reconstructed as well as their noise allows."""
        return self.training.converged

    @property
    def identified(self) -> Array:
        """For each code, whether the checks show that it is one latent."""
        return self._padded(self.axes.identified & (self.converged and not self.training.slack))

    @property
    def pinned(self) -> Array:
        """For each code, whether do-interventions hold it constant and tell it from the others."""
        return self._padded(self.axes.pinned)

    @property
    def spare(self) -> Array:
        """For each code, whether the data have no latent for it. It is then always 0."""
        return np.arange(self.width) >= self.latent_dim

    @property
    def blocks(self) -> list[list[int]]:
        """Groups of codes that together are as many latents, but are still mixed."""
        return self.axes.blocks

    @property
    def checks(self) -> pd.DataFrame:
        """A row for each assumption that was tested: `check`, `held` and `evidence`."""
        return as_table(self.check_list)

    @property
    def check_list(self) -> list[Check]:
        return self.first_checks + self.axes.checks

    @property
    def unmixing(self) -> Array:
        """One row per code, applied to the whitened code."""
        unmixing = np.eye(self.width)
        unmixing[: self.latent_dim, : self.latent_dim] = self.axes.unmixing
        return unmixing

    @property
    def preview(self) -> dict[str, Array]:
        """A few of the codes of each data set that it learned from."""
        unmixing = self.axes.unmixing
        return {rows.name: subsample(rows.codes, PREVIEW_ROWS) @ unmixing.T for rows in self.seen}

    @one_thread()
    def whitened_code(self, x: ArrayLike) -> Array:
        """The code before alignment: uncorrelated, with mean 0 and variance 1."""
        codes = self.autoencoder.encode(self.columns.read(x, "x"))
        return self._padded((codes - self.centre) @ self.whitening)

    @overload
    def encode(self, x: Dataset) -> Dataset: ...
    @overload
    def encode(self, x: ArrayLike) -> Array: ...
    @one_thread()
    def encode(self, x: Dataset | ArrayLike) -> Dataset | Array:
        """Find the codes of some observations.

        Args:
            x: Observations of shape `(rows, columns)`, with no missing cells, or a Dataset.

        Returns:
            Codes of shape `(rows, codes)`. On the training rows they have mean 0 and variance 1.
            A Dataset gives a Dataset with the same conditions and rows, and the columns `z1`,
            `z2`, ... There, a row with a missing cell has missing codes.
        """
        if isinstance(x, Dataset):
            conditions = {name: self._code_frame(rows) for name, rows in x.conditions.items()}
            return Dataset(self._code_frame(x.baseline), conditions, baseline_name=x.baseline_name)
        return np.asarray(self.whitened_code(x) @ self.unmixing.T)

    def _code_frame(self, frame: pd.DataFrame) -> pd.DataFrame:
        rows = with_gaps(self.columns.ordered(frame, "x"), "x")
        codes = np.full((len(rows), self.width), np.nan)
        if (complete := np.isfinite(rows).all(axis=1)).any():
            codes[complete] = self.encode(rows[complete])
        return pd.DataFrame(codes, frame.index, self.names)

    @one_thread()
    def decode(self, z: ArrayLike) -> Array:
        """Reconstruct observations from codes.

        Args:
            z: Codes of shape `(rows, codes)`, as `encode` gives them. Those of a DataFrame are
                matched by their names, `z1`, `z2`, ...

        Returns:
            Observations of shape `(rows, columns)`.
        """
        mixing = np.linalg.pinv(self.whitening @ self.axes.unmixing.T)
        if isinstance(z, pd.DataFrame) and set(z.columns) == set(self.names):
            z = select(z, pd.Index(self.names), "z")
        codes = table(z, "z", columns=self.width)[:, : self.latent_dim]
        return self.autoencoder.decode(codes @ mixing + self.centre)

    def loadings(self, x: ArrayLike) -> pd.DataFrame:
        """Find which columns belong to each code.

        Args:
            x: The baseline's observations, of shape `(rows, columns)`, with no missing cells.

        Returns:
            A row for each column of `x`, and the columns `z1`, `z2`, ... for the codes. A cell is
            the change in that column when that code alone rises by one standard deviation. It is
            in the column's standard deviations, and averaged over the rows of `x`.
        """
        rows = self.columns.read(x, "x")
        return loadings_of(self.encode, self.decode, rows, self.columns.labels)

    def _padded(self, values: Array) -> Array:
        spare = np.zeros((*values.shape[:-1], self.width - self.latent_dim), values.dtype)
        return np.concatenate([values, spare], axis=-1)

    def __repr__(self) -> str:
        failed = sum(not check.held for check in self.check_list)
        decoder = f"at degree {self.degree}" if self.degree else "by a neural network"
        return (
            f"<LatentModel: {self.columns.count:,} columns → {self.latent_dim} latents "
            f"{decoder}, {self.identified.sum()} identified; {failed} of "
            f"{len(self.check_list)} .checks failed>"
        )
