"""Learns the rotation that turns two mixed columns back into a cause and its effect."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.interpolate import CubicSpline
from scipy.special import expit

from crl_core.data.arrays import Array, random_stream, standardise
from crl_core.data.column_matching import Columns
from crl_core.data.dataset import Conditions, Dataset
from crl_core.formatting import counted
from crl_core.learners.checks import (
    MAX_UNEXPLAINED_SHARE,
    Check,
    as_table,
    checked,
)
from crl_core.learners.graphs.episodes import Episodes
from crl_core.learners.graphs.inputs import read
from crl_core.learners.meta_transfer.online_likelihood import (
    Likelihoods,
    change_mixture,
    regression_likelihoods,
)
from crl_core.learners.meta_transfer.regret import PAIR, RMSprop, exact_gradient, posterior, regret
from crl_core.threads import one_thread

ANGLES = np.radians(np.arange(0, 180, 2))  # the likelihood is interpolated between these
STARTS = 12  # evenly spaced starting angles, since the regret has local minima
STEPS = 120  # of gradient descent, enough to cross the gap between two starts many times
ANGLE_RATE = 0.01  # RMSprop's first step, in radians. It decays to 0, so that the angle settles.
BELIEF_RATE = 0.1  # larger, so that the direction is chosen before the angle has gone far
MAX_ROWS = 100_000  # bounds the time. Past this, the longest episodes are sampled.
CLEAR = 3.0  # nats: odds of 20 to 1
MAX_JOINT_CHANGES = 0.2  # the share of changes that may hit both modules, by chance or a poor fit

# The features are [1, output 0, radial basis functions of output 0, output 1].
CENTRES = np.linspace(-5, 5, 21, dtype=np.float32)  # of those functions, in standard deviations
# Each regression is a list of features, with its target last.
FIRST_ALONE = [0, 1]
SECOND_ALONE = [0, -1]
SECOND_LINEAR = [0, 1, -1]
SECOND_CURVED = list(range(len(CENTRES) + 3))


def rotate(points: Array, angle: float) -> Array:
    """R(angle) applied to each row: counter-clockwise, in radians."""
    cos, sin = np.cos(angle), np.sin(angle)
    return np.asarray(points @ np.array([[cos, sin], [-sin, cos]]))


@dataclass(frozen=True)
class Paths:
    """The course of gradient descent on the angle and on γ. Each array is `(steps + 1, starts)`."""

    angles: Array
    beliefs: Array  # σ(γ): that the first output causes the second
    regrets: Array  # in nats per episode


@dataclass(frozen=True, eq=False)
class Landscape:
    """Each episode's online log-likelihood as a smooth function of the encoder's angle."""

    forward: Array  # (ANGLES, episodes), for the model in which output 0 causes output 1

    @cached_property
    def _spline(self) -> CubicSpline[np.float64]:
        closed = np.vstack([self.forward, self.forward[:1]])
        return CubicSpline(np.r_[ANGLES, np.pi], closed, bc_type="periodic")

    def __call__(self, angles: Array, derivative: int = 0) -> Array:
        """`(angles, episodes, direction)`. The reverse direction is a quarter turn away."""
        return self._spline(angles[:, None] + [0, np.pi / 2], derivative).mT

    def descend(self, starts: Array) -> Paths:
        """Minimise the mean regret over the angle and the direction, from each starting angle."""
        angles, gamma = starts.astype(float), np.zeros((len(starts), 1, 1))
        angle_optimiser, belief_optimiser = RMSprop(ANGLE_RATE), RMSprop(BELIEF_RATE)
        history = []
        for step in range(STEPS + 1):
            likelihood = self(angles)
            history.append(
                [angles, expit(gamma).ravel(), regret(gamma, likelihood, PAIR).mean(axis=1)]
            )
            slope = -(posterior(gamma, likelihood, PAIR) * self(angles, 1)).sum(axis=2).mean(axis=1)
            angles = angles + angle_optimiser.step(slope) * (1 - step / STEPS)
            gradient = exact_gradient(gamma, likelihood, PAIR).mean(axis=1, keepdims=True)
            gamma = gamma + belief_optimiser.step(gradient)
        return Paths(*np.array(history).transpose(1, 0, 2))


@dataclass(frozen=True, repr=False)
class RotationModel:
    """The encoder from `learn_rotation`. Most uses need only `.encode`, `.angle` and `.identified`.

    Attributes:
        columns: the training columns, which `.encode` expects.
        landscape: each episode's log-likelihood, as a function of the angle.
        fit: the same for the observational data, per row.
        paths: the course of gradient descent from each starting angle.
        row_checks: the checks of the data.
        assumptions: the checks that `.identified` rests on.
    """

    columns: Columns
    landscape: Landscape
    fit: Landscape
    paths: Paths
    row_checks: list[Check]
    assumptions: list[Check]

    @property
    def check_list(self) -> list[Check]:
        return self.row_checks + self.assumptions

    @property
    def checks(self) -> pd.DataFrame:
        """A row for each `check` of an assumption, with whether it `held` and the `evidence`."""
        return as_table(self.check_list)

    @property
    def identified(self) -> Array:
        """Two booleans, one for each output: True if every check of an assumption passed."""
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
        """The encoder's counter-clockwise rotation, in radians from 0 to π."""
        return cause_first(self.paths, self.best)

    def encode(self, x: ArrayLike) -> Array:
        """Rotate observations by `.angle`.

        Args:
            x: `(rows, 2)`, with the columns of the training data.

        Returns:
            `(rows, 2)`. Column 0 is the cause and column 1 the effect, up to sign and offset.
        """
        return rotate(self.columns.read(x, "x"), self.angle)


