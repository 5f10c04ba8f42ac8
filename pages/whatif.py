import streamlit as st

from crl_core import WhatIfConfig
from crl_core.configs.whatif import BUDGET
from crl_core.experiments.whatif.base import label
from crl_core.experiments.whatif.result import AnswersResult
from crl_core.formatting import counted
from crl_ui.layout.experiment_page import ExperimentPage
from crl_ui.state.controls import edit
from crl_ui.state.navigation import config_from_url

HEADINGS = {
    "variables": (
        "Seeing is not the same as doing",
        "A regression says what to expect when you see a value. A causal model says what will "
        "happen if you set that value yourself, which is called an intervention.",
    ),
    "pictures": (
        "A causal model knows what else will change",
        "The learner sees only pictures of a room, whose lights are hidden causes, or latents. It "
        "describes each picture by one number for each latent, called a code.",
    ),
}


def offer_experiments(result: AnswersResult) -> None:
    config, best = result.config, result.suggested["variable"][:1].tolist()
    left = BUDGET - len(config.spent)
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall", key="budget"):
        if left and not config.revealed:
            st.markdown(f"**{counted(left, 'experiment')} left.** Randomise:", width="content")
            for name in result.names:
                st.button(
                    f"{label(name)} (suggested)" if name in best else label(name),
                    key=f"experiment_{name}",
                    type="primary" if name in best else "secondary",
                    on_click=edit,
                    args=(config, {"experiments": ",".join([*config.spent, name])}),
                )
        if not config.revealed:
            st.button(
                "Reveal the truth",
                key="show_truth",
                on_click=edit,
                args=(config, {"revealed": True}),
            )
        if config.spent or config.revealed:
            anew = {"experiments": "", "revealed": False}
            st.button("Start again", key="start_again", on_click=edit, args=(config, anew))
        if config.spent:
            st.caption(f"So far: {', '.join(map(label, config.spent))}.", width="content")
    if config.left_out:
        missing = " or ".join(map(label, config.left_out))
        st.caption(f"This world has no {missing}, so no experiment was spent on that.")


config = config_from_url(WhatIfConfig, st.query_params.to_dict())[0]
title, lead = HEADINGS[config.view]
page = ExperimentPage(
    WhatIfConfig,
    title=title,
    lead=lead,
    controls=("world", "cause", "effect", "adjust", "challenge", "intervene"),
    elsewhere=("value", "experiments", "revealed"),
    hides_world=config.withholds_truth,
)
with page.body:
    result = page.fetch_and_show_verdict()
    if isinstance(result, AnswersResult) and config.chooses_experiments:
        with st.container(gap="xsmall"):
            offer_experiments(result)
    page.show_contents(result)
    page.show_theory(result)
