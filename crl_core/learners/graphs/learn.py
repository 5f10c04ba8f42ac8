"""Learns a causal graph: the one in which the interventions change the fewest mechanisms."""

import numpy as np
from numpy.typing import ArrayLike

from crl_core.data.arrays import one_of, random_stream, whole_number
from crl_core.data.dataset import Conditions, Dataset
from crl_core.learners.graphs.checks import graph_checks
from crl_core.learners.graphs.inputs import KINDS, Kinds, read
from crl_core.learners.graphs.known_arrows import Arrows, known_arrows
from crl_core.learners.graphs.known_targets import known_targets
from crl_core.learners.graphs.model import GraphModel
from crl_core.learners.graphs.prediction.kept_rows import keep_rows
from crl_core.learners.graphs.prediction.simulator import Simulator
from crl_core.learners.graphs.preprocessing import preprocess
from crl_core.learners.graphs.scores.families import FamilyScorer
from crl_core.learners.graphs.search.structure import find_structure, untested_structure
from crl_core.learners.meta_transfer.independent_edges import MAX_SAMPLES, learn_independent_edges
from crl_core.learners.targets import Targets
from crl_core.threads import one_thread

METHODS = {"dag": "Graphs without loops", "slides": "Independent edges"}
CHECKPOINTS = 12  # in a history, at most. Each costs a search, so they are spaced geometrically.


@one_thread()
def learn_graph(
    train: Dataset | ArrayLike,
    episodes: Conditions = (),
    *,
    targets: Targets = None,
    required: Arrows = None,
    forbidden: Arrows = None,
    kinds: Kinds = None,
    method: str = "dag",
    samples: int = 20,
    seed: int = 0,
    history: bool = False,
) -> GraphModel:
    """Learn which columns cause which, from observational data and data under interventions.

    A variable's mechanism is P(variable | its causes). An intervention changes few mechanisms, so
    the learner looks for the graph in which the fewest have to change. It then tests each edge.

    Args:
        train: `(rows, M)` observational data, or a Dataset that also holds the conditions.
        episodes: the rows of each condition, as `(E, T, M)`, or as a list or dict of tables of any
            lengths. A condition may intervene on any variables.
        targets: what each condition changed, where that is known: a list with a name or names for
            each, a dict of them by condition, or `(E, M)` booleans.
        required: arrows that the graph must have, as `[("a", "b")]` or `["a -> b"]`.
        forbidden: arrows that it must not have. The reverse of such an arrow is still allowed.
        kinds: `"category"` or `"measurement"`, for all columns or as a dict by column. By default,
            a column's values decide.
        method: `"dag"` searches over acyclic graphs, and tests their edges. `"slides"` learns
            independent edges, as in Bengio et al. It may return cycles, and confirms nothing.
        samples: for `"slides"`, how many sets of parents are drawn to estimate each gradient.
        seed: fixes the random draws of either method.
        history: also learn from only the first 0, 1, 2, 3, 5… conditions, for `.history`.

    Returns:
        A `GraphModel`. Its `.edges()` lists the edges and says which are confirmed, `.adjacency`
        has True at `[i, j]` for i → j, and `.checks` says whether the assumptions held. Its
        `.effects("a = 1")` predicts what an intervention will do.

    Raises:
        ValueError: if the data have the wrong shape, too few rows, or a size past the limits, or
            if the required arrows form a cycle.

    Example:
        >>> import crl_core as crl
        >>> world = crl.World("a = normal(); b = a + normal(); c = b + normal()")
        >>> data, truth = world.sample(1_000, ["a = a + 2", "b = b + 2"])
        >>> crl.learn_graph(data)
        <GraphModel: 3 variables, 2 arrows ('a → b', 'b → c'), 2 confirmed>
    """
    rng = random_stream(seed)
    one_of(method, "method", tuple(METHODS))
    whole_number(samples, "samples", 1, MAX_SAMPLES)
    reading = preprocess(read(train, episodes, kinds))
    data, known = reading.episodes, known_targets(targets, reading)
    arrows = known_arrows(required, forbidden, reading)
    if method == "slides" and np.any(arrows):
        raise ValueError('required and forbidden arrows need method="dag"')
    names, conditions = reading.columns.labels, len(reading.conditions)
    checkpoints = np.array([conditions])
    if history:
        spaced = np.geomspace(1, conditions, CHECKPOINTS).round().astype(int)
        checkpoints = np.unique(np.r_[0, spaced])
    id_columns = len(data.levels) - len(names)  # subject IDs, which follow the user's columns
    scorer = FamilyScorer(data, checkpoints, np.pad(known, [(0, 0), (0, id_columns)]))

    found = []
    if method == "slides":
        for checkpoint, beliefs in enumerate(
            learn_independent_edges(data, samples, rng)[checkpoints]
        ):
            found.append(untested_structure(scorer, checkpoint, beliefs, beliefs > 0.5))
    else:
        for checkpoint, seen in enumerate(checkpoints):
            # The last search starts from nothing, so that a history does not alter the result.
            start = found[-1] if 0 < seen < conditions else None
            rng = random_stream(seed)
            found.append(find_structure(scorer, checkpoint, rng, start, len(names), arrows))
    simulator = Simulator(keep_rows(reading, scorer.features), found[-1])
    found = [each.among_first(len(names)) for each in found]
    return GraphModel(
        names,
        reading.conditions,
        {name: KINDS[data.levels[node] > 0] for node, name in enumerate(names)},
        dict(zip(checkpoints.tolist(), found, strict=True)),
        graph_checks(reading, found[-1], known, tested=method == "dag"),
        tested=method == "dag",
        simulator=simulator,
    )
