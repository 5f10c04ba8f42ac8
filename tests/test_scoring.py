from itertools import permutations

import numpy as np
import pandas as pd
import pytest

import crl_core as crl
from crl_core.evaluation.scores import affine_r2, block_overlap, mixing_shares, nonlinear_size, shd


@pytest.mark.parametrize("seed", range(5))
def test_mcc_is_the_best_of_all_matchings(seed):
    rng = np.random.default_rng(seed)
    z = rng.standard_normal((200, 4))
    codes = z @ rng.standard_normal((4, 4))
    table = abs(np.corrcoef(codes.T, z.T)[:4, 4:])
    best = max(table[order, range(4)].mean() for order in permutations(range(4)))
    assert crl.mcc(codes, z) == pytest.approx(100 * best)


@pytest.mark.parametrize("scale", [1e-200, 1e-12, -1.0, 1e12, 1e200])
def test_mcc_ignores_scale_sign_and_order(rng, scale):
    z = rng.standard_normal((100, 3))
    assert crl.mcc(scale * (z[:, ::-1] + 5), z) == pytest.approx(100)


@pytest.mark.parametrize("constant", [0.0, 0.1, 1e9])
def test_a_constant_code_counts_as_zero(rng, constant):
    z = rng.standard_normal((100, 2))
    assert crl.mcc(np.column_stack([z[:, 0], np.full(100, constant)]), z) == pytest.approx(50)


def test_a_latent_without_a_code_counts_as_zero(rng):
    z = rng.standard_normal((100, 2))
    assert crl.mcc(z[:, :1], z) == pytest.approx(50)


@pytest.mark.parametrize(
    ("codes", "cause"),
    [
        ([[1.0], [np.nan], [2.0]], "NaN"),
        ([1.0, 2.0, 3.0], "shape"),
        ([[1.0], [2.0]], "2 rows"),
        ([["a"]] * 3, "text"),
        ([[1.0], [None], [2.0]], "missing"),
        ([[1.0], [1.0, 2.0], [2.0]], "differ in length"),
    ],
)
def test_mcc_names_the_cause_of_bad_input(codes, cause):
    with pytest.raises(ValueError, match=cause):
        crl.mcc(codes, [[1.0], [2.0], [4.0]])


def test_affine_r2_and_nonlinear_size_match_closed_forms(rng):
    z = rng.standard_normal((40_000, 1))
    bent = z + 0.5 * z**2  # variance 1.5, of which 1 is shared with z
    assert affine_r2(3 * z + 1, z) == pytest.approx(1)
    assert affine_r2(bent, z) == pytest.approx(2 / 3, abs=0.02)
    assert nonlinear_size(bent, z) == pytest.approx(0.5, abs=0.01)


def test_block_overlap_of_a_planted_matrix(rng):
    z = rng.standard_normal((50_000, 3))
    shares = mixing_shares(z @ np.array([[1, 0, 0], [0, 1, 1], [1, 0, 1]]).T, z)
    assert block_overlap(shares, partners=1) == pytest.approx(0, abs=1e-9)
    assert block_overlap(shares, partners=2) == pytest.approx(0.5, abs=0.01)


def test_shd_counts_each_pair_once():
    chain = np.eye(3, k=1, dtype=bool)
    assert [shd(graph, chain) for graph in (chain, chain.T, chain | chain.T, chain & False)] == [
        0,
        2,
        2,
        2,
    ]


def test_match_is_the_matching_behind_mcc(rng):
    z = pd.DataFrame(rng.standard_normal((300, 3)), columns=list("abc"))
    codes = pd.DataFrame({"p": -z["c"], "q": z["a"] + 0.5 * z["b"]})
    table = crl.match(codes, z)
    assert table["code"].fillna("none").tolist() == ["q", "none", "p"]
    assert table["sign"].tolist() == [1, 0, -1]
    assert table["correlation"][0] == pytest.approx(z["a"].corr(codes["q"]))
    assert 100 * table["correlation"].mean() == pytest.approx(crl.mcc(codes, z))


@pytest.mark.parametrize("score", [crl.mcc, crl.match])
def test_transposed_arrays_are_refused(rng, score):
    wide = rng.standard_normal((3, 500))
    for pair in ((wide, wide), (wide, wide.T), (wide.T, wide)):
        with pytest.raises(ValueError, match="transposed"):
            score(*pair)


def test_masked_cells_are_never_read_as_data(rng):
    z = rng.standard_normal((50, 2))
    with pytest.raises(ValueError, match="masked"):
        crl.mcc(np.ma.masked_greater(z, 1), z)
