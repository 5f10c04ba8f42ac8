"""Reports what the data say about the assumptions behind a learned graph."""

from collections.abc import Iterator
from itertools import compress

import numpy as np

from crl_core.data.arrays import Array
from crl_core.formatting import counted, listed
from crl_core.learners.checks import Check, check_with_advice
from crl_core.learners.graphs.inputs import GraphInputs
from crl_core.learners.graphs.search.structure import Structure

# On average, a condition may change this many mechanisms or this share of them, whichever is more.
FEW_CHANGES = 1.5  # lets a small graph have a second change in half of its conditions
FEW_CHANGES_SHARE = 1 / 3  # leaves most effects unchanged, so that their edges can be tested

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


def graph_checks(
    reading: GraphInputs, found: Structure, known: Array, *, tested: bool
) -> list[Check]:
    """`known` holds the user's targets, and `tested` says whether the method tests its edges."""
    return [
        *reading.checks,
        *_column_checks(reading),
        *_change_checks(reading, found, known),
        *(_edge_checks(reading, found) if tested else _independent_edge_checks(found)),
    ]


def _column_checks(reading: GraphInputs) -> Iterator[Check]:
    names, levels = reading.columns.labels, np.array(reading.episodes.levels)
    levels = levels[: len(names)]
    kinds = {"categories": levels > 1, "measurements": levels == 0}
    parts = (f"{listed(compress(names, at))} as {kind}" for kind, at in kinds.items() if at.any())
    if text := ", and ".join(parts):
        yield Check("Each column has a kind", True, f"Read {text}.")
    if (levels == 1).any():
        constant = listed(compress(names, levels == 1))
        text = f"One value fills {constant}, so no arrow can show there."
        yield Check("Every column varies", False, text)


def _change_checks(reading: GraphInputs, found: Structure, known: Array) -> Iterator[Check]:
    names, conditions, targets = reading.columns.labels, reading.conditions, found.changed > 0.5
    if (empty := reading.episodes.lengths[1:] == 0).any():
        text = f"No row is left of {listed(compress(conditions, empty))}."
        yield Check("Every condition has rows", False, text)
    counts = targets.sum(axis=1)
    yield check_with_advice(
        "Something changes",
        counts.any(),
        f"A mechanism changed in {(counts > 0).sum():,} of {counted(len(counts), 'condition')}.",
        "Without an intervention, each arrow points in whichever direction fits the data better, "
        "and that can be the wrong one.",
    )
    if counts.any():
        usual = counts[counts > 0].mean()
        yield check_with_advice(
            "Few mechanisms change at a time",
            round(usual, 1) <= max(FEW_CHANGES, FEW_CHANGES_SHARE * len(names)),
            f"Those conditions changed {usual:.1f} of the {len(names)} mechanisms on average.",
            "An arrow can be confirmed only where its effect's mechanism stays as it was.",
        )
    if known.any():
        unexpected = np.argwhere((known < 0) & found.clearly_changed).tolist()
        places = listed(f"{names[node]} in {conditions[place]}" for place, node in unexpected)
        yield check_with_advice(
            "Only the given targets changed",
            not unexpected,
            f"These also changed: {places}."
            if unexpected
            else "No other mechanism clearly changed.",
            "Add them to the targets, or leave the targets out.",
        )


def _edge_checks(reading: GraphInputs, found: Structure) -> Iterator[Check]:
    names = reading.columns.labels
    from_category = np.greater(reading.episodes.levels[: len(names)], 0)[:, None]

    def pairs(marked: Array, link: str) -> str:
        return listed(f"{names[i]} {link} {names[j]}" for i, j in np.argwhere(marked))

    yield check_with_advice(
        "No hidden cause shows",
        not found.hidden.any(),
        f"These go together, yet one moved without the other: {pairs(found.hidden, 'and')}."
        if found.hidden.any()
        else "No pair was seen to go together while one moved without the other.",
        "They probably share a cause that is not in the table.",
    )
    if found.noiseless.any():
        yield Check(
            "Every column has noise",
            False,
            f"Other columns give {listed(compress(names, found.noiseless))} exactly, so any of "
            "them could be the effect, and none of their arrows is confirmed. Leave out totals and "
            "copies.",
        )
    if found.changes_with_cause.any():
        edges = pairs(found.changes_with_cause, "→")
        yield Check(
            "Intervening on a cause leaves its effect's mechanism unchanged",
            False,
            f"For {edges}, the effect's mechanism changed whenever the cause's did. Both may have "
            "been intervened on, they may share a confounder, or the model of the effect may fit "
            "badly. No arrow into or out of such an effect is confirmed.",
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
    if found.failed_equivalence.any():
        edges = pairs(found.failed_equivalence, "→")
        text = (
            f"For {edges}, the effect moved with its cause, but the data do not show that the "
            "effects of that cause moved by the predicted amounts. Such an arrow is not confirmed."
        )
        if (found.failed_equivalence & ~from_category).any():
            text += " Two measurements of one unobserved quantity would also move together."
        if (found.failed_equivalence & from_category).any():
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
        yield check_with_advice(
            "The changes confirm every arrow",
            not undecided.any(),
            f"They confirm {found.confirmed.sum()} of {counted(arrows, 'arrow')}.",
            " ".join(advice),
        )


def _independent_edge_checks(found: Structure) -> Iterator[Check]:
    both = int((found.adjacency & found.adjacency.T).sum()) // 2
    yield check_with_advice(
        "No edge runs both ways",
        not both,
        f"Edges run both ways for {counted(both, 'pair')}.",
        "A child helps to predict its parent, and this method neither forbids that nor tests it.",
    )
