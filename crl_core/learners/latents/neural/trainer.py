"""Trains the neural autoencoder.

Two autoencoders are trained apart, each on half of the rows. The one that does better on the other
half then goes on with all the rows. The checks later compare the three codes.
"""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
lazy import torch

from crl_core.data.arrays import Array, Rng, random_stream
from crl_core.data.dataset import Inputs
from crl_core.data.principal_components import whitener
from crl_core.learners.latents.local_shape import MOST_FOUND, LocalShape
from crl_core.learners.latents.neural.grouping import shared_directions
from crl_core.learners.latents.neural.inputs import Components, UsableRows
from crl_core.learners.latents.neural.losses import BatchMoments, condition_loss, constancy_loss
from crl_core.learners.latents.neural.unfolding import unfolding_encoder
from crl_core.learners.latents.training_recorder import TrainingRecorder
from crl_core.learners.networks import WIDTH, FrozenMlp, Mlp, OneCycleAdam, as_tensor
from crl_core.threads import using_torch

STREAM = 11  # keeps this method's random numbers apart from the others' for the same seed
MAX_NEURAL_LATENTS = 20
EPOCH_STEPS = 50
EASY_EPOCH_STEPS = 28  # for one or two latents, which are learned sooner
HALF_EPOCHS = 4  # for each half of the rows
FINAL_EPOCHS = 5
EPOCHS = 2 * HALF_EPOCHS + FINAL_EPOCHS
RATE = 0.04  # at 0.01, a code that starts out folded often stays so
FINAL_RATE = 0.02
WEIGHT_DECAY = 0.1
MEMORY = 0.95  # Adam's β₂, which must be low at such a rate
CONSTANCY_WEIGHT = 0.3
GROUPING_EPOCH = 2  # from here on, do-interventions on one latent are made parallel
BATCH_ROWS = 448
BATCH_SETS = 32  # more data sets take turns, since the loss compares each row with each of them
ROWS_PER_LATENT = 3  # of each data set in a batch, so that its covariance can be estimated
DECODED_SHARE = 4  # one row in this many is enough for the reconstruction loss
HELD_OUT_ROWS = 300  # of the baseline, and at most a tenth of it
START_ROWS = 450  # of the baseline, and as many of the conditions together
JUDGED_ROWS = 300  # of each data set


@dataclass(frozen=True)
class NeuralAutoencoder:
    components: Components
    scale: Array  # of each component, to make the network's inputs
    encoder: FrozenMlp
    decoder: FrozenMlp

    @property
    def gain(self) -> Array:
        return self.components.gain

    def inputs(self, x: Array) -> Array:
        return np.asarray(self.components.scores(x) * self.scale)

    def encode(self, x: Array) -> Array:
        return self.encoder(self.inputs(x))

    def decode(self, codes: Array) -> Array:
        return self.components.restore(self.decoder(codes) / self.scale)


@dataclass
class _Run:
    """One autoencoder in training."""

    encoder: Mlp
    decoder: Mlp
    optimiser: OneCycleAdam
    part: slice  # of each data set's shuffled rows
    recorder: TrainingRecorder | None
    losses: list[float] = field(default_factory=list)


HALVES = (slice(0, None, 2), slice(1, None, 2))


