import numpy as np
import pytest
import torch

import crl_core as crl
from crl_core.experiments.base import experiment_for
from crl_core.worlds.pairs import count_pairs


def slow_race(before, after, batches, rate):
    """One episode of one model, P(rows) P(columns | rows), with torch's own gradients."""
    marginal = torch.tensor(np.log(before.sum(axis=1)), requires_grad=True)
    conditional = torch.tensor(np.log(before), requires_grad=True)
    optimiser, curve = torch.optim.SGD([marginal, conditional], lr=rate), []
    for counts in batches:
        joint = marginal.log_softmax(0)[:, None] + conditional.log_softmax(1)
        curve.append((joint * torch.tensor(after)).sum().item())
        optimiser.zero_grad()
        (-(joint * torch.tensor(counts / counts.sum())).sum()).backward()
        optimiser.step()
    return curve


@pytest.mark.parametrize("intervene", ["cause", "effect", "mechanism"])
def test_the_race_matches_a_slow_implementation(intervene, monkeypatch):
    batches = []

    def recorded(*arguments):
        batches.append(count_pairs(*arguments))
        return batches[-1]

    monkeypatch.setattr("crl_core.experiments.adaptation.race.count_pairs", recorded)
    race = crl.adaptation_curves(intervene=intervene, episodes=3, steps=40, learning_rate=0.7)
    before, after = (pair.joint for pair in experiment_for(race.config).pairs())
    for episode, (old, new, counts) in enumerate(
        zip(before, after, np.stack(batches, 1), strict=True)
    ):
        np.testing.assert_allclose(counts.sum(axis=0) / counts.sum(), new, atol=0.025)
        np.testing.assert_allclose(race.causal[episode], slow_race(old, new, counts, 0.7))
        np.testing.assert_allclose(
            race.anticausal[episode], slow_race(old.T, new.T, counts.mT, 0.7)
        )
        assert race.optimum[episode] == pytest.approx((new * np.log(new)).sum())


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
