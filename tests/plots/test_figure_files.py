"""The lines in docs/api.md that save figures. They need the extra `figures`."""

import re
from pathlib import Path
from xml.etree import ElementTree

import pandas as pd
import plotly.io
import pytest

import crl_core as crl
from crl_ui.paths import ROOT

pytest.importorskip("kaleido")
pytest.importorskip("vl_convert")


@pytest.mark.slow
def test_the_documented_lines_save_both_kinds_of_figure(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (empty := tmp_path / "empty.js").touch()
    monkeypatch.setattr(plotly.io.defaults, "mathjax", str(empty))  # or it would be downloaded
    section = (ROOT / "docs/api.md").read_text("utf-8").partition("### Saving a figure")[2]
    lines = re.search(r"```py\n(.*?)```", section, re.DOTALL)[1]
    result = crl.run(crl.IdentifyConfig(latent_dim=2, degree=1))
    runs = pd.DataFrame({"noise": [0, 0, 1, 1], "seed": [0, 1, 0, 1], "learner": "a"})
    runs["score"] = [9, 8, 5, 3]
    for ending in ("pdf", "svg"):
        exec(lines.replace(".pdf", f".{ending}"), {"crl": crl, "result": result, "runs": runs})
    for name, words in {"result": "The true latents", "sweep": "The mean of 2 seeds"}.items():
        assert Path(f"{name}.pdf").read_bytes().startswith(b"%PDF")
        assert words in "".join(ElementTree.parse(f"{name}.svg").getroot().itertext())
