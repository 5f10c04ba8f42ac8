import streamlit as st

from crl_core import IdentifyConfig
from crl_ui.layout.experiment_page import ExperimentPage

page = ExperimentPage(
    IdentifyConfig,
    title="One intervention pins down one hidden cause",
    lead=(
        "An autoencoder finds the latents of an SCM only up to an affine mix, and each "
        "intervention unmixes one of them; MCC scores the result."
    ),
    controls=(
        "latent_dim",
        "degree",
        "scm",
        "align",
        "interventions",
        "soft",
        *{"watch": ["method"], "bend": ["learned_degree"]}.get(st.query_params.get("view", ""), []),
    ),
    elsewhere=("bend", "turn", "stretch"),
)
page.show_result()
