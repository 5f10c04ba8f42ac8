"""`learn_latents`: trains the autoencoder (stage 1), then aligns its code (stage 2)."""

from collections.abc import Callable, Hashable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial

from numpy.typing import ArrayLike

from crl_core.data.arrays import one_of, whole_number
from crl_core.data.dataset import Conditions, Dataset, Inputs, unpack
from crl_core.learners.latents import choice
from crl_core.learners.latents.aligning import MAX_ROWS_BY_ALIGNMENT, aligned
from crl_core.learners.latents.autoencoder.polynomial import rows_needed
from crl_core.learners.latents.autoencoder.size_search import (
    MAX_DEGREE,
    MAX_LATENTS,
    MAX_MONOMIALS,
    NoQuickFitError,
)
from crl_core.learners.latents.encoding import Cleaned, unaligned
from crl_core.learners.latents.known_targets import target_labels
from crl_core.learners.latents.methods import LABELS, METHODS, PolynomialTrainer, Start, Trainer
from crl_core.learners.latents.model import LatentModel
from crl_core.learners.latents.neural.encoding import unaligned_network
from crl_core.learners.latents.neural.inputs import LEAST_ROWS
from crl_core.learners.latents.neural.trainer import MAX_NEURAL_LATENTS, NeuralTrainer
from crl_core.learners.latents.training_recorder import TrainingRecorder
from crl_core.learners.targets import Targets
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
    align: str | None = None,
    partners: int = 1,
    method: str = "auto",
    targets: Targets = None,
    epochs: int = 200,
    seed: int = 0,
) -> LatentModel:
    """Recover the latent variables from observations that are a smooth function of them.

    This is the method of Ahuja et al. 2023. An autoencoder finds the latents up to an affine
    map. Interventions, or the shape of the latents' support, then determine that map.

    If the observations are a polynomial of the latents, one do-intervention on each is enough. Any
    other decoder takes a neural network, and either three or more do-values for each latent, or a
    perfect intervention on each. A code is then a monotone function of its latent.

    Args:
        x: Observational data of shape `(rows, columns)`, or a Dataset.
        interventions: One table of the same columns for each intervention.
        latent_dim: The most latents that there may be. By default it is found from the data.
        degree: Says that the decoder is a polynomial of at most this degree. By default the degree
            is found too.
        align: What determines the affine map. `"do"` takes interventions that hold a latent
            constant, and gives one code for each, in their order. `"perfect"` takes
            interventions that cut a latent off from its causes, in a linear SCM. `"support"`
            makes the codes' supports independent, and needs no interventions. `"block"` takes
            one intervention, and makes the support of code 0 independent of the next `partners`
            codes under it. `"none"` leaves the codes an affine mix of the latents. The default
            is `"do"`. If a network's conditions hold nothing constant, it is aligned as for
            `"perfect"`, but no code counts as identified.
        partners: For `align="block"`, how many codes are to be independent of code 0.
        method: `"fast"` fits a polynomial decoder, and `"neural"` a neural network. `"auto"` takes
            the polynomial where it fits, and otherwise the network. `"paper"` and `"paper_mlp"`
            are the paper's training recipe.
        targets: Which conditions act on the same latent, if you know. It is a list with a name or
            number for each condition's latent, or a dict of them by condition. None means unknown.
        epochs: The most epochs that a network may train for.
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
    learner = LatentLearner(latent_dim, degree, align, partners, method, epochs, seed, targets)
    return learner.fit(x, interventions)


@dataclass
class LatentLearner:
    """`learn_latents` as an object, so that a page can record, pause and stop the training.

    It keeps no more of the rows than a few principal components, so it is small enough to send
    from one process to another.
    """

    latent_dim: int | None = None
    degree: int | None = None
    align: str | None = None
    partners: int = 1
    method: str = "auto"
    epochs: int = 200
    seed: int = 0
    targets: Targets = None
    recorder: TrainingRecorder | None = None
    trainer: Trainer | NeuralTrainer | None = None  # set once the training has begun
    _polynomial: LatentModel | None = None  # the one that "auto" tried first
    _labels: Sequence[Hashable] = ()  # `targets`, for each condition

    def fit(self, x: Dataset | ArrayLike, interventions: Conditions = ()) -> LatentModel:
        model = self.train(x, interventions, more_epochs=MAX_EPOCHS)
        assert model is not None
        return model

    def train(
        self, x: Dataset | ArrayLike, interventions: Conditions = (), *, more_epochs: int
    ) -> LatentModel | None:
        """Returns None if training is not over after `more_epochs`. Call it again to go on."""
        inputs = self._validated(x, interventions)
        self._labels = target_labels(self.targets, list(inputs.conditions))
        if self.method == "neural":
            return self._train_network(inputs, more_epochs)
        if self.method == "auto" and self._network_may_help(inputs):
            return self._train_either(inputs, more_epochs)
        return self._train_on_baseline(inputs, more_epochs)

    def aligned(self, model: LatentModel, conditions: int | None = None) -> LatentModel:
        """The model, aligned by its first few conditions, or by all of them."""
        assert self.trainer is not None
        method, rng = METHODS.get(self.method, METHODS["fast"]), self.trainer.rng
        return aligned(model, method, self.align, rng, self.partners, conditions, self._labels)

    def _train_on_baseline(
        self, inputs: Inputs, more_epochs: int, start: Start | None = None
    ) -> LatentModel | None:
        """Trains a polynomial autoencoder, or the paper's. Neither needs the conditions."""
        cleaned = Cleaned.of(inputs.baseline, self.latent_dim, self.degree)
        if self.trainer is None:
            start = start or METHODS.get(self.method, METHODS["fast"]).start
            self.trainer = start(
                cleaned.x, cleaned.spectrum, self.latent_dim, self.degree, self.seed
            )
            self.trainer.recorder = self.recorder
        trainer = self.trainer
        assert not isinstance(trainer, NeuralTrainer)
        if not self._run_epochs(partial(trainer.train_epoch, cleaned.x), more_epochs):
            return None
        most = MAX_ROWS_BY_ALIGNMENT[self.align or "do"]
        return self.aligned(unaligned(trainer, cleaned, inputs, self.seed, most))

    def _train_network(self, inputs: Inputs, more_epochs: int) -> LatentModel | None:
        if not isinstance(self.trainer, NeuralTrainer):
            self.trainer = NeuralTrainer(
                inputs,
                self.latent_dim,
                self.seed,
                targets=self._labels,
                held_constant=self.align in {None, "do"},
                recorder=self.recorder,
            )
        if not self._run_epochs(self.trainer.train_epoch, more_epochs):
            return None
        most = MAX_ROWS_BY_ALIGNMENT[self.align or "perfect"]
        return self.aligned(
            unaligned_network(self.trainer, inputs, self.latent_dim, self.seed, most)
        )

    def _train_either(self, inputs: Inputs, more_epochs: int) -> LatentModel | None:
        """Tries the polynomials that are quick to fit, then a network, then the slow ones."""
        if self.trainer is None:
            with suppress(NoQuickFitError):
                quickly = partial(PolynomialTrainer, quick=True)
                self._polynomial = self._train_on_baseline(inputs, 1, quickly)
            if self._polynomial and choice.is_final(self._polynomial, self.align or "do"):
                return self._polynomial
        if (network := self._train_network(inputs, more_epochs)) is None:
            return None
        polynomial = self._polynomial
        searched = polynomial and choice.fits(polynomial)
        stopped = self.trainer and not self.trainer.finished
        if not (searched or stopped or network.identified.any()):
            polynomial = replace(self, method="fast", trainer=None)._train_on_baseline(inputs, 1)
        return choice.better_of(polynomial, network)

    def _run_epochs(self, train_epoch: Callable[[], None], count: int) -> bool:
        """Returns whether the training is over."""
        assert self.trainer is not None
        trainer, pause_at = self.trainer, self.trainer.epochs + count
        while not trainer.finished and trainer.epochs < self.epochs:
            if trainer.epochs == pause_at:
                return False
            train_epoch()
        return True

    def _network_may_help(self, inputs: Inputs) -> bool:
        """A network learns from interventions alone, and a given degree asks for a polynomial."""
        usable = [rows for rows in inputs.conditions.values() if len(rows) >= LEAST_ROWS]
        by_interventions = self.align not in {"support", "block"}
        small = (self.latent_dim or 1) <= MAX_NEURAL_LATENTS
        return bool(usable) and by_interventions and small and self.degree is None

    def _validated(self, x: Dataset | ArrayLike, interventions: Conditions) -> Inputs:
        if self.align is not None:
            one_of(self.align, "align", tuple(MAX_ROWS_BY_ALIGNMENT))
        one_of(self.method, "method", tuple(LABELS))
        if self.method == "neural" and self.latent_dim is not None:
            whole_number(self.latent_dim, "latent_dim", 1, MAX_NEURAL_LATENTS)
        whole_number(self.epochs, "epochs", 1, MAX_EPOCHS)
        degree = None if self.method == "neural" else self.degree
        inputs = _unpacked(x, interventions, self.latent_dim, degree)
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
