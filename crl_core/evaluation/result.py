"""What every run returns."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from crl_core.configs.base import Config
from crl_core.data.arrays import Array
from crl_core.data.dataset import Dataset
from crl_core.evaluation.findings import Claims, Findings, Verdict
from crl_core.evaluation.scores import MIN_RANK_CORRELATION
from crl_core.evaluation.wording import correlation_name, rounded_against
from crl_core.formatting import counted, subscript
from crl_core.learners.checks import MIN_CORRELATION, Check, as_table
from crl_core.worlds.truth import Truth
lazy from crl_core.plots.plot import plot

Tables = dict[str, pd.DataFrame]
Source = Callable[[], tuple[Dataset, Truth | None]]


@dataclass(frozen=True)
class CodeClaims:
    """The `Claims` of a learner of latents: which codes it reports as identified."""

    checks: list[Check]
    identified: Array  # per code
    latents: list[str]  # the one that each code is matched with
    correlations: Array
    codes: list[str] | None = None  # if its page has other names for them
    labels: list[str] | None = None  # how a page shows `latents`, if not as they are spelt
    by_rank: bool = False  # whether `correlations` are those of the ranks

    @property
    def promised(self) -> float:
        return MIN_RANK_CORRELATION if self.by_rank else MIN_CORRELATION

    @property
    def wrong(self) -> int:
        return int((self.identified & (self.correlations < self.promised)).sum())

    def table(self) -> pd.DataFrame:
        columns = {
            "identified": self.identified,
            "latent": self.latents,
            "correlation": self.correlations,
        }
        return pd.DataFrame({"code": code_names(len(self.latents))} | columns)

    def shown(self) -> pd.DataFrame:
        rounded = rounded_against(self.correlations, self.promised, 3)
        columns = {
            "Code": self.codes or [subscript("ẑ", code) for code in range(len(self.latents))],
            "Identified": np.where(self.identified, "yes", "no"),
            "True latent": self.labels or self.latents,
            correlation_name(self.by_rank).capitalize(): [f"{each:.3f}" for each in rounded],
        }
        return pd.DataFrame(columns)

    @property
    def sentence(self) -> str:
        passed, codes = int(self.identified.sum()), counted(len(self.identified), "code")
        text = f"**{passed} of {codes}** passed the learner's checks, which use only the data."
        if self.wrong:
            verb = "is" if self.wrong == 1 else "are"
            return (
                f"{text} The true latents show that **{self.wrong} of those {verb} wrong**, and "
                "no check detected it."
            )
        if passed:
            text += f" The true latents confirm {'that code' if passed == 1 else 'those codes'}."
        if unverified := int((~self.identified & (self.correlations >= self.promised)).sum()):
            accurate = counted(unverified, "other code" if passed else "code")
            text += (
                f" {accurate} {'has' if unverified == 1 else 'have'} the "
                f"{correlation_name(self.by_rank)} of {self.promised} or more that the checks look "
                "for, but the learner could not verify that."
            )
        return text


def code_names(count: int) -> list[str]:
    return [f"code{index + 1}" for index in range(count)]


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Result(ABC):
    """What `run` returns: scores, tables, a verdict and the trained model.

    In a notebook it draws itself. `numbers()` gives the headline figures, `tables()` tidy
    DataFrames, and `verdict` a sentence or two on what they show.

    Attributes:
        config: The settings of the run, or None for a run on your own data.
        equations: The true world as text, if there is one.
        latex: The same equations, typeset.
        interventions: The equations of the interventions, unless they were random.
        model: What the learner returned.
        data: The Dataset that the learner saw.
        truth: What the learner did not see, or None if that is unknown.
        source: Gives `data` and `truth`. Simulated rows are drawn again, to keep a result small.

    Example:
        >>> import crl_core as crl
        >>> result = crl.run(crl.IdentifyConfig(latent_dim=2))
        >>> result.verdict.finding, result.numbers()["recovered"]
        ('recovered', 2)
        >>> list(result.tables()["matching"])
        ['latent', 'code', 'correlation']
    """

    config: Config | None
    source: Source
    equations: str = ""
    latex: list[str] = field(default_factory=list)
    interventions: list[str] = field(default_factory=list)
    model: Any = field(default=None)

    @abstractmethod
    def numbers(self) -> dict[str, float]:
        """The headline figures by name, the main one first."""

    @abstractmethod
    def _find(self) -> Findings:
        """Works out what the run showed."""

    def without_model(self) -> Self:
        """A smaller copy, with only what a page shows."""
        return replace(self, model=None)

    @cached_property
    def findings(self) -> Findings:
        """What the verdict, the theorems' assumptions and the table of checks are worded from."""
        return self._find()

    @property
    def verdict(self) -> Verdict:
        """What the run shows: its `.text`, a short `.finding`, and a `.tone`."""
        return self.findings.verdict

    @abstractmethod
    def _tables(self) -> Tables: ...

    def tables(self) -> Tables:
        """Tidy tables by name, with one row per observation: the numbers, then what is drawn."""
        tables = {"summary": summary(self.numbers())} | self._tables()
        if claims := self.claims:
            tables |= {"checks": as_table(claims.checks), "claims": claims.table()}
        return tables

    @property
    def claims(self) -> Claims | None:
        """The learner's own checks and conclusions, if it makes any."""
        return self.findings.claims

    @property
    def data(self) -> Dataset:
        """What the learner saw."""
        return self._drawn[0]

    @property
    def truth(self) -> Truth | None:
        """The true latents and graph, which the learner never saw."""
        return self._drawn[1]

    @cached_property
    def _drawn(self) -> tuple[Dataset, Truth | None]:
        return self.source()

    def __repr__(self) -> str:
        origin = "your data"
        if self.config is not None:
            chosen = ", ".join(f"{name}={value!r}" for name, value in self.config.chosen().items())
            origin = f"{type(self.config).__name__}({chosen})"
        figures = [f"{name}={value:.4g}" for name, value in self.numbers().items()]
        shown = ", ".join([*figures[:4], "…"] if len(figures) > 4 else figures)
        return f"<{type(self).__name__} of {origin}: {shown}>\n{self.verdict}"

    def _repr_mimebundle_(self, **options: Any) -> dict[str, Any]:
        """In a notebook, a result draws itself."""
        chart = plot(self, caption=str(self.verdict))
        return {**(chart._repr_mimebundle_(**options) or {}), "text/plain": repr(self)}


