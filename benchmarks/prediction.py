"""Predictions from a learned graph: on fresh worlds, on real data, and beside DoWhy.

Times are CPU seconds, since a prediction runs on one thread.
"""

import json
import subprocess
from itertools import combinations
from pathlib import Path
from time import process_time

import numpy as np
import pandas as pd

import crl_core as crl
from benchmarks.report import fresh_seed

CURVES = ["1.5*tanh(1.5*{})", "0.5*{}^2", "1.5*sin(1.2*{})", "abs({})", "{}"]
TRUE_ROWS = 200_000  # they give a true mean to 0.003 standard deviations
PAIR_ROWS = 50_000  # with common noise, they give a true change to about 0.005
COLOURS = ["red", "green", "blue"]
SENSORS = ["current", "ir_1", "vis_1", "ir_2", "vis_2", "ir_3", "vis_3"]


def cpu_timed(function, *arguments):
    began = process_time()
    return function(*arguments), process_time() - began


def random_world(rng, nodes, curved, edges=1.5):
    """Each mechanism takes its parents' z-scores. The columns come in a random order."""
    lines, pilot = [], {}
    for node in range(nodes):
        terms = []
        for parent in np.flatnonzero(rng.random(node) < 2 * edges / (nodes - 1)):
            seen = pilot[f"x{parent}"]
            curve = rng.choice(CURVES) if curved else "{}"
            z_score = f"((x{parent} - {seen.mean():.3f}) / {seen.std():.3f})"
            weight = rng.uniform(0.5, 1.2) * rng.choice([-1, 1])
            terms.append(f"{weight:.3f}*{curve.format(z_score)}")
        lines.append(f"x{node} = " + " + ".join([*terms, f"normal(0, {rng.uniform(0.5, 1):.3f})"]))
        pilot = crl.World("\n".join(lines)).sample(500)[0].baseline
    return crl.World("\n".join(lines), order=rng.permutation(pilot.columns).tolist())


def experiment(rng, name, usual):
    """A new distribution, one to two standard deviations from the usual one."""
    mean = usual[name].mean() + usual[name].std() * rng.uniform(1, 2) * rng.choice([-1, 1])
    return f"{name} = normal({mean:.3f}, {usual[name].std():.3f})"


def data_with(rng, world, names, rows=1_000):
    usual = world.sample(2_000)[0].baseline
    trials = [experiment(rng, name, usual) for name in names]
    return world.sample(rows, trials, seed=int(rng.integers(2**32)))[0]


def unseen_do(rng, world, name):
    """A value to hold this variable at, and each descendant's true means and usual spread."""
    usual = world.sample(2_000)[0].baseline[name]
    value = round(usual.mean() + usual.std() * rng.uniform(0.5, 1.5) * rng.choice([-1, 1]), 3)
    before, after = (
        pd.DataFrame(
            world.draw(TRUE_ROWS, np.random.default_rng(0), each).observed, columns=world.names
        )
        for each in ((), f"{name} = {value}")
    )
    truth = pd.DataFrame({"before": before.mean(), "after": after.mean(), "sd": before.std()})
    return value, truth[(before != after).any()].drop(name)


def causes(world):
    return [name for name, row in zip(world.names, world.adjacency, strict=True) if row.any()]


def accuracy(report, dowhy=None, worlds=20):
    rng, ours, seconds, curves, theirs = np.random.default_rng(fresh_seed()), [], [], [], []
    for _ in range(worlds):
        world = random_world(rng, 8, curved=True)
        data, name = data_with(rng, world, world.names), str(rng.choice(causes(world)))
        graph, (value, truth) = crl.learn_graph(data), unseen_do(rng, world, name)
        seconds.append(cpu_timed(graph.effects, {name: value})[1])
        curves.append(cpu_timed(graph.response, name, np.linspace(-2, 2, 25))[1])
        ours += list(_errors(graph.predict({name: value}, rows=20_000).mean(), truth))
        if dowhy:
            answer = _ask_dowhy(dowhy, world, data, name, value)
            theirs.append((_errors(pd.Series(answer["means"]), truth), answer["seconds"]))
    what = f"8 curved variables, {worlds} worlds: error in a descendant's mean (SDs)"
    report.at_most(what, np.mean(ours), 0.03)
    report.note("  worst", max(ours))
    report.at_most("  fitting and effects, with intervals: longest (s)", max(seconds), 0.5)
    report.note("  median (s)", np.median(seconds))
    report.at_most("  then a curve of 25 values: median (s)", np.median(curves), 0.3)
    report.note("  longest (s)", max(curves))
    if not dowhy:
        return print("DoWhy skipped: pass --dowhy with a Python that has it")
    errors, times = zip(*theirs, strict=True)
    report.note(
        "DoWhy's gcm, given the true graph and the baseline: error", pd.concat(errors).mean()
    )
    report.note("  worst", pd.concat(errors).max())
    return report.note("  median, with no intervals (s)", np.median(times))


