from functools import partial

import streamlit as st

from crl_ui.comparing import side_by_side, sweep_controls, sweep_view, tabs
from crl_ui.comparing.examples import DEFAULT, EXAMPLES
from crl_ui.comparing.sweep_request import SweepRequest
from crl_ui.export import snippet
from crl_ui.layout.frame import PageFrame
from crl_ui.state.navigation import may_complete_the_url, remember_query
from crl_ui.teaching import lessons

progress = lessons.entered("compare")
page = PageFrame()
tab = tabs.current()
request, notes = tabs.request()
example = next((title for title, each in EXAMPLES.items() if each.request == request), None)
if tab == tabs.SWEEP:
    code = request.snippet()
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
code_slot = page.heading(
    "One run is an anecdote, so compare many",
    "Pick an experiment and what to vary. "
    "Each value is run with several seeds, and the chart shows their mean.",
    query | (progress.frame if progress else {}),
    code,
    examples=(
        list(EXAMPLES),
        example,
        lambda title: sweep_controls.go_to_sweep(EXAMPLES.get(title, DEFAULT).request),
    ),
)

if tab == tabs.SWEEP:
    card, body = page.card_and_body()
    with card:
        number_slot = sweep_controls.draw(request)
    with body:
        if progress:
            own = SweepRequest.from_query(progress.step.query)[0]
            with st.container(key="example"):
                lessons.guide(
                    progress, page.prose, partial(sweep_view.overall, own), moved=own != request
                )
            example = None
        tabs.draw()
        explain = EXAMPLES[example].explain if example else None
        sweep_view.draw(page, request, number_slot, code_slot, explain)
else:
    tabs.draw()
    side_by_side.draw(page, configs)
