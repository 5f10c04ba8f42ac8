"""Repeated measures: how alike the rows of one subject are, and which of them can be used.

Their similarity is the intraclass correlation ρ, from a one-way analysis of variance. With m rows
per subject, a mean varies 1 + (m − 1)ρ times as much as with independent rows. That factor is the
design effect.

Throughout, `values` is `(columns, rows)`. `levels` counts each column's categories, and is 0 for a
measurement. `subject` and `condition` have a number for each row, and the baseline is condition 0.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import chdtrc, fdtrc

from crl_core.data.arrays import Array, random_stream, standardise

NO_ID = -1  # what `pd.factorize` gives a missing label
SIGNIFICANCE = 0.01  # the chance that independent rows are taken for dependent ones
DESIGN_EFFECT = 1.5  # the most that may remain; the graph learner's penalties allow for this much
CATEGORIES_TESTED = 5  # the commonest categories of a column, since rare ones show little
MOST_COLUMNS = 0.75  # an intervention changes the subjects' differences in a smaller share
TINY = 1e-12  # avoids dividing by 0 where a subject's rows are all equal


class Dependence(NamedTuple):
    """The intraclass correlation of each column, or 0 where chance explains it."""

    within: Array  # between a subject's rows in one condition
    across: Array  # between the rows that have one label in different conditions


def subject_ids(tables: Sequence[Array | pd.DataFrame]) -> dict[str, Array]:
    """For each named level of the tables' indexes, every row's subject as a number, or `NO_ID`."""
    indexes = [rows.index if isinstance(rows, pd.DataFrame) else None for rows in tables]
    names = (name for index in indexes if index is not None for name in index.names)
    subjects = {}
    for name in dict.fromkeys(name for name in names if name is not None):
        labels = [
            np.asarray(index.get_level_values(list(index.names).index(name)), object)
            if index is not None and name in index.names
            else np.full(len(rows), None)
            for rows, index in zip(tables, indexes, strict=True)
        ]
        subjects[str(name)] = pd.factorize(np.concatenate(labels))[0]
    if len(subjects) > 1:  # animal 1 of one cage need not be animal 1 of another
        together = np.unique([*subjects.values()], axis=1, return_inverse=True)[1]
        together[np.min([*subjects.values()], axis=0) == NO_ID] = NO_ID
        subjects[" and ".join(subjects)] = together
    return subjects


def dependence(values: Array, levels: list[int], subject: Array, condition: Array) -> Dependence:
    """How strongly each column correlates between rows with the same subject."""
    cell = per_condition(subject, condition)
    once = np.unique(cell, return_index=True)[1]
    found = np.zeros((2, len(levels)))
    for node, column in enumerate(values):
        if levels[node]:
            commonest = np.argsort(-np.bincount(column.astype(int)))[:CATEGORIES_TESTED]
            columns = (column == commonest[:, None]).astype(float)
        else:
            columns = standardise(column[:, None])[0].T
        level = SIGNIFICANCE / (len(levels) * len(columns))
        for each in columns:
            means = _group_means(each, cell)[once]
            within = _intraclass_correlation(each, cell, condition, level)
            across = _intraclass_correlation(
                means, subject[once], condition[once], level, nested=False
            )
            # That is between the means of several rows, which vary less than single rows do.
            rows = len(cell) / len(once)
            across *= within + (1 - within) / rows
            found[:, node] = np.maximum(found[:, node], [within, across])
    return Dependence(*found)


def labels_are_reused(values: Array, levels: list[int], subject: Array, condition: Array) -> bool:
    """Whether one label seems to name different subjects in different conditions.

    The differences between the labels' means then change from the baseline to each condition, in
    nearly every column that has such differences.
    """
    count = subject.max() + 1
    cell, shape = condition * count + subject, (condition.max() + 1, count)
    rows = np.bincount(cell, minlength=shape[0] * count).reshape(shape)
    weights = rows[0] * rows[1:] / np.maximum(rows[0] + rows[1:], 1)
    compared = (weights > 0).sum(axis=1) > 1
    weights, changed = weights[compared], []
    for column in values[np.equal(levels, 0)]:
        if _intraclass_correlation(
            column, per_condition(subject, condition), condition, SIGNIFICANCE
        ):
            means = np.bincount(cell, column, rows.size).reshape(shape) / np.maximum(rows, 1)
            noise = ((column - means.ravel()[cell]) ** 2).sum() / (len(cell) - (rows > 0).sum())
            moves = (means[1:] - means[0])[compared]
            moves -= np.average(moves, axis=1, weights=weights, keepdims=True)
            squares = (weights * moves**2).sum(axis=1) / (noise + TINY)
            changed.extend(chdtrc((weights > 0).sum(axis=1) - 1, squares) < SIGNIFICANCE)
    return bool(sum(changed) > MOST_COLUMNS * len(changed))


def per_condition(subject: Array, condition: Array) -> Array:
    """New numbers for the subjects, under which no subject is in two conditions."""
    return np.asarray(pd.factorize(condition * (subject.max() + 1) + subject)[0])


def independent_rows(subject: Array, condition: Array, found: Dependence, least: int) -> Array:
    """Keeps as many random rows of each subject as `DESIGN_EFFECT` allows.

    The baseline keeps at least `least` rows, if it has them.
    """
    # Using the same subjects in every condition makes no intervention look stronger. It does repeat
    # any chance correlation of two columns, and that design effect has the product of their ρ.
    limits = [
        (per_condition(subject, condition), found.within.max()),
        (subject, np.sort(found.across)[-2:].prod()),
    ]
    rows = random_stream(0).permutation(len(subject))
    for group, correlation in limits:
        if correlation > 0:
            visit = pd.Series(rows).groupby(group[rows]).cumcount().to_numpy()
            needed = np.sort(visit[condition[rows] == 0])[:least].max()
            rows = rows[visit <= max((DESIGN_EFFECT - 1) / correlation, needed)]
    return np.isin(np.arange(len(subject)), rows)


def _group_means(values: Array, group: Array) -> Array:
    """For each row, the mean of its group."""
    return np.asarray(np.bincount(group, values)[group] / np.bincount(group)[group])


def _intraclass_correlation(
    values: Array, group: Array, condition: Array, level: float, *, nested: bool = True
) -> float:
    """Measured after each condition's mean is removed, and 0 unless it is significant at `level`.

    `nested` groups lie within one condition each.
    """
    values = values - _group_means(values, condition)
    groups, conditions = len(np.unique(group)), len(np.unique(condition))
    between_freedom = groups - (conditions if nested else 1)
    within_freedom = len(values) - conditions - between_freedom
    if min(between_freedom, within_freedom) < 1:
        return 0.0
    means = _group_means(values, group)
    between = means @ means / between_freedom
    within = ((values - means) ** 2).sum() / within_freedom + TINY
    if fdtrc(between_freedom, within_freedom, between / within) > level:
        return 0.0
    return float((between - within) / (between + (len(values) / groups - 1) * within))
