import numpy as np
import pytest
from scipy import stats

import crl_core as crl
from crl_core.equations.latex import typeset
from crl_core.worlds.trial_sample import trial_sample

BROOD = "eggs = poisson(40); chicks = binomial(eggs, 0.7); weight = normal()"


def test_a_binomial_share_of_a_poisson_count_is_poisson():
    z = crl.World(BROOD).sample(20_000)[1].latents
    values = np.arange(80)
    for column, rate in zip(z.T, (40, 28), strict=False):
        shares = (column[:, None] <= values).mean(axis=0)
        np.testing.assert_allclose(shares, stats.poisson(rate).cdf(values), atol=0.015)


def test_an_intervention_leaves_later_noise_as_it_was():
    world = crl.World(BROOD)
    usual, changed = (
        world.draw(100, np.random.default_rng(0), each).latents for each in ((), "eggs = 500")
    )
    np.testing.assert_array_equal(usual[:, 2], changed[:, 2])


@pytest.mark.parametrize(
    "call",
    [
        *(f"poisson({rate})" for rate in ("-1", "1e30", "normal()")),
        *(f"binomial({n}, 0.5)" for n in ("2.5", "-1", "1e30")),
        "binomial(3, 1.1)",
    ],
)
def test_impossible_arguments_name_the_requirement(call):
    with pytest.raises(ValueError, match=f"{call.partition('(')[0]} needs"):
        crl.World(f"a = {call}").sample(50)


@pytest.mark.parametrize("kind", ["do", "perfect", "soft"])
@pytest.mark.parametrize("deviations", [-9, 0.37])
def test_a_pages_interventions_keep_a_count_whole(kind, deviations):
    sample = trial_sample(BROOD)
    truth = sample.world.sample(200, [sample.intervention(kind, "eggs", deviations)])[1]
    (z,) = truth.conditions.values()
    assert (z[:, 0] % 1 == 0).all()
    assert z[:, 0].min() >= 0


def test_counts_are_typeset():
    (line,) = crl.World("k = binomial(poisson(3), 0.5)").lines
    assert typeset(line).startswith(r"k := \mathrm{binomial}\!\left(\mathrm{poisson}\!\left(3")
