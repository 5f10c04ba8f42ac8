"""Charts for /pipeline."""

import numpy as np

from crl_core.data.arrays import Array
from crl_core.evaluation.latent_recovery import displayed
from crl_core.experiments.pipeline import PipelineResult
from crl_core.plots.dag import learned_graph, true_graph
from crl_core.plots.palette import ANTICAUSAL, CAUSAL, OBSERVATIONAL
from crl_core.plots.specs import Figure, axis, cloud, line, matrix, names, plot


def stages(result: PipelineResult) -> dict[str, Figure]:
    dim, alignment = len(result.names), result.alignment
    latents, codes, height = displayed(result.names), names("ẑ", dim), 240 if dim == 2 else 380
    points = [cloud(result.observations, "", OBSERVATIONAL, size=4)]
    correlation = alignment.shown[alignment.matches]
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
        "learned_graph": learned_graph(
            result.learned_graph, result.true_graph, codes, result.statuses, height
        ).titled("3. Learned graph"),
        "true_graph": true_graph(
            result.true_graph, latents, confounded=result.confounded, height=height - 30
        ),
    }


def outcome(result: PipelineResult) -> dict[str, Figure]:
    """The graphs first, since the run is scored by their difference."""
    every = stages(result)
    return {
        "true_graph": every["true_graph"],
        "learned_graph": every["learned_graph"].titled("Learned graph"),
        "codes": every["codes"].titled("Codes: |correlation|"),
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
