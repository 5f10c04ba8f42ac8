"""The online likelihood of an episode: each row is predicted, and then learned from.

A module is a model of P(variable | parents). These modules learn by Bayesian updating, so their
online likelihood is their marginal likelihood, which has a closed form.

In each episode a module is either unchanged, and continues from its training, or has changed, and
starts from its prior. If it always started from its prior, it would pay for every parameter in
every episode.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

import numpy as np
from scipy.special import gammaln

from crl_core.data.arrays import Array, standardise
from crl_core.learners.graphs.episodes import Episodes
from crl_core.learners.graphs.node_sets import parent_masks, parent_sets

PSEUDOCOUNT = 0.7  # α, the prior count in each cell. Below 1, it expects uneven probabilities.
RIDGE = 0.1  # the prior on standardised regressions, worth a tenth of a row


@dataclass(frozen=True)
class Scores:
    """Log-likelihoods of every node under each parent set, in the order of `parent_sets`."""

    episodes: Array  # (episodes, nodes, sets)

    @property
    def pair(self) -> Array:
        """For two nodes, `(episodes, 2)`: the model 0 → 1, then the model 1 → 0."""
        return np.asarray(self.episodes[:, :, 0] + self.episodes[:, ::-1, 1])


class Likelihoods(NamedTuple):
    """The log-likelihoods of a module."""

    training: Array
    unchanged: Array  # of each episode, if the module continues from its training
    changed: Array  # of each episode, if the module starts from its prior


def change_mixture(unchanged: Array, changed: Array, nodes: int) -> Array:
    """log[(1 − 1/M) L_unchanged + L_changed / M]: one of the M modules changes in an episode."""
    return np.asarray(np.logaddexp(unchanged + np.log(1 - 1 / nodes), changed - np.log(nodes)))


class _Counts:
    """How often each combination of a set of variables occurs, in training and in each episode."""

    def __init__(self, combination: Array, data: Episodes) -> None:
        size, first = int(combination.max()) + 1, data.lengths[0]
        trained, self.count = np.bincount(combination[:first], minlength=size), len(data.lengths)
        keys, self.seen = np.unique((data.part * size + combination)[first:], return_counts=True)
        self.episode, self.before = keys // size, trained[keys % size]
        self.most = trained.max() + self.seen.max()

    def rises(self, prior: float) -> Array:
        """Σ rise in each episode: continuing from training, and starting from the prior."""
        rise = gammaln(prior + np.arange(self.most + 1)) - gammaln(prior)
        both = rise[self.before + self.seen] - rise[self.before], rise[self.seen]
        return np.array([np.bincount(self.episode, each, self.count)[1:] for each in both])


def _every_set(
    columns: list[Array], sizes: list[int], mask: int, combination: Array
) -> Iterator[tuple[int, Array]]:
    """Yield this set and its extensions by later variables, each with every row's combination."""
    yield mask, combination
    for node in range(mask.bit_length(), len(columns)):
        finer = combination * sizes[node] + columns[node]
        if finer.max() > len(finer):  # renumber, since most combinations never occur
            finer = np.unique(finer, return_inverse=True)[1]
        yield from _every_set(columns, sizes, mask | 1 << node, finer)


def binned_scores(data: Episodes, bins: int = 10) -> Scores:
    """Scores from probability tables. Measurements are binned, which favours neither direction.

    With a prior count of α in each cell, and K values of the child, the log-likelihood is

        Σ_cells rise(α, n_cell) − Σ_rows rise(Kα, n_row),   rise(α, n) = log Γ(α + n) − log Γ(α).

    A row of the table is one combination of the parents, and a cell adds a value of the child.
    Both sums run over the combinations of a set of variables, so each set is counted only once.
    """
    cuts = np.linspace(0, 1, bins + 1)[1:-1]
    columns = [
        column.astype(int) if levels else np.searchsorted(np.quantile(train, cuts), column)
        for column, train, levels in zip(data.values, data.train.T, data.levels, strict=True)
    ]
    sizes, nodes = [levels or bins for levels in data.levels], len(columns)

    totals = np.zeros((nodes, 2**nodes, 2, len(data.lengths) - 1))  # by child and its parents
    for mask, combination in _every_set(columns, sizes, 0, 0 * data.part):
        rises = cache(_Counts(combination, data).rises)
        for node in range(nodes):
            if mask >> node & 1:  # these are the cells of its table, given the other members
                totals[node, mask ^ 1 << node] += rises(PSEUDOCOUNT)
            else:  # these are the rows of its table, given all the members
                totals[node, mask] -= rises(PSEUDOCOUNT * sizes[node])

    unchanged, changed = totals[np.arange(nodes)[:, None], parent_masks(nodes)].transpose(
        2, 3, 0, 1
    )
    return Scores(change_mixture(unchanged, changed, nodes))


def _log_evidence(gram: Array) -> Array:
    """The log-likelihood, up to a constant, of regressing the last column on the others:

        log Γ(ν/2) − ν/2 log(π × residual sum of squares) − ½ log det(features' Gram)

    with ν = rows + 1. The Cholesky factor's diagonal gives both, and the residual comes last.
    """
    factor = np.linalg.cholesky(gram + RIDGE * np.eye(gram.shape[-1]))
    logs = np.log(np.diagonal(factor, axis1=-2, axis2=-1))
    freedom = gram[..., 0, 0] + 1
    fit = gammaln(freedom / 2) - freedom * (logs[..., -1] + np.log(np.pi) / 2)
    return np.asarray(fit - logs[..., :-1].sum(axis=-1))


def regression_likelihoods(grams: Array) -> Likelihoods:
    """A Bayesian linear regression's log-likelihoods, from Gram matrices of [1, features, target].

    `grams` holds the matrix of the training rows, and then each episode's. The matrix of two sets
    of rows together is the sum of theirs.
    """
    trained, grams = grams[0], grams[1:]
    untrained, training = _log_evidence(0 * trained), _log_evidence(trained)
    unchanged = _log_evidence(trained + grams) - training
    return Likelihoods(training - untrained, unchanged, _log_evidence(grams) - untrained)


def gaussian_scores(data: Episodes) -> Scores:
    """Scores from Bayesian linear regressions on the standardised columns."""
    nodes = constant = len(data.levels)  # the constant is one more column, after the others
    _, mean, gain = standardise(data.train)

    def gram(rows: Array) -> Array:
        padded = np.insert((rows - mean) * gain, constant, 1, axis=2)
        return np.asarray(padded.mT @ padded)

    grams = data.totals(gram)

    def module(node: int, parents: Array) -> Array:
        used = np.r_[constant, np.flatnonzero(parents), node]
        _, unchanged, changed = regression_likelihoods(grams[:, used[:, None], used])
        return change_mixture(unchanged, changed, nodes)

    sets = parent_sets(nodes)
    every = np.array([[module(node, parents) for parents in sets[node]] for node in range(nodes)])
    return Scores(every.transpose(2, 0, 1))
