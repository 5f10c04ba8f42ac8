"""Guesses what a table's columns are for: its conditions, its baseline and its variables."""

import re
from typing import Any

import numpy as np
import pandas as pd

from crl_core.data.arrays import Array
from crl_core.data.cell_values import is_meant_as_numbers, spelling
from crl_core.data.cleaning.row_counters import counts_up, is_row_counter
from crl_core.data.column_kinds import MAX_CATEGORIES
from crl_core.data.files.table import FileTable
from crl_core.data.number_parsing import FEW_VALUES

MAX_LEVELS = 2_000  # a column with more labels is not offered as the condition
LEAST_ROWS = 3  # a condition with fewer is more likely a stray row than an experiment
NOTES_EMPTY = 1 / 3  # text with more empty cells would cost too many rows as a variable
MOSTLY_DISTINCT = 0.9  # text with a larger share of different cells is free text or names
SAMPLE_CELLS = 2_000  # enough to see what a column holds, and quick
SUBJECT = "it names each row's subject"

# Points for the clues that a column names the conditions. Any one of these is enough.
CONTROL_POINTS = 4  # it has a label such as control
NAME_POINTS = 3  # it has a name such as treatment
WEAK_POINTS = 2  # it has a label such as none, or its rows come in blocks
POINTS_TO_BEAT_FILES = 5  # several files usually are the conditions, so this takes two clues
BLOCKS_PER_LABEL = 3  # a condition may have been run a few times
BALANCED = 0.7  # in a designed experiment, the smallest group has this share of the median's rows
FLAG_CHANGES = 0.02  # a flag for a condition changes in at most this share of the rows
FLAG_COMBINATIONS = 0.75  # outcomes occur in nearly all combinations, and treatments in fewer

_CONDITION = (
    r"condition|treat(?:ment|ed)?|intervention|perturbation|regime|env(?:ironment)?|experiment"
    r"|knock.?(?:out|down)|setting|target|guide|drug|dose|diet|therapy|bedingung"
)
_CONDITION_ALONE = re.compile(  # the whole name, apart from a unit as in Dose (mg) or conc_uM
    rf"(?i)(?:{_CONDITION}|(?:study.?|test.?)?group|gruppe|arm|cond|conc|concentration|genotype)s?"
    r"[\s_.-]*(?:id|no|nr|code|number|[munµ][mgl]|[(\[].*[)\]])?"
)
_CONDITION_WITHIN = re.compile(rf"(?i)(?<![a-z])(?:{_CONDITION})")
_UNTREATED = re.compile(r"(?i)base|obs|observation(?:al)?|observed|none|nothing|ref")
# Outcomes have these further labels too, so they are no clue to the condition column.
_BASELINE = re.compile(rf"{_UNTREATED.pattern}|no|normal|false|0(?:[.,]0*)?")
_CONTROL = re.compile(  # anywhere in a label, as in siControl
    r"(?i)(?!.*pos).*(?:baseline|control|ctrl|\bctl|kontrolle|untreated|unperturbed|\bwt\b|wild.?type"
    r"|vehicle|dmso|mock|placebo|sham|reference|non.?targeting|scrambl)"
)
_ID = re.compile(r"(?i:(?:^|[\s_.-])(?:id|uuid|barcode)$|^id[\s_].*$)|[a-z]I[dD]$")
_SUBJECT = re.compile(
    r"(?i)(?:subject|patient|participant|animal|mouse|donor|person)(?:[\s_.-]*(?:no|nr|number|#))?\.?"
)
_SERIAL = re.compile(  # an ID only if its values do not repeat. NO is a gas.
    r"(?!NO$)(?i:(?:(?:sample|row|record|case|lfd)[\s_.-]*)?(?:idx|index|nr|no|number|#)?\.?)"
)
_BATCH = re.compile(r"(?i)batch|plate|lot(?![a-z])")
_QUANTITY = re.compile(  # a variable even if it counts 1, 2, 3 down the whole table
    r"(?i)(?<![a-z])(?:rank|duration|time|second|minute|hour|day|week|month|year|age)"
)
_NOTES = re.compile(r"(?i)(?<![a-z])(?:notes?|comments?|remarks?|bemerkung(?:en)?)$")
_DATE = r"\d{4}[-/]\d\d?[-/]\d\d?|\d\d?[./-]\d\d?[./-]\d{2,4}|\d\d?[ -][A-Z][a-z]{2,8}[ -]\d{2,4}"
_FLAG = {"no", "yes", "false", "true", "n", "y"}


