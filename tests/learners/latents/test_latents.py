from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
import torch

import crl_core as crl
from crl_core.polynomials import monomial_count, monomials


def learn(x, sets=(), **options):
    return crl.learn_latents(x, sets, **({"latent_dim": 3, "degree": 2} | options))


@pytest.mark.parametrize(("dim", "degree"), [(1, 2), (2, 1), (2, 2), (2, 4), (3, 3), (6, 2)])
@pytest.mark.parametrize("seed", range(3))
def test_recovers_planted_latents_in_the_order_of_the_interventions(plant, dim, degree, seed):
    x, sets, z, fresh = plant(dim, degree, seed=seed)
    model = learn(x, sets, latent_dim=dim, degree=degree, seed=seed)
    codes = model.encode(fresh)
    assert model.converged
    assert model.pinned.all()
    assert (
        min(abs(np.corrcoef(code, latent)[0, 1]) for code, latent in zip(codes.T, z.T, strict=True))
        > 0.9999
    )
    np.testing.assert_allclose(model.decode(codes), fresh, atol=0.01 * fresh.std())


def test_a_do_plane_through_the_mean_is_no_obstacle(plant):
    x, sets, z, fresh = plant(do_value=0.0)
    assert crl.mcc(learn(x, sets).encode(fresh), z) > 99.99


def test_pins_only_what_was_intervened_on_and_a_repeat_adds_nothing(plant):
    x, sets, z, fresh = plant()
    model = learn(x, [sets[1][:100], sets[1][100:]])
    assert model.pinned.tolist() == [True, False, False]
    assert crl.mcc(model.encode(fresh)[:, :1], z[:, 1:2]) > 99.99
    assert np.linalg.matrix_rank(model.encode(fresh)) == 3


def test_data_that_are_not_a_do_intervention_pin_nothing(plant):
    x, _, _, fresh = plant()
    assert not learn(x, [fresh]).pinned.any()


def test_units_offsets_constant_columns_and_float32_do_not_matter(plant, rng):
    x, sets, z, fresh = plant()
    units = 10.0 ** rng.uniform(-8, 8, x.shape[1])

    def disguised(rows):
        return np.column_stack([(rows + 300) * units, np.full(len(rows), 0.1)]).astype(np.float32)

    model = learn(pd.DataFrame(disguised(x)), [disguised(rows).tolist() for rows in sets])
    assert model.converged
    assert crl.mcc(model.encode(disguised(fresh)), z) > 99.99
    np.testing.assert_allclose(model.decode(model.encode(disguised(fresh)))[:, -1], 0.1, rtol=1e-6)


def test_a_row_is_encoded_the_same_in_any_batch(plant, rng):
    x, sets, _, fresh = plant()
    model = learn(x + 0.3 * rng.standard_normal(x.shape), sets)
    np.testing.assert_allclose(model.encode(fresh[:1]), model.encode(fresh)[:1], atol=1e-9)
    assert model.encode(fresh[:0]).shape == (0, 3)


def test_same_seed_same_result_from_concurrent_threads(plant):
    x, _, _, fresh = plant()
    threads = torch.get_num_threads()
    with ThreadPoolExecutor(4) as pool:
        runs = list(pool.map(lambda _: learn(x, align="support").encode(fresh), range(4)))
    with torch.no_grad():
        alone = learn(x, align="support").encode(fresh)
    for codes in runs:
        np.testing.assert_array_equal(codes, alone)
    assert torch.get_num_threads() == threads


@pytest.mark.parametrize(
    ("world", "learner"),
    [
        ({"degree": 3}, {}),
        ({"dim": 4}, {}),
        ({"columns": 3}, {}),
        ({"dim": 6, "columns": 10}, {"latent_dim": 6}),
    ],
    ids=["degree too low", "too few codes", "as many codes as columns", "far too few columns"],
)
@pytest.mark.slow
def test_reports_that_it_has_not_converged(plant, world, learner):
    assert not learn(plant(**world)[0], **learner).converged


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda x: {"x": np.where(np.arange(40) == 7, np.nan, x)}, "missing in the columns '7'"),
        (lambda x: {"x": pd.DataFrame(x).assign(lab="north")}, "column 'lab' holds text"),
        (lambda x: {"x": x[:10]}, "too few rows"),
        (lambda x: {"x": x[0]}, "shape"),
        (lambda x: {"x": 0 * x}, "every column is constant"),
        (lambda x: {"sets": [x[:, :5]]}, r"interventions\[0\] must have 40 columns"),
        (lambda x: {"sets": [x, x[:2]]}, r"interventions\[1\] has too few rows"),
        (lambda x: {"sets": x}, r"interventions\[0\] must have shape"),
        (lambda x: {"align": "ica"}, "align must be one of"),
        (lambda x: {"align": "block"}, "exactly one intervention"),
        (lambda x: {"latent_dim": 2.5}, "latent_dim must be a whole number"),
        (lambda x: {"latent_dim": 30, "degree": 5}, "the limit is 1,001"),
        (lambda x: {"seed": -1}, "seed"),
    ],
)
def test_bad_input_names_its_cause(plant, spoil, cause):
    x = plant()[0]
    with pytest.raises(ValueError, match=cause):
        learn(**({"x": x} | spoil(x)))


def test_a_decoder_that_drifts_between_data_sets_does_no_harm(rng):
    """The authors' generator rescales the nonlinear part anew in each split."""
    linear, curved = rng.standard_normal((2, 20)), rng.standard_normal((3, 20))

    def sample(shrink, target=None):
        z = np.where(np.arange(2) == target, 2.0, rng.uniform(-5, 5, (1_000, 2)))
        return z, z @ linear + shrink * np.column_stack([z**2, z.prod(axis=1)]) @ curved

    model = learn(sample(0.3)[1], [sample(0.5, target)[1] for target in (0, 1)], latent_dim=2)
    z, fresh = sample(0.2)
    assert crl.mcc(model.encode(fresh), z) > 99.99


def test_rounding_does_not_turn_the_unaligned_code(plant, rng):
    """Another machine rounds differently, and a link must still show the same picture."""
    x, sets, _, fresh = plant(dim=4)
    rounded = x * (1 + 1e-7 * rng.standard_normal(x.shape))
    here, there = (learn(rows, sets[:1], latent_dim=4).encode(fresh) for rows in (x, rounded))
    np.testing.assert_allclose(here, there, atol=2e-3)


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize(("degree", "noise"), [(2, 0), (3, 0), (1, 0.02)])
def test_a_child_that_nearly_equals_its_parent_is_still_told_apart(seed, degree, noise):
    """Its do-value then lies far outside the observational data."""
    rng = np.random.default_rng(seed)
    weights = rng.standard_normal((monomial_count(3, degree), 40))

    def sample(target=None):
        z = rng.standard_normal((2_000, 3)) * [1, 0.02, 0.3]
        for node in range(3):
            z[:, node] = 2 if node == target else z[:, node] + (z[:, node - 1] if node else 0)
        return z, monomials(z, degree) @ weights + noise * rng.standard_normal((2_000, 40))

    model = learn(sample()[1], [sample(target)[1] for target in (2, 1, 0)], degree=degree)
    z, fresh = sample()
    assert model.pinned.all()
    assert crl.mcc(model.encode(fresh), z) > 99.9


def test_a_repeat_is_recognised_under_noise(plant, rng):
    x, sets, _, _ = plant()
    x, first, second = (
        rows + 0.3 * rng.standard_normal(rows.shape) for rows in (x, sets[1][:100], sets[1][100:])
    )
    assert learn(x, [first, second]).pinned.sum() == 1
