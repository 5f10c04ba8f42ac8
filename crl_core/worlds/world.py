"""A world: a structural causal model, and the decoder through which it is observed."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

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
from crl_core.equations.equation import Equation, is_hidden
from crl_core.equations.functions import MAX_COUNT
from crl_core.equations.mechanisms import Equations, Mechanisms
from crl_core.formatting import listed
from crl_core.polynomials import Polynomial
from crl_core.worlds import decoders
from crl_core.worlds.general_decoders import GeneralDecoder, MeanCounts
from crl_core.worlds.truth import COMPARED_ROWS, Truth

MAX_CATEGORIES = 10  # a variable with more whole values than this counts as a measurement
CHUNK_VALUES = 2**21  # monomials are made for a few rows at a time, to save memory
REFERENCE_ROWS = 2_000  # enough to measure a standard deviation to about 2%

# Each use of a seed has a random stream of its own, so that no use disturbs another.
DECODER_STREAM = 1
NOISE_STREAM = 2
SAMPLE_STREAM = 8


class Draw(NamedTuple):
    """Rows from one condition."""

    latents: Array
    observed: Array
    targets: tuple[str, ...]  # the variables whose equations were replaced


def are_categories(values: Array) -> bool:
    """Whether every column holds a few whole numbers, which fit in an integer type."""
    if (values % 1).any() or abs(values).max() >= 2**31:
        return False
    return all(len(np.unique(column)) <= MAX_CATEGORIES for column in values.T)


def _all_categories(draws: list[Draw]) -> bool:
    # The first rows usually settle it, which saves copying them all.
    if any((each.observed[:100] % 1).any() for each in draws):
        return False
    return are_categories(np.concatenate([each.observed for each in draws]))


class World:
    """A simulator: one equation per variable, and optionally a decoder that hides the variables.

    The equations form a structural causal model: each variable is a function of its causes and
    of random noise. `.sample` draws data from it, with or without interventions.

    Noise comes from `normal(mean, sd)`, `uniform(low, high)`, `bernoulli(p)`, `poisson(rate)` or
    `choice(a, b, …)`. Equations may also use `+ - * / ^`, comparisons, `where(test, a, b)`, and
    functions such as `exp`, `log`, `sin` and `tanh`. docs/worlds.md lists them all.

    Args:
        equations: Such as `"a = uniform(-1, 1); b = a^2 + normal(0, 0.3)"`, in any order. A name
            that starts with `_` is unobserved, and left out of both the data and the truth.
        degree: Observe a random polynomial of this degree, and not the variables themselves.
        observation_dim: How many columns that polynomial, or a named decoder, has.
        noise: Gaussian observation noise, as a share of each column's standard deviation.
        seed: Fixes the weights of that decoder.
        decoder: In place of `degree`, `"network"`, `"tanh"`, `"bumps"`, `"saturating"` or
            `"counts"`, or any function from `(rows, variables)` to `(rows, columns)`.
        order: The order of the visible variables, if it is not that of the equations.
        spread: The decoder sees each variable centred and scaled to this standard deviation, so
            that their units do not matter. For those five decoders the default is 1.

    Attributes:
        names: The names of the visible variables.

    Example:
        >>> import crl_core as crl
        >>> world = crl.World("rain = uniform(0, 1); crop = 2*rain + normal(0, 0.1)")
        >>> data, truth = world.sample(1_000, {"drought": "rain = 0"})
        >>> print(f"{data.baseline['crop'].mean():.1f}")
        1.0
        >>> print(f"{data.conditions['drought']['crop'].mean():z.1f}")
        0.0
    """

    def __init__(
        self,
        equations: Equations,
        *,
        degree: int | None = None,
        observation_dim: int = 50,
        noise: float = 0.0,
        seed: int = 0,
        decoder: decoders.Decoder | str | None = None,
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
        rng = random_stream(seed, DECODER_STREAM)
        if decoder is None and degree is not None:
            decoder = "polynomial"
        if isinstance(decoder, str):
            decoder = decoders.random_decoder(decoder, len(visible), degree, observation_dim, rng)
        elif degree is not None:
            raise ValueError("Give degree or decoder, not both")
        self.decoder: decoders.Decoder | None = decoder
        if spread is None and isinstance(decoder, GeneralDecoder):
            spread = 1
        self._spread = None if spread is None else real_number(spread, "spread", 1e-9, 1e9)

    @property
    def degree(self) -> int | None:
        """The degree of the decoder, or None if that is not a polynomial."""
        return self.decoder.degree if isinstance(self.decoder, Polynomial) else None

    @property
    def equations(self) -> str:
        """The equations as text, one on each line."""
        return "\n".join(equation.text for equation in self.lines)

    @property
    def lines(self) -> list[Equation]:
        """The parsed equations."""
        return list(self._mechanisms.equations.values())

    @cached_property
    def adjacency(self) -> Array:
        """True at `[i, j]` if j's equation uses i, directly or through unobserved variables."""
        causes = self._mechanisms.causes()
        return np.array([[i in causes[j] for j in self.names] for i in self.names])

    @cached_property
    def confounded(self) -> Array:
        """True at `[i, j]` if i and j share a confounder: an unobserved common cause."""
        causes = self._mechanisms.confounders()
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
        """Draw observational rows (the baseline), and as many under each intervention.

        Args:
            rows: The number of rows in the baseline, and in each condition.
            interventions: A list or a dict. Each is one or more equations that replace the
                world's, such as `"a = 0.5"` or `"b = b + 1; c = normal(0, 1)"`. Its condition is
                named by its text, or by its key in the dict.
            seed: Fixes the rows. Use another seed for held-out rows.

        Returns:
            The `Dataset` that a learner may see, and the `Truth` to score it against.
        """
        named = self._named(interventions)
        width = max(len(self._mechanisms.equations), self._columns)
        rows = whole_number(rows, "rows", 1, MAX_VALUES // (width * (len(named) + 1)))
        baseline, *conditions = (
            self.draw(rows, random_stream(seed, SAMPLE_STREAM, index), intervention)
            for index, intervention in enumerate([(), *named.values()])
        )
        if self.decoder is None and _all_categories([baseline, *conditions]):
            baseline, *conditions = (
                each._replace(observed=each.observed.astype(int))
                for each in (baseline, *conditions)
            )
        return self.bundle(baseline, dict(zip(named, conditions, strict=True)))

    def draw(
        self, rows: int, rng: Rng, intervention: Equations = (), apart: Rng | None = None
    ) -> Draw:
        """Draw one condition from `rng`. The intervention draws from `apart`, if given."""
        latents, targets = self._latents(rows, rng, intervention, apart)
        observed = self.observe(latents)
        if isinstance(self.decoder, MeanCounts):
            observed = rng.poisson(np.minimum(observed, MAX_COUNT))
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
        """The observations of any `(rows, variables)`, without noise. For counts, their means."""
        if self.decoder is None:
            return np.array(latents)
        if self._spread:
            _, mean, gain = standardise(self._reference_latents)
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
                "The observations are undefined or infinite. "
                f"The largest value that the decoder was given is {abs(latents).max():.3g}."
            )
        return observed

    def bundle(self, baseline: Draw, conditions: Mapping[str, Draw]) -> tuple[Dataset, Truth]:
        """Split draws into the data that a learner may see, and the truth that it may not."""
        seen = {name: draw.observed for name, draw in conditions.items()}
        if baseline.observed.ndim == 4:
            data: Dataset = ImageDataset(baseline.observed, seen, {})
        else:
            data = Dataset(baseline.observed, seen, names=None if self.decoder else self.names)
        replaced = [[name in draw.targets for name in self.names] for draw in conditions.values()]
        latents = {name: draw.latents for name, draw in conditions.items()}
        targets = np.array(replaced, bool).reshape(len(conditions), len(self.names))
        every = [(None, baseline), *conditions.items()]
        first_rows = {name: draw.observed[:COMPARED_ROWS].copy() for name, draw in every}
        return data, Truth(self, baseline.latents, latents, targets, first_rows)

    def __str__(self) -> str:
        if self.decoder or self.noise:
            return f"{self.equations}\n# {self._how_observed}"
        return self.equations

    def __repr__(self) -> str:
        return (
            f"<World: {len(self.names)} variables ({listed(self.names)}), "
            f"{self.adjacency.sum()} arrows, {self._how_observed}>"
        )

    @property
    def _how_observed(self) -> str:
        """How the variables are observed, in words."""
        if self.decoder is None:
            how = "directly"
        elif isinstance(self.decoder, MeanCounts):
            how = f"as {self._columns:,} Poisson counts"
        elif self.degree is None:
            how = "through a decoder"
        elif self.degree == 1:
            how = f"through a linear map to {self._columns:,} columns"
        else:
            how = f"through {self._columns:,} polynomials of degree {self.degree}"
        return f"observed {how}" + (f", with noise of {100 * self.noise:g}%" if self.noise else "")

    @cached_property
    def _columns(self) -> int:
        if self.decoder is None:
            return len(self.names)
        if isinstance(self.decoder, Polynomial):
            return int(self.decoder.weights.shape[1])
        return int(self.observe(self._latents(10, random_stream(0))[0])[0].size)

    @cached_property
    def _reference_latents(self) -> Array:
        return self._latents(REFERENCE_ROWS, random_stream(self.seed, NOISE_STREAM))[0]

    @cached_property
    def _noise_spread(self) -> Array:
        observed = self.observe(self._reference_latents)
        # Dividing by a power of two changes no digit, and keeps the squares finite at any scale.
        unit = np.ldexp(0.5, np.frexp(abs(observed).max(axis=0).astype(float))[1])
        return np.asarray(self.noise * ((observed / unit).std(axis=0) * unit))

    def _named(
        self, interventions: Iterable[Equations] | Mapping[str, Equations]
    ) -> dict[str, Equations]:
        """Name and check all the interventions, so that a mistake shows before any sampling."""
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
