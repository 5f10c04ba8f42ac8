"""Charts and readings for /supports."""

from typing import Any

import numpy as np

from crl_core.data.arrays import Array
from crl_core.experiments.supports import SEPARATE, Supports, SupportsConfig
from crl_core.experiments.unmixing import Unmixing
from crl_core.worlds.scm import SCM_TYPES, non_descendants
from crl_ui.charts import (
    INTERVENTIONAL,
    LEARNED,
    OBSERVATIONAL,
    TRUTH,
    WRONG,
    Figure,
    Reading,
    Role,
    Spec,
    axis,
    cloud,
    line,
    matrix,
    names,
    plot,
    subscript,
)
from crl_ui.figures.dag import arrows, dag, describe

CLOSED = 0.12  # finite samples leave a gap of up to about this even in a full box
HEIGHT = 370


def _clouds(result: Supports, space: str, **style: Any) -> list[Spec]:
    parts = [
        (result.observed, "observed", OBSERVATIONAL),
        (result.intervened, "intervened", INTERVENTIONAL),
    ]
    return [cloud(getattr(part, space), name, role, **style) for part, name, role in parts if part]


def three_views(config: SupportsConfig, result: Supports) -> dict[str, Figure]:
    """The clouds come first in each figure, in one order, which is how a selection finds them."""
    gap = result.gap
    corners = np.array(
        [gap.low, [gap.high[0], gap.low[1]], gap.high, [gap.low[0], gap.high[1]], gap.low]
    )
    across, up = np.array([gap.farthest, gap.nearest]).T
    witness = line(
        across,
        up,
        f"gap {gap.distance:.2f}",
        Role(WRONG.colour, symbol="x"),
        markers=True,
    )
    witness["marker"]["size"] = [13, 0]
    box = line(corners[:, 0], corners[:, 1], "product", TRUTH, width=2, hoverinfo="skip")
    latents = [axis(f"Latent {subscript('z', latent)}") for latent in config.pair]
    codes = [
        axis(f"Code {subscript('ẑ', result.alignment.matches[latent])} (standardised)")
        for latent in config.pair
    ]
    scene: Spec = {
        f"{name}axis": {
            "title": {"text": subscript("x′", index)},
            "showticklabels": False,
            "gridcolor": TRUTH.faded(0.35),
            "showspikes": False,
        }
        for index, name in enumerate("xyz")
    }
    scene |= {"aspectmode": "cube", "camera": {"eye": {"x": 2.0, "y": 1.7, "z": 1.0}}}
    return {
        "latent_space": plot(
            "Latent space",
            "The pair of latents, inside the product of their supports, with a gap of "
            f"{gap.distance:.2f}",
            [*_clouds(result, "latents"), box, witness],
            latents[0],
            latents[1],
            HEIGHT,
            dragmode="lasso",
        ),
        "observation_space": Figure(
            "Observation space",
            "The same points on the curved surface of the observations, in three dimensions",
            _clouds(result, "observations", size=2.5, opacity=1),
            {"scene": scene, "height": HEIGHT, "showlegend": False},
        ),
        "learned_code": plot(
            "Learned code",
            "The same points in the learned code",
            _clouds(result, "codes"),
            codes[0],
            codes[1],
            HEIGHT,
            dragmode="lasso",
        ),
    }


def graph(config: SupportsConfig, result: Supports, height: int = 200) -> Figure:
    targets = [] if config.intervention == "none" else [config.target - 1]
    incoming = result.adjacency & np.isin(np.arange(config.latent_dim), targets)
    fate = "weakened" if config.intervention == "imperfect" and config.strength < 1 else "cut"
    traces = [
        arrows(result.adjacency & ~incoming, "", Role(TRUTH.colour)),
        arrows(incoming, fate, Role(INTERVENTIONAL.colour, "dot")),
    ]
    labels = names("z", config.latent_dim)
    alt = (
        f"The true graph: {describe(result.adjacency, labels)}. {fate.capitalize()}: "
        f"{describe(incoming, labels)}"
    )
    return dag("True graph", labels, traces, alt, intervened=targets, height=height)


def shape_reading(config: SupportsConfig, result: Supports) -> Reading:
    before, after = result.gap_before.distance, result.gap.distance
    target = subscript("z", config.target - 1)
    if config.intervention == "do":
        found = result.alignment.matched[config.target - 1]
        return Reading(
            "good" if found >= 0.99 else "bad",
            f"**The intervention flattens the support: {target} no longer varies.** The learner "
            f"takes the flat direction as a code, which correlates {found:.3f} with {target}.",
        )
    if config.intervention == "none":
        if after <= CLOSED:
            return Reading(
                "good",
                f"**The cloud fills its box: the gap is {after:.2f}.** These two supports are "
                "independent, whatever the density inside.",
            )
        return Reading(
            "bad",
            f"**The cloud leaves part of its box empty: the gap is {after:.2f}.** These supports "
            "depend on each other, so the smallest box need not be the latents'. This time it "
            f"gives MCC {result.alignment.mcc:.1f}.",
        )
    change = f"the gap goes from {before:.2f} to {after:.2f}"
    if after <= CLOSED:
        freed = (
            f"The intervention has freed the range of {target}."
            if before > CLOSED
            else "These two supports were independent already."
        )
        return Reading("good", f"**The cloud fills its box: {change}.** {freed}")
    other = sum(config.pair) - (config.target - 1)
    if other not in non_descendants(result.adjacency, config.target - 1):
        why = f"An intervention frees {target} from its parents, not from its descendants."
    else:
        why = "Too few rows reach the corners; raise the strength or the number of rows."
    return Reading("bad", f"**The box stays partly empty: {change}.** {why}")


