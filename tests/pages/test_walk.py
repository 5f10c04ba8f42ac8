"""A seeded random walk across the pages. After each action, the URL alone gives the same result."""

import random
from urllib.parse import parse_qsl

import pytest
from streamlit.runtime.state.common import TESTING_KEY

from crl_core.execution.cost import estimated_seconds
from crl_core.execution.page_limits import refusal
from crl_ui.comparing.sweep_request import SweepRequest
from crl_ui.layout import fetching
from crl_ui.page_list import HOME
from crl_ui.state import memory
from tests import walk

ACTIONS_PER_VISIT = 40
LONGEST_RUN, MOST_RUNS = 0.5, 50  # estimated seconds, and runs in a sweep


@pytest.fixture(autouse=True)
def no_long_jobs(monkeypatch):
    def refusal_of_a_run(config):
        return refusal(config) or (estimated_seconds(config) > LONGEST_RUN and "Too slow.")

    def refusal_of_a_sweep(question, usual=SweepRequest.refusal):
        longest = max(map(estimated_seconds, [question.base, *question.configs]))
        is_long = len(question.runs) > MOST_RUNS or longest > 0.1
        return usual(question) or (is_long and "Too slow.")

    monkeypatch.setattr(fetching, "refusal", refusal_of_a_run)
    monkeypatch.setattr(SweepRequest, "refusal", refusal_of_a_sweep)


class Walker:
    """Each action returns what it did, or nothing if the page does not offer it."""

    def __init__(self, tab, rng):
        self.tab, self.app, self.rng, self.history = tab, tab.app, rng, []

    @property
    def address(self):
        given = self.app.query_params.items()
        query = {name: text if isinstance(text, str) else text[-1] for name, text in given}
        return self.app.session_state[memory._KEY].page, query

    def act(self):
        if self.address not in self.history[-1:]:
            self.history.append(self.address)
        actions = [self.go_back, self.switch, self.follow_a_link, self.follow_a_link]
        actions += [self.press, self.choose, self.slide, self.type] * 2
        while not (done := self.rng.choice(actions)()):
            pass
        return done

    def open(self, page, query):
        self.app.switch_page(f"pages/{page}.py")
        self.app.query_params = dict(query)
        return "open", page, query

    def one_of(self, elements):
        usable = [each for each in elements if not each.proto.disabled]
        return self.rng.choice(usable) if usable else None

    def follow_a_link(self):
        own = self.one_of(self.app.get("page_link"))
        if own and self.rng.random() < 0.6:
            return self.open(own.proto.page or HOME, dict(parse_qsl(own.proto.query_string)))
        return self.open(*self.rng.choice(self.tab.bar_links))

    def go_back(self):
        return self.history[1:] and self.history.pop() and self.open(*self.history.pop())

    def press(self):
        button = self.one_of(self.app.button)
        return button and ("press", button.click().label)

    def switch(self):
        toggle = self.one_of(self.app.toggle)
        return toggle and ("switch", toggle.set_value(not toggle.value).label)

    def choose(self):
        """The editor's pills hold the same choice as clicks on its nodes."""
        menu = self.one_of([*self.app.selectbox, *self.app.button_group, *self.app.multiselect])
        if not menu or not menu.options:
            return None
        label = self.rng.choice(menu.options)
        self.app.session_state[TESTING_KEY][menu.id] = str  # a browser sends the label itself
        menu.set_value([label] if isinstance(menu.value, list) else label)
        return "choose", menu.label, label

    def slide(self):
        if not (slider := self.one_of(self.app.slider)):
            return None
        value = slider.value + self.rng.choice([-3, -1, 1, 2]) * slider.step
        slider.set_value(type(slider.value)(min(max(value, slider.min), slider.max)))
        return "slide", slider.label, slider.value

    def type(self):
        if box := self.one_of(self.app.text_area):
            texts = walk.WORLDS if box.label == "Equations" else walk.INTERVENTIONS
            return "type", box.set_value(self.rng.choice(texts)).value
        opener = self.one_of(each for each in self.app.button if each.label == "Edit world")
        return opener and ("press", opener.click().label)


def result_of(tab):
    app = tab.app
    parts = [each.proto for each in app.get("bidi_component")]
    charts = [part.bytes for part in parts if part.component_name == "chart"]
    return (
        [each.value for kind in (app.success, app.info, app.error) for each in kind],
        [each.proto.body for each in app.get("html") if 'class="metrics"' in each.proto.body],
        [chart for chart in charts if b"Choose variables" not in chart],
        [chart.proto.spec for chart in app.get("vega_lite_chart")],
    )


@pytest.mark.parametrize("seed", range(max(1, walk.length(80) // ACTIONS_PER_VISIT)))
@pytest.mark.slow
def test_no_sequence_raises_and_the_url_reproduces_the_result(visit, seed):
    rng = random.Random(seed)
    walker = Walker(visit(rng.choice(["identify", "supports", "graph", "pipeline", HOME])), rng)
    for _ in range(ACTIONS_PER_VISIT):
        print(walker.act())  # shown if the test fails
        walker.tab.run()
        page, query = walker.address
        # /data keeps its choices out of the URL, and a costly change waits for a click on Run.
        if page != "data" and not any(button.key == "run" for button in walker.app.button):
            assert result_of(walker.tab) == result_of(visit(page, **query)), (page, query)
