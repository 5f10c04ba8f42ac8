"""Finds the number of latents from the shape of the data near single rows.

A smooth decoder is nearly linear over a short distance. So the neighbours of a row vary in as many
directions as there are latents, and far less in the others (Fukunaga and Olsen 1971).
"""

from dataclasses import dataclass

import numpy as np

from crl_core.data.arrays import Array, subsample

COMPONENTS = 24  # principal components are enough to show the latents and their curvature
CENTRES = 100  # rows whose neighbourhoods are measured
NEIGHBOURS = 150  # at first; fewer would show mostly noise, and more would show curvature
FAINT = 0.005  # of the first component; fainter ones are mostly curvature, and are not magnified
GROWTH = 3
MOST_NEIGHBOURS = 1_500
NEIGHBOUR_SHARE = 0.1  # of the rows, in a small table
POOL_ROWS = 6_000  # of the baseline, and twice as many of all the conditions together
MOST_FOUND = 12  # latents; with more, no table of ordinary size has small neighbourhoods
CLEAR_DROP = 2.0  # the least ratio of one local variance to the next that ends the latents
CERTAIN_DROP = 3.0  # a kinked decoder can give a smaller drop before its last latent
# Curvature adds a further drop, which can be the largest. So the first drop that reaches this power
# of the largest one is taken.
NEARLY_LARGEST = 0.7


@dataclass(frozen=True)
class LocalShape:
    """The principal components of many neighbourhoods."""

    neighbourhoods: Array  # (centres, neighbours, components), each centred
    drops: Array  # [k] is the typical ratio of the local variances k + 1 and k + 2

    @classmethod
    def of(cls, scores: list[Array], variances: Array) -> LocalShape:
        """`scores` are the principal components of the baseline, and then of each condition."""
        baseline, *conditions = scores
        baseline = subsample(baseline, POOL_ROWS)
        # The rows of a do-intervention lack a direction, so they must not crowd out the others.
        each = 2 * len(baseline) // max(len(conditions), 1)
        pool = np.vstack([baseline, *(subsample(rows, each) for rows in conditions)])
        centres = subsample(baseline, CENTRES)
        count = min(NEIGHBOURS, max(int(NEIGHBOUR_SHARE * len(pool)), 2 * len(variances)))
        # Half-whitening keeps a faint latent in sight.
        shape = cls._around(centres, pool, count, (variances + FAINT * variances[0]) ** -0.25)
        # With many components and no drop, noise fills the neighbourhoods. Whitening magnifies it,
        # so do without, and let them grow.
        while len(variances) > MOST_FOUND and shape.drops.max() < CLEAR_DROP:
            if count > min(len(pool), MOST_NEIGHBOURS):
                break
            wider = cls._around(centres, pool, count, np.ones(len(variances)))
            shape, count = max(shape, wider, key=lambda each: each.drops.max()), GROWTH * count
        return shape

    @classmethod
    def _around(cls, centres: Array, pool: Array, count: int, scale: Array) -> LocalShape:
        points, count = pool * scale, min(count, len(pool))
        distances = (points**2).sum(axis=1) - 2 * (centres * scale) @ points.T
        near = pool[np.argpartition(distances, count - 1, axis=1)[:, :count]]
        near -= near.mean(axis=1, keepdims=True)
        typical = _typical_variances(near * scale)
        return cls(near, (typical[:-1] / typical[1:])[:MOST_FOUND])

    def latent_count(self, most: int | None) -> int:
        """The number of latents. A given `most` stands unless the data clearly show fewer."""
        components = self.neighbourhoods.shape[2]
        most = most and min(most, components)
        if most and (most > len(self.drops) or self.is_clear(most)):
            return most
        drops = self.drops[:most]
        if drops.max(initial=0) >= CLEAR_DROP:
            return int(np.argmax(drops >= max(drops.max() ** NEARLY_LARGEST, CLEAR_DROP))) + 1
        return most or (components if components <= MOST_FOUND else int(drops.argmax()) + 1)

    def is_clear(self, dim: int) -> bool:
        """Whether the local variances drop after this many directions."""
        return 0 < dim <= len(self.drops) and bool(self.drops[dim - 1] >= CLEAR_DROP)

    def is_certain(self, dim: int) -> bool:
        return self.is_clear(dim) and bool(self.drops[dim - 1] >= CERTAIN_DROP)

    def noise(self, dim: int) -> float:
        """The variance of the noise along one component, as the directions past `dim` show it."""
        rest = _typical_variances(self.neighbourhoods)[dim:]
        return float(np.median(rest)) if len(rest) else 0.0


def _typical_variances(neighbourhoods: Array) -> Array:
    """The geometric mean over the neighbourhoods of their principal variances, largest first."""
    variances = np.linalg.eigvalsh(neighbourhoods.mT @ neighbourhoods) / neighbourhoods.shape[1]
    floor = 1e-12 * variances.max() + 1e-300
    return np.asarray(np.exp(np.log(variances.clip(floor)).mean(axis=0))[::-1])
