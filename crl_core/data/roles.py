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
    r"(?:baseline|base|control|ctrl|ctl|kontrolle|obs|observation(?:al)?|observed|none|no|nothing"
    r"|untreated|unperturbed|wt|wild.?type|vehicle|dmso|mock|placebo|sham|normal|reference|ref"
    r"|non.?targeting|false|0)(?![\w.,])",
    re.IGNORECASE,
)
_ID = re.compile(
    r"(?i:(?:^|[\s_.-])(?:id|idx|index|nr|no|uuid|barcode)\.?$"
    r"|^(?:row|#|unnamed: \d+|id[\s_].*)$)|[a-z]I[dD]$"
)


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
    shuffled = len(values) > 50 and np.ptp(values) + 1 == len(values) == known.nunique()
    return "an index or ID" if counts_up or shuffled or _ID.search(str(column.name)) else None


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
    """A column by its name or its labels; or else flags; or else the one that comes in blocks."""

    def clues(name: str) -> tuple[bool, bool, bool, bool]:
        column, is_text = frame[name], frame[name].dtype.kind not in "biuf"
        has_baseline = is_text and any(
            _BASELINE.fullmatch(spelling(each)) for each in column.dropna().unique()
        )
        in_blocks = (column != column.shift()).sum() <= 3 * counts[name]
        return bool(_CONDITION.search(name)), has_baseline, bool(in_blocks), is_text

    found = {
        name: clues(name)
        for name in counts
        if why_no_variable(frame[name]) in {None, "an index or ID"}
    }
    flags = [name for name in found if counts[name] == 2 and frame[name].isin([0, 1]).all()]
    if not found:
        return []
    best = max(found, key=lambda name: (sum(found[name][:3]) + found[name][0], found[name][3]))
    if best not in flags and (any(found[best][:2]) or all(found[best][2:])):
        return [best]
    # Among many columns of 0 and 1, flags are those that stay the same for long stretches.
    steady = [name for name in flags if (frame[name] != frame[name].shift()).mean() < 0.02]
    return steady or (flags if 0 < len(flags) <= frame.shape[1] - 2 else [best])


def guess_baseline(conditions: pd.DataFrame) -> int:
    """Which row of `conditions`, a table of the distinct ones with a last column of their sizes."""
    keys, sizes = conditions.iloc[:, :-1].map(spelling), conditions.iloc[:, -1]
    exact = keys.map(lambda label: bool(_BASELINE.fullmatch(label)))
    near = keys.map(lambda label: bool(_BASELINE.match(label)))
    # Among flags, one that is set in most conditions belongs to the baseline too.
    usual = (~exact * (~exact).mean()).sum(axis=1) if keys.shape[1] > 1 else 0 * sizes
    ranks = [*zip(exact.sum(axis=1), near.sum(axis=1), usual, sizes, strict=True)]
    return max(range(len(ranks)), key=ranks.__getitem__)
