"""A support that the user painted: what its shape alone can identify."""

from dataclasses import dataclass
from functools import cached_property
from itertools import combinations

import numpy as np
import pandas as pd
from scipy.spatial import ConvexHull

from crl_core.configs.supports import SupportsConfig
from crl_core.data.arrays import Array, random_stream
from crl_core.data.dataset import Dataset
from crl_core.evaluation.findings import Findings, Outcome
from crl_core.evaluation.latent_recovery import Alignment, Sample
from crl_core.evaluation.result import Result, Tables
from crl_core.evaluation.scores import RECOVERED
from crl_core.evaluation.wording import advice
from crl_core.experiments import seeds
from crl_core.experiments.assumptions import affine_by_design, independent_supports
from crl_core.experiments.base import Experiment, experiment_of
from crl_core.experiments.supports.findings import NOT_CONVERGED
from crl_core.learners.catalogue import Hints
from crl_core.learners.latents.learn import learn_latents
from crl_core.polynomials import Polynomial, monomial_count
from crl_core.worlds.decoders import projection_to_3d
from crl_core.worlds.drawn_support import CELL, REACH, SIDE, drawn_equations, painted
from crl_core.worlds.truth import Truth
from crl_core.worlds.world import Draw, World

CLOSE = 0.08  # boxes whose areas differ by less than this share are too close to call
ROUND_UP = 1e-9  # so that an exact half percent rounds as it does in components/paint.js

FULL_BOX = Outcome(
    "good",
    "recovered",
    "**This shape reveals the latents.** The range of each one does not depend on the other, and "
    "the learner recovered both. Erase a corner, and see whether it still can.",
)
SMALLEST_BOX = Outcome(
    "neutral",
    "unsuited_supports",
    "**The learner recovered both latents, but that was not guaranteed.** The true box (solid) "
    "is smaller than the best slanted one (dashed). That is certain only for a filled rectangle. "
    "Choose “Cross” to see a shape that can mislead the learner.",
)
TIED_BOXES = Outcome(
    "neutral",
    "tied_boxes",
    "**This shape cannot tell the learner where the latents are.** The dashed box has other axes, "
    "and is about as small as the latents' own box.",
)
WRONG_BOX = Outcome(
    "bad",
    "wrong_box",
    "**This shape misleads the learner.** It looks for the smallest box, and the dashed one is "
    "{smaller:.0%} smaller than the latents' own.",
)
LEARNER_MISSED = Outcome(
    "bad",
    "learner_missed",
    "**The learner did not recover both latents**, although they are the sides of the smallest box "
    "around this shape. {advice}",
)


def drawn_gap(cells: Array) -> float:
    """The Hausdorff distance from the product's cells to the painted ones, with sides of 1."""
    own, product = np.argwhere(cells), np.argwhere(np.outer(cells.any(axis=1), cells.any(axis=0)))
    apart = (product[:, None] - own) / (np.ptp(own, axis=0) + 1)
    return float(np.linalg.norm(apart, axis=2).min(axis=1).max())


