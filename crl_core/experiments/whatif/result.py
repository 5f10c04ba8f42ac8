"""Three answers to one question: from a regression, from a causal model, and from the world."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from crl_core.data.arrays import Array
from crl_core.evaluation.findings import Findings
from crl_core.evaluation.graph_recovery import Statuses
from crl_core.evaluation.result import Tables, arrows
from crl_core.experiments.whatif.base import WhatIfResult
lazy from crl_core.experiments.whatif.findings import findings


class Reality(NamedTuple):
    """All that a result holds of the true world."""

    means: Array  # (variables, values)
    graph: Array
    confounded: Array


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class AnswersResult(WhatIfResult):
    rows: Array  # a few of the observational ones
    spreads: Array  # each variable's standard deviation
    regressions: Array  # (without and with the other inputs, variables, values)
    predictions: Array  # (the mean and the two ends of its interval, variables, values)
    learned_graph: Array
    statuses: Statuses
    suggested: pd.DataFrame  # from `next_experiments`
    reality: Reality | None  # None while the truth is withheld

    @property
    def effect(self) -> int:
        return self.config.effect - 1

    @property
    def curves(self) -> dict[str, Array]:
        """The watched variable's mean at each of `values`, by each answer."""
        doing, low, high = self.predictions[:, self.effect]
        seeing = self.regressions[int(self.config.adjust), self.effect]
        curves = {"seeing": seeing, "doing": doing, "low": low, "high": high}
        if self.reality:
            curves["real"] = self.reality.means[self.effect]
        return curves

    def gap(self, first: str, second: str) -> float:
        """The largest distance between two curves, in standard deviations."""
        curves = self.curves
        return float(abs(curves[first] - curves[second]).max() / self.spreads[self.effect])

    def numbers(self) -> dict[str, float]:
        curves = self.curves
        answers = [name for name in ("doing", "seeing", "real") if name in curves]
        errors = {f"{name}_error": self.gap(name, "real") for name in answers[:2] if self.reality}
        reach = np.ptp(self.values)
        return {
            **errors,
            "interval_width": self.gap("low", "high"),
            **{
                f"{name}_slope": float((curves[name][-1] - curves[name][0]) / reach)
                for name in answers
            },
            "set_to": float(self.values[self.stop]),
            **{name: float(curve[self.stop]) for name, curve in curves.items()},
            "confirmed": int(self.statuses.confirmed.sum()),
        }

    def _tables(self) -> Tables:
        learned = arrows(self.learned_graph, self.names)
        return {
            "answers": pd.DataFrame({"set_to": self.values, **self.curves}),
            "arrows": learned.assign(confirmed=self.statuses.confirmed[self.learned_graph]),
            "next_experiments": self.suggested,
        }

    def _find(self) -> Findings:
        return findings(self)
