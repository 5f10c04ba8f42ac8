import numpy as np
import pytest

import crl_core as crl
from crl_core.experiments import seeds
from crl_core.worlds.random_graphs import SHAPES, Network, named_graph, parse_edges


def planted(shape="random", nodes=4, categorical=False, seed=0):
    rng = np.random.default_rng(seed)
    order = rng.permutation(nodes)
    truth = named_graph(shape, nodes, rng)[np.ix_(order, order)]
    names = "ABCDEFGHIJ"[:nodes]
    network = Network.draw(truth, names, rng, "categorical" if categorical else "gaussian")
    world = crl.World(network.equations, order=names)
    train = seeds.draw(world, 2_000, rng).observed
    changed = seeds.episodes(world, 200, 100, rng, network.change).values()
    return truth, train, np.stack([rows.observed for rows in changed])


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("nodes", [3, 5])
@pytest.mark.parametrize("categorical", [True, False])
def test_recovers_the_planted_graph(shape, nodes, categorical):
    truth, train, episodes = planted(shape, nodes, categorical)
    adjacency = crl.learn_graph(train, episodes).adjacency
    assert adjacency.dtype == bool
    np.testing.assert_array_equal(adjacency, truth)


@pytest.mark.parametrize("categorical", [True, False])
def test_rescaling_reordering_and_a_constant_column_change_nothing(categorical):
    truth, *data = planted(categorical=categorical)
    order = [2, 4, 0, 3, 1]
    units, kind = ([-7, 1, 1_000, 2], int) if categorical else ([-1e-6, 1, 1e7, 3], np.float32)
    disguised = [
        np.insert((rows + 50) * units, 4, 9, axis=-1)[..., order].astype(kind) for rows in data
    ]
    np.testing.assert_array_equal(
        crl.learn_graph(*disguised).adjacency, np.pad(truth, (0, 1))[np.ix_(order, order)]
    )


def test_independent_edges_join_neighbours_both_ways():
    truth, train, episodes = planted("chain", categorical=True)
    assert crl.learn_graph(train, episodes, method="slides").adjacency[truth | truth.T].all()


@pytest.mark.parametrize(
    ("train", "episodes", "cause"),
    [
        (np.zeros((50, 3)), np.zeros((5, 9, 2)), "must have 3 columns, not 2"),
        (np.zeros((50, 3)), np.zeros((9, 3)), "episodes must have shape"),
        (np.zeros((5, 3)), np.zeros((5, 9, 3)), "too few rows"),
        (np.zeros((50, 3)), np.zeros((0, 9, 3)), "no episodes"),
        (np.zeros((50, 3)), np.full((5, 9, 3), np.nan), "only 0 complete rows"),
        (np.zeros((50, 201)), np.zeros((5, 9, 201)), "needs 2 to 200"),
        (np.zeros((50, 100)), np.zeros((501, 2, 100)), "the limit is 500"),
        (np.zeros((50, 2)), np.zeros((20_001, 2, 2)), "the limit is 20,000"),
        (np.char.add("id", np.arange(600).astype(str)).reshape(300, 2), [[["a", "b"]]], "an ID"),
    ],
)
def test_bad_input_names_its_cause(train, episodes, cause):
    with pytest.raises(ValueError, match=cause):
        crl.learn_graph(train, episodes)


@pytest.mark.parametrize(
    "text", ["A>B,B>C", " a -> b ;\n b → c ", "A > B > C", "C<-B, B ← A,", "A=>B B-->C"]
)
def test_edges_as_people_type_them(text):
    np.testing.assert_array_equal(parse_edges(text, 3), np.eye(3, k=1))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("A>B>C>A", "cycle A → B → C → A"),
        ("B>B", "cycle B → B"),
        ("A>Z", "no variable Z"),
        ("A>B, A-C", "entry 2"),
        ("A<>B", "entry 1"),
    ],
)
def test_bad_edges_name_their_cause(text, cause):
    with pytest.raises(ValueError, match=cause):
        parse_edges(text, 3)
