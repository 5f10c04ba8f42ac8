import re

import pytest

import crl_core as crl
from crl_core.learners.catalogue import name_of
from crl_core.learners.checks import Check
from crl_ui.layout import checks, safe_text

WORLD = crl.World("a = normal(); b = a + normal()", degree=2, observation_dim=12)


def drawn(monkeypatch, check_list):
    lines = []
    monkeypatch.setattr(safe_text, "lines", lines.extend)
    checks.draw_checks(check_list)
    return lines


@pytest.mark.parametrize("align", ["do", "perfect", "support", "block", "none"])
@pytest.mark.parametrize("change", ["a = 0.5", "b = normal(2, 1)", "a = a"])
def test_checks_suit_a_page_while_an_intervention_is_on(align, change):
    data, _ = WORLD.sample(500, [change])
    model = crl.learn_latents(data, latent_dim=2, degree=2, align=align)
    assert len(model.check_list) > 1
    for check in model.check_list:
        assert not re.search(r"\w=|latent_dim|Intervene\.|\b0\.0+%", check.evidence)
        if not check.held:
            assert not check.evidence.startswith(("It ", "Its ", "They "))


def test_a_failed_fit_with_a_tiny_error_says_why_that_is_not_enough():
    # With only as many columns as latents, any invertible code reconstructs them exactly.
    world = crl.World("a = uniform(0, 1); b = uniform(0, 1)", degree=2, observation_dim=2)
    model = crl.learn_latents(world.sample(500)[0], latent_dim=2, degree=2)
    fit = next(each for each in model.check_list if each.check == "A polynomial fits")
    assert (fit.held, model.training.error < 0.001) == (False, True)
    assert "0.00%" not in fit.evidence
    assert "That alone is not enough" in fit.evidence


def test_a_failed_check_is_drawn_as_what_is_wrong(monkeypatch):
    model = crl.learn_graph(crl.World("a = normal(); b = a + normal()").sample(500, ["a = a"])[0])
    heads = {head: kind for kind, head, _ in drawn(monkeypatch, model.check_list)}
    assert heads["Failed: No intervention had a visible effect."] == "failed"
    assert not any("Something changes" in head for head in heads)


@pytest.mark.parametrize("name", ["a = 0.5", "St. Ives", "Ann's dose. Two"])
def test_a_full_stop_in_a_name_does_not_end_the_headline(name):
    check = Check("", False, f"The code's rows of {name!r} are few. It's so. Add some.")
    assert check.headline == f"The code's rows of {name!r} are few."
    assert check.detail == "It's so. Add some."


def test_a_learner_is_found_by_its_name_or_its_label():
    typed = ["Fast", "Polynomial autoencoder", "independent edges", "FastICA"]
    assert [name_of(each) for each in typed] == ["fast", "fast", "slides", "ica"]


def test_checks_whose_numbers_match_keep_their_own_lines(monkeypatch):
    alike = [Check(f"{name} is reproducible", True, "It has 1% noise.") for name in "abb"]
    heads = [head for _, head, _ in drawn(monkeypatch, alike)]
    assert heads == ["a is reproducible.", "b is reproducible."]
