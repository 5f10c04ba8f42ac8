"""Modules for a categorical variable: a probability table, or a logistic regression."""

from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from scipy.special import gammaln, softmax, xlogy

from crl_core.data.arrays import Array
from crl_core.learners.graphs.episodes import Episodes
from crl_core.learners.graphs.scores.base import ModuleFit, log_add_exp, log_mean_exp
from crl_core.learners.graphs.scores.features import CONSTANT, Features, Term

# Probability tables. α is the Dirichlet prior's count in each cell.
NEW_TABLE_ALPHA = 0.7  # below 1, since an intervention often makes a few categories dominate
EQUIVALENT_SAMPLE_SIZE = 4.0  # the sum of α over a table that is unchanged, as in the BDeu score
MIN_ALPHA = 0.2  # a smaller α would expect a large table to be nearly deterministic
MAX_CACHED_COUNT = 2**16  # log Γ of any smaller count is quicker to look up than to compute

# Logistic regressions.
SLOPE_PRIOR = 3.0  # the standard deviation of the logits that an intercept or a linear term adds
EFFECT_PRIOR = 1.0  # the same for a curve or a categorical parent, which has many coefficients
MAX_ITERATIONS = 40  # of L-BFGS, which bounds the time where the categories are separable
TOLERANCE = 0.01  # nats per parameter, which is far below what a parameter costs

type WarmStart = dict[Term, Array]  # a child's latest coefficients for each term


class MarginalChanges:
    """Two kinds of change that need only the child's own counts, so all its modules share them.

    A *cut* makes the child independent of its parents, as a perfect intervention does. A *tilt*
    multiplies each category's probability by one factor, whatever the parents are.
    """

    def __init__(self, data: Episodes, codes: Array) -> None:
        self.one_hot = codes == np.arange(codes.max() + 1)[:, None]  # (categories, rows)
        counts = data.sums(self.one_hot).T[1:, :, None].astype(int)
        self.cut = _log_predictive(0 * counts[0], counts, NEW_TABLE_ALPHA)
        self._observed = counts[..., 0].T.astype(float)
        self._best = self.cut + xlogy(data.lengths[1:], data.lengths[1:])

    def tilt_gain(self, expected: Array) -> Array:
        """What a tilt gains over the `(checkpoints, categories, conditions)` expected counts."""
        logs = np.log(expected + 1e-300)
        return np.asarray(self._best - np.einsum("akc,kc->ac", logs, self._observed))


class ProbabilityTable:
    """The module of a categorical child with categorical parents, under a Dirichlet prior.

    A change is a cut, a tilt or a whole new table.
    """

    def __init__(
        self, data: Episodes, child: int, parents: list[int], marginal: MarginalChanges
    ) -> None:
        self.counts = data.counts([child, *parents])  # (1 + conditions, categories, parent cells)
        self.parent_counts = np.einsum("ckp->pc", self.counts[1:]).astype(float)
        self.alpha = _alpha(self.counts[0].size)
        self.marginal, self._data, self._parents = marginal, data, parents
        self._cells = self.counts.reshape(len(self.counts), -1).astype(float)
        known, new = self.counts[0], self.counts[1:]
        self._unchanged = _log_predictive(known, new, self.alpha)
        table = (known + self.alpha) / (known + self.alpha).sum(axis=0)
        tilted = self._unchanged + marginal.tilt_gain(table[None] @ self.parent_counts)[0]
        kinds = np.array([marginal.cut, _log_predictive(0 * known, new, NEW_TABLE_ALPHA), tilted])
        priors = _log_priors_of_kinds(kinds, self._unchanged + np.log(len(data.levels)))
        kinds += priors
        self._cut_or_new, self._tilt_prior = np.logaddexp(kinds[0], kinds[1]), priors[2]

    def initial_log_odds(self) -> Array:
        return np.asarray(self._cut_or_new - self._unchanged)

    def fit(self, weights: Array) -> ModuleFit:
        count, cells = len(weights), self._cells
        pooled = (cells[0] + weights @ cells[1:]).reshape(count, *self.counts.shape[1:])
        table = pooled + self.alpha
        table /= table.sum(axis=1, keepdims=True)
        logs = np.log(table).reshape(count, -1)
        unchanged = logs @ cells[1:].T
        # P(family) / P(parents) gives A → B and B → A the same score, until something changes.
        evidence = _log_evidence(pooled.reshape(count, -1)) - _log_evidence(pooled.sum(axis=1))
        tilted = unchanged + self.marginal.tilt_gain(table @ self.parent_counts)
        changed = log_add_exp(self._cut_or_new, tilted + self._tilt_prior)
        return ModuleFit(evidence - (weights * unchanged).sum(axis=1), unchanged, changed)

    def residuals(self, weights: Array, rows: Array) -> Array:
        table = (np.r_[1, weights] @ self._cells).reshape(self.counts.shape[1:]) + self.alpha
        cell = np.zeros(len(rows), int)
        for node in self._parents:
            cell = cell * self._data.levels[node] + self._data.codes[node][rows]
        predicted = (table / table.sum(axis=0)).take(cell, axis=1)
        return np.asarray(self.marginal.one_hot.take(rows, axis=1) - predicted)


