"""Moves each row's code to where the decoder reproduces that row best.

A linear encoder is only a first guess when the data are noisy or have fewer columns than monomials.
"""

from dataclasses import dataclass

import numpy as np

from crl_core.data.arrays import Array
from crl_core.data.principal_components import whitener
from crl_core.polynomials import Polynomial, least_squares, monomials

CHUNK = 512  # rows at a time, so that their Jacobians stay in the cache
FARTHEST = 1e6  # standard deviations; a row beyond keeps its guess, since steps would overflow
SINGLE_RANGE = 1e15  # sums of squares of larger numbers can overflow in single precision
STEPS = 20  # Gauss-Newton steps from each start
SMALLEST_MOVE = 1e-3  # of a whitened code; a row that moves less has converged
# A row is stuck in a local minimum if its error is above both of these.
CLOSE = 1e-4  # as a share of the row's squared size
STUCK = 10  # as a multiple of the usual error
# A stuck row restarts from its nearest landmarks, then from more distant ones, because the decoder
# can fold distant codes close together.
RANKS = (0, 1, 2, 5, 12, 30, 70, 150, 300)
LANDMARK_SHARE = 0.9  # the training rows that fit worst may be stuck themselves
ROBUST_SCALE = 5  # a row with this many times the median error has half the weight
MOST_ROUNDS = 30
EXACT = 1e-7  # a loss that more rounds cannot usefully lower
PROGRESS = 0.97  # three rounds must lower the loss by this factor


@dataclass(frozen=True)
class CodeRefiner:
    """Inverts a decoder row by row. No row's code depends on the other rows of its batch."""

    decoder: Polynomial
    landmarks: Array  # codes of training rows, as second starts
    usual_error: float  # a row far above this is stuck in a local minimum

    def __call__(self, guesses: Array, targets: Array) -> Array:
        near = abs(targets).max(axis=1) <= FARTHEST
        codes = guesses.copy()
        codes[near] = self._refine(guesses[near], targets[near])
        return codes

    def _refine(self, guesses: Array, targets: Array) -> Array:
        codes, errors = gauss_newton(self.decoder, guesses, targets, STEPS)
        allowed = np.maximum(STUCK * self.usual_error, CLOSE * (targets**2).sum(axis=1))

        def retry(rows: Array, starts: Array) -> None:
            retried, new_errors = gauss_newton(self.decoder, starts, targets[rows], STEPS)
            better = new_errors < errors[rows]
            codes[rows[better]], errors[rows[better]] = retried[better], new_errors[better]

        for attempt, rank in enumerate(RANKS):
            stuck = np.flatnonzero(errors > allowed)
            # Where many are still stuck, the decoder is at fault and not the starts.
            hopeless = attempt > 2 and len(stuck) > 5 + len(codes) / 20
            if not len(stuck) or hopeless or rank >= len(self.landmarks):
                break
            retry(stuck, self._nearest_landmarks(targets[stuck], rank))
            # Far out the top degree dominates. If it is even, z and −z then look much alike.
            if self.decoder.degree % 2 == 0:
                stuck = stuck[errors[stuck] > allowed[stuck]]
                retry(stuck, -codes[stuck])
        return codes

    def _nearest_landmarks(self, targets: Array, rank: int) -> Array:
        images = self.decoder(self.landmarks)
        images /= np.linalg.norm(images, axis=1, keepdims=True)
        nearest = [
            np.argpartition(-targets[start : start + CHUNK] @ images.T, rank)[:, rank]
            for start in range(0, len(targets), CHUNK)
        ]
        return self.landmarks[np.concatenate(nearest)]


def gauss_newton(
    decoder: Polynomial, starts: Array, targets: Array, steps: int
) -> tuple[Array, Array]:
    """Damped steps that never raise a row's error. Returns the codes and their squared errors."""
    codes, squared = starts.copy(), np.empty(len(starts))
    for start in range(0, len(codes), CHUNK):
        rows = slice(start, start + CHUNK)
        squared[rows] = _step_in_place(decoder, codes[rows], targets[rows], steps)
    return codes, squared


def _step_in_place(decoder: Polynomial, codes: Array, targets: Array, steps: int) -> Array:
    errors = targets - decoder(codes)
    damping = np.full(len(codes), 1e-4)
    active = np.arange(len(codes))
    # The Jacobian only picks the direction, so single precision does not limit where steps end.
    largest = abs(decoder.weights).max() * (abs(codes).max() + steps) ** decoder.degree
    precision = np.float32 if max(largest, abs(errors).max()) < SINGLE_RANGE else np.float64
    for _ in range(steps):
        jacobian = decoder.jacobian(codes[active].astype(precision))
        curvature = (jacobian @ jacobian.mT).astype(float)
        ridge = damping[active] * np.einsum("rii->r", curvature) / decoder.dim + 1e-12
        curvature += ridge[:, None, None] * np.eye(decoder.dim)
        gradient = jacobian @ errors[active, :, None].astype(precision)
        move = np.linalg.solve(curvature, gradient)[..., 0]
        move /= np.maximum(1, abs(move).max(axis=1, keepdims=True))
        trial = targets[active] - decoder(codes[active] + move)
        better = (trial**2).sum(axis=1) <= (errors[active] ** 2).sum(axis=1)
        codes[active[better]] += move[better]
        errors[active[better]] = trial[better]
        damping[active] *= np.where(better, 0.3, 30)
        active = active[abs(move).max(axis=1) > SMALLEST_MOVE]
        if not len(active):
            break
    return np.asarray((errors**2).sum(axis=1))


def refine(codes: Array, targets: Array, degree: int) -> tuple[CodeRefiner, Array, list[float]]:
    """Alternate decoder solves with steps on the codes. Also returns the codes and the losses."""
    sizes = (targets**2).sum(axis=1)
    leverage = 1 + sizes / sizes.mean()  # far-out rows are weighted down by this

    def fit(codes: Array, row_weights: Array) -> tuple[Polynomial, Array]:
        features, weight = monomials(codes, degree), np.sqrt(row_weights / leverage)[:, None]
        weights = least_squares(features * weight, targets * weight)
        errors = ((features @ weights - targets) ** 2).sum(axis=1) / leverage
        return Polynomial(codes.shape[1], degree, weights), errors

    codes = (codes - codes.mean(axis=0)) @ whitener(codes)
    decoder, errors = fit(codes, np.ones(len(codes)))
    typical = np.median(sizes / leverage)
    losses, previous, streak = [float(np.median(errors) / typical)], codes, 0
    while len(losses) < MOST_ROUNDS and losses[-1] > EXACT:
        # A few rows stick in local minima of their own, and must not distort the decoder.
        row_weights = 1 / (1 + (errors / (ROBUST_SCALE * np.median(errors))) ** 2)
        stepped = gauss_newton(decoder, codes, targets, steps=1)[0]
        # Plain alternation is slow, so add momentum, and drop it when it overshoots.
        streak += 1
        codes = stepped + streak / (streak + 3) * (stepped - previous)
        decoder, errors = fit(codes, row_weights)
        if np.median(errors) / typical > losses[-1]:
            codes, streak = stepped, 0
            decoder, errors = fit(codes, row_weights)
        previous = stepped
        losses.append(float(np.median(errors) / typical))
        if len(losses) > 3 and losses[-1] > PROGRESS * losses[-4]:
            break
    usual = max(float(np.median(errors * leverage)), CLOSE * sizes.mean())
    landmarks = codes[errors <= np.quantile(errors, LANDMARK_SHARE)]
    return CodeRefiner(decoder, landmarks, usual), codes, losses
