"""A page's world as an editor needs it: as text to change, as formulas, and as a graph."""

from collections.abc import Iterable
from dataclasses import dataclass

from crl_core.configs.shared import WorldConfig
from crl_core.data.arrays import Array
from crl_core.equations.latex import typeset
from crl_core.equations.lookup_tables import typed
from crl_core.equations.parser import parse
from crl_core.experiments.base import experiment_for
from crl_core.experiments.world_sources import WorldExperiment
from crl_core.worlds.trial_sample import trial_sample


@dataclass(frozen=True)
class WorldDraft:
    equations: str
    usual: list[str]  # the interventions that the page makes unless it is given others
    latex: list[str]
    names: list[str]
    adjacency: Array
    confounded: Array


def world_draft(config: WorldConfig) -> WorldDraft:
    """Raises a ValueError if its equations have a mistake."""
    experiment = experiment_for(config.model_copy(update={"conditions": ""}))
    assert isinstance(experiment, WorldExperiment)
    world = trial_sample(config.equations).world if config.own else experiment.world
    return WorldDraft(
        config.equations if config.own else "\n".join(map(typed, world.lines)),
        [] if experiment.conflict() else experiment.usual_interventions(),
        [*map(typeset, world.lines)],
        world.names,
        world.adjacency,
        world.confounded,
    )


def intervention(equations: str, kind: str, names: Iterable[str]) -> str:
    """One line that changes all of these variables at once, each in its own units.

    The line goes along to every page, so a perfect intervention is bounded, as /supports needs.
    """
    sample = trial_sample(equations)
    if kind == "perfect":
        return "; ".join(map(sample.bounded_perfect, names))
    return "; ".join(sample.intervention(kind, name) for name in names)


def typeset_interventions(lines: Iterable[str]) -> list[str]:
    return [r",\quad ".join(map(typeset, parse(line))) for line in lines]
