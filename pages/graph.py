import streamlit as st

from crl_core import GraphConfig
from crl_ui.layout.experiment_page import ExperimentPage
from crl_ui.state.navigation import config_from_url, link
from crl_ui.state.url import to_query

HEADINGS = {
    "learn": (
        "Interventions reveal what causes what",
        "An intervention is an experiment that changes one variable: its effects move too, "
        "but its causes do not. The learner finds the arrows from many episodes, each the "
        "data from one such experiment.",
    ),
    "estimator": (
        "More sampled graphs give a better gradient",
        "Bengio et al. learn the probability of each arrow by gradient descent. They estimate the "
        "gradient from K graphs, which are sampled with those probabilities.",
    ),
}

title, lead = HEADINGS[config_from_url(GraphConfig, st.query_params.to_dict())[0].view]
page = ExperimentPage(
    GraphConfig,
    title=title,
    lead=lead,
    controls=("variables", "graph", "edges", "episodes", "hidden", "method"),
)
with page.body:
    result = page.fetch_and_show_verdict()
    page.show_contents(result)
    if (theory := page.show_theory(result)) and page.config.view == "learn":
        with theory:
            link(
                "graph",
                "**The K-sample estimator:** how Bengio et al. estimate this gradient",
                to_query(page.config.changed(view="estimator")),
            )
