"""The library's accuracy and speed against the targets, on new seeds."""

from itertools import product

import numpy as np

import crl_core as crl
from benchmarks.report import fresh_seed, timed
from crl_core.experiments.paper_tables import PAPER_SCMS
from crl_core.worlds.random_graphs import SHAPES


def runs(count, kind, vary=None, **settings):
    """A sweep over new seeds, with each run's seconds."""
    seeds = [fresh_seed() for _ in range(count)]
    table = crl.sweep(kind(**settings), vary, seeds=seeds, timed=True, progress=False)
    assert table["error"].isna().all()
    return table


def learn(scm, dim, degree, rows=10_000, noise=0.0, **options):
    """The MCC and the seconds of `learn_latents` alone, on the paper's protocol."""
    seed, sizes = fresh_seed(), {"latent_dim": dim, "degree": degree}
    data, truth = crl.simulate(
        crl.IdentifyConfig(seed=seed, scm=scm, rows=rows, noise=noise, **sizes)
    )
    model, seconds = timed(crl.learn_latents, data, seed=seed, **sizes, **options)
    fresh, answer = truth.world.sample(2_000)
    return crl.mcc(model.encode(fresh.baseline), answer.latents), seconds


def _unscaled_cubic(dim=10):
    """A dense SCM with weights up to 2, through Kronecker powers, whose cubes dwarf the rest."""
    rng = np.random.default_rng(fresh_seed())
    edges = np.triu(rng.random((dim, dim)) < 2 / (dim - 1), 1)
    weights = edges * rng.choice([-1, 1], edges.shape) * rng.uniform(0.5, 2, edges.shape)
    decoder = rng.standard_normal((dim + dim**2 + dim**3, 200))

    def sample(rows, pinned=None):
        z = rng.standard_normal((rows, dim))
        for node in range(dim):
            z[:, node] = 2 if node == pinned else z[:, node] + z @ weights[:, node]
        powers = [z]
        for _ in range(2):
            powers.append((powers[-1][:, :, None] * z[:, None]).reshape(rows, -1))
        return z, np.hstack(powers) @ decoder

    x, conditions = sample(10_000)[1], [sample(1_000, node)[1] for node in range(dim)]
    model, seconds = timed(crl.learn_latents, x, conditions, latent_dim=dim, degree=3)
    z, fresh = sample(2_000)
    return crl.mcc(model.encode(fresh), z), seconds


def latents(report):
    learn("uniform", 2, 2)
    for dim, degree, seeds, limit in [
        (6, 2, 10, 0.25),
        (10, 2, 10, 1),
        (6, 3, 10, 1),
        (2, 2, 100, 1),
        (3, 2, 100, 1),
        (2, 3, 100, 1),
        (3, 3, 100, 1),
    ]:
        scores, seconds = np.array(
            [learn(scm, dim, degree) for scm in PAPER_SCMS for _ in range(seeds)]
        ).T
        report.at_least(
            f"learn_latents ({dim}, {degree}): lowest MCC, 5 types × {seeds} seeds",
            scores.min(),
            99.9,
        )
        report.at_most(f"learn_latents ({dim}, {degree}): longest (s)", seconds.max(), limit)
    for scm in PAPER_SCMS:
        scores, seconds = np.array([learn(scm, 10, 3) for _ in range(3)]).T
        report.at_least(
            f"learn_latents (10, 3), n < q, {scm}: lowest MCC",
            scores.min(),
            98 if scm == "mixture" else 99,
        )
        report.at_most(f"learn_latents (10, 3), n < q, {scm}: longest (s)", seconds.max(), 1)
    scaled = [_unscaled_cubic() for _ in range(5)]
    report.at_least("(10, 3) on unscaled products: lowest MCC of 5", min(scaled)[0], 99)
    report.at_most("(10, 3) on unscaled products: longest (s)", max(s for _, s in scaled), 3)
    noisy = [learn(scm, 6, 2, noise=0.1)[0] for scm in PAPER_SCMS for _ in range(10)]
    report.at_least("10% noise at (6, 2): lowest MCC of 50", min(noisy), 99.5)


def theory(report):
    scores, seconds = np.array(
        [
            learn(scm, dim, 2, align="support")
            for scm, dim, _ in product(PAPER_SCMS[:2], (2, 3, 6, 10), range(10))
        ]
    ).T
    report.at_least("independent supports, d ≤ 10: lowest MCC of 80", scores.min(), 99.8)
    report.at_most("independent supports: longest, both stages (s)", seconds.max(), 1.5)
    for dim, kind in product((3, 5), ("perfect", "imperfect")):
        worlds = [
            runs(
                1,
                crl.SupportsConfig,
                latent_dim=dim,
                intervention=kind,
                target=2 + index % (dim - 1),
            )
            for index in range(20)
        ]
        report.at_least(
            f"blocks, d = {dim}, {kind}: worlds of 20 with overlap ≤ 0.03",
            sum(world["overlap"][0] <= 0.03 for world in worlds),
            18,
        )
        report.at_most(
            f"blocks, d = {dim}, {kind}: longest (s)",
            max(world["seconds"][0] for world in worlds),
            3,
        )
    vary = {"scm": PAPER_SCMS, "degree": (2, 3, 4)}
    sparse = [
        runs(
            5,
            crl.IdentifyConfig,
            vary,
            decoder="sparse",
            latent_dim=dim,
            observation_dim=2 * dim + 2,
        )["r2"]
        for dim in (2, 3, 4)
    ]
    report.at_least("sparse polynomials, d ≤ 4, p ≤ 4: lowest R² of 225", np.min(sparse), 0.99)


