"""/identify and /pipeline with general decoders, several do-values and the neural learner."""

import pickle

import numpy as np
import pytest
from scipy.stats import spearmanr

import crl_core as crl
from crl_core.execution.page_limits import refusal
from crl_core.execution.pausable_runs import Paused, advance, stopped_at
from crl_core.plots.notebook_charts import all_charts

GENERAL = crl.IdentifyConfig(decoder="tanh", latent_dim=2, scm="dense", observation_dim=30)
RAIN = "rain = uniform(0, 2)\ncrop = rain + normal(0, 0.5)"


@pytest.mark.parametrize("kind", [crl.IdentifyConfig, crl.PipelineConfig])
def test_the_learner_follows_the_decoder_unless_one_is_named(kind):
    assert kind().method == "fast"
    assert kind().changed(decoder="bumps").method == "neural"
    assert kind(method="fast").changed(decoder="bumps").method == "fast"
    assert "degree" not in kind(decoder="bumps").in_effect()


@pytest.mark.parametrize("world", [{}, {"equations": RAIN}, {"support_size": 4}])
def test_do_values_split_each_latent_into_equal_shares(world):
    _, truth = crl.simulate(GENERAL.changed(do_values=4, **world))
    for index, rows in enumerate(truth.conditions.values()):
        latent, place = divmod(index, 4)
        (value,) = np.unique(rows[:, latent])
        below = (truth.latents[:, latent] < value).mean()
        assert below == pytest.approx((place + 0.5) / 4, abs=0.06)
    assert [len(rows) for rows in truth.conditions.values()] == [250] * 8


def test_the_do_values_of_a_count_are_counts():
    config = GENERAL.changed(do_values=3, equations="a = poisson(9)\nb = a + normal()")
    held = [rows[0, 0] for rows in crl.simulate(config)[1].conditions.values()][:3]
    assert held == sorted({round(value) for value in held})


def test_too_few_rows_for_the_do_values_are_refused():
    assert "only 11 rows" in refusal(GENERAL.changed(latent_dim=5, do_values=9, rows=500))


def test_each_intervention_brings_all_its_do_values_to_a_polynomial():
    result = crl.run(crl.IdentifyConfig(latent_dim=3, scm="additive", do_values=3, interventions=2))
    assert (len(result.interventions), len(result.model.seen) - 1) == (6, 6)
    assert result.targets.tolist() == np.eye(3, dtype=bool)[:2].tolist()
    assert [each.recovered for each in result.by_count] == [0, 1, 2, 3]


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.slow
def test_more_do_values_straighten_the_grid(seed):
    def bend(result):
        """How far the codes vary along lines on which their own latent is constant."""
        mesh = all_charts(result)["aligned"].data[0]
        x, y = (np.reshape(mesh[side], (2, 9, -1)) for side in "xy")
        return np.nanmean([np.nanstd(x[0, 2:7], axis=1), np.nanstd(y[1, 2:7], axis=1)])

    one, five = (crl.run(GENERAL.changed(do_values=count, seed=seed)) for count in (1, 5))
    assert bend(one) > 3 * bend(five)
    assert (one.verdict.finding, five.verdict.finding) == ("too_few_values", "recovered")
    assert (one.numbers()["identified"], five.numbers()["identified"]) == (0, 2)
    assert not any(each.held is False for each in five.findings.theorems["general_do"])


@pytest.mark.slow
def test_a_typed_world_is_scored_by_rank_and_its_own_lines_count_as_do_values():
    lines = "\n".join(f"rain = {value}" for value in (0.3, 1, 1.7))
    result = crl.run(GENERAL.changed(equations=RAIN, conditions=lines))
    codes = result.test.codes @ result.after.unmixing.T
    expected = abs(spearmanr(codes[:, result.after.matches[0]], result.test.latents[:, 0])[0])
    assert result.after.matched[0] == pytest.approx(expected)
    assert result.verdict.finding == ("partly_pinned" if expected >= 0.99 else "nearly_recovered")
    (values,) = (each for each in result.findings.theorems["general_do"] if "or more" in each.text)
    assert values.held


@pytest.mark.parametrize("edits", [{"view": "watch"}, {"method": "auto"}])
@pytest.mark.slow
def test_a_stopped_network_is_the_run_that_its_link_gives(edits):
    config = GENERAL.changed(do_values=3, **edits)
    paused = advance(config, pickle.loads(pickle.dumps(advance(config, None))))
    assert isinstance(paused, Paused)
    epoch, ending = paused.stop
    stopped, again = advance(config, ending), crl.run(stopped_at(config, epoch))
    assert stopped.numbers() == again.numbers()
    assert f"stopped after {epoch} epochs" in again.verdict.text
    assert again.numbers()["identified"] == 0


@pytest.mark.slow
def test_the_pipeline_finds_the_graph_behind_a_general_decoder():
    result = crl.run(crl.PipelineConfig(decoder="saturating", latent_dim=3, graph="chain"))
    assert (result.verdict.finding, result.numbers()["shd"]) == ("exact", 0)
    assert "general_do" in result.findings.theorems
