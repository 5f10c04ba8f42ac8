from itertools import product

import numpy as np
import pytest
import torch
from scipy.special import expit

import crl_core as crl
from crl_core.learners.meta_transfer.independent_edges import candidate_edges
from crl_core.learners.meta_transfer.regret import (
    PAIR,
    exact_gradient,
    learn_beliefs,
    regret,
    sampled_gradient,
)
from crl_core.worlds.pairs import TARGETS


@pytest.fixture
def problem(rng):
    return rng.standard_normal((3, 2)), 2 * rng.standard_normal((3, 4)), candidate_edges(3)


def regret_over_all_graphs(gamma, log_likelihood, present):
    """−log Σ P(graph) L(graph), over all 64 directed graphs on three nodes."""
    belief, total = torch.sigmoid(gamma), 0
    for choice in product(range(4), repeat=3):
        edges = torch.tensor(present[list(choice)])
        chance = (edges * belief + (1 - edges) * (1 - belief)).prod()
        total = total + chance * np.exp(log_likelihood[range(3), choice].sum())
    return -torch.log(total)


def autograd(gamma, *rest):
    gamma = torch.tensor(gamma, requires_grad=True)
    return torch.autograd.grad(regret_over_all_graphs(gamma, *rest), gamma)[0].numpy()


def test_per_node_regret_and_its_gradient_match_brute_force(problem):
    gamma, *rest = problem
    assert regret(*problem).sum() == pytest.approx(
        regret_over_all_graphs(torch.tensor(gamma), *rest).item()
    )
    np.testing.assert_allclose(exact_gradient(*problem), autograd(*problem))


def test_the_estimator_is_biased_and_converges_to_autograd(problem, rng):
    gamma, *rest = problem
    repeated = np.broadcast_to(gamma, (4_000, 3, 2))
    means = [
        sampled_gradient(repeated, *rest, samples=k, rng=rng).mean(axis=0) for k in (1, 10, 2_000)
    ]
    errors = [abs(mean - autograd(*problem)).max() for mean in means]
    np.testing.assert_allclose(means[0], 0, atol=0.03)
    assert errors[0] > errors[1] > 0.01 > errors[2]


def test_the_pair_is_the_same_regret():
    belief = expit(0.7)
    assert regret(np.array([0.7]), np.log([0.2, 0.05]), PAIR) == pytest.approx(
        -np.log(belief * 0.2 + (1 - belief) * 0.05)
    )


def test_belief_updates_match_torchs_rmsprop(rng):
    episodes = rng.standard_normal((30, 2))
    gamma = torch.zeros(1, dtype=torch.float64, requires_grad=True)
    optimiser = torch.optim.RMSprop([gamma], lr=0.01)
    for forward, backward in np.exp(episodes):
        optimiser.zero_grad()
        (-torch.log(gamma.sigmoid() * forward + (1 - gamma.sigmoid()) * backward)).backward()
        optimiser.step()
    assert learn_beliefs(episodes, PAIR, 0.01)[-1, 0] == pytest.approx(gamma.sigmoid().item())


def test_the_expected_gradient_is_zero_exactly_for_unchanged_causal_modules():
    result = crl.run(crl.AdaptationConfig(view="gradients"))
    zero = dict(zip(TARGETS, (result.exact < 1e-14).tolist(), strict=True))
    assert zero == {
        "cause": [False, True, False, False],
        "effect": [True, False, False, False],
        "mechanism": [True, False, False, False],
        "none": [True] * 4,
    }
    np.testing.assert_allclose(result.sampled[:, -1], result.exact[0], atol=2e-3)


@pytest.mark.parametrize("pair", ["categorical", "continuous"])
@pytest.mark.parametrize(
    ("intervene", "low", "high"), [("cause", 0.99, 1), ("none", 0.3, 0.7), ("effect", 0, 0.1)]
)
@pytest.mark.slow
def test_the_belief_follows_the_change_and_not_the_fit(pair, intervene, low, high):
    config = crl.AdaptationConfig(view="belief", pair=pair, intervene=intervene)
    assert low <= crl.run(config).numbers()["belief"] <= high
