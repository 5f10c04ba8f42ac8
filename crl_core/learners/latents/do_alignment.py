"""Stage 2 with do-interventions: each one flattens the data along one direction of the code."""

from collections.abc import Sequence

import numpy as np
from scipy.linalg import null_space

from crl_core.data.arrays import Array

FLAT = 0.3  # a code is pinned if the intervention leaves less than this share of its spread


def flattest_direction(codes: Array) -> tuple[Array, float]:
    """The unit direction in which `codes` vary least, and their spread along it."""
    variances, directions = np.linalg.eigh(np.atleast_2d(np.cov(codes.T)))
    flattest = directions[:, 0]
    flattest *= np.sign(flattest[abs(flattest).argmax()])  # the solver's own sign is arbitrary
    return flattest, float(np.sqrt(max(variances[0], 0)))


def align_do(intervened: Sequence[Array], dim: int) -> tuple[Array, Array]:
    """Return the unmixing matrix, a code per row, and which codes are pinned.

    `intervened` holds codes that are white on the observational data. Pinned codes come in the
    order of their interventions. A second intervention on the same latent adds nothing.
    """
    rows = np.empty((0, dim))
    spreads: list[float] = []
    for codes in intervened:
        direction, spread = flattest_direction(codes)
        # It is a repeat if an earlier code is just as flat here, up to sampling error.
        slack = 1.1 + 10 * dim / min(map(len, intervened))
        repeat = ((codes @ rows.T).var(axis=0) <= slack * spread**2 + 1e-8).any()
        if not repeat and np.linalg.norm(direction @ null_space(rows)) > 1e-5:
            rows = np.vstack([rows, direction])
            spreads.append(spread)
    return complete(rows), np.array([*spreads, *[1.0] * (dim - len(rows))]) < FLAT


def complete(rows: Array) -> Array:
    """Add codes that are uncorrelated with `rows`. They are still mixtures of the latents."""
    return np.vstack([rows, null_space(rows).T])
