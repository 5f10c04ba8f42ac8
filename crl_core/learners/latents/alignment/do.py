"""Stage 2 with do-interventions. A do on k latents flattens the k directions that they span.

So one flat direction is a latent, and so is a line in which flat subspaces meet: do(a, b) and
do(b, c) give b. Any other flat subspace is a block of latents that stay mixed.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from crl_core.data.arrays import Array
from crl_core.formatting import listed, subscript
from crl_core.learners.checks import DOUBT, Check
from crl_core.learners.latents.alignment.axes import Axes, complete, first, signed
from crl_core.learners.latents.alignment.condition_effects import ROUNDING, Rows

MOST_OVERLAPS = 300
UNSEEN = 5  # on simulated counts, a code's error is about this many times the largest curvature


@dataclass(frozen=True)
class _Flat:
    basis: Array  # (dim, k), orthonormal
    holders: tuple[Rows, ...]  # the conditions that hold it still

    @property
    def size(self) -> int:
        return int(self.basis.shape[1])

    def held_by(self, condition: Rows) -> Array:
        """The part of it that another condition holds still as well."""
        variances, directions = np.linalg.eigh(self.basis.T @ condition.covariance @ self.basis)
        allowed = 0.03 + 2 * max(each.level for each in (condition, *self.holders))
        return np.asarray(self.basis @ directions[:, variances < allowed])

    def meet(self, condition: Rows) -> int:
        """The dimension of its overlap with the condition's flat subspace.

        It is asked both ways, since a pinned parent can leave its child almost still, but a pinned
        child never does that to its parent.
        """
        back = _Flat(condition.flat, (condition,))
        for holder in self.holders[:3]:
            back = _Flat(back.held_by(holder), back.holders)
        return min(self.held_by(condition).shape[1], back.size)

    @classmethod
    def shared(cls, holders: tuple[Rows, ...], size: int) -> _Flat:
        return cls(np.linalg.eigh(_pooled(holders))[1][:, :size], holders)


def _pooled(holders: Sequence[Rows]) -> Array:
    """Their covariance, in which a long and very flat condition counts for most."""
    weights = [len(each.codes) / (each.level + ROUNDING) for each in holders]
    return np.asarray(np.average([each.covariance for each in holders], axis=0, weights=weights))


def _overlaps(conditions: Sequence[Rows]) -> list[_Flat]:
    """Each flat subspace once, and all those in which they meet."""
    found: dict[tuple[int, ...], _Flat] = {}
    waiting = [_Flat(each.flat, (each,)) for each in conditions]
    for flat in waiting:
        if len(found) >= MOST_OVERLAPS or any(_repeats(flat, other) for other in found.values()):
            continue
        sizes = [
            flat.size if any(each is own for own in flat.holders) else flat.meet(each)
            for each in conditions
        ]
        held = [index for index, size in enumerate(sizes) if size == flat.size]
        flat = _Flat.shared(tuple(conditions[index] for index in held), flat.size)
        found.setdefault((*held, -flat.size), flat)
        waiting += [
            _Flat.shared((each, *flat.holders), size)
            for each, size in zip(conditions, sizes, strict=True)
            if 0 < size < flat.size
        ]
    return [found[key] for key in sorted(found)]


def _repeats(flat: _Flat, known: _Flat) -> bool:
    theirs = set(map(id, known.holders))
    return flat.size == known.size and all(id(each) in theirs for each in flat.holders)


def _doubt(line: _Flat, baseline: Rows) -> float:
    """The share of this code's variance that may be something other than its latent."""
    direction, variances = line.basis[:, 0], np.linalg.eigvalsh(_pooled(line.holders))
    least, others = max(variances[0], 0), variances[1:]
    free = sum(len(each.codes) - len(direction) for each in line.holders)
    sampling = (least * others / (free * (others - least) ** 2 + 1e-300)).sum()
    # What is left beyond the noise is a bend in the code, or a do that did not hold.
    left = [direction @ (each.covariance - each.noise) @ direction for each in line.holders]
    return float(direction @ baseline.noise @ direction + 3 * sampling + max(np.median(left), 0))


def _unseen_bend(line: _Flat, conditions: Sequence[Rows]) -> float:
    """The share of this code's variance that may come from a decoder that is only approximate.

    A do shows one slice of a code, which can be straight by chance. So the most curved condition
    counts, but for no more than all the variance that this code's own conditions leave.
    """
    most_curved = max(each.curvature.beyond_chance for each in conditions)
    return UNSEEN * min(most_curved, float(np.median([each.level for each in line.holders])))


