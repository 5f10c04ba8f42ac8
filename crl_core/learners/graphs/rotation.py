"""Learns the rotation that turns two mixed columns back into a cause and its effect."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy.interpolate import CubicSpline
from scipy.special import expit

from crl_core.data.arrays import Array, random_stream, standardise, table
from crl_core.learners.graphs.modules import checked, regression_scores
from crl_core.learners.graphs.regret import PAIR, RMSprop, exact_gradient, posterior, regret
from crl_core.threads import one_thread

ANGLES = np.radians(np.arange(0, 180, 2))
CENTRES = np.linspace(-5, 5, 21, dtype=np.float32)
STEPS = 120
STARTS = 12
MAX_ROWS = 5_000_000
MAX_EPISODES = 20_000
CHUNK_ROWS = 8_192


def rotate(points: Array, angle: float) -> Array:
    """R(angle) applied to each row: counter-clockwise, in radians."""
    cos, sin = np.cos(angle), np.sin(angle)
    return np.asarray(points @ np.array([[cos, sin], [-sin, cos]]))


@dataclass(frozen=True)
class Paths:
    """Gradient descent on θ_E and γ. Each array is `(steps + 1, starts)`."""

    angles: Array
    beliefs: Array  # σ(γ): that the first output causes the second
    regrets: Array  # in nats per episode


class Landscape:
    """Each episode's online log-likelihood as a smooth function of the encoder's angle."""

    def __init__(self, forward: Array) -> None:
        """`forward` is `(ANGLES, episodes)`, for the model in which output 0 causes output 1."""
        closed = np.vstack([forward, forward[:1]])
        self._spline = CubicSpline(np.r_[ANGLES, np.pi], closed, bc_type="periodic")

    def __call__(self, angles: Array, derivative: int = 0) -> Array:
        """`(angles, episodes, direction)`. A quarter turn swaps the outputs, so the directions."""
        return self._spline(angles[:, None] + [0, np.pi / 2], derivative).mT

    def descend(self, starts: Array) -> Paths:
        angles, gamma = starts.astype(float), np.zeros((len(starts), 1, 1))
        turn, believe = RMSprop(0.01), RMSprop(0.1)
        history = []
        for step in range(STEPS + 1):
            likelihood = self(angles)
            history.append(
                [angles, expit(gamma).ravel(), regret(gamma, likelihood, PAIR).mean(axis=1)]
            )
            slope = -(posterior(gamma, likelihood, PAIR) * self(angles, 1)).sum(axis=2).mean(axis=1)
            angles = angles + turn.step(slope) * (1 - step / STEPS)
            gradient = exact_gradient(gamma, likelihood, PAIR).mean(axis=1, keepdims=True)
            gamma = gamma + believe.step(gradient)
        return Paths(*np.array(history).transpose(1, 0, 2))


@dataclass(frozen=True)
class RotationModel:
    landscape: Landscape
    paths: Paths

    @property
    def best(self) -> int:
        """The start that ended with the least regret."""
        return int(self.paths.regrets[-1].argmin())

    @property
    def angle(self) -> float:
        return cause_first(self.paths, self.best)

    def encode(self, x: ArrayLike) -> Array:
        """Rotate `(rows, 2)` observations. Column 0 is the cause, up to sign and offset."""
        return rotate(table(x, "x", columns=2), self.angle)


def cause_first(paths: Paths, start: int) -> float:
    """Where a path ended, plus a quarter turn if it takes the second output for the cause."""
    return float((paths.angles[-1, start] + np.pi / 2 * (paths.beliefs[-1, start] < 0.5)) % np.pi)


@one_thread()
def learn_rotation(train: ArrayLike, episodes: ArrayLike, *, seed: int = 0) -> RotationModel:
    """Learn the encoder R(θ_E) and the causal direction together, by minimising regret.

    Args:
        train: `(rows, 2)` observational data, both columns in one unit.
        episodes: `(E, T, 2)`; each episode follows a change to the cause.
        seed: shifts the evenly spaced starting angles.
    """
    offset = random_stream(seed).random()
    train, episodes = checked(train, episodes)
    if train.shape[1] != 2:
        raise ValueError(f"train must have 2 columns, not {train.shape[1]}")
    if len(episodes) > MAX_EPISODES:
        raise ValueError(f"{len(episodes):,} episodes; the limit is {MAX_EPISODES:,}")
    if (rows := len(train) + episodes.size // 2) > MAX_ROWS:
        raise ValueError(f"{rows:,} rows in all; the limit is {MAX_ROWS:,}")
    _, mean, gain = standardise(train)
    unit = gain[gain > 0].min() if gain.any() else 1.0
    train, episodes = (train - mean) * unit, (episodes - mean) * unit
    landscape = Landscape(np.array([_log_likelihoods(train, episodes, angle) for angle in ANGLES]))
    starts = (np.arange(STARTS) + offset) * np.pi / 2 / STARTS
    return RotationModel(landscape, landscape.descend(starts))


def _log_likelihoods(train: Array, episodes: Array, angle: float) -> Array:
    """Output 0 is a Gaussian; output 1 is a radial-basis regression on it."""
    turned = rotate(train, angle)
    spread = np.maximum(turned.std(axis=0), 1e-6)
    length = episodes.shape[1]
    trained = sum(_grams(part[None] / spread)[0] for part in _chunks(turned, CHUNK_ROWS))
    parts = _chunks(episodes, max(1, CHUNK_ROWS // length))
    grams = np.concatenate([_grams(rotate(part, angle) / spread) for part in parts])
    marginal, conditional = (
        regression_scores(np.asarray(trained)[used], len(train), grams[used], length, nodes=2)[1:]
        for used in ((..., slice(2), slice(2)), ...)
    )
    return np.asarray(marginal + conditional - length * np.log(spread).sum())


def _chunks(array: Array, size: int) -> list[Array]:
    return [array[start : start + size] for start in range(0, len(array), size)]


def _grams(pairs: Array) -> Array:
    """Gram matrices of [1, cause, bumps on the cause, effect] for `(groups, rows, 2)` pairs."""
    cause, effect = pairs[:, None, :, 0], pairs[:, None, :, 1]
    distances = (cause.astype(np.float32) - CENTRES[:, None]) / (CENTRES[1] - CENTRES[0])
    bumps = np.exp(-np.minimum(distances**2, 60) / 2)
    features = np.concatenate([np.ones_like(cause), cause, bumps, effect], axis=1)
    return np.asarray(features @ features.mT)
