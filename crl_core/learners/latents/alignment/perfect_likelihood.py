"""The likelihood that each condition changed one mechanism of a linear SCM.

The whitened code is Σ mₖ εₖ: each latent's noise εₖ moves it along a direction mₖ, its *effect*.
Replacing latent k's mechanism replaces εₖ alone, so orthogonally to mₖ the condition looks just
like the baseline. Costs are −2 log-likelihood per row, for a condition with second moments M and
covariance R.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.linalg import polar
lazy import torch

from crl_core.data.arrays import Array, random_stream
from crl_core.learners.latents.alignment.axes import complete
from crl_core.learners.latents.alignment.condition_effects import ConditionCodes
from crl_core.learners.latents.lbfgs import by_autograd, descend
from crl_core.threads import using_torch

RIDGE = 1e-6  # a do-intervention leaves a variance of 0, whose logarithm must stay finite
# The cost of giving two conditions one target, in −2 log-likelihood. It breaks a tie between two
# answers, but is too small to make either count as identified.
REPEAT = 12
SETTLED = 0.2  # a gain in −2 log-likelihood over three steps that is far below sampling error
STEP = 0.1  # the descent's first step has length 1, which could make the noises collinear


@dataclass(frozen=True, eq=False)
class MechanismChange:
    """A condition, modelled as a change to one mechanism."""

    rows: ConditionCodes
    baseline_rows: int

    @property
    def weight(self) -> float:
        """The effective number of rows, given that the baseline is a sample too."""
        return 1 / (1 / len(self.rows.codes) + 1 / self.baseline_rows)

    @cached_property
    def precision(self) -> Array:
        return np.linalg.inv(self.rows.covariance + RIDGE * np.eye(len(self.rows.covariance)))

    @cached_property
    def size(self) -> float:
        """The cost of saying that nothing changed, against letting everything change."""
        second = self.rows.moments[0][1:, 1:]
        return float(np.trace(second) + np.linalg.slogdet(self.precision)[1] - len(second))

    @property
    def strength(self) -> float:
        """How well it determines its effect. Beyond a size of 2, only more rows help."""
        return self.weight * min(self.size, 2)

    def misfit(self, effects: Array) -> Array:
        """For each unit row m, the cost that is left: size − (mᵀMm + log mᵀR⁻¹m − 1)."""
        moved = ((effects @ self.rows.moments[0][1:, 1:]) * effects).sum(axis=1)
        sharp = ((effects @ self.precision) * effects).sum(axis=1)
        return np.asarray(self.size - moved - np.log(sharp) + 1)

    @cached_property
    def effects(self) -> Array:
        """The best effect, and its mirror image, which fits as well unless the mean has moved."""
        axes = self.rows.spreads[1]
        moved = np.column_stack([self.rows.codes.mean(axis=0), axes[:, 0], axes[:, -1]])
        span = np.linalg.qr(moved)[0]
        steps = random_stream(0).standard_normal((400, span.shape[1])) @ span.T
        best = np.zeros(len(axes))
        # A random search, in ever smaller neighbourhoods of the best direction so far.
        for reach in (1, 0.1, 0.02):
            tried = best + reach * steps
            tried /= np.linalg.norm(tried, axis=1, keepdims=True)
            best = tried[self.misfit(tried).argmin()]
        return np.array([best, best - 2 * (best @ axes[:, 0]) * axes[:, 0]])


def choose_effects(changes: Sequence[MechanismChange]) -> tuple[Array, Array]:
    """One effect for each, and by how much it beats its mirror image, in −2 log-likelihood.

    Two effects are the same or at right angles, which settles a child's once its parent's is known.
    """
    chosen, margins = np.zeros(len(changes), int), np.zeros(len(changes))
    options = np.array([change.effects for change in changes])
    own = np.array([change.weight * change.misfit(change.effects) for change in changes])
    strengths = np.array([change.strength for change in changes])
    for _ in range(len(changes) + 1):
        before = chosen.copy()
        for index in range(len(changes)):
            overlap = (options[index] @ options[np.arange(len(changes)), chosen].T) ** 2
            skew = np.delete(np.minimum(overlap, 1 - overlap), index, axis=1)
            costs = own[index] + skew @ np.delete(1 / (1 / strengths + 1 / strengths[index]), index)
            # Other things being equal, a second condition has a second target.
            costs += REPEAT * np.delete(overlap > 0.5, index, axis=1).any(axis=1)
            chosen[index], margins[index] = costs.argmin(), np.ptp(costs)
        if (before == chosen).all():
            break
    return options[np.arange(len(changes)), chosen], margins


class PooledLikelihood:
    """The likelihood of all the data sets. `targets[k]` lists the changes to mechanism k."""

    @using_torch()
    def __init__(
        self, baseline: ConditionCodes, targets: Sequence[Sequence[MechanismChange]]
    ) -> None:
        self.changes = [change for group in targets for change in group]
        self.owners = [owner for owner, group in enumerate(targets) for _ in group]
        self.rows = len(baseline.codes) + sum(len(each.rows.codes) for each in self.changes)
        sizes = [len(each.rows.codes) for each in self.changes]
        self.shares = torch.tensor(sizes).double() / self.rows
        groups = list(targets)
        while len(groups) < baseline.codes.shape[1]:  # mechanisms that no condition changed
            groups.append([])
        kept = [[baseline, *(c.rows for c in self.changes if c not in group)] for group in groups]
        sums = np.array([sum(len(rows.codes) * rows.moments[0] for rows in sets) for sets in kept])
        # For each mechanism, over the rows in which it is unchanged:
        self.means = sums[:, 0, 1:] / sums[:, 0, :1]
        scatter = sums[:, 1:, 1:] - sums[:, 1:, :1] * self.means[:, None]
        self.scatter = torch.tensor(scatter) / self.rows
        self.unchanged_shares = torch.tensor(sums[:, 0, 0]) / self.rows

    @using_torch()
    def noises(self, effects: Array) -> Array:
        """The matrix from [1, code] to the noises that makes all the data sets most likely."""
        precisions = torch.tensor(np.array([change.precision for change in self.changes]))

        def cost(noises: torch.Tensor) -> torch.Tensor:
            unchanged = _quadratic_forms(noises, self.scatter).sum()
            refitted = (
                self.shares
                @ _quadratic_forms(torch.inverse(noises).T[self.owners], precisions).log()
            )
            return unchanged - refitted - 2 * torch.slogdet(noises)[1]

        noises = self._minimise(cost, complete(polar(effects)[0]))
        return np.column_stack([-(noises * self.means).sum(axis=1), noises])

    @using_torch()
    def latents(self, start: Array, parents: Array) -> tuple[Array, float]:
        """The most likely latents if `parents[k]` are k's only parents, and their total cost."""
        own = torch.tensor(np.linalg.inv([change.precision for change in self.changes]))
        identity = torch.eye(len(start), dtype=torch.float64)
        family = torch.tensor(parents) | identity.bool()

        def cost(latents: torch.Tensor) -> torch.Tensor:
            scatter = latents @ self.scatter @ latents.T
            within = torch.where(family[:, :, None] & family[:, None], scatter, identity)
            left = 1 / _quadratic_forms(identity, torch.inverse(within))  # residual variances
            intervened = self.shares @ _quadratic_forms(latents[self.owners], own).log()
            return self.unchanged_shares @ left.log() + intervened - 2 * torch.slogdet(latents)[1]

        latents = self._minimise(cost, start)
        latents /= np.linalg.norm(latents, axis=1, keepdims=True)
        return latents, self.rows * cost(torch.tensor(latents)).item()

    def _minimise(self, cost: Callable[[torch.Tensor], torch.Tensor], start: Array) -> Array:
        def settled(costs: list[float]) -> bool:
            return len(costs) > 3 and self.rows * (costs[-4] - costs[-1]) < SETTLED

        objective = by_autograd(lambda steps: cost(torch.tensor(start) + STEP * steps))
        run = descend(objective, np.zeros_like(start), steps=150, done=settled)
        return np.asarray(start + STEP * run.path[-1])


def _quadratic_forms(rows: torch.Tensor, matrices: torch.Tensor) -> torch.Tensor:
    """rowₖᵀ matrixₖ rowₖ, for each k."""
    return (rows[:, None] @ matrices @ rows[..., None]).flatten()
