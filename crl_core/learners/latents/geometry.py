"""How far a pair's joint support is from the product of its marginal supports."""

from dataclasses import dataclass
from itertools import combinations

import numpy as np
from scipy.spatial import KDTree

from crl_core.data.arrays import Array

PROBES = np.mgrid[0:1:41j, 0:1:41j].reshape(2, -1).T
CELLS = 18


@dataclass(frozen=True)
class SupportGap:
    """The Hausdorff distance, with each side of the box scaled to length 1."""

    distance: float
    low: Array  # the box's two corners
    high: Array
    farthest: Array  # the point of the box that attains the distance
    nearest: Array  # the sample closest to it


def support_gap(pair: Array) -> SupportGap:
    """For `(rows, 2)` samples. Each marginal support is taken to be one interval."""
    low, high = pair.min(axis=0), pair.max(axis=0)
    sides = high - low
    # A pinned coordinate has a side of length 0, apart from rounding, which must not be magnified.
    sides = np.where(sides > 1e-3 * sides.max(), sides, 0.0)
    scaled = np.divide(pair - low, sides, out=np.zeros_like(pair), where=sides > 0)
    box = PROBES * (sides > 0)
    distances, neighbours = KDTree(scaled, balanced_tree=False).query(box)
    worst = int(np.argmax(distances))
    nearest = pair[np.asarray(neighbours)[worst]]
    return SupportGap(float(np.max(distances)), low, high, low + box[worst] * sides, nearest)


def outline(pair: Array, first: int) -> Array:
    """Rows that show the support: the `first`, and more wherever those are sparse.

    They have the same box and the same gap as all the rows.
    """
    low, sides = pair.min(axis=0), np.ptp(pair, axis=0)
    if sides.min() <= 1e-3 * sides.max():
        return np.unique(np.r_[: min(first, len(pair)), pair.argmin(axis=0), pair.argmax(axis=0)])
    scaled = (pair - low) / sides
    cells = np.unique((CELLS * scaled).astype(int) @ [CELLS + 1, 1], return_index=True)[1]
    kept = np.r_[: min(first, len(pair)), pair.argmin(axis=0), pair.argmax(axis=0), cells]
    distances, nearest = KDTree(scaled, balanced_tree=False).query(PROBES)
    stranded = KDTree(scaled[kept]).query(PROBES)[0] > np.max(distances)
    return np.unique(np.r_[kept, np.asarray(nearest)[stranded]])


def largest_gap(codes: Array) -> float:
    pairs = combinations(range(codes.shape[1]), 2)
    return max(support_gap(codes[:, pair]).distance for pair in pairs)
