import pickle

import numpy as np
import pytest
import torch
from torch.distributions import Normal, kl_divergence

import crl_core as crl
from crl_core.learners.latents.vae import gaussian_kl


def test_the_kl_term_matches_its_closed_form(rng):
    mean, log_variance, centre, log_spread = torch.tensor(rng.normal(size=(4, 6, 3)))
    exact = kl_divergence(
        Normal(mean, (log_variance / 2).exp()), Normal(centre, (log_spread / 2).exp())
    )
    torch.testing.assert_close(gaussian_kl(mean, log_variance, centre, log_spread), exact.sum(1))


@pytest.mark.slow
@pytest.mark.parametrize("decoder", ["network", "counts"])
def test_the_ivae_recovers_latents_that_are_independent_in_each_condition(rng, decoder):
    """The theorem needs 2 × latents + 1 conditions, with different means and variances."""
    world = crl.World("a = normal(); b = normal(); c = normal()", decoder=decoder, noise=0.02)
    conditions = [
        "; ".join(f"{z} = normal({rng.uniform(-1.5, 1.5)}, {rng.uniform(0.3, 1.3)})" for z in "abc")
        for _ in range(12)
    ]
    data, truth = world.sample(500, conditions)
    assert crl.run(data, "ivae", truth=truth).numbers()["rank_mcc"] > 95


@pytest.mark.slow
def test_the_vae_keeps_the_latents_and_claims_no_linear_decoder():
    config = crl.IdentifyConfig(latent_dim=2, decoder="saturating", scm="dense", noise=0.05)
    result = crl.run(config, "vae")
    assert result.numbers()["r2"] > 0.9
    assert "neural network" in result.findings.theorems["affine"][1].failure


@pytest.mark.parametrize("name", ["vae", "ivae"])
def test_a_model_repeats_pickles_and_goes_by_column_names(name):
    data, _ = crl.World("a = normal()", decoder="counts", observation_dim=5).sample(60, ["a = 1"])
    first, second = (crl.LEARNERS[name](data, latent_dim=2, steps=5) for _ in range(2))
    turned = pickle.loads(pickle.dumps(second)).encode(data.baseline.iloc[:, ::-1])
    np.testing.assert_allclose(turned, first.encode(data.baseline), atol=1e-6)
    assert first.counts.all()
    assert crl.plot(first).data


@pytest.mark.parametrize(
    ("x", "dim", "cause"), [(np.ones((9, 3)), 1, "same in every row"), (np.eye(5), 6, "latent_dim")]
)
def test_bad_input_names_its_cause(x, dim, cause):
    with pytest.raises(ValueError, match=cause):
        crl.LEARNERS["vae"](x, latent_dim=dim)
