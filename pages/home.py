import streamlit as st

from crl_core import AdaptationConfig
from crl_core.evaluation.result import summary
from crl_core.experiments import home_diagram
from crl_core.experiments.adaptation.race import RaceResult
from crl_core.experiments.identify.result import IdentifyResult
from crl_core.plots import draggable, race
from crl_ui.export import snippet
from crl_ui.layout import components
from crl_ui.layout.frame import PageFrame
from crl_ui.layout.waiting import fetch
from crl_ui.page_list import HOME, PAGES, groups
from crl_ui.state.navigation import link
from crl_ui.teaching import content, lessons
from crl_ui.teaching.prose import report

progress = lessons.entered(HOME)
page, pair = PageFrame(), AdaptationConfig()
page.heading(
    "Find the hidden causes behind data",
    "Knock out one gene, or let a robot push one block, "
    "and thousands of measurements move at once. "
    "That one hidden cause changed is the clue that can untangle them all.",
    progress.frame if progress else {},
    snippet(home_diagram.CONFIG, pair),
)

found = fetch(home_diagram.CONFIG)
assert isinstance(found, IdentifyResult)
if progress:
    with st.container(key="example"):
        lessons.guide(progress, page.prose, found.numbers, moved=False)
components.mount("idea", draggable.idea(found))
page.tables = found.tables
if not progress:
    page.prose.say(
        "Both codes were learned from the bars alone. "
        "Move one cause, and both numbers of the mixed code answer; of the unmixed code, only one. "
        f"MCC rises from {found.before.mcc:.0f} to {found.after.mcc:.0f}."
    )
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall", key="start"):
        st.markdown("**Start with a lesson:**", width="content")
        for name in content.lesson_names():
            try:
                first = lessons.resumed(name)
                lessons.step_link(first, f"{first.lesson.title} ({first.lesson.summary})")
            except content.ContentError as error:
                report(error)
page.end_first_screen()

chart, words = st.container(border=True).columns([3, 2], gap="large", vertical_alignment="center")
with chart:
    raced = fetch(pair)
    assert isinstance(raced, RaceResult)
    page.show(race=race.curves(raced, height=290))
with words:
    st.subheader("Then find the arrows", anchor=False)
    page.prose.say(
        "A causes B. Two models, A→B and B→A, fit equally well until the world changes. Their "
        "regret while they adapt tells them apart."
    )
    link("adaptation", "**Run the race yourself**")
    st.caption(
        "Ahuja, Mahajan, Wang and Bengio, "
        "[Interventional Causal Representation Learning](https://arxiv.org/abs/2209.11924), "
        "ICML 2023  \n"
        "Bengio et al., [A Meta-Transfer Objective for Learning to Disentangle Causal Mechanisms]"
        "(https://arxiv.org/abs/1901.10912), 2019"
    )
page.tables = lambda: (
    found.tables() | raced.tables() | {"summary": summary(found.numbers() | raced.numbers())}
)

st.subheader("Or pick a question", anchor=False)
for column, (group, names) in zip(st.columns(len(groups())), groups().items(), strict=True):
    with column:
        st.caption(group)
        for name in names:
            link(name, f"**{PAGES[name].label}.** {PAGES[name].question}")
