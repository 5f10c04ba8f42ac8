"""The training recipe of Ahuja et al. 2023: MLPs, Adam, and the paper's two alignment losses."""

from collections.abc import Callable, Sequence
from copy import deepcopy
from dataclasses import dataclass

import numpy as np
lazy import torch

from crl_core.data.arrays import Array, Rng, random_stream
from crl_core.data.principal_components import Spectrum, Subspace
from crl_core.learners.latents.alignment.axes import complete
from crl_core.learners.latents.alignment.condition_effects import FLAT
from crl_core.learners.latents.autoencoder.polynomial import (
    SubspaceAutoencoder,
    Training,
    unexplained,
)
from crl_core.learners.latents.training_recorder import Snapshot, TrainingRecorder
from crl_core.learners.networks import Adam, FrozenMlp, Mlp, as_tensor
from crl_core.polynomials import monomial_count, monomials
from crl_core.threads import using_torch

STREAM = 7  # keeps this method's random numbers apart from the others' for the same seed

# The paper's settings.
BATCH = 16
HIDDEN = (100, 100)  # the widths of the hidden layers
LEAK = 0.5
RATE = 1e-3
WEIGHT_DECAY = 5e-4
PATIENCE = 10  # epochs without progress
PAPER_ROWS = 8_000  # training rows in an epoch
HAUSDORFF_WEIGHT = 10.0

HAUSDORFF_STEPS = 1_000
HAUSDORFF_BATCH = 128
HAUSDORFF_RATE = 0.02  # at the start; it falls to zero along a cosine
VALIDATION_ROWS = 2_000  # at most, and never more than a fifth of the rows
PROGRESS = 0.98  # an epoch makes progress if it lowers the validation loss by this factor
INPUT_SPREAD = 3.0  # at 1, Adam falls into local minima several times as often
# Adam with weight decay does not get near the exact fit, so a loss converges within these margins.
TOLERANCE = 0.01
NOISE_MARGIN = 1.5


@using_torch()
def apply(network: Callable[[torch.Tensor], torch.Tensor], inputs: Array) -> Array:
    with torch.no_grad():
        return np.asarray(network(as_tensor(inputs)), dtype=float)


@dataclass(frozen=True)
class PaperAutoencoder:
    """The trained networks, without the state of their training."""

    subspace: Subspace
    encoder: FrozenMlp
    decoder: FrozenMlp
    degree: int | None  # of the monomials that the decoder takes, or None if it takes the codes

    @property
    def gain(self) -> Array:
        return self.subspace.gain

    def encode(self, x: Array) -> Array:
        return self.encoder(INPUT_SPREAD * self.subspace.whiten(x))

    def decode(self, codes: Array) -> Array:
        outputs = self.decoder(monomials(codes, self.degree) if self.degree else codes)
        return self.subspace.restore(outputs / INPUT_SPREAD)


