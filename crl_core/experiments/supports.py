"""What an intervention does to the shape of the data, and what a learner can make of that."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np

from crl_core.data.arrays import Array, random_stream
from crl_core.experiments.config import Config, Setting
from crl_core.experiments.identification import Alignment, Sample
from crl_core.experiments.polynomial_world import (
    INTERVENED,
    LEARNER,
    SHOWN,
    TEST,
    TRAIN,
    Degree,
    distinct_pair,
    latent_count,
    latent_dim_setting,
    make_world,
)
from crl_core.experiments.unmixing import Unmixing, tabulate
from crl_core.learners.latents.geometry import SupportGap, support_gap
from crl_core.learners.latents.learn import learn_latents
from crl_core.polynomials import monomial_count
from crl_core.scoring import block_overlap, mixing_shares
from crl_core.worlds.scm import SCM_TYPES, Do, Intervention, Redraw, non_descendants

SHOWN_ROWS = 500
SEPARATE = 0.03  # the overlap up to which two blocks count as separate


@dataclass(frozen=True)
class Cloud:
    """The same rows in three spaces."""

    latents: Array  # the pair's two
    observations: Array  # a linear projection to three dimensions
    codes: Array  # the two that are matched with the pair


@dataclass(frozen=True)
class Blocks:
    shares: Array  # (codes, latents): see `mixing_shares`
    partners: int
    overlap: float

    @property
    def predicted(self) -> Array:
        """Where the theorem allows A to be non-zero, given the latents that code 0 chose."""
        own = self.shares[0] > self.shares[1 : self.partners + 1].max(axis=0)
        allowed = np.ones(self.shares.shape, bool)
        allowed[0], allowed[1 : self.partners + 1] = own, ~own
        return allowed


@dataclass(frozen=True)
class Supports:
    adjacency: Array
    converged: bool
    observed: Cloud
    intervened: Cloud | None
    gap_before: SupportGap
    gap: SupportGap  # under the intervention, if there is one
    alignment: Alignment
    blocks: Blocks | None
    unmixing: Unmixing | None

    def numbers(self) -> dict[str, float]:
        numbers = {
            "gap_before": self.gap_before.distance,
            "gap": self.gap.distance,
            "mcc": self.alignment.mcc,
            "recovered": self.alignment.recovered,
        }
        if self.blocks:
            numbers |= {"overlap": self.blocks.overlap, "partners": self.blocks.partners}
        return numbers


class SupportsConfig(Config[Supports]):
    page = "supports"

    view: Annotated[
        str,
        Setting(
            "View",
            "Look at the supports, use them by hand, or see what they identify.",
            options={
                "shape": "Three views of one cloud",
                "unmix": "Unmix it yourself",
                "blocks": "What is identified",
            },
        ),
    ] = "shape"
    latent_dim: Annotated[int, latent_dim_setting(5)] = 2
    scm: Annotated[
        str,
        Setting(
            "SCM type",
            "How the latents cause one another.",
            options={name: kind.label for name, kind in SCM_TYPES.items() if kind.bounded},
        ),
    ] = "curved"
    intervention: Annotated[
        str,
        Setting(
            "Intervention",
            "Do pins the target. Perfect redraws it without its parents; imperfect does so in "
            "some rows.",
            options={"none": "None", "do": "Do", "perfect": "Perfect", "imperfect": "Imperfect"},
        ),
    ] = "do"
    target: Annotated[
        int,
        Setting(
            "Target",
            "The latent that is intervened on.",
            1,
            latent_count,
            applies=lambda config: config.intervention != "none",
        ),
    ] = 2
    value: Annotated[
        float,
        Setting(
            "Do-value",
            "Where the target is pinned.",
            -3,
            3,
            0.25,
            applies=lambda config: config.intervention == "do",
        ),
    ] = 1.5
    strength: Annotated[
        float,
        Setting(
            "Strength",
            "The share of rows in which the target ignores its parents.",
            0,
            1,
            0.01,
            applies=lambda config: config.intervention == "imperfect",
        ),
    ] = 0.3
    first: Annotated[
        int, Setting("Horizontal latent", "Which latent is drawn on this axis.", 1, latent_count)
    ] = 1
    second: Annotated[
        int, Setting("Vertical latent", "Which latent is drawn on this axis.", 1, latent_count)
    ] = 2
    degree: Degree = 2
    rows: Annotated[
        int,
        Setting(
            "Rows",
            "Rows in each data set. More of them fill the corners better.",
            1_000,
            10_000,
            500,
        ),
    ] = 4_000

    @property
    def pair(self) -> tuple[int, int]:
        """The two latents on show. The target is always one of them."""
        first, second = distinct_pair(self.first, self.second)
        if self.intervention != "none" and self.target - 1 not in (first, second):
            return first, self.target - 1
        return first, second

    def seconds(self) -> float:
        fit = 0.05 + 5e-5 * monomial_count(self.latent_dim, self.degree) ** 2
        redrawn = self.intervention in {"perfect", "imperfect"}
        return fit + self.latent_dim**2 * (0.035 if redrawn else 0.005) * max(self.rows / 4_000, 1)

    def start(self) -> Supports:
        return _explore(self)


def _intervention(config: SupportsConfig) -> Intervention | None:
    target = config.target - 1
    kinds: dict[str, Intervention] = {
        "do": Do(target, config.value),
        "perfect": Redraw(target),
        "imperfect": Redraw(target, config.strength),
    }
    return kinds.get(config.intervention)


def _open_projection(x: Array, codes: Array) -> Array:
    """`(columns, 3)`. Principal axes alone fold the surface onto itself, so codes are mixed in."""
    centred = x - x.mean(axis=0)
    _, sizes, directions = np.linalg.svd(centred, full_matrices=False)
    principal = directions[:3].T * np.sqrt(len(x)) / sizes[0]
    flat = np.linalg.lstsq(centred, codes - codes.mean(axis=0), rcond=1e-9)[0]
    return np.column_stack([flat + 0.4 * principal[:, 1:], principal[:, 0]])


def _explore(config: SupportsConfig) -> Supports:
    dim, seed, pair, change = config.latent_dim, config.seed, config.pair, _intervention(config)
    world = make_world(
        seed, config.scm, dim, config.degree, monomial_count(dim, config.degree) + 10
    )
    _, x = world.sample(config.rows, random_stream(seed, TRAIN))
    _, moved_x = world.sample(config.rows, random_stream(seed, INTERVENED), change)

    # How many independent partners to ask for is the one thing that the learner is told.
    partners = len(non_descendants(world.scm.adjacency, config.target - 1)) * isinstance(
        change, Redraw
    )
    align = (
        "do" if isinstance(change, Do) else "block" if partners else "none" if change else "support"
    )
    model = learn_latents(
        x,
        [moved_x],
        latent_dim=dim,
        degree=config.degree,
        align=align,
        partners=max(partners, 1),
        seed=seed,
    )
    mixing = np.linalg.pinv(model.unmixing)

    def fresh(purpose: int, intervention: Intervention | None) -> tuple[Sample, Array]:
        latents, observations = world.sample(
            config.rows, random_stream(seed, purpose), intervention
        )
        return Sample(latents, model.encode(observations) @ mixing.T), observations[:SHOWN_ROWS]

    (test, seen), (moved, seen_moved) = fresh(TEST, None), fresh(SHOWN, change)
    alignment = Alignment.scored(test, model.unmixing, model.pinned)
    axes = alignment.view(test, pair)
    projection = _open_projection(seen, test.codes[:SHOWN_ROWS] @ axes)

    def cloud(sample: Sample, observations: Array) -> Cloud:
        rows = slice(SHOWN_ROWS)
        return Cloud(
            sample.latents[rows, pair], observations @ projection, sample.codes[rows] @ axes
        )

    shares = mixing_shares(test.codes @ model.unmixing.T, test.latents)
    unmixing = None
    if config.view == "unmix":
        # With more than two latents, the user is handed the plane that holds the pair.
        plane = np.linalg.lstsq(test.codes - test.codes.mean(axis=0), test.latents[:, pair])[0]
        unmixing = tabulate(
            plane,
            test,
            moved if change else None,
            pair,
            pinned=align == "do",
            rng=random_stream(seed, LEARNER),
        )
    return Supports(
        world.scm.adjacency,
        model.converged,
        cloud(test, seen),
        cloud(moved, seen_moved) if change else None,
        support_gap(test.latents[:, pair]),
        support_gap((moved if change else test).latents[:, pair]),
        alignment,
        Blocks(shares, partners, block_overlap(shares, partners)) if partners else None,
        unmixing,
    )
