"""Interventional causal representation learning (Ahuja et al., 2023), in one page.

Three hidden causes, the latents z, are observed only through a random polynomial x = g(z).
Step 1: an autoencoder with a polynomial decoder finds z up to an affine map.
The columns of x are weighted sums of monomials, z among them, so a linear encoder is enough.
Step 2: a do-intervention holds one latent constant, which shows its direction in that code.
"""

from itertools import combinations_with_replacement, permutations

import torch
from torch import Tensor

LATENTS, COLUMNS, ROWS = 3, 20, 1_000


def monomials(z: Tensor) -> Tensor:
    """The terms of a polynomial of degree 2: 1, z1, z2, z3, z1², z1 z2, and so on."""
    terms = [torch.ones(len(z), dtype=z.dtype), *z.T]
    return torch.stack([a * b for a, b in combinations_with_replacement(terms, 2)], dim=1)


def sample_latents(target: int | None = None) -> Tensor:
    """Sample the chain z1 → z2 → z3. A do-intervention sets the latent `target` to 1."""
    z = 2 * torch.rand(ROWS, LATENTS, dtype=torch.float64) - 1
    for i in range(LATENTS):
        if i == target:
            z[:, i] = 1
        elif i > 0:
            z[:, i] += torch.sin(2 * z[:, i - 1])
    return z


def reconstruction_error(x: Tensor, encoder: Tensor) -> Tensor:
    """Encode linearly, and decode with the best polynomial, which a linear regression finds."""
    terms = monomials(x @ encoder)
    # The error is at its minimum over the decoder, so no gradient is needed through that.
    decoder = torch.linalg.lstsq(terms.detach(), x, driver="gelsd").solution
    return torch.sum((terms @ decoder - x) ** 2)


def learn_encoder(x: Tensor) -> Tensor:
    """Step 1. Return a matrix whose code, x @ encoder, is an affine map of the latents."""
    whitened, sizes, directions = torch.linalg.svd(x - x.mean(dim=0), full_matrices=False)
    keep = sizes > 1e-9 * sizes[0]  # the other principal components are rounding error
    whitened, whiten = whitened[:, keep], directions[keep].T / sizes[keep]

    encoder = torch.empty(whitened.shape[1], LATENTS, dtype=x.dtype, requires_grad=True)
    for _ in range(100):  # most descents end in a local minimum, so start again until one fits
        torch.nn.init.normal_(encoder)
        optimiser = torch.optim.Adam([encoder], lr=1.0)
        for _ in range(150):
            error = reconstruction_error(whitened, encoder)
            optimiser.zero_grad()
            torch.autograd.backward(error)
            optimiser.step()
        if error < 1e-4:
            return torch.matmul(whiten, encoder.detach())
    raise RuntimeError("No polynomial of degree 2 reconstructs these data")


def align(encoder: Tensor, interventions: list[Tensor]) -> Tensor:
    """Step 2. Under each intervention, the direction in which the code varies least is a latent."""
    flat = [torch.linalg.eigh((x @ encoder).T.cov()).eigenvectors[:, 0] for x in interventions]
    return encoder @ torch.stack(flat, dim=1)


def mcc(codes: Tensor, z: Tensor) -> float:
    """100 × the mean absolute correlation, under the best matching of codes to latents."""
    correlation = torch.cat([codes, z], dim=1).T.corrcoef()[:LATENTS, LATENTS:].abs()
    matchings = permutations(range(LATENTS))
    return 100 * max(correlation[range(LATENTS), order].mean().item() for order in matchings)


def main(seed: int = 0) -> None:
    torch.manual_seed(seed)
    z = sample_latents()  # kept for the score; the learner never sees a latent
    mixing = torch.randn(monomials(z).shape[1], COLUMNS, dtype=z.dtype)
    x = monomials(sample_latents()) @ mixing
    interventions = [monomials(sample_latents(target)) @ mixing for target in range(LATENTS)]

    encoder = learn_encoder(x)
    held_out = monomials(z) @ mixing
    print(f"MCC of the autoencoder alone: {mcc(held_out @ encoder, z):.1f}")
    print(f"MCC with the interventions:   {mcc(held_out @ align(encoder, interventions), z):.1f}")


if __name__ == "__main__":
    main()
