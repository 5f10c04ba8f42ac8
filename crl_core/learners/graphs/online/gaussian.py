"""Modules for measurements: Bayesian linear regressions with Gaussian noise.

Such a module sees its rows only through their Gram matrix, and the Gram matrix of training rows
followed by an episode is the sum of the two.
"""

import numpy as np
from scipy.special import gammaln

from crl_core.data.arrays import Array, standardise
from crl_core.learners.graphs.episodes import Episodes
from crl_core.learners.graphs.online.scores import Scores, either
from crl_core.learners.graphs.sets import parent_sets

RIDGE = 0.1  # the prior on standardised regressions, worth a tenth of a row


def _evidence(gram: Array) -> Array:
    """The log-likelihood, up to a constant, of regressing the last column on the others:

        log Γ(ν/2) − ν/2 log(π × residual sum of squares) − ½ log det(features' Gram)

    with ν = rows + 1. The Cholesky factor's diagonal gives both, and the residual comes last.
    """
    factor = np.linalg.cholesky(gram + RIDGE * np.eye(gram.shape[-1]))
    logs = np.log(np.diagonal(factor, axis1=-2, axis2=-1))
    freedom = gram[..., 0, 0] + 1
    fit = gammaln(freedom / 2) - freedom * (logs[..., -1] + np.log(np.pi) / 2)
    return np.asarray(fit - logs[..., :-1].sum(axis=-1))


def fates(grams: Array) -> tuple[Array, Array, Array]:
    """Its log-likelihood in training, and in each episode if it is unchanged or starts afresh.

    `grams` are of [1, features, target]: the training rows', then each episode's.
    """
    trained, grams = grams[0], grams[1:]
    untrained, training = _evidence(0 * trained), _evidence(trained)
    return training - untrained, _evidence(trained + grams) - training, _evidence(grams) - untrained


def gaussian_scores(data: Episodes) -> Scores:
    """Linear modules on standardised columns."""
    nodes = constant = len(data.levels)  # the constant is one more column, after the others
    _, mean, gain = standardise(data.train)

    def gram(rows: Array) -> Array:
        padded = np.insert((rows - mean) * gain, constant, 1, axis=2)
        return np.asarray(padded.mT @ padded)

    grams = data.totals(gram)

    def module(node: int, parents: Array) -> Array:
        used = np.r_[constant, np.flatnonzero(parents), node]
        return either(*fates(grams[:, used[:, None], used])[1:], nodes)

    sets = parent_sets(nodes)
    every = np.array([[module(node, parents) for parents in sets[node]] for node in range(nodes)])
    return Scores(every.transpose(2, 0, 1))
