"""Whether an image code can be trusted, from the frames alone.

A code is trained to be constant at the do-values, and can do anything between them. So a second,
simpler regression is fitted without one do-value at a time, and must predict the one it left out.
"""

import numpy as np

from crl_core.data.arrays import Array
from crl_core.learners.checks import DOUBT, Check
from crl_core.polynomials import monomials

CURVED_FEATURES = 12
LEAST_VALUES = 4  # leaving one out must leave enough to see a curve
LEAST_SPAN = 1.5  # of the do-values, in standard deviations of the baseline's code


def _quadratic(features: Array) -> Array:
    leading = monomials(features[:, :CURVED_FEATURES].astype(float), 2)
    return np.hstack([leading, features[:, CURVED_FEATURES:]])


def check_code(
    name: str, baseline: tuple[Array, Array], sets: list[tuple[Array, Array]], *, told: bool
) -> Check:
    """Each pair holds some frames' stage 1 features and this code. There is a set per value."""
    name, variance = f"{name} follows its latent", baseline[1].var() + 1e-300
    sets = sorted(sets, key=lambda pair: pair[1].mean())
    levels = np.array([code.mean() for _, code in sets])
    if (wobble := np.mean([code.var() for _, code in sets]) / variance) > DOUBT:
        text = (
            f"It keeps {min(wobble, 1):.1%} of its variance where its latent is pinned, and "
            f"{DOUBT:.1%} is allowed."
        )
        return Check(name, False, f"{text} Objects may look alike, or the smoothing is too low.")
    if len(sets) < LEAST_VALUES:
        text = (
            f"It has {len(sets)} of the {LEAST_VALUES} do-values that it takes to leave one out "
            "and test it."
        )
        return Check("There are enough do-values to test a code", False, f"{text} Add do-values.")
    if (span := np.ptp(levels) / np.sqrt(variance)) < LEAST_SPAN:
        return Check(
            name,
            False,
            f"The do-values span only {span:.1f} of its standard deviations. Spread them out.",
        )

    features = [_quadratic(rows) for rows, _ in sets]
    grams = np.array([rows.T @ rows for rows in features])
    sums = np.array(
        [rows.sum(axis=0) * level for rows, level in zip(features, levels, strict=True)]
    )

    def fitted(kept: Array, ridge: float) -> Array:
        gram = grams[kept].sum(axis=0)
        return np.linalg.solve(
            gram + ridge * gram[0, 0] * np.eye(len(gram)), sums[kept].sum(axis=0)
        )

    index = np.arange(len(sets))
    inner = np.unique(np.linspace(1, len(sets) - 2, 3).round().astype(int))

    def error(ridge: float) -> float:
        misses = [features[k] @ fitted(index != k, ridge) - levels[k] for k in inner]
        apart = _quadratic(baseline[0]) @ fitted(index, ridge) - baseline[1]
        return float(np.mean([(miss**2).mean() for miss in misses]) + apart.var())

    doubt = wobble + min(map(error, (1e-6, 1e-4, 1e-2))) / variance
    text = (
        f"At a do-value that is left out, and between them, the error is {min(doubt, 1):.1%} of "
        "its variance"
    )
    if doubt > DOUBT:
        advice = "Add do-values or smoothing; objects that look alike are confused."
        return Check(name, False, f"{text}, and {DOUBT:.1%} is allowed. {advice}")
    if not told:
        return Check(
            name,
            False,
            f"{text}. But their spacing is a guess, so it may be a curved function of its latent.",
        )
    return Check(name, True, f"{text}.")
