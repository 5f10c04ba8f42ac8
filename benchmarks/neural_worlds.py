"""Random worlds behind decoders that are no polynomials, some with a broken assumption.

They share no code with the library's own worlds.
"""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.special import expit
from scipy.stats import spearmanr

FAMILIES = ("network", "tanh", "bumps", "saturating", "counts")
FLAWS = {
    "do": (
        "one value",
        "two values",
        "close values",
        "shift",
        "inexact",
        "two targets",
        "off target",
        "unperturbed rows",
        "batch effect",
        "heavy noise",
        "few rows",
        "few columns",
    ),
    "perfect": ("shift", "curved", "missing", "skewed", "two targets", "few rows"),
}
# With Gaussian noise, these give exactly the data of a sound world with other latents.
UNTESTABLE = "imperfect"


def decoder(family, dim, columns, rng):
    def weights(inputs, outputs):
        return rng.normal(size=(inputs, outputs)) / np.sqrt(inputs)

    if family in {"network", "tanh"}:
        width = rng.choice([max(columns, 20), 64])
        first, second, last = weights(dim, width), weights(width, width), weights(width, columns)
        shifts = rng.normal(0, 0.3, (2, width))
        bend = np.tanh if family == "tanh" else lambda v: np.maximum(v, 0.2 * v)
        return lambda z: bend(bend(z @ first + shifts[0]) @ second + shifts[1]) @ last
    if family == "bumps":
        centres, width = rng.normal(0, 1.3, (2 * columns, dim)), rng.uniform(0.8, 1.4) * dim
        return lambda z: np.exp(-((z[:, None] - centres) ** 2).sum(axis=2) / (2 * width))
    if family == "saturating":
        slopes, shifts = weights(dim, columns), rng.normal(size=columns)
        return lambda z: expit(2 * z @ slopes + shifts)
    slopes, shifts = weights(dim, 3 * columns), rng.normal(3, 0.7, 3 * columns)
    return lambda z: rng.poisson(np.exp(0.6 * z @ slopes + shifts)).astype(float)


@dataclass
class Trial:
    """A random SCM behind a random decoder. `align` is "do" or "perfect"."""

    rng: np.random.Generator
    family: str
    dim: int
    align: str
    flaw: str = ""

    def __post_init__(self):
        rng, dim = self.rng, self.dim
        signed = rng.uniform(0.25, 1, (dim, dim)) * rng.choice([-1, 1], (dim, dim))
        self.weights = np.triu(rng.random((dim, dim)) < 0.5, 1) * signed
        self.spreads = rng.uniform(0.7, 1.3, dim)
        self.style = rng.choice(["gaussian", "uniform", "curved"])
        if self.align == "perfect":
            self.style = self.flaw if self.flaw in {"curved", "skewed"} else "gaussian"
        self.reference = self.latents(4_000)
        columns = dim - 1 if self.flaw == "few columns" else rng.choice([20, 40, 60])
        self.decode = decoder(self.family, dim, columns, rng)
        self.scale, self.noise = 1.0, 0.0
        self.scale = self.observe(self.reference).std(axis=0)
        if self.flaw == "heavy noise":
            self.noise = rng.uniform(0.3, 1)
        elif self.family != "counts":
            self.noise = rng.choice([0, 0.02, 0.05])

    def latents(self, rows, changes=()):
        """`changes` maps a latent to a function from its usual values to its new ones."""
        z, rng = np.zeros((rows, self.dim)), self.rng
        for index in range(self.dim):
            noise = {
                "uniform": rng.uniform(-1.7, 1.7, rows),
                "skewed": rng.exponential(size=rows) - 1,
            }.get(self.style, rng.normal(size=rows))
            causes = 1.5 * np.sin(z) if self.style == "curved" else z
            z[:, index] = causes @ self.weights[:, index] + self.spreads[index] * noise
            if index in changes:
                z[:, index] = changes[index](z[:, index])
        return z

    def observe(self, z):
        x = self.decode((z - self.reference.mean(axis=0)) / self.reference.std(axis=0))
        return x + self.noise * self.scale * self.rng.normal(size=x.shape)

    def data(self):
        conditions = self._held() if self.align == "do" else self._randomised()
        return self.observe(self.latents(300 if self.flaw == "few rows" else 2_000)), conditions

    def _held(self):
        rng, flaw, conditions = self.rng, self.flaw, []
        rows = rng.integers(10, 40) if flaw == "few rows" else 400
        for target in range(self.dim):
            places = {
                "one value": rng.uniform(0.1, 0.9, 1),
                "two values": rng.uniform(0.1, 0.9, 2),
                "close values": rng.uniform(0.1, 0.6) + np.linspace(0, 0.3, 5),
            }.get(flaw, np.linspace(0.07, 0.93, 5) + rng.uniform(-0.05, 0.05, 5))
            for value in np.quantile(self.reference[:, target], places):
                changes = {target: self._hold(value, self.reference[:, target].std())}
                other = (target + 1) % self.dim
                if flaw == "two targets" and target < 2:
                    changes = {0: self._hold(value, 0), 1: self._hold(value, 0)}
                elif flaw == "off target":
                    changes[other] = lambda usual, value=value: usual + value / 2
                x = self.observe(self.latents(rows, changes))
                if flaw == "batch effect":
                    x += 0.2 * self.scale * rng.normal(size=x.shape[1])
                conditions.append(x)
        return conditions

    def _hold(self, value, spread):
        def new(usual):
            if self.flaw == "shift":
                return usual + value
            if self.flaw == "unperturbed rows":
                return np.where(self.rng.random(len(usual)) < 0.15, usual, value)
            slip = 0.25 * spread if self.flaw == "inexact" else 0
            return value + slip * self.rng.normal(size=len(usual))

        return new

    def _randomised(self):
        rows = self.rng.integers(30, 150) if self.flaw == "few rows" else 2_000
        conditions = []
        for target in range(self.dim - (self.flaw == "missing")):
            targets = {target, 0} if self.flaw == "two targets" else {target}
            changes = {each: self._redraw(self.reference[:, each].std()) for each in targets}
            conditions.append(self.observe(self.latents(rows, changes)))
        return conditions

    def _redraw(self, spread):
        rng = self.rng
        mean = rng.choice([-1, 1]) * rng.uniform(1, 2) * spread
        noise = rng.uniform(0.3, 0.7) * spread
        kept = {"shift": 1, "imperfect": 0.5}.get(self.flaw, 0)
        return lambda usual: mean + kept * usual + rng.normal(0, noise, len(usual))

    def judge(self, model):
        """On new rows: the rank MCC, and each code's rank correlation with a latent of its own."""
        z = self.latents(1_500)
        codes = model.encode(self.observe(z))
        correlation = abs(spearmanr(codes, z).statistic[: codes.shape[1], codes.shape[1] :])
        own, pairs = np.zeros(codes.shape[1]), linear_sum_assignment(-correlation)
        own[pairs[0]] = correlation[pairs]
        return 100 * own.sum() / self.dim, own
