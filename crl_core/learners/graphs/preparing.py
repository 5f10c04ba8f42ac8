"""Which rows of a table the modules get, and on what scale."""

from dataclasses import replace

import numpy as np

from crl_core.data.arrays import Array, standardise
from crl_core.data.spelling import listed
from crl_core.learners.checks import Check
from crl_core.learners.graphs.episodes import Episodes
from crl_core.learners.graphs.kinds import on_log_scale
from crl_core.learners.graphs.modules.features import feature_count
from crl_core.learners.graphs.reading import Reading, numbered

ALIKE, APART = 0.2, 0.1  # correlations between rows
LEAST_KEPT = 30
MOST_VALUES = 6 * 10**7  # rows × features


def prepared(reading: Reading) -> Reading:
    # Repeated measures and time series would count as more evidence than they are.
    if (step := _memory(reading.episodes.train)) > 1:
        text = f"Neighbouring rows resemble each other, so 1 in every {step} was used."
        check = Check(
            "The rows are independent", False, f"{text} If it is only sorted, shuffle it."
        )
        reading = _thinned(reading, step, check)
    data = reading.episodes
    if (step := -(-feature_count(data.levels) * len(data.part) // MOST_VALUES)) > 1:
        text = f"With so many categories, 1 row in every {step} was used."
        reading = _thinned(reading, step, Check("The features fit in memory", True, text))
    return _rescaled(reading)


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
    from scipy.signal import fftconvolve  # slow to import, and few tables get this far

    lagged = fftconvolve(alike, alike[::-1], axes=0)[count - 1 :][: count // LEAST_KEPT + 1] / count
    return int((lagged < APART).argmax(axis=0).max())


def _thinned(reading: Reading, step: int, check: Check) -> Reading:
    data = reading.episodes
    kept = np.concatenate([np.arange(length) % step == 0 for length in data.lengths])
    values = data.values.compress(kept, axis=1)
    levels = [*map(numbered, values, map(bool, data.levels), reading.columns.labels)]
    fewer = Episodes(values, -(-data.lengths // step), levels)
    return replace(reading, episodes=fewer, checks=[*reading.checks, check])


def _rescaled(reading: Reading) -> Reading:
    """With amounts that span orders of magnitude on a log scale."""
    data, values, names = reading.episodes, reading.episodes.values.copy(), []
    for node, name in enumerate(reading.columns.labels):
        logs = None if data.levels[node] else on_log_scale(values[node], data.lengths[0])
        if logs is not None:
            values[node] = logs
            names.append(name)
    text = f"Read {listed(names)} on a log scale, since the values are positive and very skewed."
    checks = reading.checks + [Check("Each column has a scale", True, text)] * bool(names)
    return replace(reading, episodes=replace(data, values=values), checks=checks)
