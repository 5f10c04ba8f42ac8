import streamlit as st

from crl_core import PipelineConfig
from crl_core.evaluation.graph_recovery import WHAT_CONFIRMED_ASSUMES
from crl_core.experiments.pipeline import PipelineResult
from crl_core.plots import pipeline as figures
from crl_ui.layout.experiment_page import ExperimentPage

page = ExperimentPage(
    PipelineConfig,
    title="From raw observations to a causal graph",
    lead=(
        "First interventions recover the latents, scored by MCC. Then the regret after "
        "changes finds the arrows between them, scored by SHD."
    ),
    controls=("align", "interventions", "latent_dim", "degree", "graph"),
)

with page.body:
    result = page.result()
    assert isinstance(result, PipelineResult)
    page.show([4, 5, 4, 4], **figures.stages(result))
    if result.race is not None:
        page.show(race=figures.race(result.race))
    page.details()
    st.caption(
        "The learners see only observations. The truth is used afterwards, to number each code "
        "after the latent that it matches. With two latents, the race between the directions "
        f"appears too. {WHAT_CONFIRMED_ASSUMES}"
    )

    page.checks(result)
    page.theory(result)
    page.equations(result)
