"""Stage 1: encodes the baseline and each condition, whitens the codes, and checks the fit."""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import polar

from crl_core.data.arrays import Array, random_stream, standardise, subsample
from crl_core.data.cleaning.outlying_rows import (
    baseline_without_outliers,
    condition_without_outliers,
)
from crl_core.data.column_matching import Columns
from crl_core.data.dataset import Inputs
from crl_core.data.principal_components import Spectrum, whitener
from crl_core.formatting import counted, listed
from crl_core.learners.checks import NONE_IDENTIFIED, Check, percent, rows_set_aside
from crl_core.learners.latents.alignment.condition_effects import ConditionCodes
from crl_core.learners.latents.autoencoder.linear_decoder_checks import fit_is_no_test
from crl_core.learners.latents.autoencoder.polynomial import (
    SubspaceAutoencoder,
    Training,
    has_few_columns,
)
from crl_core.learners.latents.methods import Trainer
from crl_core.learners.latents.model import LatentModel
from crl_core.polynomials import monomial_count

# The effect of noise on the codes is measured on this many rows, since encoding can be slow.
BASELINE_NOISE_ROWS = 400
CONDITION_NOISE_ROWS = 80
NO_NOISE = 1e-10  # a smaller variance is rounding
ORIENTING_ROWS = 2_000  # enough to orient the code's axes in the same way on every machine
POOR = 0.01  # a code that leaves this share of its row unexplained may be in a local minimum
FAR_WORSE = 100  # it is, if that is also this many times what the median row's code leaves
NEARLY_NOISE = (
    0.001  # a failed fit whose error is this close to the noise would look like a good one
)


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
            raise ValueError("x does not vary: every column is constant")
        return cls(x, spectrum, dim, degree)


def unaligned(
    trainer: Trainer, cleaned: Cleaned, inputs: Inputs, seed: int, most: tuple[int, int]
) -> LatentModel:
    """The model after stage 1, whose codes are an unknown affine function of the latents.

    `most` is how many rows stage 2 can use, of the baseline and of a condition.
    """
    autoencoder, training = trainer.trained(cleaned.x)
    assert training.degree
    x, dim = subsample(cleaned.x, most[0]), training.dim
    codes = autoencoder.encode(x)
    centre, whitening = whitening_of(x, codes, seed)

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
        require_rows(name, len(rows), dim)
        rows = subsample(rows, most[1])
        codes = autoencoder.encode(rows)
        if few_columns and (found := _decodes_back(autoencoder, rows, codes)).sum() >= dim + 2:
            rows, codes, lost = rows[found], codes[found], lost + int((~found).sum())
        sets.append(whitened_rows(name, rows, codes, CONDITION_NOISE_ROWS))
    total = inputs.incomplete + len(inputs.baseline) + sum(map(len, inputs.conditions.values()))
    checks = [*rows_set_aside(total, inputs.incomplete, outliers), *_fit_checks(training, cleaned)]
    if lost:
        text = (
            f"The encoder found no code for {counted(lost, 'row')} under intervention. Rows "
            "without a code were not used to align the codes. More observed columns would help."
        )
        checks.append(Check("Every row has a code", False, text))
    checks = ignored_columns(training, inputs.columns) + checks
    return LatentModel.unaligned(
        autoencoder, training, inputs.columns, cleaned.dim or dim, centre, whitening, sets, checks
    )


def whitening_of(x: Array, codes: Array, seed: int) -> tuple[Array, Array]:
    """The mean of the baseline's codes, and the matrix that whitens them."""
    centre, whitening = codes.mean(axis=0), whitener(codes)
    # Reconstruction leaves the code's axes open, and rounding would pick other ones on another
    # machine. Turn them towards random mixtures of the columns, which depend on the seed alone.
    weights = random_stream(seed, 0).standard_normal((x.shape[1], codes.shape[1]))
    mixtures = standardise(x[:ORIENTING_ROWS])[0] @ weights
    turn = polar(((codes[:ORIENTING_ROWS] - centre) @ whitening).T @ mixtures)[0]
    return centre, whitening @ turn


def require_rows(condition: str, rows: int, dim: int) -> None:
    if rows < dim + 2:
        raise ValueError(
            f"Condition {condition!r} has too few rows: it has {rows}, and needs {dim + 2}"
        )


