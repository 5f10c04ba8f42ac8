"""Finds the rows that a spreadsheet's user added to sum up the others, such as a mean."""

import re
from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np
import pandas as pd

from crl_core.data.arrays import Array
from crl_core.data.numerals import FEW_VALUES, MISSING, is_numeral, read_numbers

FOOT_ROWS, LABEL_COLUMNS = 12, 3  # summaries are among the last rows, and labelled on the left
ROUNDING = 0.02  # in standard deviations, by which a rounded statistic may be off
_STATISTIC = (
    r"(?:grand |sub)?totals?|summe?|gesamt|mean|mittelwert|average|avg|median|s\.?d|s\.?e\.?m|std"
    r"|(?:st|std|standard)\W*(?:dev|err)\w*"
)
_SURE = rf"(?i)\W*(?:overall |group )?(?:{_STATISTIC})(?: values?| \(.*\))?\W*"
_POSSIBLE = (
    rf"{_SURE}|\W*(?:mode|n|count|min(?:imum)?|max(?:imum)?|range|s\.?e|cv|var(?:iance)?)\W*"
)


def summary_lines(body: pd.DataFrame) -> list[int]:
    """`body` has the lines of the file as its index."""
    among_names = np.zeros(len(body), bool)
    for _, column in body.iloc[:, :LABEL_COLUMNS].items():
        if _holds_names(column):
            among_names |= column.astype(str).str.fullmatch(_SURE).to_numpy(bool, na_value=False)
    # The foot starts at the first summary that has no row of data after it.
    start, columns = len(body), dict(body.items())
    numbers = cache(lambda place: read_numbers(columns[place]).values)
    for row in range(len(body) - 1, max(len(body) - FOOT_ROWS, 2) - 1, -1):
        labels = _labels(body.iloc[row])
        if any(body[place].iloc[:row].eq(label).any() for place, label in labels.items()):
            break
        if _is_summary(body, row, labels, numbers):
            start = row
    return body.index[among_names | (np.arange(len(body)) >= start)].tolist()


def _holds_names(column: pd.Series[Any]) -> bool:
    """Or numbers. Among a few repeated labels, Average may be a rating."""
    head = column.iloc[:1_000].dropna()
    return head.nunique() > len(head) / 2


def _labels(row: pd.Series[Any]) -> dict[Any, str]:
    words = {place: str(cell) for place, cell in row.dropna().items() if not is_numeral(cell)}
    return {place: word for place, word in words.items() if word.lower() not in MISSING}


def _is_summary(
    body: pd.DataFrame, row: int, labels: dict[Any, str], numbers: Callable[[Any], Array]
) -> bool:
    places = [place for place, cell in body.iloc[row].items() if is_numeral(cell)]

    def holds(statistic: Callable[[Array], Any]) -> bool:
        """Whether each of its numbers is this statistic of the rows above, once rounded."""
        for place in places:
            above, own = numbers(place)[:row], numbers(place)[row]
            above = above[np.isfinite(above)]
            if not (above.size and abs(statistic(above) - own) <= ROUNDING * above.std()):
                return False
        return bool(places)

    place = next((place for place, word in labels.items() if re.fullmatch(_POSSIBLE, word)), None)
    if place is None:
        # A row of data can lie at the mean by chance, but hardly in three columns that vary.
        varying = (place for place in places if body[place].iloc[:100].nunique() > FEW_VALUES)
        follows_a_gap = body.index[row] > body.index[row - 1] + 1
        return (holds(np.mean) or holds(np.sum)) and (follows_a_gap or len([*varying]) >= 3)
    # In a column of names, Max and Min may be people, so their rows must hold what they say.
    extreme = {"max": np.max, "min": np.min}.get(labels[place].casefold())
    return holds(extreme) if extreme and _holds_names(body[place]) else True
