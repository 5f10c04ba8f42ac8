import pytest

from crl_ui.page_list import PAGES
from crl_ui.state.url import to_query
from crl_ui.teaching import content

PRESETS = [preset for page in PAGES for preset in content.presets(page)]


@pytest.mark.parametrize("preset", PRESETS, ids=lambda preset: f"{preset.page}: {preset.title}")
@pytest.mark.slow
def test_the_page_bears_out_the_preset(visit, preset):
    """The page checks each claim against its result, and shows an error in place of false text."""
    page = visit(preset.page, **to_query(preset.config))
    assert preset.claims
    assert [error.value for error in page.app.error] == []
    assert page.app.selectbox(key="preset").value == preset.title
    assert page.charts
    if preset.title.startswith("Breaks"):
        assert page.app.warning
        assert not page.app.success


def test_choosing_a_preset_sets_the_controls(visit):
    page = visit("adaptation")
    page.app.selectbox(key="preset").set_value("Breaks: intervening on the effect")
    assert page.run().app.selectbox(key="adaptation-intervene").value == "effect"
    assert "farther to go" in page.text
