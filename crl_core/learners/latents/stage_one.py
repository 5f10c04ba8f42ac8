"""Stage 1: encodes the baseline and each condition, whitens the codes, and checks the fit."""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import polar

from crl_core.data.arrays import Array, random_stream, standardise, subsample
from crl_core.data.cleaning.outlying_rows import (
    baseline_without_outliers,
    condition_without_outliers,
)
from crl_core.data.dataset import Inputs
from crl_core.data.principal_components import Spectrum, whitener
from crl_core.formatting import counted, listed
from crl_core.learners.checks import Check, rows_set_aside
from crl_core.learners.latents.alignment.axes import Axes
from crl_core.learners.latents.alignment.condition_effects import ConditionCodes
from crl_core.learners.latents.autoencoder.linear_decoder_checks import fit_is_no_test
from crl_core.learners.latents.autoencoder.polynomial import Autoencoder, Training, has_few_columns
from crl_core.learners.latents.methods import Trainer
from crl_core.learners.latents.model import LatentModel
from crl_core.polynomials import monomial_count

# The effect of noise on the codes is noise_rows on this many rows, since encoding can be slow.
BASELINE_NOISE_ROWS = 400
CONDITION_NOISE_ROWS = 80
NO_NOISE = 1e-10  # a smaller variance is rounding
ORIENTING_ROWS = 2_000  # enough to orient the code's axes in the same way on every machine
POOR = 0.01  # a code that leaves this share of its row unexplained may be in a local minimum
FAR_WORSE = 100  # it is, if that is also this many times what the median row's code leaves


@dataclass(frozen=True)
class Cleaned:
    """The baseline without its outliers, and the sizes that the user gave."""

    x: Array
    spectrum: Spectrum
    dim: int | None
    degree: int | None

    @classmethod
    def of(cls, x: Array, dim: int | None, degree: int | None) -> Cleaned:
        x, spectrum = baseline_without_outliers(
            x, monomial_count(dim, degree) - 1 if dim and degree else None
        )
        if not spectrum.directions:
            raise ValueError("x varies in only 0 directions: every column is constant")
        return cls(x, spectrum, dim, degree)


def unaligned(
    trainer: Trainer, cleaned: Cleaned, inputs: Inputs, seed: int, most: tuple[int, int]
) -> LatentModel:
    """The model after stage 1, whose codes are an unknown affine function of the latents.

    `most` is how many rows stage 2 can use, of the baseline and of a condition.
    """
    autoencoder, training = trainer.trained(cleaned.x)
    x, dim = subsample(cleaned.x, most[0]), training.dim
    codes = autoencoder.encode(x)
    centre, whitening = codes.mean(axis=0), whitener(codes)
    # Reconstruction leaves the code's axes open, and rounding would pick other ones on another
    # machine. Turn them towards random mixtures of the columns, which depend on the seed alone.
    weights = random_stream(seed, 0).standard_normal((x.shape[1], dim))
    mixtures = standardise(x[:ORIENTING_ROWS])[0] @ weights
    whitening = whitening @ polar(((codes[:ORIENTING_ROWS] - centre) @ whitening).T @ mixtures)[0]

    def whitened_rows(name: str, rows: Array, codes: Array, noise_rows: int) -> ConditionCodes:
        moves = _moved_by_noise(autoencoder, rows, codes, noise_rows) @ whitening
        return ConditionCodes(name, (codes - centre) @ whitening, moves.T @ moves / len(moves))

    sets = [whitened_rows("baseline", x, codes, BASELINE_NOISE_ROWS)]
    outliers = len(inputs.baseline) - len(cleaned.x)
    few_columns = has_few_columns(len(cleaned.spectrum.variances), dim, training.degree)
    lost = 0
    for name, given in inputs.conditions.items():
        rows = condition_without_outliers(given, cleaned.spectrum)
        outliers += len(given) - len(rows)
        if len(rows) < dim + 2:
            raise ValueError(
                f"Condition {name!r} has too few rows: {len(rows)}, where {dim + 2} are needed"
            )
        rows = subsample(rows, most[1])
        codes = autoencoder.encode(rows)
        if few_columns and (found := _decodes_back(autoencoder, rows, codes)).sum() >= dim + 2:
            rows, codes, lost = rows[found], codes[found], lost + int((~found).sum())
        sets.append(whitened_rows(name, rows, codes, CONDITION_NOISE_ROWS))
    total = inputs.incomplete + len(inputs.baseline) + sum(map(len, inputs.conditions.values()))
    checks = [*rows_set_aside(total, inputs.incomplete, outliers), *_fit_checks(training, cleaned)]
    if lost:
        text = (
            f"The encoder found no code that reconstructs {counted(lost, 'row')} of the "
            "conditions, so the alignment did not use them. More columns would help."
        )
        checks.append(Check("Every row has a code", False, text))
    if training.ignored:
        names = listed(inputs.columns.labels[column] for column in training.ignored)
        text = f"Left out {names}: a row counter, or unrelated to the other columns."
        checks.insert(0, Check("Every column is usable", False, text))
    width, axes = cleaned.dim or dim, Axes.unidentified(np.eye(dim), [])
    return LatentModel(
        autoencoder, training, inputs.columns, width, centre, whitening, sets, checks, axes
    )


