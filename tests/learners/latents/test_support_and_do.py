import pytest

import crl_core as crl


@pytest.mark.parametrize(("weight", "are_latents"), [(0, True), (0.8, False)])
def test_do_interventions_expose_a_full_box_whose_sides_are_the_noises(weight, are_latents):
    equations = f"u = uniform(-2, 1); v = {weight}*u + uniform(-1, 1)"
    world = crl.World(equations, degree=2, observation_dim=14, noise=0.01)
    data, truth = world.sample(2_000, ["u = 0.5", "v = -1"])
    model = crl.learn_latents(data, align="support")
    assert (crl.mcc(model.encode(data.baseline), truth.latents) > 99) == are_latents
    assert model.identified.tolist() == [are_latents] * 2
