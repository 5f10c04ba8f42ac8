"""`learn_graph` on fresh worlds, on outside data, beside GnIES, and just under its limits."""

import re
from concurrent.futures import ProcessPoolExecutor
from importlib.util import find_spec
from itertools import product
from multiprocessing import get_context
from pathlib import Path

import numpy as np
import pandas as pd

import crl_core as crl
from benchmarks.flawed_graph_worlds import KINDS
from benchmarks.graph_worlds import sample
from benchmarks.report import fresh_seed, timed
from crl_core.evaluation.scores import shd
from crl_core.threads import one_thread

PEER_SECONDS = 150


def measure(world):
    """Learn the graph of a `Sample`, and compare it with the truth."""
    model, seconds = timed(crl.learn_graph, world.train, world.episodes)
    true, hidden = world.adjacency, model.structure.hidden
    return {
        "shd": shd(model.adjacency, true),
        "seconds": seconds,
        "edges": true.sum(),
        "confirmed": model.confirmed.sum(),
        "right": (model.confirmed & true).sum(),
        "suspected": hidden.sum(),
        "exposed": 0 if world.confounded is None else (hidden & world.confounded).sum(),
    }


def _peak_megabytes():
    """From /proc, since `getrusage` would also count the parent's peak."""
    return int(re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[1]) / 1_000


def _measure_with_memory(*arguments, **options):
    found = measure(sample(fresh_seed(), *arguments, **options))
    return found | {"megabytes": _peak_megabytes()}


def in_new_process(function, *arguments, **options):
    """Call the function in a new process, so that the peak memory is that of this call."""
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(function, *arguments, **options).result()


def fresh_worlds(report):
    for kind in ("linear", "curved"):
        runs = pd.DataFrame(measure(sample(fresh_seed(), 20, kind)) for _ in range(20))
        report.at_most(f"20 {kind} measurements, 20 worlds: mean SHD", runs["shd"].mean(), 1)
        report.note("  median (s)", runs["seconds"].median())
        report.at_most("  longest (s)", runs["seconds"].max(), 3)
    for kind in ("linear", "curved"):
        runs = pd.DataFrame(in_new_process(_measure_with_memory, 100, kind) for _ in range(2))
        share = 100 * runs["shd"] / runs["edges"]
        report.at_most(f"100 {kind} measurements, worse of 2: SHD (% of edges)", share.max(), 5)
        report.at_most("  longest (s)", runs["seconds"].max(), 30)
        report.at_most("  peak memory (MB)", runs["megabytes"].max(), 1_000)
    others = {
        "20 of mixed kinds": (20, "mixed", {}),
        "30 random tables, 50,000 rows": (30, "tables", {"rows": 50_000, "length": 512}),
        "25 neural tables, 3.7 edges each": (
            25,
            "networks",
            {"edges": 3.7, "rows": 5_000, "categories": 10},
        ),
    }
    for name, (nodes, kind, options) in others.items():
        runs = pd.DataFrame(measure(sample(fresh_seed(), nodes, kind, **options)) for _ in range(4))
        report.note(f"{name}, 4 worlds: mean SHD", runs["shd"].mean())
        report.note("  mean edges", runs["edges"].mean())
        report.note("  longest (s)", runs["seconds"].max())
    data = (crl.simulate(crl.GraphConfig(seed=fresh_seed())) for _ in range(40))
    runs = [(*timed(crl.learn_graph, rows), truth) for rows, truth in data]
    exact = [(model.adjacency == truth.adjacency).all() for model, _, truth in runs]
    report.at_least("/graph's default, 40 worlds: exact (%)", 100 * np.mean(exact), 95)
    report.at_most("  longest (s)", max(seconds for _, seconds, _ in runs), 0.1)


def _trial(kind):
    return measure(KINDS[kind](np.random.default_rng(fresh_seed()))) | {"kind": kind}


def arrows(report):
    kinds = np.resize([*KINDS, "sound"], 500)  # twice as many sound worlds, to measure recall too
    runs = pd.DataFrame(map(_trial, kinds))
    total, by_kind = runs.sum(numeric_only=True), runs.groupby("kind", sort=False).sum()
    report.note("confirmed arrows in 500 worlds", total["confirmed"])
    report.at_least("  that are right (%)", 100 * total["right"] / total["confirmed"], 99)
    for kind, each in by_kind.iterrows():
        share = 100 * each["right"] / each["confirmed"]
        report.at_least(f"    {kind}, of {each['confirmed']:.0f} (%)", share, 97)
    sound = by_kind.loc["sound"]
    report.at_least(
        "true arrows confirmed in sound worlds (%)", 100 * sound["right"] / sound["edges"], 80
    )
    known = by_kind.loc[["sound", "confounders", "few conditions", "unusual noise"]].sum()
    report.note("likely hidden causes, in the first four kinds", known["suspected"])
    report.note("  that are there (%)", 100 * known["exposed"] / known["suspected"])


def _tunnel(report, folder):
    table = pd.read_csv(folder / "tunnel.csv")
    data = crl.Dataset.from_frame(table, condition="condition", baseline="reference")
    pairs = set(pd.read_csv(folder / "tunnel_reference.csv").itertuples(index=False, name=None))
    reference = np.array([[(i, j) in pairs for j in data.names] for i in data.names])
    model, seconds = timed(crl.learn_graph, data)
    found = (model.adjacency & reference).sum()
    report.at_least(f"light tunnel: arrows found, of {len(pairs)}", found, 22)
    report.note("  other arrows", (model.adjacency & ~reference).sum())
    report.at_least("  confirmed and right", (model.confirmed & reference).sum(), 10)
    report.at_most("  confirmed and wrong", (model.confirmed & ~reference).sum(), 0)
    report.note("  seconds", seconds)


