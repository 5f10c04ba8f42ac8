"""Learns σ(γ), the belief in A → B, from the regret of many short episodes."""

from dataclasses import dataclass

import numpy as np

from crl_core.data.arrays import Array, random_stream
from crl_core.learners.factorisations import TableModels
from crl_core.learners.graphs.modules import binned_scores
from crl_core.learners.graphs.regret import PAIR, learn_beliefs
from crl_core.worlds.pairs import CategoricalPair, SplinePair, count_pairs

# The authors' settings.
STEPS, BATCH, RATE, BELIEF_RATE = 2, 10, 0.1, 0.01


@dataclass(frozen=True)
class Belief:
    beliefs: Array  # (episodes + 1, worlds)
    example: tuple[Array, Array] | None  # a continuous pair's rows before and after one change

    def numbers(self) -> dict[str, float]:
        final = self.beliefs[-1]
        return {
            "belief": float(np.median(final)),
            "lowest_belief": float(final.min()),
            "highest_belief": float(final.max()),
        }


def _learn(log_likelihoods: list[Array]) -> Array:
    """Modules reset after each episode, so no likelihood depends on γ, and all can come first."""
    return learn_beliefs(np.stack(log_likelihoods, axis=1), PAIR, BELIEF_RATE)[..., 0]


def categorical_belief(
    categories: int, target: str, episodes: int, worlds: int, seed: int
) -> Belief:
    def online_log_likelihoods(index: int) -> Array:
        rng = random_stream(seed, index)
        world = CategoricalPair.draw(categories, 1, rng).repeated(episodes)
        models, after = TableModels(world.joint), world.changed(target, rng).joint
        total = np.zeros((2, episodes))
        for step in range(STEPS):
            batch = models.batch(count_pairs(after, BATCH, rng))
            total += models.log_likelihood(batch)
            if step < STEPS - 1:
                models.step(batch, RATE)
        return total.T

    return Belief(_learn([online_log_likelihoods(index) for index in range(worlds)]), None)


def continuous_belief(target: str, episodes: int, worlds: int, seed: int) -> Belief:
    log_likelihoods: list[Array] = []
    for index in reversed(range(worlds)):
        rng = random_stream(seed, index)
        world = SplinePair.draw(rng)
        train, changed = world.sample(10_000, rng), world.episodes(target, episodes, 200, rng)
        log_likelihoods.insert(0, binned_scores(train, changed).pair)
    return Belief(_learn(log_likelihoods), (train[:400].copy(), clearest(changed)))


def clearest(episodes: Array) -> Array:
    """An episode to draw: of the first five, the one whose mean has moved most."""
    moved = np.linalg.norm(episodes.mean(axis=1) - episodes.mean(axis=(0, 1)), axis=1)
    return np.array(episodes[moved[:5].argmax()])
