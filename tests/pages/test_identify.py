import pytest

from crl_ui.backend.errors import JobError
from crl_ui.backend.jobs import Jobs
from crl_ui.backend.service import shared_jobs


def test_opens_on_a_result(visit):
    page = visit("identify", seed=0).run()
    assert "4 of 4 latents recovered" in page.app.success[0].value
    assert page.metric("MCC after") == 100 > page.metric("MCC before")
    assert {"What the learner sees", "The codes it learns", "The true latents", "Training"} <= set(
        page.charts
    )


def test_the_view_with_the_shipped_results_has_details(visit):
    page = visit("images", view="count")
    assert len(page.charts) == 5
    assert "passed the learner's checks" in page.text


def test_changing_the_count_reuses_the_autoencoder(visit):
    page = visit("identify", seed=11, scm="dense")
    started = shared_jobs().started
    page.app.slider(key="identify-interventions-4").set_value(1)
    assert page.run().metric("MCC after") < 99
    assert "The interventions do not single out z₂, z₃ and z₄" in page.text
    assert shared_jobs().started == started


def test_a_bad_link_shows_a_note_and_a_result(visit):
    page = visit("identify", latent_dim="banana", degree=0)
    assert ["banana" in page.app.warning[0].value, "Using `1`" in page.app.warning[1].value] == [
        True,
        True,
    ]
    assert page.metric("MCC after") == 100


def test_too_large_is_refused_and_the_controls_still_work(visit):
    page = visit("identify", latent_dim=10, degree=4)
    assert "Lower the degree" in page.app.error[0].value
    page.app.slider(key="identify-degree").set_value(2)
    assert page.run().metric("MCC after") == 100


def test_a_costly_change_waits_for_a_click(visit):
    page = visit("identify", latent_dim=2)
    page.app.selectbox(key="identify-method-fast").set_value("paper")
    started = shared_jobs().started
    assert page.run().app.button(key="run")
    assert shared_jobs().started == started


def test_a_failed_job_leaves_the_page_usable(visit, monkeypatch):
    page = visit("identify")

    def fail(*_):
        raise JobError("This run failed.")

    with monkeypatch.context() as patch:
        patch.setattr(Jobs, "result", fail)
        assert page.run().app.error[0].value == "This run failed."
    page.app.button(key="retry").click()
    assert page.run().metric("MCC after") == 100


@pytest.mark.slow
def test_says_when_training_has_not_converged(visit):
    page = visit("identify", degree=3, learned_degree=2)
    assert "does not fit the data" in page.app.warning[0].value
    assert not page.app.success


@pytest.mark.slow
def test_the_checks_stand_beside_the_truth_and_can_be_fooled(visit):
    sound, soft = (visit("identify", scm="dense", align="perfect", soft=flag) for flag in (0, 1))
    assert "**4 of 4 codes** passed" in sound.text
    assert "The true latents confirm those codes" in sound.text
    assert "no check detected it" in soft.text
    assert "0 of 4 codes" in visit("identify", scm="dense", align="support").text
