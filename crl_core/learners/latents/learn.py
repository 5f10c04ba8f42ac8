"""Both stages together: observations in, latents out."""

from numpy.typing import ArrayLike

from crl_core.data.arrays import Array, one_of, whole_number
from crl_core.data.dataset import Conditions, Dataset, Inputs, unpack
from crl_core.learners.latents.autoencoder.polynomial import rows_needed
from crl_core.learners.latents.autoencoder.size_search import MAX_DEGREE, MAX_LATENTS, MAX_MONOMIALS
from crl_core.learners.latents.methods import METHODS, Trainer
from crl_core.learners.latents.model import LatentModel
from crl_core.learners.latents.stage_one import Cleaned, unaligned
from crl_core.learners.latents.stage_two import ROWS, aligned
from crl_core.polynomials import monomial_count
from crl_core.threads import one_thread

MAX_COLUMNS = 2_048
MAX_EPOCHS = 10_000


@one_thread()
def learn_latents(
    x: Dataset | ArrayLike,
    interventions: Conditions = (),
    *,
    latent_dim: int | None = None,
    degree: int | None = None,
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
        latent_dim: the most latents that there may be. By default it is found from the data.
        degree: the highest degree that the polynomial may have. By default it is found too.
        align: `"do"` pins one code per latent that do-interventions single out, in their order.
            `"perfect"` takes interventions that leave a spread, in a linear SCM. `"support"` makes
            the codes' supports independent and needs no interventions. `"block"` takes one perfect
            or imperfect intervention, and makes the support of code 0 independent of the next
            `partners` codes' under it. `"none"` leaves an affine image of the latents.
        partners: see `align`.
        method: `"fast"`, or the paper's recipe as `"paper"` or `"paper_mlp"`.
        epochs: the most that the paper's recipe may train for.
        seed: fixes the result.
    """
    one_of(align, "align", tuple(ROWS))
    one_of(method, "method", tuple(METHODS))
    whole_number(epochs, "epochs", 1, MAX_EPOCHS)
    inputs = checked(x, interventions, latent_dim, degree)
    if align == "block":
        whole_number(partners, "partners", 1, (latent_dim or MAX_LATENTS) - 1)
        if (count := len(inputs.conditions)) != 1:
            raise ValueError(f'align="block" takes exactly one intervention, not {count}')

    cleaned = Cleaned.of(inputs.baseline, latent_dim, degree)
    trainer = METHODS[method].start(cleaned.x, cleaned.spectrum, latent_dim, degree, seed)
    train(trainer, cleaned.x, until=epochs)
    model = unaligned(trainer, cleaned, inputs, seed, ROWS[align])
    return aligned(model, METHODS[method], align, trainer.rng, partners)


def checked(
    x: Dataset | ArrayLike, interventions: Conditions, dim: int | None, degree: int | None
) -> Inputs:
    dim = 1 if dim is None else whole_number(dim, "latent_dim", 1, MAX_LATENTS)
    degree = 1 if degree is None else whole_number(degree, "degree", 1, MAX_DEGREE)
    if (terms := monomial_count(dim, degree)) > MAX_MONOMIALS:
        raise ValueError(
            f"latent_dim = {dim} and degree = {degree} give {terms:,} monomials; "
            f"the limit is {MAX_MONOMIALS:,}"
        )
    inputs = unpack(x, interventions, least=(rows_needed(dim, degree), dim + 2), gaps=True)
    if not dim <= inputs.columns.count <= MAX_COLUMNS:
        raise ValueError(f"x has {inputs.columns.count} columns; it needs {dim} to {MAX_COLUMNS:,}")
    return inputs


def train(trainer: Trainer, x: Array, until: int) -> None:
    """Stage 1, to its end or to the epoch `until`."""
    while not trainer.finished and trainer.epochs < until:
        trainer.train_epoch(x)
