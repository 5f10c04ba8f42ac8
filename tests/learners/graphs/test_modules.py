"""Each module against a slow version, a closed form or another library."""

from itertools import product

import numpy as np
import pytest
from scipy import integrate, stats
from scipy.special import logsumexp
from sklearn.linear_model import LogisticRegression

from benchmarks.graph_worlds import sample
from crl_core.learners.graphs import episodes
from crl_core.learners.graphs.inputs import read
from crl_core.learners.graphs.scores import categorical, regression
from crl_core.learners.graphs.scores.base import FREQUENT_CHANGE_PRIOR, score_module
from crl_core.learners.graphs.scores.features import CONSTANT, Features, Product
from crl_core.learners.graphs.scores.regression import describe_noise


def test_grams_are_sums_over_each_conditions_rows(rng, monkeypatch):
    monkeypatch.setattr(episodes, "CHUNK_ROWS", 16)
    parts = [np.c_[rng.random(n), rng.integers(4, size=n)] for n in (60, 7, 1, 7, 40, 3)]
    parts[2][:] = np.nan  # a condition with no row left
    data = read(parts[0], parts[1:]).episodes
    features = Features(data)
    terms = [CONSTANT, features.curve[0], features.main[1], Product(0, 1, 3), features.main[0]]
    x = features.rows(terms).astype(float)
    expected = [x[:, data.part == k] @ x[:, data.part == k].T for k in range(6)]
    np.testing.assert_allclose(features.grams(terms), expected, atol=1e-9)


def test_a_curve_spans_any_cubic(rng):
    x = rng.lognormal(size=(500, 2)) - 1
    features = Features(read(x[:400], [x[400:]]).episodes)
    basis = features.rows([CONSTANT, features.main[0], features.curve[0]]).T.astype(float)
    cubic = features.data.values[0] ** 3
    assert (basis @ np.linalg.lstsq(basis, cubic)[0] - cubic).std() < 1e-5 * cubic.std()


def test_an_unknown_normal_is_a_density_and_matches_integration(rng):
    def density(second, first):
        mean, squares = (first + second) / 2, (first - second) ** 2 / 2
        return np.exp(regression._unknown_normal(np.array(2.0), mean, squares, 0.5))

    # In the mean m and the half difference d, two rows have dx dy = 2 dm dd.
    total = integrate.dblquad(
        lambda m, d: 2 * density(m + d, m - d), -np.inf, np.inf, -np.inf, np.inf, epsabs=1e-3
    )
    assert total[0] == pytest.approx(1, abs=1e-3)
    y = rng.normal(1, 2, 6)
    squares, prior_rows = 6 * y.var(), regression.VARIANCE_PRIOR_ROWS
    prior = stats.invgamma(prior_rows / 2, scale=0.25 * prior_rows)
    contrasts = integrate.quad(
        lambda v: prior.pdf(v) * (2 * np.pi * v) ** -2.5 * np.exp(-squares / (2 * v)),
        0,
        np.inf,
        epsabs=0,
    )[0]
    expected = np.log(contrasts * stats.cauchy.pdf(y.mean(), 0, regression.MEAN_PRIOR) / np.sqrt(6))
    assert regression._unknown_normal(np.array(6.0), y.mean(), squares, 0.5) == pytest.approx(
        expected
    )


def test_a_regression_is_least_squares_on_the_pooled_rows():
    world = sample(0, 3, edges=1, rows=500, length=50)
    features = Features(read(world.train, world.episodes).episodes)
    fit = regression.Regression(features, 2, features.main[:2], []).fit(np.array([[1.0, 0, 1]]))
    *x, y = features.rows([CONSTANT, *features.main]).astype(float)
    x, part = np.transpose(x), features.data.part
    residuals = y - x @ np.linalg.lstsq(x[part != 2], y[part != 2])[0]
    logs = stats.norm.logpdf(residuals, 0, residuals[part != 2].std())
    np.testing.assert_allclose(fit.unchanged[0], np.bincount(part, logs)[1:], rtol=1e-3)
    assert fit.baseline[0] == pytest.approx(logs[part == 0].sum() - 2 * np.log(600), abs=0.1)


