"""With fewer columns than monomials: which columns are kept, and which sizes are found."""

import numpy as np
import pytest

import crl_core as crl
from crl_core.data.principal_components import Spectrum


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.slow
def test_only_an_id_is_a_loner_where_the_signal_fills_the_columns(seed):
    config = crl.IdentifyConfig(seed=seed, scm="mixture", latent_dim=10, degree=3, rows=3_000)
    x = np.asarray(crl.simulate(config)[0].baseline)
    assert Spectrum.fit(x).unrelated_columns.tolist() == []
    assert Spectrum.fit(np.c_[x, np.arange(len(x))]).unrelated_columns.tolist() == [200]


@pytest.mark.parametrize(("dim", "degree", "columns"), [(3, 2, 8), (5, 2, 18)])
def test_a_row_counter_is_left_out_although_the_columns_are_few(plant, dim, degree, columns):
    def counted(x):
        return np.c_[np.arange(len(x)), x]

    x, conditions, z, fresh = plant(dim, degree, columns)
    model = crl.learn_latents(
        counted(x), [*map(counted, conditions)], latent_dim=dim, degree=degree
    )
    assert model.checks["evidence"].str.contains("The learner left out").sum() == 1
    assert crl.mcc(model.encode(counted(fresh)), z) > 99


@pytest.mark.parametrize(("dim", "degree", "columns"), [(4, 2, 12), (5, 2, 18), (3, 3, 15)])
def test_the_sizes_are_found_with_fewer_columns_than_monomials(plant, dim, degree, columns):
    x, conditions, z, fresh = plant(dim, degree, columns)
    model = crl.learn_latents(x, conditions)
    assert (model.latent_dim, model.degree) == (dim, degree)
    assert crl.mcc(model.encode(fresh), z) > 99


@pytest.mark.parametrize(
    ("scm", "dim", "degree", "columns"),
    [("uniform", 4, 2, 12), ("curved", 3, 3, 15), ("curved", 2, 3, 7), ("mixture", 3, 2, 7)],
)
@pytest.mark.slow
def test_few_columns_and_no_sizes_give_no_false_claim(scm, dim, degree, columns):
    sizes = {"latent_dim": dim, "degree": degree, "observation_dim": columns}
    data, truth = crl.simulate(crl.IdentifyConfig(seed=50, scm=scm, **sizes))
    model, (fresh, answer) = crl.learn_latents(data), truth.world.sample(1_000)
    both = np.corrcoef(model.encode(fresh.baseline).T, np.asarray(answer.latents).T)
    assert (abs(both[:-dim, -dim:]).max(axis=1)[model.identified] >= 0.98).all()