def _errors(means, truth):
    return abs(means[truth.index] - truth["after"]) / truth["sd"]


def _ask_dowhy(python, world, data, name, value):
    arrows = [(world.names[i], world.names[j]) for i, j in np.argwhere(world.adjacency)]
    task = {"baseline": data.baseline.to_dict("list"), "arrows": arrows}
    text = json.dumps(task | {"variable": name, "value": value})
    script = Path(__file__).with_name("dowhy_peer.py")
    done = subprocess.run(
        [python, "-P", script], input=text, stdout=subprocess.PIPE, text=True, check=True
    )
    return json.loads(done.stdout.splitlines()[-1])


def coverage(report, worlds=100):
    """Only true descendants count, since the interval of any other variable nearly always has 0.

    The errors within one world go together, so it takes many worlds to measure a rate.
    """
    rng = np.random.default_rng(fresh_seed())
    for curved, tried in ((False, 8), (True, 8), (False, 3), (True, 3)):
        covered, widths = [], []
        for _ in range(worlds):
            world = random_world(rng, 8, curved)
            graph = crl.learn_graph(data_with(rng, world, world.names[:tried]))
            for name in causes(world)[-3:]:
                value, truth = unseen_do(rng, world, name)
                found = graph.effects({name: value}).set_index("variable").loc[truth.index]
                covered += list((truth["after"] - truth["before"]).between(found.low, found.high))
                widths += list((found.high - found.low) / truth["sd"])
        what = f"{'Curved' if curved else 'Linear'}, {tried} of 8 variables intervened on"
        report.at_least(f"{what}: covered, of {len(covered)} (%)", 100 * np.mean(covered), 90)
        report.at_most("  the same", 100 * np.mean(covered), 99)
        report.note("  median width (SDs)", np.median(widths))


def hidden_world(rng, decoder, align):
    """Four latents behind 30 noisy columns, and by latent its interventions, each seen alone."""
    latents = random_world(rng, 4, curved=align == "do", edges=1)
    usual, trials = latents.sample(2_000)[0].baseline, {}
    for name in latents.names:
        if align == "perfect":
            trials[name] = [experiment(rng, name, usual)]
            continue
        places = rng.permutation(np.linspace(0.07, 0.93, 5) + rng.uniform(-0.05, 0.05, 5))
        values = usual[name].quantile(places[: 5 if decoder == "network" else 1])
        trials[name] = [f"{name} = {value:.3f}" for value in values]
    world = crl.World(
        latents.equations,
        **({"decoder": decoder} if decoder == "network" else {"degree": 2}),
        observation_dim=30,
        noise=0.02,
        spread=1,
        seed=int(rng.integers(2**32)),
    )
    conditions = {each: each for own in trials.values() for each in own}
    return world, world.sample(2_000, conditions, seed=int(rng.integers(2**32)))[0], trials


def true_pairs(world, trials):
    """For each pair of latents: two interventions, and the true change in the columns' means."""
    before = world.draw(PAIR_ROWS, np.random.default_rng(0)).observed.mean(axis=0)
    for pair in combinations([own[0] for own in trials.values()], 2):
        after = world.draw(PAIR_ROWS, np.random.default_rng(0), "; ".join(pair)).observed
        yield pair, after.mean(axis=0) - before


