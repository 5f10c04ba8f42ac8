"""Learns a causal graph: the one in which the fewest modules have to change."""

import numpy as np
from numpy.typing import ArrayLike

from crl_core.data.arrays import one_of, random_stream, whole_number
from crl_core.data.dataset import Conditions, Dataset
from crl_core.learners.graphs.checks import checked
from crl_core.learners.graphs.inputs import KINDS, Kinds, read
from crl_core.learners.graphs.known_targets import Targets, told_targets
from crl_core.learners.graphs.model import GraphModel
from crl_core.learners.graphs.preprocessing import prepared
from crl_core.learners.graphs.scores.families import Families
from crl_core.learners.graphs.search.structure import find_structure, untested
from crl_core.learners.meta_transfer.independent_edges import MAX_SAMPLES, free_beliefs
from crl_core.threads import one_thread

METHODS = {"dag": "DAGs only", "slides": "Free edges"}
CHECKPOINTS = 12


@one_thread()
def learn_graph(
    train: Dataset | ArrayLike,
    episodes: Conditions = (),
    *,
    targets: Targets = None,
    kinds: Kinds = None,
    method: str = "dag",
    samples: int = 20,
    seed: int = 0,
    history: bool = False,
) -> GraphModel:
    """Learn the graph over the columns, from conditions that each changed some of them.

    Args:
        train: `(rows, M)` observational data, or a Dataset.
        episodes: `(E, T, M)`, or a list or dict of tables of any lengths.
        targets: what each condition changed, where that is known: a list with a name or names for
            each, a dict of them by condition, or `(E, M)` booleans.
        kinds: `"category"` or `"measurement"`, for all columns or as a dict by column. By default
            what a column holds decides.
        method: `"dag"` searches over DAGs, and tests their arrows. `"slides"` learns each edge's
            belief on its own with the K-sample estimator, and may return cycles.
        samples: K, for `"slides"`.
        seed: fixes the random draws of either search.
        history: also learn from the first 0, 1, 2, 3, 5… conditions alone, for `.history`.
    """
    rng = random_stream(seed)
    one_of(method, "method", tuple(METHODS))
    whole_number(samples, "samples", 1, MAX_SAMPLES)
    reading = prepared(read(train, episodes, kinds))
    data, count, told = reading.episodes, len(reading.conditions), told_targets(targets, reading)
    steps = np.geomspace(1, count, CHECKPOINTS).round().astype(int)
    seen = np.unique(np.r_[0, steps] if history else [count])
    shown = reading.columns.count  # any further columns hold the IDs of subjects
    families = Families(data, seen, np.pad(told, [(0, 0), (0, len(data.levels) - shown)]))
    if method == "slides":
        beliefs = free_beliefs(data, samples, rng)[seen]
        found = [untested(families, case, each, each > 0.5) for case, each in enumerate(beliefs)]
    else:
        found = []
        for case, so_far in enumerate(seen):
            start = found[-1] if 0 < so_far < count else None
            found.append(find_structure(families, case, random_stream(seed), start, shown))
    found = [each.among_first(shown) for each in found]
    names = reading.columns.labels
    return GraphModel(
        names,
        reading.conditions,
        {name: KINDS[levels > 0] for name, levels in zip(names, data.levels[:shown], strict=True)},
        dict(zip(seen.tolist(), found, strict=True)),
        checked(reading, found[-1], told, tested=method == "dag"),
        tested=method == "dag",
    )
