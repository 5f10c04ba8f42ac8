"""Sensors with a floor, a ceiling or a curve lose no rows, and give no wrong claim."""

import numpy as np
import pytest

import crl_core as crl
from benchmarks import latent_worlds
from crl_core.data.cleaning.outlying_rows import (
    baseline_without_outliers,
    condition_without_outliers,
    has_outlying_cell,
)
from crl_core.data.principal_components import Spectrum

DECODERS = {
    "floor": lambda z, weights: np.maximum(z @ weights, 0),
    "clipped": lambda z, weights: np.clip(z @ weights, -1, 1),
    "kink": lambda z, weights: np.maximum(z @ weights + 1, 0.3 * (z @ weights + 1)),
    "saturating": lambda z, weights: 1 - 0.3 / (0.3 + (z + 1) @ abs(weights) / 2),
    "tanh": lambda z, weights: np.tanh(z @ weights),
    "exp": lambda z, weights: np.exp(0.6 * z @ weights),
}


def sensors(name, columns, seed):
    """Two uniform latents, the observations of them, and those under a do on each."""
    rng = np.random.default_rng(seed)
    weights, z = rng.normal(size=(2, columns)), rng.uniform(-1, 1, (3, 1_000, 2))
    z[1, :, 0] = z[2, :, 1] = 0.5
    x, *conditions = DECODERS[name](z, weights)
    return z[0], x, conditions


def wrong_claims(model, x, z):
    correlations = abs(np.corrcoef(model.encode(x).T, z.T))[:-2, -2:].max(axis=1)
    return int((correlations[model.identified] < 0.98).sum())


@pytest.mark.parametrize("name", ["floor", "clipped", "kink"])
def test_rows_at_a_floor_or_past_a_kink_are_no_outliers(name):
    lost = 0
    for seed in range(10):
        _, x, conditions = sensors(name, 8, seed)
        kept, spectrum = baseline_without_outliers(x, None)
        lost += (
            3_000
            - len(kept)
            - sum(len(condition_without_outliers(each, spectrum)) for each in conditions)
        )
    assert lost <= 30  # one row in a thousand


def test_a_column_that_mostly_rests_on_its_floor_is_not_cut_off():
    assert not has_outlying_cell(
        np.maximum(np.random.default_rng(0).normal(size=(500, 60)), 1.2)
    ).any()


@pytest.mark.parametrize("code", [-999, 0])
@pytest.mark.parametrize("cells", [[0], [0, 1]])
def test_a_missing_value_code_in_a_tenth_of_the_rows_is_still_set_aside(code, cells):
    rng = np.random.default_rng(0)
    x = rng.normal(size=(1_000, 2)) @ rng.normal(size=(2, 10))
    x[:100, cells] = code
    np.testing.assert_array_equal(baseline_without_outliers(x, None)[0], x[100:])


def test_two_columns_that_are_nearly_copies_do_not_hide_a_latent():
    _, x, _ = sensors("tanh", 8, 0)
    copy = x[:, 0] + 1e-6 * np.random.default_rng(0).normal(size=len(x))
    assert Spectrum.fit(np.c_[x, copy]).balanced().rank >= 2


@pytest.mark.parametrize("name", ["saturating", "tanh", "exp"])
@pytest.mark.parametrize("columns", [2, 3])
@pytest.mark.slow
def test_a_do_that_is_too_bent_to_be_flat_counts_against_a_linear_decoder(name, columns):
    for seed in range(15):
        z, x, conditions = sensors(name, columns, seed)
        assert not wrong_claims(crl.learn_latents(x, conditions, latent_dim=2, degree=1), x, z)


@pytest.mark.slow
def test_a_polynomial_that_only_approximates_the_decoder_gives_no_wrong_claim():
    for seed in range(3):
        z, x, conditions = sensors("saturating", 8, seed)
        assert not wrong_claims(crl.learn_latents(x, conditions, latent_dim=2, degree=4), x, z)


def test_saturated_signals_in_many_columns_are_not_taken_for_latents():
    for seed in range(4):
        trial = latent_worlds.saturated_and_mixed(np.random.default_rng(seed))
        assert (trial.own_correlations(trial.learn())[0] >= 0.98).all()


@pytest.mark.parametrize("dropped", [0, 1])
def test_soft_and_idle_conditions_cost_a_linear_decoder_no_claim(dropped):
    for seed in range(10):
        trial = latent_worlds.with_soft_conditions(
            np.random.default_rng(seed), dim=2, degree=1, columns=2
        )
        trial.changes, trial.given_sizes = trial.changes[dropped:], {"latent_dim": 2, "degree": 1}
        assert (trial.own_correlations(trial.learn())[0] >= 0.99).sum() == 2 - dropped
