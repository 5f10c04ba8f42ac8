import streamlit as st

from crl_core import AdaptationConfig, IdentifyConfig
from crl_core.experiments.adaptation.race import Race
from crl_core.experiments.identify.result import Identification
from crl_core.experiments.result import summary
from crl_core.plots import identify, race
from crl_ui.catalogue import PAGES, groups
from crl_ui.export import snippet
from crl_ui.layout.canvas import Canvas
from crl_ui.layout.waiting import fetch
from crl_ui.state.navigation import link
from crl_ui.teaching import content
from crl_ui.teaching.lessons import step_link
from crl_ui.teaching.prose import report

page = Canvas()
# With two latents the code often comes out nearly aligned by chance; in this world it is turned.
two_latents, pair = IdentifyConfig(latent_dim=2, seed=5), AdaptationConfig()
page.heading(
    "Find the hidden causes behind data",
    "CRL Lab lets you play with causal representation learning: recovering latents, and the "
    "arrows between them, from raw observations. Move a control and the experiment runs again, "
    "also where the theory fails.",
    {},
    snippet(two_latents, pair),
)

with st.container(horizontal=True, vertical_alignment="center", key="start"):
    st.markdown("**Start with a lesson:**", width="content")
    for name in content.lesson_names():
        try:
            lesson = content.lesson(name)
            step_link(name, 1, f"{lesson.title} ({lesson.summary})")
        except content.ContentError as error:
            report(error)

geometry, speed = st.columns(2, border=True)
with geometry:
    st.subheader("Interventions reveal the latents", anchor=False)
    found = fetch(two_latents)
    assert isinstance(found, Identification)
    story = identify.story(found)
    page.show(
        mixed=story["autoencoder"].styled(height=290, showlegend=False).titled("Mixed"),
        unmixed=story["aligned"]
        .styled(height=290, showlegend=False)
        .titled("Unmixed by interventions"),
    )
    page.prose.say(
        "Each do-intervention draws an orange line through the support. Straightening the lines "
        f"lifts MCC from {found.before.mcc:.0f} to {found.after.mcc:.0f}."
    )
    link("identify", "**Recover latents yourself**")
    st.caption(
        "Ahuja, Mahajan, Wang and Bengio, [Interventional Causal Representation "
        "Learning](https://arxiv.org/abs/2209.11924), ICML 2023"
    )
with speed:
    st.subheader("The right direction adapts faster", anchor=False)
    raced = fetch(pair)
    assert isinstance(raced, Race)
    page.show(race=race.curves(raced, height=290))
    page.prose.say(
        "A causes B, and the cause changes. The model A→B then has the lower regret in "
        f"{raced.numbers()['causal_share']:.0f}% of episodes."
    )
    link("adaptation", "**Run the race yourself**")
    st.caption(
        "Bengio et al., [A Meta-Transfer Objective for Learning to Disentangle Causal "
        "Mechanisms](https://arxiv.org/abs/1901.10912), 2019"
    )

page.tables = lambda: (
    found.tables() | raced.tables() | {"summary": summary(found.numbers() | raced.numbers())}
)
page.details()
st.subheader("Or pick a question", anchor=False)
for column, (group, names) in zip(st.columns(len(groups())), groups().items(), strict=True):
    with column:
        st.caption(group)
        for name in names:
            link(name, f"**{PAGES[name].label}.** {PAGES[name].question}")
