"""What the neural autoencoder minimises, besides its reconstruction error.

Any invertible code reconstructs the observations, however bent it is. But a bent code makes the
conditions curved clouds, which Gaussians tell apart badly. So asking Gaussians to tell them apart
straightens the code. Learning a representation by classifying the condition goes back to
time-contrastive learning (Hyvärinen and Morioka 2016), and to Buchholz et al. 2023.
"""

from typing import NamedTuple

lazy import torch

from crl_core.learners.networks import Tensor

RIDGE = 1e-3  # of the total covariance; a do-intervention's own covariance may be singular
FLAT_ENOUGH = 3e-3  # a smaller share of a code's variance is not worth removing


class BatchMoments(NamedTuple):
    codes: Tensor  # (conditions, rows, dim), centred on the whole batch's mean
    means: Tensor  # (conditions, 1, dim)
    covariances: Tensor  # (conditions, dim, dim)
    total: Tensor  # (dim, dim): the covariance of the whole batch

    @classmethod
    def of(cls, codes: torch.Tensor, conditions: int) -> BatchMoments:
        """`codes` has equally many rows from each condition, one condition after another."""
        codes = codes - codes.mean(dim=0)
        grouped = codes.view(conditions, -1, codes.shape[1])
        means = grouped.mean(dim=1, keepdim=True)
        centred = grouped - means
        covariances = centred.mT @ centred / grouped.shape[1]
        return cls(grouped, means, covariances, codes.T @ codes / len(codes))


def condition_loss(batch: BatchMoments) -> torch.Tensor:
    """The cross-entropy of guessing each row's condition, with a Gaussian for each condition."""
    conditions, rows, dim = batch.codes.shape
    ridge = RIDGE * batch.total + 1e-6 * torch.eye(dim)
    precisions = torch.linalg.inv(batch.covariances + ridge)
    # A Gaussian's log-density is linear in the code and in the products of its entries.
    slopes = (batch.means @ precisions).flatten(1)
    offsets = torch.logdet(precisions) - (slopes * batch.means.flatten(1)).sum(dim=1)
    codes = batch.codes.flatten(0, 1)
    features = torch.cat([(codes[:, :, None] * codes[:, None]).flatten(1), codes], dim=1)
    weights = torch.cat([-0.5 * precisions.flatten(1), slopes], dim=1)
    logits = torch.addmm(offsets, features, weights.T, beta=0.5)
    labels = torch.arange(conditions).repeat_interleave(rows)
    return torch.nn.functional.cross_entropy(logits, labels)


def constancy_loss(batch: BatchMoments, directions: torch.Tensor) -> torch.Tensor:
    """How much each condition varies along the direction that it should hold constant.

    This is the do-alignment of Ahuja et al. Conditions on one latent share a direction, which makes
    their flat clouds parallel. A row of zeros stands for a condition that holds nothing constant.
    """
    within = (directions[:, None] @ batch.covariances @ directions[:, :, None]).flatten()
    overall = ((directions @ batch.total) * directions).sum(dim=1)
    return (within / (overall + 1e-12) + FLAT_ENOUGH).log().mean()
