"""What the data say about the assumptions behind a learned graph."""

from collections.abc import Iterator
from itertools import compress

import numpy as np

from crl_core.data.arrays import Array
from crl_core.formatting import listed
from crl_core.learners.checks import Check, advised, counted
from crl_core.learners.graphs.inputs import Reading
from crl_core.learners.graphs.search.structure import Structure

# The checks that the method rests on, and what it means if each fails.
PREMISES = {
    "Something changes": "no condition changes anything",
    "Few mechanisms change at a time": "conditions change many mechanisms at once",
    "No hidden cause shows": "some columns seem to share a hidden cause",
    "Every column has noise": "some columns follow exactly from others",
    "Intervening on a cause leaves its effect's mechanism unchanged": (
        "some mechanisms change with their causes"
    ),
}


def checked(reading: Reading, found: Structure, told: Array, *, tested: bool) -> list[Check]:
    """`tested` is whether the method put its arrows to the test."""
    checks = [*reading.checks, *_columns(reading), *_changes(reading, found, told)]
    return [*checks, *(_arrows(reading, found) if tested else _free_edges(found))]


def _columns(reading: Reading) -> Iterator[Check]:
    names, levels = reading.columns.labels, np.array(reading.episodes.levels)
    levels = levels[: len(names)]
    kinds = {"categories": levels > 1, "measurements": levels == 0}
    parts = (f"{listed(compress(names, at))} as {kind}" for kind, at in kinds.items() if at.any())
    if text := ", and ".join(parts):
        yield Check("Each column has a kind", True, f"Read {text}.")
    if (levels == 1).any():
        text = (
            f"One value fills {listed(compress(names, levels == 1))}, so no arrow can show there."
        )
        yield Check("Every column varies", False, text)


def _changes(reading: Reading, found: Structure, told: Array) -> Iterator[Check]:
    names, conditions, targets = reading.columns.labels, reading.conditions, found.changed > 0.5
    if (empty := reading.episodes.lengths[1:] == 0).any():
        text = f"No row is left of {listed(compress(conditions, empty))}."
        yield Check("Every condition has rows", False, text)
    counts = targets.sum(axis=1)
    yield advised(
        "Something changes",
        counts.any(),
        f"A mechanism changed in {(counts > 0).sum():,} of {counted(len(counts), 'condition')}.",
        "Without an intervention, each arrow points in whichever direction fits the data better, "
        "and that can be the wrong one.",
    )
    if counts.any():
        usual = counts[counts > 0].mean()
        yield advised(
            "Few mechanisms change at a time",
            round(usual, 1) <= max(1.5, len(names) / 3),
            f"Those conditions changed {usual:.1f} of the {len(names)} mechanisms on average.",
            "An arrow can be confirmed only where its effect's mechanism stays as it was.",
        )
    if (untold := np.argwhere((told < 0) & found.surprising).tolist()) or told.any():
        places = listed(f"{names[node]} in {conditions[place]}" for place, node in untold)
        yield advised(
            "Only the given targets changed",
            not untold,
            f"These also changed: {places}." if untold else "No other mechanism clearly changed.",
            "Add them to the targets, or leave the targets out.",
        )


def _arrows(reading: Reading, found: Structure) -> Iterator[Check]:
    names = reading.columns.labels
    from_category = np.greater(reading.episodes.levels[: len(names)], 0)[:, None]

    def pairs(marked: Array, link: str) -> str:
        return listed(f"{names[i]} {link} {names[j]}" for i, j in np.argwhere(marked))

    yield advised(
        "No hidden cause shows",
        not found.hidden.any(),
        f"These go together, yet one moved without the other: {pairs(found.hidden, 'and')}."
        if found.hidden.any()
        else "No pair was seen to go together while one moved without the other.",
        "They probably share a cause that is not in the table.",
    )
    if (noiseless := found.noiseless).any():
        text = f"Other columns give {listed(compress(names, noiseless))} exactly, so any of them"
        yield Check(
            "Every column has noise",
            False,
            f"{text} could be the effect, and none of their arrows is confirmed. Leave out totals "
            "and copies.",
        )
    if found.shaken.any():
        yield Check(
            "Intervening on a cause leaves its effect's mechanism unchanged",
            False,
            f"For {pairs(found.shaken, '→')}, the effect's mechanism changed whenever the cause's "
            "did. Both may have been intervened on, they may share a confounder, or the model of "
            "the effect may fit badly. No arrow into or out of such an effect is confirmed.",
        )
    if found.cancelled.any():
        yield Check(
            "No two paths cancel",
            False,
            f"For {pairs(found.cancelled, '→')}, the cause moved but the effect did not, as if "
            "another path cancelled the arrow. More often such an effect is really a cause. The "
            "arrows around it are not confirmed. Intervene on the effect to find out.",
        )
    if found.ambiguous.any():
        yield Check(
            "No other variable can explain an arrow",
            False,
            f"For {pairs(found.ambiguous, '→')}, a neighbouring variable may be the real cause, so "
            "such an arrow is not confirmed. Intervene on each variable near it, one at a time.",
        )
    if found.inexact.any():
        text = (
            f"For {pairs(found.inexact, '→')}, the effect moved with its cause, but the data do "
            "not show that the effects of that cause moved by the predicted amounts. Such an "
            "arrow is not confirmed."
        )
        if (found.inexact & ~from_category).any():
            text += " Two measurements of one unobserved quantity would also move together."
        if (found.inexact & from_category).any():
            text += " A category may only mark groups of rows that differ for another reason."
        yield Check("Each effect moves as far as predicted", False, text)
    if arrows := int(found.adjacency.sum()):
        undecided = found.adjacency & ~found.confirmed
        advice = []
        if (measured := undecided & ~from_category).any():
            advice.append(
                f"To test {pairs(measured, '→')}, change each cause alone, strongly or for more "
                "rows."
            )
        if (grouped := undecided & from_category).any():
            advice.append(
                f"For {pairs(grouped, '→')}, the cause is a category. If you can set it, as with "
                "a treatment, add a condition that does. If it only labels subjects or batches, "
                "its arrows say that those groups differ, and need no test."
            )
        yield advised(
            "The changes confirm every arrow",
            not undecided.any(),
            f"They confirm {found.confirmed.sum()} of {counted(arrows, 'arrow')}.",
            " ".join(advice),
        )


def _free_edges(found: Structure) -> Iterator[Check]:
    both = int((found.adjacency & found.adjacency.T).sum()) // 2
    yield advised(
        "No edge runs both ways",
        not both,
        f"Edges run both ways for {counted(both, 'pair')}.",
        "A child helps to predict its parent, and this method neither forbids that nor tests it.",
    )
