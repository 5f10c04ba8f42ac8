"""The verdict for each of the three views of /supports."""

import numpy as np

from crl_core.evaluation.box_size import why_wrong
from crl_core.evaluation.latent_recovery import displayed
from crl_core.evaluation.result import Verdict
from crl_core.evaluation.scores import RECOVERED
from crl_core.evaluation.wording import advice, joined, rounded_against
from crl_core.experiments.supports.unmixing import Unmixing
from crl_core.experiments.world_sources import FULL, MORE_ROWS
from crl_core.formatting import counted
from crl_core.worlds.scm import UNPROMISED, non_descendants
lazy from crl_core.experiments.supports.result import Blocks, SupportsResult

SEPARATE = 0.03  # the overlap up to which two blocks count as separate
CHANCE_GAP_SCALE = 7.6  # the gap that a sample leaves in a full box shrinks as this over √rows
LASTING = 0.7  # a gap that keeps this share of its size in a far larger sample is in the support
GAP_TOLERANCE = 0.03  # how much wider than the latents' own gap a successful search may leave
NOTICEABLE_SHARE = 0.01  # a verdict names the latents that make up at least this much of a code


def chance_gap(rows: int) -> float:
    """The gap that this many rows may leave in a full box, up to what still looks full."""
    return min(round(CHANCE_GAP_SCALE / float(np.sqrt(rows)), 2), FULL)


def verdict_on(result: SupportsResult) -> Verdict:
    pinned = set(result.change.pinned)
    if len(pinned & set(result.pair) if result.unmixing else pinned) > 1:
        return _on_several_pinned(result)
    if result.unmixing:
        return _on_unmixing(result, result.unmixing)
    return _on_codes(result) if result.config.view == "blocks" else _on_shape(result)


def _target(result: SupportsResult) -> str:
    return _named(result, [result.change.main]) if result.change.text else ""


def _named(result: SupportsResult, latents: list[int]) -> str:
    return joined([displayed(result.names)[latent] for latent in latents])


def _on_several_pinned(result: SupportsResult) -> Verdict:
    return Verdict(
        "neutral",
        "several_pinned",
        f"**The intervention holds {_named(result, result.change.pinned)} still.** Every mixture "
        "of them is then constant too, so this one intervention cannot tell them apart.",
    )


def _on_pinning(result: SupportsResult, text: str) -> Verdict:
    """`text` has a place for the target's correlation with its code."""
    found = result.alignment.matched[result.change.main]
    text = text.format(rounded_against(found, RECOVERED, 3))
    if found < RECOVERED and (flaw := result.traits.fill_flaw):
        text += f" {flaw}"
    return (
        Verdict("good", "pinned", text)
        if found >= RECOVERED
        else Verdict("bad", "badly_pinned", text)
    )


def _on_shape(result: SupportsResult) -> Verdict:
    target, allowed = _target(result), chance_gap(result.config.rows)
    before, after = (round(gap.distance, 2) for gap in (result.gap_before, result.gap))
    if result.kind == "do":
        return _on_pinning(
            result,
            f"**The intervention flattens the support: {target} no longer varies.** The learner "
            f"takes the flat direction as a code, which correlates {{:.3f}} with {target}.",
        )
    size = f"the gap goes from {before:.2f} to {after:.2f}"
    size = f"the gap stays at {after:.2f}" if before == after else size
    if result.kind == "none":
        size = f"the gap is {after:.2f}"
    if result.gap_with_more_rows is not None:
        return _on_a_gap(result, size)
    text = f"**The latents fill their box: {size}.**"
    if result.kind == "none":
        text += " These two supports are independent, whatever the density inside."
    elif before > max(allowed, 2 * after):
        text += f" The intervention has freed the range of {target}."
    else:
        text += " The intervention has changed the gap little."
    return Verdict("good", "box_filled", text)


def _is_dependent(result: SupportsResult) -> bool:
    later = result.gap_with_more_rows
    return later is not None and not result.thinning and later > LASTING * result.gap.distance


def _on_a_gap(result: SupportsResult, size: str) -> Verdict:
    config, later = result.config, result.gap_with_more_rows
    more = f"With {MORE_ROWS} times the rows"
    if result.thinning:
        latent, wider = result.thinning
        return Verdict(
            "neutral",
            "no_edge",
            f"**{_named(result, [latent])} thins out, so this sample has no box to fill: {size}.** "
            f"{more} its range grows by {wider:.0%}. The theorems on supports assume sharp edges.",
        )
    assert later is not None
    if not _is_dependent(result) and later > FULL:
        return Verdict(
            "neutral",
            "gap_unclear",
            f"**Part of the latents' box is empty in these rows: {size}.** {more} it falls to "
            f"{later:.2f}, which is still a gap. These samples cannot show whether it would ever "
            f"close.{advice(config, 'strength', 'rows')}",
        )
    if not _is_dependent(result):
        return Verdict(
            "neutral",
            "too_few_rows",
            f"**Too few rows reach the corners: {size}.** {more} it falls to {later:.2f}, so the "
            f"gap comes from the sample, not from the support.{advice(config, 'strength', 'rows')}",
        )
    text = (
        f"**Part of the latents' box is empty: {size}.** {more} it is still {later:.2f}, so these "
        "supports depend on each other."
    )
    if result.kind == "none":
        text += (
            " The smallest box need not then be the latents'; this time MCC is "
            f"{result.alignment.mcc:.1f}."
        )
    elif sum(result.pair) - result.change.main not in non_descendants(
        result.true_graph, result.change.main
    ):
        text += (
            f" An intervention frees {_target(result)} from its parents, not from its descendants."
        )
    else:
        text += advice(config, "strength")
    return Verdict("bad", "dependent_supports", text)


