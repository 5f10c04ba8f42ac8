"""Arrows that only look like causes are not confirmed, and the true ones beside them are."""

import numpy as np
import pandas as pd
import pytest

import crl_core as crl
from benchmarks import flawed_graph_worlds


def learned(rows, *changes):
    """`rows(**change)` gives the columns of one condition, and `rows()` those of the baseline."""
    return crl.learn_graph(pd.DataFrame(rows()), [pd.DataFrame(rows(**each)) for each in changes])


def named(model, arrows):
    return {f"{model.names[i]}>{model.names[j]}" for i, j in np.argwhere(arrows)}


def failed(model):
    return set(model.checks.query("not held")["check"])


@pytest.mark.parametrize("gain", [0.2, 0.3, 0.4])
def test_a_weak_move_of_two_sensors_is_not_enough(rng, gain):
    def rows(gain=0.0):
        level = rng.normal(gain, 1, 1_500)
        return {"a": level + rng.normal(0, 0.5, 1_500), "b": level + rng.normal(0, 0.7, 1_500)}

    models = [learned(rows, {"gain": gain}) for _ in range(8)]
    assert not any(model.confirmed.any() for model in models)
    assert any("Each effect moves as far as predicted" in failed(model) for model in models)


@pytest.mark.parametrize("change", ["a = a + 1", "a = 0", "a = normal(0, 3)", "a = a + 10000"])
def test_a_cause_with_the_same_correlation_as_those_sensors_is_confirmed(change):
    world = crl.World("a = normal(0, 1.1); b = 0.8*a + normal(0, 0.8)")
    assert crl.learn_graph(world.sample(3_000, [change])[0]).confirmed[0, 1]


def test_sensors_whose_noise_grows_with_the_signal(rng):
    def rows(raised=None, low=0):
        x = rng.uniform(0, 85, (3, 800)) + low * (np.arange(3) == raised)[:, None]
        light = [4, 3, 2] @ (x - 0.0003 * x**2) * rng.normal(1, 0.02, 800)
        near, far = light * rng.normal(1, [[0.015], [0.03]], (2, 800))
        return {"r": x[0], "g": x[1], "b": x[2], "near": near, "far": far}

    for _ in range(2):
        model = learned(rows, *({"raised": k, "low": low} for k in range(3) for low in (85, 170)))
        assert not model.confirmed[3:].any()


def mediated(rng, mechanism):
    def rows(a=0, b=0):
        a, b = rng.normal([[a], [b]], 1, (2, 2_000))
        c = mechanism(a, b) + rng.normal(0, 0.1, 2_000)
        return {"a": a, "b": b, "c": c, "d": c + rng.normal(0, 0.3, 2_000)}

    return learned(rows, {"a": 1}, {"b": 1})


@pytest.mark.parametrize(
    "mechanism",
    [lambda a, b: np.tanh(2 * (a - b)), lambda a, b: np.sign(a - 0.3) + 0.2 * b],
    ids=["curve of a sum", "steps"],
)
def test_steps_and_curves_of_a_sum_are_fitted(rng, mechanism):
    model = mediated(rng, mechanism)
    assert named(model, model.adjacency) == {"a>c", "b>c", "c>d"}
    np.testing.assert_array_equal(model.targets, np.eye(2, 4))


@pytest.mark.parametrize(
    "mechanism",
    [np.maximum, np.hypot, lambda a, b: abs(a - b), lambda a, b: np.sign(a) + np.sign(b)],
)
def test_a_mediator_that_no_module_fits_is_not_skipped(rng, mechanism):
    model = mediated(rng, mechanism)
    assert named(model, model.confirmed) <= {"a>c", "b>c", "c>d"}


def test_two_effects_of_one_step_do_not_confirm_each_other(rng):
    def rows(shift=0):
        a = rng.normal(shift, 1, 1_000)
        b, c = np.sign(a - 0.5) + rng.normal(0, [[0.08], [0.2]], (2, 1_000))
        return {"a": a, "b": b, "c": c}

    assert not any(learned(rows, {"shift": 1}).confirmed[1:].any() for _ in range(8))


@pytest.mark.slow
def test_random_worlds_of_sensors_and_hard_mechanisms(rng):
    worlds = [
        make(rng)
        for make in (flawed_graph_worlds.proxies, flawed_graph_worlds.hard_mechanisms)
        for _ in range(8)
    ]
    found = [(crl.learn_graph(w.train, w.episodes).confirmed, w.adjacency) for w in worlds]
    right, wrong = np.sum([[(c & true).sum(), (c & ~true).sum()] for c, true in found], axis=0)
    assert right >= 30
    assert wrong <= 0.03 * right


@pytest.mark.parametrize("value", ["1000", "1e7", "1e60"])
def test_a_do_value_far_outside_the_data(value):
    world = crl.World("a = normal(); b = a^3 + normal(); c = 2*b - a + normal()")
    model = crl.learn_graph(world.sample(1_000, [f"a = {value}", "b = b + 3"])[0])
    np.testing.assert_array_equal(model.adjacency, world.adjacency)
    assert model.targets[0, 0]
    assert "No intervention is too extreme to use" in failed(model)


@pytest.mark.parametrize("noise", [0.0, 0.4])
def test_one_diluted_slope_casts_doubt_on_every_arrow_out_of_a_sensor(rng, noise):
    """On its own, the arrow to the weak effect is within its wide margin."""

    def rows(shift=0.0):
        level = rng.normal(shift, 1, 2_000)
        sensor, strong, weak = level + rng.normal(0, [[noise], [1], [3]], (3, 2_000))
        return {"sensor": sensor, "strong": strong, "weak": weak}

    for _ in range(20 if noise else 3):
        model = learned(rows, {"shift": 2})
        expected = set() if noise else {"sensor>strong", "sensor>weak"}
        assert named(model, model.confirmed) == expected
