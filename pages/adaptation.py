import streamlit as st

from crl_core import AdaptationConfig
from crl_core.experiments.adaptation.belief import BeliefResult
from crl_core.experiments.adaptation.equal_fit import EqualFitResult
from crl_core.experiments.adaptation.gradients import GradientsResult
from crl_core.experiments.adaptation.race import RaceResult
from crl_core.experiments.adaptation.shift import ShiftResult
from crl_core.plots import adaptation as figures
from crl_core.plots import draggable, race
from crl_ui.layout import components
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
    match result:
        case RaceResult():
            if has_own_change:
                st.caption(
                    "This race runs the change that you made under “Change it yourself”."
                    if asked.drawn
                    else "This race runs random tables. To run the change that you made, turn on "
                    "“Race my own change”."
                )
            cited = page.cites("distance_causal", "distance_anticausal")
            beside = (
                {"distances": race.workload(result, 400)["distances"]}
                if cited
                else {"regrets": race.regrets(result)}
            )
            page.show([2, 1], race=race.curves(result), **beside)
            page.details()
            st.caption(
                "Each episode is measured against its own optimum, and the lines are the medians. "
                "A dot above the diagonal is an episode that A→B wins."
            )
            page.show(tables=race.tables(result))
            st.caption("A→B owns the left two tables, and B→A the right two. Blank is right.")
            page.show(
                **{key: chart for key, chart in race.workload(result).items() if key not in beside}
            )
            page.prose.say(result.workload)
        case EqualFitResult():
            page.show([2, 1, 1], **figures.fit(result))
        case GradientsResult():
            *main, sampled = figures.gradients(result).items()
            page.show([3, 1], **dict(main))
            page.details()
            st.caption("Each gradient is per example that reaches its logit.")
            page.show(**dict([sampled]))
        case ShiftResult():
            components.sketch("bayes", draggable.bayes(result), page.config)
            page.details()
            st.caption(
                "The numbers are made up, and in percent. A line marks where a bar was, and orange "
                "that it has moved. The bars of A→B take a drag, or the arrow keys."
            )
        case BeliefResult():
            page.show(**figures.belief(result))
            if page.config.worlds > 1:
                st.caption(
                    "The line is the median over seeds. The band runs from the 10th to the 90th "
                    "percentile."
                )
    page.details()

    page.theory(result)
    page.equations(result)
