"""Rows in a heavy tail are kept, and rows with wrong cells are not."""

import numpy as np
import pytest

import crl_core as crl
from crl_core.data.cleaning.outlying_rows import (
    baseline_without_outliers,
    condition_without_outliers,
)

WORLDS = [("dense", 6, 4, 200), ("sparse", 5, 4, 100), ("curved", 4, 4, 60), ("dense", 10, 3, 200)]


def sampled(scm, dim, degree, columns):
    sizes = {"latent_dim": dim, "degree": degree, "observation_dim": columns}
    data, _ = crl.simulate(crl.IdentifyConfig(seed=1, scm=scm, **sizes))
    return np.array(data.baseline), [np.array(x) for x in data.conditions.values()]


@pytest.mark.parametrize("world", WORLDS, ids=str)
@pytest.mark.slow
def test_no_row_of_an_exact_polynomial_is_an_outlier(world):
    x, conditions = sampled(*world)
    kept, spectrum = baseline_without_outliers(x, None)
    assert len(kept) == len(x)
    assert [len(condition_without_outliers(each, spectrum)) for each in conditions] == [
        *map(len, conditions)
    ]


@pytest.mark.parametrize("world", WORLDS, ids=str)
@pytest.mark.parametrize("cells", [1, 2])
@pytest.mark.slow
def test_exactly_the_rows_with_a_missing_value_code_are_outliers(rng, world, cells):
    x, _ = sampled(*world)
    spoilt = rng.choice(len(x), 20, replace=False)
    x[spoilt[:, None], rng.integers(x.shape[1], size=(20, cells))] = -999
    np.testing.assert_array_equal(
        baseline_without_outliers(x, None)[0], np.delete(x, spoilt, axis=0)
    )


def test_no_row_is_set_aside_if_nearly_all_have_a_wrong_cell(rng):
    x = rng.normal(size=(200, 2)) @ rng.normal(size=(2, 100))
    x[rng.random(x.shape) < 0.05] = -999
    kept, spectrum = baseline_without_outliers(x, None)
    assert len(kept) == len(condition_without_outliers(x, spectrum)) == 200


def test_far_rows_of_a_condition_do_not_spoil_the_alignment():
    sizes = {"latent_dim": 5, "degree": 4, "observation_dim": 100}
    numbers = crl.run(crl.IdentifyConfig(seed=1, scm="dense", **sizes)).numbers()
    assert numbers["identified"] == 5
    assert numbers["mcc"] > 99.9
