import pytest

import crl_core as crl


@pytest.mark.parametrize("seed", range(5))
def test_the_graph_is_exact_on_aligned_codes_only(seed):
    aligned, mixed = (
        crl.run(crl.PipelineConfig(graph="chain", align=align, seed=seed)).numbers()
        for align in (True, False)
    )
    assert aligned["shd"] == 0 < mixed["shd"]
