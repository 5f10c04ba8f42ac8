"""Turns a trained neural autoencoder into a model with a whitened code, and checks its fit."""

from dataclasses import replace

import numpy as np

from crl_core.data.arrays import Array, random_stream
from crl_core.data.dataset import Inputs
from crl_core.formatting import counted, listed
from crl_core.learners.checks import NONE_IDENTIFIED, Check, checked, percent, rows_set_aside
from crl_core.learners.latents.alignment.condition_effects import ConditionCodes
from crl_core.learners.latents.autoencoder.polynomial import Training
from crl_core.learners.latents.encoding import (
    BASELINE_NOISE_ROWS,
    ignored_columns,
    require_rows,
    spare_codes,
    whitening_of,
)
from crl_core.learners.latents.model import LatentModel
from crl_core.learners.latents.neural.inputs import FAR, LEAST_ROWS
from crl_core.learners.latents.neural.trainer import NeuralAutoencoder, NeuralTrainer

LEAST_BASELINE_ROWS = 200  # with fewer, the checks could pass by chance
# The share of the variance that may stay unexplained beyond the noise. A briefly trained decoder
# leaves a few percent even when its code is right.
TOLERANCE = 0.15
# The misfit that the remaining bend in a trained network's code adds to a perfect intervention.
BEND = 0.2


def unaligned_network(
    trainer: NeuralTrainer, inputs: Inputs, width: int | None, seed: int, most: tuple[int, int]
) -> LatentModel:
    """The model after stage 1. `most` is how many rows stage 2 can use, as in `unaligned`."""
    autoencoder, dim = trainer.trained(), trainer.dim
    baseline = trainer.sets[0][: most[0]]
    centre, whitening = whitening_of(baseline, autoencoder.encoder(baseline), seed)
    errors = autoencoder.decoder(autoencoder.encoder(trainer.held_out)) - trainer.held_out
    errors /= autoencoder.scale
    variance = min(trainer.noise, _least_error(errors, dim))
    seen = []
    for index, (name, rows) in enumerate(zip(trainer.names, trainer.sets, strict=True)):
        require_rows(name, len(rows), dim)
        rows = rows[: most[index > 0]]
        codes = autoencoder.encoder(rows)
        moves = _moved_by_noise(autoencoder, rows, codes, variance) @ whitening
        noise = moves.T @ moves / len(moves)
        seen.append(ConditionCodes(name, (codes - centre) @ whitening, noise, BEND))
    training = _training(trainer, errors, variance)
    total = inputs.incomplete + len(inputs.baseline) + sum(map(len, inputs.conditions.values()))
    checks = [
        *ignored_columns(training, inputs.columns),
        *rows_set_aside(total, inputs.incomplete, trainer.outliers),
        *_unused_conditions(trainer),
        _fit_check(trainer, training),
        *spare_codes(dim, width),
    ]
    model = LatentModel.unaligned(
        autoencoder, training, inputs.columns, width or dim, centre, whitening, seen, checks
    )
    return replace(model, half_codes=[encoder(baseline) for encoder in trainer.half_encoders])


def _moved_by_noise(
    autoencoder: NeuralAutoencoder, rows: Array, codes: Array, variance: float
) -> Array:
    """How far codes move when noise like the data's own is added once more."""
    rows, codes = rows[:BASELINE_NOISE_ROWS], codes[:BASELINE_NOISE_ROWS]
    noise = random_stream(0).standard_normal(rows.shape) * np.sqrt(variance) * autoencoder.scale
    return np.asarray(autoencoder.encoder(rows + noise) - codes)


def _least_error(errors: Array, dim: int) -> float:
    """A bound on the noise's variance. The code absorbs the noise in `dim` directions."""
    variances = np.linalg.eigvalsh(errors.T @ errors / len(errors))[dim:]
    return float(np.quantile(variances.clip(0), 0.25)) if len(variances) else 0.0


def _training(trainer: NeuralTrainer, errors: Array, variance: float) -> Training:
    """`errors` are those of the held-out rows, and `variance` is the noise in one component."""
    components = trainer.components
    total = components.variances.sum() + components.rest
    left = (errors**2).sum(axis=1).mean() + components.rest
    noise = variance * (len(components.variances) - trainer.dim) + components.rest
    error, floor = float(left / total), float(min(noise, left) / total)
    converged = trainer.finished and _has_enough_rows(trainer) and error <= floor + TOLERANCE
    return Training(
        trainer.dim, None, trainer.curves, error, floor, converged, ignored=components.ignored
    )


def _has_enough_rows(trainer: NeuralTrainer) -> bool:
    return len(trainer.sets[0]) + len(trainer.held_out) >= LEAST_BASELINE_ROWS


def _unused_conditions(trainer: NeuralTrainer) -> list[Check]:
    unused = [name for index, name in enumerate(trainer.names) if index not in trainer.used]
    if not unused:
        return []
    text = (
        f"The network could not learn from {listed(unused)}. A condition needs at least "
        f"{LEAST_ROWS} rows, and must lie within {FAR} standard deviations of the "
        "observational data."
    )
    return [Check("The network can use every condition", False, text)]


def _fit_check(trainer: NeuralTrainer, training: Training) -> Check:
    text = (
        f"A neural network with {counted(training.dim, 'latent')} leaves "
        f"{percent(training.error)} of the variance of new rows unexplained. Noise accounts for "
        f"{percent(training.noise_floor)}."
    )
    if not trainer.dim_is_clear:
        text += " The data do not clearly show the number of latents."
    failure = "The network does not fit the observations."
    if not trainer.finished:
        failure = "The training was stopped early."
    elif not _has_enough_rows(trainer):
        failure = f"A network needs at least {LEAST_BASELINE_ROWS} rows with no intervention."
    return checked(
        "A network fits", training.converged, text, failure=failure, advice=NONE_IDENTIFIED
    )
