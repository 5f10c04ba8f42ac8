"""Modules for measurements: Bayesian linear regressions with Gaussian noise.

Such a module sees its rows only through their Gram matrix, and the Gram matrix of training rows
followed by an episode is the sum of the two.
"""

import numpy as np
from scipy.special import gammaln

from crl_core.data.arrays import Array, standardise
from crl_core.learners.graphs.episodes import Episodes
from crl_core.learners.graphs.modules import Scores, either, parent_sets

RIDGE = 0.1  # the prior on standardised regressions, worth a tenth of a row


def _evidence(gram: Array, rows: Array | int) -> Array:
    """The log-likelihood, up to a constant, of regressing the last column on the others:

        log Γ(ν/2) − ν/2 log(π × residual sum of squares) − ½ log det(features' Gram)

    with ν = rows + 1. The Cholesky factor's diagonal gives both, and the residual comes last.
    """
    factor = np.linalg.cholesky(gram + RIDGE * np.eye(gram.shape[-1]))
    logs = np.log(np.diagonal(factor, axis1=-2, axis2=-1))
    freedom = rows + 1
    fit = gammaln(freedom / 2) - freedom * (logs[..., -1] + np.log(np.pi) / 2)
    return np.asarray(fit - logs[..., :-1].sum(axis=-1))


def regression_scores(trained: Array, rows: int, grams: Array, lengths: Array, nodes: int) -> Array:
    """One module, from Gram matrices of [features, target]: training, then each episode."""
    training, unchanged, fresh = fates(trained, rows, grams, lengths)
    return np.hstack([training, either(unchanged, fresh, nodes)])


def fates(trained: Array, rows: int, grams: Array, lengths: Array) -> tuple[Array, Array, Array]:
    """Its log-likelihood in training, and in each episode if it is unchanged or starts afresh."""
    untrained, training = _evidence(0 * trained, 0), _evidence(trained, rows)
    unchanged = _evidence(trained + grams, rows + lengths) - training
    fresh = _evidence(grams, lengths) - untrained
    return training - untrained, unchanged, fresh


def gaussian_scores(data: Episodes) -> Scores:
    """Linear modules on standardised columns."""
    nodes = constant = data.columns.count  # the constant is one more column, after the others
    _, mean, gain = standardise(data.train)

    def gram(rows: Array) -> Array:
        padded = np.insert((rows - mean) * gain, constant, 1, axis=2)
        return np.asarray(padded.mT @ padded)

    trained, grams = data.totals(gram)

    def module(node: int, parents: Array) -> Array:
        used = np.r_[constant, np.flatnonzero(parents), node]
        block = (..., used[:, None], used)
        return regression_scores(trained[block], len(data.train), grams[block], data.lengths, nodes)

    sets = parent_sets(nodes)
    every = np.array([[module(node, parents) for parents in sets[node]] for node in range(nodes)])
    return Scores(every[..., 0], every[..., 1:].transpose(2, 0, 1))
