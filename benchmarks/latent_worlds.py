"""Random worlds like the data that users bring. Each meets the assumptions, or breaks one.

They are written with NumPy alone, so that they share no code with the learners. A test runs a
slice of them too.
"""

from dataclasses import dataclass, field
from itertools import combinations_with_replacement

import numpy as np

import crl_core as crl

NOISES = {
    "normal": lambda rng, rows: rng.standard_normal(rows),
    "uniform": lambda rng, rows: rng.uniform(-1.7, 1.7, rows),
    "laplace": lambda rng, rows: rng.laplace(0, 0.7, rows),
}
LINKS = {
    "linear": lambda z: z,
    "tanh": lambda z: 1.5 * np.tanh(1.5 * z),
    "wave": lambda z: 1.5 * np.cos(1.5 * z),
}
ACTIVATIONS = {
    "leaky ReLU": lambda h: np.maximum(h, 0.2 * h),
    "tanh": np.tanh,
    "softplus": lambda h: np.logaddexp(0, 2 * h),
    "cubic": lambda h: h + 0.1 * h**3,
}

# What a sensor may do to a signal of mean 0 and variance 1. `k` is between 0 and 1.
LIMITS = {
    "floor": lambda s, k: np.maximum(s, -2.5 * k),
    "floor and ceiling": lambda s, k: np.clip(s, -1 - 2 * k, 1 + 2 * k),
    "kink": lambda s, k: np.maximum(s + 2 * k, 0.3 * (s + 2 * k)),
}
CURVES = {
    "saturating": lambda s, k: (level := np.logaddexp(0, s + 2.5)) / (0.5 + 3 * k + level),
    "tanh": lambda s, k: np.tanh((0.3 + 1.7 * k) * s),
    "exp": lambda s, k: np.exp((0.2 + 0.6 * k) * s),
}


@dataclass
class Trial:
    """A random SCM, observed through a random polynomial.

    `changes` has a dict for each condition. It maps each target to a function that turns the value
    that the target would have had into its new value. `given_sizes` holds the `latent_dim` and
    `degree` that the learner is given, if any.
    """

    rng: np.random.Generator
    align: str
    dim: int
    degree: int
    columns: int = 0  # by default, from just enough to many
    noise: float = 0.0
    rows: int = 2_000
    each: int = 500  # rows in each condition
    link: str = "linear"
    shape: str = "normal"
    edges: float = 0.5
    changes: list = field(default_factory=list)
    given_sizes: dict = field(default_factory=dict)
    decoder = None  # a function of the latents, in place of the polynomial
    warp = staticmethod(lambda x: x)  # distorts all the observations
    corrupt = staticmethod(lambda x: x)  # damages only the rows that the learner is given

    def __post_init__(self):
        rng, dim = self.rng, self.dim
        self.terms = [
            list(term)
            for power in range(1, self.degree + 1)
            for term in combinations_with_replacement(range(dim), power)
        ]
        self.columns = self.columns or len(self.terms) + int(rng.choice([1, 5, 20, 50, 100]))
        self.weights = rng.standard_normal((len(self.terms), self.columns))
        self.units = 10.0 ** rng.uniform(-2, 2, self.columns)
        adjacency = np.triu(rng.random((dim, dim)) < min(self.edges, 2.5 / dim), 1)
        self.slopes = (
            adjacency * rng.uniform(0.3, 0.9, (dim, dim)) * rng.choice([-1, 1], (dim, dim))
        )
        self.spreads = np.where(adjacency.any(axis=0), rng.uniform(0.4, 0.9, dim), 1)
        self.noise_scale = self.noise * self._polynomial(self.latents(1_000)).std(axis=0)

    def latents(self, rows, change=None):
        z = np.zeros((rows, self.dim))
        for node in range(self.dim):
            own = self.spreads[node] * NOISES[self.shape](self.rng, rows)
            z[:, node] = LINKS[self.link](z) @ self.slopes[:, node] + own
            if change and node in change:
                z[:, node] = change[node](z[:, node])
        return z

    def _polynomial(self, z):
        return np.column_stack([z[:, term].prod(axis=1) for term in self.terms]) @ self.weights

    def observe(self, z):
        x = self.warp((self.decoder or self._polynomial)(z))
        x = x + self.noise_scale * self.rng.standard_normal((len(z), self.columns))
        return (x + 3) * self.units

    def do(self, spread=0.0):
        value = self.rng.uniform(-2, 2)
        return lambda z: value + spread * self.rng.standard_normal(len(z))

    def redraw(self):
        mean = self.rng.choice([-1, 1]) * self.rng.uniform(1, 2)
        spread = self.rng.uniform(0.4, 1.5)
        return lambda z: self.rng.normal(mean, spread, len(z))

    def data(self):
        sets = [self.observe(self.latents(self.each, change)) for change in self.changes]
        sets = [self.corrupt(sets[index]) for index in self.rng.permutation(len(sets))]
        return self.corrupt(self.observe(self.latents(self.rows))), sets

    def learn(self):
        return crl.learn_latents(*self.data(), align=self.align, method="fast", **self.given_sizes)

    def own_correlations(self, model):
        """On fresh rows: each identified code's correlation with its own latent, and the MCC."""
        z = self.latents(2_000)
        codes = model.encode(self.observe(z))
        claimed = np.flatnonzero(model.identified)
        own = np.zeros(len(claimed))
        if len(claimed):
            pairs = crl.match(codes[:, claimed], z).dropna()
            own[pairs["code"].to_numpy(int)] = pairs["correlation"]
        return own, crl.mcc(codes, z)


