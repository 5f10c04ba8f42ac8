"""Random worlds that each break one of the graph learner's assumptions.

Every function takes a random generator, and returns a `Sample` with the true arrows.
"""

from dataclasses import replace

import numpy as np
import pandas as pd

from benchmarks.graph_worlds import MISFITS, SOUND, Sample, sample

# Each maps standardised parents, `(rows, parents)`, and a weight for each, to one column.
HARD_MECHANISMS = [
    lambda z, w: np.tanh(2 * z @ w),
    lambda z, w: np.sign(z @ w - 0.3),
    lambda z, w: np.floor(z) @ w,
    lambda z, w: (z > 0.4 * w) @ w,
    lambda z, w: np.prod(z.clip(-3, 3), axis=1),
    lambda z, w: (z * w).max(axis=1),
    lambda z, w: abs(z @ w),
    lambda z, w: np.linalg.norm(z * w, axis=1),
    lambda z, w: np.sin(2 * z @ w),
    lambda z, w: z[:, 0] / (0.5 + z[:, -1] ** 2),
    lambda z, w: np.where(z[:, 0] > 0, z[:, -1], -0.5 * z[:, -1]),
]
SENSOR_CURVES = [lambda x: x, lambda x: x, lambda x: 4 * np.tanh(x / 4), lambda x: np.exp(x / 5)]


def _network(rng, **options):
    settings = {"kind": rng.choice(SOUND), "edges": rng.uniform(0.8, 1.5)} | options
    return sample(rng.integers(2**32), int(rng.integers(4, 13)), **settings)


def _weights(rng, count):
    return rng.uniform(0.5, 1.2, count) * rng.choice([-1, 1], count)


def _dag(rng, nodes):
    return np.triu(rng.random((nodes, nodes)) < rng.uniform(1.6, 2.6) / (nodes - 1), 1)


def _shuffled(rng, tables, adjacency):
    """The baseline comes first in `tables`. The columns get a random order."""
    order = rng.permutation(len(adjacency))
    train, *episodes = (
        pd.DataFrame(table).iloc[:, order].set_axis([f"x{k}" for k in range(len(order))], axis=1)
        for table in tables
    )
    return Sample(train, episodes, adjacency[np.ix_(order, order)])


def sound(rng):
    return _network(rng)


def confounders(rng):
    return _network(rng, hidden=int(rng.integers(1, 3)))


def few_conditions(rng):
    return _network(rng, conditions=int(rng.integers(1, 4)))


def unusual_noise(rng):
    """Noise that is not Gaussian or not of one spread, or mild steps and products."""
    return _network(rng, kind=rng.choice(MISFITS))


def hard_mechanisms(rng):
    """Steps, saturation, products, maxima and ratios, often with little noise to hide a misfit."""
    nodes = int(rng.integers(4, 9))
    graph, rows = _dag(rng, nodes), int(rng.choice([500, 1_000, 2_000, 4_000]))
    graph[0, 2] = graph[1, 2] = graph[2, 3] = True  # a mediator with two causes
    mechanisms, pilot = [], rng.standard_normal((2_000, nodes))
    for node in range(nodes):
        parents = pilot[:, graph[:, node]]
        mechanisms.append(_hard_mechanism(rng, parents))
        pilot[:, node] = mechanisms[-1](parents)

    def draw(count, target=None):
        x = np.zeros((count, nodes))
        for node, mechanism in enumerate(mechanisms):
            x[:, node] = mechanism(x[:, graph[:, node]])
            if node == target:
                if rng.random() < 0.3:
                    x[:, node] = rng.normal(pilot[:, node].mean(), 0.5, count)
                x[:, node] += rng.uniform(0.7, 2) * rng.choice([-1, 1])
        return x

    length = rows // rng.choice([1, 2, 5])
    targets = rng.permutation(nodes)[: rng.integers(2, nodes + 1)]
    return _shuffled(rng, [draw(rows), *(draw(length, target) for target in targets)], graph)


def _hard_mechanism(rng, pilot):
    if not pilot.shape[1]:
        return lambda x: rng.standard_normal(len(x))
    mean, spread, weights = pilot.mean(axis=0), pilot.std(axis=0), _weights(rng, pilot.shape[1])
    shape = HARD_MECHANISMS[rng.integers(len(HARD_MECHANISMS))]
    if rng.random() < (0.2 if pilot.shape[1] > 1 else 0.6):
        shape = np.dot
    scale, noise = shape((pilot - mean) / spread, weights).std(), rng.uniform(0.08, 0.5)
    return lambda x: shape((x - mean) / spread, weights) / scale + rng.normal(0, noise, len(x))


