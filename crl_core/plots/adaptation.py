"""Charts for the views of /adaptation that explain the race."""

import numpy as np

from crl_core.experiments.adaptation.base import MODULES
from crl_core.experiments.adaptation.belief import BeliefResult
from crl_core.experiments.adaptation.equal_fit import SAMPLE_SIZES, EqualFitResult
from crl_core.experiments.adaptation.gradients import GradientsResult
from crl_core.experiments.adaptation.shift import ShiftResult
from crl_core.plots.palette import (
    ANTICAUSAL,
    CAUSAL,
    DIRECTIONS,
    INTERVENTIONAL,
    LEARNED,
    OBSERVATIONAL,
    TRUTH,
    Role,
)
from crl_core.plots.race import by_direction, four_tables
from crl_core.plots.specs import Figure, axis, band, cloud, heat, line, log_axis, plot

LIKELIHOOD = "Log-likelihood (nats/row)"
MODULE_ROLES = (
    Role(CAUSAL.colour, "dash", "diamond"),
    CAUSAL,
    Role(ANTICAUSAL.colour, "dot", "triangle-up"),
    ANTICAUSAL,
)


def fit(result: EqualFitResult) -> dict[str, Figure]:
    traces = [
        line(SAMPLE_SIZES, values, *style, width=width)
        for values, style, width in zip(result.log_likelihood, DIRECTIONS, (7, 3), strict=True)
    ]
    traces.append(line(SAMPLE_SIZES[[0, -1]], [result.optimum] * 2, "true model", TRUTH, width=2))
    alt = "Both factorisations give the same training likelihood at every sample size"
    figures = {
        "fit": plot(
            "Fit to the training data",
            alt,
            traces,
            log_axis("Training examples"),
            axis(LIKELIHOOD),
            380,
        )
    }
    values = np.arange(1, result.joints.shape[1] + 1)
    for key, title, joint, (_, role) in zip(
        ("causal_joint", "anticausal_joint"),
        ("P(A) P(B|A)", "P(B) P(A|B)"),
        result.joints,
        DIRECTIONS,
        strict=True,
    ):
        trace = heat(joint, title, role, top=float(result.joints.max()), x=values, y=values)
        figures[key] = plot(
            title,
            f"The joint table {title}, from 1,000 examples",
            [trace],
            axis("B"),
            axis("A", showgrid=False),
            380,
        )
    return figures


def gradients(result: GradientsResult) -> dict[str, Figure]:
    *_, causal, anticausal = result.numbers().values()
    sampled = [
        line(SAMPLE_SIZES, values, module, role, markers=True, width=2)
        for values, module, role in zip(result.sampled, MODULES, MODULE_ROLES, strict=True)
    ]
    return {
        "exact_gradients": four_tables("Each logit's expected gradient", abs(result.first), "Size"),
        "moving": by_direction(
            "Logits that must move", (causal, anticausal), "With a gradient that is not zero", 400
        ),
        "sampled_gradients": plot(
            "Sampled gradients: noise averages away",
            "The sampled gradient's length against the number of examples",
            sampled,
            log_axis("Examples averaged"),
            log_axis("Gradient length", dtick=1),
            380,
        ),
    }


def belief(result: BeliefResult) -> dict[str, Figure]:
    episodes = np.arange(len(result.beliefs))
    traces = [
        *band(episodes, result.beliefs.T, "belief in A→B", LEARNED),
        line(episodes[[0, -1]], [0.5, 0.5], "undecided", TRUTH, width=2),
    ]
    alt = f"The belief in A→B over episodes, ending at {result.numbers()['belief']:.2f}"
    figures = {
        "belief": plot(
            "Belief, learned from the regret",
            alt,
            traces,
            axis("Episodes"),
            axis("σ(γ), the probability of A→B", range=[-0.02, 1.02]),
            400,
        )
    }
    if result.example:
        before, after = result.example
        low, high = np.quantile(np.vstack(result.example)[:, 1], [0.01, 0.99]).tolist()
        clouds = [cloud(before, "before", OBSERVATIONAL), cloud(after, "after", INTERVENTIONAL)]
        figures["shift"] = plot(
            "One world, before and after a change",
            "B against A, before and after one change",
            clouds,
            axis("A"),
            axis("B", range=[low - 3, high + 3]),
            400,
        )
    return figures


def shift(result: ShiftResult) -> dict[str, Figure]:
    """How far each table has moved, for a notebook. The page draws this in the browser."""
    return {
        "tables": four_tables(
            "What has moved", abs(result.after - result.before), "Change in probability", named=True
        )
    }
