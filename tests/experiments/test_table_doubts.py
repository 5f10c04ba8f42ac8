"""What /data says when its first question is the wrong one, or a code is not identified."""

import numpy as np
import pandas as pd
import pytest

import crl_core as crl
from crl_core.analysis import findings
from crl_core.analysis.analyse_table import analyse_table
from crl_core.analysis.example_tables import example_table
from crl_core.analysis.table_summary import summarise_table
from crl_core.analysis.what_if import grouped_notes
from crl_core.plots import analysis
from tests.experiments.test_analyse_table import as_guessed


def screen(genes, level=20):
    """Every gene counts the same latent, which the treatment raises."""
    rng = np.random.default_rng(0)
    treated = np.repeat([0, 1], 500)
    rates = level * np.exp(0.4 * rng.normal(size=1_000) + treated)
    frame = pd.DataFrame(rng.poisson(rates, (genes, 1_000)).T).add_prefix("gene")
    frame["condition"] = np.where(treated, "drug", "control")
    return frame.to_csv(index=False).encode()


@pytest.mark.parametrize(
    ("genes", "level", "question"), [(30, 20, "latents"), (8, 20, "graph"), (30, 0.2, "graph")]
)
def test_only_a_wide_table_of_counts_opens_on_its_latents(genes, level, question):
    assert summarise_table(screen(genes, level)).question == question


@pytest.mark.slow
def test_a_graph_over_sensors_of_one_latent_points_to_the_other_question():
    found = analyse_table(screen(8), as_guessed(screen(8)))
    assert findings.QUESTIONS["latents"] in found.text
    assert "breaks an assumption" in findings.distrust(found.graph)
    sound = example_table("graph").content
    assert not findings.distrust(analyse_table(sound, as_guessed(sound)).graph)


def test_a_reason_that_columns_share_is_given_once():
    notes = ["It is St. Ives. It is shared.", "It is shared.", ""]
    effects = pd.DataFrame({"variable": [*"abc"], "note": notes})
    assert grouped_notes(effects) == [("a and b", "It is shared."), ("a", "It is St. Ives.")]


def test_an_unidentified_code_is_not_called_a_mixture_and_every_loading_is_drawn():
    world = crl.World("a = uniform(0, 1); b = a + uniform(0, 1)", degree=2, observation_dim=12)
    data = world.sample(400, ["a = 0.5"])[0]
    content = data.to_frame().to_csv(index=False).encode()
    found = analyse_table(content, as_guessed(content))
    assert "ẑ₂ is not identified" in found.no_prediction
    assert "mix" not in found.text + found.no_prediction
    assert len(analysis.all_loadings(found).data[0]["y"]) == len(data.names)
