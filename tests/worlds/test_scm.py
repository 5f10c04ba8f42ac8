import numpy as np
import pytest

import crl_core as crl
from crl_core.worlds.scm import SCM_TYPES, non_descendants


def sample(kind, dim=4, intervention="", rows=40_000):
    scm = crl.World(SCM_TYPES[kind].equations(dim, np.random.default_rng(1)))
    return scm, scm.draw(rows, np.random.default_rng(2), intervention).latents


def test_moments_match_the_protocol():
    np.testing.assert_allclose(sample("uniform")[1].var(axis=0), 100 / 12, rtol=0.03)
    mixture = sample("mixture")[1]
    np.testing.assert_allclose(np.cov(mixture.T), 0.25 + 2.5 * np.eye(4), atol=0.08)
    lead, follower = sample("correlated")[1].T[:2]
    assert (lead * follower > 0).mean() == pytest.approx(0.9, abs=0.01)


@pytest.mark.parametrize(("kind", "edges"), [("sparse", 0.5), ("dense", 1.0)])
def test_expected_edges_per_node(rng, kind, edges):
    counts = [crl.World(SCM_TYPES[kind].equations(10, rng)).adjacency.sum() for _ in range(500)]
    assert np.mean(counts) / 10 == pytest.approx(edges, rel=0.06)


@pytest.mark.parametrize("kind", SCM_TYPES)
def test_an_intervention_changes_exactly_the_target_and_its_descendants(kind):
    scm, before = sample(kind, 5, rows=200)
    after = sample(kind, 5, "z3 = 1.5", rows=200)[1]
    assert (after[:, 2] == 1.5).all()
    assert np.flatnonzero((before == after).all(axis=0)).tolist() == non_descendants(
        scm.adjacency, 2
    )


def test_an_imperfect_intervention_frees_the_range_but_not_the_distribution():
    z = sample("curved", 2, f"z2 = where(bernoulli(0.4), {SCM_TYPES['curved'].anywhere(1)}, z2)")[1]
    edge, middle = z[z[:, 0] < -2.5, 1], z[abs(z[:, 0]) < 0.5, 1]
    assert edge.max() > 2.95
    assert edge.mean() < middle.mean() - 1


@pytest.mark.parametrize("kind", SCM_TYPES)
def test_the_printed_equations_are_the_world_and_a_stretch_only_stretches(kind):
    config = crl.IdentifyConfig(scm=kind, support_size=2.5, rows=500)
    stretched, plain = (crl.simulate(each)[1] for each in (config, config.changed(support_size=1)))
    np.testing.assert_allclose(stretched.latents, 2.5 * plain.latents, atol=1e-9)
    retyped = crl.World(str(stretched.world))
    np.testing.assert_array_equal(retyped.adjacency, plain.adjacency)
    np.testing.assert_array_equal(
        retyped.sample(50)[1].latents, stretched.world.sample(50)[1].latents
    )
