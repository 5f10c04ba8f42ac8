"""The result of an alignment: the unmixing matrix, and which of its codes are identified."""

from dataclasses import dataclass, field

import numpy as np
from scipy.linalg import null_space

from crl_core.data.arrays import Array
from crl_core.learners.checks import Check


@dataclass(frozen=True)
class Axes:
    unmixing: Array  # one unit row per code, applied to the whitened code
    pinned: Array  # per code: whether a do-intervention singles it out
    identified: Array  # per code: whether it passed the checks that it is one latent
    checks: list[Check] = field(default_factory=list)
    blocks: list[list[int]] = field(default_factory=list)  # k codes that mix k latents
    noises: Array | None = None  # like `unmixing`, for the noises of a linear SCM if one was fitted
    # For each condition that acted on single latents: their codes.
    targets: dict[str, tuple[int, ...]] = field(default_factory=dict)

    @classmethod
    def unidentified(cls, unmixing: Array, checks: list[Check]) -> Axes:
        """Axes of which none is identified."""
        nothing = np.zeros(len(unmixing), bool)
        return cls(unmixing, nothing, nothing, checks)


def complete(rows: Array) -> Array:
    """Add codes that are uncorrelated with `rows`. They are still mixtures of the latents."""
    return rows if len(rows) == rows.shape[1] else np.vstack([rows, null_space(rows).T])


def first(flags: list[bool], dim: int) -> Array:
    """Pad the flags of the first codes with False, to `dim` codes."""
    return np.pad(np.array(flags, bool), (0, dim - len(flags)))


def signed(direction: Array) -> Array:
    """Make the largest entry positive, because a solver's sign can differ between machines."""
    return np.asarray(direction * np.sign(direction[abs(direction).argmax()]))
