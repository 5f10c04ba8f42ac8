import streamlit as st

from crl_core import SupportsConfig
from crl_ui.layout.experiment_page import ExperimentPage

# The title and the lead of each view.
HEADINGS = {
    "shape": (
        "An intervention changes the shape of the data",
        "Hold one hidden cause still, and the cloud of data goes flat in one direction. That "
        "direction tells the learner where to find this cause, which is called a latent.",
    ),
    "unmix": (
        "The shape of the data shows how to unmix it",
        "An encoder's output, called the code, is a mixture of the hidden causes. Turn its axes "
        "until each one measures a single hidden cause, or latent.",
    ),
    "blocks": (
        "One intervention recovers part of the truth",
        "The learner should find the hidden causes, called latents. Here its encoder's outputs, "
        "called codes, are compared with them.",
    ),
    "draw": (
        "Some shapes reveal their hidden causes",
        "Paint the values that two hidden causes, or latents, can take together. The learner "
        "guesses that they are the sides of the smallest box around your shape.",
    ),
}

title, lead = HEADINGS.get(st.query_params.get("view", ""), HEADINGS["shape"])
page = ExperimentPage(
    SupportsConfig,
    title=title,
    lead=lead,
    controls=("intervention", "shown", "target", "value", "strength", "scm", "latent_dim"),
    elsewhere=("drawing", "cut", "cut_at"),
)
page.show_result()
