"""The controls and charts that a general decoder brings to a page."""

import pytest


def main_controls(page):
    return {each.label for each in (*page.app.slider, *page.app.selectbox)}


@pytest.mark.slow
def test_choosing_a_general_decoder_trains_a_network_with_no_further_click(visit):
    page = visit("identify", unfolded=False, latent_dim=2, scm="dense")
    before = main_controls(page)
    page.app.selectbox(key="identify-decoder-polynomial").set_value("tanh")
    after = main_controls(page.run())
    assert (before - after, after - before) == (
        {"Data's polynomial degree"},
        {"Do-values per latent"},
    )
    assert "Raise “Do-values per latent”" in page.text
    page.app.slider(key="identify-do_values").set_value(5)
    assert "2 of 2 latents recovered** (rank correlation" in page.run().app.success[0].value
    assert len(page.charts) == 3


@pytest.mark.slow
def test_watching_a_network_shows_its_diagram_and_its_theorem(visit):
    page = visit("identify", view="watch", decoder="tanh", latent_dim=2, do_values=3)
    assert {"The grid in the codes", "The network", "Training"} <= set(page.charts)
    assert "time-contrastive learning" in page.text


def test_the_page_says_which_model_was_chosen(visit):
    assert "used a polynomial of degree 2" in visit("identify", latent_dim=2, method="auto").text


def test_the_pipeline_says_why_a_linear_baseline_fails(visit):
    assert "This learner is linear" in visit("pipeline", method="pca").app.warning[0].value
