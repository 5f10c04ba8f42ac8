"""Which arrows are found, confirmed and refuted, in worlds that the library did not make."""

import pickle

import numpy as np
import pytest

import crl_core as crl
from benchmarks.graph_worlds import MISFITS, SOUND, sample
from crl_core.evaluation.scores import shd

N = "normal(0, 1)"
DO, SHIFT = ["a = 0.5", "b = 0", "c = 1"], ["a = a + 1", "b = b + 1", "c = c + 1"]


def failed(model):
    return set(model.checks.query("not held")["check"])


def totals(worlds):
    """Summed over the worlds: SHD, confirmed arrows, right ones among those, and true arrows."""
    models = [crl.learn_graph(world.train, world.episodes) for world in worlds]
    found = [(m.adjacency, m.confirmed, w.adjacency) for m, w in zip(models, worlds, strict=True)]
    counts = [[shd(a, true), c.sum(), (c & true).sum(), true.sum()] for a, c, true in found]
    return np.sum(counts, axis=0)


@pytest.mark.parametrize("kind", SOUND)
@pytest.mark.slow
def test_sound_worlds_are_recovered_and_confirmed(kind):
    distance, confirmed, right, edges = totals(
        [sample(s, 5 + s, kind, edges=1.2) for s in range(6)]
    )
    assert distance <= 0.05 * edges
    assert confirmed == right >= 0.8 * edges


@pytest.mark.slow
def test_confirmed_arrows_stay_right_where_assumptions_fail():
    flaws = [{"kind": kind} for kind in MISFITS]
    flaws += [{"hidden": 2}, {"conditions": 2}, {"changed": 3}]
    worlds = [sample(s, 4 + s, edges=1.2, **flaw) for flaw in flaws for s in range(5)]
    _, confirmed, right, edges = totals(worlds)
    assert right >= max(0.97 * confirmed, 0.5 * edges)


@pytest.mark.slow
def test_thirty_measurements():
    assert totals([sample(0, 30, "curved")])[0] <= 1


def test_many_parents_of_many_categories():
    world = sample(0, 8, "networks", edges=2.5, rows=5_000, categories=8)
    assert world.adjacency.sum(axis=0).max() >= 5
    assert totals([world])[0] <= 1


@pytest.mark.slow
def test_more_short_episodes_do_no_harm():
    configs = (
        crl.GraphConfig(kind="gaussian", episodes=500, episode_rows=5, seed=s) for s in range(12)
    )
    for data, truth in map(crl.simulate, configs):
        np.testing.assert_array_equal(crl.learn_graph(data).adjacency, truth.adjacency)


@pytest.mark.parametrize("changes", [DO, SHIFT], ids=["do", "shift"])
@pytest.mark.parametrize(
    "equations",
    [
        "a = uniform(-1, 1); b = a^2 + normal(0, 0.3); c = tanh(a - b) + uniform(-0.2, 0.2)",
        f"a = {N}; b = {N}; c = a*b + normal(0, 0.3)",
        f"a = {N}; b = a^2 + {N}; c = b^2 + {N}",
        f"a = {N}; b = a + normal(0, 0.001); c = b^2 + normal(0, 0.01)",
        f"a = {N}; b = max(a + {N}, 0); c = b + {N}",
        f"a = {N}; b = sin(3*a) + normal(0, 0.3); c = normal(0, 0.3 + abs(b))",
        "a = uniform(-1, 1); b = a + uniform(-0.3, 0.3); c = b + uniform(-1, 1)",
    ],
)
def test_worlds_that_a_student_might_write(equations, changes):
    data, truth = crl.World(equations).sample(2_000, changes)
    np.testing.assert_array_equal(crl.learn_graph(data).adjacency, truth.adjacency)


def test_parents_that_matter_only_together_are_found_among_nine():
    coins = "; ".join(f"{name} = bernoulli(0.5)" for name in "abdefghi")
    world = crl.World(f"{coins}; c = where(bernoulli(0.9), abs(a - b), bernoulli(0.5))")
    data, truth = world.sample(2_000, ["a = 1", "b = 0", "c = 1"])
    np.testing.assert_array_equal(crl.learn_graph(data).adjacency, truth.adjacency)


HIDDEN = crl.World(f"a = {N}; _h = {N}; b = a + _h + {N}; c = _h + {N}; d = c + {N}")


@pytest.mark.parametrize("changes", [DO, SHIFT], ids=["do", "shift"])
def test_a_confounder_leaves_no_arrow_and_is_named(changes):
    model = crl.learn_graph(HIDDEN.sample(2_000, changes)[0])
    np.testing.assert_array_equal(model.adjacency, HIDDEN.adjacency)
    np.testing.assert_array_equal(
        model.structure.hidden | model.structure.hidden.T, HIDDEN.confounded
    )
    edges = model.edges().set_index("status")
    assert edges["condition"]["confirmed"].tolist() == [changes[0], changes[2]]
    assert edges["condition"]["likely hidden cause"] in changes[1:]
    assert failed(model) == {"There is no sign of a confounder"}
    graph = pickle.loads(pickle.dumps(model)).to_networkx()
    assert list(graph.edges(data="status")) == [("a", "b", "confirmed"), ("c", "d", "confirmed")]
    assert [set(pair) for pair in graph.graph["hidden"]] == [{"b", "c"}]


def test_a_confounder_that_no_change_exposes_is_an_undecided_arrow():
    edges = crl.learn_graph(HIDDEN.sample(2_000, ["a = 1"])[0]).edges()
    confirmed = edges.query("status == 'confirmed'")
    assert confirmed[["cause", "effect"]].to_numpy().tolist() == [["a", "b"]]
    assert edges.query("effect == 'b' and cause == 'c'")["status"].tolist() == ["undecided"]
    assert edges.query("status == 'undecided'")["condition"].isna().all()


def test_an_instrument_is_not_confirmed_as_a_cause():
    world = crl.World(f"a = {N}; _h = {N}; b = a + _h + {N}; c = b + 2*_h + {N}")
    model = crl.learn_graph(world.sample(2_000, SHIFT)[0])
    assert not model.confirmed[0, 2]
    assert "Intervening on a cause leaves its effect's mechanism unchanged" in failed(model)


def test_the_checks_say_which_assumption_failed():
    chain = crl.World(f"a = {N}; b = a + {N}; c = b + {N}")
    assert not failed(crl.learn_graph(chain.sample(500, SHIFT)[0]))
    assert "Something changes" in failed(crl.learn_graph(chain.sample(500, ["a = a"])[0]))
    together = chain.sample(500, ["; ".join(DO), "a = 2; b = 1; c = 0"])[0]
    assert "Few mechanisms change at a time" in failed(crl.learn_graph(together))
    total = crl.World(f"a = {N}; b = {N}; c = a + b; d = 7").sample(500, SHIFT[:2])[0]
    assert {"Every column has noise", "Every column varies"} <= failed(crl.learn_graph(total))
