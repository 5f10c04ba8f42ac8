"""Explains why aligning by support failed.

Either the search missed the smallest box around the data, or the smallest box does not have the
latents as its sides.
"""

import numpy as np

from crl_core.data.arrays import Array
from crl_core.learners.latents.alignment.support import log_volume
from crl_core.polynomials import Polynomial

SAME = 1.02  # boxes within this ratio are equally small


def box_ratio(codes: Array, latents: Array) -> float:
    """The volume of the codes' box over that of the latents', on the rows that were searched."""
    mixing = Polynomial.fit(latents, codes, 1).weights[1:].T
    if np.linalg.matrix_rank(mixing) < latents.shape[1]:
        return np.inf
    return float(np.exp(log_volume(latents, mixing) - log_volume(latents, np.eye(len(mixing)))))


def why_wrong(ratio: float) -> tuple[str, str]:
    """The finding and its sentence, for codes that are not the latents."""
    if ratio > SAME:
        return "search_missed", "Its search missed the smallest box around the data."
    size = "smaller than" if ratio < 1 / SAME else "as small as"
    return "wrong_box", f"It found a box {size} the latents' own."
