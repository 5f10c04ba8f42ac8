import subprocess
import sys

import numpy as np
import pytest
import torch

from crl_core.learners.networks import Adam, Mlp, as_tensor


@pytest.mark.parametrize("theirs", [torch.optim.Adam, torch.optim.AdamW])
def test_adam_takes_the_steps_of_torchs_optimisers(rng, theirs):
    x, shortcut = as_tensor(rng.normal(size=(20, 3))), rng.normal(size=(2, 3)).T
    first, second = (
        Mlp.random([3, 5, 2], np.random.default_rng(0), shortcut=shortcut) for _ in range(2)
    )
    ours = Adam([first], 0.1, decoupled=theirs is torch.optim.AdamW)
    reference = theirs(second.parameters, lr=0.02, weight_decay=0.1)
    for _ in range(20):
        ours.step(first(x).square().mean(), 0.02)
        reference.zero_grad()
        second(x).square().mean().backward()
        reference.step()
    torch.testing.assert_close(first.parameters, second.parameters)


@pytest.mark.slow
def test_training_does_not_load_torchs_compiler():
    code = """
import sys
import crl_core as crl

crl.run(crl.IdentifyConfig(latent_dim=2, method="paper", rows=500, epochs=1))
print("torch" in sys.modules, "torch._dynamo" in sys.modules)
"""
    run = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)
    assert run.stdout.split() == ["True", "False"]
