"""The affine theorem's proof, by hand: bend a code, and fit the best decoder to it."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from crl_core.configs.identify import IdentifyConfig
from crl_core.data.arrays import Array, random_stream
from crl_core.data.dataset import Dataset
from crl_core.evaluation.findings import Assumption, Findings, Outcome
from crl_core.evaluation.result import Result, Tables
from crl_core.experiments import seeds
from crl_core.experiments.assumptions import POLYNOMIAL, REBUILT
from crl_core.experiments.base import Experiment, experiment_of
from crl_core.experiments.identify.affine import same_degree
from crl_core.polynomials import Polynomial, monomial_count
from crl_core.worlds.truth import Truth
from crl_core.worlds.world import World

ROWS = 200
SIDE = 13  # points along each side of the grid
EXACT = 1e-9  # an unexplained share of the variance that is only rounding
GRID = np.mgrid[-1 : 1 : SIDE * 1j, -1 : 1 : SIDE * 1j].reshape(2, -1).T

NOT_REBUILT = Outcome(
    "bad",
    "not_rebuilt",
    "**The best decoder of degree {degree} cannot reconstruct the observations exactly.** It "
    "leaves {share} of the variance unexplained. {why}",
)
SPARE_DEGREE = Outcome(
    "neutral",
    "spare_degree",
    "**A decoder of degree {degree} undoes the bend.** So a decoder that is too flexible lets "
    "the code stay bent. Lower “Decoder's polynomial degree”.",
)
STRAIGHT = Outcome(
    "good",
    "rebuilt",
    "**A decoder of degree {degree} reconstructs the observations exactly.** Turning or "
    "stretching the code does no harm, so training cannot rule those out. Now move “Bend”.",
)


def bent(z: Array, bend: float, turn: float, stretch: float) -> Array:
    """`turn` is in degrees."""
    cos, sin = np.cos(np.radians(turn)), np.sin(np.radians(turn))
    curved = np.column_stack([stretch * z[:, 0], z[:, 1] + bend * z[:, 0] ** 2])
    return np.asarray(curved @ [[cos, sin], [-sin, cos]])


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class BendResult(Result):
    config: IdentifyConfig
    decoder: Polynomial  # the true one
    latents: Array  # the rows that a decoder is fitted on. It is scored on GRID.
    plane: Array  # (columns, 2): the view of the observations

    def code(self, z: Array) -> Array:
        return bent(z, self.config.bend, self.config.turn, self.config.stretch)

    @property
    def rebuilt(self) -> Array:
        best = Polynomial.fit(
            self.code(self.latents), self.decoder(self.latents), self.config.learned_degree
        )
        return best(self.code(GRID))

    def numbers(self) -> dict[str, float]:
        x, needed = self.decoder(GRID), self.config.degree * (2 if self.config.bend else 1)
        unexplained = float(((self.rebuilt - x) ** 2).mean() / x.var(axis=0).mean())
        return {"reconstruction_error": unexplained, "degree_needed": needed}

    def _tables(self) -> Tables:
        parts = GRID, self.code(GRID), self.decoder(GRID) @ self.plane, self.rebuilt @ self.plane
        names = (
            f"{name}{k}" for name in ("latent_z", "code", "observed", "rebuilt") for k in (1, 2)
        )
        return {"grid": pd.DataFrame(np.hstack(parts), columns=[*names])}

    def _find(self) -> Findings:
        config, (error, needed) = self.config, self.numbers().values()
        exact = error <= EXACT
        outcome = NOT_REBUILT
        if exact:
            outcome = SPARE_DEGREE if config.bend else STRAIGHT
        why = f"Undoing the bend takes degree {needed}, so training avoids bends. Set “Bend” to 0."
        if config.learned_degree < config.degree:
            why = f"They have degree {config.degree}. Raise “Decoder's polynomial degree”."
        affine = [
            Assumption(POLYNOMIAL, True),
            same_degree(config.learned_degree, config.degree),
            Assumption(REBUILT, exact, "The decoder does not reconstruct the observations."),
        ]
        share = f"{error:.1%}" if error >= 5e-4 else f"{error:.0e}"
        values = {"degree": config.learned_degree, "share": share, "why": why}
        return Findings(outcome, values, {"affine": affine})


@experiment_of(IdentifyConfig, "bend")
class BendExperiment(Experiment[IdentifyConfig]):
    @cached_property
    def world(self) -> World:
        degree, square = self.config.degree, "z1 = uniform(-1, 1); z2 = uniform(-1, 1)"
        return World(
            square,
            degree=degree,
            observation_dim=monomial_count(2, degree) + 6,
            seed=self.config.seed,
        )

    def simulate(self) -> tuple[Dataset, Truth]:
        return self.world.bundle(
            self.world.draw(ROWS, random_stream(self.config.seed, seeds.TRAIN)), {}
        )

    def run(self) -> BendResult:
        decoder, latents = self.world.decoder, self.simulate()[1].latents
        assert isinstance(decoder, Polynomial)
        # Project onto the directions that a bend spoils most, or the picture could hide the error.
        x, code = decoder(GRID), bent(GRID, 1, 0, 1)
        spoilt = np.linalg.svd(
            x - Polynomial.fit(code, x, self.config.degree)(code), full_matrices=False
        )[2][:2].T
        flat = np.linalg.lstsq(x - x.mean(axis=0), GRID, rcond=1e-9)[0]
        plane = (
            0.25 * flat / GRID.std()
            + spoilt * np.sign((spoilt * flat).sum(axis=0)) / x.std(axis=0).mean() * 0.16
        )
        return BendResult(
            **self.common_fields(self.world), decoder=decoder, latents=latents, plane=plane
        )
