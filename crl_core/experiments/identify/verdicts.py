"""The verdict on /identify when the user wrote the interventions."""

from itertools import compress

import numpy as np

from crl_core.data.arrays import Array
from crl_core.evaluation.latent_recovery import displayed
from crl_core.evaluation.result import Verdict
from crl_core.evaluation.wording import joined, rounded_against
from crl_core.worlds.trial_sample import InterventionEffect
lazy from crl_core.experiments.identify.result import IdentifyResult


def blocks(changes: list[InterventionEffect]) -> list[list[int]]:
    """For each latent that is held constant, the latents that are always constant with it.

    >>> blocks([InterventionEffect("", [], pinned, True) for pinned in ([0, 1], [1, 2])])
    [[0, 1], [1], [1, 2]]
    """
    pinned = [set(change.pinned) for change in changes]
    found = (
        sorted(set.intersection(*(each for each in pinned if latent in each)))
        for latent in sorted(set().union(*pinned))
    )
    return [list(block) for block in dict.fromkeys(map(tuple, found))]


def verdict_on(result: IdentifyResult, head: str, flaw: str) -> Verdict:
    """`flaw` is the assumption of stage 1 that the run breaks, if any."""
    names, found = displayed(result.names), result.after.matched >= result.after.threshold
    by_do = result.config.align == "do"
    promised, notes = (_by_do if by_do else _by_perfect)(result, names, found)

    def named(marked: Array) -> str:
        return joined(list(compress(names, marked)))

    if (missed := promised & ~found).any():
        weakest = rounded_against(result.after.matched[missed].min(), result.after.threshold, 3)
        text = (
            f"The interventions single out {named(missed)}, yet a code reaches only {weakest:.3f}."
        )
        if not by_do and not result.traits.linear:
            flaw = "The method assumes linear mechanisms, each with a noise of its own."
        elif not by_do and not promised.all():
            flaw = "The method needs one such intervention on every latent."
        return Verdict("bad", "badly_pinned", " ".join([head, text, flaw, *notes]))
    if promised.all():
        return Verdict("good", "recovered", f"{head} The interventions single out every latent.")
    text = f"The interventions single out {named(promised) or 'no latent'}."
    if (lucky := found & ~promised).any():
        notes.append(
            f"The theorem promises nothing for {named(lucky)}, which came out all the same."
        )
    return Verdict("neutral", "partly_pinned", " ".join([head, text, *notes]))


def _lines(marked: list[bool]) -> str:
    numbers = [str(number) for number in compress(range(1, len(marked) + 1), marked)]
    return f"{'interventions' if len(numbers) > 1 else 'intervention'} {joined(numbers)}"


def _by_do(result: IdentifyResult, names: list[str], found: Array) -> tuple[Array, list[str]]:
    groups = blocks(result.changes)
    notes = [
        f"Whatever pins {names[latent]} also pins "
        f"{joined([names[other] for other in group if other != latent])}, so its code stays a "
        "mixture."
        for group in groups
        if len(group) > 1 and (latent := _unfound(group, groups, found)) is not None
    ][:2]
    if any(spreads := [not change.pinned for change in result.changes]):
        notes.append(
            f"No single latent is held still by {_lines(spreads)}; for a spread, set “Align by” to "
            "“Perfect interventions”."
        )
    return np.array([[latent] in groups for latent in range(len(names))]), notes


def _unfound(group: list[int], groups: list[list[int]], found: Array) -> int | None:
    """A latent that is not recovered, and is in no smaller block."""
    smaller = {latent for other in groups if set(other) < set(group) for latent in other}
    return next((latent for latent in group if latent not in smaller and not found[latent]), None)


def _by_perfect(result: IdentifyResult, names: list[str], _: Array) -> tuple[Array, list[str]]:
    changes, notes = result.changes, []
    several = [len(change.targets) != 1 for change in changes]
    tied = [
        not change.cut and bool(result.true_graph[:, change.targets].any()) for change in changes
    ]
    if any(several):
        notes.append(f"The method assumes one target at a time, which fails for {_lines(several)}.")
    if any(tied):
        notes.append(f"The target still depends on other latents in {_lines(tied)}.")
    sound = compress(changes, ~np.logical_or(several, tied))
    return np.isin(range(len(names)), [change.targets[0] for change in sound]), notes
