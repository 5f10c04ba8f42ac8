import pickle

import numpy as np
import pytest
from scipy.spatial.distance import pdist

import crl_core as crl

NAMES = ["network", "tanh", "bumps", "saturating", "counts"]
CHAIN = "a = normal(); b = a + normal(); c = uniform(0, 1)"


@pytest.mark.parametrize("name", NAMES)
def test_units_and_pickling_do_not_change_the_observations(name):
    world = crl.World("a = normal(); b = normal()", decoder=name, observation_dim=7)
    other = crl.World("a = normal(500, 1000); b = normal(0, 1e-6)", decoder=name, observation_dim=7)
    x = world.sample(50)[0].baseline
    assert x.shape == (50, 7)
    np.testing.assert_allclose(pickle.loads(pickle.dumps(other)).sample(50)[0].baseline, x)


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("seed", range(3))
def test_distant_latents_never_look_alike(name, seed):
    world = crl.World(CHAIN, decoder=name, seed=seed)
    z = world.sample(500)[1].latents
    x = world.observe(z)
    stretch = pdist(x / x.std(axis=0)) / pdist(z / z.std(axis=0))
    assert stretch.min() > 0.05 * np.median(stretch)


def test_counts_are_poisson_around_their_means_and_follow_the_samples_seed():
    world = crl.World(CHAIN, decoder="counts")
    data, truth = world.sample(2_000, ["a = 1e11"], seed=3)
    means = world.observe(truth.latents)
    residuals = (data.baseline.to_numpy() - means) / np.sqrt(means)
    assert (residuals.mean(), residuals.var()) == pytest.approx((0, 1), abs=0.02)
    assert data.baseline.to_numpy().dtype.kind == "i"
    assert data.baseline.equals(world.sample(2_000, seed=3)[0].baseline)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"decoder": "netwrok"}, "decoder must be one of .*'network'"),
        ({"decoder": "counts", "degree": 2}, "has no degree"),
        ({"decoder": "bumps", "observation_dim": 0}, "observation_dim"),
    ],
)
def test_bad_arguments_name_their_cause(options, cause):
    with pytest.raises(ValueError, match=cause):
        crl.World(CHAIN, **options)


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("method", ["pca", pytest.param("fast", marks=pytest.mark.slow)])
def test_identify_claims_no_polynomial(name, method):
    settings = {"latent_dim": 2, "degree": 1, "rows": 500, "observation_dim": 20}
    result = crl.run(crl.IdentifyConfig(decoder=name, method=method, **settings))
    theorem = result.findings.theorems["affine"]
    about_decoder = [each for each in theorem if "polynomial" in each.text]
    assert len(about_decoder) == 2
    assert not any(each.held for each in about_decoder)
