import numpy as np
import pytest

import crl_core as crl
from crl_core.plots.notebook_charts import all_charts
from tests.experiments.judges.shared import held_out


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.slow
def test_the_graph_is_exact_on_aligned_codes_only(seed):
    aligned, mixed = (
        crl.run(crl.PipelineConfig(graph="chain", align=align, seed=seed)).numbers()
        for align in (True, False)
    )
    assert aligned["shd"] == 0 < mixed["shd"]


@pytest.mark.parametrize("seed", range(3))
def test_a_code_has_the_encoders_number_in_every_chart_and_table(seed):
    result = crl.run(crl.PipelineConfig(align=False, seed=seed))
    latents, codes = held_out(result)
    heatmap = crl.plot(result, "codes").data[0]
    cells = all_charts(result)["codes"].data[0]["z"]
    table = result.claims.table()
    for latent, label in enumerate(heatmap.y):
        code = ["ẑ₁", "ẑ₂", "ẑ₃", "ẑ₄"].index(label)
        correlation = abs(np.corrcoef(codes[:, code], latents[:, latent])[0, 1])
        assert cells[latent, latent] == pytest.approx(correlation, abs=0.011)
        assert table["latent"][code] == f"z{latent + 1}"
    assert crl.plot(result, "learned_graph").data[-1].text == heatmap.y


def test_a_missing_intervention_is_named_by_the_verdict_and_by_the_theorem():
    equations = "a = normal(); b = a + normal(); c = b + normal()"
    result = crl.run(crl.PipelineConfig(equations=equations, conditions="a = 1"))
    (failed,) = (each for each in result.findings.theorems["do"] if not each.held)
    assert result.verdict.finding == "mixed"
    assert failed.failure in result.verdict.text