def summary(numbers: dict[str, float]) -> pd.DataFrame:
    return pd.DataFrame({"name": list(numbers), "value": np.array([*numbers.values()], float)})


def tidy(values: ArrayLike, value: str, **axes: Sequence[Any] | Array) -> pd.DataFrame:
    """An array as a long table, with a column for each of its axes.

    >>> tidy([[1, 2]], "count", row=["a"], column=["x", "y"]).to_dict("list")
    {'row': ['a', 'a'], 'column': ['x', 'y'], 'count': [1, 2]}
    """
    labels = pd.MultiIndex.from_product([list(axis) for axis in axes.values()], names=list(axes))
    return labels.to_frame(index=False).assign(**{value: np.ravel(values)})


def percentiles(runs: Array, value: str, **axis: Sequence[Any] | Array) -> pd.DataFrame:
    """The median of `(runs, len(axis))` values, with their 10th and 90th percentiles."""
    low, median, high = np.quantile(runs, [0.1, 0.5, 0.9], axis=0)
    return tidy(median, value, **axis).assign(percentile_10=low, percentile_90=high)


def stacked(parts: dict[str, pd.DataFrame], label: str) -> pd.DataFrame:
    """Tables one below the other, with their names in a first column."""
    return pd.concat(parts, names=[label]).reset_index(level=0).reset_index(drop=True)


def arrows(adjacency: Array, names: Sequence[str]) -> pd.DataFrame:
    pairs = [(names[cause], names[effect]) for cause, effect in np.argwhere(adjacency).tolist()]
    return pd.DataFrame(pairs, columns=["cause", "effect"], dtype=str)
