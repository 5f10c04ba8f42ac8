"""Scores that compare what was learned with the truth."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.optimize import linear_sum_assignment

from crl_core.data.arrays import Array, ranks, standardise, table
from crl_core.polynomials import Polynomial, factors

MAX_COLUMNS = 5_000
RECOVERED = 0.99  # the correlation from which a latent counts as recovered
MIN_RANK_CORRELATION = 0.97  # what the checks on a neural autoencoder's code look for
AFFINE = 0.98  # the R² from which a code counts as an affine image


def correlations(z_hat: Array, z: Array) -> Array:
    """`(codes, latents)` absolute Pearson correlations. A constant column correlates 0."""
    return abs(_signed_correlations(z_hat, z))


def _signed_correlations(z_hat: Array, z: Array) -> Array:
    return np.asarray(standardise(z_hat)[0].T @ standardise(z)[0] / len(z)).clip(-1.0, 1.0)


def matching(correlation: Array) -> Array:
    """For each latent, the code that the best one-to-one matching gives it."""
    return linear_sum_assignment(correlation.T, maximize=True)[1]


def mcc(z_hat: ArrayLike, z: ArrayLike, *, rank: bool = False) -> float:
    """The mean correlation coefficient (MCC) between learned codes and true latents.

    Each latent is matched with one code, so that the absolute Pearson correlations are as large
    as possible. The order, sign and scale of the codes therefore do not matter. Spare codes are
    ignored, and a latent that is left without a code counts as 0.

    Args:
        z_hat: The codes, of shape `(rows, codes)`.
        z: The true latents of the same rows, of shape `(rows, latents)`.
        rank: Correlate the ranks of the values (Spearman's correlation). A code then scores in
            full if it only rises, or only falls, with its latent. Ties get their mean rank.

    Returns:
        100 times the mean of the matched correlations. 100 is perfect.

    Example:
        >>> import crl_core as crl
        >>> z = np.array([[0.0, 1.0], [1.0, 0.0], [2.0, 5.0]])
        >>> round(crl.mcc(-3 * z[:, ::-1] + 7, z), 6)
        100.0
        >>> round(crl.mcc(np.exp(z), z, rank=True), 6)
        100.0
    """
    codes, latents = _checked(z_hat, z, rank)
    correlation = correlations(codes, latents)
    pairs = linear_sum_assignment(correlation, maximize=True)
    return float(100 * correlation[pairs].sum() / latents.shape[1])


def match(z_hat: ArrayLike, z: ArrayLike, *, rank: bool = False) -> pd.DataFrame:
    """Which code goes with which latent, in the matching that `mcc` scores.

    Args:
        z_hat: The codes, of shape `(rows, codes)`.
        z: The true latents of the same rows, of shape `(rows, latents)`.
        rank: Correlate the ranks of the values (Spearman's correlation). A code then scores in
            full if it only rises, or only falls, with its latent. Ties get their mean rank.

    Returns:
        A DataFrame with a row for each latent: `latent`, `code`, the absolute `correlation` and
        its `sign`. The columns of a DataFrame go by their names, and others by their positions.

    Example:
        >>> import crl_core as crl
        >>> z = np.array([[0.0, 1.0], [1.0, 0.0], [2.0, 5.0]])
        >>> crl.match(-z[:, ::-1], z).round(6).to_dict("list")
        {'latent': [0, 1], 'code': [1, 0], 'correlation': [1.0, 1.0], 'sign': [-1, -1]}
    """
    codes, latents = _checked(z_hat, z, rank)
    signed = _signed_correlations(codes, latents)
    code, latent = linear_sum_assignment(abs(signed), maximize=True)
    code_names, latent_names = (
        given.columns if isinstance(given, pd.DataFrame) else pd.RangeIndex(array.shape[1])
        for given, array in ((z_hat, codes), (z, latents))
    )
    its_code, correlation = np.full(latents.shape[1], None), np.zeros(latents.shape[1])
    its_code[latent], correlation[latent] = code_names[code].tolist(), signed[code, latent]
    return pd.DataFrame(
        {
            "latent": latent_names,
            "code": pd.Series(its_code).convert_dtypes(),
            "correlation": abs(correlation),
            "sign": np.sign(correlation).astype(int),
        }
    )


def _checked(z_hat: ArrayLike, z: ArrayLike, rank: bool) -> tuple[Array, Array]:
    codes, latents = table(z_hat, "z_hat", min_rows=2), table(z, "z", min_rows=2)
    for name, array in (("z_hat", codes), ("z", latents)):
        # On so few rows, some column would match by chance alone.
        if array.shape[1] > len(array):
            raise ValueError(
                f"{name} has shape {array.shape}, with more columns than rows. Is it transposed? "
                "Rows are samples."
            )
        if not 1 <= array.shape[1] <= MAX_COLUMNS:
            raise ValueError(f"{name} must have 1 to {MAX_COLUMNS:,} columns, not {array.shape[1]}")
    if len(codes) != len(latents):
        raise ValueError(f"z_hat has {len(codes)} rows but z has {len(latents)}")
    return (ranks(codes), ranks(latents)) if rank else (codes, latents)


def affine_r2(z_hat: Array, z: Array) -> float:
    """Mean R² of the latents on an affine map of the codes, fitted and scored on two halves."""
    codes, latents, half = standardise(z_hat)[0], standardise(z)[0], len(z) // 2
    predicted = Polynomial.fit(codes[:half], latents[:half], 1)(codes[half:])
    spread = np.maximum(latents[half:].var(axis=0), 1e-300)  # a constant has nothing to explain
    unexplained = ((predicted - latents[half:]) ** 2).mean(axis=0) / spread
    return float(1 - unexplained.mean())


def nonlinear_size(z_hat: Array, z: Array) -> float:
    """Fits the codes as a cubic of the latents, and compares its nonlinear and linear weights."""
    weights = Polynomial.fit(z - z.mean(axis=0), standardise(z_hat)[0], 3).weights
    degrees = (factors(z.shape[1], 3) > 0).sum(axis=1)
    return float(np.linalg.norm(weights[degrees > 1]) / np.linalg.norm(weights[degrees == 1]))


def mixing_shares(z_hat: Array, z: Array) -> Array:
    """How much of each code comes from each latent: A² in ẑ = Az + c, with rows that sum to 1."""
    squares = Polynomial.fit(standardise(z)[0], z_hat, 1).weights[1:].T ** 2
    return np.asarray(squares / np.maximum(squares.sum(axis=1, keepdims=True), 1e-300))


def block_overlap(shares: Array, partners: int) -> float:
    """The most that code 0 has in common with any of the next `partners` codes: 0 to 1."""
    return float(np.minimum(shares[0], shares[1 : partners + 1]).sum(axis=1).max(initial=0.0))


def shd(learned: Array, true: Array) -> int:
    """Structural Hamming distance: the pairs of variables whose connection is wrong."""
    wrong = learned != true
    return int(np.triu(wrong | wrong.T).sum())