def align_do(baseline: Rows, conditions: Sequence[Rows]) -> Axes:
    """Single latents come first, in the order of their interventions, and then the blocks."""
    dim = baseline.codes.shape[1]
    flats = _overlaps([each for each in conditions if each.flat.size])
    rows, checks = np.empty((0, dim)), []
    trusted: list[bool] = []
    verdicts: dict[int, list[str]] = {id(each): [] for each in conditions}
    for line in (flat for flat in flats if flat.size == 1):
        bend = _unseen_bend(line, conditions)
        direction, doubt = signed(line.basis[:, 0]), _doubt(line, baseline) + bend
        weights = np.linalg.lstsq(rows.T, direction)[0]
        if np.linalg.norm(direction - weights @ rows) < 1e-3 or len(rows) == dim:
            # Latents are never sums of one another, so one of these directions is not a latent.
            trusted = [
                ok and abs(weight) < 0.05 for ok, weight in zip(trusted, weights, strict=True)
            ]
            checks.append(_contradiction(line, weights))
            continue
        code = subscript("ẑ", len(rows))
        rows, trusted = np.vstack([rows, direction]), [*trusted, doubt <= DOUBT]
        for holder in line.holders:
            verdicts[id(holder)].append(code)
        if doubt > DOUBT:
            checks.append(
                _blurred(code, doubt, float(direction @ baseline.noise @ direction), bend)
            )

    lines, blocks = len(rows), []
    for flat in sorted((flat for flat in flats if flat.size > 1), key=lambda flat: flat.size):
        fresh = _beyond(flat.basis, rows)[: dim - len(rows)]
        inside = np.flatnonzero(np.linalg.norm(rows @ flat.basis, axis=1) > 0.99).tolist()
        if len(fresh):
            blocks.append([*inside, *range(len(rows), len(rows) + len(fresh))])
            rows = np.vstack([rows, fresh])
    told = [_told(each, baseline, verdicts[id(each)]) for each in conditions]
    return Axes(
        complete(rows), first([True] * lines, dim), first(trusted, dim), told + checks, blocks
    )


def _beyond(basis: Array, rows: Array) -> Array:
    """Directions within `basis`, as rows, that the codes so far do not span."""
    outside = basis - rows.T @ np.linalg.lstsq(rows.T, basis)[0]
    _, sizes, turn = np.linalg.svd(outside, full_matrices=False)
    fresh = [signed(row) for row in turn[sizes > 0.1] @ basis.T]
    return np.array(fresh).reshape(-1, len(basis))


def _told(condition: Rows, baseline: Rows, codes: list[str]) -> Check:
    count, text = condition.flat.shape[1], condition.effect(baseline)
    if not count and condition.differs_from(baseline):
        text += ' It pins no code; if it cut a latent off from its causes, try align="perfect".'
    elif count == len(codes) == 1:
        text += f" That is {codes[0]}."
    elif count:
        single = f"Other conditions single out {', '.join(codes)}" if codes else ""
        rest = "stay mixed in a block, until a condition holds only some of them"
        if len(codes) >= count:
            text += f" {single}."
        else:
            text += f" {single}; the rest {rest}." if codes else f" They {rest}."
    return Check(f"Condition {condition.name!r}", 0 < count <= len(codes), text)


def _blurred(code: str, doubt: float, noise: float, bend: float) -> Check:
    if noise > doubt / 2:
        cause = f"Observation noise alone makes up {noise:.1%}; more columns would average it away."
    elif bend > doubt / 3:
        cause = (
            "The rows of some condition are curved, so the polynomial only approximates the "
            "decoder. If the columns are counts, try their logarithms."
        )
    else:
        cause = (
            'Its conditions leave a spread, or have few rows. For a spread, try align="perfect".'
        )
    share = (
        f"About {min(doubt, 1):.1%} of its variance may be something else, and {DOUBT:.1%} is "
        "allowed."
    )
    return Check(f"{code} is sharp", False, f"{share} {cause}")


def _contradiction(line: _Flat, weights: Array) -> Check:
    codes = ", ".join(
        subscript("ẑ", code) for code in np.flatnonzero(abs(weights) >= 0.05).tolist()
    )
    return Check(
        "Flat directions are distinct",
        False,
        f"The direction that {listed(each.name for each in line.holders)} flattened is a mixture "
        f"of {codes}, so one of them is no latent. A condition may tie latents together.",
    )
