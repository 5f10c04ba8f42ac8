"""Finds which do-interventions act on the same latent, from a code that is nearly straight."""

from collections.abc import Hashable, Sequence

import numpy as np
lazy from scipy.cluster.hierarchy import fcluster, linkage

from crl_core.data.arrays import Array
from crl_core.data.principal_components import whitener

ROUGHLY_FLAT = 0.15  # of the baseline's variance; the code is still a little bent at this point
# Of two different latents, at least one is no cause of the other, which therefore keeps a variance
# of 1 under its intervention. Two do-values of one latent leave each other's direction near 0.
SAME_LATENT = 0.45


def shared_directions(codes: list[Array], targets: Sequence[Hashable]) -> Array:
    """For each data set, the direction of the code that it holds constant, or zeros.

    `codes` begins with the baseline's. `targets` has a label or None for each condition, and
    conditions with one label are known to share a latent.
    """
    whitening = whitener(codes[0])
    covariances = np.array([np.atleast_2d(np.cov((each @ whitening).T)) for each in codes[1:]])
    variances, axes = np.linalg.eigh(covariances)
    flat = np.flatnonzero(variances[:, 0] < ROUGHLY_FLAT)
    directions = np.zeros((len(codes), len(whitening)))
    if len(flat) > 1:
        groups = _groups(covariances[flat], axes[flat, :, 0], [targets[index] for index in flat])
        for group in np.unique(groups):
            members = flat[groups == group]
            flattest = np.linalg.eigh(covariances[members].mean(axis=0))[1][:, 0]
            directions[1 + members] = whitening @ flattest
    return directions


def _groups(covariances: Array, flattest: Array, targets: Sequence[Hashable]) -> Array:
    """A number for each condition, which is the same for those on one latent."""
    left = np.einsum("ia,jab,ib->ij", flattest, covariances, flattest, optimize=True)
    distances = np.maximum(left, left.T).clip(0, 1)
    pairs = np.transpose(np.triu_indices(len(targets), 1))
    for first, second in pairs if any(each is not None for each in targets) else ():
        if targets[first] is not None and targets[second] is not None:
            distances[first, second] = 0 if targets[first] == targets[second] else len(targets)
    return np.asarray(fcluster(linkage(distances[*pairs.T], "average"), SAME_LATENT, "distance"))