def _decodes_back(autoencoder: Autoencoder, x: Array, codes: Array) -> Array:
    """For each row, whether its code reconstructs it about as well as the other rows' codes do.

    With fewer columns than monomials each code is searched for, and a search can end far off.
    """
    whiten = autoencoder.subspace.whiten
    with np.errstate(all="ignore"):  # a row far from the baseline may overflow
        whitened = whiten(x)
        errors = ((whiten(autoencoder.decode(codes)) - whitened) ** 2).sum(axis=1)
        errors /= 1 + (whitened**2).sum(axis=1)
        return np.asarray(errors <= max(FAR_WORSE * np.median(errors), POOR))


def _moved_by_noise(autoencoder: Autoencoder, x: Array, codes: Array, count: int) -> Array:
    """How far codes move when noise like the data's own is added once more."""
    subspace = autoencoder.subspace
    if subspace.noise < NO_NOISE:
        return np.zeros((1, codes.shape[1]))
    rows = np.linspace(0, len(x) - 1, count).astype(int)
    noise = random_stream(0).standard_normal((count, len(subspace.variances)))
    added = subspace.restore(noise * np.sqrt(subspace.noise / subspace.variances)) - subspace.mean
    return np.asarray(autoencoder.encode(x[rows] + added) - codes[rows])


def _fit_checks(training: Training, cleaned: Cleaned) -> list[Check]:
    sizes = f"{counted(training.dim, 'latent')} at degree {training.degree}"
    left = f"{training.error:.2%} of the held-out variance"
    noise = f"noise explains {training.noise_floor:.2%}"
    terms, columns = monomial_count(training.dim, training.degree), len(cleaned.spectrum.variances)
    if not training.converged:
        text = f"The fit with {sizes} leaves {left}, where {noise}."
        if cleaned.dim is None or cleaned.degree is None:
            text = f"No polynomial that was tried fits. The nearest has {sizes}, and leaves {left}."
        elif training.unit == "Epoch":
            text += " More epochs may help."
        elif columns < terms:
            text += (
                f" With {columns} columns for {terms} monomials, none is left to show the noise."
            )
        elif cleaned.spectrum.rank >= terms:
            text += (
                f" The data vary in {cleaned.spectrum.rank} directions, and those sizes give only "
                f"{terms - 1}. Leave out latent_dim and degree to search for others."
            )
        return [Check("A polynomial fits", False, f"{text} No code is claimed.")]
    text = f"The fit with {sizes} leaves {left}, and {noise}."
    if (cleaned.degree or 0) > training.degree:
        text += f" Degree {cleaned.degree} is not needed."
    if has_few_columns(columns, training.dim, training.degree) and None in (
        cleaned.dim,
        cleaned.degree,
    ):
        text += f" With only {columns} columns other sizes may fit too; give any that you know."
    if fit_is_no_test(columns, training.dim, training.degree):
        text += " With so few columns a curved decoder would pass too, so this is no evidence."
    checks = [Check("A polynomial fits", True, text)]
    if spare := (cleaned.dim or training.dim) - training.dim:
        text = f"The data show only {training.dim}, so the last {counted(spare, 'code')} "
        text += "is spare, and always 0." if spare == 1 else "are spare, and always 0."
        checks.append(Check(f"There are {cleaned.dim} latents", False, text))
    if training.slack:
        checks.append(
            Check("The code cannot be bent", False, f"{training.slack} No code is claimed.")
        )
    return checks