def rival_ratio(cells: Array) -> float:
    """The smallest box whose sides are not the latents', over the latents' own.

    A box is a parallelogram. One that no small turn can shrink lies along two edges of the hull.
    """
    own = np.argwhere(cells)
    corners = (own[:, None] + [[0, 0], [0, 1], [1, 0], [1, 1]]).reshape(-1, 2)
    hull, covariance = ConvexHull(corners), np.cov(own.T, bias=True) + np.eye(2) / 12
    normals = hull.equations[:, :2]
    widths = np.ptp(corners[hull.vertices] @ normals.T, axis=0)
    spreads = np.einsum("ai,ij,aj->a", normals, covariance, normals)
    agrees = abs(normals @ covariance) >= RECOVERED * np.sqrt(
        np.outer(spreads, covariance.diagonal())
    )
    areas = [
        widths[a] * widths[b] / sine
        for a, b in combinations(range(len(normals)), 2)
        if (sine := abs(np.linalg.det(normals[[a, b]]))) > 1e-9
        and not ((agrees[a, 0] and agrees[b, 1]) or (agrees[a, 1] and agrees[b, 0]))
    ]
    return float(min(areas, default=np.inf) / np.ptp(corners, axis=0).prod())


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class DrawnSupportResult(Result):
    config: SupportsConfig
    cells: Array
    observing: Polynomial  # from the latents to a plane of the observations
    coding: Polynomial  # and to the learned code, as far as that is affine
    alignment: Alignment
    rank_mcc: float
    converged: bool

    def numbers(self) -> dict[str, float]:
        numbers = {
            "mcc": self.alignment.mcc,
            "rank_mcc": self.rank_mcc,
            "recovered": self.alignment.recovered,
        }
        return numbers | {"gap": drawn_gap(self.cells)}

    def _tables(self) -> Tables:
        centres = (np.argwhere(self.cells) + 0.5) * CELL - REACH
        columns = ["latent_z1", "latent_z2", "projection1", "projection2", "code1", "code2"]
        places = np.hstack([centres, self.observing(centres), self.coding(centres)])
        return self.alignment.tables(["z1", "z2"]) | {
            "cells": pd.DataFrame(places, columns=columns)
        }

    def _find(self) -> Findings:
        has_gap, ratio = drawn_gap(self.cells) > 0, rival_ratio(self.cells)
        hint = advice(self.config, "rows")
        if not self.converged:
            outcome, hint = NOT_CONVERGED, advice(self.config, lowered=("degree",))
        elif has_gap and ratio <= 1 + CLOSE:
            outcome = WRONG_BOX if ratio < 1 - CLOSE else TIED_BOXES
        elif self.alignment.recovered < 2:
            outcome = LEARNER_MISSED
        else:
            outcome = SMALLEST_BOX if has_gap else FULL_BOX
        flaw = "the ranges of z₁ and z₂ depend on each other" if has_gap else ""
        return Findings(
            outcome,
            {"smaller": 1 - ratio + ROUND_UP, "advice": hint},
            {"supports": independent_supports(flaw), "affine": affine_by_design(self.converged)},
            self.alignment.claims(["z1", "z2"]),
        )


@experiment_of(SupportsConfig, "draw")
class DrawnSupportExperiment(Experiment[SupportsConfig]):
    default_learner = "fast"
    tasks = ("latents",)

    @cached_property
    def world(self) -> World:
        config, columns = self.config, monomial_count(2, self.config.degree) + 10
        equations = drawn_equations(painted(config.drawing))
        return World(equations, degree=config.degree, observation_dim=columns, seed=config.seed)

    def simulate(self) -> tuple[Dataset, Truth]:
        rng = random_stream(self.config.seed, seeds.TRAIN)
        return self.world.bundle(self.world.draw(self.config.rows, rng), {})

    def held_out(self, world: World) -> Draw:
        return world.draw(self.config.rows, random_stream(self.config.seed, seeds.TEST))

    def hints(self) -> Hints:
        config = self.config
        return {"latent_dim": 2, "degree": config.degree, "align": "support", "seed": config.seed}

    def conflict(self) -> str | None:
        return seeds.too_many_values(
            2 * self.config.rows, monomial_count(2, self.config.degree) + 10
        )

    def run(self) -> DrawnSupportResult:
        model, rows = learn_latents(self.simulate()[0], **self.hints()), self.held_out(self.world)
        test = Sample(rows.latents, model.whitened_code(rows.observed))
        alignment, degree = Alignment.of(test, model), self.config.degree
        # Of the whole grid, so that the view of the observations holds still while one paints.
        grid = (np.argwhere(np.ones((SIDE, SIDE))) + 0.5) * CELL - REACH
        observed = self.world.observe(grid)
        plane = projection_to_3d(observed, grid / grid.std())[:, :2]
        return DrawnSupportResult(
            **self.common_fields(self.world),
            model=model,
            cells=painted(self.config.drawing),
            observing=Polynomial.fit(grid, observed @ plane, degree),
            coding=Polynomial.fit(rows.latents, test.codes @ alignment.view(test, (0, 1)), 1),
            alignment=alignment,
            rank_mcc=alignment.rank_mcc(test),
            converged=model.converged,
        )
