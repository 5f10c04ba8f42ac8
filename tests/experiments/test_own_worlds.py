"""The pages' experiments in worlds that the user typed or drew."""

import numpy as np
import pytest

import crl_core as crl
from crl_core.execution.page_limits import refusal
from crl_core.experiments.supports.drawn import drawn_gap
from crl_core.experiments.world_editing import intervention
from crl_core.worlds.drawn_support import SHAPES, painted, spelled
from tests.experiments.judges.shared import gap, held_out, matched
from tests.experiments.test_verdicts import assert_true

CHAIN = "a = normal(0, 1); b = a + normal(0, 1); c = b - a + normal(0, 1)"
UNITS = "pay = normal(50000, 9000); risk = sigmoid((pay - 50000)/9000)/100 + uniform(0, 0.01)"


@pytest.mark.parametrize(
    "kind", [crl.SupportsConfig, crl.IdentifyConfig, crl.GraphConfig, crl.PipelineConfig]
)
def test_units_do_not_matter(kind):
    assert crl.run(kind(equations=UNITS)).verdict.tone == "good"


@pytest.mark.parametrize(
    ("conditions", "found", "words"),
    [
        ("a = 1; b = 1", "", "Whatever holds a constant also holds b constant"),
        (
            "a = 1; b = 1\n\n# a remark\nb = 0; c = 2",
            "b",
            "The interventions do not single out a and c",
        ),
        ("c = 1\nb = b + 1", "c", "Intervention 2 holds no latent constant"),
        ("a = 0; b = 0\nb = 1; c = 1\na = 1; c = 0", "abc", "single out every latent"),
    ],
)
def test_the_verdict_names_what_the_interventions_single_out(conditions, found, words):
    result = crl.run(crl.IdentifyConfig(equations=CHAIN, conditions=conditions))
    own = matched(*held_out(result))
    assert (own[["abc".index(name) for name in found]] > 0.99).all()
    assert result.model.identified.sum() == len(found)
    assert words in result.verdict.text


@pytest.mark.parametrize(
    ("equations", "finding"),
    [
        ("a = normal(0, 1); b = normal(0, 1)", "no_edge"),
        (
            "a = uniform(0, 1) + 3*bernoulli(); b = uniform(0, 9000) + 30000*bernoulli()",
            "box_filled",
        ),
        ("a = uniform(0, 1); b = uniform(0, 9000*a)", "dependent_supports"),
        (
            "_s = 3*bernoulli(); a = uniform(0, 1) + _s; b = uniform(0, 1) + _s",
            "dependent_supports",
        ),
    ],
)
def test_only_dependent_supports_are_called_dependent(equations, finding):
    assert (
        crl.run(crl.SupportsConfig(equations=equations, intervention="none")).verdict.finding
        == finding
    )


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"equations": "a = normal()\nb = nromal(a)"}, "Line 2: b = nromal"),
        ({"equations": CHAIN, "conditions": "a = 1\n\nd = 1"}, "line 3: d = 1"),
        ({"equations": "a = normal(); k = 3"}, "same value in every row"),
        ({"equations": "a = normal(); _b = normal()"}, "at least two visible"),
        ({"equations": "a = bernoulli(); b = bernoulli()"}, "Every variable is a category"),
        ({"equations": "\n".join(f"v{k} = normal()" for k in range(11))}, "this page takes 10"),
        ({"conditions": "z1 = 1"}, "need equations"),
        ({"equations": "a = exp(normal(300, 30)); b = normal()"}, "Line 1: a = exp(normal(300"),
        ({"equations": "a = normal(); b = 1e-200*normal()"}, "Use smaller units"),
        ({"equations": CHAIN, "conditions": "a = 1e200"}, "Choose a milder intervention"),
        ({"equations": CHAIN, "conditions": "a = 1e30"}, "standard deviations from its mean"),
    ],
)
def test_a_world_that_cannot_run_says_why(settings, words):
    assert words in refusal(crl.IdentifyConfig(**settings))


@pytest.mark.parametrize("scale", ["1e-100", "1e100"])
def test_very_large_and_very_small_units_give_the_same_result(scale):
    equations = f"_a = normal(); a = {scale}*_a; b = a/{scale} + normal()"
    assert crl.run(crl.IdentifyConfig(equations=equations)).numbers()["mcc"] > 99.9


def test_a_copy_of_a_variable_is_no_second_latent():
    equations = "a = uniform(0, 1); b = 2*a"
    result = crl.run(crl.IdentifyConfig(equations=equations, align="support", observation_dim=20))
    assert result.model.latent_dim == 1
    assert "other latents give b exactly" in result.verdict.text


def test_an_intervention_that_does_nothing_identifies_nothing():
    equations = "a = uniform(0, 1); b = a + uniform(0, 1)"
    result = crl.run(crl.SupportsConfig(equations=equations, conditions="b = b", view="blocks"))
    assert not result.model.identified.any()


@pytest.mark.parametrize("kind", ["do", "perfect", "soft"])
def test_a_click_writes_an_intervention_of_its_kind(kind):
    data, _ = crl.World(UNITS).sample(4_000, [intervention(UNITS, kind, ["risk"])])
    (rows,), usual = data.conditions.values(), data.baseline["risk"]
    assert (rows["risk"].mean() - usual.mean()) / usual.std() == pytest.approx(1, abs=0.1)
    assert (np.ptp(rows["risk"]) == 0) == (kind == "do")
    assert kind == "do" or (rows.corr().iloc[0, 1] > 0.3) == (kind == "soft")


def test_random_changes_keep_each_variable_where_its_effects_are_defined():
    config = crl.GraphConfig(
        equations="a = uniform(0.1, 2); b = log(a) + normal(0, 0.3); g = bernoulli(sigmoid(3*b))"
    )
    assert assert_true(config).verdict.finding == "exact"


@pytest.mark.parametrize(
    ("shape", "finding"),
    [
        ("square", "recovered"),
        ("triangle", "tied_boxes"),
        ("L", "unsuited_supports"),
        ("ring", "tied_boxes"),
        ("cross", "wrong_box"),
    ],
)
def test_what_each_shape_identifies(shape, finding):
    assert assert_true(crl.SupportsConfig(view="draw", drawing=shape)).verdict.finding == finding


@pytest.mark.parametrize("seed", range(8))
def test_a_random_drawing_is_sampled_evenly_and_judged_truly(seed):
    rng, cells = np.random.default_rng(seed), np.zeros((24, 24), bool)
    for x, y, across, up in rng.integers(2, 20, (1 + seed % 4, 4)):
        cells[x : x + across // 2, y : y + up // 2] = True
    result = assert_true(crl.SupportsConfig(view="draw", drawing=spelled(cells), rows=10_000))
    counts = np.histogram2d(*result.truth.latents.T, 24, [(-3, 3)] * 2)[0]
    assert ((counts > 0) == cells).all()
    assert counts[cells].std() < 1.5 * counts[cells].mean() ** 0.5


def test_the_gap_of_a_drawing_is_that_of_its_rows():
    rows = crl.simulate(crl.SupportsConfig(view="draw", drawing="L", rows=10_000))[1].latents
    assert drawn_gap(SHAPES["L"]) == pytest.approx(gap(rows), abs=0.01)


def test_a_drawing_in_a_link_keeps_its_format():
    cells = painted("gAAB" + "A" * 88 + "AABA")
    assert np.argwhere(cells).tolist() == [[0, 0], [0, 23], [23, 17]]
    with pytest.raises(ValueError, match="a whole drawing"):
        crl.SupportsConfig(drawing="gAAB")
