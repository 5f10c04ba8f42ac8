"""How experiments draw their random rows.

The same URL must always generate the same data, so the order of the draws may never change.
"""

from collections.abc import Callable
from copy import deepcopy

from crl_core.data.arrays import MAX_VALUES, Rng
from crl_core.equations.mechanisms import Equations
from crl_core.worlds.world import DECODER_STREAM, Draw, World

# Each use of randomness has its own stream, so that changing one control leaves the rest as it was.
GRAPH, DECODER, TRAIN, TEST, INTERVENED, SHOWN, LEARNER = 0, DECODER_STREAM, 3, 4, 5, 6, 7
DO_VALUES = 12

Drawing = Callable[[World, int, Rng, Equations], Draw]


def draw(
    world: World, rows: int, rng: Rng, intervention: Equations = (), apart: Rng | None = None
) -> Draw:
    """Skips two random numbers for each row, which `redraw` uses."""
    rng.random(2 * rows)
    return world.draw(rows, rng, intervention, apart)


def redraw(world: World, rows: int, rng: Rng, intervention: str, *, tosses_coins: bool) -> Draw:
    """Draws a coin and a new value for each row. Both stay the same when the strength changes."""
    apart = deepcopy(rng)
    if not tosses_coins:
        apart.random(rows)
    return draw(world, rows, rng, intervention, apart)


def episodes(
    world: World,
    count: int,
    rows: int,
    rng: Rng,
    change: Callable[[Rng], Equations],
    drawing: Drawing = draw,
) -> dict[str, Draw]:
    """Samples that each follow a random intervention. Their names do not reveal its target."""
    return {f"episode {k + 1}": drawing(world, rows, rng, change(rng)) for k in range(count)}


def too_many_values(rows: int, columns: int) -> str | None:
    if rows * columns > MAX_VALUES:
        return (
            f"{rows:,} rows of {columns:,} columns exceed the limit of {MAX_VALUES:,} "
            "values. Use fewer rows."
        )
    return None
