from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from scipy.stats import spearmanr

import crl_core as crl


def test_rank_scores_agree_with_spearman_when_values_tie(rng):
    z = rng.poisson(2, (200, 2))
    codes = np.round(-z[:, ::-1] + rng.normal(size=z.shape))
    expected = [-spearmanr(codes[:, 1 - k], z[:, k]).statistic for k in range(2)]
    table = crl.match(codes, pd.DataFrame(z, columns=["a", "b"]), rank=True)
    assert table["correlation"].tolist() == pytest.approx(expected)
    assert table[["latent", "code", "sign"]].to_numpy().tolist() == [["a", 1, -1], ["b", 0, -1]]
    assert crl.mcc(codes, z, rank=True) == pytest.approx(100 * np.mean(expected))


def test_a_bent_code_has_a_perfect_rank_mcc(rng):
    z = rng.normal(size=(500, 2))
    model = SimpleNamespace(encode=lambda x: np.exp(2 * x))
    result = crl.run(crl.Dataset(z), lambda _: model, truth=pd.DataFrame(z, columns=["a", "b"]))
    assert result.numbers()["mcc"] < 90
    assert result.numbers()["rank_mcc"] == pytest.approx(100)
    assert result.tables()["matching"]["latent"].tolist() == ["a", "b"]
    assert "true_graph" not in result.tables()
    assert crl.plot(result).data
    with pytest.raises(ValueError, match="no chart 'graph'"):
        crl.plot(result, "graph")


def test_a_learner_that_remembers_its_rows_scores_nothing(rng):
    z = rng.normal(size=(500, 1))
    data = crl.Dataset(z)

    def remember(seen):
        return SimpleNamespace(encode=lambda x: x * np.isin(x, seen.baseline))

    result = crl.run(data, remember, truth=z)
    assert result.numbers()["mcc"] == 0
    assert (len(result.data.baseline), len(data.baseline)) == (400, 500)


def test_an_array_scores_our_learner_despite_gaps():
    world = crl.World("a = uniform(0, 1); b = a + uniform(0, 1)", degree=1, observation_dim=6)
    data, truth = world.sample(400, ["a = 1", "b = 1"])
    data.baseline = data.baseline.mask(np.eye(400, 6, dtype=bool))
    assert crl.run(data, "fast", truth=truth.latents, degree=1).numbers()["mcc"] > 99.9


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda z: z[:-1], r"shape \(100, latents\).*not \(99, 2\)"),
        (lambda z: z.T, "transposed"),
        (lambda z: z[:, 0], r"truth must have shape \(rows, columns\)"),
        (lambda z: z * [1, np.nan], "truth holds NaN"),
        (lambda z: z * [1, 0], "never varies in 'z2'"),
        (lambda z: np.tile(z, 3), "needs 24 held-out rows"),
        (lambda z: "latents", "real numbers"),
    ],
)
def test_a_bad_truth_names_its_cause(rng, spoil, cause):
    z = rng.normal(size=(100, 2))
    with pytest.raises(ValueError, match=cause):
        crl.run(crl.Dataset(z), "pca", truth=spoil(z))


def test_latents_alone_cannot_score_a_graph(rng):
    z = rng.normal(size=(100, 2))
    with pytest.raises(ValueError, match="does not suit"):
        crl.run(crl.Dataset(z), "dag", truth=z)