def proxies(rng):
    """Two or three sensors of one unobserved quantity, which the interventions move.

    They move it directly, or through up to three observed inputs. Beside it are two true arrows.
    In half of the worlds, the first sensor is up to three times as precise as the best other one.
    """
    inputs, sensors = int(rng.integers(0, 4)), int(rng.choice([2, 2, 3]))
    weights, own_noise = abs(_weights(rng, inputs)), rng.uniform(0.1, 1) if inputs else 1
    noises = own_noise * rng.uniform(0.3, 1.5, sensors)
    if rng.random() < 0.5:
        noises[0] = noises[1:].min() / rng.uniform(1, 3)
    curves = [SENSOR_CURVES[k] for k in rng.integers(len(SENSOR_CURVES), size=sensors)]
    style = rng.choice(["additive", "proportional", "yes or no"], p=[0.55, 0.3, 0.15])
    first, slopes = inputs + sensors, _weights(rng, 2)
    graph = np.zeros((first + 3, first + 3), bool)
    graph[:inputs, inputs:first] = graph[first, first + 1] = graph[first + 1, first + 2] = True

    def draw(count, target=None, shift=0.0):
        x = rng.standard_normal((count, len(graph))) + shift * (np.arange(len(graph)) == target)
        level = x[:, :inputs] @ weights
        width = np.exp(level / 5) if style == "proportional" else 1
        level = level + own_noise * width * rng.standard_normal(count) + shift * (target == -1)
        for sensor, (curve, noise) in enumerate(zip(curves, noises, strict=True), inputs):
            reading = level + noise * width * rng.standard_normal(count)
            x[:, sensor] = reading > 0 if style == "yes or no" else curve(reading)
        for node, slope in enumerate(slopes, first):
            x[:, node + 1] += slope * x[:, node]
        return x

    rows = int(rng.choice([300, 1_000, 2_000]))
    repeats = rng.integers(1, 3)
    # With no inputs, the interventions move the unobserved quantity itself, which is target −1.
    targets = [*range(inputs)] * repeats if inputs else [-1] * rng.integers(1, 4)
    changes = [(target, rng.uniform(0.2, 3 if inputs else 1.2)) for target in targets]
    tables = [draw(rows, *change) for change in [(), *changes, (first, 1.5)]]
    return _shuffled(rng, tables, graph)


def _grouped(rng, groups, strength):
    """A world in which each group adds its own amount to most variables.

    `groups` has each row's group, for the baseline and then each condition. Returns the tables, the
    arrows, and which variables the groups affect.
    """
    nodes = int(rng.integers(4, 8))
    graph, affected = _dag(rng, nodes), rng.random(nodes) < 0.8
    weights = graph * _weights(rng, nodes * nodes).reshape(nodes, nodes)
    amounts = strength * affected * rng.standard_normal((np.concatenate(groups).max() + 1, nodes))
    curved, tables = rng.random(nodes) < 0.25, []
    for group, target in zip(groups, [-1, *rng.permutation(nodes)], strict=False):
        x = amounts[group] + rng.standard_normal((len(group), nodes))
        if target >= 0:
            x[:, target] += rng.uniform(1, 2) * np.hypot(1, strength)
        for node in range(nodes):
            x[:, node] += (3 * np.tanh(x / 3) if curved[node] else x) @ weights[:, node]
        tables.append(pd.DataFrame(x))
    return tables, graph, affected


def _with_column(rng, tables, graph, affected, groups):
    """The groups become a column of labels, which is a cause of the variables that they affect."""
    graph = np.pad(graph, (0, 1))
    graph[-1, :-1] = affected
    labelled = [
        table.assign(group=np.char.add("g", group.astype(str)))
        for table, group in zip(tables, groups, strict=True)
    ]
    return _shuffled(rng, labelled, graph)


def repeated_measures(rng):
    """Subjects are in one condition or in all. Their ID is the index, or an ordinary column."""
    as_column, shared = rng.random() < 0.25, rng.random() < 0.35
    subjects = int(rng.integers(8, 25) if as_column else rng.choice([15, 30, 60, 150, 300]))
    visits = np.repeat(np.arange(subjects), rng.integers(2, 2 * rng.integers(3, 12), subjects))
    by_visit = np.argsort(pd.Series(visits).groupby(visits).cumcount().to_numpy(), kind="stable")
    visits = [visits, visits[by_visit], rng.permutation(visits)][rng.integers(3)]
    groups = [visits + (0 if shared else subjects * part) for part in range(4)]
    tables, graph, affected = _grouped(rng, groups, rng.choice([0.3, 0.7, 1.5, 3]))
    if as_column:
        return _with_column(rng, tables, graph, affected, groups)
    labels = [visits] * 4 if rng.random() < 0.3 else groups  # each condition may count from 0
    tables = [
        table.set_axis(pd.Index(each, name="subject_id"))
        for table, each in zip(tables, labels, strict=True)
    ]
    return _shuffled(rng, tables, graph)


def duplicated_rows(rng):
    """Some or all rows are there several times, as after a bad join, and in any order."""
    rows = int(rng.choice([200, 500, 1_000]))
    world = _network(rng, kind=rng.choice(["linear", "curved", "mixed"]), rows=rows, length=100)
    most, share = rng.integers(2, 12), rng.choice([0.2, 0.6, 1])

    def repeated(table):
        copies = np.where(rng.random(len(table)) < share, most, 1)
        return rng.permutation(np.repeat(table.round(4), copies, axis=0))

    return replace(world, train=repeated(world.train), episodes=[*map(repeated, world.episodes)])


def batches(rng):
    """A column of batches, which are spread over the conditions evenly, unevenly or not at all."""
    count, rows = int(rng.integers(2, 7)), int(rng.choice([300, 600, 1_500]))
    evenness, nested = rng.choice([2, 200]), rng.random() < 0.25
    groups = [
        rng.choice(count, rows, p=rng.dirichlet([evenness] * count)) + nested * count * part
        for part in range(4)
    ]
    return _with_column(rng, *_grouped(rng, groups, rng.uniform(0.3, 1.5)), groups)


KINDS = {
    "sound": sound,
    "confounders": confounders,
    "few conditions": few_conditions,
    "unusual noise": unusual_noise,
    "mechanisms that no module fits": hard_mechanisms,
    "sensors of one unobserved quantity": proxies,
    "repeated measures": repeated_measures,
    "duplicated rows": duplicated_rows,
    "a batch column": batches,
}