def _alpha(cells: int) -> float:
    return max(EQUIVALENT_SAMPLE_SIZE / cells, MIN_ALPHA)


def _log_priors_of_kinds(kinds: Array, unchanged: Array) -> Array:
    """The log prior of each kind of change in each condition: its share of the earlier changes.

    With fixed priors, a module with parents would pay for the choice of kind at every change. A
    root would not, since its kinds coincide. Many changes would then outweigh the true edges.
    """
    counts = softmax([*(kinds - np.log(len(kinds))), unchanged], axis=0)[:-1]
    before = 1 + counts.cumsum(axis=1) - counts
    return np.asarray(np.log(before / before.sum(axis=0)))


def _log_predictive(known: Array, new: Array, alpha: float) -> Array:
    """The Dirichlet-multinomial log-likelihood of each condition's `new` counts, after `known`.

    With K categories and rise(a, n) = log Γ(a + n) − log Γ(a), a combination of the parents adds

        Σ_categories rise(α + known, new) − rise(Kα + Σ known, Σ new).
    """

    def rise(prior: float, start: Array, steps: Array) -> Array:
        ends = (start + steps).reshape(len(steps), -1)
        if (most := int(ends.max())) < MAX_CACHED_COUNT:
            after = _log_gammas(prior, most.bit_length()).take(ends)
        else:
            after = gammaln(prior + ends)
        return np.asarray(after @ np.ones(start.size) - gammaln(prior + start).sum())

    totals = rise(alpha * len(known), known.sum(axis=0), np.einsum("ckp->cp", new))
    return np.asarray(rise(alpha, known, new) - totals)


@lru_cache(maxsize=64)
def _log_gammas(prior: float, bits: int) -> Array:
    """log Γ(prior + n), for every count n below 2 ** bits."""
    return np.asarray(gammaln(prior + np.arange(2**bits)))


def _log_evidence(counts: Array) -> Array:
    """The marginal likelihood of `(checkpoints, cells)` counts, under one Dirichlet prior."""
    cells = counts.shape[1]
    alpha = _alpha(cells)
    each = gammaln(alpha + counts).sum(axis=1) - cells * gammaln(alpha)
    return np.asarray(each - gammaln(alpha * cells + counts.sum(axis=1)) + gammaln(alpha * cells))


class _Iterate(NamedTuple):
    """The state of the optimiser at one value of the coefficients."""

    slopes: Array  # (categories, features)
    loss: float
    gradient: Array
    probabilities: Array  # (categories, rows)
    log_likelihoods: Array  # (rows,)


