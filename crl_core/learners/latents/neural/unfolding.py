"""Isomap (Tenenbaum, de Silva and Langford 2000), which gives the network a start without folds.

The first principal components of a curved surface may lay one part of it over another, and training
rarely undoes that. Distances that are measured along the surface do not.
"""

import numpy as np
from scipy.spatial.distance import cdist
lazy from scipy.sparse import csr_array
lazy from scipy.sparse.csgraph import dijkstra

from crl_core.data.arrays import Array

NEIGHBOURS = 10
LANDMARKS = 40  # distances are measured only to this many rows, which is far quicker
RIDGE = 0.01  # of a column's variance, so that the encoder does not rest on faint components


def unfolding_encoder(points: Array, inputs: Array, dim: int) -> Array:
    """The linear map of `inputs` that comes closest to the Isomap coordinates of `points`.

    Both hold the same rows, in random order.
    """
    distances, count = cdist(points, points), min(NEIGHBOURS, len(points) - 1)
    rows = np.arange(len(points)).repeat(count + 1)
    near = np.argpartition(distances, count, axis=1)[:, : count + 1].ravel()
    graph = csr_array((distances[rows, near], (rows, near)), shape=distances.shape)
    landmarks = min(max(LANDMARKS, 2 * dim), len(points))
    paths = dijkstra(graph, directed=False, indices=np.arange(landmarks))
    # Between separate clusters there is no path, and the straight line has to do.
    squares = np.where(np.isfinite(paths), paths, distances[:landmarks]) ** 2
    squares -= squares.mean(axis=0)
    squares -= squares.mean(axis=1, keepdims=True)
    coordinates = np.linalg.svd(squares, full_matrices=False)[2][:dim].T
    centred = inputs - inputs.mean(axis=0)
    scatter = centred.T @ centred + RIDGE * len(inputs) * np.eye(inputs.shape[1])
    return np.asarray(np.linalg.solve(scatter, centred.T @ coordinates))