def recipe(report):
    for scm in PAPER_SCMS:
        paper, fast = (
            runs(2, crl.IdentifyConfig, latent_dim=6, scm=scm, rows=10_000, method=method)
            for method in ("paper", "fast")
        )
        report.at_least(f"the paper's recipe (6, 2), {scm}: lowest MCC", paper["mcc"].min(), 99)
        report.at_most(f"the paper's recipe (6, 2), {scm}: longest (s)", paper["seconds"].max(), 30)
        report.note(
            "  its time ÷ the default method's, whole experiment",
            paper["seconds"].mean() / fast["seconds"].mean(),
        )


def graph_world(shape, nodes, categorical, episodes=200, rows=2_000):
    """Whether `learn_graph` is exact on shuffled columns, and its seconds."""
    kind, seed = "categorical" if categorical else "gaussian", fresh_seed()
    data, truth = crl.simulate(
        crl.GraphConfig(
            seed=seed, graph=shape, variables=nodes, kind=kind, episodes=episodes, rows=rows
        )
    )
    order = np.random.default_rng(seed).permutation(nodes)
    changed = np.stack([*truth.conditions.values()])[..., order]
    model, seconds = timed(crl.learn_graph, data.baseline.to_numpy()[:, order], changed)
    return (model.adjacency == truth.adjacency[np.ix_(order, order)]).all(), seconds


def transfer(report):
    report.at_most(
        "adaptation_curves(): longest of 5 (s)",
        max(timed(crl.adaptation_curves, seed=fresh_seed())[1] for _ in range(5)),
        0.4,
    )
    tables = runs(5, crl.AdaptationConfig, view="belief", worlds=20)
    report.at_least(
        "categorical belief, 20 seeds: lowest median of 5", tables["belief"].min(), 0.99
    )
    report.at_most("categorical belief, 20 seeds: longest (s)", tables["seconds"].max(), 0.5)
    splines = runs(20, crl.AdaptationConfig, view="belief", pair="continuous", worlds=1)
    report.at_least(
        "continuous belief: worlds of 20 with σ(γ) ≥ 0.99", (splines["belief"] >= 0.99).sum(), 18
    )
    report.at_most("continuous belief: longest (s)", splines["seconds"].max(), 2)
    exact, seconds = np.array(
        [graph_world(*world) for world in product(SHAPES, (3, 5), (True, False)) for _ in range(10)]
    ).T
    report.at_least("learn_graph: exact in 200 worlds (%)", 100 * exact.mean(), 95)
    report.at_most("learn_graph: longest (s)", seconds.max(), 1)
    turned = [runs(1, crl.RotationConfig, decoder_angle=9 * index) for index in range(20)]
    errors, seconds = (
        np.concatenate([world[name] for world in turned]) for name in ("angle_error", "seconds")
    )
    report.at_least("learn_rotation: worlds of 20 within 5°", (errors <= 5).sum(), 18)
    report.at_most("learn_rotation: median error (degrees)", np.median(errors), 2)
    report.at_most("learn_rotation: longest (s)", seconds.max(), 2)
    joined = runs(20, crl.PipelineConfig)
    report.at_least("pipeline (4, 2): exact graphs of 20", joined["exact"].sum(), 19)
    report.at_most("pipeline (4, 2): longest (s)", joined["seconds"].max(), 1)


def images(report):
    longest = 0
    for count, told, target in [
        (3, True, 97),
        (5, True, 99),
        (7, True, 99),
        (9, True, 99),
        (9, False, 97),
    ]:
        found = [
            runs(5, crl.ImagesConfig, do_values=count, told=told, mechanism=name)
            for name in ("uniform", "linear", "nonlinear")
        ]
        report.at_least(
            f"images, {count} values, {'told' if told else 'not told'}: lowest mean MCC of 3 "
            "mechanisms",
            min(each["mcc"].mean() for each in found),
            target,
        )
        longest = max(longest, *(each["seconds"].max() for each in found))
    report.at_most("images, 13,000 frames, rendering included: longest (s)", longest, 5)


def homework(report):
    crl.run(crl.IdentifyConfig())  # the first run pays for imports
    for name, values in [
        ("interventions", range(5)),
        ("latent_dim", range(2, 7)),
        ("noise", (0, 0.05, 0.1, 0.2, 0.3)),
        ("scm", PAPER_SCMS),
    ]:
        seconds = timed(runs, 10, crl.IdentifyConfig, {name: values})[1]
        report.at_most(
            f"sweep at /identify's defaults, 5 values of {name} × 10 seeds (s)", seconds, 3
        )
    chain = "; ".join(
        ["z0 = uniform(-1, 1)"]
        + [f"z{k + 1} = tanh(z{k}) + 0.3*z{k // 2}^2 + laplace(0, 0.5)" for k in range(9)]
    )
    for how, degree in (("directly", None), ("through a quadratic", 2)):
        sample = crl.World(chain, degree=degree, seed=fresh_seed()).sample
        seconds = max(timed(sample, 100_000, seed=fresh_seed())[1] for _ in range(5))
        report.at_most(f"World.sample, 10 variables × 100,000 rows, seen {how} (s)", seconds, 0.2)
