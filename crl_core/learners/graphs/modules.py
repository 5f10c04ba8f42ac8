"""Online log-likelihoods of modules P(variable | parents) that adapt by Bayesian updating.

In each episode a module is either unchanged, and goes on from its training, or has changed, and
starts afresh. One that always had to start afresh would pay for every parameter in every episode.
"""

from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import gammaln

from crl_core.data.arrays import Array, numeric, standardise, table

MIN_TRAINING_ROWS = 20
MAX_CATEGORIES = 100
PSEUDOCOUNT = 0.7
RIDGE = 0.1  # the prior on standardised regressions, worth a tenth of a row


@dataclass(frozen=True)
class Scores:
    """Log-likelihoods of every node under each parent set, in the order of `parent_sets`."""

    training: Array  # (nodes, sets)
    episodes: Array  # (episodes, nodes, sets)

    @property
    def pair(self) -> Array:
        """For two nodes, `(episodes, 2)`: the model 0 → 1, then the model 1 → 0."""
        return np.asarray(self.episodes[:, :, 0] + self.episodes[:, ::-1, 1])


@cache
def parent_sets(nodes: int) -> Array:
    """`(nodes, sets, nodes)` booleans: every set of parents that each node could have."""
    bits = np.arange(2 ** (nodes - 1))[:, None] >> np.arange(nodes - 1) & 1
    return np.stack([np.insert(bits, node, 0, axis=1) for node in range(nodes)]).astype(bool)


def checked(train: ArrayLike, episodes: ArrayLike) -> tuple[Array, Array]:
    train = table(train, "train", min_rows=MIN_TRAINING_ROWS)
    episodes = numeric(episodes, "episodes", ("episodes", "rows", "columns"))
    if episodes.shape[2] != train.shape[1]:
        raise ValueError(f"episodes has {episodes.shape[2]} columns but train has {train.shape[1]}")
    if episodes.shape[0] < 1 or episodes.shape[1] < 2:
        raise ValueError(
            f"episodes has shape {episodes.shape}: too few rows. One episode of 2 rows is the least"
        )
    return train, episodes


def _either(unchanged: Array, fresh: Array, nodes: int) -> Array:
    return np.asarray(np.logaddexp(unchanged + np.log(1 - 1 / nodes), fresh - np.log(nodes)))


def categorical_scores(train: Array, episodes: Array) -> Scores:
    """Dirichlet-categorical tables. Labels may be any integers."""
    nodes, (count, length, _) = train.shape[1], episodes.shape
    labels = np.concatenate([train, episodes.reshape(-1, nodes)])
    columns = [np.unique(column, return_inverse=True)[1] for column in labels.T]
    sizes = [int(column.max()) + 1 for column in columns]
    if max(sizes) > MAX_CATEGORIES:
        raise ValueError(
            f"column {np.argmax(sizes)} has {max(sizes):,} categories; the limit is "
            f"{MAX_CATEGORIES}. If it is a measurement, pass the data as floats"
        )
    episode = np.repeat(np.arange(count), length)

    # A table's likelihood is a sum over its cells, less a sum over its rows, which are the cells
    # of its parents. So each set of variables is counted once: [training, unchanged, fresh].
    totals = np.zeros((nodes, 2**nodes, 1 + 2 * count))

    def visit(members: int, cells: Array, first_free: int) -> None:
        size = int(cells.max()) + 1
        trained = np.bincount(cells[: len(train)], minlength=size)
        keys, seen = np.unique(episode * size + cells[len(train) :], return_counts=True)
        owner, before = keys // size, trained[keys % size]

        @cache
        def evidence(prior: float) -> Array:
            rising = gammaln(prior + np.arange(trained.max() + length + 1)) - gammaln(prior)
            unchanged = np.bincount(owner, rising[before + seen] - rising[before], count)
            fresh = np.bincount(owner, rising[seen], count)
            return np.hstack([rising[trained].sum(), unchanged, fresh])

        for node in range(nodes):
            if members >> node & 1:
                totals[node, members ^ 1 << node] += evidence(PSEUDOCOUNT)
            else:
                totals[node, members] -= evidence(PSEUDOCOUNT * sizes[node])
        for node in range(first_free, nodes):
            finer = cells * sizes[node] + columns[node]
            if size * sizes[node] > len(cells):
                finer = np.unique(finer, return_inverse=True)[1]
            visit(members | 1 << node, finer, node + 1)

    visit(0, np.zeros(len(labels), int), 0)
    masks = parent_sets(nodes) @ 2 ** np.arange(nodes)
    chosen = totals[np.arange(nodes)[:, None], masks].transpose(2, 0, 1)
    return Scores(chosen[0], _either(chosen[1 : 1 + count], chosen[1 + count :], nodes))


def binned_scores(train: Array, episodes: Array, bins: int = 10) -> Scores:
    """Histogram modules for continuous variables. They fit both directions equally well."""
    edges = np.quantile(train, np.linspace(0, 1, bins + 1)[1:-1], axis=0)
    return categorical_scores(
        (train[:, None] > edges).sum(axis=1), (episodes[:, :, None] > edges).sum(axis=2)
    )


def _evidence(gram: Array, rows: int) -> Array:
    """Log marginal likelihood, up to a constant, of regressing the last column on the others."""
    logs = np.log(np.diagonal(np.linalg.cholesky(gram + RIDGE * np.eye(gram.shape[-1])), 0, -2, -1))
    freedom = rows + 1
    fit = gammaln(freedom / 2) - freedom * (logs[..., -1] + np.log(np.pi) / 2)
    return np.asarray(fit - logs[..., :-1].sum(axis=-1))


def regression_scores(trained: Array, rows: int, grams: Array, length: int, nodes: int) -> Array:
    """Gaussian regression, from Gram matrices of [features, target]: training, then episodes."""
    empty = _evidence(0 * trained, 0)
    unchanged = _evidence(trained + grams, rows + length) - _evidence(trained, rows)
    episodes = _either(unchanged, _evidence(grams, length) - empty, nodes)
    return np.hstack([_evidence(trained, rows) - empty, episodes])


def gaussian_scores(train: Array, episodes: Array) -> Scores:
    """Linear-Gaussian modules on standardised columns."""
    nodes, length = train.shape[1], episodes.shape[1]
    scores, mean, gain = standardise(train)
    padded = np.insert(scores, nodes, 1, axis=1)
    rows = np.insert((episodes - mean) * gain, nodes, 1, axis=2)
    trained, grams = padded.T @ padded, rows.mT @ rows

    def module(node: int, parents: Array) -> Array:
        used = np.r_[nodes, np.flatnonzero(parents), node]
        block = (..., used[:, None], used)
        return regression_scores(trained[block], len(train), grams[block], length, nodes)

    sets = parent_sets(nodes)
    every = np.array([[module(node, parents) for parents in sets[node]] for node in range(nodes)])
    return Scores(every[..., 0], every[..., 1:].transpose(2, 0, 1))
