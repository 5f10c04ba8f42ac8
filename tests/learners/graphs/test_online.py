"""Each module's score against predicting one row at a time, or against a closed form."""

from collections import Counter

import numpy as np
import pytest
from scipy.stats import multivariate_t

from crl_core.learners.graphs import episodes as episodes_module
from crl_core.learners.graphs.inputs import read
from crl_core.learners.graphs.node_sets import parent_sets
from crl_core.learners.meta_transfer.online_likelihood import (
    PSEUDOCOUNT,
    RIDGE,
    binned_scores,
    gaussian_scores,
)


def predict_in_turn(known, rows, node, parents, categories):
    cells, totals, log_likelihood = Counter(), Counter(), 0.0
    for index, row in enumerate([*known, *rows]):
        given = tuple(row[parents])
        if index >= len(known):
            log_likelihood += np.log(
                (cells[given, row[node]] + PSEUDOCOUNT) / (totals[given] + categories * PSEUDOCOUNT)
            )
        cells[given, row[node]] += 1
        totals[given] += 1
    return log_likelihood


def student_t(known, rows, node, parents, _):
    def joint(data):
        features = np.column_stack([np.ones(len(data)), data[:, parents]])
        shape = RIDGE * np.eye(len(data)) + features @ features.T
        return (
            multivariate_t(np.zeros(len(data)), shape, df=1).logpdf(data[:, node])
            if len(data)
            else 0
        )

    return joint(np.vstack([known, rows])) - joint(known)


@pytest.mark.parametrize("categorical", [True, False])
def test_scores_are_online_likelihoods(rng, monkeypatch, categorical):
    sizes = (2, 3, 9)
    if categorical:
        train, episodes = rng.integers(sizes, size=(60, 3)), rng.integers(sizes, size=(2, 8, 3))
        score, oracle = binned_scores, predict_in_turn
    else:
        train, episodes = rng.standard_normal((30, 3)), 1 + rng.standard_normal((2, 8, 3))
        train = (train - train.mean(axis=0)) / train.std(axis=0)
        score, oracle = gaussian_scores, student_t
    # Unequal lengths, and pieces shorter than an episode.
    monkeypatch.setattr(episodes_module, "CHUNK_ROWS", 5)
    scores = score(read(train, [episodes[0, :3], episodes[1], episodes[0]]).episodes)
    for node, index in np.ndindex(3, 4):
        module = (node, parent_sets(3)[node, index], sizes[node])
        unchanged, fresh = (oracle(known, episodes[1], *module) for known in (train, train[:0]))
        assert scores.episodes[1, node, index] == pytest.approx(
            np.log(2 / 3 * np.exp(unchanged) + np.exp(fresh) / 3)
        )
