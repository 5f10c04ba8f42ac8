"""Aligns the codes by do-interventions, which hold some latents at constant values.

A do-intervention on k latents makes the data flat in the k directions that they span. So a single
flat direction is a latent. So is a line in which flat subspaces intersect: do(a, b) and do(b, c)
give b. Any other flat subspace is a block of latents that stay mixed.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from crl_core.data.arrays import Array
from crl_core.formatting import listed, subscript
from crl_core.learners.checks import MAX_UNEXPLAINED_SHARE, Check, checked, percent
from crl_core.learners.latents.alignment.axes import Axes, complete, first, signed
from crl_core.learners.latents.alignment.condition_effects import ROUNDING, ConditionCodes

MOST_OVERLAPS = 300  # their number can grow exponentially with the number of conditions
OVERLAP_VARIANCE = 0.03  # what an estimated direction may keep in a condition that holds it too
SAMPLING_MARGIN = 3  # a code's sampling error is counted as this many times its expected size
COLLINEAR = 1e-3  # a unit direction this close to the span of the codes so far is a sum of them
MIXED_IN = 0.05  # the weight from which a code is part of such a sum
IN_BLOCK = 0.99  # the cosine from which a code lies within a block
NEW_DIRECTION = 0.1  # the sine from which a direction of a block lies outside the codes so far
CURVATURE_MARGIN = 5  # on simulated counts, a code's error is about this times the curvature


@dataclass(frozen=True)
class _FlatSubspace:
    """A subspace of the code that some conditions hold constant."""

    basis: Array  # (dim, k), orthonormal
    conditions: tuple[ConditionCodes, ...]

    @property
    def size(self) -> int:
        return int(self.basis.shape[1])

    def overlap(self, condition: ConditionCodes) -> Array:
        """A basis for the part of it that another condition holds constant as well."""
        variances, directions = np.linalg.eigh(self.basis.T @ condition.covariance @ self.basis)
        allowed = OVERLAP_VARIANCE + 2 * max(
            each.flat_variance for each in (condition, *self.conditions)
        )
        return np.asarray(self.basis @ directions[:, variances < allowed])

    def overlap_size(self, condition: ConditionCodes) -> int:
        """The dimension of its overlap with the condition's flat subspace.

        It is measured both ways. Holding a parent constant can leave its child almost constant, but
        holding a child constant never does that to its parent.
        """
        back = _FlatSubspace(condition.flat, (condition,))
        for own in self.conditions[:3]:  # three are enough, and each costs an eigendecomposition
            back = _FlatSubspace(back.overlap(own), back.conditions)
        return min(self.overlap(condition).shape[1], back.size)

    @classmethod
    def shared(cls, conditions: tuple[ConditionCodes, ...], size: int) -> _FlatSubspace:
        return cls(np.linalg.eigh(_pooled_covariance(conditions))[1][:, :size], conditions)


def _pooled_covariance(conditions: Sequence[ConditionCodes]) -> Array:
    """Their mean covariance, weighted towards conditions with many rows and little spread."""
    weights = [len(each.codes) / (each.flat_variance + ROUNDING) for each in conditions]
    return np.asarray(np.average([each.covariance for each in conditions], axis=0, weights=weights))


def _overlaps(conditions: Sequence[ConditionCodes]) -> list[_FlatSubspace]:
    """Each distinct flat subspace, and all their intersections."""
    found: dict[tuple[int, ...], _FlatSubspace] = {}
    waiting = [_FlatSubspace(each.flat, (each,)) for each in conditions]
    for flat in waiting:
        if len(found) >= MOST_OVERLAPS or any(_is_known(flat, other) for other in found.values()):
            continue
        sizes = [
            flat.size if any(each is own for own in flat.conditions) else flat.overlap_size(each)
            for each in conditions
        ]
        held = [index for index, size in enumerate(sizes) if size == flat.size]
        flat = _FlatSubspace.shared(tuple(conditions[index] for index in held), flat.size)
        found.setdefault((*held, -flat.size), flat)
        waiting += [
            _FlatSubspace.shared((each, *flat.conditions), size)
            for each, size in zip(conditions, sizes, strict=True)
            if 0 < size < flat.size
        ]
    return [found[key] for key in sorted(found)]


def _is_known(flat: _FlatSubspace, known: _FlatSubspace) -> bool:
    theirs = set(map(id, known.conditions))
    return flat.size == known.size and all(id(each) in theirs for each in flat.conditions)


def _error_share(line: _FlatSubspace, baseline: ConditionCodes) -> float:
    """The share of this code's variance that may be something other than its latent."""
    direction, variances = line.basis[:, 0], np.linalg.eigvalsh(_pooled_covariance(line.conditions))
    least, others = max(variances[0], 0), variances[1:]
    free = sum(len(each.codes) - len(direction) for each in line.conditions)
    sampling = (least * others / (free * (others - least) ** 2 + 1e-300)).sum()
    # What is left beyond the noise is a bend in the code, or a target that was not quite constant.
    left = [direction @ (each.covariance - each.noise) @ direction for each in line.conditions]
    return float(
        direction @ baseline.noise @ direction
        + SAMPLING_MARGIN * sampling
        + max(np.median(left), 0)
    )


