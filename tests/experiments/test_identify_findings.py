"""The first screens of /identify and /images, and the sentences on them."""

from dataclasses import replace

import numpy as np
import pytest

import crl_core as crl
from crl_core.evaluation.findings import first_unmet
from crl_core.evaluation.result import CodeClaims
from crl_core.experiments.base import experiment_for
from crl_core.plots.notebook_charts import all_charts, main_charts


@pytest.mark.parametrize("method", ["fast", "pca"])
def test_the_first_screen_shows_the_observations(method):
    result = crl.run(crl.IdentifyConfig(latent_dim=2, method=method))
    charts = main_charts(result)
    assert list(charts) == ["observations", "aligned", "true_latents"]
    held_out = experiment_for(result.config).held_out(result.truth.world).observed
    every = [held_out, *map(np.asarray, result.data.conditions.values())]
    for trace, rows in zip(charts["observations"].data, every, strict=True):
        drawn = np.column_stack([trace["x"], trace["y"]])
        assert len(drawn) > 50
        np.testing.assert_allclose(drawn, rows[: len(drawn), :2], rtol=1e-6)


@pytest.mark.parametrize("missed", [[5], [1, 5]])
def test_a_miss_names_only_the_latents_that_were_missed(missed):
    result = crl.run(crl.IdentifyConfig(latent_dim=6, scm="dense", degree=1, observation_dim=20))
    correlation = result.after.correlation.copy()
    correlation[:, missed] *= 0.95
    verdict = replace(result, after=replace(result.after, correlation=correlation)).verdict
    assert verdict.finding == "badly_pinned"
    assert f"missed {' and '.join('z' + '₁₂₃₄₅₆'[k] for k in missed)}." in verdict.text


def test_with_no_intervention_nothing_is_counted_out_of_zero():
    findings = crl.run(crl.IdentifyConfig(latent_dim=2, interventions=0)).findings
    assert first_unmet(findings.theorems) == "There is no intervention."
    assert "of 0" not in repr(findings.theorems) + findings.verdict.text


@pytest.mark.parametrize(
    "settings",
    [
        {"degree": 3, "learned_degree": 2},
        {"observation_dim": 2},
        {"method": "paper", "rows": 500, "epochs": 1},
    ],
)
def test_failed_training_is_blamed_on_an_assumption_that_is_crossed(settings):
    findings = crl.run(crl.IdentifyConfig(latent_dim=2, **settings)).findings
    assert findings.verdict.finding == "not_converged"
    assert (cause := first_unmet(findings.theorems))
    assert cause in findings.verdict.text


def test_a_tiny_error_that_has_not_converged_is_not_given_as_zero():
    result = crl.run(crl.IdentifyConfig(latent_dim=2))
    training = replace(result.training, converged=False, error=1e-5)
    text = replace(result, training=training).verdict.text
    assert "does not reconstruct the observations exactly" in text
    assert "%" not in text


@pytest.mark.parametrize(
    ("identified", "correlations", "words"),
    [
        ([True], [1.0], ["1 of 1 code**", "confirm that code."]),
        ([True, False], [1.0, 1.0], ["1 of 2 codes", "1 other code has the"]),
        ([False, False], [1.0, 1.0], ["0 of 2 codes", " 2 codes have the"]),
        ([True, True], [1.0, 0.5], ["1 of those is wrong"]),
    ],
)
def test_the_checks_sentence_gets_its_singulars_right(identified, correlations, words):
    names = ["a", "b"][: len(identified)]
    sentence = CodeClaims([], np.array(identified), names, np.array(correlations)).sentence
    assert [each for each in words if each not in sentence] == []


def test_any_learner_has_findings_without_a_config():
    data, truth = crl.simulate(crl.IdentifyConfig(latent_dim=2, degree=1, observation_dim=5))
    result = crl.run(data, "pca", truth=truth)
    assert result.config is None
    assert (result.verdict.finding, result.findings.theorems) == ("mixed", {})


def test_no_latent_on_the_images_page_is_shown_as_an_observation():
    result = crl.run(crl.ImagesConfig(view="move"))
    shown = [result.verdict.text, result.claims.shown().to_string()]
    shown += [f"{each.title} {each.alt} {each.layout}" for each in all_charts(result).values()]
    assert "Pink ball, horizontal" in shown[1]
    assert not [text for text in shown if "x₁" in text or "y₂" in text]
    assert list(result.tables()["claims"]["latent"]) == ["x1", "y1", "x2", "y2"]
