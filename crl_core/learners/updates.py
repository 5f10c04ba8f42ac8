"""The ways in which both factorisations can adapt to a batch. Each changes the models in place."""

from collections.abc import Callable

import numpy as np
from scipy.special import gammaln, softmax

from crl_core.data.arrays import Array
from crl_core.learners.adam import Moments
from crl_core.learners.factorisations import TableModels

Update = Callable[[Array], None]  # takes counts, laid out by `TableModels.batch`


class Sgd:
    def __init__(self, models: TableModels, rate: float) -> None:
        self.models, self.rate = models, rate

    def __call__(self, batch: Array) -> None:
        self.models.step(batch, self.rate)


class Adam(Sgd):
    def __init__(self, models: TableModels, rate: float) -> None:
        super().__init__(models, rate)
        self.moments = Moments(models.marginal), Moments(models.conditional)

    def __call__(self, batch: Array) -> None:
        gradients = zip(self.moments, self.models.gradients(batch), strict=True)
        self.models.move(*(each.step(gradient, self.rate) for each, gradient in gradients))


class StayOrRestart:
    """Bayesian modules, as on /graph. Each has stayed as it was with probability ½.

    Otherwise it starts afresh from a flat prior; a conditional with its parent, or cut from it.
    """

    def __init__(self, models: TableModels, _: float) -> None:
        self.models = models
        self.counts: Array = np.zeros(models.conditional.shape)
        self.old = models.marginal[:, None].copy(), models.conditional.copy()

    def __call__(self, batch: Array) -> None:
        self.counts += batch
        parents, children = self.counts.sum(axis=2)[:, None], self.counts.sum(axis=1, keepdims=True)
        marginal = _averaged(self.old[0], parents, [parents])[:, 0]
        self.models.become(marginal, _averaged(self.old[1], self.counts, [self.counts, children]))


def _averaged(old: Array, counts: Array, fresh: list[Array]) -> Array:
    """The predictive table. All are `(direction, given, outcome, episodes)`."""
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
    "modules": ("Modules that may stay", StayOrRestart),
}