def other_columns(table: FileTable) -> dict[str, str]:
    """The columns that are not variables, each with the reason."""
    reasons = {name: _why_not_a_variable(table.values[name]) for name in table.values.columns}
    if table.origin:
        reasons[table.origin] = "it names each row's file or sheet"
    return {name: why for name, why in reasons.items() if why}


def names_groups(column: pd.Series[Any]) -> bool:
    """Whether its cells are labels even if they look like numbers, as those of batch_id are."""
    most = min(MAX_CATEGORIES, len(column) / 2)
    return _is_named_like_an_id(str(column.name)) and column.nunique() <= most


def names_each_subject_once(column: pd.Series[Any]) -> bool:
    """Whether an ID stands only in each subject's first row, as it does with merged cells."""
    if not _is_named_like_an_id(str(column.name)):
        return False
    return bool(pd.notna(column.iloc[0]) and column.count() <= len(column) / 2)


def _is_named_like_an_id(name: str) -> bool:
    return bool(_ID.search(name) or _SUBJECT.fullmatch(name))


def _why_not_a_variable(column: pd.Series[Any]) -> str | None:
    if names_each_subject_once(column):
        return SUBJECT
    if column.dtype.kind == "f" and 0 < (count := column.count()) < len(column) / 2:
        return f"it has a value in only {count:,} of {len(column):,} rows"
    if column.dtype.kind == "f" and (column.to_numpy()[:100] % 1 > 0).any():
        return None
    name, known = str(column.name), column.dropna()
    if known.empty:
        return "it is empty"
    is_text = known.dtype.kind not in "iuf"
    distinct = known.nunique()
    if _is_named_like_an_id(name):
        if distinct == len(known):
            return "it is an ID"
        if distinct > (MAX_CATEGORIES if _BATCH.search(name) else FEW_VALUES):
            return SUBJECT
    if not is_text:
        return "it numbers the rows" if _numbers_the_rows(name, known.to_numpy()) else None
    if known.iloc[:SAMPLE_CELLS].astype(str).str.match(_DATE).all():
        return "it holds dates"
    if is_meant_as_numbers(known):
        return None  # numbers with a mistake among them, which the learner will name
    if _NOTES.search(name) or name.startswith("Unnamed: "):
        return "it holds notes or names"
    if len(known) < (1 - NOTES_EMPTY) * len(column):
        return f"it holds text in only {len(known):,} of {len(column):,} rows"
    if distinct > 2 * FEW_VALUES and distinct > MOSTLY_DISTINCT * len(known):
        return "it holds text that hardly repeats"
    return SUBJECT if distinct > MAX_CATEGORIES else None


def _numbers_the_rows(name: str, values: Array) -> bool:
    if (values % 1).any():
        return False
    if name.startswith("Unnamed: "):  # a saved row index
        return True
    if len(values) <= FEW_VALUES or _QUANTITY.search(name):
        return False
    # Under a name such as "index", the count may also restart, or the rows may be shuffled.
    if _SERIAL.fullmatch(name):
        return counts_up(values) or len(np.unique(values)) == len(values)
    return is_row_counter(values)


