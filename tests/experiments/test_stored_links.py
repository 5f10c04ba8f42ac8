"""A link stands for its world and its rows. These numbers are those of format version 1.

They depend on no learner, so a change here means that stored links now show something else.
"""

import pytest

import crl_core as crl

LINKS = [
    (crl.IdentifyConfig(scm="correlated", seed=3), [-2.662, -1.906, -0.742, 2.0]),
    (crl.IdentifyConfig(scm="dense", seed=3), [-0.183, -0.269, 0.296, 2.0]),
    (crl.IdentifyConfig(scm="curved", seed=3), [-2.099, -2.495, -2.984, 2.0]),
    (crl.IdentifyConfig(scm="additive", seed=3), [1.516, 0.451, -1.369, 2.0]),
    (crl.SupportsConfig(intervention="perfect", seed=3), [-1.597, -0.763, -1.067, -2.041]),
    (crl.SupportsConfig(intervention="imperfect", seed=3), [-1.597, -0.763, -1.067, -1.258]),
    (crl.GraphConfig(kind="categorical", seed=3), [2, 0, 0, 1]),
    (crl.GraphConfig(kind="gaussian", seed=3), [1.016, -2.176, -0.129, -0.267]),
    (crl.RotationConfig(seed=3), [0.242, -2.288, 4.964, -2.117]),
    (crl.PipelineConfig(seed=3), [-0.422, 0.489, 0.887, 0.255]),
]


@pytest.mark.parametrize(("config", "expected"), LINKS)
def test_a_link_draws_the_rows_that_it_always_has(config, expected):
    _, truth = crl.simulate(config)
    last = list(truth.conditions.values())[-1]
    assert [*truth.latents[-1, -2:], *last[-1, -2:]] == pytest.approx(expected, abs=5e-3)
