import numpy as np
import pytest

from crl_core.worlds.scm import SCM_TYPES, Do, Redraw, non_descendants


def sample(kind, dim=4, intervention=None, rows=40_000):
    scm = SCM_TYPES[kind].build(dim, np.random.default_rng(1))
    return scm, scm.sample(rows, np.random.default_rng(2), intervention)


def test_moments_match_the_protocol():
    np.testing.assert_allclose(sample("uniform")[1].var(axis=0), 100 / 12, rtol=0.03)
    mixture = sample("mixture")[1]
    np.testing.assert_allclose(np.cov(mixture.T), 0.25 + 2.5 * np.eye(4), atol=0.08)
    lead, follower = sample("correlated")[1].T[:2]
    assert (lead * follower > 0).mean() == pytest.approx(0.9, abs=0.01)


@pytest.mark.parametrize(("kind", "edges"), [("sparse", 0.5), ("dense", 1.0)])
def test_expected_edges_per_node(rng, kind, edges):
    counts = [SCM_TYPES[kind].build(10, rng).adjacency.sum() for _ in range(500)]
    assert np.mean(counts) / 10 == pytest.approx(edges, rel=0.06)


@pytest.mark.parametrize("kind", SCM_TYPES)
def test_an_intervention_changes_exactly_the_target_and_its_descendants(kind):
    scm, before = sample(kind, 5, rows=200)
    after = sample(kind, 5, Do(2, 1.5), rows=200)[1]
    assert (after[:, 2] == 1.5).all()
    assert np.flatnonzero((before == after).all(axis=0)).tolist() == non_descendants(
        scm.adjacency, 2
    )


def test_an_imperfect_intervention_frees_the_range_but_not_the_distribution():
    z = sample("curved", 2, Redraw(1, 0.4))[1]
    edge, middle = z[z[:, 0] < -2.5, 1], z[abs(z[:, 0]) < 0.5, 1]
    assert edge.max() > 2.95
    assert edge.mean() < middle.mean() - 1
