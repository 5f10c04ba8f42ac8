"""The settings that describe a world with a polynomial decoder."""

from typing import Annotated

from crl_core.data.arrays import random_stream
from crl_core.experiments.config import Setting, Values
from crl_core.worlds import decoders
from crl_core.worlds.observed import World
from crl_core.worlds.scm import SCM_TYPES

# Each use of randomness has its own stream, so that changing one control leaves the rest as it was.
GRAPH, DECODER, NOISE, TRAIN, TEST, INTERVENED, SHOWN, LEARNER = range(8)

DECODERS = {
    "polynomial": "Polynomial",
    "sparse": "Sparse polynomial",
    "one_power": "Sparse, one pure power",
    "ripple": "Polynomial plus a ripple",
}


def latent_count(values: Values) -> int:
    return int(values["latent_dim"])


def latent_dim_setting(most: int) -> Setting:
    return Setting("Latents", "The number of hidden causes, d.", 2, most)


def shown_latent(axis: str) -> Setting:
    return Setting(
        f"{axis} latent", "Which latent is drawn on this axis.", 1, latent_count, display=True
    )


def distinct_pair(first: int, second: int) -> tuple[int, int]:
    """Two different zero-based columns, from the one-based choices of the user."""
    return first - 1, (second if second != first else 1 + (first == 1)) - 1


Degree = Annotated[
    int, Setting("Degree", "The degree p of the polynomial that hides the latents.", 1, 4)
]


def make_world(
    seed: int,
    scm: str,
    dim: int,
    degree: int,
    columns: int,
    *,
    decoder: str = "polynomial",
    scale: float = 1.0,
    noise: float = 0.0,
) -> World:
    shape = (dim, degree, columns, random_stream(seed, DECODER))
    mixing: decoders.Decoder
    if decoder == "ripple":
        mixing = decoders.rippled(*shape)
    elif decoder == "polynomial":
        mixing = decoders.polynomial(*shape)
    else:
        mixing = decoders.sparse(*shape, powers=dim if decoder == "sparse" else 1)
    world = World(SCM_TYPES[scm].build(dim, random_stream(seed, GRAPH)), mixing, scale=scale)
    return world.with_noise(noise, random_stream(seed, NOISE))
