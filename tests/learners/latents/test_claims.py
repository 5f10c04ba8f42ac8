"""On random worlds, every code that is reported as identified is right."""

import numpy as np
import pandas as pd
import pytest

import crl_core as crl
from benchmarks import latent_worlds
from crl_core.data.principal_components import Spectrum
from crl_core.polynomials import monomial_count


def world(seed=0, align="do", **settings):
    defaults = {"dim": 3, "degree": 2, "columns": 30, "shape": "normal", "link": "linear"}
    trial = latent_worlds.sound(np.random.default_rng(seed), align, **(defaults | settings))
    trial.given_sizes = {}
    return trial


def learn_and_check(trial):
    """Learn a model, and check that each identified code is right."""
    model = trial.learn()
    assert (trial.own_correlations(model)[0] >= 0.99).all()
    return model


def evidence(model, word):
    return model.checks["evidence"].str.contains(word, regex=False).sum()


@pytest.mark.slow
def test_identified_codes_are_right_in_random_worlds():
    table = pd.DataFrame(map(latent_worlds.judge, range(80)))
    sound = table[~table["broken"]]
    assert table["right"].sum() >= 0.99 * table["claimed"].sum()
    assert sound["claimed"].sum() >= 0.95 * sound["latents"].sum()


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.slow
def test_repeats_under_noise_and_idle_conditions_take_no_code(seed):
    trial = world(seed, noise=0.03)
    trial.changes += [{}, *({node: trial.do()} for node in range(3))]
    model = learn_and_check(trial)
    assert model.identified.tolist() == [True] * 3
    assert (
        evidence(model, "look like the observational data"),
        evidence(model, "flattened 1 direction"),
    ) == (1, 6)


@pytest.mark.parametrize(
    ("targets", "latents", "blocks"),
    [
        ([(0, 1), (1, 2), (2, 3), (3, 0)], 4, []),
        ([(0, 1), (1, 2)], 1, [2, 2]),
        ([(0, 1, 2), (0, 1, 3), (1, 2, 3)], 1, [2, 2, 2]),
        ([(0, 1), (0, 1)], 0, [2]),
        ([(0,), (0, 1, 2)], 1, [3]),
    ],
)
@pytest.mark.slow
def test_overlaps_give_the_latents_that_they_determine_and_blocks_for_the_rest(
    targets, latents, blocks
):
    trial = world(dim=4, noise=0.01)
    trial.changes = [{node: trial.do() for node in nodes} for nodes in targets]
    model = learn_and_check(trial)
    assert model.identified.sum() == model.pinned.sum() == latents
    assert list(map(len, model.blocks)) == blocks


def test_a_child_that_barely_varies_once_its_parent_is_held_is_no_second_target():
    quiet = crl.World("a = normal(); b = a^2 + normal(0, 0.05)", degree=2)
    data, truth = quiet.sample(1_000, ["a = 1", "b = 2"])
    assert crl.run(data, "fast", truth=truth).numbers()["identified"] == 2


def test_a_condition_that_ties_latents_together_is_caught():
    data, _ = crl.World("a = normal(); b = normal()", degree=2).sample(
        500, ["a = 1", "b = 1", "b = a"]
    )
    assert not crl.learn_latents(data).identified.any()


@pytest.mark.parametrize("noise", [0, 0.03])
@pytest.mark.parametrize(
    ("dim", "degree"), [(1, 3), (2, 4), (4, 2), (5, 1), (3, 2), (2, 3), (7, 2)]
)
@pytest.mark.slow
def test_sizes_are_found(dim, degree, noise):
    model = crl.learn_latents(world(dim=dim, degree=degree, columns=60, noise=noise).data()[0])
    assert (model.latent_dim, model.degree, model.converged) == (dim, degree, True)