def _curvature_error(line: _FlatSubspace, conditions: Sequence[ConditionCodes]) -> float:
    """The share of this code's variance that may come from a decoder that is only approximate.

    A do-intervention shows one slice of a code, which can be straight by chance. So the most curved
    condition counts, but for no more than the variance that this code's own conditions leave.
    """
    most_curved = max(each.curvature.beyond_chance for each in conditions)
    return CURVATURE_MARGIN * min(
        most_curved, float(np.median([each.flat_variance for each in line.conditions]))
    )


def align_do(
    baseline: ConditionCodes,
    conditions: Sequence[ConditionCodes],
    limit: float = MAX_UNEXPLAINED_SHARE,
) -> Axes:
    """Find the axes. Single latents come first, in the order of their conditions, then blocks.

    `limit` is the share of an identified code's variance that may not come from its latent.
    """
    dim = baseline.codes.shape[1]
    flats = _overlaps([each for each in conditions if each.flat.size])
    rows, checks = np.empty((0, dim)), []
    passed: list[bool] = []
    targets: dict[str, tuple[int, ...]] = {}
    for line in (flat for flat in flats if flat.size == 1):
        bend = _curvature_error(line, conditions)
        direction, error = signed(line.basis[:, 0]), _error_share(line, baseline) + bend
        weights = np.linalg.lstsq(rows.T, direction)[0]
        if np.linalg.norm(direction - weights @ rows) < COLLINEAR or len(rows) == dim:
            # Latents are never sums of one another, so one of these directions is not a latent.
            passed = [
                ok and abs(weight) < MIXED_IN for ok, weight in zip(passed, weights, strict=True)
            ]
            checks.append(_contradiction(line, weights))
            continue
        code = subscript("ẑ", len(rows))
        rows, passed = np.vstack([rows, direction]), [*passed, error <= limit]
        for condition in line.conditions:
            targets[condition.name] = (*targets.get(condition.name, ()), len(rows) - 1)
        if error > limit:
            noise = float(direction @ baseline.noise @ direction)
            checks.append(_imprecise_code(code, error, noise, bend, limit))

    lines, blocks = len(rows), []
    for flat in sorted((flat for flat in flats if flat.size > 1), key=lambda flat: flat.size):
        fresh = _new_directions(flat.basis, rows)[: dim - len(rows)]
        inside = np.flatnonzero(np.linalg.norm(rows @ flat.basis, axis=1) > IN_BLOCK).tolist()
        if len(fresh):
            blocks.append([*inside, *range(len(rows), len(rows) + len(fresh))])
            rows = np.vstack([rows, fresh])
    condition_checks = [
        _condition_check(each, baseline, targets.get(each.name, ())) for each in conditions
    ]
    pinned, identified = first([True] * lines, dim), first(passed, dim)
    return Axes(
        complete(rows), pinned, identified, condition_checks + checks, blocks, targets=targets
    )


def _new_directions(basis: Array, rows: Array) -> Array:
    """Directions within `basis`, as rows, that the codes so far do not span."""
    outside = basis - rows.T @ np.linalg.lstsq(rows.T, basis)[0]
    _, sizes, turn = np.linalg.svd(outside, full_matrices=False)
    fresh = [signed(row) for row in turn[sizes > NEW_DIRECTION] @ basis.T]
    return np.array(fresh).reshape(-1, len(basis))


def _condition_check(
    condition: ConditionCodes, baseline: ConditionCodes, targets: tuple[int, ...]
) -> Check:
    codes = [subscript("ẑ", index) for index in targets]
    count, text = condition.flat.shape[1], condition.effect(baseline)
    failure, advice = "held no latent constant", ""
    if not count and condition.differs_from(baseline):
        advice = (
            "If it cut a latent off from its causes, aligning by perfect interventions would use "
            "it."
        )
    elif count == len(codes) == 1:
        text += f" That direction is {codes[0]}."
    elif count:
        failure = "left some latents mixed"
        advice = "To separate them, add an intervention that holds only some of them constant."
        if codes:
            text += f" Together with other interventions, it gives {', '.join(codes)}."
    held = 0 < count <= len(codes)
    return checked(
        condition.title, held, text, failure=f"{condition.title} {failure}.", advice=advice
    )


def _imprecise_code(code: str, error: float, noise: float, bend: float, limit: float) -> Check:
    """The failed check for a code with too much error, which names its main source."""
    if noise > error / 2:
        cause = (
            f"Observation noise alone is {percent(noise)}. More observed columns would average it "
            "away."
        )
    elif bend > error / 3:
        cause = (
            "The rows of an intervention lie on a curve, so the learned decoder only approximates "
            "the true one."
        )
    else:
        cause = (
            "Its interventions have few rows, or do not hold the latent quite constant. In the "
            "second case, aligning by perfect interventions may work."
        )
    text = (
        f"{code} is not precise enough. About {percent(error)} of its variance may come from "
        f"something other than its latent, and the limit is {percent(limit)}. "
        f"{cause}"
    )
    return Check(f"{code} is precise", False, text)


def _contradiction(line: _FlatSubspace, weights: Array) -> Check:
    mixed = np.flatnonzero(abs(weights) >= MIXED_IN).tolist()
    codes = ", ".join(subscript("ẑ", code) for code in mixed)
    names = listed(each.name for each in line.conditions)
    text = (
        f"The interventions contradict each other. The direction that {names} flattened is a mix "
        f"of {codes}, but no latent is a mix of other latents. An intervention may have tied two "
        "latents together."
    )
    return Check("The interventions agree with each other", False, text)