def cause_first(paths: Paths, start: int) -> float:
    """Where a path ended, plus a quarter turn if it takes the second output for the cause."""
    return float((paths.angles[-1, start] + np.pi / 2 * (paths.beliefs[-1, start] < 0.5)) % np.pi)


@one_thread()
def learn_rotation(
    train: Dataset | ArrayLike, episodes: Conditions = (), *, seed: int = 0
) -> RotationModel:
    """Recover a cause and its effect from two columns that are a rotation of them.

    Only at the right angle does each intervention change just one of P(cause) and
    P(effect | cause). A model adapts fastest there, so the learner minimises the loss during
    adaptation (the regret), over the angle and the causal direction together.

    Args:
        train: `(rows, 2)` observational data with both columns in one unit, or a Dataset.
        episodes: `(E, T, 2)`, or a list of tables. Each follows an intervention on the cause or on
            the effect.
        seed: shifts the evenly spaced starting angles.

    Returns:
        A `RotationModel`. Its `.encode(x)` rotates rows by `.angle`, so that column 0 is the cause.
        `.identified` and `.checks` say whether the data determine that angle.

    Raises:
        ValueError: if the data do not have two numeric columns, or have too few rows.

    Example:
        >>> import crl_core as crl
        >>> world = crl.World(
        ...     "a = normal(0, 2); b = a + 3*sin(a) + normal()",
        ...     decoder=lambda z: z @ [[0.6, 0.8], [-0.8, 0.6]],
        ... )
        >>> data, truth = world.sample(1_000, ["a = a - 3", "a = a + 3", "b = b + 2"])
        >>> model = crl.learn_rotation(data)
        >>> abs(model.encode([[0.6, 0.8]])).round(1)  # this row has a = 1 and b = 0
        array([[1., 0.]])
    """
    offset = random_stream(seed).random()
    reading = read(train, episodes, "measurement", most_rows=MAX_ROWS)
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


def _regressions(data: Episodes, angle: float, *regressions: list[int]) -> list[Likelihoods]:
    """The log-likelihoods of these regressions on the rotated data."""
    spread = np.maximum(rotate(data.train, angle).std(axis=0), 1e-6)
    grams = data.totals(lambda rows: _grams(rotate(rows, angle) / spread))

    def fit(used: list[int]) -> Likelihoods:
        training, unchanged, changed = regression_likelihoods(grams[:, used][..., used])
        # Undo the standardisation of the target, so that different angles can be compared.
        jacobian = data.lengths * np.log(spread[0 if used == FIRST_ALONE else 1])
        return Likelihoods(training - jacobian[0], unchanged - jacobian[1:], changed - jacobian[1:])

    return [fit(used) for used in regressions]


