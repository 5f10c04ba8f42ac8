"""Formats names and line numbers for messages, and suggests corrections for mistyped names."""

from collections.abc import Iterable
from difflib import get_close_matches
from itertools import groupby, islice

SUBSCRIPTS = str.maketrans("0123456789", "₀₁₂₃₄₅₆₇₈₉")


def listed(names: Iterable[object], most: int = 6) -> str:
    """The first few names in quotation marks, and a count of the rest.

    >>> listed("abcd", most=2)
    "'a', 'b' and 2 more"
    """
    every = list(names)
    shown = ", ".join(repr(name)[:60] for name in every[:most])
    return f"{shown} and {len(every) - most:,} more" if len(every) > most else shown


def line_numbers(lines: Iterable[int], most: int = 30) -> str:
    """Consecutive lines are joined into ranges, of which the first `most` are shown.

    >>> line_numbers([4]), line_numbers([1, 2, 3, 7, 9], most=2)
    ('line 4', 'lines 1–3, 7 and 1 more')
    """
    every = list(lines)
    neighbours = groupby(enumerate(every), lambda pair: pair[1] - pair[0])
    runs = [[line for _, line in run] for _, run in islice(neighbours, most)]
    shown = ", ".join(f"{run[0]}–{run[-1]}" if run[1:] else f"{run[0]}" for run in runs)
    if rest := len(every) - sum(map(len, runs)):
        shown += f" and {rest:,} more"
    return f"line {shown}" if len(every) == 1 else f"lines {shown}"


def suggestion(typed: object, names: Iterable[object], otherwise: str = "") -> str:
    """A sentence that offers the nearest of `names`, if any is near.

    >>> suggestion("Nosie", ["rows", "noise"])
    "Did you mean 'noise'?"
    """
    known = {str(name).casefold(): name for name in names}
    near = get_close_matches(str(typed)[:100].casefold(), known, n=1)
    return f"Did you mean {known[near[0]]!r}?" if near else otherwise


def subscript(letter: str, index: int) -> str:
    """The index counts from 0, and the subscript from 1.

    >>> subscript("z", 9)
    'z₁₀'
    """
    return letter + str(index + 1).translate(SUBSCRIPTS)


def counted(count: int, noun: str) -> str:
    """A number with its noun, in the singular or the plural.

    >>> counted(1, "row"), counted(2_000, "row")
    ('1 row', '2,000 rows')
    """
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
