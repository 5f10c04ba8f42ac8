"""A graph scored against the true one. The same code scores every learner."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from crl_core.data.arrays import Array
from crl_core.experiments.result import Result, Tables, Verdict, tidy
from crl_core.scoring import shd


def compared(learned: Array, true: Array, names: list[str]) -> pd.DataFrame:
    """A row for each arrow that is learned, true or both."""
    table = tidy(learned, "learned", cause=names, effect=names).assign(true=true.ravel())
    return table[table["learned"] | table["true"]].reset_index(drop=True)


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Discovery(Result):
    names: list[str]
    true_graph: Array
    learned_graph: Array

    def numbers(self) -> dict[str, float]:
        learned, distance = self.learned_graph, shd(self.learned_graph, self.true_graph)
        two_way = int((learned & learned.T).sum()) // 2
        return {"shd": distance, "exact": int(distance == 0), "two_way_edges": two_way}

    @property
    def verdict(self) -> Verdict:
        learned, true = self.learned_graph, self.true_graph
        if not (distance := shd(learned, true)):
            return Verdict("good", "exact", "**The learned graph is exact: SHD 0.**")
        joined = learned | learned.T
        mistakes = {
            "missed": true & ~joined,
            "reversed": true & learned.T & ~learned,
            "drawn both ways": true & learned.T & learned,
            "added": np.triu(joined & ~true & ~true.T),
        }
        counts = ", ".join(f"{each.sum()} {kind}" for kind, each in mistakes.items() if each.any())
        return Verdict(
            "bad", "wrong", f"**The learned graph is wrong: SHD {distance}.** Edges: {counts}."
        )

    def _tables(self) -> Tables:
        return {"arrows": compared(self.learned_graph, self.true_graph, self.names)}
