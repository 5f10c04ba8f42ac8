import pickle

import numpy as np
import pytest

import crl_core as crl
from crl_core.polynomials import monomials

CHAIN = "c = 2*b + normal(0, 1); a = normal(1, 1); b = a + normal(0, 1)"


def test_moments_match_the_closed_form_under_each_kind_of_intervention():
    changes = ["b = 3", "do(b = 3)", "b = normal(0, 2)", "b = b + 5", "a = 0; b = 2*a + normal()"]
    data, truth = crl.World(CHAIN).sample(50_000, changes)
    effect = [part["c"] for part in (data.baseline, *data.conditions.values())]
    np.testing.assert_allclose([c.mean() for c in effect], [2, 6, 6, 0, 12, 0], atol=0.06)
    np.testing.assert_allclose([c.var() for c in effect], [9, 1, 1, 17, 9, 5], rtol=0.03)
    assert data.names == truth.names == ["c", "a", "b"]
    assert np.argwhere(truth.adjacency).tolist() == [[1, 2], [2, 0]]
    assert truth.targets.astype(int).tolist() == [[0, 0, 1]] * 4 + [[0, 1, 1]]


def test_an_intervention_may_reverse_an_arrow_but_not_close_a_cycle():
    world = crl.World(CHAIN)
    (rows,) = world.sample(10, "a = 2*b; b = 4")[0].conditions.values()
    assert (rows["a"] == 8).all()
    with pytest.raises(ValueError, match=r"Intervention, line 1: a = c\n.*cycle a → b → c → a"):
        world.sample(10, ["a = c"])
    with pytest.raises(ValueError, match=r"no variable 'B'\. Did you mean 'b'"):
        world.sample(10, ["B = 1"])


def test_hidden_variables_confound_and_mediate_but_never_show():
    world = crl.World("_h = normal(); a = _h + normal(); b = _h + normal(); _m = a; c = _m")
    data, truth = world.sample(20_000, ["_h = 0"])
    assert data.names == truth.names == ["a", "b", "c"]
    assert np.argwhere(truth.adjacency).tolist() == [[0, 2]]
    found = [part.corr().loc["a", "b"] for part in (data.baseline, data.conditions["_h = 0"])]
    np.testing.assert_allclose(found, [0.5, 0], atol=0.02)


def test_the_data_are_a_polynomial_of_the_truth_plus_the_stated_noise():
    data, truth = crl.World(CHAIN, degree=2, observation_dim=12, noise=0.1).sample(20_000)
    x, features = data.baseline.to_numpy(), monomials(truth.latents, 2)
    residual = x - features @ np.linalg.lstsq(features, x)[0]
    np.testing.assert_allclose(residual.std(axis=0) / x.std(axis=0), 0.1, rtol=0.15)


def test_seeds_conditions_and_the_truth_are_independent_of_one_another():
    world = crl.World(CHAIN)
    (data, truth), (more, _) = world.sample(50), world.sample(50, ["", ""])
    assert data.baseline.equals(more.baseline)
    parts = [more.baseline, *more.conditions.values(), world.sample(50, seed=1)[0].baseline]
    assert len({part.iloc[0, 0] for part in parts}) == 4
    assert not np.shares_memory(data.baseline.to_numpy(), truth.latents)


def test_a_world_travels_and_prints():
    world = crl.World("a = choice(1, 2); b = 0 < a < 2 or not a", degree=3, seed=4)
    copy = pickle.loads(pickle.dumps(world))
    assert copy.sample(9)[0].baseline.equals(world.sample(9)[0].baseline)
    assert str(world).startswith("a = choice(1, 2)\nb = ")


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: crl.World(""), "needs a visible variable"),
        (lambda: crl.World({"a": 1}), "as one text"),
        (lambda: crl.World(CHAIN, degree=0), "degree"),
        (lambda: crl.World(CHAIN, noise=-1), "noise"),
        (lambda: crl.World(CHAIN).sample(10**9), "rows"),
        (lambda: crl.World(CHAIN).sample(9, [{"a": 1}]), "as one text"),
        (
            lambda: crl.World("a = 1e200", degree=2).sample(9),
            "observations are undefined or infinite",
        ),
        (lambda: crl.World(CHAIN, decoder=lambda z: z[0]).sample(9), "decoder must return"),
    ],
)
def test_bad_input_names_its_cause(make, cause):
    with pytest.raises(ValueError, match=cause):
        make()


@pytest.mark.parametrize("scale", [1e-200, 1e200])
def test_observation_noise_is_a_share_of_the_spread_at_any_scale(scale):
    data, truth = crl.World(f"a = {scale}*normal()", noise=0.1).sample(4_000)
    noise = (data.baseline.to_numpy() - truth.latents) / scale
    assert noise.std() == pytest.approx(0.1, rel=0.1)
