"""The baseline and the conditions in one array, with fast sums over the rows of each."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from math import prod

import numpy as np
from cachetools import LRUCache

from crl_core.data.arrays import Array

CHUNK_ROWS = 8_192  # rows that are processed at once, which bounds the temporary arrays
CACHE_BYTES = 10**7  # for tables of counts


@dataclass(frozen=True)
class Episodes:
    """The rows of M variables. A *part* is the baseline, which is part 0, or one condition."""

    values: Array  # (M, rows): the baseline's rows, then each condition's
    lengths: Array  # (1 + conditions,)
    levels: list[int]  # how many categories each variable has, numbered from 0; 0 if it is measured

    @property
    def train(self) -> Array:
        """The baseline, as `(rows, M)`."""
        return self.values[:, : self.lengths[0]].T

    @cached_property
    def sizes(self) -> Array:
        """Each condition's rows, as a share of the baseline's."""
        return np.asarray(self.lengths[1:] / self.lengths[0])

    @cached_property
    def part(self) -> Array:
        """The part that each row belongs to."""
        return np.repeat(np.arange(len(self.lengths)), self.lengths)

    def sums(self, values: Array) -> Array:
        """Sum over each part: `(…, rows)` → `(…, parts)`."""
        totals, filled = np.zeros((*values.shape[:-1], len(self.lengths))), self.lengths > 0
        totals[..., filled] = np.add.reduceat(values, self._starts[filled], axis=-1, dtype=float)
        return totals

    def products(self, left: Array, right: Array) -> Array:
        """Inner products within each part: `(a, rows)` and `(b, rows)` → `(parts, a, b)`."""
        if min(len(left), len(right)) == 1:
            return self.sums(np.multiply(left[:, None], right, dtype=float)).transpose(2, 0, 1)
        totals = np.zeros((len(self.lengths), len(left), len(right)))
        for parts, rows in self._batches:
            a, b = (side.take(rows, axis=1).astype(float).swapaxes(0, 1) for side in (left, right))
            totals[parts] += a @ b.mT
        return totals

    def totals(self, summed: Callable[[Array], Array]) -> Array:
        """Any sum over each part. `summed` maps `(chunks, rows, M)` to a sum for each chunk."""
        totals = np.zeros((len(self.lengths), *summed(self.train[None, :1]).shape[1:]))
        for parts, rows in self._batches:
            totals[parts] += summed(self.values.T[rows])
        return totals

    def counts(self, nodes: list[int]) -> Array:
        """Contingency tables: `(parts, the first node's categories, the others' combinations)`."""
        key = tuple(sorted(nodes))  # the same counts serve each of these nodes as the child
        if (counts := self._count_cache.get(key)) is None:
            cell, shape = self.part.astype(np.int32), [len(self.lengths)]
            for node in key:
                cell *= self.levels[node]
                cell += self.codes[node]
                shape.append(self.levels[node])
            counts = self._count_cache[key] = np.bincount(cell, minlength=prod(shape)).reshape(
                shape
            )
        counts = counts.transpose(0, *(1 + key.index(node) for node in nodes))
        return np.ascontiguousarray(counts).reshape(len(self.lengths), self.levels[nodes[0]], -1)

    @cached_property
    def _count_cache(self) -> LRUCache[tuple[int, ...], Array]:
        return LRUCache(CACHE_BYTES, lambda counts: min(counts.nbytes, CACHE_BYTES))

    @cached_property
    def codes(self) -> dict[int, Array]:
        """The values of each categorical variable, as integers."""
        kept = np.flatnonzero(self.levels).tolist()
        return {node: self.values[node].astype(np.int32) for node in kept}

    @cached_property
    def _starts(self) -> Array:
        return np.asarray(self.lengths.cumsum() - self.lengths)

    @cached_property
    def _batches(self) -> list[tuple[Array, Array]]:
        """Batches of about `CHUNK_ROWS` rows, each as its parts and their `(parts, rows)` numbers.

        Short parts of equal length share a batch, and a long part is split over several.
        """
        batches = []
        for length in np.unique(self.lengths[self.lengths > 0]):
            alike, most = np.flatnonzero(self.lengths == length), max(1, CHUNK_ROWS // length)
            for parts in np.split(alike, range(most, len(alike), most)):
                for rows in np.split(np.arange(length), range(CHUNK_ROWS, length, CHUNK_ROWS)):
                    batches.append((parts, self._starts[parts, None] + rows))
        return batches


def less_group_means(values: Array, group: Array) -> Array:
    """`(columns, rows)` values, each less the mean of its column in its row's group."""
    counts = np.maximum(np.bincount(group), 1)
    means = np.array([np.bincount(group, each) for each in values]) / counts
    return np.asarray(values - means.take(group, axis=1))
