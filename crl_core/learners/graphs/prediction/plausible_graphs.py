"""Draws graphs that the data leave plausible, and ranks experiments by what they would settle."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.sparse.csgraph import shortest_path

from crl_core.data.arrays import Array, Rng, random_stream
from crl_core.learners.graphs.node_sets import ancestors, as_sets, members
from crl_core.learners.graphs.search.structure import Structure

GRAPHS = 40  # so that each stands for 2.5%, which is one tail of a 95% interval
OPEN_BELIEF = 0.05  # in the reverse arrow, from which the direction counts as open
LEAST_DOUBT = 0.1  # in an arrow that no intervention tested. Its belief rests on the fit alone.
FLIPS_PER_ARROW = 10  # that are tried between two graphs
# An experiment moves the causes further down less, and so tests their arrows about half as well.
DOWNSTREAM_CHANCE = 0.5
REPEAT_CHANCE = 0.25  # that another experiment on a variable settles what the last one did not
LEAST_SETTLED = 0.5  # of the best experiment, below which one that touches no arrow is not listed
NEGLIGIBLE = 0.05  # of the best experiment, below which none is listed

type Graph = tuple[int, ...]  # each node's parents, as a bit mask


class Tested(NamedTuple):
    """What experiments say about each arrow i → j, at `[i, j]`."""

    supported: Array  # j followed i
    opposed: Array  # i moved, and j stayed


def reaches(adjacency: Array) -> Array:
    """True at `[i, j]` if j is i or one of its descendants."""
    return np.asarray(np.isfinite(shortest_path(adjacency.astype(float, order="C"), method="D")))


def plausible_graphs(found: Structure, tested: Tested | None = None) -> list[Graph]:
    """`GRAPHS` graphs, which all have the confirmed and the required arrows.

    Without `tested`, only the conditions' targets say which arrows were tested.
    """
    rng, beliefs = random_stream(0), found.beliefs
    graphs, flipped = _equivalent_graphs(found, rng)
    if tested is None:
        targets = (found.changed > 0.5).astype(float)
        alone = (targets.T @ (1 - targets) > 0) & ~found.changes_with_cause  # i changed, j did not
        tested = Tested(alone, alone)
    settled = found.confirmed | found.required
    for i, j in np.argwhere(np.triu((beliefs + beliefs.T > 0) & ~settled & ~settled.T)).tolist():
        if found.adjacency[j, i]:
            i, j = j, i
        absent, backward = 1 - beliefs[i, j] - beliefs[j, i], beliefs[j, i]
        if found.adjacency[i, j] and not tested.supported[i, j]:
            # If j → i is ruled out, a confounder could still explain the pair.
            one_way = tested.opposed[j, i] or found.forbidden[j, i]
            if one_way or found.changes_with_cause[i, j]:
                absent = max(absent, LEAST_DOUBT)
            if not one_way:
                backward = max(backward, LEAST_DOUBT)
        for parents, draw in zip(graphs, (rng.permutation(GRAPHS) + 0.5) / GRAPHS, strict=True):
            if draw < absent:
                parents[i], parents[j] = parents[i] & ~(1 << j), parents[j] & ~(1 << i)
            elif not flipped[i, j]:
                is_reversed = draw < absent + backward
                if is_reversed:
                    _cut_detours(parents, i, j, settled)
                _point(parents, *((j, i) if is_reversed else (i, j)))
    return [*map(tuple, graphs)]


def _equivalent_graphs(found: Structure, rng: Rng) -> tuple[list[list[int]], Array]:
    """A random walk over graphs that fit equally well, and the pairs whose arrow it flipped.

    An arrow may flip if its two ends have the same other parents. So a chain turns round as a
    whole, which independent draws for its arrows would hardly ever do.
    """
    is_open = found.undecided & (found.beliefs.T > OPEN_BELIEF)
    pairs, parents = np.argwhere(is_open), as_sets(found.adjacency)
    graphs, flipped = [], np.zeros_like(is_open)
    for _ in range(GRAPHS):
        # A varying number of tries, or a lone arrow would always end where it began.
        tries = FLIPS_PER_ARROW * len(pairs) + rng.integers(2) if len(pairs) else 0
        for i, j in rng.choice(pairs, tries).tolist():
            if parents[i] & ~(1 << j) == parents[j] & ~(1 << i):
                parents[i], parents[j] = parents[i] ^ 1 << j, parents[j] ^ 1 << i
                flipped[i, j] = flipped[j, i] = True
        graphs.append(list(parents))
    return graphs, flipped


def _cut_detours(parents: list[int], cause: int, effect: int, settled: Array) -> None:
    """Drop the last arrow of each longer path, which would keep this arrow from turning round."""
    others = members(parents[effect] & ~(1 << cause))
    last = [k for k in others if ancestors(parents, 1 << k) >> cause & 1]
    if not settled[last, effect].any():
        parents[effect] &= ~sum(1 << k for k in last)


def _point(parents: list[int], cause: int, effect: int) -> None:
    """Give the pair this arrow, unless it would close a cycle."""
    if parents[effect] >> cause & 1:
        return
    before = parents[cause]
    parents[cause] &= ~(1 << effect)
    if ancestors(parents, 1 << cause) >> effect & 1:
        parents[cause] = before
    else:
        parents[effect] |= 1 << cause


def rank_experiments(found: Structure, names: list[str]) -> pd.DataFrame:
    """For each variable, how many undecided arrows an intervention on it is expected to settle."""
    nodes, pairs = range(len(names)), found.undecided | found.undecided.T
    expected = np.zeros(len(names))
    for parents in plausible_graphs(found):
        adjacency = np.array([[own >> node & 1 for own in parents] for node in nodes], bool)
        # An arrow that this graph lacks is tested, and removed, by moving its supposed cause.
        arrows = (pairs & adjacency) | (found.undecided & ~adjacency.T)
        chance = np.maximum(np.eye(len(names)), DOWNSTREAM_CHANCE * reaches(adjacency))
        expected += chance @ arrows.sum(axis=1) / GRAPHS
    expected *= REPEAT_CHANCE ** np.minimum((found.changed > 0.5).sum(axis=0), 3)
    undecided = np.argwhere(found.undecided).tolist()
    own = [[f"{names[i]} → {names[j]}" for i, j in undecided if k in (i, j)] for k in nodes]
    table = pd.DataFrame({"variable": names, "settles": expected, "arrows": map(", ".join, own)})
    useful = (table["arrows"] != "") | (expected > LEAST_SETTLED * expected.max())
    useful &= expected > NEGLIGIBLE * expected.max()
    return table[useful].sort_values("settles", ascending=False, kind="stable", ignore_index=True)