def files(report, folder):
    if folder is None:
        return print("skipped: pass --data")
    for name, (most, longest) in {"child": (1, 3), "alarm": (2, 8), "dense": (10, 20)}.items():
        file = np.load(folder / f"{name}.npz")
        model, seconds = timed(crl.learn_graph, file["train"], file["episodes"])
        report.at_most(f"{name}: SHD", shd(model.adjacency, file["adjacency"] > 0), most)
        report.at_most("  seconds", seconds, longest)
        report.note("  confirmed", model.confirmed.sum())
    _tunnel(report, folder)
    cells = pd.read_csv(folder / "sachs.tsv", sep="\t")
    flags = list(cells.columns[11:])
    data = crl.Dataset.from_frame(cells, condition=flags, baseline=[f == "cd3_cd28" for f in flags])
    pairs = re.findall(r"(\w+) --> (\w+)", (folder / "sachs_reference.txt").read_text())
    reference = np.array([[(i, j) in pairs for j in data.names] for i in data.names])
    model, seconds = timed(crl.learn_graph, data)
    report.at_most("Sachs: SHD, where the empty graph has 20", shd(model.adjacency, reference), 19)
    report.at_most("  seconds", seconds, 3)
    report.note("  arrows", model.adjacency.sum())
    report.note(
        "  that join a pair of the reference", (model.adjacency & (reference | reference.T)).sum()
    )
    report.note("  confirmed", model.confirmed.sum())
    return report.note("  mechanisms changed per condition", model.targets.sum(axis=1).mean())


def _from_sempler(nodes):
    """What GnIES assumes: a linear Gaussian SCM, with one noise variance changed at a time."""
    import sempler.generators

    seed = fresh_seed()
    weights = sempler.generators.dag_avg_deg(nodes, 3, 0.5, 1, random_state=seed)
    scm = sempler.LGANM(weights, (0, 0), (1, 2), random_state=seed)
    variances = np.random.default_rng(seed).uniform(5, 10, nodes)
    changed = [
        scm.sample(
            200, noise_interventions={node: (0, variance)}, random_state=(seed + node + 1) % 2**32
        )
        for node, variance in enumerate(variances)
    ]
    return scm.sample(2_000, random_state=seed), changed, weights != 0


def _gnies(tables):
    import gnies

    with one_thread():
        (_, found, _), seconds = timed(gnies.fit, tables, approach="rank")
    return found > 0, seconds


def peer(report):
    if not (find_spec("gnies") and find_spec("sempler")):
        return print('skipped: pip install -e ".[peers]"')
    for nodes, kind in product((10, 20), ("sempler", "linear", "curved")):
        if kind == "sempler":
            train, episodes, true = _from_sempler(nodes)
        else:
            train, episodes, true, *_ = vars(sample(fresh_seed(), nodes, kind)).values()
        model, seconds = timed(crl.learn_graph, train, episodes)
        report.note(
            f"{kind}, {nodes} variables, {true.sum()} edges: our SHD", shd(model.adjacency, true)
        )
        report.note("  our seconds", seconds)
        with get_context("spawn").Pool(1) as pool:
            job = pool.apply_async(_gnies, [[train, *episodes]])
            job.wait(PEER_SECONDS)
            if not job.ready():
                report.note("  GnIES was stopped after (s)", PEER_SECONDS)
                continue
            found, seconds = job.get()
        # An edge that GnIES leaves undirected counts as right.
        report.note("  GnIES's SHD", shd(found & ~(found.T & true.T), true))
        report.note("  GnIES's seconds", seconds)
    return None


def _long_episodes(learner):
    rng = np.random.default_rng(fresh_seed())
    episodes = rng.standard_normal((1_000, 120_000, 2))
    episodes[..., 0] += rng.normal(0, 2, (1_000, 1))
    episodes[..., 1] += episodes[..., 0]
    train = rng.standard_normal((2_000, 2)).cumsum(axis=1)
    before = _peak_megabytes()
    seconds = timed(learner, train, episodes)[1]
    return seconds, _peak_megabytes() - before


def limits(report):
    for learner in (crl.learn_graph, crl.learn_rotation):
        seconds, megabytes = in_new_process(_long_episodes, learner)
        report.note(f"{learner.__name__}, 1,000 episodes of 120,000 rows (s)", seconds)
        report.note("  memory beyond the input's (MB)", megabytes)
    sizes = {
        "200 measurements, 125 conditions": (200, "linear", {"conditions": 125}),
        "200 tables, 125 conditions": (200, "tables", {"conditions": 125}),
        "100 measurements, 500 conditions": (100, "linear", {"conditions": 500}),
        "10 measurements, 10,000 conditions": (10, "linear", {"conditions": 10_000, "length": 30}),
        "30 columns of 100 categories": (30, "networks", {"categories": 100, "rows": 20_000}),
    }
    for name, (nodes, kind, options) in sizes.items():
        found = in_new_process(_measure_with_memory, nodes, kind, **options)
        report.note(f"{name} (s)", found["seconds"])
        report.note("  peak memory (MB)", found["megabytes"])
        report.note("  SHD (% of edges)", 100 * found["shd"] / found["edges"])
