"""Which rows of a table the modules get, and on what scale."""

from dataclasses import replace
from itertools import compress

import numpy as np
import pandas as pd
lazy from scipy.signal import fftconvolve

from crl_core.data.arrays import Array, random_stream, standardise
from crl_core.data.cleaning.duplicate_rows import copied_rows
from crl_core.data.cleaning.repeated_measures import (
    dependence,
    independent_rows,
    labels_are_reused,
    per_condition,
)
from crl_core.data.column_kinds import MAX_CATEGORIES, on_log_scale
from crl_core.data.column_roles import names_groups
from crl_core.formatting import listed
from crl_core.learners.checks import Check
from crl_core.learners.graphs.episodes import Episodes, less_group_means
from crl_core.learners.graphs.inputs import MIN_TRAINING_ROWS, NO_ID, Reading, numbered
from crl_core.learners.graphs.scores.features import feature_count

ALIKE, APART = 0.2, 0.1  # correlations between rows
LEAST_KEPT = 30
MOST_VALUES = 6 * 10**7  # rows × features
FARTHEST = 2e5  # standard deviations. Beyond it, rounding errors are as large as a column's noise.


def prepared(reading: Reading) -> Reading:
    """Its episodes may gain columns of subject IDs, which come after the user's columns."""
    # Copies, repeated measures and time series would count as more evidence than they are.
    reading = _without_far_values(_rescaled(_without_copies(reading)))
    reading = _with_reused_ids(reading)
    for name in sorted(reading.subjects, key=lambda name: reading.subjects[name].max()):
        reading = _allowing_for(reading, name)
    if (step := _memory(_within_ids(reading).train)) > 1:
        text = (
            f"Neighbouring rows resemble each other, so 1 in every {step} was used. If they are "
            "repeated measures, add a column named subject_id that says whose each row is. In a "
            "DataFrame, make that column the index."
        )
        reading = _thinned(reading, step, Check("The rows are independent", False, text))
    data = reading.episodes
    if (step := -(-feature_count(data.levels) * len(data.part) // MOST_VALUES)) > 1:
        text = f"With so many categories, 1 row in every {step} was used."
        reading = _thinned(reading, step, Check("The features fit in memory", True, text))
    return reading


def _without_copies(reading: Reading) -> Reading:
    if not (copies := copied_rows(reading.episodes)).any():
        return reading
    text = (
        f"{copies.sum():,} of the {len(copies):,} rows are exact copies of other rows, which is "
        "too many for chance. Each row was counted once."
    )
    return _only(reading, ~copies, Check("No row is a copy of another", False, text))


def _with_reused_ids(reading: Reading) -> Reading:
    """Tells the subjects apart where a column of IDs starts again in each condition."""
    data = reading.episodes
    for node, codes in data.codes.items():
        name = reading.columns.labels[node]
        if names_groups(pd.Series(codes, name=name)) and labels_are_reused(data, codes):
            text = (
                f"Rows with the same {name} are alike within a condition, but differ between "
                "conditions. So each condition was taken to have its own subjects. An intervention "
                "is then hard to tell from a difference between subjects, unless there are many."
            )
            check = Check(f"Each {name} names the same subject in every condition", False, text)
            reading = replace(
                reading,
                subjects=reading.subjects | {name: per_condition(data, codes)},
                checks=[*reading.checks, check],
            )
    return reading


def _without_missing_ids(reading: Reading, name: str) -> Reading:
    """Leaves out the rows with no ID, since they may repeat other rows.

    Any such row that remains becomes a subject of its own.
    """
    data, subject = reading.episodes, reading.subjects[name]
    if (known := subject != NO_ID).all():
        return reading
    own = np.where(known, subject, subject.max() + np.cumsum(~known))
    reading = replace(reading, subjects=reading.subjects | {name: own})
    # The modules need a baseline of some length, and one row of a condition repeats no other.
    kept = known.copy()
    lacking = np.r_[MIN_TRAINING_ROWS, np.ones(len(data.sizes), int)] - data.sums(known).astype(int)
    for part in np.flatnonzero(lacking > 0):
        spare = random_stream(0).permutation(np.flatnonzero(~known & (data.part == part)))
        kept[spare[: lacking[part]]] = True
    if kept.all():
        return reading
    text = (
        f"Left out {(~kept).sum():,} of the {len(kept):,} rows because they have no {name}. Rows "
        f"with the same {name} are alike, so these may only repeat other rows. Fill in the "
        "missing labels to use them."
    )
    return _only(reading, kept, Check(f"Every row has its {name}", False, text))


def _allowing_for(reading: Reading, name: str) -> Reading:
    """Allows for the dependence between rows that have the same ID."""
    known = reading.subjects[name] != NO_ID
    subject = reading.subjects[name][known]
    if len(np.unique(subject)) == len(subject):
        return reading
    rest = _within_ids(reading)
    labelled = Episodes(rest.values[:, known], rest.sums(known).astype(int), rest.levels)
    title, found = f"Repeated measures of {name} are allowed for", dependence(labelled, subject)
    if not (strongest := np.max(found)):
        text = f"Rows with the same {name} are no more alike than other rows, so all were used."
        return replace(reading, checks=[*reading.checks, Check(title, True, text)])
    reading = _without_missing_ids(reading, name)
    data, subject = reading.episodes, reading.subjects[name]
    alike = f"Rows with the same {name} are alike, with a correlation of up to {strongest:.2f}."
    # A column of IDs costs no rows. But if each subject is in one condition, it also explains away
    # the differences between conditions, so it is then used only where too few rows would be left.
    shared = found.across.any()
    ids = subject.astype(float) if shared else per_condition(data, subject).astype(float)
    too_few = len(np.unique(subject[data.part == 0])) < MIN_TRAINING_ROWS
    if (shared or too_few) and len(np.unique(ids)) <= MAX_CATEGORIES:
        levels = [*data.levels, numbered(ids, True, name)]
        text = f"{alike} So {name} was treated as a possible cause of every column."
        return replace(
            reading,
            episodes=Episodes(np.vstack([data.values, ids]), data.lengths, levels),
            checks=[*reading.checks, Check(title, True, text)],
        )
    kept = independent_rows(data, subject, found, MIN_TRAINING_ROWS)
    text = f"{alike} That is weak enough for all rows to be used."
    if not kept.all():
        text = (
            f"{alike} So {kept.sum():,} of the {len(kept):,} rows were used, which are nearly "
            "independent. More subjects would help more than more rows of each."
        )
    return _only(reading, kept, Check(title, True, text))


def _within_ids(reading: Reading) -> Episodes:
    """The user's columns, less what any columns of IDs already account for."""
    data, count = reading.episodes, reading.columns.count
    if len(data.levels) == count:
        return data
    values = data.values[:count]
    for node in range(count, len(data.levels)):
        values = less_group_means(values, data.codes[node])
    return Episodes(values, data.lengths, [0] * count)


def _memory(rows: Array) -> int:
    """The first lag at which every column has forgotten itself.

    A column that takes longer than would leave `LEAST_KEPT` rows is sorted, and not repeated.
    """
    scores = standardise(rows[:20_000])[0]
    count = len(scores)
    neighbours = np.einsum("ij,ij->j", scores[1:], scores[:-1]) / count
    alike = scores[:, neighbours > max(ALIKE, 4.5 / np.sqrt(count))]
    if not alike.size or count < 2 * LEAST_KEPT:
        return 1
    lagged = fftconvolve(alike, alike[::-1], axes=0)[count - 1 :][: count // LEAST_KEPT + 1] / count
    return int((lagged < APART).argmax(axis=0).max())


def _thinned(reading: Reading, step: int, check: Check) -> Reading:
    lengths = reading.episodes.lengths
    return _only(reading, np.concatenate([np.arange(each) % step == 0 for each in lengths]), check)


def _only(reading: Reading, kept: Array, check: Check) -> Reading:
    data = reading.episodes
    values = data.values.compress(kept, axis=1)
    # Fewer rows cannot have too many categories, so no error needs a column's name.
    levels = [
        numbered(each, bool(count), "") for each, count in zip(values, data.levels, strict=True)
    ]
    return replace(
        reading,
        episodes=Episodes(values, data.sums(kept).astype(int), levels),
        checks=[*reading.checks, check],
        subjects={name: subject[kept] for name, subject in reading.subjects.items()},
    )


def _rescaled(reading: Reading) -> Reading:
    """With amounts that span orders of magnitude on a log scale."""
    data, values, names = reading.episodes, reading.episodes.values.copy(), []
    for node, name in enumerate(reading.columns.labels):
        logs = None if data.levels[node] else on_log_scale(values[node], data.lengths[0])
        if logs is not None:
            values[node] = logs
            names.append(name)
    if not names:
        return reading
    text = f"Read {listed(names)} on a log scale, since the values are positive and very skewed."
    checks = [*reading.checks, Check("Each column has a scale", True, text)]
    return replace(reading, episodes=replace(data, values=values), checks=checks)


def _without_far_values(reading: Reading) -> Reading:
    """With every measurement clipped to `FARTHEST` standard deviations of the baseline."""
    data = reading.episodes
    _, mean, gain = standardise(data.train)
    far = (abs(np.array([data.values.min(axis=1), data.values.max(axis=1)]) - mean) * gain).max(
        axis=0
    ) > FARTHEST
    if not far.any():
        return reading
    values, centre, reach = data.values.copy(), mean[far, None], FARTHEST / gain[far, None]
    values[far] = values[far].clip(centre - reach, centre + reach)
    text = (
        f"Some values of {listed(compress(reading.columns.labels, far))} lie more than "
        f"{FARTHEST:,.0f} standard deviations from the baseline, and were clipped there. Those "
        "columns may wrongly be reported as changed. Try a milder intervention."
    )
    checks = [
        *reading.checks,
        Check("Every condition can be compared with the baseline", False, text),
    ]
    return replace(reading, episodes=replace(data, values=values), checks=checks)