@pytest.mark.parametrize("noise", [0, 0.02])
@pytest.mark.parametrize(("dim", "degree"), [(5, 2), (3, 4), (5, 3)])
def test_sizes_that_are_too_high_give_the_true_latents_and_spare_codes(dim, degree, noise):
    trial = world(noise=noise)
    trial.given_sizes = {"latent_dim": dim, "degree": degree}
    model, x = learn_and_check(trial), trial.observe(trial.latents(9))
    assert (model.latent_dim, model.degree) == (3, 2)
    assert model.identified.tolist() == (~model.spare).tolist() == [True] * 3 + [False] * (dim - 3)
    assert not model.encode(x)[:, 3:].any()
    assert model.decode(model.encode(x)).shape == x.shape


@pytest.mark.slow
def test_when_no_polynomial_fits_it_says_so_and_gives_the_nearest():
    trial = world(dim=2)
    trial.warp = lambda x: np.tanh(x / 3)
    model = trial.learn()
    assert (model.latent_dim, model.converged, model.identified.any()) == (2, False, False)
    assert evidence(model, "No polynomial")


def test_a_code_that_could_be_bent_is_not_claimed():
    config = crl.IdentifyConfig(
        latent_dim=3, scm="uniform", decoder="one_power", observation_dim=12
    )
    numbers = crl.run(config).numbers()
    assert (numbers["converged"], numbers["identified"]) == (1, 0)


def text_cells(x, cells):
    frame = pd.DataFrame(x).astype(object)
    return frame.mask(cells, np.resize(["NA", " ", None, pd.NA, "n/a", "?"], x.shape))


MARKS = {
    "NaN": lambda x, cells: np.where(cells, np.nan, x),
    "infinity": lambda x, cells: np.where(cells, np.inf, x),
    "masked": lambda x, cells: np.ma.array(np.where(cells, 0, x), mask=cells),
    "nullable": lambda x, cells: pd.DataFrame(x).astype("Float64").mask(cells),
    "text": text_cells,
    "-999": lambda x, cells: np.where(cells, -999 * x.std(axis=0), x),
    "a modest glitch": lambda x, cells: x + 5 * x.std(axis=0) * cells,
    "a row of zeros": lambda x, cells: x * ~cells.any(axis=1, keepdims=True),
}


@pytest.mark.parametrize("noise", [0, 0.02])
@pytest.mark.parametrize("mark", MARKS)
@pytest.mark.slow
def test_corrupted_rows_are_set_aside_and_counted(rng, mark, noise):
    trial, counts = world(noise=noise, each=400), []

    def corrupt(x):
        cells = rng.random(x.shape) < 0.001
        counts.append(cells.any(axis=1).sum())
        return MARKS[mark](x, cells)

    trial.corrupt = corrupt
    model = learn_and_check(trial)
    assert model.identified.tolist() == [True] * 3
    assert evidence(model, f"{sum(counts)} of 3,200 rows could not be used")


@pytest.mark.parametrize("degree", [1, 2, 4])
@pytest.mark.parametrize("shape", ["normal", "laplace"])
def test_heavy_tails_and_saved_digits_are_not_outliers(degree, shape):
    trial = world(dim=2, degree=degree, shape=shape)
    trial.corrupt = lambda x: np.char.mod("%.5g", x).astype(float)
    assert learn_and_check(trial).checks["held"].all()


def test_rows_with_gaps_keep_their_place_in_a_result():
    x, sets = world().data()
    x[5, 3] = np.nan
    result = crl.run(crl.Dataset(x, sets), "fast")
    assert result.verdict.finding == "identified"
    assert np.flatnonzero(result.tables()["codes"]["code1"].isna()).tolist() == [5]


