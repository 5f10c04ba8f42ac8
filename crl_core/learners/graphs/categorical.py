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
from crl_core.learners.graphs.modules import Scores, either, parent_masks

MAX_CATEGORIES = 100
PSEUDOCOUNT = 0.7


class _Counts:
    """How often each combination of a set of variables occurs, in training and in each episode."""

    def __init__(self, combination: Array, training_rows: int, episode: Array) -> None:
        size = int(combination.max()) + 1
        self.trained = np.bincount(combination[:training_rows], minlength=size)
        keys, self.seen = np.unique(
            episode * size + combination[training_rows:], return_counts=True
        )
        self.episode, self.before = keys // size, self.trained[keys % size]
        self.most = self.trained.max() + self.seen.max()

    def rises(self, prior: float) -> Array:
        """Σ rise: in training, in each episode after training, then in each episode afresh."""
        rise = gammaln(prior + np.arange(self.most + 1)) - gammaln(prior)
        unchanged = np.bincount(self.episode, rise[self.before + self.seen] - rise[self.before])
        fresh = np.bincount(self.episode, rise[self.seen])
        return np.hstack([rise[self.trained].sum(), unchanged, fresh])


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


def categorical_scores(data: Episodes) -> Scores:
    """Labels may be any integers."""
    labels = np.concatenate([data.train, data.rows])
    columns = [np.unique(column, return_inverse=True)[1] for column in labels.T]
    sizes = [int(column.max()) + 1 for column in columns]
    if max(sizes) > MAX_CATEGORIES:
        raise ValueError(
            f"column {data.columns.labels[np.argmax(sizes)]} has {max(sizes):,} categories; the "
            f"limit is {MAX_CATEGORIES}. If it is a measurement, pass the data as floats"
        )
    nodes, count = len(columns), len(data.lengths)
    episode = np.repeat(np.arange(count), data.lengths)

    totals = np.zeros((nodes, 2**nodes, 1 + 2 * count))  # (child, its parents, rises)
    for mask, combination in _every_set(columns, sizes, 0, np.zeros(len(labels), int)):
        rises = cache(_Counts(combination, len(data.train), episode).rises)
        for node in range(nodes):
            if mask >> node & 1:  # these are the cells of its table, given the other members
                totals[node, mask ^ 1 << node] += rises(PSEUDOCOUNT)
            else:  # these are the rows of its table, given all the members
                totals[node, mask] -= rises(PSEUDOCOUNT * sizes[node])

    by_set = totals[np.arange(nodes)[:, None], parent_masks(nodes)].transpose(2, 0, 1)
    training, unchanged, fresh = np.split(by_set, [1, 1 + count])
    return Scores(training[0], either(unchanged, fresh, nodes))


def binned_scores(data: Episodes, bins: int = 10) -> Scores:
    """Histogram modules for continuous variables. They fit both directions equally well."""
    edges = np.quantile(data.train, np.linspace(0, 1, bins + 1)[1:-1], axis=0)

    def binned(rows: Array) -> Array:
        return np.column_stack([*map(np.searchsorted, edges.T, rows.T)])

    return categorical_scores(data.transformed(binned))
