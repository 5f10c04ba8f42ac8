"""Simulated tables that look like a user's own: one for each question."""

from functools import cache
from typing import NamedTuple

from crl_core.worlds.world import World


class ExampleTable(NamedTuple):
    name: str
    story: str
    equations: str
    interventions: dict[str, str]
    content: bytes


_PATHWAYS = """\
growth = uniform(0, 2)
stress = 0.6*growth + uniform(0, 1.5)
repair = stress^2/3 + uniform(0, 1.5)"""
_GREENHOUSE = """\
light = uniform(2, 10)
water = normal(5, 1)
heat = 16 + 0.8*light + normal(0, 1)
pests = 0.5*heat + normal(0, 1)
growth = 6*tanh(light/5) + water + normal(0, 0.6)
harvest = 2*growth - 0.8*pests + normal(0, 1)"""


@cache
def example_table(question: str) -> ExampleTable:
    if question == "latents":
        name = "simulated-genes.csv"
        story = "24 genes with 3 latents. Each experiment (knock-out) holds one latent still"
        world = World(_PATHWAYS, degree=2, observation_dim=24, noise=0.01, spread=1)
        changes = {f"knock-out {k}": f"{each} = 0.2" for k, each in enumerate(world.names, 1)}
    else:
        name = "simulated-greenhouse.csv"
        story = "six measurements in a greenhouse, under four treatments"
        world = World(_GREENHOUSE)
        changes = {
            "shade": "light = uniform(1, 4)",
            "drought": "water = normal(3, 0.5)",
            "heater": "heat = normal(26, 1)",
            "fertiliser": "growth = growth + 2",
        }
    table = world.sample(400, changes)[0].to_frame().round(4)
    table["condition"] = table["condition"].cat.rename_categories({"baseline": "control"})
    table.columns = table.columns.str.replace(r"^x(?=\d)", "gene", regex=True)
    table.insert(0, "sample_id", range(1, len(table) + 1))
    return ExampleTable(name, story, world.equations, changes, table.to_csv(index=False).encode())
