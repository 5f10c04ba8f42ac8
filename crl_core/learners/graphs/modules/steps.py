"""Finds the values of one measurement at which another jumps, which no spline can follow."""

import numpy as np

from crl_core.data.arrays import Array

MAX_STEPS = 8
LEAST_GAIN = 20.0  # nats. The best of a million chance steps gains about 12.
LEAST_ROWS = 15  # on each side of a step, so that a few outliers do not make one
NEARBY = 4  # sampled rows on each side, among which all the rows place a step exactly


def step_positions(x: Array, others: Array, sampled: Array, smooth: Array) -> list[float]:
    """Adds the step that lowers some column's squared error most, for as long as one clearly does.

    Args:
        x: `(rows,)`.
        others: `(columns, rows)`, which may jump.
        sampled: the numbers of the baseline rows that are searched.
        smooth: `(features, len(sampled))`: a constant, the line and the splines of x.
    """
    order = np.argsort(x[sampled])
    rows, count = sampled[order], len(sampled)
    possible = np.diff(x[rows]) > 0
    possible[: LEAST_ROWS - 1] = possible[-LEAST_ROWS + 1 :] = False
    if not possible.any():
        return []
    smooth = smooth[:, order].astype(float)
    sizes, axes = np.linalg.eigh(smooth @ smooth.T)
    kept = sizes > 1e-10 * sizes[-1]
    basis = (axes[:, kept] / np.sqrt(sizes[kept])).T @ smooth  # orthonormal
    residuals = others.take(rows, axis=1).astype(float)
    residuals -= residuals @ basis.T @ basis
    found: list[float] = []
    while len(found) < MAX_STEPS:
        # A step after row k is 1 up to that row, so its product with anything is a running sum.
        novelty = np.arange(1, count) - (basis.cumsum(axis=1)[:, :-1] ** 2).sum(axis=0)
        gains = residuals.cumsum(axis=1)[:, :-1] ** 2 * (possible / np.maximum(novelty, 1))
        variances = np.einsum("ij,ij->i", residuals, residuals) / count + 1e-6
        best = gains.max(axis=1) / (2 * variances)
        if best[column := best.argmax()] < LEAST_GAIN:
            break
        place = gains[column].argmax()
        near = (x >= x[rows[place - NEARBY]]) & (x <= x[rows[place + 1 + NEARBY]])
        found.append(_best_split(x[near], others[column, near]))
        possible[place] = False
        step = (np.arange(count) <= place).astype(float)
        step -= basis @ step @ basis
        step /= np.linalg.norm(step)
        basis = np.vstack([basis, step])
        residuals -= np.outer(residuals @ step, step)
    return found


def _best_split(x: Array, y: Array) -> float:
    """The x that best divides y into two groups with different means."""
    order = np.argsort(x)
    x, left = x[order].astype(float), np.arange(1, len(x))
    gains = (y[order] - y.mean()).cumsum()[:-1] ** 2 / (left * (len(x) - left))
    place = np.where(np.diff(x) > 0, gains, -1).argmax()
    return float((x[place] + x[place + 1]) / 2)
