"""The region that a cloud covers: the triangles between its points that have no long side."""

import numpy as np
from scipy.ndimage import binary_erosion
from scipy.spatial import Delaunay

from crl_core.data.arrays import Array

LONGEST, CELLS = 0.17, 24  # with each side of the cloud's box scaled to 1


def _unit(pair: Array) -> Array | None:
    """None for a cloud that is flat."""
    sides = np.ptp(pair, axis=0)
    if sides.min() <= 0:
        return None
    unit = np.asarray((pair - pair.min(axis=0)) / sides)
    return unit if np.linalg.eigvalsh(np.cov(unit.T))[0] > 1e-6 else None


def triangles(pair: Array) -> Array:
    """`(count, 3)` rows, each counter-clockwise."""
    if (unit := _unit(pair)) is None:
        return np.empty((0, 3), int)
    found = Delaunay(unit).simplices
    sides = np.linalg.norm(unit[found] - unit[np.roll(found, 1, axis=1)], axis=2)
    return np.asarray(found[sides.max(axis=1) <= LONGEST])


def border(pair: Array) -> Array:
    """Closed loops, with a row of NaN after each. Holes run the other way round."""
    if (unit := _unit(pair)) is None:
        return np.empty((0, 2))
    # Deep inside, one row for each cell is enough.
    cells = np.minimum((CELLS * unit).astype(int), CELLS - 1)
    filled = np.zeros((CELLS, CELLS), bool)
    filled[*cells.T] = True
    near_edge = np.flatnonzero(~binary_erosion(filled, np.ones((3, 3), bool))[*cells.T])[:1_500]
    points = pair[np.union1d(near_edge, np.unique(cells @ [CELLS, 1], return_index=True)[1])]
    corners = triangles(points)
    edges = set(
        zip(corners.ravel().tolist(), np.roll(corners, -1, axis=1).ravel().tolist(), strict=True)
    )
    onward: dict[int, list[int]] = {}
    for start, end in sorted(edges):
        if (end, start) not in edges:
            onward.setdefault(start, []).append(end)
    path: list[int] = []
    for first in onward:
        while onward[first]:
            path += [first, onward[first].pop()]
            while path[-1] != first:
                path.append(onward[path[-1]].pop())
            path.append(len(points))
    return np.asarray(np.vstack([points, [np.nan, np.nan]])[np.array(path, int)])
