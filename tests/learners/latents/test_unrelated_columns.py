import numpy as np
import pytest

import crl_core as crl


@pytest.mark.parametrize("unrelated", [0, 1])
@pytest.mark.parametrize("seed", range(6))
def test_a_column_that_the_others_determine_is_reconstructed(seed, unrelated, rng):
    """In some of these worlds, one column has nearly all the weight of one monomial."""
    world = crl.World(
        "u = uniform(0, 5); v = uniform(-1, 1)", degree=3, observation_dim=20, seed=seed
    )
    x = world.sample(1_500)[0].baseline.to_numpy()
    x = np.hstack([x, rng.normal(size=(len(x), unrelated))])
    model = crl.learn_latents(x, latent_dim=2, degree=3, align="none")
    errors = (model.decode(model.encode(x)) - x).std(axis=0) / x.std(axis=0)
    np.testing.assert_array_less(errors[:20], 1e-3)
    assert model.used_columns == 20
