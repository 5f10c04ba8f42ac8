"""What a run starts from, before any learner has seen it. It gives no result away."""

from typing import NamedTuple

import numpy as np

from crl_core.configs.base import Config
from crl_core.data.arrays import Array, random_stream
from crl_core.experiments.base import experiment_for
from crl_core.experiments.own_world import WorldExperiment
from crl_core.worlds.equations.parser import parse
from crl_core.worlds.world import Draw, World

ROWS, FRAMES = 600, 6


class LessonPreview(NamedTuple):
    world: World
    targets: list[int]  # the variables that will be intervened on, if they are the same each time
    rows: Draw


def setup(config: Config) -> LessonPreview:
    experiment = experiment_for(config)
    world, lines = getattr(experiment, "world", None), []
    if isinstance(experiment, WorldExperiment):
        lines = [
            change.text for change in experiment.own_changes
        ] or experiment.usual_interventions()
    hit: set[str] | Array = {equation.name for line in lines for equation in parse(line)}
    if world is None:
        _, truth = experiment.simulate()
        world, hit = truth.world, np.array(truth.names)[truth.targets.any(axis=0)]
    rows = world.draw(FRAMES if config.page == "images" else ROWS, random_stream(config.seed))
    return LessonPreview(
        world, [place for place, name in enumerate(world.names) if name in hit], rows
    )
