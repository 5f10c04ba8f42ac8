"""What the pages that take a user's equations have in common."""

from abc import abstractmethod
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations
from typing import ClassVar

import numpy as np

from crl_core.configs.shared import PAGE_CONDITIONS, WorldConfig, typed_names
from crl_core.data.arrays import Array, random_stream
from crl_core.evaluation.wording import joined
from crl_core.experiments.base import Experiment
from crl_core.learners.latents.alignment.support_checks import exact_gap
from crl_core.worlds.cost import sampling_seconds
from crl_core.worlds.equations.parser import parse
from crl_core.worlds.scm import SCM_TYPES
from crl_core.worlds.trial_sample import InterventionEffect, TrialSample, surveyed, surveyed_changes
from crl_core.worlds.world import World

DECODER_SPREAD = 1.5  # at which it sees each of the user's latents: about that of built-in ones
TRIAL_ROWS, MORE_ROWS = 2_000, 20
THINNING = (
    0.05  # a range that grows by more than this, with `MORE_ROWS` times the rows, has no edge
)
FARTHEST = 1e12  # standard deviations; beside such a value, a float keeps four digits of another
FULL = 0.12  # the widest gap in a box that still looks full


@dataclass(frozen=True)
class Traits:
    """How a world stands to the theorems' assumptions."""

    linear: bool  # each latent is a weighted sum of others, plus a noise of its own
    support_flaw: str  # why the supports are not bounded and independent, if they are not
    fill_flaw: str = ""  # a sentence, if the latents fill no region


def growth(few: Array, many: Array) -> Array:
    """By what share each column's range is wider among the many rows."""
    sides = np.ptp(few, axis=0)
    return np.asarray(np.ptp(many, axis=0) / np.where(sides > 0, sides, np.inf) - 1)


class WorldExperiment[W: WorldConfig](Experiment[W]):
    """Runs a built-in world, or the one in its config's `equations`."""

    most_variables: ClassVar[int]  # on the page
    decodes: ClassVar[bool] = True  # whether a decoder hides the variables

    @property
    @abstractmethod
    def world(self) -> World: ...

    def usual_interventions(self) -> list[str]:
        """The page's own, where they are few enough to write."""
        return []

    @property
    def survey(self) -> TrialSample:
        return surveyed(self.config.equations)

    @cached_property
    def own_changes(self) -> list[InterventionEffect]:
        return surveyed_changes(self.config.equations, self.config.own_lines)

    def changes(self, lines: list[str]) -> list[InterventionEffect]:
        """What these interventions do. In a built-in world, each pins no more than its target."""
        if self.config.own:
            return [*map(self.survey.change, lines)]
        places = (
            (each, [self.world.names.index(each.name)]) for line in lines for each in parse(line)
        )
        return [
            InterventionEffect(
                each.text, at, at * (not each.noisy and not each.parents), not each.parents
            )
            for each, at in places
        ]

    def conflict(self) -> str | None:
        if not self.config.own:
            unused = self.config.conditions.strip() and not self.config.equations.strip()
            return "Interventions of your own need equations of your own." if unused else None
        try:
            if len(self.survey.names) < 2:
                return "The world needs at least two visible variables."
            if self.decodes and all(map(self.survey.categories, self.survey.names)):
                return (
                    "Every variable is a category, and a polynomial decoder needs measurements. "
                    "Add "
                    "noise to them, or take this world to the page Graph."
                )
            farthest = max(self.own_changes, key=lambda change: change.distance, default=None)
        except ValueError as error:
            return str(error)
        if self.decodes and farthest and farthest.distance > FARTHEST:
            return (
                f"An intervention takes a latent {farthest.distance:.0e} standard deviations from "
                "its mean. Rounding would then hide the other latents in the observed columns. "
                "Choose a milder intervention."
            )
        return None

    def overload(self) -> str | None:
        if not self.config.own:
            return None
        if (count := len(self.config.own_lines)) > PAGE_CONDITIONS:
            return f"There are {count} interventions, and a page takes {PAGE_CONDITIONS}."
        if (
            not WorldExperiment.conflict(self)
            and (count := len(self.survey.names)) > self.most_variables
        ):
            return (
                f"The world has {count} visible variables, and this page takes "
                f"{self.most_variables}."
            )
        return None

    def equation_seconds(self, rows: int, samples: int, *, supports: bool = False) -> float:
        """What the user's equations add to `seconds`, if the data are `rows` in so many samples.

        The run also draws trial rows for each intervention, and many more if it checks `supports`.
        """
        if not self.config.own:
            return 0.0
        lines = self.config.own_lines.values()
        trials = 2 + (len(lines) or len(typed_names(self.config.equations)))
        rows += TRIAL_ROWS * (trials + (MORE_ROWS if supports else 0))
        world = sampling_seconds(self.config.equations, rows, samples + trials)
        # Each intervention's formula is computed for its own share of the rows.
        return world + sum(sampling_seconds(line, rows // len(lines), 2) for line in lines)

    def traits(self, scm: str = "dense", *, supports: bool = False) -> Traits:
        """Those of a user's `supports` are measured only where a verdict needs them."""
        if not self.config.own:
            return Traits(SCM_TYPES[scm].linear, SCM_TYPES[scm].support_flaw)
        survey, flaw = self.survey, ""
        if few := [name for name in survey.names if survey.categories(name)]:
            flaw = f"there are only a few values of {joined(few)}"
        elif survey.noiseless:
            flaw = f"other latents give {joined(survey.noiseless)} exactly"
        linear = survey.linear and not survey.world.confounded.any() and not flaw
        unfilled = flaw and f"The theorem asks for latents that fill a region, and here {flaw}."
        return Traits(linear, flaw or (self._support_flaw() if supports else ""), unfilled)

    def _support_flaw(self) -> str:
        names, rows = self.survey.names, TRIAL_ROWS * MORE_ROWS
        latents = self.survey.world.draw(rows, random_stream(0)).latents
        if (wider := growth(latents[:TRIAL_ROWS], latents)).max() > THINNING:
            return f"{names[wider.argmax()]} thins out, with no sharp edge"
        pairs = combinations(range(len(names)), 2)
        gap, (i, j) = max((exact_gap(latents[:, pair]).distance, pair) for pair in pairs)
        text = f"{names[i]} and {names[j]} leave a gap of {gap:.2f} in {rows:,} rows"
        return text * (gap > FULL)
