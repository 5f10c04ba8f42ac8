"""Reports what the data say about the assumptions behind a learned graph."""

from collections.abc import Iterator
from itertools import compress

import numpy as np

from crl_core.data.arrays import Array
from crl_core.formatting import counted, listed
from crl_core.learners.checks import Check, checked
from crl_core.learners.graphs.inputs import GraphInputs
from crl_core.learners.graphs.search.structure import Structure

# On average, a condition may change this many mechanisms or this share of them, whichever is more.
FEW_CHANGES = 1.5  # lets a small graph have a second change in half of its conditions
FEW_CHANGES_SHARE = 1 / 3  # leaves most effects unchanged, so that their edges can be tested

SOMETHING_CHANGES = "Something changes"
FEW_MECHANISMS_CHANGE = "Few mechanisms change at a time"
NO_CONFOUNDER = "There is no sign of a confounder"
NOISE_EVERYWHERE = "Every column has noise"
SEPARATE_MECHANISMS = "Intervening on a cause leaves its effect's mechanism unchanged"
# The checks that the whole method rests on. Any other failure concerns only some rows or arrows.
PREMISES = (
    SOMETHING_CHANGES,
    FEW_MECHANISMS_CHANGE,
    NO_CONFOUNDER,
    NOISE_EVERYWHERE,
    SEPARATE_MECHANISMS,
)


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
        yield Check("Each column is a category or a measurement", True, f"The learner read {text}.")
    if (levels == 1).any():
        constant = listed(compress(names, levels == 1))
        text = (
            f"There is only one value in {constant}. No arrow can be found for a constant column."
        )
        yield Check("Every column varies", False, text)


def _change_checks(reading: GraphInputs, found: Structure, known: Array) -> Iterator[Check]:
    names, conditions, targets = reading.columns.labels, reading.conditions, found.changed > 0.5
    if (empty := reading.episodes.lengths[1:] == 0).any():
        text = f"No usable row is left of {listed(compress(conditions, empty))}."
        yield Check("Every intervention has rows", False, text)
    counts = targets.sum(axis=1)
    yield checked(
        SOMETHING_CHANGES,
        counts.any(),
        f"A mechanism changed in {(counts > 0).sum():,} of {counted(len(counts), 'intervention')}.",
        failure="No intervention had a visible effect.",
        advice="So each arrow points in whichever direction fits the data better, and "
        "that can be the wrong one.",
    )
    if counts.any():
        usual = counts[counts > 0].mean()
        yield checked(
            FEW_MECHANISMS_CHANGE,
            round(usual, 1) <= max(FEW_CHANGES, FEW_CHANGES_SHARE * len(names)),
            f"On average, an intervention that had an effect changed {usual:.1f} of the "
            f"{len(names)} mechanisms.",
            failure="The interventions change many mechanisms at once.",
            advice="An arrow can be confirmed only if its effect's mechanism stays the same.",
        )
    if known.any():
        unexpected = np.argwhere((known < 0) & found.clearly_changed).tolist()
        places = listed(f"{names[node]} in {conditions[place]}" for place, node in unexpected)
        yield checked(
            "Only the given targets changed",
            not unexpected,
            f"They are {places}." if unexpected else "No other mechanism clearly changed.",
            failure="Some mechanisms changed that are not among the given targets.",
            advice="Add them to the targets, or leave the targets out.",
        )


