"""A search for the smallest box that does not stop at the nearest local minimum.

The sides of a smallest box lie along faces of the cloud's convex hull, or close to them. In a few
dimensions those faces are few enough to try, and only the hull's corners decide a side's length.
"""

import numpy as np
from scipy.spatial import ConvexHull

from crl_core.data.arrays import Array, random_stream

MAX_DIM = 5  # beyond this a hull has too many faces
STARTS = 60


def log_volume(points: Array, unmixing: Array) -> float:
    """Of the box around `points` whose sides are normal to the rows of `unmixing`."""
    return float(np.log(np.ptp(unmixing @ points.T, axis=1)).sum() - np.linalg.slogdet(unmixing)[1])


def best_faces(codes: Array) -> Array:
    """The unmixing, among the faces' normals, with the smallest box."""
    hull, dim = ConvexHull(codes, qhull_options="QJ"), codes.shape[1]
    normals = hull.equations[:, :-1]
    # Scaled to sides of length 1, the box's volume is 1 / |determinant|.
    normals = normals / np.ptp(normals @ codes[hull.vertices].T, axis=1)[:, None]
    boxes = random_stream(0).standard_normal((STARTS, dim, dim))
    for _ in range(4):
        for side in range(dim):
            # The determinant is linear in one row, with this column of the inverse as its weights.
            weights = np.linalg.inv(boxes)[:, :, side]
            boxes[:, side] = normals[abs(weights @ normals.T).argmax(axis=1)]
    return np.asarray(boxes[np.linalg.slogdet(boxes)[1].argmax()])
