import pytest

import crl_core as crl
from crl_ui.page_list import PAGES
from crl_ui.state.url import to_query
from crl_ui.teaching import content

PRESETS = [preset for page in PAGES for preset in content.presets(page)]
STEPS = [step for name in content.lesson_names() for step in content.lesson(name).step]
# Two independent latents score 90 when the code is turned by 26°, which anyone can see.
PLAINLY_MIXED = 90


def is_about_alignment(example):
    """On /identify, the other examples are about the autoencoder: its decoder, or its training."""
    if example.page == "identify":
        config = example.config
        usual = config.decoder == "polynomial" and config.learned_degree == config.degree
        return usual and config.view == "recover" and config.method == "fast"
    return example.page in {"home", "supports", "pipeline"}


@pytest.mark.parametrize("preset", PRESETS, ids=lambda preset: f"{preset.page}: {preset.title}")
@pytest.mark.slow
def test_each_presets_claims_are_true(visit, preset):
    """The page checks each claim against its result, and shows an error in place of false text."""
    page = visit(preset.page, **to_query(preset.config))
    assert preset.claims
    assert [error.value for error in page.app.error] == []
    assert page.app.selectbox(key="preset").value == preset.title
    assert page.charts
    if preset.title.startswith("Breaks"):
        assert page.app.warning
        assert not page.app.success


@pytest.mark.parametrize(
    "example",
    [example for example in PRESETS + STEPS if is_about_alignment(example)],
    ids=lambda example: f"{example.page}: {example.title}",
)
@pytest.mark.slow
def test_an_example_about_alignment_starts_from_a_mixed_code(example):
    result = crl.run(example.config)
    if getattr(example.config, "view", "") == "unmix":
        # This view has axes of its own, and the student starts with the first one at 0°.
        start = result.tables()["unmixing"].set_index("degrees").loc[0]
        target = result.names[example.config.target - 1]
        assert 100 * start[f"correlation_{target}"] < PLAINLY_MIXED
    else:
        unaligned = result.model.whitened_code(result.data.baseline)
        assert crl.mcc(unaligned, result.truth.latents) < PLAINLY_MIXED


def test_choosing_a_preset_sets_the_controls(visit):
    page = visit("adaptation")
    page.app.selectbox(key="preset").set_value("Breaks: intervening on the effect")
    assert page.run().app.selectbox(key="adaptation-intervene").value == "effect"
    assert "farther to go" in page.text
