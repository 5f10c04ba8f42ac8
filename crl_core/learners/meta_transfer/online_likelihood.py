"""The likelihood of an episode under modules that adapt to it, row by row.

What these modules share. They adapt by Bayesian updating.

In each episode a module is either unchanged, and goes on from its training, or has changed, and
starts afresh. One that always had to start afresh would pay for every parameter in every episode.

Predicting rows one at a time, with a prior of α in each cell, earns the log-likelihood

    Σ_cells rise(α, n_cell) − Σ_rows rise(Kα, n_row),   rise(α, n) = log Γ(α + n) − log Γ(α),

where a row of the table is one combination of the parents, and a cell adds one of the child's K
values. Both sums count the combinations of a set of variables, so each set is counted only once.

Modules for measurements: Bayesian linear regressions with Gaussian noise.

Such a module sees its rows only through their Gram matrix, and the Gram matrix of training rows
followed by an episode is the sum of the two.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache

import numpy as np
from scipy.special import gammaln

from crl_core.data.arrays import Array, standardise
from crl_core.learners.graphs.episodes import Episodes
from crl_core.learners.graphs.node_sets import parent_masks, parent_sets

PSEUDOCOUNT = 0.7

RIDGE = 0.1  # the prior on standardised regressions, worth a tenth of a row


@dataclass(frozen=True)
class Scores:
    """Log-likelihoods of every node under each parent set, in the order of `parent_sets`."""

    episodes: Array  # (episodes, nodes, sets)

    @property
    def pair(self) -> Array:
        """For two nodes, `(episodes, 2)`: the model 0 → 1, then the model 1 → 0."""
        return np.asarray(self.episodes[:, :, 0] + self.episodes[:, ::-1, 1])


def either(unchanged: Array, fresh: Array, nodes: int) -> Array:
    """log[(1 − 1/M) L_unchanged + L_fresh / M]: one of the M modules changes in an episode."""
    return np.asarray(np.logaddexp(unchanged + np.log(1 - 1 / nodes), fresh - np.log(nodes)))


class _Counts:
    """How often each combination of a set of variables occurs, in training and in each episode."""

    def __init__(self, combination: Array, data: Episodes) -> None:
        size, first = int(combination.max()) + 1, data.lengths[0]
        trained, self.count = np.bincount(combination[:first], minlength=size), len(data.lengths)
        keys, self.seen = np.unique((data.part * size + combination)[first:], return_counts=True)
        self.episode, self.before = keys // size, trained[keys % size]
        self.most = trained.max() + self.seen.max()

    def rises(self, prior: float) -> Array:
        """Σ rise in each episode: after training, and afresh."""
        rise = gammaln(prior + np.arange(self.most + 1)) - gammaln(prior)
        both = rise[self.before + self.seen] - rise[self.before], rise[self.seen]
        return np.array([np.bincount(self.episode, each, self.count)[1:] for each in both])


def _every_set(
    columns: list[Array], sizes: list[int], mask: int, combination: Array
) -> Iterator[tuple[int, Array]]:
    """This set and all that add later variables to it, each with every row's combination."""
    yield mask, combination
    for node in range(mask.bit_length(), len(columns)):
        finer = combination * sizes[node] + columns[node]
        if finer.max() > len(finer):  # renumber, since most combinations never occur
            finer = np.unique(finer, return_inverse=True)[1]
        yield from _every_set(columns, sizes, mask | 1 << node, finer)


def binned_scores(data: Episodes, bins: int = 10) -> Scores:
    """A measurement gets a histogram module, which fits both directions equally well."""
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

    unchanged, fresh = totals[np.arange(nodes)[:, None], parent_masks(nodes)].transpose(2, 3, 0, 1)
    return Scores(either(unchanged, fresh, nodes))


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
