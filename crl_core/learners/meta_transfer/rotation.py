"""Learns the rotation that turns two mixed columns back into a cause and its effect."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.interpolate import CubicSpline
from scipy.special import expit

from crl_core.data.arrays import Array, random_stream, standardise
from crl_core.data.column_matching import Columns
from crl_core.data.dataset import Conditions, Dataset
from crl_core.learners.checks import DOUBT, Check, advised, as_table, counted
from crl_core.learners.graphs.episodes import Episodes
from crl_core.learners.graphs.inputs import read
from crl_core.learners.meta_transfer.online_likelihood import either, fates
from crl_core.learners.meta_transfer.regret import PAIR, RMSprop, exact_gradient, posterior, regret
from crl_core.threads import one_thread

ANGLES = np.radians(np.arange(0, 180, 2))
CENTRES = np.linspace(-5, 5, 21, dtype=np.float32)
MARGINAL, CUT, LINE, CURVE = [0, 1], [0, -1], [0, 1, -1], list(range(len(CENTRES) + 3))
STEPS = 120
CLEAR = 3.0  # nats: odds of 20 to 1
STARTS = 12
ROWS = 100_000  # past this, the longest episodes are sampled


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


@dataclass(frozen=True, repr=False)
class RotationModel:
    columns: Columns
    landscape: Landscape
    fit: Landscape  # of the training rows alone, per row: what needs no change at all
    paths: Paths
    row_checks: list[Check]
    assumptions: list[Check]

    @property
    def check_list(self) -> list[Check]:
        return self.row_checks + self.assumptions

    @property
    def checks(self) -> pd.DataFrame:
        return as_table(self.check_list)

    @property
    def identified(self) -> Array:
        """For each output, whether the episodes bear out that it is the cause or the effect."""
        return np.full(2, all(check.held for check in self.assumptions))

    def __repr__(self) -> str:
        claim = "identified" if self.identified.all() else "not identified; see .checks"
        return f"<RotationModel: turns by {np.degrees(self.angle):.1f}°, {claim}>"

    @property
    def best(self) -> int:
        """The start that ended with the least regret."""
        return int(self.paths.regrets[-1].argmin())

    @property
    def angle(self) -> float:
        return cause_first(self.paths, self.best)

    def encode(self, x: ArrayLike) -> Array:
        """Rotate `(rows, 2)` observations. Column 0 is the cause, up to sign and offset."""
        return rotate(self.columns.read(x, "x"), self.angle)


def cause_first(paths: Paths, start: int) -> float:
    """Where a path ended, plus a quarter turn if it takes the second output for the cause."""
    return float((paths.angles[-1, start] + np.pi / 2 * (paths.beliefs[-1, start] < 0.5)) % np.pi)


@one_thread()
def learn_rotation(
    train: Dataset | ArrayLike, episodes: Conditions = (), *, seed: int = 0
) -> RotationModel:
    """Learn the encoder R(θ_E) and the causal direction together, by minimising regret.

    Args:
        train: `(rows, 2)` observational data, both columns in one unit; or a Dataset.
        episodes: `(E, T, 2)`, or a list of tables; each follows a change to one of the two.
        seed: shifts the evenly spaced starting angles.
    """
    offset = random_stream(seed).random()
    reading = read(train, episodes, "measurement", most_rows=ROWS)
    if reading.columns.count != 2:
        raise ValueError(f"train must have 2 columns, not {reading.columns.count}")
    _, mean, gain = standardise(reading.episodes.train)
    unit = gain[gain > 0].min() if gain.any() else 1.0
    data = replace(reading.episodes, values=(reading.episodes.values - mean[:, None]) * unit)
    table = np.array([_log_likelihoods(data, angle) for angle in ANGLES])
    fit, landscape = Landscape(table[:, :1] / data.lengths[0]), Landscape(table[:, 1:])
    starts = (np.arange(STARTS) + offset) * np.pi / 2 / STARTS
    model = RotationModel(
        reading.columns, landscape, fit, landscape.descend(starts), reading.checks, []
    )
    return replace(model, assumptions=_checks(data, model))


def _regressions(
    data: Episodes, angle: float, *parts: list[int]
) -> list[tuple[Array, Array, Array]]:
    """`fates` for regressions among [1, output 0, its bumps, output 1], in the data's own unit."""
    spread = np.maximum(rotate(data.train, angle).std(axis=0), 1e-6)
    grams = data.totals(lambda rows: _grams(rotate(rows, angle) / spread))

    def one(part: list[int]) -> tuple[Array, Array, Array]:
        training, unchanged, fresh = fates(grams[:, part][..., part])
        unit = data.lengths * np.log(spread[int(part != MARGINAL)])
        return training - unit[0], unchanged - unit[1:], fresh - unit[1:]

    return [*map(one, parts)]


