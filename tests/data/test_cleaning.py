"""The tests for outlying cells, row counters and time series that the learners share."""

import numpy as np
import pytest
from scipy.signal import lfilter

import crl_core as crl
from crl_core.data.cleaning.autocorrelation import independent_lag
from crl_core.data.cleaning.outlying_cells import outlying_cells
from crl_core.data.cleaning.row_counters import is_row_counter, row_counters

COLUMNS = {
    "normal": lambda rng: rng.normal(size=1_000),
    "counts": lambda rng: rng.poisson(4, 1_000).astype(float),
    "mostly zeros": lambda rng: np.maximum(rng.normal(-1, 1, 1_000), 0),
}


def outliers(column, condition=None, gap=2, most_scattered=0.005):
    found = outlying_cells(column[:, None], condition, gap=gap, most_scattered=most_scattered)
    return np.flatnonzero(found).tolist()


@pytest.mark.parametrize("draw", COLUMNS.values(), ids=COLUMNS)
@pytest.mark.parametrize(
    "cells",
    [[], [4_321.5], [-777, -888] * 25, [-999] * 400, [-999] * 400 + [200.5]],
    ids=["none", "a glitch", "two codes", "a common code", "a common code and a glitch"],
)
def test_exactly_the_wrong_cells_are_outliers(rng, draw, cells):
    column = draw(rng)
    column[: len(cells)] = cells
    assert outliers(column) == list(range(len(cells)))


def test_many_different_far_values_are_a_second_group_unless_that_many_are_allowed(rng):
    column = rng.normal(size=1_000)
    column[:50] += 100
    assert outliers(column) == []
    assert outliers(column, most_scattered=0.2) == list(range(50))


@pytest.mark.parametrize("moved", [500, 150])
def test_an_intervention_is_no_outlier_and_hides_none(rng, moved):
    column = rng.normal(size=1_000)
    column[-moved:] += 100
    column[[3, 999]] = 1e6
    assert outliers(column, np.repeat([0, 1], 500)) == [3, 999]


def test_a_few_values_in_a_column_of_zeros_are_kept():
    assert outliers(np.r_[np.zeros(500), 0.01, 0.02, 5]) == []


def test_one_wrong_cell_is_found_in_a_column_that_is_longer_than_its_sample(rng):
    column = rng.normal(size=100_000)
    column[77] = -999
    assert outliers(column, gap=10) == [77]


def test_each_column_is_judged_alone(rng):
    x = rng.normal(size=(300, 4)) * [1, 1e4, 1e-4, 0]
    x[5, 0] = x[6, 1] = x[7, 2] = 500
    found = outlying_cells(x, gap=10, most_scattered=0.2)
    assert np.argwhere(found).tolist() == [[5, 0], [7, 2]]


def test_both_learners_set_aside_the_same_common_code(rng):
    x = rng.normal(size=(1_500, 2)) @ rng.normal(size=(2, 6)) + rng.normal(0, 0.01, (1_500, 6))
    x[::3, 0] = -999
    for learn in (crl.learn_graph, crl.learn_latents):
        checks = learn(x[:1_000], [x[1_000:]]).checks
        assert checks["evidence"].str.startswith("500 of 1,500 rows could not").sum() == 1


def test_a_row_counter_may_have_gaps_but_no_repeats_or_fractions():
    count = np.arange(100)
    assert is_row_counter(np.delete(count, [10, 50]))
    for other in (count % 24, count + 0.5, count[:8], 5 * count, count[::-1].astype(np.uint8)):
        assert not is_row_counter(other)


def test_a_counter_is_found_in_one_condition_of_an_interleaved_table(rng):
    table = np.c_[rng.normal(size=300), np.arange(300), rng.permutation(300)]
    assert row_counters(table[rng.random(300) < 0.3]).tolist() == [1]
    assert row_counters(table[:, :1]).tolist() == []


def test_the_lag_of_an_autoregressive_series_is_where_its_correlation_fades(rng):
    noise = rng.normal(size=(20_000, 3))
    assert independent_lag(noise) == independent_lag(np.sort(noise, axis=0)) == 1
    assert independent_lag(lfilter([1], [1, -0.5], noise, axis=0)) == 4  # 0.5³ > 0.1 > 0.5⁴
