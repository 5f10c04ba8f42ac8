"""The ways to run the two stages: ours, and the paper's with either decoder."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Protocol

from crl_core.data.arrays import Array, Rng, random_stream
from crl_core.learners.latents import recipe
from crl_core.learners.latents.autoencoder import Autoencoder, Training
from crl_core.learners.latents.sizes import fit_smallest
from crl_core.learners.latents.spectrum import Spectrum
from crl_core.learners.latents.support_alignment import smallest_box


class Trainer(Protocol):
    """Stage 1 in progress. It keeps no rows, so it is small enough to pause and send elsewhere."""

    rng: Rng
    curves: list[list[float]]

    @property
    def epochs(self) -> int: ...
    @property
    def finished(self) -> bool: ...
    def train_epoch(self, x: Array) -> None: ...
    def trained(self, x: Array) -> tuple[Autoencoder, Training]: ...


class _AtOnce:
    """Our stage 1, which is over in a single epoch."""

    def __init__(
        self, _: Array, spectrum: Spectrum, dim: int | None, degree: int | None, seed: int
    ) -> None:
        self.spectrum, self.sizes, self.rng = spectrum, (dim, degree), random_stream(seed)
        self.curves: list[list[float]] = []
        self.epochs, self.finished = 0, False

    def train_epoch(self, x: Array) -> None:
        self._fit = fit_smallest(x, self.spectrum, *self.sizes, self.rng)
        self.curves, self.epochs, self.finished = self._fit[1].curves, 1, True

    def trained(self, _: Array) -> tuple[Autoencoder, Training]:
        return self._fit


@dataclass(frozen=True)
class Method:
    label: str
    start: Callable[[Array, Spectrum, int | None, int | None, int], Trainer]  # …, dim, degree, seed
    box: Callable[[Array, Rng], Array]  # white codes → the unmixing with independent supports
    in_epochs: bool = False  # whether it is the paper's: trained by Adam, and aligned by regression
    polynomial_decoder: bool = True


def _smallest(codes: Array, rng: Rng) -> Array:
    return smallest_box(codes, rng)[-1]


def _recipe(label: str, *, mlp_decoder: bool) -> Method:
    start = partial(recipe.MlpAutoencoder, mlp_decoder=mlp_decoder)
    return Method(label, start, recipe.minimise_hausdorff, True, not mlp_decoder)


METHODS = {
    "fast": Method("Fast", _AtOnce, _smallest),
    "paper": _recipe("Paper, polynomial decoder", mlp_decoder=False),
    "paper_mlp": _recipe("Paper, MLP decoder", mlp_decoder=True),
}
