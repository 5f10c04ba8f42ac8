import io

import numpy as np
import pandas as pd
import pytest

import crl_core as crl


@pytest.fixture
def table():
    return pd.DataFrame(
        {"u": range(6), "group": ["drug", "ctrl", "ctrl", "drug", "heat", "ctrl"], "v": np.ones(6)}
    )


def split(frame, **options):
    return crl.Dataset.from_frame(frame, **({"condition": "group", "baseline": "ctrl"} | options))


def test_a_table_splits_into_conditions_of_any_length_and_joins_again(table):
    data = split(table)
    assert (data.names, data.baseline["u"].tolist()) == (["u", "v"], [1, 2, 5])
    assert {k: rows["u"].tolist() for k, rows in data.conditions.items()} == {
        "drug": [0, 3],
        "heat": [4],
    }
    joined = data.to_frame("group").sort_values("u", ignore_index=True).astype({"group": str})
    pd.testing.assert_frame_equal(joined[table.columns], table)


def test_combinations_of_flags_are_conditions():
    flags = pd.DataFrame({"p": [1.0, 0, 1, 1], "q": [False, True, True, False], "x": range(4)})
    data = split(flags, condition=["p", "q"], baseline=(1, 0))
    assert data.baseline["x"].tolist() == [0, 3]
    assert list(data.conditions) == ["p=0, q=1", "p=1, q=1"]


def test_a_table_as_people_save_it_gives_the_clean_data(table):
    table.loc[[1, 3], "group"] = [" CTRL", "drug "]
    saved = pd.read_csv(io.StringIO(table.set_axis([7, 3, 9, 0, 2, 5]).to_csv() + ",,,\n"))
    data = split(saved, baseline="Ctrl")
    assert (data.names, data.baseline_name, list(data.conditions)) == (
        ["u", "v"],
        "ctrl",
        ["drug", "heat"],
    )
    assert data.baseline["u"].tolist() == [1, 2, 5]


def test_conditions_that_differ_in_case_on_purpose_survive_a_round_trip():
    data, _ = crl.World("a = normal(); A = a").sample(3, ["a = 1", "A = 1"])
    again = crl.Dataset.from_frame(data.to_frame(), condition="condition", baseline="baseline")
    assert list(again.conditions) == ["a = 1", "A = 1"]


@pytest.mark.parametrize(
    ("spoil", "options", "cause"),
    [
        (lambda t: t, {"condition": "Group"}, "Did you mean 'group'"),
        (lambda t: t, {"baseline": "ctlr"}, "Did you mean 'ctrl'"),
        (lambda t: t, {"baseline": 0}, "conditions are 'drug', 'ctrl', 'heat'"),
        (lambda t: t, {"baseline": ("a", "b")}, "one value for each"),
        (lambda t: t.assign(group=t["group"].mask(t["u"] == 4)), {}, "first in row 4"),
        (lambda t: t.set_axis(["u", "group", "u"], axis=1), {}, "several columns called 'u'"),
        (lambda t: t[["group"]], {}, "no columns besides"),
        (lambda t: t.to_numpy(), {}, "DataFrame"),
    ],
)
def test_bad_input_names_its_cause(table, spoil, options, cause):
    with pytest.raises(ValueError, match=cause):
        split(spoil(table), **options)


PAIR = {"latent_dim": 2, "degree": 1, "rows": 600, "observation_dim": 12}
CASES = {
    "fast": (crl.IdentifyConfig(**PAIR), {"latent_dim": 2, "degree": 1}),
    "paper": (crl.IdentifyConfig(**PAIR), {"latent_dim": 2, "degree": 1, "epochs": 2}),
    "pca": (crl.IdentifyConfig(**PAIR), {"latent_dim": 2}),
    "ica": (crl.IdentifyConfig(**PAIR), {"latent_dim": 2}),
    "rotation": (crl.RotationConfig(rows=500, episodes=5), {}),
    "dag": (crl.GraphConfig(episodes=20), {}),
    "slides": (crl.GraphConfig(episodes=20), {}),
}


@pytest.mark.parametrize("name", CASES)
def test_every_learner_goes_by_names_and_says_which_are_missing(name):
    (config, options), learn = CASES[name], crl.LEARNERS[name]
    data, _ = crl.simulate(config)
    x, last = data.baseline, data.names[-1]
    clean = learn(data, **options)
    turned = {key: rows.iloc[:, ::-1].assign(note="text") for key, rows in data.conditions.items()}
    models = [learn(crl.Dataset(x, turned), **options)]
    if name not in {"pca", "ica"}:
        models.append(learn(x, list(turned.values()), **options))
        with pytest.raises(ValueError, match=f"lacks the columns '{last}'"):
            learn(x, [x.drop(columns=last)], **options)
    for model in models:
        if hasattr(model, "adjacency"):
            np.testing.assert_array_equal(model.adjacency, clean.adjacency)
            continue
        np.testing.assert_allclose(
            model.encode(x.iloc[:, ::-1]), clean.encode(x.to_numpy()), atol=1e-4
        )
        with pytest.raises(ValueError, match=f"lacks the columns '{last}'"):
            model.encode(x.drop(columns=last))


def test_unnamed_columns_go_by_position(plant):
    x, sets, z, fresh = plant()
    named = pd.DataFrame(fresh).add_prefix("gene")
    for train in (x, pd.DataFrame(x)):
        assert (
            crl.mcc(crl.learn_latents(train, sets, latent_dim=3, degree=2).encode(named), z) > 99.9
        )


def test_an_edit_to_a_condition_reaches_the_learner():
    data, _ = crl.simulate(crl.IdentifyConfig(**PAIR))
    data.conditions["intervention 2"].loc[0, "x3"] = np.inf
    assert "1 with a missing cell" in crl.learn_latents(data).checks["evidence"][0]