def _modules(data: Episodes, angle: float) -> tuple[Array, Array, Array]:
    """Log-likelihoods: of the training rows, and `(module, episodes)` if unchanged and if changed.

    Output 0 is a Gaussian, and output 1 a radial-basis regression on it. A change may refit that
    regression, or cut output 1 off from output 0, as an intervention on the effect does.
    """
    marginal, conditional, cut = _regressions(data, angle, MARGINAL, CURVE, CUT)
    changed = [marginal[2], np.logaddexp(conditional[2], cut[2]) - np.log(2)]
    return marginal[0] + conditional[0], np.array([marginal[1], conditional[1]]), np.array(changed)


def _log_likelihoods(data: Episodes, angle: float) -> Array:
    training, unchanged, changed = _modules(data, angle)
    return np.append(training, either(unchanged, changed, nodes=2).sum(axis=0))


def _checks(data: Episodes, model: RotationModel) -> list[Check]:
    _, unchanged, changed = _modules(data, model.angle)
    moved, count = changed > unchanged + CLEAR, counted(len(data.lengths) - 1, "episode")
    first, second, both = (int(each.sum()) for each in (*moved, moved[0] & moved[1]))
    where = (
        f"The first output changed in {first} of {count}, and the second, given it, in {second}."
    )
    sparse = f"Both changed in {both} of {count}."
    # Every angle that the episodes do not rule out must give nearly the same outputs.
    angles = np.radians(np.arange(0, 180, 0.25))
    totals = model.landscape(angles)[:, :, 0].sum(axis=1)
    rivals = angles[totals > totals.max() - 2 * CLEAR]
    axes = np.array([rotate(np.eye(2), angle) for angle in (model.angle, *rivals)])
    shared = np.einsum("aik,ij,bjk->abk", axes, np.cov(data.train.T), axes)
    spreads = np.einsum("aak->ak", shared) + 1e-300
    doubt = float((1 - shared[0] ** 2 / spreads / spreads[0]).max())
    widest = np.degrees(abs((rivals - model.angle + np.pi / 2) % np.pi - np.pi / 2).max())
    clear = f"Angles up to {widest:.1f}° away explain the episodes about as well."
    curved, straight = _regressions(data, model.angle, CURVE, LINE)
    curve = float(curved[0] - straight[0])
    linear = "With a line, a change to the cause looks just like a change to the effect's noise."
    return [
        advised(
            "Something changes",
            max(first, second) > 0,
            where,
            "With no change, the angle reflects fit alone.",
        ),
        advised(
            "One module changes at a time",
            both <= 0.2 * max(first, second),
            sparse,
            "No rotation makes the changes sparse; the mixing may be no rotation.",
        ),
        advised(
            "The mechanism is curved",
            curve > CLEAR,
            f"A curve beats a line by {curve:,.0f} nats.",
            linear,
        ),
        advised("The angle is clear", doubt <= DOUBT, clear, "Add episodes or rows."),
    ]


def _grams(pairs: Array) -> Array:
    """Gram matrices of [1, cause, bumps on the cause, effect] for `(groups, rows, 2)` pairs."""
    cause, effect = pairs[:, None, :, 0], pairs[:, None, :, 1]
    # In place, since fresh memory for each step would double the time.
    bumps = cause.astype(np.float32) - CENTRES[:, None]
    bumps *= bumps
    bumps *= -0.5 / (CENTRES[1] - CENTRES[0]) ** 2
    np.exp(np.maximum(bumps, -30, out=bumps), out=bumps)
    features = np.concatenate([np.ones_like(cause), cause, bumps, effect], axis=1)
    return np.asarray(features @ features.mT)
