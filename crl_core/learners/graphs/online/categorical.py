"""Modules for categories: probability tables with a Dirichlet prior.

Predicting rows one at a time, with a prior of α in each cell, earns the log-likelihood

    Σ_cells rise(α, n_cell) − Σ_rows rise(Kα, n_row),   rise(α, n) = log Γ(α + n) − log Γ(α),

where a row of the table is one combination of the parents, and a cell adds one of the child's K
values. Both sums count the combinations of a set of variables, so each set is counted only once.
"""

from collections.abc import Iterator
from functools import cache

import numpy as np
from scipy.special import gammaln

from crl_core.data.arrays import Array
from crl_core.learners.graphs.episodes import Episodes
from crl_core.learners.graphs.online.scores import Scores, either
from crl_core.learners.graphs.sets import parent_masks

PSEUDOCOUNT = 0.7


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
