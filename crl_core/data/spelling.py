"""Names as people read them: in a short list, with a subscript, or as the one that was meant."""

from collections.abc import Iterable
from difflib import get_close_matches

LOWERED = str.maketrans("0123456789", "₀₁₂₃₄₅₆₇₈₉")


def listed(names: Iterable[object], most: int = 6) -> str:
    """
    >>> listed("abcd", most=2)
    "'a', 'b' and 2 more"
    """
    every = list(names)
    shown = ", ".join(repr(name)[:60] for name in every[:most])
    return f"{shown} and {len(every) - most:,} more" if len(every) > most else shown


def suggestion(typed: object, names: Iterable[object], otherwise: str = "") -> str:
    """A sentence that offers the nearest of `names`, if any is near.

    >>> suggestion("Nosie", ["rows", "noise"])
    "Did you mean 'noise'?"
    """
    known = {str(name).casefold(): name for name in names}
    near = get_close_matches(str(typed)[:100].casefold(), known, n=1)
    return f"Did you mean {known[near[0]]!r}?" if near else otherwise


def subscript(letter: str, index: int) -> str:
    """
    >>> subscript("z", 9)
    'z₁₀'
    """
    return letter + str(index + 1).translate(LOWERED)
