"""Two baselines that ignore the interventions: scikit-learn's PCA and FastICA."""

import warnings
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike
lazy from sklearn.decomposition import PCA, FastICA
lazy from sklearn.exceptions import ConvergenceWarning

from crl_core.data.arrays import Array, random_stream, standardise, subsample, whole_number
from crl_core.data.column_matching import Columns
from crl_core.data.dataset import Dataset, unpack
from crl_core.learners.latents.model import PREVIEW_ROWS
from crl_core.threads import one_thread

ROUNDING = 1e-13  # a component with a smaller share of the variance does not really vary


@dataclass(frozen=True, repr=False)
class LinearModel:
    """A linear encoder, learned by PCA or FastICA from the observational data.

    Attributes:
        columns: the columns that it was trained on.
        mean: each column's mean, which `encode` subtracts.
        weights: the `(columns, codes)` matrix that `encode` multiplies by.
        converged: False if FastICA ran out of iterations.
        preview: the codes of a few observational rows, for plots.
    """

    columns: Columns
    mean: Array
    weights: Array
    converged: bool
    preview: dict[str, Array]

    @one_thread()
    def encode(self, x: ArrayLike) -> Array:
        """Map observations to codes.

        Args:
            x: `(rows, columns)` observations, with the columns that it was trained on.

        Returns:
            The `(rows, codes)` array of codes.
        """
        return np.asarray((self.columns.read(x, "x") - self.mean) @ self.weights)

    def __repr__(self) -> str:
        columns, codes = self.weights.shape
        state = "" if self.converged else ", not converged"
        return f"<LinearModel: {columns:,} columns → {codes} codes{state}>"


def _fit_pca(x: Dataset | ArrayLike, dim: int, state: int) -> tuple[LinearModel, Array]:
    """The PCA model, and the whitened codes of its training rows."""
    columns, rows, *_ = unpack(x.baseline if isinstance(x, Dataset) else x, gaps=True)
    scores, mean, gain = standardise(rows)
    dim = whole_number(dim, "latent_dim", 1, min(columns.count, len(rows) - 1))
    rank = 0
    if gain.any():
        pca = PCA(dim, random_state=state).fit(scores)
        rank = int((pca.explained_variance_ratio_ > ROUNDING).sum())
    if rank < dim:
        raise ValueError(f"x varies in only {rank} directions, fewer than latent_dim = {dim}")
    axes = pca.components_.T / np.sqrt(pca.explained_variance_)
    codes = scores @ axes
    preview = {"baseline": subsample(codes, PREVIEW_ROWS)}
    return LinearModel(columns, mean, gain[:, None] * axes, True, preview), codes


def _random_state(seed: int) -> int:
    return int(random_stream(seed).integers(2**32))


@one_thread()
def learn_pca(x: Dataset | ArrayLike, *, latent_dim: int, seed: int = 0) -> LinearModel:
    """The principal components of the standardised columns."""
    return _fit_pca(x, latent_dim, _random_state(seed))[0]


@one_thread()
def learn_ica(x: Dataset | ArrayLike, *, latent_dim: int, seed: int = 0) -> LinearModel:
    """The principal components, rotated to be as independent as possible."""
    model, codes = _fit_pca(x, latent_dim, _random_state(seed))
    ica = FastICA(whiten=False, random_state=_random_state(seed))
    # Gaussian latents leave it nothing to converge to. The model says so, in place of a warning.
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        rotation = ica.fit(codes).components_.T
    return replace(
        model,
        weights=model.weights @ rotation,
        converged=ica.n_iter_ < ica.max_iter,
        preview={name: rows @ rotation for name, rows in model.preview.items()},
    )
