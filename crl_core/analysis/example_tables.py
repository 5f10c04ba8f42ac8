"""Simulated tables that look like a user's own: one for each question."""

from functools import cache
from typing import NamedTuple

import pandas as pd
from scipy.special import expit

from crl_core.data.arrays import random_stream
from crl_core.worlds.world import World


class ExampleTable(NamedTuple):
    name: str
    story: str
    equations: str
    interventions: dict[str, str]
    content: bytes
    measurement: str = ""  # how the columns come from the equations' variables, if they differ


# Each programme's activity, as a share of its full activity.
_PROGRAMMES = """\
growth = uniform(0.1, 1)
stress = 0.3*growth + uniform(0.05, 0.7)
repair = 0.3*stress + uniform(0.05, 0.7)"""
KNOCK_DOWNS = (20, 40, 55, 75)  # the activity that is left, in percent; they span its usual range
GENES_PER_PROGRAMME = 16
# Each gene switches on around its own level of activity, and then saturates.
THRESHOLDS = (0.2, 0.85)
STEEPNESS = 10
TOP_COUNTS = (100, 400)  # the range of the genes' mean counts when they are fully on
_GREENHOUSE = """\
light = uniform(2, 10)
water = normal(5, 1)
heat = 16 + 0.8*light + normal(0, 1)
pests = 0.5*heat + normal(0, 1)
growth = 6*tanh(light/5) + water + normal(0, 0.6)
harvest = 2*growth - 0.8*pests + normal(0, 1)"""


@cache
def example_table(question: str) -> ExampleTable:
    return _gene_screen() if question == "latents" else _greenhouse()


def _gene_screen() -> ExampleTable:
    world, rng = World(_PROGRAMMES), random_stream(0)
    changes = {
        f"{name} {left}%": f"{name} = {left / 100}" for left in KNOCK_DOWNS for name in world.names
    }
    cells = world.sample(300, changes)[0].to_frame()
    table = cells[["condition"]].copy()
    for gene in range(1, GENES_PER_PROGRAMME + 1):
        for name in world.names:
            share = expit(STEEPNESS * (cells[name] - rng.uniform(*THRESHOLDS)))
            table[f"{name}_{gene}"] = rng.poisson(rng.uniform(*TOP_COUNTS) * share)
    story = (
        f"counts of {GENES_PER_PROGRAMME * len(world.names)} genes in {len(world.names)} "
        "groups. Each experiment turns one group's activity down to a set level"
    )
    measurement = (
        "The table does not hold these three activities. Each gene is named after its programme, "
        "and its count is Poisson, with a mean that follows an S-shaped curve of that "
        "programme's activity. The learner does not use the names."
    )
    return ExampleTable(
        "simulated-genes.csv", story, world.equations, changes, _as_file(table), measurement
    )


def _greenhouse() -> ExampleTable:
    world = World(_GREENHOUSE)
    changes = {
        "shade": "light = uniform(1, 4)",
        "drought": "water = normal(3, 0.5)",
        "heater": "heat = normal(26, 1)",
        "fertiliser": "growth = growth + 2",
    }
    content = _as_file(world.sample(400, changes)[0].to_frame().round(4))
    story = "six measurements in a greenhouse, under four treatments"
    return ExampleTable("simulated-greenhouse.csv", story, world.equations, changes, content)


def _as_file(table: pd.DataFrame) -> bytes:
    table["condition"] = table["condition"].cat.rename_categories({"baseline": "control"})
    table.insert(0, "sample_id", range(1, len(table) + 1))
    return table.to_csv(index=False).encode()
