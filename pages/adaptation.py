import streamlit as st

from crl_core import AdaptationConfig
from crl_ui.layout.experiment_page import ExperimentPage
from crl_ui.state.navigation import opened

asked, usual = opened(AdaptationConfig, st.query_params.to_dict())[0], AdaptationConfig()
has_own_change = asked.drawn or (asked.cause, asked.mechanism) != (usual.cause, usual.mechanism)
page = ExperimentPage(
    AdaptationConfig,
    title="When the cause changes, the causal model adapts faster",
    lead=(
        "A causes B. A causal and an anticausal model fit equally well until an intervention, "
        "and then race for the higher log-likelihood and the lower regret."
    ),
    controls=(
        "intervene",
        "update",
        "pair",
        "categories",
        "tables",
        *(["drawn"] if has_own_change else []),
    ),
    elsewhere=("cause", "mechanism"),
)

with page.body:
    result = page.result()
    if has_own_change and page.config.view == "race":
        st.caption(
            "This race runs the change that you made under “Change it yourself”."
            if asked.drawn
            else "This race runs random tables. To run the change that you made, turn on "
            "“Race my own change”."
        )
    cites_distances = page.cites("distance_causal", "distance_anticausal")
    page.show_contents(result, first=["race", "distances"] if cites_distances else [])
    page.show_theory(result)