def levels(table: FileTable) -> dict[str, int]:
    """How many labels each column has, for those that could name conditions."""
    frame = table.written
    most = min(MAX_LEVELS, max(len(frame) // 2, 2))
    sample = frame.iloc[:: len(frame) // (2 * MAX_LEVELS) + 1]
    counts = {
        name: frame[name].nunique() for name in frame.columns if sample[name].nunique() <= most
    }
    return {name: count for name, count in counts.items() if 2 <= count <= most}


def guess_condition(table: FileTable, counts: dict[str, int]) -> list[str]:
    """The column with the clearest clues, or else the files, or else yes/no flags, or nothing."""
    flags = [name for name in counts if counts[name] == 2 and _is_flag(table.values[name])]
    clues = {name: _clues(table.values[name], counts[name], name in flags) for name in counts}
    clues.pop(table.origin or "", None)
    best = max(clues, key=clues.__getitem__, default="")
    if table.origin and clues.get(best, 0) < POINTS_TO_BEAT_FILES:
        return [table.origin]
    if clues.get(best, 0) >= WEAK_POINTS and best not in flags:
        return [best]
    # Flags stay the same for long stretches, or else are never set in some combinations.
    most_changes = FLAG_CHANGES * len(table.values)
    if steady := [name for name in flags if _is_in_blocks(table.values[name], most_changes)]:
        return steady
    if clues.get(best, 0) >= WEAK_POINTS:
        return [best]
    if flags and len(table.values[flags].drop_duplicates()) <= FLAG_COMBINATIONS * 2 ** len(flags):
        return flags
    return []


def _is_flag(column: pd.Series[Any]) -> bool:
    return {spelling(value).lower() for value in column.dropna().unique()} <= {"0", "1", *_FLAG}


def _is_in_blocks(column: pd.Series[Any], most: float) -> bool:
    return bool((column != column.shift()).sum() <= most)


def _clues(column: pd.Series[Any], count: int, is_flag: bool) -> float:
    """The points for the clues that this column names the conditions."""
    name, in_blocks = str(column.name), _is_in_blocks(column, BLOCKS_PER_LABEL * count)
    if column.dtype.kind in "iuf" or is_flag:
        # An outcome has rare values, and its rows are in blocks only if they were sorted by it.
        sizes = column.value_counts()
        if _CONDITION_ALONE.fullmatch(name) and sizes.median() >= LEAST_ROWS:
            return NAME_POINTS + in_blocks
        is_balanced = sizes.min() >= max(LEAST_ROWS, BALANCED * sizes.median())
        return WEAK_POINTS if in_blocks and is_balanced and not _is_named_like_an_id(name) else 0
    if _why_not_a_variable(column) not in (None, SUBJECT):
        return 0
    labels = [spelling(label) for label in column.dropna().unique()]
    points = 0.5  # so that text wins a tie with numbers
    if any(map(_CONTROL.match, labels)):
        points += CONTROL_POINTS
    elif any(map(_UNTREATED.fullmatch, labels)):
        points += WEAK_POINTS
    if _CONDITION_ALONE.fullmatch(name) or _CONDITION_WITHIN.search(name):
        points += NAME_POINTS
    if in_blocks:
        points += WEAK_POINTS
    return points


def _baseline_rank(label: str) -> float:
    """How much a label looks like a baseline's. "control" ranks above "control + drug"."""
    if _BASELINE.fullmatch(label):
        return 2
    return 1 + 9 / max(len(label), 9) + 0.1 / len(label) if _CONTROL.match(label) else 0


def guess_baseline(conditions: pd.DataFrame) -> int:
    """The baseline's row in `conditions`, which has each condition's labels and then its size."""
    keys, sizes = conditions.iloc[:, :-1].map(spelling), conditions.iloc[:, -1]
    label_ranks = keys.map(lambda label: 2 if label.lower() == "n" else _baseline_rank(label))
    # Among flags, one that is set in most conditions belongs to the baseline too.
    is_set = (label_ranks == 0) & (keys.shape[1] > 1)
    usual = (is_set * is_set.mean()).sum(axis=1)
    ranks = [*zip(label_ranks.sum(axis=1), usual, sizes, strict=True)]
    return max(range(len(ranks)), key=ranks.__getitem__)
