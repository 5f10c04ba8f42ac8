"""Where the fit proves little, a code is claimed only if another check could have failed."""

import numpy as np
import pytest

import crl_core as crl
from benchmarks import latent_worlds

THREE = "a = uniform(-1, 1); b = 0.8*a + uniform(-0.7, 0.7); c = 0.6*a - 0.7*b + uniform(-0.7, 0.7)"


@pytest.mark.parametrize(
    ("align", "sizes"),
    [("do", {}), ("perfect", {}), ("support", {}), ("do", {"extra": 1}), ("do", {"copies": 9})],
)
@pytest.mark.slow
def test_a_curved_decoder_that_a_line_fits_gets_no_wrong_claim(align, sizes):
    for seed in range(12):
        trial = latent_worlds.behind_a_network(
            np.random.default_rng(seed), align=align, dim=3, **sizes
        )
        trial.given_sizes = {"latent_dim": 3, "degree": 1}
        assert (trial.own_correlations(trial.learn())[0] >= 0.98).all()


@pytest.mark.parametrize("align", ["do", "perfect", "support"])
@pytest.mark.parametrize("seed", range(3))
def test_a_linear_decoder_with_as_many_columns_as_latents_keeps_its_claims(align, seed):
    trial = latent_worlds.sound(np.random.default_rng(seed), align, dim=3, degree=1, columns=3)
    trial.given_sizes = {"latent_dim": 3, "degree": 1}
    model = trial.learn()
    assert (trial.own_correlations(model)[0] >= 0.99).sum() == 3
    assert model.checks.set_index("check")["held"]["The decoder is linear"]


def test_one_column_cannot_show_that_it_is_linear_in_its_latent():
    data, _ = crl.World("a = normal()", decoder=np.exp).sample(500, "a = 1")
    assert not crl.learn_latents(data).identified.any()


def counts(seed, transform):
    rng = np.random.default_rng(seed)
    weights, offsets = 0.4 * rng.normal(size=(3, 200)), rng.normal(1, 0.7, 200)
    world = crl.World(
        THREE, decoder=lambda z: transform(rng.poisson(np.exp(z @ weights + offsets))), spread=1.0
    )
    data, truth = world.sample(2_000, ["a = 0.5", "b = 0.5", "c = 0.5"], seed=seed)
    model = crl.learn_latents(data)
    both = np.corrcoef(model.encode(data.baseline).T, truth.latents.T)
    return model, abs(both[:-3, -3:]).max(axis=1)


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("transform", [np.asarray, np.log1p], ids=["raw", "logged"])
@pytest.mark.slow
def test_counts_show_all_their_latents_and_identified_codes_are_right(seed, transform):
    model, correlations = counts(seed, transform)
    assert model.latent_dim == 3
    assert (correlations[model.identified] >= 0.98).all()


@pytest.mark.parametrize("align", ["do", "perfect"])
def test_a_condition_too_far_out_is_named_and_spoils_no_other(align):
    changes = ["a = 0.5", "b = 0.5", "c = 0.5", "c = normal(0, 1e10)"]
    data, _ = crl.World(THREE, degree=1).sample(2_000, changes)
    model = crl.learn_latents(data, align=align)
    assert model.identified.all()
    assert model.checks["evidence"].str.contains("It was left out").sum() == 1
