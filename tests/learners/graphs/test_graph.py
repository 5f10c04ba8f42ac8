from itertools import permutations, product

import numpy as np
import pytest

import crl_core as crl
from crl_core.experiments import streams
from crl_core.learners.graphs.dags import best_dags, edge_beliefs
from crl_core.learners.graphs.modules import parent_sets
from crl_core.worlds.graphs import SHAPES, Network, named_graph, parse_edges, sorted_nodes


def planted(shape="random", nodes=4, categorical=False, seed=0):
    rng = np.random.default_rng(seed)
    order = rng.permutation(nodes)
    truth = named_graph(shape, nodes, rng)[np.ix_(order, order)]
    names = "ABCDEFGHIJ"[:nodes]
    network = Network.draw(truth, names, rng, categorical=categorical)
    world = crl.World(network.equations, order=names)
    train = streams.draw(world, 2_000, rng).observed
    changed = streams.episodes(world, 200, 100, rng, network.change).values()
    return truth, train, np.stack([rows.observed for rows in changed])


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("nodes", [3, 5])
@pytest.mark.parametrize("categorical", [True, False])
def test_recovers_the_planted_graph(shape, nodes, categorical):
    truth, train, episodes = planted(shape, nodes, categorical)
    adjacency = crl.learn_graph(train, episodes).adjacency
    assert adjacency.dtype == bool
    np.testing.assert_array_equal(adjacency, truth)


@pytest.mark.parametrize("seed", range(3))
def test_the_dynamic_programmes_match_brute_force(seed):
    scores, sets = 2 * np.random.default_rng(seed).standard_normal((4, 8)), parent_sets(4)
    graphs, totals = [], []
    for order in permutations(range(4)):
        allowed = [
            [s for s in range(8) if not sets[node, s, order[order.index(node) :]].any()]
            for node in range(4)
        ]
        for choice in product(*allowed):
            graphs.append(sets[range(4), choice].T)
            totals.append(scores[range(4), choice].sum())
    np.testing.assert_array_equal(best_dags(scores[None])[0], graphs[np.argmax(totals)])
    np.testing.assert_allclose(
        edge_beliefs(scores[None])[0],
        np.average(graphs, axis=0, weights=np.exp(totals)),
        atol=1e-12,
    )


def test_ties_still_give_a_dag():
    scores = parent_sets(4).sum(axis=2).astype(float)
    (graph,) = best_dags(scores[None])
    assert graph.sum() == 6
    assert len(sorted_nodes(graph)) == 4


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


def test_the_slides_method_joins_neighbours_both_ways():
    truth, train, episodes = planted("chain", categorical=True)
    assert crl.learn_graph(train, episodes, method="slides").adjacency[truth | truth.T].all()


@pytest.mark.parametrize(
    ("train", "episodes", "cause"),
    [
        (np.zeros((50, 3)), np.zeros((5, 9, 2)), "2 columns but train has 3"),
        (np.zeros((50, 3)), np.zeros((9, 3)), "episodes must have shape"),
        (np.zeros((5, 3)), np.zeros((5, 9, 3)), "too few rows"),
        (np.zeros((50, 3)), np.zeros((0, 9, 3)), "too few rows"),
        (np.zeros((50, 3)), np.full((5, 9, 3), np.nan), "NaN"),
        (np.zeros((50, 3), int), np.zeros((5, 9, 3)), "both as integers"),
        (np.zeros((50, 11)), np.zeros((5, 9, 11)), "needs 2 to 10"),
        (np.arange(600).reshape(300, 2), np.zeros((5, 9, 2), int), "pass the data as floats"),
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
