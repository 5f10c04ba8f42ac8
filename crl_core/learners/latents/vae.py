"""Two neural baselines: a variational autoencoder (VAE), and the identifiable VAE (iVAE).

Both maximise the evidence lower bound. The VAE's prior on the code is a standard Gaussian. The
iVAE (Khemakhem et al. 2020) learns a mean and a variance for each code in each condition.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
lazy import torch
lazy from sklearn.decomposition import PCA

from crl_core.data.arrays import Array, Rng, random_stream, standardise, subsample, whole_number
from crl_core.data.column_matching import Columns
from crl_core.data.counts import count_columns, with_roots
from crl_core.data.dataset import Conditions, Dataset, unpack
from crl_core.learners.latents.model import PREVIEW_ROWS
from crl_core.learners.networks import WIDTH, FrozenMlp, Mlp, OneCycleAdam, as_tensor
from crl_core.threads import one_thread, using_torch

COMPONENTS = 32  # the networks see this many principal components, however wide the table is
PCA_ROWS = 5_000  # more rows hardly change those components
BATCH = 128
STEPS = 1_000
MAX_STEPS = 1_000_000
RATE = 0.01
FIRST_LOG_VARIANCE = -3.0  # of the noise and of a code, so that the code is used from the start
LOWEST_LOG_VARIANCE = -12.0  # exact data would drive a variance to zero, and the loss to −∞


@dataclass(frozen=True, repr=False)
class VaeModel:
    """The encoder of a VAE or an iVAE.

    Attributes:
        columns: the columns that it was trained on.
        counts: for each column, whether it held counts, of which `encode` takes the square root.
        mean: each column's mean, after that.
        axes: the map from centred columns to the encoder's inputs.
        encoder: gives a linear mix of the codes' means, and then their log variances.
        unmixing: the map from that mix to the codes.
        losses: the negative evidence lower bound of each training step, up to a constant.
        preview: the codes of a few rows from each condition, for plots.
    """

    columns: Columns
    counts: Array
    mean: Array
    axes: Array
    encoder: FrozenMlp
    unmixing: Array
    losses: Array
    preview: dict[str, Array]

    @one_thread()
    def encode(self, x: ArrayLike) -> Array:
        """Map observations to codes.

        Args:
            x: `(rows, columns)` observations, with the columns that it was trained on.

        Returns:
            The `(rows, codes)` array of the codes' posterior means.
        """
        inputs = (with_roots(self.columns.read(x, "x"), self.counts) - self.mean) @ self.axes
        return np.asarray(np.hsplit(self.encoder(inputs), 2)[0] @ self.unmixing)

    def __repr__(self) -> str:
        return f"<VaeModel: {len(self.mean):,} columns → {len(self.unmixing)} codes>"


def learn_vae(
    x: Dataset | ArrayLike,
    interventions: Conditions = (),
    *,
    latent_dim: int,
    steps: int = STEPS,
    seed: int = 0,
) -> VaeModel:
    """A VAE on the rows of all the conditions. It is not told which condition a row is from."""
    return _learn(x, interventions, latent_dim, steps, seed, conditional=False)


def learn_ivae(
    x: Dataset | ArrayLike,
    interventions: Conditions = (),
    *,
    latent_dim: int,
    steps: int = STEPS,
    seed: int = 0,
) -> VaeModel:
    """An iVAE, whose auxiliary variable is the condition."""
    return _learn(x, interventions, latent_dim, steps, seed, conditional=True)


@one_thread()
def _learn(
    x: Dataset | ArrayLike, others: Conditions, dim: int, steps: int, seed: int, conditional: bool
) -> VaeModel:
    columns, baseline, conditions, _ = unpack(x, others, gaps=True)
    parts, rng = [baseline, *conditions.values()], random_stream(seed)
    rows = np.concatenate(parts)
    dim = whole_number(dim, "latent_dim", 1, min(columns.count, len(rows) - 1, PCA_ROWS))
    steps = whole_number(steps, "steps", 1, MAX_STEPS)
    # The square root gives Poisson counts the constant noise variance that the decoder assumes.
    counts = count_columns(rows)
    scores, mean, gain = standardise(with_roots(rows, counts))
    if not gain.any():
        raise ValueError("x is the same in every row")
    sample = subsample(scores, PCA_ROWS)
    pca = PCA(min(max(COMPONENTS, dim), *sample.shape), random_state=0).fit(sample)
    # One scale for all the components, so that the noise stays equally large in each.
    axes = pca.components_.T / np.sqrt(pca.explained_variance_[:dim].mean())
    labels = np.repeat(np.arange(len(parts)), [len(part) for part in parts])
    encoder, unmixing, losses = _train(
        scores @ axes, labels if conditional else None, dim, steps, rng
    )
    model = VaeModel(columns, counts, mean, gain[:, None] * axes, encoder, unmixing, losses, {})
    for name, part in ({"baseline": baseline} | conditions).items():
        model.preview[name] = model.encode(subsample(part, PREVIEW_ROWS))
    return model


def gaussian_kl(
    mean: torch.Tensor,
    log_variance: torch.Tensor,
    prior_mean: torch.Tensor,
    prior_log_variance: torch.Tensor,
) -> torch.Tensor:
    """For each row, the KL divergence of a Gaussian with independent codes from its prior."""
    log_ratio = log_variance - prior_log_variance
    distance = (mean - prior_mean).square() * (-prior_log_variance).exp()
    return (log_ratio.exp() - log_ratio + distance - 1).sum(dim=1) / 2


@using_torch()
def _train(
    inputs: Array, labels: Array | None, dim: int, steps: int, rng: Rng
) -> tuple[FrozenMlp, Array, Array]:
    """Returns the encoder, `unmixing` and the losses. Without `labels`, the prior is fixed."""
    x, width = as_tensor(inputs), inputs.shape[1]
    to_means = np.eye(width, 2 * dim) * (np.arange(2 * dim) < dim)  # so that it starts near PCA
    encoder = Mlp.random([width, WIDTH, WIDTH, 2 * dim], rng, shortcut=to_means)
    decoder = Mlp.random([dim, WIDTH, WIDTH, width], rng, shortcut=np.eye(dim, width))
    log_noise = torch.tensor(FIRST_LOG_VARIANCE, requires_grad=True)
    # The encoder ends with this linear map, and the decoder starts with its inverse. Without it,
    # turning the code needs both networks to move together, which takes many times more steps.
    unmixing = torch.eye(dim, requires_grad=True)
    learned = [log_noise, unmixing]
    priors = torch.zeros(1 if labels is None else labels.max() + 1, 2 * dim)
    if labels is not None:
        learned.append(priors.requires_grad_())
    optimiser, losses = OneCycleAdam([encoder, decoder, *learned], steps, RATE), []
    while not optimiser.finished:
        rows = rng.integers(len(x), size=BATCH)
        batch = x.index_select(0, torch.from_numpy(rows))
        prior = priors if labels is None else priors.index_select(0, torch.from_numpy(labels[rows]))
        mean, log_variance = encoder(batch).chunk(2, dim=1)
        log_variance = (log_variance + FIRST_LOG_VARIANCE).clamp(
            LOWEST_LOG_VARIANCE, -LOWEST_LOG_VARIANCE
        )
        jitter = (log_variance / 2).exp() * as_tensor(rng.standard_normal((BATCH, dim)))
        error = torch.nn.functional.mse_loss(
            decoder(mean + jitter @ torch.inverse(unmixing)), batch
        )
        noise = log_noise.clamp(min=LOWEST_LOG_VARIANCE)
        misfit = width / 2 * (error / noise.exp() + noise)
        loss = misfit + gaussian_kl(mean @ unmixing, log_variance, *prior.chunk(2, dim=1)).mean()
        optimiser.step(loss)
        losses.append(loss.item())
    return encoder.frozen(), unmixing.detach().numpy(), np.array(losses)
