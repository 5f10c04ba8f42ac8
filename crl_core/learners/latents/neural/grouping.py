"""Finds which do-interventions act on the same latent, from a code that is nearly straight."""

from collections.abc import Hashable, Sequence

import numpy as np
import pandas as pd
lazy from scipy.cluster.hierarchy import fcluster, linkage

from crl_core.data.arrays import Array
from crl_core.data.principal_components import whitener

ROUGHLY_FLAT = 0.15  # of the baseline's variance; the code is still a little bent at this point
# Of two different latents, at least one is no cause of the other, which therefore keeps a variance
# of 1 under its intervention. Two do-values of one latent leave each other's direction near 0.
SAME_LATENT = 0.45
# Two do-values of one latent never cross, even in a code that is too bent for them to be parallel.
# So such a pair counts as only half as far apart, if there are more conditions than latents.
CROSSING = 0.02  # the share of one's rows on the far side of the other
SECOND_FLAT = 0.02  # a condition with this little variance in two directions acts on two latents


def shared_directions(codes: list[Array], targets: Sequence[Hashable]) -> Array:
    """For each data set, the direction of the code that it holds constant, or zeros.

    `codes` begins with the baseline's. `targets` has a label or None for each condition, and
    conditions with one label are known to share a latent.
    """
    whitening = whitener(codes[0])
    conditions = [each @ whitening for each in codes[1:]]
    covariances = np.array([np.atleast_2d(np.cov(each.T)) for each in conditions])
    variances, axes = np.linalg.eigh(covariances)
    flat = np.flatnonzero(
        (variances[:, 0] < ROUGHLY_FLAT) & (variances[:, 1:] > SECOND_FLAT).all(1)
    )
    directions = np.zeros((len(codes), len(whitening)))
    if len(flat) > 1:
        distances = _distances([conditions[index] for index in flat], axes[flat, :, 0])
        groups = _groups(distances, [targets[index] for index in flat.tolist()], len(whitening))
        for group in np.unique(groups):
            members = flat[groups == group]
            flattest = np.linalg.eigh(covariances[members].mean(axis=0))[1][:, 0]
            directions[1 + members] = whitening @ flattest
    return directions


def _distances(conditions: list[Array], flattest: Array) -> Array:
    """For each pair, how much one of them varies in the direction that the other holds constant."""
    levels = [rows.mean(axis=0) @ row for rows, row in zip(conditions, flattest, strict=True)]
    variances, above = [], []
    for rows in conditions:
        heights = rows @ flattest.T - levels
        variances.append(heights.var(axis=0))
        above.append((heights > 0).mean(axis=0))
    crosses = np.minimum(above, 1 - np.array(above)) > CROSSING
    distances = np.maximum(variances, np.transpose(variances)).clip(0, 1)
    some_must_share = len(conditions) > flattest.shape[1]
    return np.where(some_must_share & ~(crosses | crosses.T), distances / 2, distances)


def _groups(distances: Array, targets: Sequence[Hashable], most: int) -> Array:
    """A number for each condition, which is the same for those on one latent."""
    labels = pd.factorize(np.array(targets, dtype=object))[0]  # None becomes −1
    known = np.outer(labels >= 0, labels >= 0)
    distances = np.where(known, (labels[:, None] != labels) * len(labels), distances)
    tree = linkage(distances[np.triu_indices(len(labels), 1)], "average")
    groups = fcluster(tree, SAME_LATENT, "distance")
    return np.asarray(groups if groups.max() <= most else fcluster(tree, most, "maxclust"))
