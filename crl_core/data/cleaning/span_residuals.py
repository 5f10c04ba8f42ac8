"""Finds the rows that leave the span of the others because some of their cells are wrong.

Being off the span is not enough. The weakest directions of a polynomial look like noise, and a
sound row in the tail lies far out along those too. A decoder with a floor, a ceiling or a kink
takes sound rows off the span as well.
"""

import numpy as np
from scipy.special import bdtrc, chdtri

from crl_core.data.arrays import Array
from crl_core.data.principal_components import Spectrum

CHANCE = 1e-7  # how often Gaussian noise may take a row as far off the span
MARGIN = 3  # real noise has heavier tails than that
LEAST_NOISE = 1e-7  # a smaller squared distance from the span may be rounding
TAIL = 10  # a row in the tail may be this much more extreme in its weakest directions than overall
LONGEST_TAIL = 1e6  # times the usual squared distance; sound rows of degree 4 reach about 1e5
GAP = 10  # within a signal, one direction's variance is rarely this many times the next one's
MOST_CELLS, COLUMNS_PER_CELL = 6, 15  # more cells than either allows could explain any row
UNEXPLAINED = (
    0.03  # the share of a row's squared distance that may remain, beyond an ordinary row's
)
CLEAR_FALL = 4  # correcting them must also shrink it this many times, which chance does not
MOST_JUDGED = 200  # rows whose neighbours are searched; that many give a share to within 4%
ALIKE = 0.7  # the cosine from which two rows leave the span in the same direction
CURVED = 0.25  # the share of rows like their neighbours, beyond chance, that shows a curve
LUCK = 1e-4  # how often a few wrong rows may seem to be like their neighbours
CHUNK = 256  # rows; small pieces stay in the processor's cache


def off_span(x: Array, spectrum: Spectrum) -> Array:
    """For each row, whether it is off the span in a way that a row in the tail would not be."""
    free = np.count_nonzero(spectrum.gain) - spectrum.rank
    if free < 2:
        return np.zeros(len(x), bool)
    outside, size, whitened_size = _distances(x, spectrum)
    # Rounding and weak directions grow with a row's size, so large rows are allowed more.
    usual = max(np.median(outside / (1 + size)), LEAST_NOISE)
    allowed = MARGIN * usual * chdtri(free, CHANCE) / chdtri(free, 0.5)
    suspect = np.asarray(outside > allowed * (1 + size))
    if _ends_clearly(spectrum):
        return suspect
    # A row in the tail is extreme within the span too, once its weak directions are scaled up.
    in_tail = outside <= allowed * (1 + TAIL * whitened_size)
    unclear = suspect & in_tail & (outside <= LONGEST_TAIL * usual * (1 + size))
    if unclear.any():
        suspect[unclear] = due_to_few_cells(x[unclear], spectrum)
    return suspect


