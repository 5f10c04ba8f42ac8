"""Measures whether codes are bounded and fill their box, as the support theorems assume."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np
from scipy.spatial import KDTree

from crl_core.data.arrays import Array
from crl_core.formatting import subscript
from crl_core.learners.checks import (
    MAX_UNEXPLAINED_SHARE,
    Check,
    checked,
    percent,
)
from crl_core.learners.latents.alignment.condition_effects import ConditionCodes

PROBES = np.mgrid[0:1:41j, 0:1:41j].reshape(2, -1).T  # a grid on the unit square
CELLS = 18  # along each side; an outline keeps a row from every cell that has one
HOLE = 0.1  # the share of a side from which a stretch with no rows is a hole in its support
CONSTANT = 1e-3  # a side this much shorter than the other is a constant code, up to rounding

EDGE = 0.01  # the outermost share of the rows
MAX_TAIL = 0.06  # the most of the range that those may cover: 0.01 if uniform, 0.18 if Gaussian
MAX_CORNER_GAP = 0.2  # of a side; a corner this empty fails however few the rows are
MAX_NOISE = (
    MAX_UNEXPLAINED_SHARE / 2
)  # of a code's variance; more noise blurs the edges that locate the box


@dataclass(frozen=True)
class SupportGap:
    """How far a pair's joint support is from filling its box. It is 0 for independent supports.

    This is the Hausdorff distance between the two, with each side of the box scaled to length 1.
    """

    distance: float
    low: Array  # the box's two corners
    high: Array
    farthest: Array  # the point of the box that attains the distance
    nearest: Array  # the sample closest to it
    spans: tuple[Array, ...]  # for each side, the `(intervals, 2)` that make up its support


def support_gap(codes: Array) -> SupportGap:
    """The gap of `(rows, 2)` codes. Each marginal support is taken to be one interval."""
    sides = np.ptp(codes, axis=0)
    return _gap(codes, np.where(sides > CONSTANT * sides.max(), sides, 0.0), hole=1)


def exact_gap(latents: Array) -> SupportGap:
    """The gap of `(rows, 2)` values that may have any units, and holes in their own supports."""
    return _gap(latents, np.ptp(latents, axis=0), HOLE)


def _probes(scaled: Array, hole: float) -> tuple[Array, list[Array]]:
    """Points all over the product of the two supports, and each support's intervals."""
    probes, spans = PROBES.copy(), []
    for side, values in enumerate(np.sort(scaled, axis=0).T):
        breaks = np.flatnonzero(np.diff(values) > hole)
        spans.append(values[np.column_stack([np.r_[0, breaks + 1], np.r_[breaks, -1]])])
        near = np.clip(PROBES[:, [side]], *spans[side].T)
        probes[:, side] = near[np.arange(len(near)), abs(near - PROBES[:, [side]]).argmin(axis=1)]
    return probes, spans


def _gap(pair: Array, sides: Array, hole: float) -> SupportGap:
    low, high = pair.min(axis=0), pair.max(axis=0)
    scaled = np.divide(pair - low, sides, out=np.zeros_like(pair), where=sides > 0)
    box, spans = _probes(scaled, hole)
    distances, neighbours = KDTree(scaled, balanced_tree=False).query(box)
    worst = int(np.argmax(distances))
    nearest = pair[np.asarray(neighbours)[worst]]
    own = tuple(start + side * span for start, side, span in zip(low, sides, spans, strict=True))
    return SupportGap(float(np.max(distances)), low, high, low + box[worst] * sides, nearest, own)


def outline(pair: Array, first: int) -> Array:
    """The indices of rows to plot: the `first` rows, and more wherever those are sparse.

    These rows have the same box, holes and gap as all the rows.
    """
    low, sides = pair.min(axis=0), np.ptp(pair, axis=0)
    if not sides.all():
        return np.unique(np.r_[: min(first, len(pair)), pair.argmin(axis=0), pair.argmax(axis=0)])
    scaled = (pair - low) / sides
    cells = np.unique((CELLS * scaled).astype(int) @ [CELLS + 1, 1], return_index=True)[1]
    kept = np.r_[: min(first, len(pair)), pair.argmin(axis=0), pair.argmax(axis=0), cells]
    probes, spans = _probes(scaled, HOLE)
    ends = [(scaled[:, [side]] == spans[side].ravel()).argmax(axis=0) for side in range(2)]
    kept = np.r_[kept, *ends]
    distances, nearest = KDTree(scaled, balanced_tree=False).query(probes)
    uncovered = KDTree(scaled[kept]).query(probes)[0] > np.max(distances)
    return np.unique(np.r_[kept, np.asarray(nearest)[uncovered]])


