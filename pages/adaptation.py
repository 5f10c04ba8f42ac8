import streamlit as st

from crl_core import AdaptationConfig
from crl_core.experiments.adaptation.belief import Belief
from crl_core.experiments.adaptation.fit import Fit
from crl_core.experiments.adaptation.gradients import Gradients
from crl_core.experiments.adaptation.race import Race
from crl_core.plots import adaptation as figures
from crl_core.plots import race
from crl_ui.layout.page import Page
from crl_ui.state.navigation import presenting

page = Page(
    AdaptationConfig,
    title="When the cause changes, the causal model adapts faster",
    lead=(
        "A causes B. A causal and an anticausal model fit equally well until an intervention, "
        "and then race for the higher log-likelihood and the lower regret."
    ),
    controls=("intervene", "pair", "categories", "batch_size"),
)

with page.body:
    result = page.result()
    match result:
        case Race():
            cited = presenting() and page.cites("distance_causal", "distance_anticausal")
            beside = {"distances": race.workload(result)["distances"]} if cited else {}
            page.show([2, 1], race=race.curves(result), **beside)
            if page.config.episodes > 1:
                st.caption(
                    "Lines are medians over episodes. Bands run from the 10th to the 90th "
                    "percentile."
                )
            page.details()
            page.show(tables=race.tables(result))
            st.caption(
                "A→B owns the upper two tables, and B→A the lower two. Crosses mark the new truth."
            )
            page.show(**race.workload(result))
            page.prose.say(result.workload)
        case Fit():
            page.show([2, 1, 1], **figures.fit(result))
        case Gradients():
            page.show([7, 5], **figures.gradients(result))
        case Belief():
            page.show(**figures.belief(result))
            if page.config.worlds > 1:
                st.caption(
                    "The line is the median over seeds. The band runs from the 10th to the 90th "
                    "percentile."
                )
    page.details()

    page.equations(result)
    page.theory(
        r"""
**No difference without a change.** Fitted by relative frequencies, both factorisations give
$\frac{n_a}{n}\frac{n_{ab}}{n_a} = \frac{n_{ab}}{n} = \frac{n_b}{n}\frac{n_{ab}}{n_b}$.

**Zero gradient.** A module with the right parents, well trained, whose mechanism did not change,
has an expected gradient of zero. A new $P(A)$ leaves $P(B \mid A)$ alone, but changes both $P(B)$
and $P(A \mid B)$.

**Distance, not counting.** What slows SGD down is how far the logits must travel. After a change
to the cause, the anticausal model's squared distance is at least $N$ times the causal one's. After
a change to the effect, it is usually the smaller of the two (Le Priol et al. 2021).

**Belief.** With $L$ the likelihood that a model earns while it adapts, the regret of an episode is
$R = -\log\left[\sigma(\gamma) L_{A \to B} + (1 - \sigma(\gamma)) L_{B \to A}\right]$, and $\gamma$
descends it. For the continuous pair, the modules are histograms over ten bins of each variable.
"""
    )
