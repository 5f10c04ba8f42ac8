import pickle
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
import torch

import crl_core as crl

SMALL = crl.IdentifyConfig(latent_dim=3, degree=1, rows=600, observation_dim=8)


def flattest(data, latent_dim):
    """A student's answer for a linear decoder: the direction that each intervention flattens."""
    axes = np.linalg.svd(data.baseline - data.baseline.mean(), full_matrices=False)[2][
        :latent_dim
    ].T
    flat = [np.linalg.eigh((x @ axes).cov())[1][:, 0] for x in data.conditions.values()]
    return SimpleNamespace(encode=lambda x: x @ axes @ np.transpose(flat))


def test_a_students_learner_is_scored_like_ours():
    assert crl.run(SMALL, flattest).verdict.finding == "recovered"
    fewer = crl.run(SMALL.changed(interventions=2), flattest)
    assert (fewer.verdict.finding, fewer.numbers()["mcc"]) == (
        "too_few_codes",
        pytest.approx(200 / 3),
    )


@pytest.mark.parametrize(
    ("config", "learner", "number"),
    [
        (crl.IdentifyConfig(interventions=2, noise=0.1, seed=3), crl.learn_latents, "mcc"),
        (crl.SupportsConfig(latent_dim=3, seed=0), crl.learn_latents, "mcc"),
        (crl.GraphConfig(episodes=1, rows=100, episode_rows=5), crl.learn_graph, "shd"),
        (crl.RotationConfig(episodes=10), crl.learn_rotation, "mcc"),
        (crl.PipelineConfig(), crl.learn_latents, "mcc"),
        (crl.ImagesConfig(), crl.learn_image_latents, "mcc"),
    ],
    ids=lambda each: getattr(each, "page", ""),
)
@pytest.mark.slow
def test_simulate_gives_what_the_pages_learner_sees(config, learner, number):
    def seeded(data, seed):
        sizes = (
            {"latent_dim": config.latent_dim, "degree": 2} if learner is crl.learn_latents else {}
        )
        assert data.baseline.equals(crl.simulate(config)[0].baseline)
        return learner(data, seed=seed, **sizes)

    own, again = crl.run(config), crl.run(config, seeded)
    assert again.numbers()[number] == pytest.approx(own.numbers()[number])
    assert own.data.baseline.equals(again.data.baseline)


def test_a_learner_that_memorises_its_rows_gains_nothing():
    data, truth = crl.simulate(SMALL)
    known = dict(zip(data.baseline["x1"], truth.latents, strict=True))
    recall = SimpleNamespace(encode=lambda x: [known.get(key, np.zeros(3)) for key in x["x1"]])
    assert crl.mcc(recall.encode(data.baseline), truth.latents) == pytest.approx(100)
    assert crl.run(SMALL, lambda _: recall).numbers()["mcc"] == 0
    assert crl.run(data, lambda _: recall, truth=truth).numbers()["mcc"] == 0


def test_the_baselines_do_what_their_theory_says():
    independent = SMALL.changed(scm="uniform", rows=5_000)
    assert crl.run(independent, "FastICA").numbers()["mcc"] > 99.9
    assert crl.run(independent, "pca").verdict.finding == "mixed"
    assert crl.run(independent.changed(scm="correlated"), "ica").numbers()["mcc"] < 97


def test_the_papers_recipe_runs_on_a_users_arrays(plant):
    x, sets, z, fresh = plant(dim=2, degree=1, rows=4_000)
    model = crl.learn_latents(x, sets, latent_dim=2, degree=1, method="paper", epochs=8)
    assert crl.mcc(model.encode(fresh), z) > 99


def test_the_model_of_a_result_is_the_one_that_was_scored():
    result = crl.run(crl.IdentifyConfig(scm="dense", interventions=1))
    fresh, truth = result.truth.world.sample(20_000)
    found = crl.mcc(result.model.encode(fresh.baseline), truth.latents)
    assert found == pytest.approx(result.numbers()["mcc"], abs=1.5)
    assert (result.model.pinned.sum(), len(result.data.conditions)) == (1, 1)


def test_own_data_with_and_without_a_truth():
    world = crl.World("a = normal(); b = a + normal(); c = b + normal()")
    data, truth = world.sample(500, ["a = normal(2, 1)", "b = normal(-2, 1)", "c = normal(3, 1)"])
    assert crl.run(data, "dag", truth=truth).verdict.finding == "exact"
    unscored = crl.run(data, "dag")
    assert unscored.tables()["arrows"].to_numpy().tolist() == [["a", "b"], ["b", "c"]]
    assert (unscored.truth, unscored.verdict.finding) == (None, "confirmed")
    assert crl.run(data.only("c = normal(3, 1)"), "dag").verdict.finding == "not_confirmed"
    assert crl.run(data, "slides").verdict.finding == "unscored"
    assert len(crl.run(data, "pca", latent_dim=2).tables()["codes"]) == 2_000
    with pytest.raises(ValueError, match="other data"):
        crl.run(world.sample(99)[0], "dag", truth=truth)


def test_a_named_adjacency_goes_by_name_and_each_mistake_is_counted():
    config, names = crl.GraphConfig(graph="chain", variables=4), list("DCBA")
    graph = pd.DataFrame(False, names, names)
    graph.loc["A", "B"] = graph.loc["C", "B"] = graph.loc["D", "A"] = True
    verdict = crl.run(config, lambda _: SimpleNamespace(adjacency=graph)).verdict
    assert str(verdict).endswith("3 mistakes: 1 arrow missed, 1 reversed and 1 added.")


def encoding(encode):
    return lambda _: SimpleNamespace(encode=encode)


def careless(data):
    return data.baseline["gene"]


