"""A pair that anyone can picture: altitude causes temperature. The numbers are made up."""

import numpy as np

from crl_core.data.arrays import Array
from crl_core.worlds.pairs import CategoricalPair

ALTITUDES = ("coast", "plain", "hills", "alps")
TEMPERATURES = ("icy", "cool", "mild", "hot")
SIZE = len(ALTITUDES)
# In percent. A row of the mechanism for each altitude.
CAUSE, MOVED_UPHILL = "45,30,15,10", "10,15,30,45"
MECHANISM = "3,12,35,50,7,23,45,25,25,45,23,7,60,28,9,3"


def table(text: str, rows: int) -> Array:
    """`(rows, SIZE)` probabilities, from weights with commas between them."""
    parts = text.replace(";", ",").split(",")
    if len(parts) != rows * SIZE or not all(
        part.strip().isdecimal() and 0 < int(part) <= 100 for part in parts
    ):
        raise ValueError(
            f"must be {rows * SIZE} whole numbers from 1 to 100, with commas between them"
        )
    weights = np.array([*map(int, parts)]).reshape(rows, SIZE)
    return np.asarray(weights / weights.sum(axis=1, keepdims=True))


def weather(cause: str = CAUSE, mechanism: str = MECHANISM) -> CategoricalPair:
    return CategoricalPair(table(cause, 1), table(mechanism, SIZE)[None])