def _on_codes(result: SupportsResult) -> Verdict:
    config, target = result.config, _target(result)
    if not result.converged:
        text = "**The autoencoder has not converged**, so its code need not be affine."
        return Verdict("bad", "not_converged", text + advice(config, "rows", lowered=("degree",)))
    if result.kind == "do":
        return _on_pinning(
            result,
            f"**Code ẑ₁ correlates {{:.3f}} with {target}.** One do-intervention identifies its "
            "target, and promises nothing for the other codes.",
        )
    if result.kind == "none":
        return _on_supports_alone(result)
    if result.blocks:
        return _on_blocks(result, result.blocks)
    text = (
        f"**The theory promises no more than an affine mix.** Every other latent descends from "
        f"{target}, so the intervention frees it from none."
    )
    if matches := result.alignment.recovered:
        text += (
            f" That {matches} of the {len(result.names)} latents have a matching code is chance: "
            "the codes are the autoencoder's own, and no step aligned them."
        )
    return Verdict("bad", "no_partners", text)


def _on_supports_alone(result: SupportsResult) -> Verdict:
    every = result.alignment.recovered == len(result.names)
    head = (
        f"{result.alignment.headline(result.names)} From the supports alone, MCC is "
        f"{result.alignment.mcc:.1f}."
    )
    flaw = result.traits.support_flaw
    needs = f" The theorem asks for bounded, independent supports, and here {flaw}." if flaw else ""
    if not every:
        finding, why = why_wrong(result.box_ratio)
        return Verdict("bad", finding, f"{head} {why}{needs or advice(result.config, 'rows')}")
    if flaw:
        return Verdict("neutral", "unsuited_supports", f"{head}{needs} {UNPROMISED}")
    sides = "The smallest box around the cloud has the latents as its sides."
    return Verdict("good", "recovered", f"{head} {sides}")


def _on_blocks(result: SupportsResult, blocks: Blocks) -> Verdict:
    config, overlap = result.config, round(blocks.overlap, 3)
    head = f"Code ẑ₁ and its {counted(blocks.partners, 'partner')} overlap by {overlap:.3f}"
    if overlap > SEPARATE:
        gaps = f"a gap of {blocks.gap:.2f}, against {blocks.true_gap:.2f} for the latents"
        head = f"**{head}, so the blocks are not separate.**"
        if flaw := result.traits.fill_flaw:
            return Verdict("bad", "blocks_overlap", f"{head} {flaw}")
        if config.own and blocks.true_gap > FULL:
            text = (
                f"The intervention leaves a gap of {blocks.true_gap:.2f} between the latents "
                "themselves, and the theorem assumes none."
            )
            return Verdict("bad", "blocks_overlap", f"{head} {text}")
        if blocks.gap > blocks.true_gap + GAP_TOLERANCE:
            return Verdict("bad", "search_missed", f"{head} The search stopped short, at {gaps}.")
        text = f"{head} Yet they fill their corners as well as the truth does, with {gaps}."
        if (
            not config.own
            and config.scm == "additive"
            and blocks.gap <= 2 * chance_gap(config.rows)
        ):
            text += (
                " With additive noise, the noises have independent supports too: a counterexample "
                "to the theorem as it is stated."
            )
        else:
            text += advice(config, "strength", "rows")
        return Verdict("bad", "blocks_overlap", text)
    used = np.flatnonzero(blocks.shares[0] >= NOTICEABLE_SHARE).tolist()
    text = f"**{head}: they use separate latents.** ẑ₁ is made of {_named(result, used)}"
    text += (
        f", at correlation {result.alignment.correlation[0, used[0]]:.3f}."
        if len(used) == 1
        else "."
    )
    if (blocks.shares * ~blocks.predicted).sum(axis=1).max() > SEPARATE:
        text += (
            f" That is another split than {_target(result)}'s, on the right; the theorem allows "
            "either."
        )
    return Verdict("good", "blocks_separate", text)


def _on_unmixing(result: SupportsResult, unmixing: Unmixing) -> Verdict:
    if unmixing.spreads is not None:
        return Verdict(
            "neutral",
            "turn_one_axis",
            "**Turn axis 1 until the intervened points stand on one vertical line.** Their spread "
            f"can fall from {unmixing.spreads[0]:.2f} to {unmixing.spreads.min():.2f}. Nothing "
            "pins axis 2.",
        )
    cloud = "intervened" if result.intervened else "observed"
    outcome = "has the latents as its sides."
    if (worst := unmixing.weakest_when_solved) < RECOVERED:
        outcome = f"misses the latents (correlation {rounded_against(worst, RECOVERED):.2f})."
        if _is_dependent(result):
            outcome += " These two supports depend on each other."
        elif result.thinning:
            outcome += f" {_named(result, [result.thinning[0]])} has no sharp edge."
        elif result.gap_with_more_rows is not None:
            outcome += f" Few rows reach their corners.{advice(result.config, 'strength', 'rows')}"
    return Verdict(
        "neutral",
        "turn_both_axes",
        f"**Turn both axes until the {cloud} cloud leaves the least of its box empty.** That share "
        f"can fall to {unmixing.empty_shares.min():.2f}, and the smallest box {outcome}",
    )
