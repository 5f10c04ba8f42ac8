"""The verdict of /pipeline, and the assumptions of both its stages."""

import numpy as np

from crl_core.evaluation.findings import Assumption, Findings, Outcome, Theorems, first_unmet
from crl_core.evaluation.wording import advice
from crl_core.experiments import assumptions
from crl_core.experiments.graph.findings import Diagnosis
lazy from crl_core.experiments.pipeline.result import PipelineResult

EXACT = Outcome(
    "good",
    "exact",
    "**The learner recovered every latent, and the true graph among them.** It saw only the "
    "observed columns. {to_try}",
)
LUCKY = Outcome(
    "neutral",
    "exact",
    "**The learned graph matches the true graph, but by luck.** The codes were not aligned, yet "
    "each happens to match a latent.",
)
WRONG = Outcome(
    "bad",
    "wrong",
    "**Every latent is recovered, but the graph has {mistakes}.** {why} {to_try}",
)
MIXED = Outcome("bad", "mixed", "**{shortfall}, and the graph is wrong.** {why}")
MIXED_BUT_SAME_SHAPE = Outcome(
    "bad", "mixed", "**{shortfall}, so the graph has the true shape only by chance.** {why}"
)
NOT_CONVERGED = Outcome(
    "bad",
    "not_converged",
    "**The autoencoder failed to reconstruct the observations.** Its codes cannot be trusted, and "
    "neither can a graph among them. {to_try}",
)
TRY_WITHOUT_ALIGNMENT = (
    "Switch off “Unmix (align) the latents” to see why the latents must come first."
)
NOT_ALIGNED = (
    "Without unmixing, a code is a mixture of latents, so the arrows join the wrong variables. "
    "Switch on “Unmix (align) the latents”."
)


def find(result: PipelineResult) -> Findings:
    dim, recovered = len(result.names), result.alignment.recovered
    count = f"Only {recovered} of the {dim} latents {'is' if recovered == 1 else 'are'}"
    shortfall = f"{count if recovered else 'No latent is'} recovered"
    variables = Assumption(
        "The graph is learned on the true causal variables", recovered == dim, f"{shortfall}."
    )
    first_stage, changed = _first_stage(result), 1.0  # a random episode changes one latent
    if result.config.interventions == "perfect":
        changed = float(np.mean([len(each.targets) for each in result.changes]))
    diagnosis = Diagnosis(result, changed)

    if result.default_learners and not result.converged:
        outcome = NOT_CONVERGED
        values = {"to_try": advice(result.config, "rows", lowered=("degree",))}
    elif not variables.held:
        outcome = MIXED if result.mistakes else MIXED_BUT_SAME_SHAPE
        values = {"shortfall": shortfall, "why": _why_mixed(result, first_unmet(first_stage))}
    elif result.mistakes:
        outcome = WRONG
        values = {
            "mistakes": result.mistakes_in_words,
            "why": diagnosis.why_wrong,
            "to_try": advice(result.config, "episodes", "episode_rows", "rows"),
        }
    else:
        outcome = LUCKY if _unaligned(result) else EXACT
        values = {"to_try": TRY_WITHOUT_ALIGNMENT if result.default_learners else ""}
    theorems = {"graph": [variables, *diagnosis.assumptions], **first_stage}
    return Findings(outcome, values, theorems, result.alignment.claims(result.names))


def _first_stage(result: PipelineResult) -> Theorems:
    """What the theorems assume in order to recover the latents."""
    dim, changes = len(result.names), result.changes
    if result.config.interventions == "perfect":
        aligning = assumptions.perfect_interventions(changes, result.traits.linear, dim)
    else:
        each_latent = assumptions.one_do_for_each_latent(changes, dim)
        aligning = [*assumptions.do_interventions(changes), each_latent]
    affine = assumptions.affine_by_design(result.converged, result.traits.fill_flaw)
    return {result.config.interventions: aligning, "affine": affine}


def _unaligned(result: PipelineResult) -> bool:
    return result.default_learners and not result.config.align


def _why_mixed(result: PipelineResult, unmet: str) -> str:
    if _unaligned(result):
        return NOT_ALIGNED
    to_try = advice(result.config, "rows") if result.default_learners else ""
    return unmet or f"Some codes do not match any single latent.{to_try}"
