"""A graph scored against the true one. The same code scores every learner."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from crl_core.data.arrays import Array
from crl_core.evaluation.result import Claims, Result, Tables, Verdict, tidy
from crl_core.evaluation.scores import shd
from crl_core.formatting import counted
from crl_core.learners.checks import Check
from crl_core.learners.graphs.model import GraphModel

WHAT_CONFIRMED_ASSUMES = (
    "“Confirmed” assumes that the intervention acted on the cause itself, and not on something "
    "unmeasured that drives both variables."
)


class Statuses(NamedTuple):
    """Which edges the interventions confirmed, and which pairs probably share a confounder."""

    confirmed: Array
    hidden: Array


def statuses_of(model: object) -> Statuses | None:
    """None for a learner that does not test its arrows."""
    if isinstance(model, GraphModel) and model.tested:
        return Statuses(model.confirmed, model.structure.hidden)
    return None


def edge_comparison(learned: Array, true: Array, names: list[str]) -> pd.DataFrame:
    """A row for each arrow that is learned, true or both."""
    table = tidy(learned, "learned", cause=names, effect=names).assign(true=true.ravel())
    return table[table["learned"] | table["true"]].reset_index(drop=True)


@dataclass(frozen=True)
class ArrowClaims:
    """The `Claims` of a graph learner: which edges it reports as confirmed."""

    model: GraphModel
    true_graph: Array
    confounded: Array

    @property
    def checks(self) -> list[Check]:
        return self.model.check_list

    def table(self) -> pd.DataFrame:
        found = self.model.structure
        true = np.where(found.hidden, self.confounded, self.true_graph)
        return self.model.edges().assign(true=true[found.adjacency | found.hidden])

    def shown(self) -> pd.DataFrame:
        table = self.table()
        link = np.where(
            self.model.adjacency[self.model.adjacency | self.model.structure.hidden], " → ", " and "
        )
        decided = (" (" + table["condition"] + ")").fillna("")
        columns = {
            "Pair": table["cause"] + link + table["effect"],
            "Status": table["status"] + decided,
        }
        return pd.DataFrame(columns).assign(Truth=np.where(table["true"], "right", "✗ wrong"))

    @property
    def sentence(self) -> str:
        confirmed, arrows = self.model.confirmed, counted(self.model.adjacency.sum(), "arrow")
        text = f"From the rows alone, the learner confirms **{confirmed.sum()} of its {arrows}**."
        if wrong := int((confirmed & ~self.true_graph).sum()):
            return f"{text} The truth shows **{wrong} of those to be wrong**."
        if confirmed.any():
            text += " The truth bears those out."
        if false := int((self.model.structure.hidden & ~self.confounded).sum()):
            text += (
                f" It also suspects {counted(false, 'hidden cause')} **that the world does not "
                "have**."
            )
        return text


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class GraphRecovery(Result):
    names: list[str]
    true_graph: Array
    confounded: Array  # the pairs that truly share a confounder
    learned_graph: Array
    statuses: Statuses | None
    found: GraphModel | None = None  # our own model, which a page keeps when it drops `.model`

    def numbers(self) -> dict[str, float]:
        learned, distance = self.learned_graph, shd(self.learned_graph, self.true_graph)
        two_way = int((learned & learned.T).sum()) // 2
        numbers = {"shd": distance, "exact": int(distance == 0), "two_way_edges": two_way}
        confirmed, hidden = self.statuses or np.zeros((2, 1), bool)
        return numbers | {
            "confirmed": int(confirmed.sum()),
            "wrongly_confirmed": int((confirmed & ~self.true_graph).sum()),
            "hidden_causes": int(hidden.sum()),
        }

    @property
    def claims(self) -> Claims | None:
        if self.found and self.found.tested:
            return ArrowClaims(self.found, self.true_graph, self.confounded)
        return None

    @property
    def mistakes(self) -> dict[str, Array]:
        """Each wrong pair is of one kind, so they add up to the SHD."""
        learned, true = self.learned_graph, self.true_graph
        spare = learned & ~true & ~true.T
        kinds = {
            "missed": true & ~learned & ~learned.T,
            "reversed": true & learned.T & ~learned,
            "drawn both ways": true & learned.T & learned,
            "added": spare & ~np.tril(spare.T),
        }
        return {kind: each for kind, each in kinds.items() if each.any()}

    @property
    def _tally(self) -> str:
        return ", ".join(f"{each.sum()} {kind}" for kind, each in self.mistakes.items())

    @property
    def verdict(self) -> Verdict:
        if not (distance := shd(self.learned_graph, self.true_graph)):
            return Verdict("good", "exact", "**The learned graph is exact: SHD 0.**")
        return Verdict(
            "bad", "wrong", f"**The learned graph is wrong: SHD {distance}.** Edges: {self._tally}."
        )

    def _tables(self) -> Tables:
        changes = {"changes": self.found.changes()} if self.found else {}
        return {
            "arrows": edge_comparison(self.learned_graph, self.true_graph, self.names)
        } | changes
