"""What /compare keeps while a visitor moves between its tabs and the other pages."""

from urllib.parse import parse_qsl

import pytest

from crl_core import IdentifyConfig
from crl_ui.state.memory import Memory

SWEEP = {"experiment": "identify", "degree": "1", "vary": "noise", "values": "0, 0.1", "seeds": "1"}


def follow(seen, words):
    """Opens the link with these words, as the browser would."""
    (link,) = (each.proto for each in seen.app.get("page_link") if words in each.proto.label)
    return go(seen, link.page, **dict(parse_qsl(link.query_string)))


def go(seen, page, **query):
    seen.app.switch_page(f"pages/{page}.py")
    seen.app.query_params.clear()
    seen.app.query_params.update(query)
    return seen.run()


def back_to_compare(seen):
    """As the link in the bar of pages does. AppTest runs a page without that bar."""
    (memory,) = (each for each in seen.app.session_state.values() if isinstance(each, Memory))
    return go(seen, "compare", **memory.queries.get("compare", {}))


def pin(seen, **query):
    go(seen, "identify", degree="1", **query).app.button(key="pin").click()
    return seen.run()


def open_tab(seen, name):
    seen.app.segmented_control(key="compare-view").set_value(name)
    return seen.run()


def shared(seen):
    return dict(parse_qsl(seen.app.code[0].value.partition("?")[2]))


def test_a_pin_survives_leaving_its_page(visit):
    seen = pin(visit("identify"), seed="3")
    go(seen, "adaptation")
    assert "This run is kept" in go(seen, "identify", degree="1", seed="3").text


@pytest.mark.slow
def test_new_pins_replace_the_pair_that_was_last_shown(visit):
    seen = pin(pin(visit("identify"), seed="3"), seed="4")
    assert "Seed: 3" in open_tab(back_to_compare(seen), "pinned").text
    back_to_compare(pin(pin(seen, seed="5"), seed="6"))
    assert "Left. Seed: 5" in seen.text
    assert "Right. Seed: 6" in seen.text
    assert "Right. Seed: 6" in visit("compare", **seen.app.query_params).text


@pytest.mark.slow
def test_each_tab_keeps_what_the_other_shows(visit):
    seen = open_tab(visit("compare", **SWEEP), "pinned")
    assert SWEEP.items() <= shared(seen).items()
    assert SWEEP.items() <= back_to_compare(go(seen, "results")).app.query_params.items()

    follow(go(pin(seen, seed="3"), "identify", degree="1", seed="4"), "Side by side")
    (chart,) = open_tab(seen, "sweep").charts.values()
    assert f"by {IdentifyConfig.settings()['noise'].label}" in chart["description"]
    back_to_compare(go(seen, "results"))
    assert "Left. Seed: 3" in open_tab(seen, "pinned").text
    assert "Right. Seed: 4" in seen.text
    assert "Seed: 3" in visit("compare", **shared(seen)).text


def test_share_keeps_the_lessons_step(visit):
    seen = visit("compare", **SWEEP, lesson="researcher", step="4", answers="---b")
    assert "Step 4 of" in seen.text
    again = visit("compare", **shared(seen))
    assert "Step 4 of" in again.text
    assert "You said: By 20 or more" in again.text
