"""Finds the table among a file's cells: its header, and the rows that hold no data."""

import re
from collections import Counter
from collections.abc import Callable, Collection
from functools import cache
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from crl_core.data.arrays import Array
from crl_core.data.cell_values import spelling
from crl_core.data.column_matching import refuse_duplicate_names
from crl_core.data.number_parsing import FEW_VALUES, MISSING, is_numeral, read_numbers, unit_of
from crl_core.formatting import listed

# The header is looked for in the top left corner, which is quick and allows a long preamble.
HEAD_ROWS = 200
HEAD_COLUMNS = 100
NOT_NAMES = 0.6  # a row with this share of units or sentences describes the columns
SENTENCE_SPACES = 3  # a column's name rarely has four words
ORDERED_STEPS = 7  # eight measurements are in order by chance once in 20,000 times
HEADER_FILL = (
    0.7  # a header fills at least this share of what a usual row does; a title is narrower
)
_UNDETECTED = re.compile(r"(?i)n\.?d\.?|[<>].+")  # a value beyond what an instrument can measure
_UNIT = re.compile(
    r"[smghlLVAKW%]|[kmcdnµμu](?:[gmlLsMVA]|mol|Pa|Hz)[²³23]?|°.?|[(\[].*[)\]]|.+/.+"
    r"|(?i:units?|sec|min|hours|days|years|a\.u\.|bar|rpm|ppm|mol|Pa|Hz)"
)
EMPTY = "empty"  # the reason for leaving out a line with no cells
_DATE = re.compile(r"[A-Za-z]{3} \d{4}$|\d[./-]\d\d?[./-]\d|^\d{4}$")  # as a title may have

FOOT_ROWS = 12  # the last rows, which leave room for every usual statistic
LABEL_COLUMNS = 3  # a summary is labelled in one of the first columns
LEAST_MATCHING_COLUMNS = 3  # a row of data can lie at the mean of fewer columns by chance
ROUNDING = 0.02  # in standard deviations, by which a rounded statistic may be off
_STATISTIC = (
    r"(?:grand |sub)?totals?|summe?|gesamt|mean|mittelwert|average|avg|median|s\.?d|s\.?e\.?m|std"
    r"|(?:st|std|standard)\W*(?:dev|err)\w*"
)
_SUMMARY_LABEL = rf"(?i)\W*(?:overall |group )?(?:{_STATISTIC})(?: values?| \(.*\))?\W*"
_POSSIBLE_SUMMARY_LABEL = (
    rf"{_SUMMARY_LABEL}"
    r"|\W*(?:mode|n|count|min(?:imum)?|max(?:imum)?|range|s\.?e|cv|var(?:iance)?)\W*"
)


class NoTable(ValueError):
    """The cells hold no header with rows below it."""


class Grid(NamedTuple):
    """A file or a sheet. Both fields have its line numbers as their index."""

    cells: pd.DataFrame
    widths: pd.Series[Any]  # how many cells each line was written with, empty ones included


class Layout(NamedTuple):
    body: pd.DataFrame  # the rows of data, under the header's names
    header_row: int
    units: dict[str, str]  # from a line under the header
    skipped: dict[str, list[int]]  # the other lines, by the reason why they were left out


def find_table(grid: Grid, header_row: int | None, expected: Collection[str]) -> Layout:
    """`expected` holds names that the user has given for columns, which the header must have."""
    cells = grid.cells
    has_text = cells.notna().to_numpy()
    filled = has_text.sum(axis=1)
    if filled.max(initial=0) < 2 or (filled > 0).sum() < 2:
        raise _no_table()
    first_rows = np.flatnonzero(filled)[:HEAD_ROWS]
    head = _FirstRows(cells.iloc[first_rows], has_text[first_rows])
    header_row = head.header_row(expected) if header_row is None else header_row
    if header_row not in cells.index[filled > 0]:
        raise ValueError(f"Line {header_row:,} holds no header. Check header_row=.")
    header, below = cells.loc[[header_row]].iloc[0], cells.index > header_row
    described_in = head.words_below(header_row)
    skipped: dict[str, Collection[int]] = {
        "above the header": cells.index[(cells.index < header_row) & (filled > 0)],
        EMPTY: cells.index[below & (filled == 0)],
        "units or descriptions of the columns": described_in,
        "the header again": _copies_of(header, cells, below),
        "a remark, or almost empty": _remarks(
            cells, filled * below, max(head.usual, header.count())
        ),
    }
    kept, reasons = cells.index != header_row, {}

    def skip(reason: str, lines: Collection[int]) -> None:
        if (found := kept & cells.index.isin(lines)).any():
            kept[found], reasons[reason] = False, cells.index[found].tolist()

    for reason, lines in skipped.items():
        skip(reason, lines)
    if not (kept := kept & below).any():
        raise _no_table()
    skip("a summary of other rows", summary_lines(cells.iloc[:, :HEAD_COLUMNS][kept]))
    body = _with_header(cells[kept], has_text[kept], header.iloc[: grid.widths[header_row]])
    # Any single word under a column's name may be its unit.
    under = (zip(header, cells.loc[line], strict=True) for line in described_in)
    stated = ((spelling(name), str(unit)) for name, unit in chain(*under))
    units = {name: unit for name, unit in stated if " " not in unit and not _has_no_value(unit)}
    return Layout(body, header_row, units, reasons)


