"""Beliefs and the search, against a list of every DAG."""

from itertools import combinations, product
from types import SimpleNamespace

import networkx as nx
import numpy as np
import pytest
from scipy.special import softmax

import crl_core as crl
from benchmarks.graph_worlds import sample
from crl_core.learners.graphs.inputs import read
from crl_core.learners.graphs.node_sets import as_sets, parent_masks
from crl_core.learners.graphs.scores.families import FamilyScorer
from crl_core.learners.graphs.search.edge_probabilities import exact_beliefs, sampled_beliefs
from crl_core.learners.graphs.search.orderings import OrderingSearch
from crl_core.learners.graphs.search.structure import likeliest_dag


def every_dag(nodes):
    pairs, found = list(combinations(range(nodes), 2)), []
    for states in product(range(3), repeat=len(pairs)):
        graph = np.zeros((nodes, nodes), bool)
        for (i, j), state in zip(pairs, states, strict=True):
            graph[i, j], graph[j, i] = state == 1, state == 2
        if not np.linalg.matrix_power(graph, nodes).any():
            found.append(graph)
    return np.array(found)


DAGS = every_dag(4)
ANY = [0b1111 ^ 1 << node for node in range(4)]


def enumerated(score):
    totals = np.array([sum(map(score, range(4), as_sets(graph), strict=True)) for graph in DAGS])
    return np.tensordot(softmax(totals), DAGS, 1), totals


def by_family(scores):
    places = parent_masks(4).tolist()
    return lambda node, parents: scores[node, places[node].index(parents)]


@pytest.mark.parametrize("spread", [0, 1, 5, 10_000])
@pytest.mark.parametrize("seed", range(3))
def test_exact_beliefs_count_each_dag_once(seed, spread):
    assert len(DAGS) == 543  # Robinson's count
    scores = spread * np.random.default_rng(seed).standard_normal((4, 8)) - 1e6
    expected, _ = enumerated(by_family(scores))
    np.testing.assert_allclose(exact_beliefs(scores), expected, atol=1e-8)


@pytest.mark.parametrize("seed", range(3))
def test_sampled_beliefs_count_each_dag_once(seed):
    rng = np.random.default_rng(seed)
    score = by_family(rng.standard_normal((4, 8)))
    screen = SimpleNamespace(candidates=lambda node, _: [k for k in range(4) if k != node])
    search = SimpleNamespace(score=score, allowed=ANY, scorer=SimpleNamespace(screen=screen))
    found = sampled_beliefs(search, [0] * 4, rng, sweeps=4_000)
    np.testing.assert_allclose(found, enumerated(score)[0], atol=0.03)


@pytest.mark.parametrize("kind", ["linear", "tables", "mixed"])
@pytest.mark.parametrize("seed", range(3))
def test_the_model_and_the_search_agree_with_the_list(kind, seed):
    world = sample(seed, 4, kind, edges=1, rows=150, length=15, conditions=2)
    scorer = FamilyScorer(
        read(world.train, world.episodes).episodes, np.array([2]), np.zeros((2, 4))
    )
    search = OrderingSearch(scorer, 0, ANY, [0] * len(ANY))
    beliefs, totals = enumerated(search.score)
    assert search.total(search.best()) == pytest.approx(totals.max(), abs=0.01)
    model = crl.learn_graph(world.train, world.episodes)
    np.testing.assert_allclose(model.beliefs, beliefs, atol=0.05)


@pytest.mark.parametrize("categorical", [True, False])
@pytest.mark.parametrize(("episodes", "rows"), [(60, 100), (500, 5), (3, 2_000)])
def test_with_no_change_a_chains_three_dags_are_believed_alike(rng, categorical, episodes, rows):
    def draw(count):
        if not categorical:
            return rng.standard_normal((count, 3)).cumsum(axis=1)
        a = rng.choice(3, count, p=[0.7, 0.2, 0.1])
        b = np.where(rng.random(count) < 0.6, a, rng.integers(4, size=count))
        return np.c_[a, b, np.where(rng.random(count) < 0.6, b % 2, rng.integers(2, size=count))]

    model = crl.learn_graph(draw(2_000), [draw(rows) for _ in range(episodes)])
    np.testing.assert_allclose(3 * model.beliefs, [[0, 1, 0], [2, 0, 2], [0, 1, 0]], atol=0.15)
    assert not model.confirmed.any()
    assert not model.targets.any()


@pytest.mark.parametrize("seed", range(20))
def test_any_beliefs_give_a_dag(seed):
    states = np.random.default_rng(seed).dirichlet([1, 1, 0.3], (6, 6))
    beliefs = np.triu(states[..., 0], 1) + np.triu(states[..., 1], 1).T
    graph = likeliest_dag(beliefs)
    assert nx.is_directed_acyclic_graph(nx.DiGraph(graph))
    assert (beliefs >= 1 - beliefs - beliefs.T)[graph].all()


@pytest.mark.parametrize("seed", range(6))
def test_a_drawn_arrow_is_its_pairs_likeliest_state_and_only_a_sure_graph_is_called_good(seed):
    result = crl.run(crl.GraphConfig(graph="chain", variables=6, seed=seed, episodes=1))
    beliefs, graph = result.model.beliefs, result.learned_graph
    assert (beliefs + 1e-6 >= np.maximum(beliefs.T, 1 - beliefs - beliefs.T))[graph].all()
    sure = result.numbers()["exact"] and beliefs[graph].min() >= 0.895
    assert (result.verdict.tone == "good") == sure


def test_the_history_is_what_fewer_conditions_would_have_given():
    data, _ = crl.simulate(crl.GraphConfig(episodes=8, episode_rows=20, rows=4_000))
    history = crl.learn_graph(data, history=True).history
    for seen in (1, 3, 8):
        alone = crl.learn_graph(data.only(list(data.conditions)[:seen]))
        np.testing.assert_allclose(history[seen].beliefs, alone.beliefs, atol=1e-6)