def ignored_columns(training: Training, columns: Columns) -> list[Check]:
    if not training.ignored:
        return []
    names = listed(columns.labels[column] for column in training.ignored)
    text = (
        f"The learner left out {names}. A column is left out if it only numbers the rows, or "
        "is unrelated to the other columns."
    )
    return [Check("Every column is usable", False, text)]


def spare_codes(found: int, asked: int | None) -> list[Check]:
    if not (spare := (asked or found) - found):
        return []
    last = "code is" if spare == 1 else f"{spare} codes are"
    text = (
        f"The data show only {counted(found, 'latent')}, and not {asked}. So the last {last} "
        "always 0."
    )
    return [Check(f"There are {asked} latents", False, text)]


def _decodes_back(autoencoder: SubspaceAutoencoder, x: Array, codes: Array) -> Array:
    """For each row, whether its code reconstructs it about as well as the other rows' codes do.

    With fewer columns than monomials each code is searched for, and a search can end far off.
    """
    whiten = autoencoder.subspace.whiten
    with np.errstate(all="ignore"):  # a row far from the baseline may overflow
        whitened = whiten(x)
        errors = ((whiten(autoencoder.decode(codes)) - whitened) ** 2).sum(axis=1)
        errors /= 1 + (whitened**2).sum(axis=1)
        return np.asarray(errors <= max(FAR_WORSE * np.median(errors), POOR))


def _moved_by_noise(autoencoder: SubspaceAutoencoder, x: Array, codes: Array, count: int) -> Array:
    """How far codes move when noise like the data's own is added once more."""
    subspace = autoencoder.subspace
    if subspace.noise < NO_NOISE:
        return np.zeros((1, codes.shape[1]))
    rows = np.linspace(0, len(x) - 1, count).astype(int)
    noise = random_stream(0).standard_normal((count, len(subspace.variances)))
    added = subspace.restore(noise * np.sqrt(subspace.noise / subspace.variances)) - subspace.mean
    noisy: Array = x[rows] + added
    return np.asarray(autoencoder.encode(noisy) - codes[rows])


def _fit_checks(training: Training, cleaned: Cleaned) -> list[Check]:
    assert training.degree
    columns = len(cleaned.spectrum.variances)
    fit = (
        f"{counted(training.dim, 'latent')} and degree {training.degree} leaves "
        f"{percent(training.error)} of the variance of new rows unexplained. Noise accounts for "
        f"{percent(training.noise_floor)}."
    )
    if not training.converged:
        return [Check("A polynomial fits", False, _why_no_fit(training, cleaned, fit))]
    text = f"The fit with {fit}"
    if (cleaned.degree or 0) > training.degree:
        text += f" Degree {cleaned.degree} is not needed."
    searched = None in (cleaned.dim, cleaned.degree)
    if searched and has_few_columns(columns, training.dim, training.degree):
        text += (
            f" With only {counted(columns, 'column')}, another number of latents or another "
            "degree may fit too. Set them if you know them."
        )
    if fit_is_no_test(columns, training.dim, training.degree):
        text += " With so few columns, this fit does not show that the decoder is linear."
    checks = [Check("A polynomial fits", True, text), *spare_codes(training.dim, cleaned.dim)]
    if training.slack:
        text = (
            f"The codes may be curved functions of the latents. {training.slack} {NONE_IDENTIFIED}"
        )
        checks.append(Check("The codes are a linear mix of the latents", False, text))
    return checks


def _why_no_fit(training: Training, cleaned: Cleaned, fit: str) -> str:
    assert training.degree
    terms, columns = monomial_count(training.dim, training.degree), len(cleaned.spectrum.variances)
    text = f"The polynomial does not fit the observations. The fit with {fit}"
    advice = ""
    if cleaned.dim is None or cleaned.degree is None:
        text = f"No polynomial that was tried fits the observations. The closest fit with {fit}"
    elif training.unit == "Epoch":
        advice = "Longer training may help."
    elif columns < terms:
        advice = (
            f"The polynomial has {terms} terms, so {counted(columns, 'column')} cannot show how "
            "much of the error is noise."
        )
    elif cleaned.spectrum.rank >= terms:
        advice = (
            f"The observations vary in {cleaned.spectrum.rank} directions, and this polynomial in "
            f"only {terms - 1}. More latents or a higher degree may fit."
        )
    if training.error < training.noise_floor + NEARLY_NOISE:
        text += (
            " That alone is not enough: the data must show that only noise is left, in every "
            "direction."
        )
    return f"{text} {NONE_IDENTIFIED} {advice}".strip()
