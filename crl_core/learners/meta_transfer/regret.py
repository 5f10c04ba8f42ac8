"""The meta-transfer objective, which the pair, independent edges and the rotation all minimise.

A hypothesis says which edges are present. Each edge is believed with probability σ(γ), and the
regret is R = −log Σ P(hypothesis) × L(hypothesis), where L is the online likelihood of an episode.

Shapes: `gamma` is `(…, edges)`, `log_likelihood` is `(…, hypotheses)`, and `present` is
`(…, hypotheses, edges)`, holding 0 and 1.
"""

from collections.abc import Callable

import numpy as np
from scipy.special import expit

from crl_core.data.arrays import Array, Rng

# The pair has one belief: A → B (hypothesis 0) against B → A (hypothesis 1).
PAIR = np.array([[1.0], [0.0]])

Gradient = Callable[[Array, Array, Array], Array]


def _log_prior(gamma: Array, present: Array) -> Array:
    chosen = (present @ gamma[..., None])[..., 0]
    return np.asarray(chosen - np.logaddexp(0, gamma).sum(axis=-1, keepdims=True))


def _softmax(logits: Array) -> Array:
    weights = np.exp(logits - logits.max(axis=-1, keepdims=True))
    return np.asarray(weights / weights.sum(axis=-1, keepdims=True))


def regret(gamma: Array, log_likelihood: Array, present: Array) -> Array:
    return -np.asarray(np.logaddexp.reduce(_log_prior(gamma, present) + log_likelihood, axis=-1))


def posterior(gamma: Array, log_likelihood: Array, present: Array) -> Array:
    """The weight of each hypothesis after the episode. It is also −∂R / ∂ log L."""
    return _softmax(_log_prior(gamma, present) + log_likelihood)


def exact_gradient(gamma: Array, log_likelihood: Array, present: Array) -> Array:
    """∂R / ∂γ: the belief before the episode minus the belief after it."""
    weights = posterior(gamma, log_likelihood, present)
    return np.asarray(expit(gamma) - (weights[..., None, :] @ present)[..., 0, :])


def sampled_gradient(
    gamma: Array, log_likelihood: Array, present: Array, *, samples: int, rng: Rng
) -> Array:
    """Estimate ∂R / ∂γ from K hypotheses, drawn from the belief and weighted by likelihood."""
    draws = rng.multinomial(samples, _softmax(_log_prior(gamma, present)))
    with np.errstate(divide="ignore"):
        weights = _softmax(np.log(draws) + log_likelihood)
    return np.asarray(expit(gamma) - (weights[..., None, :] @ present)[..., 0, :])


class RMSprop:
    """`torch.optim.RMSprop` with its default settings, for NumPy arrays."""

    def __init__(self, rate: float) -> None:
        self.rate = rate
        self.mean_square: Array | float = 0.0

    def step(self, gradient: Array) -> Array:
        """The amount to add to the parameters."""
        self.mean_square = 0.99 * self.mean_square + 0.01 * gradient**2
        return np.asarray(-self.rate * gradient / (np.sqrt(self.mean_square) + 1e-8))


def learn_beliefs(
    log_likelihoods: Array, present: Array, rate: float, gradient: Gradient = exact_gradient
) -> Array:
    """One RMSprop step per episode, from γ = 0. Returns σ(γ) as `(episodes + 1, …, edges)`."""
    optimiser = RMSprop(rate)
    gammas = [np.zeros((*log_likelihoods.shape[1:-1], present.shape[-1]))]
    for episode in log_likelihoods:
        gammas.append(gammas[-1] + optimiser.step(gradient(gammas[-1], episode, present)))
    return np.asarray(expit(np.array(gammas)))
