"""Random causal worlds for the graph learner. They share no code with the library's worlds."""

from dataclasses import dataclass

import numpy as np

CURVES = [
    lambda x: 1.5 * np.tanh(1.5 * x),
    lambda x: 0.5 * x**2,
    lambda x: 1.5 * np.sin(1.2 * x),
    lambda x: abs(x),
    lambda x: x,
]
NOISES = {
    "normal": lambda rng, rows: rng.standard_normal(rows),
    "uniform": lambda rng, rows: rng.uniform(-1.73, 1.73, rows),
    "skewed": lambda rng, rows: rng.exponential(size=rows) - 1,
    "heavy": lambda rng, rows: rng.standard_t(3, rows) / 1.5,
}
SOUND = ("linear", "curved", "tables", "mixed")
MISFITS = ("products", "uneven noise", "heavy", "skewed", "uniform", "steps")


@dataclass
class Sample:
    train: np.ndarray
    episodes: list
    adjacency: np.ndarray
    targets: np.ndarray | None = None  # (conditions, variables)
    confounded: np.ndarray | None = None


def sample(
    seed,
    nodes,
    kind="linear",
    *,
    edges=1.5,
    rows=2_000,
    length=200,
    conditions=None,
    hidden=0,
    changed=1,
    categories=4,
):
    """Draw a random graph, its mechanisms and its data. The columns come in a random order.

    Args:
        kind: one of `SOUND`, which the learner's modules fit; one of `MISFITS`, which they do not;
            or `"networks"`, for categories that a small neural network generates.
        edges: the mean number of edges per variable.
        rows: of the baseline.
        length: the rows of each condition.
        conditions: how many there are. By default, there is one for each variable.
        hidden: the number of confounders, each of two variables.
        changed: how many variables each condition intervenes on.
        categories: the most that a categorical variable has.
    """
    rng = np.random.default_rng(seed)
    total = hidden + nodes
    graph = np.zeros((total, total), bool)
    graph[hidden:, hidden:] = np.triu(rng.random((nodes, nodes)) < 2 * edges / (nodes - 1), 1)
    for cause in range(hidden):
        graph[cause, hidden + rng.choice(nodes, 2, replace=False)] = True
    share = {"tables": 1, "networks": 1, "mixed": 0.4}.get(kind, 0)
    levels = rng.integers(2, categories + 1, total) * (rng.random(total) < share)
    if kind == "networks":
        levels[:] = categories

    # Each mechanism standardises its parents by their values in this pilot sample.
    mechanisms, pilot = [], np.zeros((2_000, total))
    for node in range(total):
        parents = np.flatnonzero(graph[:, node])
        make = _category if levels[node] else _measurement
        mechanisms.append(make(rng, kind, levels[node], levels[parents], pilot[:, parents]))
        pilot[:, node] = mechanisms[-1](pilot[:, parents])

    def draw(count, targets=()):
        x = np.zeros((count, total))
        for node, mechanism in enumerate(mechanisms):
            x[:, node] = mechanism(x[:, graph[:, node]])
            if node - hidden in targets:
                x[:, node] = _intervened(rng, kind, x[:, node], levels[node], pilot[:, node])
        return x[:, hidden + order]

    order, count = rng.permutation(nodes), nodes if conditions is None else conditions
    firsts = np.resize(rng.permutation(nodes), count)
    hit = [{first, *rng.choice(nodes, max(changed - 1, 0), replace=False)} for first in firsts]
    hit = hit if changed else [set()] * count
    shared = graph[:hidden, hidden + order]
    return Sample(
        draw(rows),
        [draw(length, targets) for targets in hit],
        graph[np.ix_(hidden + order, hidden + order)],
        np.array([[node in targets for node in order] for targets in hit]),
        (shared.T @ shared) & ~np.eye(nodes, dtype=bool),
    )


def _measurement(rng, kind, _, levels, pilot):
    mean, spread = pilot.mean(axis=0), pilot.std(axis=0) + 1e-9
    weights = rng.uniform(0.5, 1.2, len(levels)) * rng.choice([-1, 1], len(levels))
    curved = kind in ("curved", "mixed")
    links = [CURVES[rng.integers(len(CURVES)) if curved else -1] for _ in levels]
    effects = [rng.permutation(np.linspace(-1.3, 1.3, count)) for count in levels]
    size, noise, unit = rng.uniform(0.5, 1), NOISES.get(kind, NOISES["normal"]), rng.lognormal()

    def mechanism(x):
        z = (x - mean) / spread
        if kind == "steps":
            z = 1.2 * np.sign(z) + 0.2 * z
        parts = [
            weights[k] * (effects[k][x[:, k].astype(int)] if count else links[k](z[:, k]))
            for k, count in enumerate(levels)
        ]
        y, error = sum(parts, np.zeros(len(x))), size * noise(rng, len(x))
        if kind == "products" and len(parts) > 1:
            y = y + 0.7 * np.tanh(z[:, 0]) * z[:, 1]
        if kind == "uneven noise" and parts:
            error *= 1 + 0.8 * np.tanh(z[:, 0])
        return unit * (y + error)

    return mechanism


def _category(rng, kind, count, levels, pilot):
    mean, spread = pilot.mean(axis=0), pilot.std(axis=0) + 1e-9
    table = np.log(rng.dirichlet(np.full(count, 0.7 if len(levels) else 3), 4_096) + 1e-9)
    width = 48 if kind == "networks" else count
    effects = [rng.standard_normal((max(each, 1), width)) for each in levels]
    readout = rng.standard_normal((width, count)) * 2.2 / np.sqrt(width * max(len(levels), 1))

    def mechanism(x):
        if kind == "tables" or not len(levels):
            cell = x.astype(int) @ np.cumprod([1, *levels])[:-1].astype(int)
            logits = table[cell % len(table)]
        else:
            z = (x - mean) / spread
            parts = [
                effect[x[:, k].astype(int)] if levels[k] else z[:, k, None] * effect
                for k, effect in enumerate(effects)
            ]
            if kind == "networks":
                logits = np.maximum(sum(parts), 0.1 * sum(parts)) @ readout
            else:
                logits = sum(
                    1.2 * _equal_strength(part, effect)
                    for part, effect in zip(parts, effects, strict=True)
                )
        return (logits + rng.gumbel(size=logits.shape)).argmax(axis=1)

    return mechanism


def _equal_strength(part, effect):
    """Scaled so that every parent matters about as much."""
    centred = effect - effect.mean(axis=1, keepdims=True)
    return part / (centred - (len(effect) > 1) * centred.mean(axis=0)).std()


def _intervened(rng, kind, values, levels, usual):
    if levels and kind == "networks":
        return rng.integers(levels, size=len(values))
    if levels:  # mostly its rarest category
        rarest = np.bincount(usual.astype(int), minlength=levels).argmin()
        return np.where(
            rng.random(len(values)) < 0.7, rarest, rng.integers(levels, size=len(values))
        )
    shift = usual.std() * rng.uniform(1, 2) * rng.choice([-1, 1])
    if rng.random() < 0.5:
        return values + shift
    return (
        usual.mean() + shift + usual.std() * rng.uniform(0.3, 1) * rng.standard_normal(len(values))
    )