def sound(rng, align=None, **settings):
    """A world that meets the assumptions of its alignment."""
    align = align or rng.choice(["do", "do", "perfect", "support"])
    degree = int(rng.choice([1, 2, 2, 2, 3]))
    drawn = {
        "dim": int(rng.integers(2, 7 if degree < 3 else 5)),
        "degree": degree,
        "shape": rng.choice(list(NOISES)),
        "link": rng.choice(list(LINKS)) if align == "do" else "linear",
        "each": 2_000 if align == "perfect" else int(rng.choice([100, 300, 1_000])),
    }
    if align == "support":
        drawn |= {"shape": "uniform", "edges": 0.0, "rows": 5_000}
    trial = Trial(rng, align, **(drawn | settings))
    if align != "support":
        make = trial.do if align == "do" else trial.redraw
        trial.changes = [{node: make()} for node in range(trial.dim)]
    if rng.random() < 0.6:
        trial.given_sizes = {"latent_dim": trial.dim, "degree": trial.degree}
    return trial


def behind_a_network(rng, extra=0, copies=0, align=None, dim=None):
    """A decoder that is no polynomial, with `extra` more columns than latents.

    `copies` more are weighted sums of those columns, and so say nothing new.
    """
    dim = dim or int(rng.integers(2, 6))
    width, noise = dim + extra, rng.choice([0, 0, rng.uniform(0.002, 0.05)])
    trial = sound(rng, align, dim=dim, degree=1, columns=width + copies, noise=noise)
    turns = np.linalg.qr(rng.standard_normal((int(rng.integers(2, 4)), width, width)))[0]
    activation, gain = ACTIVATIONS[rng.choice(list(ACTIVATIONS))], rng.uniform(0.5, 1.2)
    sums = np.hstack([np.eye(width), rng.standard_normal((width, copies))])

    def network(z):
        hidden = np.pad(z, [(0, 0), (0, extra)])
        for turn in turns[:-1]:
            hidden = activation(gain * hidden @ turn)
        return hidden @ turns[-1] @ sums

    trial.decoder = network
    trial.noise_scale = noise * network(trial.latents(1_000)).std(axis=0)
    if trial.given_sizes and extra:
        trial.given_sizes["degree"] = int(rng.integers(1, 4))
    return trial


def behind_counts(rng, transform=lambda counts: counts, align=None):
    """Poisson counts whose log-rates are linear in the latents, as in gene expression."""
    dim, columns = int(rng.integers(2, 5)), int(rng.choice([30, 100, 200]))
    trial = sound(rng, align, dim=dim, degree=1, columns=columns)
    weights = rng.uniform(0.2, 0.5) * rng.standard_normal((dim, columns))
    offsets = rng.normal(rng.uniform(0.5, 3), 0.7, columns)
    trial.decoder = lambda z: transform(rng.poisson(np.exp(z @ weights + offsets)))
    if trial.given_sizes:
        trial.given_sizes["degree"] = int(rng.integers(1, 4))
    return trial