def _has_no_value(cell: str) -> bool:
    return cell.lower() in MISSING or bool(_UNDETECTED.fullmatch(cell))


def _no_table() -> NoTable:
    return NoTable(
        "The file holds no table: it needs a header, rows below, and two columns or more."
    )


class _FirstRows:
    """The first rows that are not empty. The later half of them shows what data look like."""

    def __init__(self, rows: pd.DataFrame, filled: Array) -> None:
        self.lines, self.filled = rows.index.to_numpy(), filled
        self.usual = float(np.quantile(self.filled[len(rows) // 2 :].sum(axis=1), 0.75))
        self.used = np.asarray(self.filled[len(rows) // 2 :].any(axis=0))
        self.cells = rows.to_numpy(object)
        # A cell is like data if it is a number among numbers, or a label that comes again.
        columns = np.flatnonzero(self.used)[:HEAD_COLUMNS]
        numerals = np.column_stack([_usual_numbers(self.cells[:, column]) for column in columns])
        later = slice(len(rows) // 2, None)
        numeric = 2 * numerals[later].sum(axis=0) > self.filled[later][:, columns].sum(axis=0)
        repeats = np.column_stack([_repeats(self.cells[:, column]) for column in columns])
        like_data = np.where(numeric, numerals, repeats & self.filled[:, columns])
        like_data = like_data[:, numeric | (like_data.mean(axis=0) > 0.5)]
        self.like_data_share = like_data.sum(axis=1) / max(like_data.shape[1], 1)
        self.numeric, self.has_data_pattern = columns[numeric], bool(like_data.size)

    def header_row(self, expected: Collection[str]) -> int:
        """Of the rows of words above the data, the one that looks most like their names."""
        full = self.filled.sum(axis=1) >= max(2, HEADER_FILL * self.usual)
        if not full.any():
            raise _no_table()
        is_data = np.r_[self.like_data_share > 0.5, True, True]
        data_start = np.r_[is_data[:-2] & is_data[1:-1] & is_data[2:], True].argmax()
        wanted = {spelling(name).casefold() for name in expected}

        def header_rank(row: int) -> tuple[Any, ...]:
            words = [spelling(cell) for cell in self.cells[row, self.filled[row]]]
            has_wanted = not wanted.isdisjoint(map(str.casefold, words))
            # Units, missing values and whole sentences can all stand right under a header.
            units = np.mean([bool(_UNIT.fullmatch(word)) or _has_no_value(word) for word in words])
            sentences = np.mean([word.count(" ") >= SENTENCE_SPACES for word in words])
            are_names = units < NOT_NAMES, sentences < NOT_NAMES, not any(map(_DATE.search, words))
            misplaced = (self.filled[row] != self.used).sum()
            return has_wanted, are_names, -misplaced, -self.like_data_share[row]

        candidates = np.flatnonzero((full & (self.like_data_share < 0.5))[:data_start]).tolist()
        if self.has_data_pattern and candidates:
            row = max(reversed(candidates), key=header_rank)
            if row - 1 in candidates and header_rank(row - 1) == header_rank(row):
                self._refuse_two_headers(row)
            return int(self.lines[row])
        # Names that are numbers, such as years, look like data.
        widths = self.filled[: data_start + 1].sum(axis=1)
        row = max(range(len(widths)), key=lambda row: (header_rank(row)[0], widths[row], -row))
        row = row if full[row] else int(full.argmax())
        self._refuse_a_row_of_data(row)
        return int(self.lines[row])

    def _refuse_two_headers(self, row: int) -> None:
        """Refuses two adjacent candidates. With an empty line between, the first is a title."""
        first, second = self.lines[row - 1 : row + 1]
        if second == first + 1:
            starts = (listed(self.cells[each, self.filled[each]], 2) for each in (row - 1, row))
            raise ValueError(
                f"Line {first} and line {second} could both be the header. They start with "
                f"{', and with '.join(starts)}. Set header_row= to say which it is."
            )

    def _refuse_a_row_of_data(self, row: int) -> None:
        """Refuses a header of numbers, unless they run in order as years or wavelengths do."""
        if not len(self.numeric) or self.like_data_share[row] < 1:
            return
        values = read_numbers(pd.Series(self.cells[row, self.numeric])).values
        steps, has_a_word = np.diff(values), len(self.numeric) < self.used[:HEAD_COLUMNS].sum()
        # A few measurements are in order by chance, but seldom whole and evenly spaced.
        is_even = len(steps) > 1 and (has_a_word or np.ptp(steps) == 0) and not (values % 1).any()
        if not (
            ((steps > 0).all() or (steps < 0).all()) and (is_even or len(steps) >= ORDERED_STEPS)
        ):
            raise ValueError(
                f"Line {self.lines[row]:,} holds values and not names. Add a header that names "
                "the columns, or set header_row= if this line is one."
            )

    def words_below(self, header_row: int) -> list[int]:
        """The lines right under the header that have words where all later ones have numbers."""
        lines = []
        for row in np.flatnonzero(self.lines > header_row):
            cells = self.cells[row, self.numeric][self.filled[row, self.numeric]]
            if self.like_data_share[row] or all(str(cell).lower() in MISSING for cell in cells):
                break
            lines.append(int(self.lines[row]))
        return lines


def _usual_numbers(cells: Array) -> list[bool]:
    """Whether each is a number with the column's usual unit. Above bare ones, 450nm is a name."""
    units = [unit_of(cell) for cell in cells]
    usual = [unit for unit, _ in Counter(filter(None, units)).most_common(1)]
    return [unit in usual for unit in units]


def _repeats(cells: Array) -> list[bool]:
    counts = Counter(cells)
    return [counts[cell] > 1 for cell in cells]


def _copies_of(header: pd.Series[Any], cells: pd.DataFrame, among: Array) -> pd.Index[int]:
    """The lines that repeat the header, as joined files do, with or without a byte order mark."""
    for column, name in header.dropna().items():
        among = among & cells[column].isin([name, f"\ufeff{name}"]).to_numpy()
        if not among.any():
            break
    return cells.index[among]


def _remarks(cells: pd.DataFrame, filled: Array, usual: float) -> list[int]:
    """Lines with one cell, or with two and no number, where other rows have twice as many."""
    if not (is_short := (filled > 0) & (filled <= min(2, usual / 2))).any():
        return []
    rows = cells[is_short].to_numpy(object)
    is_remark = np.array([not any(map(is_numeral, row)) for row in rows])
    is_remark |= (filled[is_short] == 1) & (usual > 2)
    # A row of data whose measurements are all missing starts with a label that fuller rows have.
    labels = cells[0][(filled > 0) & ~is_short].dropna()
    return list(cells.index[is_short][is_remark & ~cells[0][is_short].isin(labels).to_numpy()])


def _with_header(body: pd.DataFrame, filled: Array, header: pd.Series[Any]) -> pd.DataFrame:
    names = ["" if pd.isna(name) else spelling(name) for name in header]
    beyond = filled[:, len(names) :].any(axis=1)
    if beyond.mean() > 0.5 and body[0].is_unique:  # R gives its row names no header
        names = ["", *names]
        beyond = filled[:, len(names) :].any(axis=1)
    if beyond.any():
        raise ValueError(
            f"Line {body.index[int(beyond.argmax())]:,} has more cells than the header in line "
            f"{header.name}. Is there a decimal comma, or a separator inside a label, with no "
            "quotation marks around it?"
        )
    kept = [place for place, name in enumerate(names) if name or filled[:, place].any()]
    labels = pd.Index([names[place] or f"Unnamed: {place}" for place in kept])
    refuse_duplicate_names(labels, "The table")
    return body.iloc[:, kept].set_axis(labels, axis=1)


def summary_lines(body: pd.DataFrame) -> list[int]:
    """The lines that hold a statistic of other rows. `body` is indexed by line number."""
    among_names = np.zeros(len(body), bool)
    for _, column in body.iloc[:, :LABEL_COLUMNS].items():
        if _holds_names(column):
            among_names |= (
                column.astype(str).str.fullmatch(_SUMMARY_LABEL).to_numpy(bool, na_value=False)
            )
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
    """Whether most of its cells differ. Among a few repeated labels, Average may be a rating."""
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

    place = next(
        (place for place, word in labels.items() if re.fullmatch(_POSSIBLE_SUMMARY_LABEL, word)),
        None,
    )
    if place is None:
        varying = (place for place in places if body[place].iloc[:100].nunique() > FEW_VALUES)
        follows_a_gap = body.index[row] > body.index[row - 1] + 1
        return (holds(np.mean) or holds(np.sum)) and (
            follows_a_gap or len([*varying]) >= LEAST_MATCHING_COLUMNS
        )
    # In a column of names, Max and Min may be people, so their rows must hold what they say.
    extreme = {"max": np.max, "min": np.min}.get(labels[place].casefold())
    return holds(extreme) if extreme and _holds_names(body[place]) else True
