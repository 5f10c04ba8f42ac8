"""Says, for each variable, why its predicted change may be wrong."""

from collections.abc import Iterable
from itertools import islice

import numpy as np
from scipy.spatial.distance import cdist

from crl_core.data.arrays import Array, subsample
from crl_core.learners.graphs.prediction.plausible_graphs import reaches
from crl_core.learners.graphs.prediction.simulator import Change, Simulator

FAR = 0.5  # standard deviations beyond the data, from which a curve could have bent unseen
FAR_SHARE = 0.05  # of the simulated rows. Fewer hardly move a mean.
JOINT_ROWS = 100  # are enough to find the typical distance to the nearest row of the data
USUAL_GAP = 0.95  # the quantile of the data's own such distances, which grow with the dimension
OUTSIDE = "It depends on values of {} that lie far outside the data."
MOST_NAMED = 3  # in one sentence


def prediction_notes(
    simulator: Simulator, change: Change, after: list[Array], in_doubt: Array
) -> list[str]:
    """`in_doubt` marks the variables that some plausible graph moves."""
    found, kept, aliases = simulator.seen.amended, simulator.kept, simulator.vocabulary.aliases
    names, (arrows, targets) = [each.name for each in kept.scales], _paths(simulator, change)
    reach = reaches(arrows)
    moved = reach[targets].any(axis=0)
    arrows &= moved[:, None]
    extrapolated = np.zeros_like(arrows)
    for i, j in np.argwhere(arrows & found.adjacency).tolist():
        rows = simulator.training_rows(j, simulator.graph[j])
        extrapolated[i, j] = _is_far(simulator, i, after[i], rows)
    set_directly = [aliases.index(each.name) for each in change.equations if each.name in aliases]
    every_row = np.arange(kept.codes.shape[1])
    confounded = found.hidden | found.hidden.T | (found.changes_with_cause & arrows)
    # A refuted arrow may point the wrong way, so it matters if either of its ends moves.
    refuted = found.contradicted & (moved | moved[:, None])
    combined = (targets | (reach[targets].sum(axis=0) > 1)) & _is_far_jointly(
        simulator, targets, after
    )

    notes = []
    for node in range(len(names)):
        on_path = arrows & reach[:, node]
        # The ends of the arrows that lead here, or else the variables that were intervened on.
        near = on_path.any(axis=0) | on_path.any(axis=1) | (targets & reach[:, node])
        pairs = confounded & near[:, None] & on_path.any()
        pairs[:, node] |= confounded[:, node] & moved
        outside = (extrapolated & on_path).any(axis=1)
        outside[node] = node in set_directly and _is_far(simulator, node, after[node], every_row)
        upstream = reach[:, node] & ~targets
        sentences = {
            "It moved in an experiment on {}, which the learned graph cannot explain.": (
                names[k] for k in np.flatnonzero(simulator.seen.unexplained[:, node] & moved)
            ),
            OUTSIDE: (names[k] for k in np.flatnonzero(outside)),
            "It depends on a combination of {} that lies far from the data.": (
                names[k] for k in np.flatnonzero(targets & combined[node] & ~outside.any())
            ),
            "It may be affected by a likely confounder of {}.": (
                f"{names[i]} and {names[j]}" for i, j in np.argwhere(np.triu(pairs | pairs.T))
            ),
            "It depends on an undecided arrow: {}.": _arrows(found.undecided & on_path, names),
            "It depends on a required arrow that the interventions refute: {}.": _arrows(
                refuted & (upstream | upstream[:, None]), names
            ),
        }
        note = [text.format(named) for text, each in sentences.items() if (named := _few(each))]
        if in_doubt[node] and not moved[node]:
            note.append("The learned graph predicts no change, but other plausible graphs do.")
        notes.append(" ".join(note))
    return notes


def held_value_notes(simulator: Simulator, node: int, values: Array) -> Array:
    """`(values, variables)`: a note wherever a held value is far from the data, and matters."""
    kept = simulator.kept
    every_row = np.arange(kept.codes.shape[1])
    far = [_is_far(simulator, node, each, every_row) for each in values[:, None]]
    reached = reaches(simulator.seen.amended.adjacency)[node]
    return np.where(np.outer(far, reached), OUTSIDE.format(kept.scales[node].name), "")


def _paths(simulator: Simulator, change: Change) -> tuple[Array, Array]:
    """The arrows that remain under the intervention, and the variables that it acts on."""
    aliases, arrows = simulator.vocabulary.aliases, simulator.seen.amended.adjacency.copy()
    targets = np.isin(np.arange(len(aliases)), [*change.replayed])
    for equation in change.equations:
        if equation.name in aliases:
            node = aliases.index(equation.name)
            targets[node] = True
            arrows[:, node] &= equation.name in equation.parents
            arrows[:, node] |= np.isin(aliases, [*{*equation.parents} - {equation.name}])
    return arrows, targets


def _is_far(simulator: Simulator, node: int, values: Array, rows: Array) -> bool:
    """Whether many of these values are unlike any that the variable had in those rows."""
    seen, codes = simulator.kept.column(node, rows), simulator.kept.scales[node].encode(values)
    if simulator.kept.scales[node].categories:
        return bool(np.mean(~np.isin(codes, seen)) > FAR_SHARE)
    return bool(np.mean((codes < seen.min() - FAR) | (codes > seen.max() + FAR)) > FAR_SHARE)


def _is_far_jointly(simulator: Simulator, targets: Array, after: list[Array]) -> bool:
    """Whether the targets' values, taken together, are mostly unlike those of any row."""
    kept, nodes = simulator.kept, np.flatnonzero(targets).tolist()
    if len(nodes) < 2:
        return False
    seen = kept.codes[nodes].T
    codes = np.transpose([kept.scales[k].encode(after[k].ravel()[:JOINT_ROWS]) for k in nodes])
    own_gaps = np.partition(cdist(subsample(seen, JOINT_ROWS), seen), 1)[:, 1]
    limit = max(FAR, np.quantile(own_gaps, USUAL_GAP))
    return bool(np.median(cdist(codes, seen).min(axis=1)) > limit)


def _arrows(marked: Array, names: list[str]) -> Iterable[str]:
    return (f"{names[i]} → {names[j]}" for i, j in np.argwhere(marked))


def _few(phrases: Iterable[str]) -> str:
    first = list(islice(phrases, MOST_NAMED + 1))
    return ", ".join(first[:MOST_NAMED]) + (" and others" if first[MOST_NAMED:] else "")
