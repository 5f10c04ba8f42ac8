"""The neural autoencoder, on planted worlds that share no code with the library's."""

import pickle

import numpy as np
import pytest
import torch
from scipy.special import log_softmax
from scipy.stats import multivariate_normal

import crl_core as crl
from benchmarks.neural_worlds import FAMILIES, Trial
from crl_core.data.dataset import unpack
from crl_core.learners.latents import choice
from crl_core.learners.latents.learn import LatentLearner
from crl_core.learners.latents.local_shape import LocalShape
from crl_core.learners.latents.neural.grouping import shared_directions
from crl_core.learners.latents.neural.inputs import Components
from crl_core.learners.latents.neural.losses import RIDGE, BatchMoments, condition_loss
from crl_core.learners.latents.neural.unfolding import unfolding_encoder

slow = pytest.mark.slow


def trial(family="tanh", dim=3, align="do", flaw="", seed=0):
    return Trial(np.random.default_rng(seed), family, dim, align, flaw)


def failures(model):
    return " ".join(model.checks.query("not held")["evidence"])


def components_of(baseline, conditions):
    inputs = unpack(baseline, conditions)
    return Components.fit(inputs, [inputs.baseline, *inputs.conditions.values()], None)


def test_five_do_values_identify_every_latent_with_nothing_given():
    world = trial()
    baseline, conditions = world.data()
    model = crl.learn_latents(baseline, conditions)
    assert (model.latent_dim, model.degree, model.identified.sum()) == (3, None, 3)
    assert world.judge(model)[1].min() >= 0.99
    assert list(model.targets.values()) == [(index // 5,) for index in range(15)]
    assert "chose a neural network" in choice.reason_for(model)
    x = world.observe(world.latents(500))
    assert ((model.decode(model.encode(x)) - x) ** 2).mean() < 0.05 * x.var(axis=0).mean()
    assert np.array_equal(pickle.loads(pickle.dumps(model)).encode(x), model.encode(x))


@slow
@pytest.mark.parametrize("align", ["do", "perfect"])
@pytest.mark.parametrize("family", FAMILIES)
def test_every_family_of_decoder_is_undone(family, align):
    world = trial(family, 4, align)
    model = crl.learn_latents(*world.data(), method="neural", align=align)
    score, own = world.judge(model)
    assert model.latent_dim == 4
    assert score >= 97
    assert own[model.identified].min(initial=1) >= 0.97


@slow
@pytest.mark.parametrize(
    ("align", "flaw", "reason"),
    [
        ("do", "one value", "at least 3 different values"),
        ("do", "close values", "away from its do-values"),
        ("do", "shift", "held no latent constant"),
        ("perfect", "missing", "every latent needs one"),
        ("perfect", "shift", "may only have shifted"),
    ],
)
def test_interventions_that_are_too_weak_identify_nothing(align, flaw, reason):
    model = crl.learn_latents(*trial(align=align, flaw=flaw).data(), method="neural", align=align)
    assert not model.identified.any()
    assert reason in failures(model)


@slow
def test_perfect_interventions_are_guessed_but_not_claimed():
    world = trial(align="perfect")
    model = crl.learn_latents(*world.data(), method="neural")
    assert world.judge(model)[0] >= 97
    assert not model.identified.any()
    assert "guessed" in failures(model)


@slow
def test_too_few_conditions_or_rows_are_named():
    baseline, conditions = trial().data()
    alone = crl.learn_latents(baseline, method="neural")
    short = crl.learn_latents(baseline, [rows[:12] for rows in conditions], method="neural")
    assert not alone.identified.any()
    assert "There are no interventions" in failures(alone)
    assert not short.identified.any()
    assert "needs at least 20 rows" in failures(short)


@slow
def test_a_distant_condition_is_left_out_and_a_short_baseline_is_named():
    baseline, conditions = trial(dim=2).data()
    model = crl.learn_latents(baseline, [*conditions, conditions[0] + 1e9], method="neural")
    assert model.identified.tolist() == [True, True]
    assert "could not learn from 'condition 11'" in failures(model)
    model = crl.learn_latents(baseline[:30], conditions, method="neural")
    assert not model.identified.any()
    assert "at least 200 rows" in failures(model)


@slow
def test_a_paused_run_ends_like_one_that_was_not():
    data = trial(dim=2).data()
    learner, model = LatentLearner(method="neural"), None
    while model is None:
        learner = pickle.loads(pickle.dumps(learner))
        model = learner.train(*data, more_epochs=3)
    whole = crl.learn_latents(*data, method="neural")
    assert np.array_equal(model.encode(data[0]), whole.encode(data[0]))


def test_a_stopped_run_identifies_nothing():
    model = crl.learn_latents(*trial(dim=2).data(), method="neural", epochs=2)
    assert not model.identified.any()
    assert "stopped early" in failures(model)


@pytest.mark.parametrize("noise", [0, 0.03])
def test_auto_gives_the_polynomial_models_own_result(noise):
    world = crl.World("a = uniform(-1, 1); b = a + normal()", degree=3, noise=noise)
    data = world.sample(1_000, ["a = 0.5", "b = 0", "a = 0", "b = 1"])[0]
    auto, fast = (crl.learn_latents(data, method=method) for method in ("auto", "fast"))
    assert auto.degree == 3
    assert np.array_equal(auto.encode(data.baseline), fast.encode(data.baseline))


def test_targets_that_the_data_contradict_are_not_believed():
    world = crl.World("a = uniform(-1, 1); b = a + normal(); c = normal()", degree=2)
    data = world.sample(500, ["a = 0.5", "b = 0", "c = 1"])[0]
    assert crl.learn_latents(data, targets=["a", "b", None]).identified.all()
    model = crl.learn_latents(data, targets={"a = 0.5": "same", "b = 0": "same"})
    assert model.identified.tolist() == [False, False, True]
    assert "act on different latents" in failures(model)
    with pytest.raises(ValueError, match="2 entries for 3 conditions"):
        crl.learn_latents(data, targets=[0, 1])
    with pytest.raises(ValueError, match="one name or number"):
        crl.learn_latents(data, targets=[[0, 1], 1, 2])


@pytest.mark.parametrize("family", FAMILIES)
@pytest.mark.parametrize("dim", [2, 5])
def test_neighbourhoods_show_the_number_of_latents(family, dim):
    baseline, conditions = trial(family, dim).data()
    components = components_of(baseline, conditions)
    scores = [components.scores(rows) for rows in (baseline, *conditions)]
    shape = LocalShape.of(scores, components.variances)
    assert shape.latent_count(None) == shape.latent_count(dim) == dim


def test_the_condition_loss_is_the_cross_entropy_of_gaussian_densities():
    rng = np.random.default_rng(0)
    sets = rng.normal(size=(3, 40, 2)) @ rng.normal(size=(3, 2, 2)) + rng.normal(size=(3, 1, 2))
    rows = sets.reshape(-1, 2)
    ridge = RIDGE * np.cov(rows.T, bias=True)
    densities = [
        multivariate_normal(each.mean(axis=0), np.cov(each.T, bias=True) + ridge).logpdf(rows)
        for each in sets
    ]
    expected = -log_softmax(densities, axis=0)[np.repeat(range(3), 40), range(120)].mean()
    loss = condition_loss(BatchMoments.of(torch.tensor(rows).float(), 3))
    assert loss.item() == pytest.approx(expected, rel=1e-3)


def test_do_values_that_fan_out_still_share_a_direction():
    rng = np.random.default_rng(0)

    def codes(latent=None, value=0):
        z = rng.normal(size=(300, 2))
        if latent is not None:
            z[:, latent] = value
        return np.column_stack([z[:, 0] * (1 + 0.3 * z[:, 1]), z[:, 1]])

    held = [codes(latent, value) for latent in (0, 1) for value in (-1.5, 0, 1.5)]
    directions = shared_directions([codes(), *held], [None] * 6)
    assert not directions[0].any()
    assert [len(np.unique(rows, axis=0)) for rows in np.split(directions[1:], 2)] == [1, 1]
    assert abs(directions[1:]).argmax(axis=1).tolist() == [0, 0, 0, 1, 1, 1]


def test_the_start_unrolls_a_curve_that_principal_components_fold():
    position = np.random.default_rng(0).uniform(0, 1, 600)
    bumps = np.exp(-(((position[:, None] - np.linspace(0, 1, 30)) / 0.08) ** 2))
    first_component = bumps @ np.linalg.eigh(np.cov(bumps.T))[1][:, -1:]
    assert crl.mcc(first_component, position[:, None]) < 90
    assert crl.mcc(bumps @ unfolding_encoder(bumps, bumps, 1), position[:, None]) > 99


def test_a_column_that_gives_the_condition_away_is_left_out():
    baseline, conditions = trial(dim=2).data()
    baseline, *conditions = (
        np.column_stack([np.arange(len(rows)), np.full(len(rows), dose), rows])
        for dose, rows in enumerate([baseline, *conditions])
    )
    assert components_of(baseline, conditions).ignored == (0, 1)


@pytest.mark.parametrize("mean", [0.1, 1, 30])
def test_counts_are_restored_to_their_mean(mean):
    counts = np.random.default_rng(0).poisson(mean, (4_000, 3))
    restored = components_of(counts, []).restore(np.zeros((1, 3)))
    assert restored[0] == pytest.approx(counts.mean(axis=0), rel=0.17)


def test_overdispersed_counts_still_show_their_number_of_latents():
    world, rng = trial("counts"), np.random.default_rng(1)
    slopes, shifts = rng.normal(size=(3, 100)) / np.sqrt(3), rng.normal(2.5, 0.7, 100)
    world.decode = lambda z: rng.poisson(rng.gamma(10, np.exp(0.6 * z @ slopes + shifts) / 10))
    world.scale = 0
    baseline, conditions = world.data()
    components = components_of(baseline, conditions)
    scores = [components.scores(rows) for rows in (baseline, *conditions)]
    assert LocalShape.of(scores, components.variances).latent_count(None) == 3


def test_codes_in_a_data_frame_are_decoded_by_their_names():
    data = crl.World("a = normal(); b = normal()", degree=2).sample(500, ["a = 1", "b = 0"])[0]
    model = crl.learn_latents(data)
    codes = model.encode(data).baseline
    assert np.allclose(model.decode(codes[["z2", "z1"]]), data.baseline, atol=1e-4)


@slow
def test_a_slight_drop_does_not_lose_latents_with_perfect_interventions():
    rng = np.random.default_rng(4270470845)  # its neighbourhoods suggest four latents
    world = Trial(rng, "network", int(rng.integers(2, 7)), "perfect")
    model = crl.learn_latents(*world.data(), method="neural", align="perfect")
    assert model.latent_dim == world.dim == 6
    assert world.judge(model)[1][model.identified].min(initial=1) >= 0.97