@pytest.mark.parametrize(
    ("config", "learner", "cause"),
    [
        (SMALL, careless, r"'careless' raised KeyError \(test_running.py, line \d+\): 'gene'"),
        (SMALL, lambda data: None, r"returned None, which has no \.encode"),
        (SMALL, lambda data, depth: 0, "needs 'depth'.*latent_dim"),
        (SMALL, encoding(lambda x: 1 / 0), r"\.encode of .* raised ZeroDivisionError"),
        (SMALL, encoding(lambda x: x["x1"]), r"wrong shape: \(1500,\)"),
        (SMALL, encoding(lambda x: x.T), r"wrong shape: \(8, 1500\)"),
        (SMALL, encoding(lambda x: x), "8 codes for 3 latents"),
        (SMALL, encoding(lambda x: np.nan * x), "NaN"),
        (SMALL, encoding(lambda x: None), "must give real numbers"),
        (SMALL, "pcaa", "Did you mean 'pca'"),
        (SMALL, "dag", "does not suit"),
        (crl.GraphConfig(), lambda _: SimpleNamespace(adjacency=np.eye(2)), r"not \(5, 5\)"),
        (crl.GraphConfig(), lambda _: SimpleNamespace(adjacency=np.full((5, 5), 0.3)), "threshold"),
        (
            crl.GraphConfig(),
            lambda _: SimpleNamespace(adjacency=pd.DataFrame(np.eye(5, k=1), list("EDCBA"))),
            "must name",
        ),
        (crl.GraphConfig(view="estimator"), crl.learn_graph, "takes no other"),
    ],
)
def test_a_learners_mistake_is_named(config, learner, cause):
    with pytest.raises(ValueError, match=cause):
        crl.run(config, learner)


def test_torch_codes_are_fine():
    weights = torch.ones(8, 1, dtype=torch.float64, requires_grad=True)
    assert (
        crl.run(SMALL, encoding(lambda x: torch.tensor(x.to_numpy()) @ weights)).numbers()["mcc"]
        > 0
    )


def test_python_may_pass_the_sliders_but_not_the_library():
    assert crl.run(crl.IdentifyConfig(rows=100)).numbers()["mcc"] > 99
    assert crl.run(crl.IdentifyConfig(noise=0.5)).numbers()["reconstruction_error"] > 0.15
    assert crl.run(crl.GraphConfig(variables=8)).numbers()["exact"]
    with pytest.raises(ValueError, match="limit of 250,000,000 values"):
        crl.run(crl.IdentifyConfig(rows=10**7))
    with pytest.raises(ValueError, match="Did you mean 'noise'"):
        crl.IdentifyConfig(nosie=0.1)


def test_a_result_is_small_when_pickled_and_gives_its_rows_back():
    result = crl.run(crl.IdentifyConfig(rows=20_000))
    stored = pickle.dumps(result)
    assert len(stored) < result.data.baseline.to_numpy().nbytes / 20
    assert pickle.loads(stored).data.baseline.equals(result.data.baseline)


def test_simulated_data_run_like_their_config_in_any_column_order():
    data, truth = crl.simulate(crl.IdentifyConfig())
    turned = crl.Dataset(data.baseline.iloc[:500, ::-1], data.conditions)
    assert crl.run(turned, "fast", truth=truth).numbers()["mcc"] > 99.9


def test_a_stale_truth_is_refused():
    (data, _), (_, other) = (crl.simulate(SMALL.changed(seed=seed, noise=0.1)) for seed in (0, 1))
    with pytest.raises(ValueError, match="other data"):
        crl.run(data, "fast", truth=other)


def test_a_decoder_with_noise_of_its_own_is_scored_against_its_own_truth_alone(rng):
    weights = rng.standard_normal((2, 30))
    world = crl.World(
        "a = normal(); b = a + normal()", decoder=lambda z: rng.normal(z @ weights, 0.1)
    )
    (data, truth), (_, other) = (world.sample(500, ["a = 1", "b = 1"], seed=k) for k in (0, 1))
    assert crl.run(data, "fast", truth=truth).numbers()["mcc"] > 99
    with pytest.raises(ValueError, match="other data"):
        crl.run(data, "fast", truth=other)


def test_our_own_function_is_the_listed_learner_and_shares_its_verdict():
    config = SMALL.changed(align="support", scm="uniform")
    assert crl.run(config, crl.learn_latents).numbers() == crl.run(config).numbers()
    wrapped = crl.run(crl.ImagesConfig(), lambda data: crl.learn_image_latents(data))
    assert wrapped.verdict.finding == "recovered"


def test_a_learner_cannot_spoil_the_callers_data():
    def vandal(data):
        data.baseline.iloc[0, 0] = data.conditions["intervention 1"].iloc[0, 0] = 99
        data.conditions.clear()
        return SimpleNamespace(encode=lambda x: x[["x1"]])

    data, truth = crl.simulate(SMALL)
    crl.run(data, vandal, truth=truth)
    assert data.to_frame().equals(crl.simulate(SMALL)[0].to_frame())


def test_a_typed_world_of_categories_is_learned_as_one():
    world = crl.World("a = choice(0, 1, 2); b = where(bernoulli(0.9), a == 1, bernoulli(0.5))")
    data, truth = world.sample(3_000, ["a = choice([0, 1, 2], [1, 8, 1])"] * 3)
    assert crl.run(data, "dag", truth=truth).numbers()["exact"]


def test_a_learners_annotations_are_never_evaluated():
    def mine(data: NeverImported, latent_dim: int):  # noqa: F821
        return crl.LEARNERS["pca"](data, latent_dim=latent_dim)

    config = crl.IdentifyConfig(latent_dim=2)
    assert crl.run(config, mine).numbers() == crl.run(config, "pca").numbers()
