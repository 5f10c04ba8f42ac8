"""Guesses what a table's columns are for: its conditions, its baseline and its variables."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from crl_core.data.cells import AMOUNT, spelling

MAX_LEVELS, DOSES = 2_000, 30  # more fractions than that are measurements
_CONDITION = re.compile(
    r"condition|treat|interven|perturb|regime|environment|^env$|group|experiment|knock|^arm$|^cond$"
    r"|setting|target|guide|drug|bedingung|gruppe",
    re.IGNORECASE,
)
_BASELINE = re.compile(
    r"base|obs|observation(?:al)?|observed|none|no|nothing|normal|ref|false|0", re.IGNORECASE
)
_CONTROL = re.compile(  # anywhere in a label, as in siControl
    r"(?i)(?!.*pos).*(?:baseline|control|ctrl|\bctl|kontrolle|untreated|unperturbed|\bwt\b|wild.?type"
    r"|vehicle|dmso|mock|placebo|sham|reference|non.?targeting|scrambl)"
)
_ID = re.compile(r"(?i:(?:^|[\s_.-])(?:id|uuid|barcode)$|^(?:unnamed: \d+|id[\s_].*)$)|[a-z]I[dD]$")
_SERIAL = re.compile(  # an ID only if its values do not repeat
    r"(?i)(?:^|[\s_.-])(?:idx|index|nr|no|number|row|#|sample|subject|patient|participant)\.?$"
)
_FLAG = {"0", "1", "no", "yes", "false", "true", "n", "y"}


def _baseline_rank(label: str) -> int:
    """2 for a label that is just such a word, and 1 for one that has it among others."""
    if _BASELINE.fullmatch(label):
        return 2
    return (1 + (len(label) <= 9)) * bool(_CONTROL.match(label))


def why_no_variable(column: "pd.Series[Any]") -> str | None:
    """What an index, an ID or the like is, in a few words. None for a variable."""
    known = column.dropna()
    if known.empty:
        return "empty"
    if known.dtype.kind not in "biuf":
        head = known.iloc[:2_000]
        distinct = head.nunique()
        if (
            known.dtype.kind == "M"
            or head.astype(str).str.match(r"\d{4}-\d\d-\d\d|\d\d?[./]\d\d?[./]\d{2,4}").all()
        ):
            return "a date"
        if head.astype(str).str.lower().str.fullmatch(AMOUNT).mean() > 0.5 and not _ID.search(
            str(column.name)
        ):
            return None  # numbers with a mistake among them, which the learner will name
        return (
            "an ID"
            if _ID.search(str(column.name))
            or distinct > max(100, 0.9 * len(head))
            or distinct == len(head) > 20
            else None
        )
    values = known.to_numpy(float)
    if (values[:200] % 1).any() or (values % 1).any():
        return None
    counts_up = len(values) > 10 and (np.diff(values) == 1).mean() > 0.8
    serial = (
        _SERIAL.search(str(column.name))
        or np.ptp(values) + 1 == len(values)
        or (np.diff(values) > 0).all()
    )
    unique = len(values) > 20 and serial and known.is_unique
    return "an index or ID" if counts_up or unique or _ID.search(str(column.name)) else None


def variables(frame: pd.DataFrame, condition: Sequence[str]) -> list[str]:
    return [
        name for name in frame.columns if name not in condition and not why_no_variable(frame[name])
    ]


def levels(frame: pd.DataFrame) -> dict[str, int]:
    """How many values each column has, for those that could name conditions."""
    most = min(MAX_LEVELS, max(len(frame) // 2, 2))
    whole = (
        name
        for name in frame.columns
        if frame[name].iloc[:: len(frame) // 4_000 + 1].nunique() <= most
    )
    counts = {name: frame[name].nunique() for name in whole}
    return {
        name: count
        for name, count in counts.items()
        if 2 <= count <= most and (count <= DOSES or frame[name].dtype.kind != "f")
    }


def guess_condition(frame: pd.DataFrame, counts: dict[str, int]) -> list[str]:
    """A column by its labels or its name; or else flags; or else the one that comes in blocks."""
    usable = [name for name in counts if why_no_variable(frame[name]) in {None, "an index or ID"}]
    labels = {name: [*map(spelling, frame[name].dropna().unique())] for name in usable}
    flags = [
        name for name in usable if counts[name] == 2 and {*map(str.lower, labels[name])} <= _FLAG
    ]

    def clues(name: str) -> tuple[int, bool]:
        column, is_text = frame[name], frame[name].dtype.kind not in "biuf" and name not in flags
        has_baseline = is_text and any(map(_baseline_rank, labels[name]))
        in_blocks = bool((column != column.shift()).sum() <= 3 * counts[name])
        return 4 * has_baseline + 2 * bool(_CONDITION.search(name)) + in_blocks + (
            is_text and in_blocks
        ), is_text

    best = max(usable, key=clues, default=None)
    if best is None or (best not in flags and clues(best)[0] >= 2):
        return [best] if best else []
    # Among many columns of 0 and 1, flags are those that stay the same for long stretches.
    steady = [name for name in flags if (frame[name] != frame[name].shift()).mean() < 0.02]
    return steady or (flags if 0 < len(flags) <= frame.shape[1] - 2 else [best])


def guess_baseline(conditions: pd.DataFrame) -> int:
    """Which row of `conditions`, a table of the distinct ones with a last column of their sizes."""
    keys, sizes = conditions.iloc[:, :-1].map(spelling), conditions.iloc[:, -1]
    plain = keys.map(lambda label: 2 if label.lower() == "n" else _baseline_rank(label))
    # Among flags, one that is set in most conditions belongs to the baseline too.
    usual = ((plain == 0) * (plain == 0).mean()).sum(axis=1) * (keys.shape[1] > 1)
    ranks = [*zip(plain.sum(axis=1), usual, sizes, strict=True)]
    return max(range(len(ranks)), key=ranks.__getitem__)