def behind_sensors(rng, responses, align=None, dim=None, columns=None, counted=False, copies=0):
    """Each column is a curved response, drawn from `responses`, to a weighted sum of the latents.

    `counted` columns are Poisson counts. `copies` more are weighted sums of the others.
    """
    dim = dim or int(rng.choice([2, 2, 3]))
    width = columns or dim + int(rng.choice([0, 1, 2, 6, 10]))
    noise = 0 if counted else rng.choice([0, 0, rng.uniform(0.002, 0.03)])
    sizes = {"dim": dim, "degree": 1, "columns": width + copies}
    edges = rng.choice([0, 0.5])
    trial = sound(rng, align, edges=0.0 if align == "support" else edges, **sizes)
    weights = rng.standard_normal((dim, width))
    weights = abs(weights) if rng.random() < 0.3 else weights
    weights /= (trial.latents(1_000) @ weights).std(axis=0)
    response, strength = responses[rng.choice(list(responses))], rng.random()
    sums = np.hstack([np.eye(width), rng.standard_normal((width, copies))])
    rate = 10 ** rng.uniform(2, 4)

    def sensors(z):
        x = response(z @ weights, strength)
        return (rng.poisson(rate * np.maximum(x + 1, 0)) / rate if counted else x) @ sums

    trial.decoder = sensors
    trial.noise_scale = noise * sensors(trial.latents(1_000)).std(axis=0)
    if width < dim + 4:
        trial.given_sizes = {"latent_dim": dim, "degree": 1}
    elif trial.given_sizes:
        trial.given_sizes["degree"] = int(rng.integers(1, 5))
    return trial


def saturated_and_mixed(rng):
    """As many saturated signals as latents, spread over many columns. They can fill a box."""
    dim = int(rng.integers(2, 4))
    responses = {
        "tanh": lambda s, k: np.tanh((1 + 3 * k) * s),
        "clipped": lambda s, k: np.clip((1 + 2 * k) * s, -1, 1),
    }
    return behind_sensors(rng, responses, "support", dim, dim, copies=int(rng.integers(4, 20)))


def with_soft_conditions(rng, **settings):
    """A do on each latent, and beside them conditions that shift or rescale one, or do nothing."""
    trial = sound(rng, "do", **settings)
    shift, scale = rng.uniform(-2, 2), rng.uniform(0.4, 2)
    for change in (lambda z: z + shift, lambda z: scale * z, trial.redraw()):
        trial.changes.append({int(rng.integers(trial.dim)): change})
    trial.changes.append({})
    return trial


def _sound_and_ordinary(rng):
    """What real data add without breaking the theory, so every latent should still be found."""
    kinds = ["plain", "noise", "repeats", "idle", "too high", "gaps", "overlaps", "soft"]
    kind = rng.choice(kinds)
    trial = sound(rng, "do" if kind in {"repeats", "overlaps"} else None)
    if kind == "noise":
        sizes = {"dim": trial.dim, "degree": trial.degree, "columns": len(trial.terms) * 3 + 20}
        trial = sound(rng, trial.align, noise=rng.uniform(0.005, 0.03), **sizes)
    elif kind == "repeats":
        trial.changes += [{node: trial.do()} for node in range(trial.dim)]
    elif kind == "idle":
        trial.changes.append({})
    elif kind == "soft":
        trial = with_soft_conditions(rng)
    elif kind == "too high":
        trial.given_sizes = {
            "latent_dim": trial.dim + int(rng.integers(3)),
            "degree": trial.degree + 1,
        }
        trial.given_sizes["latent_dim"] = min(trial.given_sizes["latent_dim"], trial.columns)
    elif kind == "gaps":
        filler = rng.choice([np.nan, -999_999])
        trial.corrupt = lambda x: np.where(rng.random(x.shape) < 0.02 / trial.columns, filler, x)
    elif kind == "overlaps" and trial.dim > 2:
        pairs = [(node, (node + 1) % trial.dim) for node in range(trial.dim)]
        trial.changes = [{node: trial.do() for node in pair} for pair in pairs]
    return str(kind), trial


