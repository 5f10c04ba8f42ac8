"""Helpers for the sentences of a verdict: rounding, advice and lists."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from crl_core.configs.base import Config
from crl_core.data.arrays import Array


def rounded_against(values: ArrayLike, threshold: float, digits: int = 2) -> Array:
    """Rounded, but never up to a threshold that they miss, which would contradict the verdict.

    >>> rounded_against([0.9849, 0.9899, 0.9901, 0.999], 0.99).tolist()
    [0.98, 0.98, 0.99, 1.0]
    """
    rounded, below = np.asarray(values, float).round(digits), round(threshold - 10**-digits, digits)
    return np.asarray(np.where(np.asarray(values) < threshold, np.minimum(rounded, below), rounded))


def correlation_name(by_rank: bool) -> str:
    return "rank correlation" if by_rank else "correlation"


def advice(config: Config, *raised: str, lowered: tuple[str, ...] = ()) -> str:
    """Advises raising or lowering these settings. Only those that can still move are named."""
    settings, values = config.settings(), config.in_effect()
    can_move = {
        "lower": [k for k in lowered if k in values and values[k] > settings[k].low],
        "raise": [k for k in raised if k in values and values[k] < settings[k].limit(dict(config))],
    }
    ways = [
        f"{way} " + " or ".join(f"“{settings[name].label}”" for name in names[:2])
        for way, names in can_move.items()
        if names
    ]
    return f" It may help to {', or to '.join(ways)}." if ways else ""


def joined(words: Sequence[str], most: int = 5) -> str:
    """
    >>> joined(["a"]), joined("abc"), joined("abcd", most=2)
    ('a', 'a, b and c', 'a, b and 2 more')
    """
    if len(words) > most + 1:  # "1 more" would be no shorter than the word itself
        words = [*words[:most], f"{len(words) - most} more"]
    *first, last = words or [""]
    return f"{', '.join(first)} and {last}" if first else last
