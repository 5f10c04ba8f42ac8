"""Reads `targets`, which says which conditions act on the same latent, and tests it."""

from collections.abc import Hashable, Sequence
from dataclasses import replace
from itertools import combinations

from crl_core.learners.checks import Check
from crl_core.learners.latents.alignment.axes import Axes
from crl_core.learners.latents.alignment.condition_effects import ConditionCodes
from crl_core.learners.targets import Targets, by_condition


def target_labels(targets: Targets, conditions: list[str]) -> list[Hashable]:
    """For each condition, the user's name or number for its latent, or None."""
    given = by_condition(targets, conditions)
    labels = [given.get(place) for place in range(len(conditions))]
    for name, label in zip(conditions, labels, strict=True):
        if not isinstance(label, Hashable) or isinstance(label, tuple):
            raise ValueError(
                f"targets must give condition {name!r} one name or number for its latent, or "
                f"None if it acts on several or is not known, and not {label!r}"
            )
    return [None if label != label else label for label in labels]  # an empty cell is NaN


def with_targets_tested(
    axes: Axes, conditions: Sequence[ConditionCodes], labels: Sequence[Hashable]
) -> Axes:
    """A code is not identified if the data group its conditions otherwise than the user did."""
    known = [
        (each.name, label, axes.targets[each.name][0])
        for each, label in zip(conditions, labels, strict=False)
        if label is not None and len(axes.targets.get(each.name, ())) == 1
    ]
    identified = axes.identified.copy()
    checks: list[Check] = []
    for (name, label, code), (other, other_label, other_code) in combinations(known, 2):
        if (label == other_label) != (code == other_code):
            identified[[code, other_code]] = False
            found = "the same latent" if code == other_code else "different latents"
            text = (
                f"The data contradict the given targets. They show that {name!r} and {other!r} "
                f"act on {found}."
            )
            checks = checks or [Check("The given targets agree with the data", False, text)]
    return replace(axes, identified=identified, checks=axes.checks + checks)
