"""What stage 2 returns."""

from dataclasses import dataclass, field

import numpy as np
from scipy.linalg import null_space

from crl_core.data.arrays import Array
from crl_core.learners.checks import Check


@dataclass(frozen=True)
class Axes:
    unmixing: Array  # one unit row per code, applied to the white code
    pinned: Array  # per code: whether a do-intervention singles it out
    identified: Array  # per code: whether the data bear out that it is one latent
    checks: list[Check] = field(default_factory=list)
    blocks: list[list[int]] = field(default_factory=list)  # codes that share as many latents
    noises: Array | None = None  # like `unmixing`, for the noises of a linear SCM if one was fitted

    @classmethod
    def unclaimed(cls, unmixing: Array, checks: list[Check]) -> Axes:
        nothing = np.zeros(len(unmixing), bool)
        return cls(unmixing, nothing, nothing, checks)


def complete(rows: Array) -> Array:
    """Add codes that are uncorrelated with `rows`. They are still mixtures of the latents."""
    return rows if len(rows) == rows.shape[1] else np.vstack([rows, null_space(rows).T])


def first(flags: list[bool], dim: int) -> Array:
    """Flags for the first codes, and False for the rest."""
    return np.array(flags + [False] * (dim - len(flags)), bool)


def signed(direction: Array) -> Array:
    """A solver's own sign is arbitrary, and may differ from one machine to the next."""
    return np.asarray(direction * np.sign(direction[abs(direction).argmax()]))
