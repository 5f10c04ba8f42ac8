from functools import partial

import numpy as np
import pytest
import torch

import crl_core as crl
from crl_core.experiments.base import experiment_for
from crl_core.worlds.pairs import count_pairs

OPTIMISERS = {"sgd": torch.optim.SGD, "adam": torch.optim.Adam}


def slow_modules(before, after, batches):
    """Row by row: each hypothesis is weighted by how well it has predicted the rows so far."""
    size, curve = len(before), []
    seen, marginal_weights, conditional_weights = (
        np.ones((size, size)),
        np.ones(2),
        np.array([2.0, 1, 1]),
    )

    def tables():
        parents, children = ((seen - 1).sum(axis=axis) + 1 for axis in (1, 0))
        marginals = [before.sum(axis=1), parents / parents.sum()]
        return np.array(marginals), np.array(
            [
                each / each.sum(axis=1, keepdims=True)
                for each in (before, seen, np.tile(children, (size, 1)))
            ]
        )

    for counts in batches:
        marginal, conditional = (
            np.average(each, 0, weights)
            for each, weights in zip(tables(), (marginal_weights, conditional_weights), strict=True)
        )
        # Until the first batch, nothing tells it that the world may have changed.
        curve.append((after * np.log(marginal[:, None] * conditional if curve else before)).sum())
        for a, b in np.repeat(np.argwhere(counts), counts[counts > 0], axis=0):
            marginal_weights = marginal_weights * tables()[0][:, a]
            conditional_weights = conditional_weights * tables()[1][:, a, b]
            seen[a, b] += 1
    return curve


def slow_race(before, after, batches, rate, kind):
    """One episode of one model, P(rows) P(columns | rows), with torch's own gradients."""
    marginal = torch.tensor(np.log(before.sum(axis=1)), requires_grad=True)
    conditional = torch.tensor(np.log(before), requires_grad=True)
    optimiser, curve = kind([marginal, conditional], lr=rate), []
    for counts in batches:
        joint = marginal.log_softmax(0)[:, None] + conditional.log_softmax(1)
        curve.append((joint * torch.tensor(after)).sum().item())
        optimiser.zero_grad()
        (-(joint * torch.tensor(counts / counts.sum())).sum()).backward()
        optimiser.step()
    return curve


@pytest.mark.parametrize("intervene", ["cause", "effect", "mechanism"])
@pytest.mark.parametrize("update", ["sgd", "adam", "modules"])
def test_the_race_matches_a_slow_implementation(intervene, update, monkeypatch):
    batches = []

    def recorded(*arguments):
        batches.append(count_pairs(*arguments))
        return batches[-1]

    monkeypatch.setattr("crl_core.experiments.adaptation.race.count_pairs", recorded)
    sizes = {"episodes": 3, "steps": 40, "batch_size": 100 if update != "modules" else 3}
    race = crl.run(
        crl.AdaptationConfig(intervene=intervene, update=update, learning_rate=0.7, **sizes)
    )
    slow = (
        slow_modules
        if update == "modules"
        else partial(slow_race, rate=0.7, kind=OPTIMISERS[update])
    )
    before, after = (pair.joint for pair in experiment_for(race.config).pairs())
    for episode, (old, new, counts) in enumerate(
        zip(before, after, np.stack(batches, 1), strict=True)
    ):
        np.testing.assert_allclose(
            counts.sum(axis=0) / counts.sum(), new, atol=1.5 / counts.sum() ** 0.5
        )
        np.testing.assert_allclose(race.causal[episode], slow(old, new, counts), rtol=1e-6)
        np.testing.assert_allclose(
            race.anticausal[episode], slow(old.T, new.T, counts.mT), rtol=1e-6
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


def test_the_chart_holds_gaps_and_each_dot_is_the_area_under_one():
    race = crl.run(crl.AdaptationConfig(episodes=11, batch_size=7))
    gaps = race.optimum[:, None] - race.anticausal
    np.testing.assert_allclose(crl.plot(race).data[1].y, np.median(gaps, axis=0), rtol=1e-6)
    np.testing.assert_allclose(crl.plot(race, "regrets").data[0].y, 7 * gaps.sum(axis=1), rtol=1e-6)


def test_a_change_to_the_effect_misleads_gradient_steps_alone():
    runs = crl.sweep(
        crl.AdaptationConfig(intervene="effect"),
        {"update": ["sgd", "modules"]},
        seeds=3,
        progress=False,
    )
    shares = runs.groupby("update")["causal_share"]
    assert shares.max()["sgd"] < 20 < 80 < shares.min()["modules"]


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("cause", ["50,27,14,9", "46,30,14,10", "41,33,16,10"])
def test_a_change_below_the_noise_is_not_timed(cause, seed):
    race = crl.run(crl.AdaptationConfig(drawn=True, cause=cause, seed=seed))
    assert "examples_anticausal" not in race.numbers()
    assert "small next to the noise" in race.verdict.text
    assert "needs" not in race.verdict.text


def test_the_same_change_is_timed_once_the_batches_are_less_noisy():
    race = crl.run(crl.AdaptationConfig(drawn=True, cause="50,27,14,9", batch_size=500))
    assert race.numbers()["examples_causal"] < race.numbers()["examples_anticausal"] <= 5_000


@pytest.mark.parametrize("update", ["sgd", "adam"])
def test_the_noise_floor_is_where_the_curves_end_up(update):
    race = crl.run(crl.AdaptationConfig(drawn=True, cause="50,27,14,9", update=update, steps=400))
    assert race.noise_floor == pytest.approx(race.median_gaps[:, 200:].mean(), rel=0.25)


@pytest.mark.parametrize("size", [2, 10])
def test_the_gradients_count_parameters_as_the_theorem_does(size):
    result = crl.run(crl.AdaptationConfig(view="gradients", categories=size))
    drawn = [trace.y[0] for trace in crl.plot(result, "moving").data]
    assert drawn == [size - 1, size**2 - 1]
    assert f"B→A must relearn {size**2 - 1}." in result.verdict.text


@pytest.mark.parametrize("view", ["race", "belief"])
def test_a_wrong_direction_is_explained_by_the_assumption_that_is_crossed(view):
    result = crl.run(crl.AdaptationConfig(view=view, intervene="effect"))
    (crossed,) = (each for each in next(iter(result.findings.theorems.values())) if not each.held)
    assert result.verdict.tone == "bad"
    assert crossed.failure in result.verdict.text


def test_the_race_runs_the_very_change_that_was_drawn():
    config = crl.AdaptationConfig(drawn=True, cause="70,10,10,10", batch_size=1_000)
    data, _ = crl.simulate(config)
    (after,) = data.conditions.values()
    assert after["A"].value_counts(normalize=True).sort_index().tolist() == pytest.approx(
        [0.7, 0.1, 0.1, 0.1], abs=0.01
    )
    assert crl.run(config).parameters_to_relearn == (3, 15)


def test_the_bayesian_learner_relearns_one_row_after_a_change_to_the_effect():
    config = {"categories": 10, "update": "modules", "steps": 10}
    counts = {
        target: crl.run(crl.AdaptationConfig(intervene=target, **config)).parameters_to_relearn
        for target in ("cause", "effect", "mechanism")
    }
    assert counts == {"cause": (9, 99), "effect": (9, 18), "mechanism": (90, 99)}
