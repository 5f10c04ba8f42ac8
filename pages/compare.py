from functools import partial

import streamlit as st

from crl_ui.comparing import choices, pins, side_by_side, sweep_view
from crl_ui.comparing.examples import DEFAULT, EXAMPLES
from crl_ui.comparing.question import Question
from crl_ui.export import snippet
from crl_ui.layout.canvas import Canvas
from crl_ui.state.controls import view_tabs
from crl_ui.state.navigation import remember_query
from crl_ui.state.url import FRAME, LEFT, RIGHT, TAB
from crl_ui.teaching import lessons

VIEWS = {"sweep": "Vary a setting", pins.PINNED: "Two runs side by side"}

place = lessons.entered("compare")
page = Canvas()
given = {
    name: text for name, text in st.query_params.items() if name not in {*FRAME, TAB, LEFT, RIGHT}
}
question, notes = Question.from_query(given) if given else (DEFAULT.question, [])
view = pins.PINNED if st.query_params.get(TAB) == pins.PINNED else "sweep"
example = next((title for title, each in EXAMPLES.items() if each.question == question), None)
# The URL holds what both tabs show, so that opening one tab does not clear the other.
if view == "sweep":
    query = question.to_query() | pins.pair_in(st.query_params.to_dict())
    code = question.snippet()
else:
    configs, pair_notes = side_by_side.current()
    query = (question.to_query() if given else {}) | pins.as_query(*configs)
    code, example, notes = snippet(*configs), None, notes + pair_notes
choices.write_url(query)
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
        lambda title: choices.ask(EXAMPLES.get(title, DEFAULT).question),
    ),
)

tabs = partial(view_tabs, "compare", VIEWS, view, partial(st.query_params.__setitem__, TAB))
if view == "sweep":
    card, body = page.card_and_body()
    with card:
        number_place = choices.draw(question)
    with body:
        if place and place.page == "compare":
            own = Question.from_query(place.step.query)[0]
            with st.container(key="example"):
                lessons.guide(
                    place, page.prose, partial(sweep_view.overall, own), moved=own != question
                )
            example = None
        tabs()
        explain = EXAMPLES[example].explain if example else None
        sweep_view.draw(page, question, number_place, code_place, explain)
else:
    tabs()
    side_by_side.draw(page, configs)
