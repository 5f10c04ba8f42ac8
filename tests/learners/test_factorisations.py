import numpy as np
import pytest
import torch

from crl_core.learners.meta_transfer.factorisations import TableModels


def test_likelihood_and_gradients_match_autograd(rng):
    models = TableModels(rng.dirichlet(np.ones(16)).reshape(1, 4, 4))
    counts = rng.integers(0, 9, (1, 4, 4))
    batch = models.batch(counts)
    for direction, table in enumerate((counts[0], counts[0].T)):
        marginal = torch.tensor(models.log_marginal[direction, :, 0], requires_grad=True)
        conditional = torch.tensor(models.log_conditional[direction, ..., 0], requires_grad=True)
        total = (
            torch.tensor(table) * (marginal.log_softmax(0)[:, None] + conditional.log_softmax(1))
        ).sum()
        expected = torch.autograd.grad(total / counts.sum(), [marginal, conditional])
        assert models.log_likelihood(batch)[direction, 0] == pytest.approx(total.item())
        for ours, autograd in zip(models.gradients(batch), expected, strict=True):
            np.testing.assert_allclose(ours[direction, ..., 0], autograd, atol=1e-12)
