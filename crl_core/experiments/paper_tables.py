"""The cells of both papers' tables, each as a page's config and one of its result's numbers."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product

from crl_core.configs.adaptation import AdaptationConfig
from crl_core.configs.base import Config
from crl_core.configs.graph import GraphConfig
from crl_core.configs.identify import IdentifyConfig
from crl_core.configs.images import ImagesConfig
from crl_core.configs.rotation import RotationConfig
from crl_core.worlds.pairs import TARGETS
from crl_core.worlds.random_graphs import SHAPES

PAPER_SCMS = ("uniform", "correlated", "mixture", "sparse", "dense")
# These names are part of the results CSV, so they do not follow the pages' labels.
STORED_METHODS = {"dag": "DAGs only", "slides": "Free edges"}


@dataclass(frozen=True)
class PaperCell:
    world: str
    setting: str
    measure: str
    config: Config  # with seed 0
    number: str


def _polynomial() -> Iterator[PaperCell]:
    for scm, dim, degree in product(PAPER_SCMS, (6, 10), (2, 3)):
        do = IdentifyConfig(scm=scm, latent_dim=dim, degree=degree, rows=10_000)
        support, size = do.model_copy(update={"align": "support"}), f"d = {dim}, p = {degree}"
        yield PaperCell(scm, size, "Affine R²", do, "r2")
        yield PaperCell(scm, size, "MCC before alignment", do, "mcc_before")
        yield PaperCell(scm, size, "MCC, independent supports", support, "mcc")
        yield PaperCell(scm, size, "MCC, do-interventions", do, "mcc")


def _images() -> Iterator[PaperCell]:
    for mechanism, count, told in product(
        ("uniform", "linear", "nonlinear"), (1, 3, 5, 7, 9), (True, False)
    ):
        config = ImagesConfig(mechanism=mechanism, do_values=count, told=told)
        yield PaperCell(
            mechanism, str(count), "Do-values told" if told else "Not told", config, "mcc"
        )


def _adaptation() -> Iterator[PaperCell]:
    for target in TARGETS:
        config = AdaptationConfig(intervene=target, episodes=100, steps=500)
        yield PaperCell(target, "N = 10", "Episodes won by A→B (%)", config, "causal_share")
        if target != "none":
            yield PaperCell(
                target, "N = 10", "Examples to halve the gap, A→B", config, "examples_causal"
            )
            yield PaperCell(
                target, "N = 10", "Examples to halve the gap, B→A", config, "examples_anticausal"
            )


def _belief() -> Iterator[PaperCell]:
    for target, pair in product(TARGETS, ("categorical", "continuous")):
        config = AdaptationConfig(view="belief", intervene=target, pair=pair, worlds=1)
        yield PaperCell(target, "1,000 episodes", f"σ(γ), {pair}", config, "belief")


def _graph() -> Iterator[PaperCell]:
    kinds = ("categorical", "gaussian")
    for shape, size, method, kind in product(SHAPES, (3, 5), STORED_METHODS, kinds):
        config = GraphConfig(graph=shape, variables=size, method=method, kind=kind)
        yield PaperCell(
            shape, f"M = {size}", f"SHD, {STORED_METHODS[method]}, {kind}", config, "shd"
        )


def _rotation() -> Iterator[PaperCell]:
    for angle in (30, 55, 120):
        yield PaperCell(
            "spline",
            f"θ_D = {angle}°",
            "Error (degrees)",
            RotationConfig(decoder_angle=angle),
            "angle_error",
        )


TABLES = {
    "polynomial": _polynomial,
    "images": _images,
    "adaptation": _adaptation,
    "belief": _belief,
    "graph": _graph,
    "rotation": _rotation,
}
