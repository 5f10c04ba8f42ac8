"""The race between P(A) P(B|A) and P(B) P(A|B) after a change."""

from dataclasses import dataclass
from numbers import Real

import numpy as np

from crl_core.data.arrays import Array, one_of, random_stream, whole_number
from crl_core.learners.factorisations import TableModels
from crl_core.worlds.pairs import TARGETS, CategoricalPair, count_pairs

MAX_UPDATES = 10**10  # episodes × steps × categories²
MAX_CURVE_POINTS = 5 * 10**7  # episodes × steps
MAX_TABLE_CELLS = 10**7  # episodes × categories²
SNAPSHOTS = 24


@dataclass(frozen=True)
class Race:
    causal: Array  # (episodes, steps): expected log-likelihood before each update
    anticausal: Array
    optimum: Array  # (episodes,)
    batch_size: int
    distances: Array  # (direction, module, episodes): squared, from the old logits to the new
    snapshot_steps: list[int]
    # Episode 0, as (snapshots + 1, direction, 1 + N, N): the marginal above the conditional.
    tables: Array  # the last entry is the new truth

    @property
    def examples(self) -> Array:
        return np.arange(self.causal.shape[1]) * self.batch_size

    def numbers(self) -> dict[str, float]:
        """`examples_*` is when each model has closed `gap_closed` of its gap to the optimum."""
        gaps = np.median(self.optimum[:, None] - np.stack([self.causal, self.anticausal]), axis=1)
        lead = (self.causal - self.anticausal).sum(axis=1)
        wins = np.where(abs(lead) < 1e-9, 0.5, lead > 0)
        distance = np.median(self.distances.sum(axis=1), axis=1)
        numbers = {
            "causal_share": 100 * float(wins.mean()),
            "starting_gap": float(gaps[0, 0]),
            "distance_causal": float(distance[0]),
            "distance_anticausal": float(distance[1]),
        }
        goal = max(gaps[0, 0] / 2, gaps.min(axis=1).max())
        if gaps[0, 0] > 1e-9 and goal < 0.99 * gaps[0, 0]:
            reached = self.examples[(gaps <= goal).argmax(axis=1)]
            numbers["gap_closed"] = 100 * float(1 - goal / gaps[0, 0])
            numbers["examples_causal"], numbers["examples_anticausal"] = map(int, reached)
        return numbers


def before_and_after(
    categories: int, intervene: str, episodes: int, seed: int
) -> tuple[Array, Array]:
    world = CategoricalPair.draw(categories, episodes, random_stream(seed, 0))
    return world.joint, world.changed(intervene, random_stream(seed, 1)).joint


def adaptation_curves(
    *,
    categories: int = 10,
    intervene: str = "cause",
    episodes: int = 100,
    steps: int = 500,
    batch_size: int = 100,
    learning_rate: float = 1.0,
    seed: int = 0,
) -> Race:
    """Start both models at the true joint, change the world, and let them adapt by SGD.

    `intervene` is `"cause"` (a new P(A)), `"effect"` (B redrawn, independent of A), `"mechanism"`
    (a new P(B|A)) or `"none"`. Each episode has its own world. Both models see the same batches.
    """
    one_of(intervene, "intervene", TARGETS)
    cells = whole_number(categories, "categories", 2, 1_000) ** 2
    episodes = whole_number(episodes, "episodes", 1, MAX_TABLE_CELLS // cells)
    most = min(MAX_CURVE_POINTS // episodes, MAX_UPDATES // (episodes * cells), 10**6)
    steps = whole_number(steps, "steps", 1, most)
    whole_number(batch_size, "batch_size", 1, 10**9)
    if not (isinstance(learning_rate, Real) and 0 <= float(learning_rate) <= 1_000):
        raise ValueError(f"learning_rate must be from 0 to 1,000, not {learning_rate!r}")

    before, after = before_and_after(categories, intervene, episodes, seed)
    models, ideal = TableModels(before), TableModels(after)
    truth, distances = models.batch(after), models.squared_distances(ideal)
    shown = np.unique(np.geomspace(1, steps, SNAPSHOTS).round().astype(int) - 1).tolist()
    curves, tables, rng = np.empty((2, episodes, steps)), [], random_stream(seed, 2)
    for step in range(steps):
        curves[:, :, step] = models.log_likelihood(truth)
        if step in shown:
            tables.append(_first_episode(models))
        models.step(models.batch(count_pairs(after, batch_size, rng)), learning_rate)
    tables.append(_first_episode(ideal))
    optimum = ideal.log_likelihood(truth)[0]
    return Race(curves[0], curves[1], optimum, batch_size, distances, shown, np.array(tables))


def _first_episode(models: TableModels) -> Array:
    return np.concatenate([models.marginal[:, None, :, 0], models.conditional[..., 0]], axis=1)
