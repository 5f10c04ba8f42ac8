"""Repeated measures: how alike the rows of one subject are, and which of them can be used.

Likeness is the intraclass correlation ρ, from a one-way analysis of variance. With m rows per
subject, a mean varies 1 + (m − 1)ρ times as much as with independent rows. That factor is the
design effect.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import chdtrc, fdtrc

from crl_core.data.arrays import Array, random_stream, standardise
from crl_core.learners.graphs.episodes import Episodes

SIGNIFICANCE = 0.01  # the chance that independent rows are taken for dependent ones
DESIGN_EFFECT = 1.5  # the most that is left. The cost of an arrow or a change has room for it.
CATEGORIES = 5  # the commonest categories stand for a column
MOSTLY = 0.75  # an intervention changes the subjects' differences in some columns, but not in most


class Dependence(NamedTuple):
    """The intraclass correlation of each column, or 0 where chance explains it."""

    within: Array  # between a subject's rows in one condition
    across: Array  # between the rows that have one label in different conditions


def dependence(data: Episodes, subject: Array) -> Dependence:
    cell = per_condition(data, subject)
    once = np.unique(cell, return_index=True)[1]
    found = np.zeros((2, len(data.levels)))
    for node, (column, levels) in enumerate(zip(data.values, data.levels, strict=True)):
        if levels:
            commonest = np.argsort(-np.bincount(data.codes[node]))[:CATEGORIES]
            columns = (column == commonest[:, None]).astype(float)
        else:
            columns = standardise(column[:, None])[0].T
        level = SIGNIFICANCE / (len(data.levels) * len(columns))
        for each in columns:
            means = _group_means(each, cell)[once]
            within = _correlation(each, cell, data.part, level)
            across = _correlation(means, subject[once], data.part[once], level, nested=False)
            # That is between the means of several rows, which vary less than single rows do.
            rows = len(cell) / len(once)
            across *= within + (1 - within) / rows
            found[:, node] = np.maximum(found[:, node], [within, across])
    return Dependence(*found)


def labels_are_reused(data: Episodes, subject: Array) -> bool:
    """Whether one label seems to name different subjects in different conditions.

    The differences between the labels' means then change from the baseline to each condition, in
    nearly every column that has such differences.
    """
    count = subject.max() + 1
    cell, shape = data.part * count + subject, (len(data.lengths), count)
    rows = np.bincount(cell, minlength=shape[0] * count).reshape(shape)
    weights = rows[0] * rows[1:] / np.maximum(rows[0] + rows[1:], 1)
    compared = (weights > 0).sum(axis=1) > 1
    weights, changed = weights[compared], []
    for column in data.values[np.equal(data.levels, 0)]:
        if _correlation(column, per_condition(data, subject), data.part, SIGNIFICANCE):
            means = np.bincount(cell, column, rows.size).reshape(shape) / np.maximum(rows, 1)
            noise = ((column - means.ravel()[cell]) ** 2).sum() / (len(cell) - (rows > 0).sum())
            moves = (means[1:] - means[0])[compared]
            moves -= np.average(moves, axis=1, weights=weights, keepdims=True)
            squares = (weights * moves**2).sum(axis=1) / (noise + 1e-12)
            changed.extend(chdtrc((weights > 0).sum(axis=1) - 1, squares) < SIGNIFICANCE)
    return bool(sum(changed) > MOSTLY * len(changed))


def per_condition(data: Episodes, subject: Array) -> Array:
    """New numbers, under which no subject is in two conditions."""
    return np.asarray(pd.factorize(data.part * (subject.max() + 1) + subject)[0])


def independent_rows(data: Episodes, subject: Array, found: Dependence, least: int) -> Array:
    """Keeps as many random rows of each subject as `DESIGN_EFFECT` allows.

    The baseline keeps at least `least` rows, if it has them.
    """
    # Meeting the same subjects again makes no change look larger. It does repeat the chance
    # correlation of two columns, whose design effect has the product of their ρ.
    limits = [
        (per_condition(data, subject), found.within.max()),
        (subject, np.sort(found.across)[-2:].prod()),
    ]
    rows = random_stream(0).permutation(len(subject))
    for group, correlation in limits:
        if correlation > 0:
            turn = pd.Series(rows).groupby(group[rows]).cumcount().to_numpy()
            needed = np.sort(turn[data.part[rows] == 0])[:least].max()
            rows = rows[turn <= max((DESIGN_EFFECT - 1) / correlation, needed)]
    return np.isin(np.arange(len(subject)), rows)


def _group_means(values: Array, group: Array) -> Array:
    """For each row."""
    return np.asarray(np.bincount(group, values)[group] / np.bincount(group)[group])


def _correlation(
    values: Array, group: Array, part: Array, level: float, *, nested: bool = True
) -> float:
    """After each condition's mean is removed. `nested` groups lie within one condition each."""
    values = values - _group_means(values, part)
    groups, parts = len(np.unique(group)), len(np.unique(part))
    between_freedom = groups - (parts if nested else 1)
    within_freedom = len(values) - parts - between_freedom
    if min(between_freedom, within_freedom) < 1:
        return 0.0
    means = _group_means(values, group)
    between = means @ means / between_freedom
    within = ((values - means) ** 2).sum() / within_freedom + 1e-12
    if fdtrc(between_freedom, within_freedom, between / within) > level:
        return 0.0
    return float((between - within) / (between + (len(values) / groups - 1) * within))
