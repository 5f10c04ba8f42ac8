"""A curve of a weighted sum of parents, such as tanh(a − b) or a sensor that saturates.

This is a single-index model. A curve for each parent, and products of two, imitate it badly and
need many more parameters. Without it, the search would rather reverse an arrow.
"""

import numpy as np

from crl_core.data.arrays import Array
from crl_core.learners.graphs.episodes import less_group_means
from crl_core.learners.graphs.scores.features import Derived, Features, spline_basis
from crl_core.learners.graphs.scores.regression import MIN_INTERACTION_GAIN, Regression

MIN_CUBIC_GAIN = 10.0  # nats; chance alone gives about 1
GAUSS_NEWTON_STEPS = 2  # enough, since least squares starts close if the curve is monotonic


def fails_reset_test(straight: Regression, additive: Regression) -> bool:
    """Whether the additive model's residuals follow the cube of the linear model's predictions.

    This is Ramsey's RESET test. It detects an S-shaped curve of a sum, which interactions miss.
    """
    index = straight.baseline_predictions
    squares = index * index
    products = additive.baseline_residuals * index * (squares - 3 * squares.mean())
    return bool(products.sum() ** 2 > 2 * MIN_INTERACTION_GAIN * (products @ products))


def index_curve(
    features: Features, child: int, parents: list[int], to_beat: float
) -> Derived | None:
    """Splines of the best weighted sum of these measured parents, if that sum seems to be curved.

    They are built only if a cubic in the sum gains more than `to_beat` nats.
    """
    # Centre each condition, so that an intervention on the child does not look like a curve.
    part = features.data.part[features.mixed_rows]
    values, centred = np.stack([*map(features.mixed_sample, [*parents, child])], axis=1)
    weights = _slopes(centred[:-1], centred[-1])
    index = weights @ values[:-1]
    errors = centred[-1] - weights @ centred[:-1]
    higher = less_group_means(np.array([index * index, index * index * index]), part)
    powers = np.vstack([centred[-1] - errors, higher])
    explained = _slopes(powers, errors) @ powers
    if len(part) * (explained @ explained) <= 2 * max(MIN_CUBIC_GAIN, to_beat) * (errors @ errors):
        return None

    all_rows = features.rows([features.main[node] for node in parents])
    basis = spline_basis(weights @ all_rows)
    x, y = values[:-1, part == 0], values[-1, part == 0]
    for _ in range(GAUSS_NEWTON_STEPS):
        index = weights @ x
        design = np.vstack([np.ones(len(y)), index, basis(index).T])
        fit = _slopes(design, y)
        gradient = (fit[1] + basis(index, 1) @ fit[2:]) * x
        step = _slopes(np.vstack([gradient, design]), y)[: len(weights)]
        # Only the direction may change, since the knots were placed for this length.
        weights = (weights + step) * np.linalg.norm(weights) / np.linalg.norm(weights + step)
    index = weights @ all_rows
    return features.derived(spline_basis(index)(index).T)


def _slopes(x: Array, y: Array) -> Array:
    """Least squares on `(features, rows)`, with a slight ridge in case some features are alike."""
    gram = x @ x.T
    return np.linalg.solve(gram + 1e-9 * np.diag(1 + gram.diagonal()), x @ y)
