"""Each theorem recovers what was planted. tests/pages/test_presets.py breaks their assumptions."""

import pickle

import numpy as np
import pytest
from scipy.spatial.distance import directed_hausdorff

import crl_core as crl
from crl_core.data.principal_components import whitener
from crl_core.execution.pausable_runs import advance, stopped_at
from crl_core.learners.latents.alignment.support_checks import support_gap
from crl_core.learners.latents.paper_recipe import minimise_hausdorff, regress_to_constants


def numbers(**settings):
    return crl.run(crl.IdentifyConfig(**settings)).numbers()


@pytest.mark.parametrize("scm", ["uniform", "correlated", "mixture", "sparse", "dense", "curved"])
@pytest.mark.parametrize("dim", [2, 3])
@pytest.mark.slow
def test_do_interventions_escape_the_local_minima_of_small_worlds(scm, dim):
    assert min(numbers(scm=scm, latent_dim=dim, seed=seed)["mcc"] for seed in range(8)) >= 99.9


@pytest.mark.parametrize("scm", ["uniform", "correlated"])
@pytest.mark.parametrize("dim", [2, 10])
def test_independent_supports(scm, dim):
    assert numbers(scm=scm, latent_dim=dim, align="support", rows=10_000)["mcc"] >= 99.8


def test_additive_noise_makes_the_support_method_return_the_noises(rng):
    noises = rng.uniform(-1, 1, (4_000, 2))
    z = noises.cumsum(axis=1)
    x = np.column_stack([z, z**2, z.prod(axis=1)]) @ rng.standard_normal((5, 12))
    codes = crl.learn_latents(x[:3_000], latent_dim=2, degree=2, align="support").encode(x[3_000:])
    assert crl.mcc(codes, noises[3_000:]) > 99.9
    assert crl.mcc(codes, z[3_000:]) == pytest.approx(50 * (1 + 0.5**0.5), abs=1.5)


@pytest.mark.parametrize("intervention", ["perfect", "imperfect"])
@pytest.mark.parametrize("dim", [2, 4])
@pytest.mark.slow
def test_with_a_leaf_as_target_one_latent_comes_out(intervention, dim):
    result = crl.run(
        crl.SupportsConfig(latent_dim=dim, target=dim, intervention=intervention, seed=3)
    )
    assert result.blocks.partners == dim - 1
    assert result.blocks.overlap <= 0.03
    assert result.alignment.correlation[0].max() > 0.99
    assert result.blocks.predicted[0].sum() == 1


def test_fewer_columns_than_monomials():
    found = numbers(latent_dim=6, degree=3, observation_dim=60, scm="uniform")
    assert found["converged"]
    assert found["mcc"] >= 99


@pytest.mark.parametrize("scm", ["uniform", "mixture", "dense"])
def test_noise_is_survived_and_measured(scm):
    result = crl.run(crl.IdentifyConfig(latent_dim=6, scm=scm, noise=0.1))
    assert result.after.mcc >= 99.5
    assert result.training.converged
    assert result.training.noise_floor == pytest.approx(0.01, rel=0.2)


@pytest.mark.parametrize(("dim", "degree"), [(2, 2), (3, 3), (4, 3), (4, 4)])
def test_sparse_polynomials(dim, degree):
    sizes = {"latent_dim": dim, "degree": degree, "observation_dim": 2 * dim + 2}
    assert numbers(decoder="sparse", scm="uniform", **sizes)["r2"] >= 0.99


@pytest.mark.parametrize("seed", [1205, 1303])
def test_a_cubic_code_does_not_trap_a_sparse_cubic(seed):
    """In these two worlds, sixty starts of the whole encoder all end in a local minimum."""
    sparse = {"degree": 3, "decoder": "sparse", "observation_dim": 10, "scm": "uniform"}
    assert numbers(**sparse, seed=seed)["r2"] >= 0.999


@pytest.mark.parametrize("dim", [2, 3, 4])
@pytest.mark.parametrize("seed", range(3))
def test_the_box_around_curved_supports_is_no_larger_than_the_latents_own(dim, seed):
    data, truth = crl.simulate(crl.SupportsConfig(latent_dim=dim, intervention="none", seed=seed))
    model = crl.learn_latents(data, align="support")

    def volume(points):
        return np.ptp(points, axis=0).prod() / np.sqrt(np.linalg.det(np.cov(points.T)))

    assert volume(model.encode(data.baseline)) <= 1.01 * volume(truth.latents)
    assert not model.identified.any()


@pytest.mark.slow
def test_heavy_tails_do_not_trap_a_sparse_quartic():
    sparse = {"degree": 4, "decoder": "sparse", "observation_dim": 10, "scm": "dense"}
    assert min(numbers(**sparse, seed=seed)["r2"] for seed in range(15)) >= 0.999


def test_support_gap_matches_scipy_and_a_closed_form(rng):
    square = rng.random((20_000, 2))
    triangle = square[square.sum(axis=1) < 1]
    gap = support_gap(triangle * [10, 0.1])
    scaled = (triangle - triangle.min(axis=0)) / np.ptp(triangle, axis=0)
    assert gap.distance == pytest.approx(directed_hausdorff(np.r_[square, [[1, 1]]], scaled)[0])
    assert gap.distance == pytest.approx(0.5**0.5, abs=0.02)
    np.testing.assert_allclose(gap.farthest, [10, 0.1], rtol=0.03)
    assert support_gap(square).distance < 0.03


@pytest.mark.slow
def test_the_papers_hausdorff_objective_unmixes_a_box(rng):
    z = rng.uniform(-1, 1, (4_000, 3))
    mixed = z @ rng.standard_normal((3, 3))
    whitened = mixed @ whitener(mixed)
    unmixed = whitened @ minimise_hausdorff(whitened, rng).T
    assert crl.mcc(whitened, z) < 95 < 99 < crl.mcc(unmixed, z)


@pytest.mark.parametrize(("value", "works"), [(2.0, True), (0.0, False)])
def test_regression_to_a_constant_needs_a_plane_that_misses_the_origin(rng, value, works):
    codes = np.column_stack([np.full(500, value), 1 + rng.standard_normal(500)])
    assert regress_to_constants([codes], np.zeros(2), rng)[1][0] == works


@pytest.mark.slow
def test_stopping_the_recipe_gives_what_its_link_gives():
    config = crl.IdentifyConfig(method="paper", latent_dim=2, rows=1_000, observation_dim=10)
    step, state = pickle.loads(pickle.dumps(advance(config, None))).stop
    shorter = stopped_at(config, step)
    assert shorter.epochs < config.epochs
    assert advance(shorter, state).numbers() == crl.run(shorter).numbers()


@pytest.mark.parametrize("intervention", ["do", "perfect", "none"])
def test_the_unmixing_tables_and_path_agree_with_direct_computation(intervention):
    config = crl.SupportsConfig(view="unmix", scm="uniform", intervention=intervention)
    tables = crl.run(config).unmixing
    first, second = np.round(tables.path[-1]).astype(int) % 180
    assert tables.correlations[first].max() > 0.999
    if intervention == "do":
        assert tables.spreads.argmin() == first
        assert tables.spreads[0] == pytest.approx(
            tables.intervened[:, 0].std() / tables.points[:, 0].std(), rel=0.15
        )
    else:
        sine = abs(np.sin(np.radians(first - second)))
        assert tables.area * sine / tables.widths[[first, second]].prod() == pytest.approx(
            1, abs=0.04
        )