def spoilt(x: Array, off: Array, spectrum: Spectrum) -> Array:
    """Of the rows that are `off` the span, those that a curved decoder does not explain.

    Wrong cells strike rows wherever they lie, but a decoder treats similar rows alike. If that
    explains many of the rows, the span does not describe the data, and no row is judged by it.
    """
    if not off.any() or off.all():
        return off
    scores = (x - spectrum.mean) * spectrum.gain
    axes = spectrum.axes[:, : spectrum.rank]
    residuals = scores[off] - scores[off] @ axes @ axes.T
    # As in regression, a residual is divided by the spread that its column's leverage leaves.
    blame = abs(residuals) / np.sqrt(np.maximum(1 - spectrum.leverage, LEAST_NOISE))
    capped = _at_a_limit(x, off, residuals, blame)
    judged = np.arange(len(residuals))[:: len(residuals) // MOST_JUDGED + 1]
    alike = _like_their_neighbours(scores, off, residuals, blame, judged)
    # By chance, a row's neighbour is off the span as often as any row is.
    explained, chance = capped[judged] | alike, off.mean()
    many = explained.mean() > min(chance + CURVED, 1 - CURVED)
    curved = many and bdtrc(explained.sum() - 1, len(judged), chance) < LUCK
    wrong = off.copy()
    wrong[off] = ~(capped | curved)
    return wrong


def _at_a_limit(x: Array, off: Array, residuals: Array, blame: Array) -> Array:
    """Whether a row's worst cell is at an end of its column, and the others predict one beyond.

    A floor or a ceiling does that. A wrong cell at an end overshoots the prediction instead.
    """
    rows, worst, usual = np.arange(len(blame)), blame.argmax(axis=1), x[~off]
    cells, excess = x[off][rows, worst], residuals[rows, worst]
    low, high = usual.min(axis=0)[worst], usual.max(axis=0)[worst]
    return np.asarray(np.where(excess > 0, cells <= low, cells >= high))


def _like_their_neighbours(
    scores: Array, off: Array, residuals: Array, blame: Array, judged: Array
) -> Array:
    """For each judged row, whether the nearest other row leaves the span in the same direction.

    Nearness ignores the row's worst quarter of cells, or rows with the same wrong cells would
    find each other. It ignores copies of the row too.
    """
    rows, columns = np.flatnonzero(off)[judged], scores.shape[1]
    # A value that most of these rows share may be a code for "missing", so it counts as worst.
    blame = np.where(scores[rows] == np.median(scores[rows], axis=0), np.inf, blame[judged])
    trusted = blame.argsort(axis=1).argsort(axis=1) < columns - max(columns // 4, 1)
    own = scores[rows] * trusted
    sizes = (own**2).sum(axis=1, keepdims=True)
    distances = trusted @ (scores**2).T - 2 * own @ scores.T + sizes
    distances[distances <= 1e-12 * (1 + sizes)] = np.inf
    nearest = distances.argmin(axis=1)
    directions = residuals / (np.linalg.norm(residuals, axis=1, keepdims=True) + 1e-300)
    theirs = directions[np.cumsum(off)[nearest] - 1]
    return np.asarray(off[nearest] & ((directions[judged] * theirs).sum(axis=1) > ALIKE))


def _ends_clearly(spectrum: Spectrum) -> bool:
    """Whether no signal is left outside the span, so that no sound row can leave it."""
    variances, rank = spectrum.variances, spectrum.rank
    if rank in {0, spectrum.directions}:
        return True
    return bool(variances[rank - 1] > GAP * variances[rank])


def _distances(x: Array, spectrum: Spectrum) -> Array:
    """Each row's squared distance from the span, and its size within it: plain and whitened.

    Both sizes are 1 on average.
    """
    axes, variances = spectrum.axes[:, : spectrum.rank], spectrum.variances[: spectrum.rank]
    distances = np.empty((3, len(x)))
    for start in range(0, len(x), CHUNK):
        rows = slice(start, start + CHUNK)
        scores = x[rows] - spectrum.mean
        scores *= spectrum.gain
        squares = (scores @ axes) ** 2
        inside = squares.sum(axis=1)
        distances[0, rows] = np.einsum("ij,ij->i", scores, scores) - inside
        distances[1, rows] = inside / spectrum.variances.sum()
        distances[2, rows] = squares @ (1 / variances) / max(spectrum.rank, 1)
    return distances


def due_to_few_cells(x: Array, spectrum: Spectrum) -> Array:
    """For each row, whether correcting a few cells removes nearly all its Mahalanobis distance."""
    floor = max(spectrum.rounding, LEAST_NOISE / len(spectrum.gain))
    whitening = spectrum.axes / np.sqrt(np.maximum(spectrum.variances, floor))
    rows = (x - spectrum.mean) * spectrum.gain @ whitening
    before = (rows**2).sum(axis=1)
    # Row j of the whitening is the direction in which cell j moves a whitened row.
    moves = whitening[spectrum.gain > 0]
    moves /= np.linalg.norm(moves, axis=1, keepdims=True)
    cells = int(np.clip(len(moves) // COLUMNS_PER_CELL, 1, MOST_CELLS))
    after = np.array([_left_by_best_cells(row, moves, cells) for row in rows])
    ordinary = len(moves)  # the mean of a squared Mahalanobis distance
    return np.asarray((after <= UNEXPLAINED * before + ordinary) & (before >= CLEAR_FALL * after))


def _left_by_best_cells(row: Array, moves: Array, cells: int) -> float:
    """The residual sum of squares of the row on a few of the moves, by forward selection."""
    for _ in range(cells):
        sizes = np.einsum("ij,ij->i", moves, moves) + 1e-12  # a chosen move has none left
        best = int(((moves @ row) ** 2 / sizes).argmax())
        unit = moves[best] / np.sqrt(sizes[best])
        row, moves = row - (row @ unit) * unit, moves - np.outer(moves @ unit, unit)
    return float(row @ row)
