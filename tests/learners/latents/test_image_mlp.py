import numpy as np
import pytest
import torch

from crl_core.learners.images.mlp import PerLatentMlp


def test_the_gradient_is_autograds(rng):
    heads = PerLatentMlp(5, 3, rng)
    x, targets = (rng.standard_normal(shape, np.float32) for shape in ((21, 5), (3, 7)))
    layers = [torch.tensor(layer, requires_grad=True) for layer in heads.layers]
    values = torch.tensor(x) @ layers[0][:-1] + layers[0][-1]
    for layer in layers[1:]:
        values = torch.nn.functional.silu(values) @ layer[:-1] + layer[-1]
    own = torch.stack([values[7 * head : 7 * head + 7, head] for head in range(3)])
    torch.nn.functional.mse_loss(own, torch.tensor(targets)).backward()
    expected = np.concatenate([layer.grad.numpy().ravel() for layer in layers])
    assert heads(x) == pytest.approx(values.detach().numpy(), abs=1e-6)
    assert heads.gradient(x, targets) == pytest.approx(expected, abs=1e-6)