def _edge_checks(reading: GraphInputs, found: Structure) -> Iterator[Check]:
    names = reading.columns.labels
    from_category = np.greater(reading.episodes.levels[: len(names)], 0)[:, None]

    def pairs(marked: Array, link: str) -> str:
        return listed(f"{names[i]} {link} {names[j]}" for i, j in np.argwhere(marked))

    yield checked(
        NO_CONFOUNDER,
        not found.hidden.any(),
        "In these pairs the variables are related, yet an intervention moved one without the "
        f"other: {pairs(found.hidden, 'and')}."
        if found.hidden.any()
        else "A confounder is an unobserved common cause. No pair of related variables "
        "behaved as if it had one.",
        failure="Some variables seem to share a confounder.",
        advice="A confounder is an unobserved common cause.",
    )
    if found.noiseless.any():
        yield Check(
            NOISE_EVERYWHERE,
            False,
            "Some columns follow exactly from others. That is true of "
            f"{listed(compress(names, found.noiseless))}. Any of them could be the effect, so "
            "none of their arrows is confirmed. Leave out totals and copies.",
        )
    if found.changes_with_cause.any():
        edges = pairs(found.changes_with_cause, "→")
        yield Check(
            SEPARATE_MECHANISMS,
            False,
            f"Some mechanisms change together with their causes. For {edges}, the effect's "
            "mechanism changed whenever the cause's did. An intervention may have acted on both, "
            "they may share a confounder, or the model of the effect may fit badly. No arrow "
            "into or out of such an effect is confirmed.",
        )
    if found.cancelled.any():
        yield Check(
            "No two paths cancel",
            False,
            f"An effect did not follow its cause. For {pairs(found.cancelled, '→')}, the cause "
            "moved but the effect did not. Another path may cancel the arrow, but more often the "
            "arrow points the wrong way. The arrows around it are not confirmed. An intervention "
            "on the effect alone can show which is true.",
        )
    if found.ambiguous.any():
        yield Check(
            "No other variable can explain an arrow",
            False,
            f"Another variable could explain an arrow. For {pairs(found.ambiguous, '→')}, a "
            "neighbouring variable may be the real cause, so the arrow is not confirmed. It "
            "takes a separate intervention on each variable near it to decide.",
        )
    if found.failed_equivalence.any():
        edges = pairs(found.failed_equivalence, "→")
        text = (
            f"The data do not show that each effect moved as far as predicted. For {edges}, the "
            "effect moved with its cause, but that cause's effects may have moved by other "
            "amounts than the arrows predict. Such an arrow is not confirmed."
        )
        if (found.failed_equivalence & ~from_category).any():
            text += " Two measurements of one unobserved quantity would also move together."
        if (found.failed_equivalence & from_category).any():
            text += " A category may only mark groups of rows that differ for another reason."
        yield Check("Each effect moves as far as predicted", False, text)
    if found.contradicted.any():
        yield Check(
            "No intervention refutes a required arrow",
            False,
            f"The interventions refute a required arrow. For {pairs(found.contradicted, '→')}, the "
            "cause moved and the effect did not follow. The arrow was kept, so predictions that "
            "use it may be wrong.",
        )
    if arrows := int((found.confirmed | found.undecided).sum()):
        undecided = found.undecided
        advice = []
        if (measured := undecided & ~from_category).any():
            advice.append(
                f"To test {pairs(measured, '→')}, it takes an intervention on the cause alone "
                "that is strong enough, or has enough rows."
            )
        if (grouped := undecided & from_category).any():
            advice.append(
                f"For {pairs(grouped, '→')}, the cause is a category. If you can set it, as with "
                "a treatment, add an intervention that does. If it only labels subjects or "
                "batches, "
                "its arrows say that those groups differ, and need no test."
            )
        yield checked(
            "The interventions confirm every arrow"
            + (" that was not required" if found.required.any() else ""),
            not undecided.any(),
            f"The interventions confirm {found.confirmed.sum()} of {counted(arrows, 'arrow')}.",
            failure=f"The data leave {counted(int(undecided.sum()), 'arrow')} undecided.",
            advice=" ".join(advice),
        )


def _independent_edge_checks(found: Structure) -> Iterator[Check]:
    both = int((found.adjacency & found.adjacency.T).sum()) // 2
    yield checked(
        "No arrow runs both ways",
        not both,
        f"This is so for {counted(both, 'pair')} of variables."
        if both
        else "Each pair of variables has at most one arrow.",
        failure="Some arrows run both ways.",
        advice="An effect helps to predict its cause, and this method does not forbid or "
        "test such an arrow.",
    )
