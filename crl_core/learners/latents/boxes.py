"""Whether the codes are bounded and fill their box, which is what the support theorems assume."""

from collections.abc import Sequence
from itertools import combinations

import numpy as np

from crl_core.data.arrays import Array
from crl_core.data.spelling import subscript
from crl_core.learners.checks import DOUBT, Check, advised
from crl_core.learners.latents.changes import Rows

EDGE = 0.01  # the outermost share of the rows
BLUNT = 0.06  # the most of the range that those may cover: 0.01 if uniform, 0.18 if Gaussian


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
    rows: Rows, baseline: Rows, unmixing: Array, pairs: Sequence[tuple[int, int]] | None = None
) -> tuple[Array, list[Check]]:
    """Which codes passed, and the checks. `pairs` must fill a square; by default, all must."""
    codes, dim = rows.codes @ unmixing.T, len(unmixing)
    unit = (codes - codes.min(axis=0)) / np.maximum(np.ptp(codes, axis=0), 1e-300)
    pairs = list(combinations(range(dim), 2)) if pairs is None else pairs
    involved = np.isin(range(dim), pairs) | (not pairs)
    tails = _tails(unit) * involved
    gaps = {pair: _corner_gap(unit[:, pair]) for pair in pairs}
    # n rows come within t of a corner unless its density is below about 1 / (n t²).
    allowed = min(0.2, np.sqrt(100 / len(codes)))
    noise = np.einsum("ki,ij,kj->k", unmixing, baseline.noise, unmixing)
    passed = (tails <= BLUNT) & (noise <= DOUBT / 2)
    for pair, gap in gaps.items():
        passed[list(pair)] &= gap <= allowed

    worst, bounded = subscript("ẑ", int(tails.argmax())), bool(tails.max() <= BLUNT)
    text = f"The outer {EDGE:.0%} of the rows cover up to {tails.max():.0%} of a code's range"
    text += f", on {worst}, and a sharp edge allows {BLUNT:.0%}."
    advice = "It thins out, as an unbounded support does, so the box may be an accident. Intervene."
    checks = [advised("Supports are bounded, with sharp edges", bounded, text, advice)]
    if gaps:
        pair, gap = max(gaps.items(), key=lambda item: item[1])
        text = (
            f"The emptiest corner, of {subscript('ẑ', pair[0])} and {subscript('ẑ', pair[1])}, is "
            f"{gap:.2f} of a side from the nearest row; {len(codes):,} rows allow {allowed:.2f}."
        )
        advice = "The supports depend on each other, or rows are too few."
        checks.append(advised("Supports fill their box", gap <= allowed, text, advice))
    if noise.max() > DOUBT / 2:
        text = (
            f"Observation noise makes up {noise.max():.1%} of a code's variance, and blurs the "
            "edges."
        )
        checks.append(Check("Edges are sharp", False, text))
    return passed, checks