class Logistic:
    """Multinomial logistic regression. A change is a cut or a tilt.

    Its Hessian is close to (Σ xxᵀ) ⊗ (the mean covariance of the categories). That product of two
    small matrices preconditions the fit, and gives the cost of the parameters.

    Each fit starts from `warm_start`, and writes its coefficients back to it.
    """

    def __init__(
        self,
        features: Features,
        linear: Sequence[Term],
        others: Sequence[Term],
        warm_start: WarmStart,
        marginal: MarginalChanges,
    ) -> None:
        self.data, self.terms = features.data, [CONSTANT, *linear, *others]
        self.warm_start, self.marginal = warm_start, marginal
        spreads = [SLOPE_PRIOR] * (1 + len(linear))
        spreads += [EFFECT_PRIOR / np.sqrt(len(term)) for term in others]
        # In these units, every coefficient has a standard normal prior.
        self.units = np.repeat(spreads, [*map(len, self.terms)])
        self.x = features.rows(self.terms)
        self.grams = features.grams(self.terms) * np.outer(self.units, self.units)
        self.one_hot = marginal.one_hot.astype(np.float32)
        zeros = np.zeros((len(self.one_hot), len(self.x)))
        self.slopes = np.hstack(
            [warm_start.get(term, zeros[:, : len(term)]) for term in self.terms]
        )

    def initial_log_odds(self) -> Array:
        sizes = self.data.sizes
        fit = self._fit_one(np.r_[1.0, np.zeros(len(sizes))], 10 * TOLERANCE)  # a rough fit will do
        # The conditions are held out, and lose about this much to errors in the coefficients.
        held_out_loss = self.effective_parameters * sizes / 2
        return np.asarray(fit.changed - fit.unchanged - held_out_loss)

    def fit(self, weights: Array) -> ModuleFit:
        fits = [self._fit_one(np.r_[1, each], TOLERANCE) for each in weights]
        return ModuleFit(*map(np.array, zip(*fits, strict=True)))

    def residuals(self, weights: Array, rows: Array) -> Array:
        self._fit_one(np.r_[1, weights], TOLERANCE)
        probabilities, _ = self._predict(self.slopes, rows[-1] + 1)
        return np.asarray(self.one_hot[:, rows] - probabilities[:, rows])

    def _fit_one(self, weights: Array, tolerance: float) -> ModuleFit:
        """`weights` has an entry for the baseline and for each condition."""
        row_weights = np.repeat(weights, self.data.lengths).astype(np.float32)
        row_weights = row_weights[: np.flatnonzero(row_weights > 1e-6)[-1] + 1]
        x_variances, x_axes = np.linalg.eigh(np.tensordot(weights, self.grams, 1))
        here = self._evaluate(self.slopes, row_weights)
        y_variances, y_axes = _category_covariance(here.probabilities, row_weights)
        curvature = 1 + np.maximum(np.outer(y_variances, x_variances), 0)

        def precondition(gradient: Array) -> Array:
            return np.asarray(y_axes @ (y_axes.T @ gradient @ x_axes / curvature) @ x_axes.T)

        here = self._minimise(here, row_weights, precondition, tolerance * curvature.size)
        self.slopes, ends = here.slopes, np.cumsum([*map(len, self.terms)])
        self.warm_start.update(zip(self.terms, np.hsplit(here.slopes, ends[:-1]), strict=True))

        y_variances, _ = _category_covariance(here.probabilities, row_weights)
        information = np.maximum(np.outer(y_variances, x_variances), 0)
        self.effective_parameters = float((information / (1 + information)).sum())
        # Laplace's approximation is too low where rows are few, so Akaike's penalty is its floor.
        laplace = (np.log1p(information).sum() + (self.slopes**2).sum()) / 2
        cost = max(laplace, self.effective_parameters)
        probabilities, logs = here.probabilities, here.log_likelihoods
        if len(row_weights) < self.x.shape[1]:
            probabilities, logs = self._predict(self.slopes, self.x.shape[1])
        fits = self.data.sums(logs)
        tilted = fits[1:] + self.marginal.tilt_gain(self.data.sums(probabilities)[None, :, 1:])
        return ModuleFit(fits[0] - cost, fits[1:], log_mean_exp(self.marginal.cut, tilted[0]))

    def _minimise(
        self,
        here: _Iterate,
        row_weights: Array,
        precondition: Callable[[Array], Array],
        tolerance: float,
    ) -> _Iterate:
        """L-BFGS. SciPy's version cannot start from a guess at the inverse Hessian."""
        past: list[tuple[Array, Array]] = []  # each step, and the change in the gradient
        for _ in range(MAX_ITERATIONS):
            step = -_quasi_newton(here.gradient, past, precondition)
            if past and np.vdot(step, here.gradient) > -tolerance:
                break
            highest = here.loss + tolerance
            while (there := self._evaluate(here.slopes + step, row_weights)).loss > highest:
                step /= 3
            if np.vdot(step, there.gradient - here.gradient) <= 0:  # only rounding error is left
                break
            past.append((step, there.gradient - here.gradient))
            here = there
        return here

    def _evaluate(self, slopes: Array, row_weights: Array) -> _Iterate:
        rows = len(row_weights)
        probabilities, logs = self._predict(slopes, rows)
        errors = probabilities - self.one_hot[:, :rows]
        errors *= row_weights
        gradient = (self.x[:, :rows] @ errors.T).T * self.units + slopes
        loss = (slopes**2).sum() / 2 - (logs * row_weights).sum(dtype=float)
        return _Iterate(slopes, loss, gradient, probabilities, logs)

    def _predict(self, slopes: Array, rows: int) -> tuple[Array, Array]:
        """For the first `rows`, every category's probability and the log of the observed one's."""
        logits = (slopes * self.units).astype(np.float32) @ self.x[:, :rows]
        logits -= logits.max(axis=0)
        observed = np.einsum("ij,ij->j", logits, self.one_hot[:, :rows])
        # The floor keeps float32 away from subnormal numbers, which are slow.
        probabilities = np.exp(np.maximum(logits, -50, out=logits), out=logits)
        total = probabilities.sum(axis=0)
        probabilities *= 1 / total
        return probabilities, observed - np.log(total)


def _category_covariance(probabilities: Array, row_weights: Array) -> tuple[Array, Array]:
    """The eigenvalues and eigenvectors of the categories' covariance, averaged over the rows."""
    weighted = probabilities * row_weights
    covariance = np.diag(weighted.sum(axis=1)) - weighted @ probabilities.T
    values, axes = np.linalg.eigh(covariance.astype(float) / row_weights.sum())
    return values, axes


def _quasi_newton(
    gradient: Array, past: list[tuple[Array, Array]], precondition: Callable[[Array], Array]
) -> Array:
    """The inverse Hessian times `gradient`, by the two-loop recursion of L-BFGS."""
    if not past:
        return precondition(gradient)
    step, change = past[-1]
    share = np.vdot(step, gradient) / np.vdot(step, change)
    rest = _quasi_newton(gradient - share * change, past[:-1], precondition)
    return np.asarray(rest + (share - np.vdot(change, rest) / np.vdot(step, change)) * step)