def _pair_scores(model, data, pair, true):
    """Our error, that of adding the single effects, and the share of intervals that cover.

    An error is the length of the columns' errors over that of their true changes, both in SDs.
    """
    found, spread = model.effects(combine=pair), data.baseline.std().to_numpy()
    added = sum(data.conditions[name].mean() - data.baseline.mean() for name in pair)
    misses = [np.linalg.norm((each.to_numpy() - true) / spread) for each in (found.change, added)]
    covered = np.mean((found.low <= true) & (true <= found.high))
    return 100 * np.array([*misses / np.linalg.norm(true / spread), covered])


def pairs(report, worlds=(30, 8)):
    rng = np.random.default_rng(fresh_seed())
    for decoder, count, target in zip(("polynomial", "network"), worlds, (10, 20), strict=True):
        for align in ("do", "perfect"):
            scores, refused = [], 0
            for _ in range(count):
                world, data, trials = hidden_world(rng, decoder, align)
                model = crl.learn_causal_model(data, align=align)
                if model.refusal:
                    refused += 1
                    continue
                scores += [_pair_scores(model, data, *each) for each in true_pairs(world, trials)]
            report.note(f"A {decoder} decoder, {align}: worlds refused, of {count}", refused)
            ours, added, covered = np.mean(scores, axis=0) if scores else [np.nan] * 3
            report.at_most(f"  error in {len(scores)} unseen pairs (%)", ours, target)
            report.note("  adding the single effects (%)", added)
            report.at_least("  intervals that cover the truth (%)", covered, 90)
            report.at_most("  the same", covered, 99)


def tunnel(report, folder):
    if folder is None:
        return print("skipped: pass --data")
    table = pd.read_csv(folder / "tunnel.csv")[["condition", *COLOURS, *SENSORS]]
    strong = table["condition"].str.contains("strong")
    data = crl.Dataset.from_frame(table[~strong], condition="condition", baseline="reference")
    graph = crl.learn_graph(data)
    usual, errors = table[table["condition"] == "reference"][SENSORS].mean(), []
    for colour in COLOURS:
        true = table[strong & table["condition"].str.contains(colour)][SENSORS].mean() - usual
        found = graph.effects(f"{colour} = uniform(171, 255)").set_index("variable")["change"]
        errors += list(100 * abs(found[SENSORS] / true - 1))
    report.at_most("Light tunnel, 21 unseen sensor shifts: worst error (%)", max(errors), 10)
    return report.note("  median (%)", np.median(errors))


def _experiments_needed(world, seed, follow, most=16):
    """From one random experiment, until no arrow is undecided. Chance repeats none too early."""
    rng = np.random.default_rng(seed)
    usual, order = world.sample(2_000)[0].baseline, np.resize(rng.permutation(world.names), most)
    trials = [experiment(rng, order[0], usual)]
    while len(trials) < most:
        ranking = crl.learn_graph(world.sample(1_000, trials, seed=seed)[0]).next_experiments()
        if ranking.empty:
            break
        trials.append(
            experiment(rng, ranking["variable"][0] if follow else order[len(trials)], usual)
        )
    return len(trials)


def experiments(report, worlds=30):
    rng, needed = np.random.default_rng(fresh_seed()), []
    for _ in range(worlds):
        world, seed = random_world(rng, 8, curved=False, edges=1), int(rng.integers(2**32))
        needed.append([_experiments_needed(world, seed, follow) for follow in (True, False)])
    followed, by_chance = np.mean(needed, axis=0)
    report.note(f"8 variables, {worlds} worlds: random experiments to settle the graph", by_chance)
    report.at_most("  following next_experiments()", followed, round(by_chance, 2))
    report.note("  standard error of the difference", np.diff(needed).std(ddof=1) / worlds**0.5)


def large(report):
    rng = np.random.default_rng(fresh_seed())
    world = random_world(rng, 100, curved=True)
    graph = crl.learn_graph(data_with(rng, world, world.names, rows=300))
    report.at_most("100 variables: first predict (s)", cpu_timed(graph.predict, "x0 = 1")[1], 2)
    report.note("  second (s)", cpu_timed(graph.predict, "x1 = 1")[1])
    report.note("  then effects (s)", cpu_timed(graph.effects, "x0 = 1")[1])
