"""Checks whether a code learned from images is identified, without the true latents.

A code is trained to be constant at the do-values, and can do anything between them. So a second,
simpler regression is fitted without one do-value at a time, and must predict the one it left out.
"""

import numpy as np

from crl_core.data.arrays import Array
from crl_core.learners.checks import MAX_UNEXPLAINED_SHARE, Check, percent
from crl_core.polynomials import monomials

QUADRATIC_FEATURES = 12  # only the leading features get products, to keep the regression small
LEAST_VALUES = 4  # leaving one out must leave enough to see a curve
LEAST_SPAN = 1.5  # of the do-values, in standard deviations of the baseline's code


def _quadratic(features: Array) -> Array:
    leading = monomials(features[:, :QUADRATIC_FEATURES].astype(float), 2)
    return np.hstack([leading, features[:, QUADRATIC_FEATURES:]])


def check_code(
    name: str, baseline: tuple[Array, Array], sets: list[tuple[Array, Array]], *, values_known: bool
) -> Check:
    """Check one code.

    `baseline` holds the features and the code of some observational frames. `sets` holds the same
    pair for each do-value.
    """
    variance, limit = baseline[1].var() + 1e-300, percent(MAX_UNEXPLAINED_SHARE)
    check = f"{name} follows its latent"
    sets = sorted(sets, key=lambda pair: pair[1].mean())
    levels = np.array([code.mean() for _, code in sets])
    if (spread := np.mean([code.var() for _, code in sets]) / variance) > MAX_UNEXPLAINED_SHARE:
        text = (
            f"{name} still varies while its latent is held constant. It keeps {percent(spread)} "
            f"of its variance, and the limit is {limit}. The objects may look alike, or the "
            "smoothing may be too low."
        )
        return Check(check, False, text)
    if len(sets) < LEAST_VALUES:
        text = (
            "There are too few do-values to test a code. The test leaves one value out and "
            f"predicts it. That takes {LEAST_VALUES} values for each latent, and not {len(sets)}."
        )
        return Check("There are enough do-values to test a code", False, text)
    if (span := np.ptp(levels) / np.sqrt(variance)) < LEAST_SPAN:
        text = (
            f"The do-values of {name} are too close together to test it. They span {span:.1f} "
            f"standard deviations of the code, and the test needs {LEAST_SPAN}."
        )
        return Check(check, False, text)

    features = [_quadratic(rows) for rows, _ in sets]
    grams = np.array([rows.T @ rows for rows in features])
    sums = np.array(
        [rows.sum(axis=0) * level for rows, level in zip(features, levels, strict=True)]
    )

    def fit_ridge(kept: Array, ridge: float) -> Array:
        gram = grams[kept].sum(axis=0)
        return np.linalg.solve(
            gram + ridge * gram[0, 0] * np.eye(len(gram)), sums[kept].sum(axis=0)
        )

    index = np.arange(len(sets))
    # Leave out up to three values in turn. The two ends stay in, to avoid extrapolating.
    inner = np.unique(np.linspace(1, len(sets) - 2, 3).round().astype(int))

    def error(ridge: float) -> float:
        residuals = [features[k] @ fit_ridge(index != k, ridge) - levels[k] for k in inner]
        disagreement = _quadratic(baseline[0]) @ fit_ridge(index, ridge) - baseline[1]
        return float(np.mean([(each**2).mean() for each in residuals]) + disagreement.var())

    error_share = spread + min(map(error, (1e-6, 1e-4, 1e-2))) / variance
    text = (
        "At a do-value that was left out, and between the do-values, its error is "
        f"{percent(error_share)} of its variance"
    )
    if error_share > MAX_UNEXPLAINED_SHARE:
        text = (
            f"{name} does not follow its latent closely enough. {text}, and the limit is {limit}. "
            "There may be too few do-values, too little smoothing, or objects that look alike."
        )
        return Check(check, False, text)
    if not values_known:
        text = (
            f"{name} may be a curved function of its latent. {text}. But the learner was not "
            "given the do-values, so it had to guess their spacing."
        )
        return Check(check, False, text)
    return Check(check, True, f"{text}.")
