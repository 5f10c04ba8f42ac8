"""The one score that every kind of module earns.

A module is P(variable | parents). In each condition it is either unchanged, and shares its
parameters θ with the baseline, or it has changed, which happens with probability 1/M:

    score = log L_baseline(θ) − cost(θ) + Σ_conditions log[(1 − 1/M) L(θ) + L_changed / M]

Fitting θ and deciding which conditions share it take turns, as in EM. Arrays over `(cases,
conditions)` let one pass score several cases, each of which sees only some of the conditions.
"""

from functools import reduce
from typing import NamedTuple, Protocol

import numpy as np
from scipy.special import expit

from crl_core.data.arrays import Array

ROUNDS = 3
SETTLED = 0.01  # the share of the pooled rows that may still come or go
OFTEN = 0.05  # the chance that a module changes in half of all conditions
HOPELESS = 30.0  # nats


class ModuleFit(NamedTuple):
    """Log-likelihoods under one θ for each case."""

    baseline: Array  # (cases,), less the cost of θ
    unchanged: Array  # (cases, conditions)
    changed: Array  # (cases, conditions)


class Module(Protocol):
    def first_odds(self) -> Array:
        """log(L_changed / L_unchanged) for each condition, judged from the baseline alone."""

    def fit(self, weights: Array) -> ModuleFit:
        """Pool the baseline with the conditions, whose weights are `(cases, conditions)`."""

    def residuals(self, weights: Array, rows: Array) -> Array:
        """Observed less predicted at these rows, after pooling with `(conditions,)` weights.

        Returns `(outputs, rows)`. A measurement is one output, and so is each category.
        """


class Settled(NamedTuple):
    score: Array  # (cases,)
    baseline: Array  # its part in that
    unchanged: Array  # (cases, conditions): the log-likelihood, if it is unchanged
    odds: Array  # log(L_changed / L_unchanged)
    changed: Array  # the probability that it changed


def settle(module: Module, seen: Array, prior: Array, sizes: Array) -> Settled:
    """For each condition: whether a case has `seen` it, the `prior` log odds of a change, and its
    rows as a share of the baseline's.
    """
    weights = seen * expit(-module.first_odds() - prior)
    for _ in range(ROUNDS):
        fit = module.fit(weights)
        odds = seen * (fit.changed - fit.unchanged)
        kept = seen * expit(-odds - prior)
        if not (moving := abs(kept - weights) @ sizes > SETTLED * (1 + kept @ sizes)).any():
            break
        weights[moving] = kept[moving]
    gain = (seen * (softplus(odds + prior) - softplus(prior))).sum(axis=1)
    # Changes may also be far from sparse. More episodes would then only mislead.
    even = prior * (abs(prior) > HOPELESS)
    often = (seen * (softplus(odds + even) - softplus(even))).sum(axis=1)
    gain = np.logaddexp(gain + np.log(1 - OFTEN), often + np.log(OFTEN))
    sometimes = fit.baseline + (seen * fit.unchanged).sum(axis=1) + gain

    # It is as likely beforehand that the module never changes. Without this, the chance wobbles
    # of many quiet conditions would add up to a direction.
    never = np.full(len(seen), -np.inf)
    if (possible := gain < HOPELESS).any():
        fit_all = module.fit(seen[possible])
        told = softplus(prior) * (prior > 0)
        never[possible] = fit_all.baseline + (seen[possible] * (fit_all.unchanged - told)).sum(1)
    score = np.logaddexp(sometimes, never)
    share = np.exp(sometimes - score)[:, None]
    return Settled(score - np.log(2), fit.baseline, fit.unchanged, odds, share * (seen - kept))


def softplus(x: Array) -> Array:
    """log(1 + eˣ), several times faster than `np.logaddexp`."""
    return np.asarray(np.maximum(x, 0) + np.log1p(np.exp(-np.minimum(abs(x), 40))))


def log_sum(first: Array, second: Array) -> Array:
    return np.asarray(np.maximum(first, second) + softplus(-abs(first - second)))


def any_of(*log_likelihoods: Array) -> Array:
    """The log of their mean: a change is of one of these kinds, each as likely beforehand."""
    return np.asarray(reduce(log_sum, log_likelihoods) - np.log(len(log_likelihoods)))
