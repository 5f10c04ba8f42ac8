"""`learn_latents`: trains the autoencoder (stage 1), then aligns its code (stage 2)."""

from dataclasses import dataclass

from numpy.typing import ArrayLike

from crl_core.data.arrays import one_of, whole_number
from crl_core.data.dataset import Conditions, Dataset, Inputs, unpack
from crl_core.learners.latents.aligning import MAX_ROWS_BY_ALIGNMENT, aligned
from crl_core.learners.latents.autoencoder.polynomial import rows_needed
from crl_core.learners.latents.autoencoder.size_search import MAX_DEGREE, MAX_LATENTS, MAX_MONOMIALS
from crl_core.learners.latents.encoding import Cleaned, unaligned
from crl_core.learners.latents.methods import METHODS, Trainer
from crl_core.learners.latents.model import LatentModel
from crl_core.learners.latents.training_recorder import TrainingRecorder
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
    """Recover the latent variables from observations that are a polynomial of them.

    This is the method of Ahuja et al. 2023. An autoencoder finds the latents up to an affine
    map. Interventions, or the shape of the latents' support, then determine that map.

    Args:
        x: Observational data of shape `(rows, columns)`, or a Dataset.
        interventions: One table of the same columns for each intervention.
        latent_dim: The most latents that there may be. By default it is found from the data.
        degree: The highest degree that the polynomial may have. By default it is found too.
        align: What determines the affine map. `"do"` takes interventions that hold a latent
            constant, and gives one code for each, in their order. `"perfect"` takes
            interventions that cut a latent off from its causes, in a linear SCM. `"support"`
            makes the codes' supports independent, and needs no interventions. `"block"` takes
            one intervention, and makes the support of code 0 independent of the next `partners`
            codes under it. `"none"` leaves the codes an affine mix of the latents.
        partners: For `align="block"`, how many codes are to be independent of code 0.
        method: `"fast"`, or the paper's training recipe as `"paper"` or `"paper_mlp"`.
        epochs: The most epochs that the paper's recipe may train for.
        seed: The same seed gives the same model.

    Returns:
        A model with `.encode(x)` and `.decode(z)`. Its `.identified` says which codes passed the
        identifiability checks, and `.checks` gives the evidence.

    Example:
        >>> import crl_core as crl
        >>> world = crl.World("a = uniform(-1, 1); b = a + normal(0, 0.5)", degree=2)
        >>> data, _ = world.sample(1_000, ["a = 0.5", "b = 0"])
        >>> model = crl.learn_latents(data)
        >>> fresh, truth = world.sample(500, seed=1)
        >>> round(crl.mcc(model.encode(fresh.baseline), truth.latents))
        100
    """
    learner = LatentLearner(latent_dim, degree, align, partners, method, epochs, seed)
    return learner.fit(x, interventions)


@dataclass
class LatentLearner:
    """`learn_latents` as an object, so that a page can record, pause and stop the training.

    It keeps no rows, so it is small enough to send from one process to another.
    """

    latent_dim: int | None = None
    degree: int | None = None
    align: str = "do"
    partners: int = 1
    method: str = "fast"
    epochs: int = 200
    seed: int = 0
    recorder: TrainingRecorder | None = None
    trainer: Trainer | None = None  # set once the training has begun

    def fit(self, x: Dataset | ArrayLike, interventions: Conditions = ()) -> LatentModel:
        model = self.train(x, interventions, more_epochs=MAX_EPOCHS)
        assert model is not None
        return model

    def train(
        self, x: Dataset | ArrayLike, interventions: Conditions = (), *, more_epochs: int
    ) -> LatentModel | None:
        """Returns None if training is not over after `more_epochs`. Call it again to go on."""
        inputs = self._validated(x, interventions)
        cleaned = Cleaned.of(inputs.baseline, self.latent_dim, self.degree)
        if self.trainer is None:
            self.trainer = METHODS[self.method].start(
                cleaned.x, cleaned.spectrum, self.latent_dim, self.degree, self.seed
            )
            self.trainer.recorder = self.recorder
        trainer, pause_at = self.trainer, self.trainer.epochs + more_epochs
        while not trainer.finished and trainer.epochs < self.epochs:
            if trainer.epochs == pause_at:
                return None
            trainer.train_epoch(cleaned.x)
        return self.aligned(
            unaligned(trainer, cleaned, inputs, self.seed, MAX_ROWS_BY_ALIGNMENT[self.align])
        )

    def aligned(self, model: LatentModel, conditions: int | None = None) -> LatentModel:
        """The model, aligned by its first few conditions, or by all of them."""
        assert self.trainer is not None
        method = METHODS[self.method]
        return aligned(model, method, self.align, self.trainer.rng, self.partners, conditions)

    def _validated(self, x: Dataset | ArrayLike, interventions: Conditions) -> Inputs:
        one_of(self.align, "align", tuple(MAX_ROWS_BY_ALIGNMENT))
        one_of(self.method, "method", tuple(METHODS))
        whole_number(self.epochs, "epochs", 1, MAX_EPOCHS)
        inputs = _unpacked(x, interventions, self.latent_dim, self.degree)
        if self.align == "block":
            whole_number(self.partners, "partners", 1, (self.latent_dim or MAX_LATENTS) - 1)
            if (count := len(inputs.conditions)) != 1:
                raise ValueError(f'align="block" takes exactly one intervention, not {count}')
        return inputs


def _unpacked(
    x: Dataset | ArrayLike, interventions: Conditions, dim: int | None, degree: int | None
) -> Inputs:
    """The data as arrays, if they have enough rows and columns for a model of these sizes."""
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