class MlpAutoencoder:
    """Trains an epoch at a time, so that a caller can watch it, pause it or stop it."""

    @using_torch()
    def __init__(
        self,
        x: Array,
        spectrum: Spectrum,
        dim: int | None,
        degree: int | None,
        seed: int,
        *,
        mlp_decoder: bool,
    ) -> None:
        if dim is None or degree is None:
            raise ValueError("The paper's recipe needs latent_dim and degree")
        rng = random_stream(seed, STREAM)
        self.subspace = Subspace.of(spectrum, least=dim, most=monomial_count(dim, degree) - 1)
        self._full_rank = spectrum.rank >= monomial_count(dim, degree) - 1
        self.dim, self.degree, self.mlp_decoder, self.rng = dim, degree, mlp_decoder, rng
        held_out = min(VALIDATION_ROWS, len(x) // 5)
        self.validation, self.rows = np.split(rng.permutation(len(x)), [held_out])
        self.curves: list[list[float]] = []
        self.recorder: TrainingRecorder | None = None
        self._best_snapshots: list[Snapshot] = []
        self._restart(x)
        self.best = deepcopy(self.network)

    @property
    def epochs(self) -> int:
        return sum(len(curve) - 1 for curve in self.curves)

    @property
    def finished(self) -> bool:
        return self._out_of_patience and self._converged

    @using_torch()
    def train_epoch(self, x: Array) -> None:
        if self._out_of_patience:
            self._restart(x)
        shuffled = as_tensor(self._inputs(x[self.rng.permutation(self.rows)]))
        for batch in torch.split(shuffled, BATCH):
            if self.recorder and self.recorder.is_due(self.steps):
                self._record(x, self.recorder)
            self.steps += 1
            error = torch.nn.functional.mse_loss(self._reconstruct(batch), batch, reduction="sum")
            self.optimiser.step(error / len(batch), RATE)
        self.curves[-1].append(self._validation_loss(x))
        if self.curves[-1][-1] == self._lowest:
            self.best = deepcopy(self.network)
            if self.recorder:
                self._record(x, self.recorder)
                self._best_snapshots = self.recorder.snapshots

    def trained(self, x: Array) -> tuple[SubspaceAutoencoder, Training]:
        rows, slack = x[self.validation], ""
        if self.recorder:  # the recording ends with the weights that are kept
            self.recorder.snapshots = self._best_snapshots or self.recorder.snapshots
        encoder, decoder = (network.frozen() for network in self.best)
        degree = None if self.mlp_decoder else self.degree
        best = PaperAutoencoder(self.subspace, encoder, decoder, degree)
        error = unexplained(best.decode(best.encode(rows)), rows, self.subspace.gain)
        if self.mlp_decoder:
            slack = "An MLP decoder can undo any curve in the code."
        elif not self._full_rank:
            slack = "The observations vary in fewer directions than the polynomial has terms."
        fit = self.curves, error, self.subspace.noise_floor(self.dim), self._converged
        return best, Training(self.dim, self.degree, *fit, slack, "Epoch")

    def _reconstruct(self, inputs: torch.Tensor) -> torch.Tensor:
        encoder, decoder = self.network
        return decoder(self._decoder_inputs(encoder(inputs)))

    def _decoder_inputs(self, codes: torch.Tensor) -> torch.Tensor:
        """The polynomial decoder is a linear layer on the monomials of the codes."""
        return codes if self.mlp_decoder else monomials(codes, self.degree)

    def _record(self, x: Array, recorder: TrainingRecorder) -> None:
        codes = apply(self.network[0], self._inputs(recorder.x))
        recorder.record(self.steps, self._validation_loss(x), codes)

    def _restart(self, x: Array) -> None:
        self.steps = 0
        axes, terms = len(self.subspace.variances), monomial_count(self.dim, self.degree)
        encoder = [axes, *HIDDEN, self.dim]
        decoder = [self.dim, *HIDDEN, axes] if self.mlp_decoder else [terms, axes]
        self.network = [Mlp.random(widths, self.rng, leak=LEAK) for widths in (encoder, decoder)]
        self.optimiser = Adam(self.network, WEIGHT_DECAY)
        self.curves.append([self._validation_loss(x)])

    def _inputs(self, x: Array) -> Array:
        return INPUT_SPREAD * self.subspace.whiten(x)

    def _validation_loss(self, x: Array) -> float:
        inputs = self._inputs(x[self.validation])
        loss = ((apply(self._reconstruct, inputs) - inputs) ** 2).mean() / INPUT_SPREAD**2
        return float(np.nan_to_num(loss, nan=1e9, posinf=1e9))

    @property
    def _lowest(self) -> float:
        return min(min(curve) for curve in self.curves)

    @property
    def _converged(self) -> bool:
        noise = float((self.subspace.noise / self.subspace.variances).mean())
        return self._lowest <= NOISE_MARGIN * noise + TOLERANCE

    @property
    def _out_of_patience(self) -> bool:
        # With few rows the epochs are short, so wait for as many steps as the paper does.
        curve, patience = self.curves[-1], max(PATIENCE, PATIENCE * PAPER_ROWS // len(self.rows))
        return len(curve) > patience and min(curve[-patience:]) > PROGRESS * min(curve[:-patience])


def regress_to_constants(
    intervened: Sequence[Array], origin: Array, rng: Rng
) -> tuple[Array, Array]:
    """The paper's do-alignment: a linear map with no intercept sends each data set to a constant.

    `origin` is where the encoder's own zero lies among these whitened codes. The regression fails
    if the plane of a do-intervention passes through it. Returns the unmixing matrix, and for each
    code whether its intervention holds it constant.
    """
    if len(intervened) > len(origin):
        raise ValueError(
            f"The paper's recipe takes at most one intervention per latent: {len(origin)}, not "
            f"{len(intervened)}"
        )
    rows = np.empty((0, len(origin)))
    pinned = np.zeros(len(origin), bool)
    for index, codes in enumerate(intervened):
        row = np.linalg.lstsq(codes - origin, np.full(len(codes), rng.uniform(0, 1)))[0]
        row /= np.linalg.norm(row)
        rows, pinned[index] = np.vstack([rows, row]), (codes @ row).std() < FLAT
    return complete(rows)[: len(origin)], pinned


@using_torch()
def minimise_hausdorff(codes: Array, rng: Rng) -> Array:
    """The paper's support alignment: Γ and an inverse Γ′, with λ = 10 on Hausdorff distances."""
    dim, batch = codes.shape[1], HAUSDORFF_BATCH
    forward, inverse = torch.nn.Parameter(torch.eye(dim)), torch.nn.Parameter(torch.eye(dim))
    optimiser = Adam([forward, inverse])
    rates = HAUSDORFF_RATE * (1 + np.cos(np.pi * np.arange(HAUSDORFF_STEPS) / HAUSDORFF_STEPS)) / 2
    pairs, points = torch.triu_indices(dim, dim, 1).T, as_tensor(codes)
    for rate in rates.tolist():
        inputs = points[torch.from_numpy(rng.integers(len(points), size=batch))]
        # Unit rows, or Γ would shrink every distance to zero and leave Γ′ to undo it.
        mixed = inputs @ torch.nn.functional.normalize(forward, dim=1).T
        joint = mixed[:, pairs].transpose(0, 1)
        order = torch.from_numpy(rng.permutation(batch))
        shuffled = torch.stack([joint[..., 0], joint[:, order, 1]], dim=-1)
        with torch.no_grad():
            gaps, nearest = torch.cdist(shuffled, joint).min(dim=2)
        pair, farthest = torch.arange(len(pairs)), gaps.argmax(dim=1)
        distances = (shuffled[pair, farthest] - joint[pair, nearest[pair, farthest]]).norm(dim=1)
        error = ((mixed @ inverse.T - inputs) ** 2).sum(dim=1).mean()
        optimiser.step(error + HAUSDORFF_WEIGHT * distances.sum(), rate)
    return np.asarray(torch.nn.functional.normalize(forward, dim=1).detach(), dtype=float)
