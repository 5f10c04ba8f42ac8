"""How often `learn_latents` is right on random worlds that the pages do not use."""

import numpy as np
import pandas as pd

import crl_core as crl
from benchmarks import latent_worlds
from benchmarks.report import fresh_seed, timed
from crl_core.learners.latents.alignment.support import log_volume
from crl_core.polynomials import monomial_count


def promise(report):
    """An identified code should correlate at least 0.98 with a latent of its own."""
    first = 2 * fresh_seed()
    table = pd.DataFrame(map(latent_worlds.judge, range(first, first + 1_000)))
    sound = table[~table["broken"]]
    report.note("claimed codes in 1,000 worlds, half of them broken", table["claimed"].sum())
    right = 100 * table["right"].sum() / table["claimed"].sum()
    report.at_least("  that correlate ≥ 0.98 with a latent of their own (%)", right, 99)
    found = 100 * sound["claimed"].sum() / sound["latents"].sum()
    report.at_least("latents identified where the assumptions hold (%)", found, 95)


def sizes_trial(seed, most=286):
    rng = np.random.default_rng(seed)
    pairs = [(d, p) for d in range(1, 11) for p in range(1, 5) if monomial_count(d, p) <= most]
    dim, degree = pairs[rng.integers(len(pairs))]
    terms, noise = monomial_count(dim, degree), rng.choice([0, rng.uniform(0, 0.05)])
    settings = {"columns": int(terms * rng.uniform(1, 3)) + 1, "rows": max(2_000, 15 * terms)}
    settings |= {
        "shape": rng.choice(list(latent_worlds.NOISES)),
        "link": rng.choice(list(latent_worlds.LINKS)),
    }
    x, _ = latent_worlds.Trial(rng, "none", dim, degree, noise=noise, **settings).data()
    model, seconds = timed(crl.learn_latents, x)
    right = (model.latent_dim, model.degree) == (dim, degree)
    return {"terms": terms, "right": right, "seconds": seconds}


def sizes(report):
    """The number of latents and the degree should be found when neither is given."""
    table = pd.DataFrame(sizes_trial(fresh_seed()) for _ in range(200))
    report.at_least(
        "sizes found in 200 worlds, q ≤ 286, noise ≤ 5% (%)", 100 * table["right"].mean(), 95
    )
    small = table.query("terms <= 100")["seconds"]
    report.note("  seconds for q ≤ 100: median", small.median())
    report.at_most("  seconds for q ≤ 100: 95th percentile", small.quantile(0.95), 1)
    report.at_most("  seconds for q ≤ 100: longest", small.max(), 1)


def perfect(report):
    """Perfect interventions should recover every latent of a linear SCM."""
    for dim in (2, 5, 10):
        scores, times = [], []
        for _ in range(40):
            rng = np.random.default_rng(fresh_seed())
            trial = latent_worlds.sound(rng, "perfect", dim=dim, degree=2)
            sizes = {"latent_dim": dim, "degree": 2}
            model, seconds = timed(crl.learn_latents, *trial.data(), align="perfect", **sizes)
            scores.append(trial.own_correlations(model)[1])
            times.append(seconds)
        report.at_least(f"perfect interventions, d = {dim}: lowest MCC of 40", min(scores), 99.5)
        report.at_most(f"perfect interventions, d = {dim}: longest (s)", max(times), 0.5)


def curved(report):
    """The smallest box around a curved support should be no larger than the true latents' box."""
    for dim in (2, 3, 4):
        smallest = 0
        for _ in range(20):
            config = crl.SupportsConfig(latent_dim=dim, intervention="none", seed=fresh_seed())
            data, truth = crl.simulate(config)
            model = crl.learn_latents(data, latent_dim=dim, degree=2, align="support")
            codes = model.encode(data.baseline)
            own = np.linalg.lstsq(codes, truth.latents - truth.latents.mean(axis=0))[0].T
            smallest += log_volume(codes, np.eye(dim)) <= log_volume(codes, own) + 0.01
        report.at_least(
            f"curved supports, d = {dim}: boxes of 20 within 1% of the latents'", smallest, 19
        )