def test_a_logistic_module_agrees_with_scikit_learn(rng, monkeypatch):
    monkeypatch.setattr(categorical, "TOLERANCE", 1e-6)
    x = rng.standard_normal((900, 2))
    y = (x @ rng.standard_normal((2, 3)) + rng.gumbel(size=(900, 3))).argmax(axis=1)
    rows = np.c_[x, y]
    data = read(rows[:600], [rows[600:700], rows[700:]]).episodes
    features = Features(data)
    module = categorical.Logistic(
        features, features.main[:2], [], {}, categorical.MarginalChanges(data, y)
    )
    fit = module.fit(np.array([[0.0, 0.5]]))
    x = features.rows([CONSTANT, *features.main[:2]]).T.astype(float)
    theirs = LogisticRegression(alpha=categorical.SLOPE_PRIOR**-2, fit_intercept=False, tol=1e-9)
    theirs.fit(x, y, np.array([1, 0, 0.5])[data.part])
    logs = theirs.predict_log_proba(x)[np.arange(900), y]
    np.testing.assert_allclose(fit.unchanged[0], np.bincount(data.part, logs)[1:], atol=0.02)


def test_a_tables_evidence_is_the_dirichlet_multinomial(rng):
    known, new = rng.integers(5, size=(3, 4)), rng.integers(400, size=(2, 3, 4))
    for counts in (new, new % 3):  # computed, and looked up
        rows = [
            stats.dirichlet_multinomial.logpmf(cell, 0.7 + before, cell.sum())
            - stats.multinomial.logpmf(cell, cell.sum(), [1 / 3] * 3)
            - cell.sum() * np.log(3)
            for cell, before in zip(counts[1].T, known.T, strict=True)
        ]
        assert categorical._log_predictive(known, counts, 0.7)[1] == pytest.approx(sum(rows))


@pytest.mark.parametrize("seed", range(4))
def test_the_em_score_comes_close_to_the_sum_over_every_set_of_changes(seed):
    world = sample(seed, 3, "tables", edges=1, rows=1_000, length=40, conditions=6)
    data = read(world.train, world.episodes).episodes
    marginal = categorical.MarginalChanges(data, data.codes[0])
    module, prior = categorical.ProbabilityTable(data, 0, [1], marginal), np.full(6, -np.log(2))
    kept = np.array(list(product([1.0, 0.0], repeat=6)))
    fit = module.fit(kept)
    each = fit.baseline + np.where(kept, fit.unchanged, fit.changed).sum(axis=1)
    sparse = logsumexp(each + np.log(np.where(kept, 2 / 3, 1 / 3)).sum(axis=1))
    sometimes = logsumexp(
        [sparse, logsumexp(each) - 6 * np.log(2)],
        b=[1 - FREQUENT_CHANGE_PRIOR, FREQUENT_CHANGE_PRIOR],
    )
    score = score_module(module, np.ones((1, 6)), prior, data.sizes).score[0]
    assert score == pytest.approx(np.logaddexp(sometimes, each[0]) - np.log(2), abs=0.5)


@pytest.mark.parametrize("noise", [stats.norm(), stats.uniform(), stats.expon(), stats.laplace()])
def test_the_shape_of_noise_is_its_negentropy(rng, noise):
    exact = stats.norm(0, noise.std()).entropy() - noise.entropy()
    found = describe_noise(noise.rvs(4_000, random_state=rng) - noise.mean(), np.zeros((0, 4_000)))
    assert found.negentropy == pytest.approx(exact, abs=0.05 * (exact > 1e-9) + 1e-9)


def test_a_spread_that_follows_a_parent_is_measured(rng):
    x = rng.standard_normal((1, 4_000))
    found = describe_noise(np.exp(0.4 * x[0]) * rng.standard_normal(4_000), x)
    assert found.heteroscedasticity == pytest.approx(0.4**2, abs=0.03)
    assert found.negentropy == 0