def _broken(rng):
    """A world that breaks one assumption, so a code must be right or not be identified."""

    def changed(align, changes, **settings):
        trial = sound(rng, align, **settings)
        trial.changes = changes(trial)
        return trial

    def each(make):
        return lambda trial: [{node: make(trial)} for node in range(trial.dim)]

    def some(trial):
        return trial.changes[int(rng.integers(1, trial.dim)) :]

    def in_pairs(make):
        return lambda trial: [
            {node: make(trial) for node in rng.choice(trial.dim, 2, replace=False)}
            for _ in range(2)
        ]

    def now_and_then(trial):
        redraw = trial.redraw()
        return lambda z: np.where(rng.random(len(z)) < 0.5, redraw(z), z)

    def wrong_sizes(trial, dim, degree):
        trial.given_sizes = {"latent_dim": trial.dim + dim, "degree": trial.degree + degree}
        return trial

    def warped(trial):
        size = rng.uniform(2, 6)
        trial.warp = lambda x: size * np.tanh(x / size)
        return trial

    kinds = {
        "do leaves a spread": lambda: changed("do", each(lambda t: t.do(rng.uniform(0.1, 1)))),
        "do on a few": lambda: changed("do", some),
        "do on pairs": lambda: changed("do", in_pairs(Trial.do)),
        "do in some rows": lambda: changed("do", each(now_and_then)),
        "tiny conditions": lambda: changed("do", each(lambda t: t.do(rng.choice([0, 1]))), each=10),
        "heavy noise": lambda: sound(rng, noise=rng.uniform(0.1, 0.6)),
        "few columns": lambda: sound(rng, dim=4, degree=2, columns=int(rng.integers(5, 12))),
        "degree too low": lambda: wrong_sizes(
            sound(rng, dim=3, degree=int(rng.integers(2, 4))), 0, -1
        ),
        "too few latents": lambda: wrong_sizes(sound(rng), -1, 0),
        "no polynomial": lambda: warped(sound(rng)),
        "as many columns as latents": lambda: behind_a_network(rng),
        "a few more columns": lambda: behind_a_network(rng, extra=int(rng.integers(1, 4))),
        "columns that are sums": lambda: behind_a_network(rng, copies=int(rng.integers(1, 20))),
        "floors and ceilings": lambda: behind_sensors(rng, LIMITS),
        "curved sensors": lambda: behind_sensors(rng, CURVES, "do"),
        "counts in few columns": lambda: behind_sensors(rng, CURVES, "do", counted=True),
        "saturated, then mixed": lambda: saturated_and_mixed(rng),
        "raw counts": lambda: behind_counts(rng),
        "logged counts": lambda: behind_counts(rng, np.log1p),
        "perfect, curved": lambda: sound(rng, "perfect", link=rng.choice(["tanh", "wave"])),
        "perfect on a few": lambda: changed("perfect", some),
        "perfect on pairs": lambda: changed("perfect", in_pairs(Trial.redraw)),
        "perfect in some rows": lambda: changed("perfect", each(now_and_then)),
        "perfect, few rows": lambda: sound(rng, "perfect", each=int(rng.choice([20, 50, 100]))),
        "unbounded supports": lambda: sound(
            rng, "support", shape=rng.choice(["normal", "laplace"])
        ),
        "dependent supports": lambda: sound(rng, "support", link="wave", edges=0.7),
    }
    kind = rng.choice(list(kinds))
    return str(kind), kinds[kind]()


def judge(seed):
    """Learn one world, and return its row of results. Odd seeds break an assumption."""
    rng = np.random.default_rng(seed)
    kind, trial = (_broken if seed % 2 else _sound_and_ordinary)(rng)
    own, mcc = trial.own_correlations(trial.learn())
    return {
        "seed": seed,
        "broken": bool(seed % 2),
        "kind": kind,
        "align": str(trial.align),
        "latents": trial.dim,
        "claimed": len(own),
        "right": int((own >= 0.98).sum()),
        "mcc": mcc,
    }
