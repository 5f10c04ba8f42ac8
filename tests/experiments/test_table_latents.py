import io
import pickle
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import crl_core as crl
from crl_core.analysis.analyse_table import analyse_table, loadings_table
from crl_core.analysis.example_tables import example_table
from crl_core.plots import analysis
from tests.experiments.test_analyse_table import as_guessed

SCREEN = example_table("latents").content
PAIR = "a = uniform(0, 1); b = a + uniform(0, 1)"


@pytest.fixture(scope="module")
def screen():
    return analyse_table(SCREEN, as_guessed(SCREEN))


@pytest.mark.slow
def test_each_programme_of_the_example_is_identified_with_its_own_genes(screen):
    assert (pd.read_csv(io.BytesIO(SCREEN)).drop(columns="condition").dtypes == "int64").all()
    assert screen.head == "The learner identified all 3 latents."
    assert "chose a neural network, because" in screen.model_choice
    programmes = screen.loadings.index.str.split("_").str[0]
    own = np.array([programmes == name for name in ("growth", "stress", "repair")]).T
    sizes = abs(screen.loadings.to_numpy())
    assert sizes[own].min() > 0.5
    assert sizes[~own].max() < 0.1
    drawn = [label.split("_")[0] for label in analysis.loadings(screen).data[0]["y"]]
    assert drawn == ["growth"] * 3 + ["stress"] * 3 + ["repair"] * 3


@pytest.mark.slow
def test_a_networks_analysis_can_be_drawn_and_downloaded_without_torch(screen):
    program = (
        "import pickle, sys; import crl_ui.uploads.downloads; from crl_core.plots import analysis;"
        "analysis.loadings(pickle.load(sys.stdin.buffer)); print('torch' in sys.modules)"
    )
    output = subprocess.check_output([sys.executable, "-c", program], input=pickle.dumps(screen))
    assert output.strip() == b"False"


@pytest.mark.slow
def test_a_degree_that_does_not_fit_gets_the_advice_to_clear_it():
    data, _ = crl.World(PAIR, degree=3, observation_dim=20).sample(400, ["a = 0.5", "b = 1"])
    content = data.to_frame().to_csv(index=False).encode()
    request = replace(as_guessed(content, "latents"), degree=1, latent_dim=2)
    assert "Clear “Polynomial degree”" in analyse_table(content, request).text


def test_an_unidentified_code_is_marked_and_a_placeholder_changes_no_loading():
    frame = crl.World(PAIR, degree=2, observation_dim=12).sample(400, ["a = 0.5"])[0].to_frame()
    clean = frame.to_csv(index=False).encode()
    frame.iloc[5, 3] = -99_999
    found, spoiled = (
        analyse_table(content, as_guessed(clean))
        for content in (clean, frame.to_csv(index=False).encode())
    )
    assert "polynomial of degree 2" in found.model_choice
    assert list(loadings_table(found)) == ["column", "code1", "code2 (unconfirmed)"]
    assert ["identified" in label for label in analysis.loadings(found).data[0]["x"]] == [
        False,
        True,
    ]
    assert np.allclose(abs(spoiled.loadings["z1"]), abs(found.loadings["z1"]), atol=0.05)