@pytest.mark.parametrize(("dim", "degree"), [(3, 2), (4, 2), (10, 2), (4, 3), (9, 1)])
@pytest.mark.slow
def test_weak_directions_of_exact_data_are_not_taken_for_noise(dim, degree):
    directions = monomial_count(dim, degree) - 1
    for spare in range(1, directions // 3):
        x, _ = world(spare, dim=dim, degree=degree, columns=directions + spare, noise=0).data()
        assert Spectrum.fit(x).rank == directions


@pytest.mark.parametrize("dim", [1, 2, 5, 10])
def test_perfect_interventions_give_the_latents(dim):
    trial = world(dim, "perfect", dim=dim, columns=80)
    model = trial.learn()
    assert trial.own_correlations(model)[1] >= 99.5
    assert model.identified.mean() >= 0.9


LINEAR = "a = normal(); b = 0.8*a + normal(0, 0.5); c = 0.7*b - 0.5*a + normal(0, 0.6)"


@pytest.mark.parametrize(
    ("equations", "changes", "claimed"),
    [
        (LINEAR, ["c = normal(0, 0.4)", "a = normal(0, 2)", "b = normal(0, 1.3)"], 3),
        (LINEAR, ["a = 1", "b = normal(2, 1)", "", "b = normal(-1, 0.5)", "c = laplace(2, 1)"], 3),
        (LINEAR, ["c = normal(2, 0.5)"], 1),
        (LINEAR, ["c = normal(0, 0.5)"], 0),
        (LINEAR, ["b = normal(2, 0.5); c = normal(0, 2)"], 0),
        (LINEAR, ["b = where(bernoulli(0.5), normal(2, 0.5), b)"], 0),
        ("a = normal(); b = a^2 + normal(0, 0.5)", ["a = normal(1, 0.5)"], 0),
    ],
    ids=[
        "no shifts",
        "do, idle, repeat",
        "a leaf",
        "two answers",
        "two targets",
        "in some rows",
        "curved",
    ],
)
def test_perfect_interventions_claim_what_they_can(equations, changes, claimed):
    data, truth = crl.World(equations, degree=2).sample(3_000, changes)
    result = crl.run(data, "fast", truth=truth, align="perfect")
    assert (result.numbers()["identified"], result.claims.wrong) == (claimed, 0)


def test_a_spread_under_do_points_to_perfect():
    model = crl.learn_latents(crl.World(LINEAR, degree=2).sample(2_000, "b = normal(2, 1)")[0])
    assert evidence(model, "one direction of the code without flattening it. If it cut")
    assert not model.pinned.any()


@pytest.mark.parametrize(
    ("settings", "failed"),
    [
        ({"shape": "uniform"}, []),
        (
            {"shape": "normal"},
            ["Each code has a sharp minimum and maximum", "The codes fill their box"],
        ),
    ],
)
def test_supports_are_claimed_only_if_bounded_and_full(settings, failed):
    model = learn_and_check(world(align="support", **settings))
    assert model.checks.query("not held")["check"].tolist() == failed
    assert model.identified.tolist() == [not failed] * 3


EXTRAS = {
    "a copy": lambda x, rng: x[:, 0],
    "a total": lambda x, rng: x.sum(axis=1),
    "an unrelated one": lambda x, rng: rng.standard_normal(len(x)),
    "an ID": lambda x, rng: np.arange(len(x)),
}


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("extra", EXTRAS)
def test_one_more_column_in_a_narrow_noisy_table_does_no_harm(rng, extra, seed):
    trial = world(seed, noise=0.01, columns=17)
    observe = trial.observe
    trial.observe = lambda z: np.column_stack([x := observe(z), EXTRAS[extra](x, rng)])
    assert learn_and_check(trial).identified.tolist() == [True] * 3


@pytest.mark.parametrize("seed", range(3))
def test_latents_on_a_few_points_are_right_or_unclaimed(seed):
    coins = "a = choice(-1, 1); b = 0.7*a + choice(-0.6, 0.6); c = 0.5*b + choice(-0.8, 0.8)"
    few = crl.World(coins, degree=2, observation_dim=17, noise=0.01, seed=seed)
    data, truth = few.sample(1_000, ["a = 1.5", "b = 1.5", "c = 1.5"])
    model = crl.learn_latents(data)
    assert crl.run(data, lambda _: model, truth=truth).claims.wrong == 0


@pytest.mark.parametrize("seed", range(6))
def test_two_targets_are_not_taken_for_one_when_only_spreads_change(seed):
    trial = world(seed, "perfect", edges=1.0)
    trial.changes = [{node: lambda z: trial.rng.normal(0, 0.5, len(z))} for node in range(3)]
    assert trial.own_correlations(learn_and_check(trial))[1] > 99