def _modules(data: Episodes, angle: float) -> Likelihoods:
    """The log-likelihood of the training rows, and of each episode as `(module, episodes)`.

    Output 0 is a Gaussian, and output 1 a radial-basis regression on it. A change may refit that
    regression, or make output 1 independent of output 0, as an intervention on the effect does.
    """
    first, second, cut = _regressions(data, angle, FIRST_ALONE, SECOND_CURVED, SECOND_ALONE)
    return Likelihoods(
        first.training + second.training,
        np.array([first.unchanged, second.unchanged]),
        np.array([first.changed, np.logaddexp(second.changed, cut.changed) - np.log(2)]),
    )


def _log_likelihoods(data: Episodes, angle: float) -> Array:
    """The log-likelihood of the training rows, followed by that of each episode."""
    training, unchanged, changed = _modules(data, angle)
    return np.append(training, change_mixture(unchanged, changed, nodes=2).sum(axis=0))


def _checks(data: Episodes, model: RotationModel) -> list[Check]:
    _, unchanged, changed = _modules(data, model.angle)
    hit, count = changed > unchanged + CLEAR, counted(len(data.lengths) - 1, "episode")
    first, second, both = (int(each.sum()) for each in (*hit, hit[0] & hit[1]))
    curved, straight = _regressions(data, model.angle, SECOND_CURVED, SECOND_LINEAR)
    curve_gain = float(curved.training - straight.training)
    return [
        checked(
            "Something changes",
            max(first, second) > 0,
            f"The mechanism of the first code changed in {first} of {count}, and that of the "
            f"second code in {second}.",
            failure="No episode changed a mechanism.",
            advice="Without an intervention, the angle is only the one that fits the data best.",
        ),
        checked(
            "One mechanism changes at a time",
            both <= MAX_JOINT_CHANGES * max(first, second),
            f"Both mechanisms changed in {both} of {count}.",
            failure="The two mechanisms often change together.",
            advice="The interventions may act on both latents, or the observations may "
            "not be a rotation of the latents.",
        ),
        checked(
            "The mechanism is curved",
            curve_gain > CLEAR,
            f"Fitting a curve in place of a line adds {curve_gain:z,.0f} to the log-likelihood, "
            f"and the check needs over {CLEAR:.0f}.",
            failure="The effect seems to be a linear function of its cause.",
            advice="With a line, an intervention on the cause looks just like one on the "
            "effect's noise.",
        ),
        _angle_check(data, model),
    ]


def _angle_check(data: Episodes, model: RotationModel) -> Check:
    """Every angle that the episodes do not rule out must give nearly the same outputs."""
    angles = np.radians(np.arange(0, 180, 0.25))
    totals = model.landscape(angles)[:, :, 0].sum(axis=1)
    plausible = angles[totals > totals.max() - 2 * CLEAR]
    axes = np.array([rotate(np.eye(2), angle) for angle in (model.angle, *plausible)])
    covariances = np.einsum("aik,ij,bjk->abk", axes, np.cov(data.train.T), axes)
    variances = np.einsum("aak->ak", covariances) + 1e-300
    unexplained = float((1 - covariances[0] ** 2 / variances / variances[0]).max())  # 1 − R²
    widest = np.degrees(abs((plausible - model.angle + np.pi / 2) % np.pi - np.pi / 2).max())
    return checked(
        "The angle is clear",
        unexplained <= MAX_UNEXPLAINED_SHARE,
        f"Angles up to {max(widest, 0.1):.1f}° away explain the episodes about equally well.",
        failure="The data do not determine the angle.",
        advice="More episodes, or more rows in each, would help.",
    )


def _grams(pairs: Array) -> Array:
    """The Gram matrices of the features, for `(chunks, rows, 2)` outputs."""
    cause, effect = pairs[:, None, :, 0], pairs[:, None, :, 1]
    # In place, since fresh memory for each step would double the time.
    basis = cause.astype(np.float32) - CENTRES[:, None]
    basis *= basis
    basis *= -0.5 / (CENTRES[1] - CENTRES[0]) ** 2
    np.exp(np.maximum(basis, -30, out=basis), out=basis)
    features = np.concatenate([np.ones_like(cause), cause, basis, effect], axis=1)
    return np.asarray(features @ features.mT)
