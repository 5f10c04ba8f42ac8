import numpy as np
import pytest

import crl_core as crl
from crl_core.learners.latents.loadings import loadings_of


def test_loadings_are_the_planted_weights_although_the_latents_correlate():
    weights = np.random.default_rng(0).normal(size=(2, 8)) * np.repeat(np.eye(2), 4, axis=1)
    world = crl.World("a = uniform(0, 1); b = 2*a + uniform(0, 1)", decoder=lambda z: z @ weights)
    data, _ = world.sample(500, ["a = 0.5", "b = 1"])
    found = crl.learn_latents(data, latent_dim=3).loadings(data.baseline)
    assert list(found) == ["z1", "z2", "z3"]
    assert list(found.index) == data.names
    # Each column is one latent, so it moves by one SD with that latent, and not with the other.
    assert abs(found.to_numpy()) == pytest.approx(np.repeat(np.eye(2, 3), 4, axis=0), abs=1e-3)


def test_a_curved_decoder_has_the_closed_form_and_a_constant_column_has_zeros():
    def decode(z):
        return np.column_stack([z[:, 0], z[:, 1], -(z[:, 0] ** 3), np.full(len(z), 0.1)])

    z = np.random.default_rng(0).normal(size=(800, 2))
    x, sd = decode(z), z[:, 0].std()
    found = loadings_of(lambda rows: rows[:, :2], decode, x, list("abcd"))
    cubic = -(3 * sd * np.mean(z[:, 0] ** 2) + sd**3 / 4) / x[:, 2].std()
    assert found.to_numpy() == pytest.approx(np.array([[1, 0], [0, 1], [cubic, 0], [0, 0]]))
