import numpy as np
import pytest
import torch

from crl_core.learners.latents.autoencoder.linear_encoder import reconstruction_loss, row_weights
from crl_core.polynomials import Polynomial, monomial_count, monomials


@pytest.mark.parametrize(("dim", "degree"), [(1, 1), (2, 1), (3, 2), (2, 4), (4, 3)])
def test_jacobian_matches_autograd(rng, dim, degree):
    weights = rng.standard_normal((monomial_count(dim, degree), 3))
    z = rng.standard_normal((5, dim))
    expected = torch.autograd.functional.jacobian(
        lambda z: (monomials(z, degree) @ torch.tensor(weights)).sum(dim=0), torch.tensor(z)
    )
    np.testing.assert_allclose(
        Polynomial(dim, degree, weights).jacobian(z), expected.permute(1, 2, 0)
    )


def test_every_monomial_appears_once():
    assert sorted(monomials(np.array([[2, 3]]), 3)[0]) == [1, 2, 3, 4, 6, 8, 9, 12, 18, 27]


@pytest.mark.parametrize(("dim", "degree"), [(1, 1), (3, 2), (2, 4)])
def test_the_encoders_gradient_matches_autograd_through_the_solve(rng, dim, degree):
    whitened, encoder = rng.standard_normal((80, 6)), rng.standard_normal((6, dim))
    x, parameters = torch.tensor(whitened), torch.tensor(encoder, requires_grad=True)
    weight = torch.tensor(row_weights(whitened) ** 3)
    features, targets = monomials(x @ parameters, degree) * weight, x * weight
    loss = ((features @ torch.linalg.pinv(features) @ targets - targets) ** 2).sum() / (
        targets**2
    ).sum()
    value, gradient = reconstruction_loss(whitened, degree)(encoder)
    assert value == pytest.approx(loss.item())
    np.testing.assert_allclose(gradient, torch.autograd.grad(loss, parameters)[0], atol=1e-7)
