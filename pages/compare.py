from functools import partial

import streamlit as st

from crl_ui.comparing import side_by_side, sweep_controls, sweep_view, tabs
from crl_ui.comparing.examples import DEFAULT, EXAMPLES
from crl_ui.comparing.sweep_request import SweepRequest
from crl_ui.export import snippet
from crl_ui.layout.frame import PageFrame
from crl_ui.state.navigation import may_complete_the_url, remember_query
from crl_ui.teaching import lessons

place = lessons.entered("compare")
page = PageFrame()
tab = tabs.current()
question, notes = tabs.question()
example = next((title for title, each in EXAMPLES.items() if each.question == question), None)
if tab == tabs.SWEEP:
    code = question.snippet()
else:
    configs, pair_notes = side_by_side.current()
    code, example, notes = snippet(*configs), None, notes + pair_notes
query = tabs.query_of(tab)
if may_complete_the_url():
    sweep_controls.write_url(query)
remember_query("compare", query)

with st.container(key="notes"):
    for note in notes:
        st.warning(note)
code_place = page.heading(
    "One run is an anecdote, so compare many",
    "Pick an experiment and what to vary. Each value is run with several seeds, and the chart "
    "shows their mean.",
    query | (place.frame if place else {}),
    code,
    examples=(
        list(EXAMPLES),
        example,
        lambda title: sweep_controls.ask(EXAMPLES.get(title, DEFAULT).question),
    ),
)

if tab == tabs.SWEEP:
    card, body = page.card_and_body()
    with card:
        number_place = sweep_controls.draw(question)
    with body:
        if place:
            own = SweepRequest.from_query(place.step.query)[0]
            with st.container(key="example"):
                lessons.guide(
                    place, page.prose, partial(sweep_view.overall, own), moved=own != question
                )
            example = None
        tabs.draw()
        explain = EXAMPLES[example].explain if example else None
        sweep_view.draw(page, question, number_place, code_place, explain)
else:
    tabs.draw()
    side_by_side.draw(page, configs)