def largest_gap(codes: Array) -> float:
    """The largest gap over all pairs of codes, or 0 for a single code."""
    pairs = combinations(range(codes.shape[1]), 2)
    return max((exact_gap(codes[:, pair]).distance for pair in pairs), default=0.0)


def _tails(unit: Array) -> Array:
    """For each code on a scale of 0 to 1, how far its outermost rows reach in from an end."""
    count = max(round(EDGE * len(unit)), 3)
    ranked = np.partition(unit, [count, -1 - count], axis=0)
    return np.asarray(np.maximum(ranked[count], 1 - ranked[-1 - count]))


def _corner_gap(pair: Array) -> float:
    """How far the emptiest corner of the unit square is from a row, along the two sides."""
    total, difference = pair.sum(axis=1), pair[:, 0] - pair[:, 1]
    return float(max(total.min(), 2 - total.max(), 1 + difference.min(), 1 - difference.max()))


def box_checks(
    rows: ConditionCodes,
    baseline: ConditionCodes,
    unmixing: Array,
    pairs: Sequence[tuple[int, int]] | None = None,
) -> tuple[Array, list[Check]]:
    """Return which codes passed, and the checks.

    Each of `pairs` must fill a square. By default, every pair of codes must.
    """
    codes, dim = rows.codes @ unmixing.T, len(unmixing)
    unit = (codes - codes.min(axis=0)) / np.maximum(np.ptp(codes, axis=0), 1e-300)
    pairs = list(combinations(range(dim), 2)) if pairs is None else pairs
    involved = np.isin(range(dim), pairs) | (not pairs)
    tails = np.where(involved, _tails(unit), 0.0)
    gaps = {pair: _corner_gap(unit[:, pair]) for pair in pairs}
    # n rows come within t of a corner unless its density is below about 1 / (n t²).
    allowed = min(MAX_CORNER_GAP, np.sqrt(100 / len(codes)))
    noise = np.einsum("ki,ij,kj->k", unmixing, baseline.noise, unmixing)
    passed = (tails <= MAX_TAIL) & (noise <= MAX_NOISE)
    for pair, gap in gaps.items():
        passed[list(pair)] &= gap <= allowed

    worst, bounded = subscript("ẑ", int(tails.argmax())), bool(tails.max() <= MAX_TAIL)
    text = (
        f"The outermost {percent(EDGE)} of the rows cover {percent(tails.max())} of the range of "
        f"{worst}, and the limit is {percent(MAX_TAIL)}."
    )
    failure = f"{worst} has no sharp minimum or maximum."
    advice = (
        "Its values thin out gradually, as those of a normal distribution do. This alignment "
        "needs latents with hard limits."
    )
    name = "Each code has a sharp minimum and maximum"
    checks = [checked(name, bounded, text, failure=failure, advice=advice)]
    if gaps:
        pair, gap = max(gaps.items(), key=lambda item: item[1])
        both = f"{subscript('ẑ', pair[0])} and {subscript('ẑ', pair[1])}"
        text = (
            f"In the box around {both}, the emptiest corner is {gap:.2f} side lengths from the "
            f"nearest row. With {len(codes):,} rows, the limit is {allowed:.2f}."
        )
        failure = "The codes leave a corner of their box empty."
        advice = "The range of one code depends on the other, or there are too few rows."
        checks.append(
            checked(
                "The codes fill their box", gap <= allowed, text, failure=failure, advice=advice
            )
        )
    if noise.max() > MAX_NOISE:
        text = (
            f"Observation noise blurs the edges of the box. It is {percent(noise.max())} of a "
            f"code's variance, and the limit is {percent(MAX_NOISE)}."
        )
        checks.append(Check("Noise does not blur the box", False, text))
    return passed, checks
