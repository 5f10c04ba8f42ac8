import numpy as np
import pytest

import crl_core as crl


@pytest.mark.parametrize(
    ("intervene", "causal", "anticausal"),
    [
        ("cause", [0.85, 0.37, 0.057, 0.008], [0.85, 0.71, 0.44, 0.16]),
        ("effect", [0.92, 0.79, 0.47, 0.16], [0.92, 0.55, 0.26, 0.09]),
    ],
)
def test_mean_kl_matches_an_independent_implementation(intervene, causal, anticausal):
    """The reference is itself a mean over 100 episodes, good to about 10%."""
    race = crl.adaptation_curves(intervene=intervene, episodes=600, steps=101)
    for curves, expected in ((race.causal, causal), (race.anticausal, anticausal)):
        kl = (race.optimum[:, None] - curves).mean(axis=0)
        np.testing.assert_allclose(kl[[0, 5, 25, 100]], expected, rtol=0.15)


@pytest.mark.parametrize("categories", [2, 5, 30])
def test_after_a_new_cause_the_anticausal_logits_are_n_times_as_far(categories):
    causal, anticausal = crl.adaptation_curves(categories=categories, steps=1).distances
    np.testing.assert_allclose(causal[1], 0, atol=1e-18)
    assert (anticausal.sum(axis=0) >= categories * causal.sum(axis=0) - 1e-9).all()


@pytest.mark.parametrize("intervene", ["cause", "effect", "mechanism", "none"])
@pytest.mark.parametrize("learning_rate", [0.1, 100])
def test_both_start_level_and_never_pass_the_optimum(intervene, learning_rate):
    race = crl.adaptation_curves(
        intervene=intervene, episodes=7, steps=30, batch_size=1, learning_rate=learning_rate
    )
    assert race.causal.shape == race.anticausal.shape == (7, 30)
    np.testing.assert_allclose(race.causal[:, 0], race.anticausal[:, 0])
    assert (np.maximum(race.causal, race.anticausal) <= race.optimum[:, None] + 1e-12).all()


def test_the_verdict_is_read_off_the_curves():
    race = crl.adaptation_curves(episodes=30, steps=60, batch_size=20)
    numbers, gap = race.numbers(), np.median(race.optimum[:, None] - race.causal, axis=0)
    step = int(numbers["examples_causal"]) // 20
    assert gap[step] <= gap[0] / 2 < gap[step - 1]
    assert numbers["examples_causal"] < numbers["examples_anticausal"]


@pytest.mark.parametrize(
    "bad",
    [
        {"categories": 1},
        {"intervene": "both"},
        {"episodes": 10**9},
        {"steps": 0},
        {"batch_size": 1.5},
        {"learning_rate": float("nan")},
    ],
)
def test_bad_input_names_its_cause(bad):
    with pytest.raises(ValueError, match=next(iter(bad))):
        crl.adaptation_curves(**bad)
