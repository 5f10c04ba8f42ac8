import streamlit as st

from crl_core import ImagesConfig
from crl_core.experiments.images import ImagesResult
from crl_core.plots import images as figures
from crl_ui import shipped_results
from crl_ui.layout.checks import draw_claims
from crl_ui.layout.experiment_page import ExperimentPage
from crl_ui.state.controls import control

BOUND = ("epsilon", "delta", "curvature", "density")

page = ExperimentPage(
    ImagesConfig,
    title="Interventions find hidden causes in images too",
    lead=(
        "The four hidden causes, or latents, are how far across and up each of two balls is. "
        "The learner sees only images. Each intervention is an experiment that holds one "
        "latent at a fixed value, its do-value."
    ),
    controls=("do_values", "moved", "mechanism", "smoothing"),
    elsewhere=BOUND,
)
config = page.config

with page.body:
    result = page.fetch_and_show_verdict()
    if config.view == "count":  # its chart needs the shipped results, which the library lacks
        assert isinstance(result, ImagesResult)
        ours, theirs = (
            shipped_results.rows(table, "images", config.mechanism)
            for table in (shipped_results.measured(), shipped_results.published())
        )
        page.show(by_count=figures.by_count(result, ours, theirs))
        st.caption(
            "MCC is the mean correlation of the encoder's outputs with the true latents, from 0 "
            "to 100. Each line is the average of five runs."
        )
        if fold := page.details():
            with fold:
                known = "knows them too" if config.told else "does not know them"
                page.prose.say(f"The paper's ResNet-18 knows the do-values. This run {known}.")
                page.show(None, **figures.codes(result))
                if claims := result.claims:
                    draw_claims(claims)
    else:
        page.show_contents(result)
    if theory := page.show_theory(result):
        theory.caption(
            "In the equations below, (x1, y1) is the pink ball's position and (x2, y2) is the teal "
            "ball's. These four settings change only the theorem's bound."
        )
        for column, name in zip(theory.columns(len(BOUND)), BOUND, strict=True):
            with column:
                control(config, name)
