"""The score that all kinds of module share.

A module is a model of P(variable | parents). In each condition it is either unchanged, and shares
its parameters θ with the baseline, or it has changed. With M variables, a change has prior
probability 1/M:

    score = log L_baseline(θ) − cost(θ) + Σ_conditions log[(1 − 1/M) L(θ) + L_changed / M]

As in the EM algorithm, fitting θ alternates with estimating which conditions share it.

A *checkpoint* is the data up to some condition. There is only one, with all the data, unless the
user asks for a history. Arrays have an axis for them, so that one pass scores them all.
"""

from functools import reduce
from typing import NamedTuple, Protocol

import numpy as np
from scipy.special import expit

from crl_core.data.arrays import Array

EM_ROUNDS = 3  # few are needed, since most conditions are clearly changed or clearly not
EM_TOLERANCE = 0.01  # EM stops once a round moves less than this share of the pooled rows
FREQUENT_CHANGE_PRIOR = 0.05  # the probability that a module changes in half of all conditions
DECISIVE = 30.0  # log odds, beyond which the other possibility adds nothing to a sum


class ModuleFit(NamedTuple):
    """Log-likelihoods, under the θ that was fitted for each checkpoint."""

    baseline: Array  # (checkpoints,), less the cost of θ
    unchanged: Array  # (checkpoints, conditions)
    changed: Array  # (checkpoints, conditions)


class Module(Protocol):
    def initial_log_odds(self) -> Array:
        """log(L_changed / L_unchanged) for each condition, from which EM starts."""

    def fit(self, weights: Array) -> ModuleFit:
        """Fit θ to the baseline and the conditions, weighted by `(checkpoints, conditions)`."""

    def residuals(self, weights: Array, rows: Array) -> Array:
        """Observed less predicted at these rows, after a fit with `(conditions,)` weights.

        Returns `(outputs, rows)`. A measurement is one output, and so is each category.
        """


class ModuleScore(NamedTuple):
    """The first two are `(checkpoints,)`, and the others `(checkpoints, conditions)`."""

    score: Array  # the log evidence
    baseline: Array  # the baseline's part of the score
    unchanged: Array  # the log-likelihood if the module is unchanged
    log_odds: Array  # log(L_changed / L_unchanged)
    p_changed: Array  # the posterior probability of a change


def score_module(module: Module, seen: Array, prior: Array, sizes: Array) -> ModuleScore:
    """Fit a module by EM, and sum its likelihood over which conditions changed it.

    Args:
        seen: `(checkpoints, conditions)`: 1 where a checkpoint includes a condition, and else 0.
        prior: the prior log odds of a change in each condition.
        sizes: the rows of each condition, as a share of the baseline's.
    """
    weights = seen * expit(-module.initial_log_odds() - prior)
    for _ in range(EM_ROUNDS):
        fit = module.fit(weights)
        log_odds = seen * (fit.changed - fit.unchanged)
        p_unchanged = seen * expit(-log_odds - prior)
        moving = abs(p_unchanged - weights) @ sizes > EM_TOLERANCE * (1 + p_unchanged @ sizes)
        if not moving.any():
            break
        weights[moving] = p_unchanged[moving]

    def gain_from_changes(prior: Array) -> Array:
        return np.asarray((seen * (softplus(log_odds + prior) - softplus(prior))).sum(axis=1))

    # Changes may be frequent. A sparse prior alone would then mislead more with every condition.
    even_prior = np.where(abs(prior) > DECISIVE, prior, 0)  # known targets keep their prior
    gain = np.logaddexp(
        gain_from_changes(prior) + np.log(1 - FREQUENT_CHANGE_PRIOR),
        gain_from_changes(even_prior) + np.log(FREQUENT_CHANGE_PRIOR),
    )
    may_change = fit.baseline + (seen * fit.unchanged).sum(axis=1) + gain

    # Half of the prior goes to a module that never changes. Otherwise, sampling noise in many
    # conditions without an intervention would add up to false evidence for one direction.
    never_changes = np.full(len(seen), -np.inf)
    if (possible := gain < DECISIVE).any():
        pooled = module.fit(seen[possible])
        known_change_cost = softplus(prior) * (prior > 0)
        conditions = (seen[possible] * (pooled.unchanged - known_change_cost)).sum(axis=1)
        never_changes[possible] = pooled.baseline + conditions
    total = np.logaddexp(may_change, never_changes)
    p_changed = np.exp(may_change - total)[:, None] * (seen - p_unchanged)
    return ModuleScore(total - np.log(2), fit.baseline, fit.unchanged, log_odds, p_changed)


def softplus(x: Array) -> Array:
    """log(1 + eˣ), several times faster than `np.logaddexp`."""
    return np.asarray(np.maximum(x, 0) + np.log1p(np.exp(-np.minimum(abs(x), 40))))


def log_add_exp(first: Array, second: Array) -> Array:
    return np.asarray(np.maximum(first, second) + softplus(-abs(first - second)))


def log_mean_exp(*log_likelihoods: Array) -> Array:
    """The log-likelihood of a mixture in which each part has the same prior probability."""
    return np.asarray(reduce(log_add_exp, log_likelihoods) - np.log(len(log_likelihoods)))