class NeuralTrainer:
    """Trains an epoch at a time, so that a caller can watch it, pause it or stop it."""

    @using_torch()
    def __init__(
        self,
        inputs: Inputs,
        dim: int | None,
        seed: int,
        *,
        targets: Sequence[Hashable],
        held_constant: bool,
        recorder: TrainingRecorder | None,
    ) -> None:
        """`held_constant` says whether the conditions may be do-interventions."""
        rows, self.rng = UsableRows.of(inputs), random_stream(seed, STREAM)
        self.names, self.outliers, self.recorder = rows.names, rows.outliers, recorder
        self.used = rows.used
        self.components = Components.fit(inputs, [rows.sets[at] for at in self.used], dim)
        scores = [self.rng.permutation(self.components.scores(each)) for each in rows.sets]
        variances, labels = self.components.variances, set(targets) - {None}
        shape = LocalShape.of([scores[at] for at in self.used], variances)
        found = _latent_count(shape, dim, len(self.used) - 1, held_constant)
        self.dim = min(max(found, len(labels)), dim or MAX_NEURAL_LATENTS, len(variances))
        self.dim_is_clear, self.noise = shape.is_clear(self.dim), shape.noise(self.dim)
        # Whitened, except for the components past the latents, which are mostly curvature or noise.
        self.scale = (variances + variances[min(self.dim + 1, len(variances) - 1)]) ** -0.5
        self.sets = [(each * self.scale).astype(np.float32) for each in scores]
        self.held_out, self.sets[0] = np.split(
            self.sets[0], [min(HELD_OUT_ROWS, len(scores[0]) // 10)]
        )
        self._targets = [targets[at - 1] for at in self.used[1:]] if held_constant else None
        self._runs = [self._new_run(part) for part in HALVES]
        self._current = self._runs[0]
        self.half_encoders: list[FrozenMlp] = []  # once both halves are trained
        self.epochs = 0

    @property
    def finished(self) -> bool:
        return self.epochs == EPOCHS

    @property
    def curves(self) -> list[list[float]]:
        return [run.losses for run in self._runs if run.losses]

    @using_torch()
    def train_epoch(self) -> None:
        if self.epochs == 2 * HALF_EPOCHS:
            self._continue_the_better_run()
        elif self.epochs == HALF_EPOCHS:
            self._current = self._runs[1]
        run = self._current
        sets = [self.sets[at][run.part] for at in self.used]
        rows, sizes = as_tensor(np.vstack(sets)), np.array([len(each) for each in sets])
        variance, directions = float(rows.var(dim=0).mean()), self._directions(run, sets)
        for _ in range(self._epoch_steps):
            chosen, picks = _batch(sizes, self.dim, self.rng)
            loss, moments = _loss(run, rows[torch.from_numpy(picks)], len(chosen), variance)
            self._note(run, loss.item())
            if directions is not None:
                held = constancy_loss(moments, as_tensor(directions[chosen]))
                loss = loss + CONSTANCY_WEIGHT * held
            run.optimiser.step(loss)
        self.epochs += 1

    def trained(self) -> NeuralAutoencoder:
        """The autoencoder so far. Its recording, if there is one, ends with these weights."""
        run = self._current
        encoder = run.encoder.frozen()
        if run.recorder:
            self.recorder = replace(run.recorder)
            self.recorder.record(
                len(run.losses), run.losses[-1], encoder(self._inputs(run.recorder.x))
            )
        return NeuralAutoencoder(self.components, self.scale, encoder, run.decoder.frozen())

    def _new_run(self, part: slice) -> _Run:
        """Both networks start near a linear autoencoder, which their shortcuts hold."""
        baseline, *conditions = (self.sets[at][part] for at in self.used)
        each = START_ROWS // max(len(conditions), 1) + 1
        rows = np.vstack([baseline[:START_ROWS], *(rows[:each] for rows in conditions)])
        rows = self.rng.permutation(rows)[: 2 * START_ROWS].astype(float)
        linear_encoder = unfolding_encoder(rows / self.scale, rows, self.dim)
        linear_encoder = linear_encoder @ whitener(rows @ linear_encoder)
        linear_decoder = np.linalg.lstsq(rows @ linear_encoder, rows)[0]
        widths = [len(self.scale), WIDTH, WIDTH, self.dim]
        encoder = Mlp.random(widths, self.rng, shortcut=linear_encoder)
        decoder = Mlp.random(widths[::-1], self.rng, shortcut=linear_decoder)
        optimiser = self._optimiser([encoder, decoder], HALF_EPOCHS, RATE)
        return _Run(encoder, decoder, optimiser, part, self.recorder and replace(self.recorder))

    def _continue_the_better_run(self) -> None:
        self.half_encoders = [run.encoder.frozen() for run in self._runs]
        run = self._current = min(self._runs, key=self._held_out_loss)
        run.optimiser = self._optimiser([run.encoder, run.decoder], FINAL_EPOCHS, FINAL_RATE)
        run.part = slice(None)

    def _directions(self, run: _Run, sets: list[Array]) -> Array | None:
        """What each data set should hold constant, once the code has begun to straighten."""
        if not self._targets or len(run.losses) < GROUPING_EPOCH * self._epoch_steps:
            return None
        parts = [each[:JUDGED_ROWS] for each in sets]
        codes = run.encoder.frozen()(np.vstack(parts))
        ends = np.cumsum([len(each) for each in parts])
        directions = shared_directions(np.split(codes, ends[:-1]), self._targets)
        return directions if directions.any() else None

    def _held_out_loss(self, run: _Run) -> float:
        other = HALVES[1 - HALVES.index(run.part)]
        sets = [np.resize(self.sets[at][other], (JUDGED_ROWS, len(self.scale))) for at in self.used]
        rows = as_tensor(np.vstack(sets[:BATCH_SETS]))
        with torch.no_grad():
            return _loss(run, rows, len(sets[:BATCH_SETS]), float(rows.var(dim=0).mean()))[0].item()

    def _note(self, run: _Run, loss: float) -> None:
        if run.recorder and run.recorder.is_due(step := len(run.losses)):
            run.recorder.record(step, loss, run.encoder.frozen()(self._inputs(run.recorder.x)))
        run.losses.append(loss)

    def _optimiser(self, networks: list[Mlp], epochs: int, rate: float) -> OneCycleAdam:
        return OneCycleAdam(networks, epochs * self._epoch_steps, rate, WEIGHT_DECAY, MEMORY)

    @property
    def _epoch_steps(self) -> int:
        return EASY_EPOCH_STEPS if self.dim <= 2 else EPOCH_STEPS

    def _inputs(self, x: Array) -> Array:
        return np.asarray(self.components.scores(x) * self.scale)


def _latent_count(shape: LocalShape, most: int | None, conditions: int, held_constant: bool) -> int:
    """Too few codes can pass the checks on perfect interventions, and too many cannot.

    So where the data leave a doubt, each condition counts as a latent.
    """
    found = shape.latent_count(most)
    has_faint_latent = conditions == found + 1 and shape.is_certain(conditions)
    is_slight = not held_constant and not shape.is_certain(found) and conditions <= MOST_FOUND
    return max(found, conditions) if has_faint_latent or is_slight else found


def _batch(sizes: Array, dim: int, rng: Rng) -> tuple[Array, Array]:
    """Some data sets, with the baseline first, and the places of equally many rows from each."""
    chosen = np.arange(len(sizes))
    if len(sizes) > BATCH_SETS:
        chosen = np.r_[0, rng.choice(chosen[1:], BATCH_SETS - 1, replace=False)]
    each = max(BATCH_ROWS // len(chosen), ROWS_PER_LATENT * dim)
    starts = (sizes.cumsum() - sizes)[chosen, None]
    lengths: Array = sizes[chosen, None]
    picks: Array = rng.integers(lengths, size=(len(chosen), each))
    return chosen, (starts + picks).ravel()


def _loss(
    run: _Run, rows: torch.Tensor, sets: int, variance: float
) -> tuple[torch.Tensor, BatchMoments]:
    """The share of the variance that is not reconstructed, plus the loss of guessing conditions."""
    codes = run.encoder(rows)
    rebuilt = run.decoder(codes[::DECODED_SHARE])
    error = torch.nn.functional.mse_loss(rebuilt, rows[::DECODED_SHARE]) / variance
    moments = BatchMoments.of(codes, sets)
    return error + condition_loss(moments), moments
