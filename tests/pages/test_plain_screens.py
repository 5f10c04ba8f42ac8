"""A first screen agrees with itself: its verdict, its pictures and the learner's checks."""

import pytest

import crl_core as crl
from crl_core.evaluation.findings import Assumption, Findings, Outcome
from crl_core.plots.notebook_charts import all_charts
from crl_core.plots.palette import conditions
from crl_ui import shipped_results
from crl_ui.page_list import PAGES
from crl_ui.state.url import from_query
from tests.pages.test_side_by_side import drawn


@pytest.mark.parametrize("template", ["**It worked.**", "**It worked.** {unmet}"])
@pytest.mark.parametrize(("held", "mentions"), [(False, 1), (True, 0), (None, 0)])
def test_a_good_verdict_names_a_crossed_assumption_once(template, held, mentions):
    theorems = {"do": [Assumption("The latents vary", held, "One latent is constant.")]}
    verdict = Findings(Outcome("good", "recovered", template), theorems=theorems).verdict
    assert verdict.text.count("One latent is constant.") == mentions


def test_every_condition_has_a_marker_of_its_own():
    assert len({role.symbol for role in conditions(6)}) == 6


@pytest.mark.slow
def test_images_opens_on_codes_that_pass_the_learners_checks():
    assert crl.run(PAGES["images"].opening).model.identified.all()


def test_the_training_animation_opens_on_the_frame_that_the_verdict_describes():
    charts = all_charts(crl.run(crl.IdentifyConfig(view="watch", latent_dim=2)))
    for frames in (charts["film"].frames, charts["film_loss"].frames):
        assert list(frames.changes)[frames.start].startswith("Intervention 2")


@pytest.mark.parametrize(
    ("page", "chart"), [("identify", "aligned"), ("pipeline", "learned_graph")]
)
def test_side_by_side_opens_on_what_each_run_learned(visit, page, chart):
    seen = visit("compare", unfolded=False, tab="pinned", left=f"{page}?latent_dim=2")
    assert list(drawn(seen, "left")) == list(drawn(seen, "right")) == [chart]


def test_a_link_may_use_a_former_label():
    query = {"scm": "Curved range", "align": "Shape of the data"}
    config, notes = from_query(crl.IdentifyConfig, query)
    assert (config.scm, config.align, notes) == ("curved", "support", [])


def test_the_table_of_graph_results_uses_the_labels_of_the_methods():
    header = shipped_results.table("graph", "Graph", "Size").splitlines()[0]
    assert all(label in header for label in crl.GraphConfig.settings()["method"].options.values())
