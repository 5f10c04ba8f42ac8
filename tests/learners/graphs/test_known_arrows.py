"""Arrows that the user requires or forbids, and the experiments that would settle the others."""

import numpy as np
import pytest

import crl_core as crl


def chain(length):
    lines = [f"x{k} = 0.8*x{k - 1} + normal()" for k in range(1, length)]
    return crl.World("; ".join(["x0 = normal()", *lines, "e = normal()"]))


@pytest.mark.parametrize("length", [4, 8])  # an exact search, and one over orderings
def test_one_known_arrow_directs_a_whole_chain(length):
    world, last = chain(length), f"x{length - 1} -> x{length - 2}"
    data = world.sample(1_000, ["e = 2"])[0]
    forward = crl.learn_graph(data, required=[("x0", "x1")], history=True)
    assert (forward.adjacency == world.adjacency).all()
    assert forward.edges()["status"].tolist() == ["required"] + ["undecided"] * (length - 2)
    assert (crl.learn_graph(data, required=last).adjacency == world.adjacency.T).all()
    assert (crl.learn_graph(data, forbidden=["x1 → x0"]).adjacency == world.adjacency).all()


@pytest.mark.parametrize("length", [4, 8])
def test_known_arrows_hold_whatever_the_data_say(length):
    world, rng = chain(length), np.random.default_rng(length)
    data = world.sample(300, ["x0 = 2", "x2 = normal(2, 1)"])[0]
    for _ in range(4):
        order = rng.permutation(length + 1).tolist()
        required, forbidden = [order[:2], order[1:3], order[3:5]], [order[2:4], order[:3:2]]
        graph = crl.learn_graph(data, required=required, forbidden=forbidden)
        assert all(graph.adjacency[i, j] for i, j in required)
        assert not any(graph.beliefs[i, j] for i, j in forbidden)
        assert not np.linalg.matrix_power(graph.adjacency, length + 1).any()


def test_a_required_arrow_that_is_refuted_stays_and_is_reported():
    graph = crl.learn_graph(chain(2).sample(1_000, ["x1 = x1 + 2"])[0], required="x1 -> x0")
    assert graph.edges()["status"].tolist() == ["required"]
    assert graph.checks.query("not held")["evidence"].str.contains("refute a required").any()
    assert "refute" in graph.effects("x1 = 1")["note"][0]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"required": ["x0 -> x1 -> x2", ("x2", "x0")]}, "cycle x0 → x1 → x2 → x0"),
        ({"required": [("x0", "x0")]}, "cycle x0 → x0"),
        ({"required": "x0 -> x1", "forbidden": "x0 -> x1"}, "both required and forbidden"),
        ({"forbidden": [("x0", "ee")]}, "forbidden names no column 'ee'. Did you mean 'e'"),
        ({"required": ("x0", "x1")}, "must be a list of arrows"),
        ({"required": "x0 -> x1", "method": "slides"}, 'need method="dag"'),
    ],
)
def test_impossible_arrows_are_refused(options, message):
    with pytest.raises(ValueError, match=message):
        crl.learn_graph(chain(3).sample(100, ["e = 2"])[0], **options)


def test_the_first_experiment_on_the_list_settles_the_most():
    leaves = "; ".join(f"{name} = hub + normal()" for name in "abc")
    world = crl.World(f"{leaves}; hub = normal(); e = normal()")
    ranking = crl.learn_graph(world.sample(1_000, ["e = 2"])[0]).next_experiments()
    assert ranking["variable"][0] == "hub"
    assert "e" not in ranking["variable"].tolist()
    settled = crl.learn_graph(world.sample(1_000, ["e = 2", "hub = normal(2, 1)"])[0])
    assert settled.confirmed.sum() == 3
    assert settled.next_experiments().empty
