"""Both factorisations of a categorical joint distribution, and the ways in which they adapt."""

from collections.abc import Callable

import numpy as np
from scipy.special import gammaln, softmax

from crl_core.data.arrays import Array
from crl_core.learners.adam import AdamMoments

Update = Callable[[Array], None]  # adapts the models to counts from `TableModels.batch`


def _both_ways(tables: Array) -> Array:
    """`(episodes, a, b)` → `(direction, parent, child, episodes)`, a fast layout for sums."""
    return np.stack([tables.transpose(1, 2, 0), tables.transpose(2, 1, 0)], dtype=float)


def _normalise(logits: Array) -> Array:
    """Turn logits into log-probabilities in place, and return the probabilities."""
    logits -= logits.max(axis=-2, keepdims=True)
    probabilities = np.exp(logits)
    total = probabilities.sum(axis=-2, keepdims=True)
    logits -= np.log(total)
    probabilities /= total
    return np.asarray(probabilities)


class TableModels:
    """Two models of one joint distribution, with a copy for each episode.

    Direction 0 is P(A) P(B|A), and direction 1 is P(B) P(A|B). The parameters are logits.
    """

    def __init__(self, joint: Array) -> None:
        """Fit both to `(episodes, N, N)` probabilities or counts, by relative frequencies."""
        joints = np.ascontiguousarray(np.maximum(_both_ways(joint), 1e-300))
        self.log_marginal = np.log(joints.sum(axis=2))  # (direction, parent, episodes)
        self.log_conditional = np.log(joints)  # (direction, parent, child, episodes)
        self._renormalise()

    @staticmethod
    def batch(weights: Array) -> Array:
        """Lay out `(episodes, N, N)` counts or probabilities for the methods below."""
        return np.ascontiguousarray(_both_ways(weights))

    def log_likelihood(self, batch: Array) -> Array:
        """The log-likelihood of the batch, as `(direction, episodes)`."""
        marginal = np.einsum("dpce,dpe->de", batch, self.log_marginal)
        return np.asarray(marginal + np.einsum("dpce,dpce->de", batch, self.log_conditional))

    def gradients(self, batch: Array) -> tuple[Array, Array]:
        """The mean log-likelihood's gradients, for the marginal and the conditional logits."""
        shares = batch / batch.sum(axis=(1, 2), keepdims=True)
        parents = shares.sum(axis=2)
        return parents - self.marginal, shares - parents[:, :, None] * self.conditional

    def step(self, batch: Array, rate: float) -> None:
        """Take one step of gradient ascent."""
        self.add_to_logits(*(rate * gradient for gradient in self.gradients(batch)))

    def add_to_logits(self, marginal: Array, conditional: Array) -> None:
        self.log_marginal += marginal
        self.log_conditional += conditional
        self._renormalise()

    def set_probabilities(self, marginal: Array, conditional: Array) -> None:
        self.marginal, self.log_marginal = marginal, np.log(marginal)
        self.conditional, self.log_conditional = conditional, np.log(conditional)

    def squared_distances(self, other: TableModels) -> Array:
        """`(direction, table, episodes)`: how far apart the centred logits are."""
        marginal = self.log_marginal - other.log_marginal
        conditional = self.log_conditional - other.log_conditional
        categories = marginal.shape[1]
        variances = [marginal.var(axis=1), conditional.var(axis=2).sum(axis=1)]
        return np.asarray(categories * np.stack(variances, axis=1))

    def _renormalise(self) -> None:
        self.marginal = _normalise(self.log_marginal)
        self.conditional = _normalise(self.log_conditional)


class Sgd:
    def __init__(self, models: TableModels, rate: float) -> None:
        self.models, self.rate = models, rate

    def __call__(self, batch: Array) -> None:
        self.models.step(batch, self.rate)


class Adam(Sgd):
    def __init__(self, models: TableModels, rate: float) -> None:
        super().__init__(models, rate)
        self.moments = AdamMoments(models.marginal), AdamMoments(models.conditional)

    def __call__(self, batch: Array) -> None:
        gradients = zip(self.moments, self.models.gradients(batch), strict=True)
        self.models.add_to_logits(*(each.step(gradient, self.rate) for each, gradient in gradients))


class StayOrRestart:
    """Adapts by Bayesian model averaging, as the graph learner does.

    Each distribution is unchanged with prior probability ½. Otherwise it is learned again from a
    flat prior. A conditional may then still depend on its parent, or be independent of it.
    """

    def __init__(self, models: TableModels, _: float) -> None:
        self.models = models
        self.counts: Array = np.zeros(models.conditional.shape)
        self.old = models.marginal[:, None].copy(), models.conditional.copy()

    def __call__(self, batch: Array) -> None:
        self.counts += batch
        parents, children = self.counts.sum(axis=2)[:, None], self.counts.sum(axis=1, keepdims=True)
        marginal = _model_average(self.old[0], parents, [parents])[:, 0]
        self.models.set_probabilities(
            marginal, _model_average(self.old[1], self.counts, [self.counts, children])
        )


def _model_average(old: Array, counts: Array, fresh: list[Array]) -> Array:
    """The posterior mean of the `old` table and a new table for each set of counts in `fresh`.

    All arrays are `(direction, given, outcome, episodes)`.
    """
    outcomes = counts.shape[2]
    evidence, tables = [(counts * np.log(old)).sum(axis=(1, 2))], [old]
    for seen in fresh:
        totals = seen.sum(axis=2, keepdims=True) + outcomes
        rows = gammaln(seen + 1).sum(axis=2) + gammaln(outcomes) - gammaln(totals[:, :, 0])
        evidence.append(rows.sum(axis=1) - np.log(len(fresh)))
        tables.append((seen + 1) / totals)
    weights = softmax(evidence, axis=0)[:, :, None, None]
    return np.asarray(sum(weight * table for weight, table in zip(weights, tables, strict=True)))


UPDATES: dict[str, tuple[str, Callable[[TableModels, float], Update]]] = {
    "sgd": ("SGD", Sgd),
    "adam": ("Adam", Adam),
    "modules": ("Bayesian", StayOrRestart),
}
