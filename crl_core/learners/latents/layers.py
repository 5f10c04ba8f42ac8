"""The one layer of our own. Importing this loads torch."""

import torch

from crl_core.polynomials import monomials


class Monomials(torch.nn.Module):
    def __init__(self, degree: int) -> None:
        super().__init__()
        self.degree = degree

    def forward(self, codes: torch.Tensor) -> torch.Tensor:
        return monomials(codes, self.degree)
