import streamlit as st

from crl_core import IdentifyConfig
from crl_ui.layout.experiment_page import ExperimentPage

WORLD = ("latent_dim", "degree", "scm")
# Each view's title, lead and main controls.
VIEWS = {
    "recover": (
        "One intervention reveals one hidden cause",
        "An autoencoder mixes up the hidden causes, or latents, behind its data. An intervention "
        "changes just one latent, which lets the learner separate it from the others.",
        ("interventions", *WORLD, "align", "soft"),
    ),
    "watch": (
        "Training straightens, interventions unmix",
        "Follow a grid on the hidden causes, or latents, while an autoencoder trains. Then each "
        "intervention changes one latent, and the learner turns the grid to match.",
        ("interventions", *WORLD, "method"),
    ),
    "bend": (
        "An autoencoder can mix, but not bend",
        "Play the encoder: bend, turn or stretch the hidden causes, or latents. Can the decoder "
        "still reconstruct the observations from your output, the codes?",
        ("degree", "learned_degree"),
    ),
    "approximation": (
        "What if the decoder does not quite fit?",
        "Real observations are never an exact polynomial of their hidden causes, or latents. Then "
        "the encoder's outputs, the codes, can come out bent.",
        (*WORLD, "decoder"),
    ),
}
title, lead, controls = VIEWS.get(st.query_params.get("view", ""), VIEWS["recover"])

page = ExperimentPage(
    IdentifyConfig,
    title=title,
    lead=lead,
    controls=controls,
    elsewhere=("bend", "turn", "stretch"),
)
page.show_result()
