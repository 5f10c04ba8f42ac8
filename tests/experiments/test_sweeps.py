import os
import time
from itertools import product
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

import crl_core as crl
from crl_core.execution import sweep

SMALL = crl.IdentifyConfig(latent_dim=2, rows=200, observation_dim=12)


def test_each_row_is_the_run_that_it_names():
    vary = {"latent_dim": np.array([2, 3]), "degree": [1, 2]}
    table = crl.sweep(SMALL.changed(seed=5), vary, seeds=2, learners={"ours": None, "PCA": "pca"})
    assert list(table.columns[:5]) == ["latent_dim", "degree", "seed", "learner", "mcc"]
    rows = list(product([2, 3], [1, 2], [5, 6], ["ours", "PCA"]))
    assert list(table.iloc[:, :4].itertuples(index=False, name=None)) == rows
    for (dim, degree, seed, learner), found in zip(rows, table["mcc"], strict=True):
        config = crl.IdentifyConfig(
            latent_dim=dim, degree=degree, rows=200, observation_dim=12, seed=seed
        )
        assert found == crl.run(config, "pca" if learner == "PCA" else None).numbers()["mcc"]


def test_a_setting_that_was_given_does_not_follow():
    table = crl.sweep(SMALL.changed(interventions=1), {"latent_dim": [2, 3]}, seeds=1)
    assert table["pinned"].tolist() == [1, 1]


def test_a_failed_run_is_a_row_with_its_reason(capsys):
    def fussy(data):
        assert len(data.baseline) == 200, "too many rows"
        return SimpleNamespace(encode=lambda x: x[["x1"]])

    with pytest.warns(UserWarning, match="3 of 6 runs failed"):
        table = crl.sweep(SMALL, {"rows": [5, 200, 300]}, seeds=1, learners=[None, fussy])
    assert table["learner"].tolist() == ["fast", "fussy"] * 3
    assert table["mcc"].isna().tolist() == table["error"].notna().tolist()
    assert table["error"][0] == "rows must be from 20 to 10,000,000"
    assert "too many rows" in table["error"][5]
    assert "6/6" in capsys.readouterr().err


@pytest.mark.slow
def test_workers_give_the_same_table_and_survive_a_crash():
    home = os.getpid()

    def fatal(data):
        if os.getpid() != home:
            os._exit(1)

    learners = {"ours": None, "fatal": fatal, "ICA": "ica"}
    with pytest.warns(UserWarning, match="1 of 3"):
        here, there = (crl.sweep(SMALL, seeds=1, learners=learners, workers=n) for n in (1, 2))
    assert there["error"][1] == "The process that was running it stopped."
    pd.testing.assert_frame_equal(here.drop(index=1), there.drop(index=1))


@pytest.mark.parametrize(("options", "default"), [({"timeout": 3}, 600), ({"workers": 2}, 3)])
@pytest.mark.slow
def test_a_late_run_is_stopped_and_the_others_go_on(options, default, monkeypatch):
    monkeypatch.setattr(sweep, "TIMEOUT", default)
    learners = {"stuck": lambda data: time.sleep(600), "ours": None}
    with pytest.warns(UserWarning, match="1 of 2"):
        table = crl.sweep(SMALL, seeds=1, learners=learners, **options)
    assert table["error"][0] == "It took longer than the timeout of 3 s, and was stopped."
    assert table["mcc"][1] > 99


def test_a_sweep_over_ones_own_world():
    def make(noise, seed):
        world = crl.World("a = uniform(0, 1); b = a + normal()", degree=2, noise=noise, seed=seed)
        return world.sample(300, ["a = 0", "b = 0"], seed=seed)

    mcc = crl.sweep(make, {"noise": [0, 3]}, seeds=2, learners="fast").groupby("noise")["mcc"]
    assert mcc.min()[0] > 99.9 > mcc.max()[3]


def test_a_number_never_overwrites_the_setting_of_the_same_name():
    config = crl.RotationConfig(encoder="hand", episodes=10)
    (row,) = crl.sweep(config, {"encoder_angle": [140]}, seeds=1).to_dict("records")
    assert (row["encoder_angle"], row["encoder_angle_found"]) == (140, pytest.approx(125, abs=5))


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"vary": {"nois": [0]}}, "Did you mean 'noise'"),
        ({"vary": {"noise": 0.1}}, "Give a list"),
        ({"vary": {"scm": "dense"}}, "Give a list"),
        ({"vary": {"noise": []}}, "empty"),
        ({"vary": {"seed": [1]}}, "use seeds="),
        ({"vary": {"epochs": [1, 2]}}, "no effect"),
        ({"vary": {"rows": range(10**12)}}, "the limit is"),
        ({"seeds": 0}, "seeds"),
        ({"learners": ["dag"]}, "does not suit"),
        ({"learners": [lambda a: a, lambda b: b]}, "label of its own"),
        ({"workers": 0}, "workers"),
        ({"timeout": 0}, "timeout must be"),
        ({"timeout": "5"}, "timeout must be"),
        ({"timeout": float("nan")}, "timeout must be"),
    ],
)
def test_a_mistake_in_the_plan_is_raised_before_any_run(options, cause):
    with pytest.raises(ValueError, match=cause):
        crl.sweep(SMALL, **options)


def test_a_learner_gets_each_runs_seed():
    seen = []

    def learner(data, seed=None):
        seen.append(seed)
        return SimpleNamespace(encode=lambda x: x)

    crl.sweep(
        lambda seed: crl.World("a = normal()").sample(9, seed=seed), seeds=3, learners=learner
    )
    assert seen == [0, 1, 2]
