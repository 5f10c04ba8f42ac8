"""How experiments draw their rows. A link stands for its rows, so the order of draws is fixed."""

from collections.abc import Callable
from copy import deepcopy

from crl_core.data.arrays import MAX_VALUES, Rng
from crl_core.worlds.equations.mechanisms import Equations
from crl_core.worlds.world import DECODER_STREAM, Draw, World

# Each use of randomness has its own stream, so that changing one control leaves the rest as it was.
GRAPH, DECODER, TRAIN, TEST, INTERVENED, SHOWN, LEARNER = 0, DECODER_STREAM, 3, 4, 5, 6, 7

Drawing = Callable[[World, int, Rng, Equations], Draw]


def draw(
    world: World, rows: int, rng: Rng, intervention: Equations = (), apart: Rng | None = None
) -> Draw:
    """For an SCM, the first two numbers per row are kept for `redraw`."""
    rng.random(2 * rows)
    return world.draw(rows, rng, intervention, apart)


def redraw(world: World, rows: int, rng: Rng, intervention: str, *, tosses_coins: bool) -> Draw:
    """A coin and a new value for each row, which are the same at any strength."""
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
    """Each follows a random change, which its name does not give away."""
    return {f"episode {k + 1}": drawing(world, rows, rng, change(rng)) for k in range(count)}


def too_many_values(rows: int, columns: int) -> str | None:
    if rows * columns > MAX_VALUES:
        return (
            f"{rows:,} rows of {columns:,} columns pass the limit of {MAX_VALUES:,} values. Lower "
            "the number of rows."
        )
    return None
