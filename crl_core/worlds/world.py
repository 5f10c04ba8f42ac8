"""A world makes data, and knows the truth behind them."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from crl_core.data.arrays import (
    MAX_VALUES,
    Array,
    Rng,
    random_stream,
    real_number,
    standardise,
    whole_number,
)
from crl_core.data.conditions import MAX_CONDITIONS
from crl_core.data.dataset import Dataset, ImageDataset
from crl_core.formatting import listed
from crl_core.polynomials import Polynomial, monomial_count
from crl_core.worlds import decoders
from crl_core.worlds.equations.equation import Equation, is_hidden
from crl_core.worlds.equations.mechanisms import Equations, Mechanisms

MAX_MONOMIALS = 10_000
MAX_COLUMNS = 2_048
MAX_CATEGORIES = 10
CHUNK_VALUES = 2**21  # monomials are made for a few rows at a time
COMPARED_ROWS = 20  # enough to tell one sample from another
ROUNDING = 1e-3  # the relative error of a number that was saved with four digits
SAME_CELLS = 0.8  # the share that must agree; a user may have blanked or spoilt the others
DECODER_STREAM, NOISE_STREAM, SAMPLE_STREAM = 1, 2, 8


class Draw(NamedTuple):
    """Rows from one condition."""

    latents: Array
    observed: Array
    targets: tuple[str, ...]  # the variables whose equations were replaced


@dataclass(frozen=True, repr=False, eq=False)
class Truth:
    """What a learner never sees. Variables are in the order of `names`."""

    world: World
    latents: Array  # behind the baseline's rows
    conditions: dict[str, Array]  # the latents behind each condition's rows
    targets: Array  # (conditions, variables): which equations each condition replaced
    # The first observations of the baseline (under None) and of each condition. They are kept,
    # because a decoder with noise of its own would not give the same ones again.
    first_rows: dict[str | None, Array]

    def belongs_to(self, observed: pd.DataFrame, condition: str | None = None) -> bool:
        """Whether these rows start like the sampled ones, but for rounding and a few gaps."""
        if condition not in self.first_rows:
            return False
        rows = np.asarray(observed[:COMPARED_ROWS], dtype=float)
        sampled = self.first_rows[condition][: len(rows)]
        if not 0 < len(rows) == len(sampled):
            return False
        sampled = sampled.reshape(len(rows), -1)
        same = np.isclose(rows, sampled, rtol=ROUNDING, atol=0)
        telling = (rows != 0) | (sampled != 0)  # any two tables of rare counts share their zeros
        return bool(same[telling].sum() >= SAME_CELLS * telling.sum())

    @property
    def names(self) -> list[str]:
        return self.world.names

    @property
    def adjacency(self) -> Array:
        """`[i, j]` means i → j."""
        return self.world.adjacency

    def __repr__(self) -> str:
        return (
            f"<Truth: {len(self.latents):,} rows of {listed(self.names)}, "
            f"{self.adjacency.sum()} arrows, {len(self.conditions):,} conditions>"
        )


def _are_categories(draws: list[Draw]) -> bool:
    """Whether every column holds a few whole numbers."""
    if any((each.observed[:100] % 1).any() for each in draws):
        return False
    rows = np.concatenate([each.observed for each in draws])
    few = all(len(np.unique(column)) <= MAX_CATEGORIES for column in rows.T)
    return bool(few and not (rows % 1).any() and abs(rows).max() < 2**31)


class World:
    """One equation per variable, and optionally a decoder that hides the variables.

    Args:
        equations: such as `"a = uniform(-1, 1); b = a^2 + normal(0, 0.3)"`, in any order. A name
            that starts with `_` is hidden, and left out of both the data and the truth.
        degree: observe a random polynomial of this degree, and not the variables themselves.
        observation_dim: how many columns that polynomial has.
        noise: observation noise, as a share of each column's spread.
        seed: fixes the polynomial.
        decoder: in place of `degree`, any function from `(rows, variables)` to `(rows, columns)`.
        order: the visible variables, if not in the order of the equations.
        spread: the decoder sees each variable centred and scaled to this standard deviation, so
            that their units do not matter.
    """

    def __init__(
        self,
        equations: Equations,
        *,
        degree: int | None = None,
        observation_dim: int = 50,
        noise: float = 0.0,
        seed: int = 0,
        decoder: decoders.Decoder | None = None,
        order: Sequence[str] | None = None,
        spread: float | None = None,
    ) -> None:
        self._mechanisms = Mechanisms(equations)
        visible = [name for name in self._mechanisms.equations if not is_hidden(name)]
        if not visible:
            raise ValueError("A world needs a visible variable, such as a = normal(0, 1)")
        self.names = visible if order is None else list(order)
        if sorted(self.names) != sorted(visible):
            raise ValueError(f"order must list each of {listed(visible)} once")
        self.noise, self.seed = real_number(noise, "noise", 0, 1_000), seed
        self.decoder = decoder
        self._spread = None if spread is None else real_number(spread, "spread", 1e-9, 1e9)
        rng = random_stream(seed, DECODER_STREAM)
        if degree is not None:
            if decoder is not None:
                raise ValueError("Give degree or decoder, not both")
            terms = monomial_count(len(visible), whole_number(degree, "degree", 1, 8))
            if terms > MAX_MONOMIALS:
                raise ValueError(
                    f"{len(visible)} variables at degree {degree} give {terms:,} monomials; the "
                    f"limit is {MAX_MONOMIALS:,}"
                )
            columns = whole_number(observation_dim, "observation_dim", 1, MAX_COLUMNS)
            self.decoder = decoders.polynomial(len(visible), degree, columns, rng)

    @property
    def degree(self) -> int | None:
        """Of its decoder, if that is a polynomial."""
        return self.decoder.degree if isinstance(self.decoder, Polynomial) else None

    @property
    def equations(self) -> str:
        return "\n".join(equation.text for equation in self.lines)

    @property
    def lines(self) -> list[Equation]:
        return list(self._mechanisms.equations.values())

    @cached_property
    def adjacency(self) -> Array:
        """`[i, j]` means i → j: j's equation uses i, directly or through hidden variables."""
        causes = self._mechanisms.causes()
        return np.array([[i in causes[j] for j in self.names] for i in self.names])

    @cached_property
    def confounded(self) -> Array:
        """`[i, j]` means that i and j share a hidden cause."""
        causes = self._mechanisms.hidden_causes()
        return np.array(
            [[i != j and bool(causes[i] & causes[j]) for j in self.names] for i in self.names]
        )

    def sample(
        self,
        rows: int,
        interventions: Iterable[Equations] | Mapping[str, Equations] = (),
        *,
        seed: int = 0,
    ) -> tuple[Dataset, Truth]:
        """`rows` in the baseline, and as many under each intervention.

        An intervention is one or more equations that replace the world's, such as `"a = 0.5"` or
        `"b = b + 1; c = normal(0, 1)"`. Its condition is named by its text, or by a dict's key.
        """
        named = self._named(interventions)
        width = max(len(self._mechanisms.equations), self._width)
        rows = whole_number(rows, "rows", 1, MAX_VALUES // (width * (len(named) + 1)))
        baseline, *conditions = (
            self.draw(rows, random_stream(seed, SAMPLE_STREAM, index), intervention)
            for index, intervention in enumerate([(), *named.values()])
        )
        if self.decoder is None and _are_categories([baseline, *conditions]):
            baseline, *conditions = (
                each._replace(observed=each.observed.astype(int))
                for each in (baseline, *conditions)
            )
        return self.bundle(baseline, dict(zip(named, conditions, strict=True)))

    def draw(
        self, rows: int, rng: Rng, intervention: Equations = (), apart: Rng | None = None
    ) -> Draw:
        """One condition, from the caller's generator. The intervention may have one `apart`."""
        latents, targets = self._latents(rows, rng, intervention, apart)
        observed = self.observe(latents)
        if self.noise:
            noise = rng.standard_normal(observed.shape)
            noise *= self._noise_spread
            observed = np.add(noise, observed, out=noise)
        return Draw(latents, observed, targets)

    def _latents(
        self, rows: int, rng: Rng, intervention: Equations = (), apart: Rng | None = None
    ) -> tuple[Array, tuple[str, ...]]:
        changes = self._mechanisms.replacements(intervention)
        values = self._mechanisms.compute(rows, rng, changes, apart)
        return np.array([values[name] for name in self.names]).T, tuple(changes)

    def observe(self, latents: Array) -> Array:
        """The observations of any `(rows, variables)`, without their noise."""
        if self.decoder is None:
            return np.array(latents)
        if self._spread:
            _, mean, gain = standardise(self._usual_latents)
            latents = (latents - mean) * gain * self._spread
        with np.errstate(all="ignore"):
            if isinstance(self.decoder, Polynomial):
                observed = self.decoder.in_chunks(latents, CHUNK_VALUES)
            else:
                observed = np.asarray(self.decoder(latents))
        if observed.ndim not in {2, 4} or len(observed) != len(latents):
            raise ValueError(f"decoder must return ({len(latents)}, columns), not {observed.shape}")
        if observed.dtype.kind == "f" and not np.isfinite(observed).all():
            raise ValueError(
                f"The decoder gives NaN or infinity; its inputs reach {abs(latents).max():.3g}"
            )
        return observed

    def bundle(self, baseline: Draw, conditions: Mapping[str, Draw]) -> tuple[Dataset, Truth]:
        """Part draws into what a learner may see, and what it may not."""
        seen = {name: draw.observed for name, draw in conditions.items()}
        if baseline.observed.ndim == 4:
            data: Dataset = ImageDataset(baseline.observed, seen, {})
        else:
            data = Dataset(baseline.observed, seen, names=None if self.decoder else self.names)
        hit = [[name in draw.targets for name in self.names] for draw in conditions.values()]
        latents = {name: draw.latents for name, draw in conditions.items()}
        targets = np.array(hit, bool).reshape(len(conditions), len(self.names))
        every = [(None, baseline), *conditions.items()]
        first_rows = {name: draw.observed[:COMPARED_ROWS].copy() for name, draw in every}
        return data, Truth(self, baseline.latents, latents, targets, first_rows)

    def __str__(self) -> str:
        return (
            f"{self.equations}\n# {self.seen_as}" if self.decoder or self.noise else self.equations
        )

    def __repr__(self) -> str:
        return (
            f"<World: {len(self.names)} variables ({listed(self.names)}), "
            f"{self.adjacency.sum()} arrows, {self.seen_as}>"
        )

    @property
    def seen_as(self) -> str:
        how = "directly" if self.decoder is None else "through a decoder"
        if isinstance(self.decoder, Polynomial):
            how = f"through {self._width:,} polynomials of degree {self.degree}"
            how = f"through a linear map to {self._width:,} columns" if self.degree == 1 else how
        return f"observed {how}" + (f", with noise of {100 * self.noise:g}%" if self.noise else "")

    @cached_property
    def _width(self) -> int:
        if self.decoder is None:
            return len(self.names)
        if isinstance(self.decoder, Polynomial):
            return int(self.decoder.weights.shape[1])
        return int(self.observe(self._latents(10, random_stream(0))[0])[0].size)

    @cached_property
    def _usual_latents(self) -> Array:
        return self._latents(2_000, random_stream(self.seed, NOISE_STREAM))[0]

    @cached_property
    def _noise_spread(self) -> Array:
        usual = self.observe(self._usual_latents)
        # Dividing by a power of two changes no digit, and keeps the squares finite at any scale.
        unit = np.ldexp(0.5, np.frexp(abs(usual).max(axis=0).astype(float))[1])
        return np.asarray(self.noise * ((usual / unit).std(axis=0) * unit))

    def _named(
        self, interventions: Iterable[Equations] | Mapping[str, Equations]
    ) -> dict[str, Equations]:
        """Reads them all first, so that a mistake in the last does not cost a whole sample."""
        given: list[Any] = (
            [interventions] if isinstance(interventions, str) else list(interventions)
        )
        if len(given) > MAX_CONDITIONS:
            raise ValueError(f"{len(given):,} interventions; the limit is {MAX_CONDITIONS:,}")
        named: dict[str, Equations] = {}
        for entry in given:
            intervention = interventions[entry] if isinstance(interventions, Mapping) else entry
            changes = self._mechanisms.replacements(intervention).values()
            text = "; ".join(change.text for change in changes) or "no change"
            name = str(entry) if isinstance(interventions, Mapping) else text
            named[f"{name} (#{len(named) + 1})" if name in named else name] = intervention
        return named
