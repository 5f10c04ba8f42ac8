"""Charts and readings for /pipeline."""

import numpy as np

from crl_core.data.arrays import Array
from crl_core.experiments.pipeline import Pipeline, PipelineConfig
from crl_ui.charts import (
    ANTICAUSAL,
    CAUSAL,
    OBSERVATIONAL,
    Figure,
    Reading,
    axis,
    cloud,
    line,
    matrix,
    names,
    plot,
)
from crl_ui.figures.dag import learned_graph, true_graph


def stages(config: PipelineConfig, result: Pipeline) -> dict[str, Figure]:
    dim, alignment = config.latent_dim, result.alignment
    latents, codes, height = names("z", dim), names("ẑ", dim), 240 if dim == 2 else 380
    points = [cloud(result.observations, "", OBSERVATIONAL, size=4)]
    correlation = alignment.correlation[alignment.matches]
    return {
        "observations": plot(
            "1. Observations",
            "Two of the observed columns",
            points,
            axis("Column x₁"),
            axis("Column x₂"),
            height,
        ),
        "codes": matrix(
            "2. Codes: |correlation|",
            correlation,
            codes,
            latents,
            "True latent",
            "Code",
            marked=np.eye(dim),
            height=height,
        ),
        "learned_graph": learned_graph(result.learned, result.truth, codes, height).titled(
            "3. Learned graph"
        ),
        "true_graph": true_graph(result.truth, latents, height=height - 30),
    }


def race(regrets: Array) -> Figure:
    examples = np.arange(1, len(regrets) + 1)
    traces = [
        line(examples, regrets[:, 0], "ẑ₁→ẑ₂ (A→B)", CAUSAL),
        line(examples, regrets[:, 1], "ẑ₂→ẑ₁ (B→A)", ANTICAUSAL),
    ]
    alt = "Regret per example of both directions, on the learned codes"
    return plot(
        "The race on the learned codes; lower is better",
        alt,
        traces,
        axis("Examples seen in an episode"),
        axis("Regret per example (nats)"),
        280,
    )


def reading(config: PipelineConfig, result: Pipeline) -> Reading:
    numbers = result.numbers()
    score = f"MCC {numbers['mcc']:.1f}, SHD {numbers['shd']}"
    if not result.converged:
        return Reading(
            "bad",
            f"**The autoencoder has not converged ({score}).** Try a new world or a lower degree.",
        )
    if not config.align:
        if numbers["exact"]:
            return Reading(
                "bad",
                f"**The graph has the right shape, but its nodes are unaligned codes ({score}).** "
                "With mixed codes, a match is luck.",
            )
        return Reading(
            "bad",
            f"**The graph is wrong ({score}).** Each code mixes the latents, so one change "
            "disturbs them all, and no sparse graph explains it.",
        )
    if numbers["exact"]:
        return Reading(
            "good", f"**The graph is exact ({score})**, learned from the observations alone."
        )
    return Reading(
        "bad",
        f"**The graph is wrong ({score}).** There is too little evidence to find and orient every "
        "edge. Add episodes or rows.",
    )