def blocks(config: SupportsConfig, result: Supports) -> dict[str, Figure]:
    rows, columns = names("ẑ", config.latent_dim), names("z", config.latent_dim)

    def table(
        title: str, values: Array, role: Role = LEARNED, marked: Array | None = None
    ) -> Figure:
        return matrix(
            title,
            values,
            rows,
            columns,
            "True latent",
            "Code",
            role=role,
            marked=marked,
            height=340,
        )

    if result.blocks is None:
        matched = np.arange(config.latent_dim)[:, None] == result.alignment.matches
        return {
            "found": table(
                "|Correlation|, matches framed", result.alignment.correlation, marked=matched
            )
        }
    allowed = result.blocks.predicted
    predicted = table("Theorem: framed entries are 0", allowed * 0.5, TRUTH, ~allowed)
    predicted.data[0] |= {"text": np.where(allowed, "any", "0").tolist(), "texttemplate": "%{text}"}
    return {
        "found": table("Learned A, as shares of a row", result.blocks.shares, marked=~allowed),
        "predicted": predicted,
    }


def identified_reading(config: SupportsConfig, result: Supports) -> Reading:
    dim, alignment, target = config.latent_dim, result.alignment, subscript("z", config.target - 1)
    if not result.converged:
        return Reading(
            "bad",
            "**The autoencoder has not converged**, so its code need not be affine. Try a new "
            "world or a lower degree.",
        )
    if config.intervention == "do":
        found = alignment.matched[config.target - 1]
        return Reading(
            "good" if found >= 0.99 else "bad",
            f"**Code ẑ₁ correlates {found:.3f} with {target}.** One do-intervention identifies "
            "its target, and promises nothing for the other codes.",
        )
    if config.intervention == "none":
        head = (
            f"**{alignment.recovered} of {dim} latents recovered from the supports alone** (MCC "
            f"{alignment.mcc:.1f})."
        )
        if flaw := SCM_TYPES[config.scm].support_flaw:
            luck = " That it worked is luck." if alignment.recovered == dim else ""
            return Reading(
                "bad", f"{head} The method needs independent supports, but here {flaw}.{luck}"
            )
        if alignment.recovered < dim:
            return Reading("bad", f"{head} Too few rows reach the corners of the true box.")
        return Reading(
            "good", f"{head} The smallest box around the cloud has the latents as its sides."
        )
    if result.blocks is None:
        return Reading(
            "bad",
            "**Nothing is identified beyond an affine mix.** Every other latent descends from "
            f"{target}, so the intervention frees it from none.",
        )
    partners, overlap = result.blocks.partners, result.blocks.overlap
    head = (
        f"Code ẑ₁ and its {partners} independent {'partner' if partners == 1 else 'partners'} "
        f"overlap by {overlap:.3f}"
    )
    if overlap > SEPARATE:
        why = "Too few rows reach the corners, or the search stuck in a local minimum."
        if config.scm == "additive":
            why = (
                "With additive noise, the noises have independent supports too: a counterexample "
                "to the theorem as it is stated."
            )
        return Reading("bad", f"**{head}, so the blocks are not separate.** {why}")
    own = int(result.blocks.shares[0].argmax())
    alone = (
        f" With d − 1 partners it is a single latent: {subscript('z', own)}, at correlation "
        f"{alignment.correlation[0, own]:.3f}."
        if partners == dim - 1
        else ""
    )
    luck = (
        " With additive noise that is luck: other answers fill the corners just as well."
        if config.scm == "additive" and dim > 2
        else ""
    )
    return Reading("good", f"**{head}: they use separate latents.**{alone}{luck}")


def unmixing_data(config: SupportsConfig, unmixing: Unmixing) -> dict[str, Any]:
    tables = {
        name: None if value is None else np.round(value, 3).tolist()
        for name, value in vars(unmixing).items()
    }
    colours = {
        "observed": OBSERVATIONAL.colour,
        "intervened": INTERVENTIONAL.colour,
        "axis": LEARNED.colour,
        "truth": TRUTH.colour,
    }
    return tables | {
        "colours": colours,
        "latents": [subscript("z", latent) for latent in config.pair],
    }


def unmixing_reading(config: SupportsConfig, unmixing: Unmixing) -> Reading:
    if unmixing.spreads is not None:
        return Reading(
            "neutral",
            "**Turn axis 1 until the intervened points stand on one vertical line.** Their "
            f"spread can fall from {unmixing.spreads[0]:.2f} to {unmixing.spreads.min():.2f}. "
            "Nothing pins axis 2.",
        )
    ends = unmixing.correlations[np.round(unmixing.path[-1]).astype(int) % 180]
    worst = max(min(ends[0, 0], ends[1, 1]), min(ends[0, 1], ends[1, 0]))
    outcome = (
        "has the latents as its sides"
        if worst >= 0.99
        else (
            f"misses the latents (correlation {worst:.2f}), because these two supports are not "
            "independent"
        )
    )
    cloud = "observed" if config.intervention == "none" else "intervened"
    return Reading(
        "neutral",
        f"**Turn both axes until the {cloud} cloud fills its box.** Here the smallest box "
        f"{outcome}.",
    )
