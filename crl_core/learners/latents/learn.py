"""Both stages together: observations in, latents out."""

from dataclasses import replace

from numpy.typing import ArrayLike

from crl_core.data.arrays import Array, one_of, subsample, whole_number
from crl_core.data.dataset import Conditions, Dataset, Inputs, unpack
from crl_core.learners.latents.autoencoder import rows_needed
from crl_core.learners.latents.methods import METHODS, Method, Trainer
from crl_core.learners.latents.model import LatentModel
from crl_core.learners.latents.support_alignment import fill_corners
from crl_core.polynomials import monomial_count
from crl_core.threads import one_thread

MAX_LATENTS = 50
MAX_DEGREE = 8
MAX_MONOMIALS = 1_001
MAX_COLUMNS = 2_048
MAX_EPOCHS = 10_000
ALIGNMENT_ROWS = 20_000


@one_thread()
def learn_latents(
    x: Dataset | ArrayLike,
    interventions: Conditions = (),
    *,
    latent_dim: int,
    degree: int,
    align: str = "do",
    partners: int = 1,
    method: str = "fast",
    epochs: int = 200,
    seed: int = 0,
) -> LatentModel:
    """Recover the latents behind observations that are a polynomial of them.

    Args:
        x: `(rows, n)` observational data, or a Dataset.
        interventions: one `(rows_i, n)` table per intervention.
        latent_dim: the number of latents.
        degree: the degree of the polynomial.
        align: `"do"` pins one code per do-intervention, in their order. `"support"` makes the
            codes' supports independent and needs no interventions. `"block"` takes one perfect or
            imperfect intervention, and makes the support of code 0 independent of the next
            `partners` codes' under it. `"none"` leaves an affine image of the latents.
        partners: see `align`.
        method: `"fast"`, or the paper's recipe as `"paper"` or `"paper_mlp"`.
        epochs: the most that the paper's recipe may train for.
        seed: fixes the result.
    """
    one_of(align, "align", ("do", "support", "block", "none"))
    one_of(method, "method", tuple(METHODS))
    whole_number(epochs, "epochs", 1, MAX_EPOCHS)
    inputs = checked(x, interventions, latent_dim, degree)
    if align == "block":
        whole_number(partners, "partners", 1, latent_dim - 1)
        if (count := len(inputs.conditions)) != 1:
            raise ValueError(f'align="block" takes exactly one intervention, not {count}')

    trainer = METHODS[method].start(inputs.baseline, int(latent_dim), int(degree), seed)
    train(trainer, inputs.baseline, until=epochs)
    return aligned(trainer, METHODS[method], inputs, align, seed, partners)


def checked(x: Dataset | ArrayLike, interventions: Conditions, dim: int, degree: int) -> Inputs:
    dim = whole_number(dim, "latent_dim", 1, MAX_LATENTS)
    degree = whole_number(degree, "degree", 1, MAX_DEGREE)
    if (terms := monomial_count(dim, degree)) > MAX_MONOMIALS:
        raise ValueError(
            f"latent_dim = {dim} and degree = {degree} give {terms:,} monomials; "
            f"the limit is {MAX_MONOMIALS:,}"
        )
    inputs = unpack(x, interventions, least=(rows_needed(dim, degree), dim + 2))
    if not dim <= inputs.columns.count <= MAX_COLUMNS:
        raise ValueError(f"x has {inputs.columns.count} columns; it needs {dim} to {MAX_COLUMNS:,}")
    return inputs


def train(trainer: Trainer, x: Array, until: int) -> None:
    """Stage 1, to its end or to the epoch `until`."""
    while not trainer.finished and trainer.epochs < until:
        trainer.train_epoch(x)


def aligned(
    trainer: Trainer, method: Method, inputs: Inputs, align: str, seed: int, partners: int = 1
) -> LatentModel:
    """Stage 2, on what the trainer has reached."""
    x, rng = inputs.baseline, trainer.rng
    model = LatentModel.unaligned(*trainer.trained(x), inputs.columns, x, seed)
    if align == "none":
        return model
    if align == "support":
        return replace(model, unmixing=method.box(model.white(subsample(x, ALIGNMENT_ROWS)), rng))
    most = 2_000 if align == "do" else ALIGNMENT_ROWS
    sets = {name: model.white(subsample(rows, most)) for name, rows in inputs.conditions.items()}
    model = replace(model, seen=model.seen | sets)
    if align == "block":
        (codes,) = sets.values()
        return replace(model, unmixing=fill_corners(codes, partners, rng))
    unmixing, pinned = method.pin(list(sets.values()), model, rng)
    return replace(model, unmixing=unmixing, pinned=pinned)
