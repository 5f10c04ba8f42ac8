"""The methods of `learn_latents` that train on the baseline alone, and every method's label."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Protocol

from crl_core.data.arrays import Array, Rng, random_stream
from crl_core.data.principal_components import Spectrum
from crl_core.learners.latents import paper_recipe
from crl_core.learners.latents.alignment.support import smallest_box
from crl_core.learners.latents.autoencoder.bent_code_checks import slack_in
from crl_core.learners.latents.autoencoder.linear_encoder import random_starts
from crl_core.learners.latents.autoencoder.polynomial import (
    AutoencoderFit,
    PolynomialAutoencoder,
    SubspaceAutoencoder,
    Training,
)
from crl_core.learners.latents.autoencoder.size_search import fit_smallest
from crl_core.learners.latents.training_recorder import TrainingRecorder

EARLY_STEPS = 16  # all of these are recorded, because L-BFGS moves far in each


class Trainer(Protocol):
    """Stage 1 in progress. It keeps no rows, so it is small enough to pause and send elsewhere."""

    rng: Rng
    curves: list[list[float]]
    recorder: TrainingRecorder | None

    @property
    def epochs(self) -> int: ...
    @property
    def finished(self) -> bool: ...
    def train_epoch(self, x: Array) -> None: ...
    def trained(self, x: Array) -> tuple[SubspaceAutoencoder, Training]: ...


type Start = Callable[
    [Array, Spectrum, int | None, int | None, int], Trainer
]  # …, dim, degree, seed


class PolynomialTrainer:
    """Trains the polynomial autoencoder. The whole search counts as a single epoch."""

    def __init__(
        self,
        _: Array,
        spectrum: Spectrum,
        dim: int | None,
        degree: int | None,
        seed: int,
        quick: bool = False,
    ) -> None:
        self.quick = quick
        self.spectrum, self.sizes, self.rng = spectrum, (dim, degree), random_stream(seed)
        self.curves: list[list[float]] = []
        self.epochs, self.finished = 0, False
        self.recorder: TrainingRecorder | None = None

    def train_epoch(self, x: Array) -> None:
        if self.recorder:
            self._fit = self._fit_and_record(x, self.recorder)
        else:
            self._fit = fit_smallest(x, self.spectrum, *self.sizes, self.rng, self.quick)
        self.curves, self.epochs, self.finished = self._fit[1].curves, 1, True

    def _fit_and_record(
        self, x: Array, recorder: TrainingRecorder
    ) -> tuple[PolynomialAutoencoder, Training]:
        """Start at random, because the usual start is so good that there is nothing to watch."""
        dim, degree = self.sizes
        assert dim is not None
        assert degree is not None
        fit = AutoencoderFit(x, self.spectrum, dim, degree, self.rng, random_starts)
        fit.search()
        run, whitened = fit.best.run, fit.subspace.whiten(recorder.x)
        for step, (encoder, loss) in enumerate(zip(run.path, run.losses, strict=False)):
            if step < EARLY_STEPS or recorder.is_due(step) or encoder is run.path[-1]:
                recorder.record(step, loss, whitened @ encoder)
        return fit.result(slack_in(fit, self.spectrum, degree == 1) if fit.converged else "")

    def trained(self, _: Array) -> tuple[SubspaceAutoencoder, Training]:
        return self._fit


@dataclass(frozen=True)
class Method:
    """How a method trains its autoencoder, and how it aligns the codes by their supports."""

    label: str
    start: Start
    box: Callable[[Array, Rng], Array]  # whitened codes → the unmixing with independent supports
    is_paper_recipe: bool = (
        False  # whether it is the paper's: trained by Adam, and aligned by regression
    )
    polynomial_decoder: bool = True


def _smallest_box_unmixing(codes: Array, _: Rng) -> Array:
    return smallest_box(codes)[-1]


def _recipe(label: str, *, mlp_decoder: bool) -> Method:
    start = partial(paper_recipe.MlpAutoencoder, mlp_decoder=mlp_decoder)
    return Method(
        label,
        start,
        paper_recipe.minimise_hausdorff,
        is_paper_recipe=True,
        polynomial_decoder=not mlp_decoder,
    )


METHODS = {
    "fast": Method("Polynomial autoencoder", PolynomialTrainer, _smallest_box_unmixing),
    "paper": _recipe("Paper, polynomial decoder", mlp_decoder=False),
    "paper_mlp": _recipe("Paper, MLP decoder", mlp_decoder=True),
}
LABELS = {name: method.label for name, method in METHODS.items()} | {
    "neural": "Neural autoencoder",
    "auto": "Polynomial or neural, whichever fits",
}
