"""A graph scored against the true one. The same code scores every learner."""

from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np
import pandas as pd

from crl_core.data.arrays import Array
from crl_core.evaluation.findings import Findings, Outcome
from crl_core.evaluation.result import Result, Tables, tidy
from crl_core.evaluation.scores import shd
from crl_core.evaluation.wording import joined
from crl_core.formatting import counted
from crl_core.learners.checks import Check
from crl_core.learners.graphs.model import CONFIRMED, UNDECIDED, GraphModel

WHAT_CONFIRMED_ASSUMES = (
    "“Confirmed” means that an intervention moved the cause, directly or through other variables, "
    "and the effect followed. It can be wrong if something unobserved moved both."
)
LIKELY_CONFOUNDER = "likely confounder"  # how pages show the status "likely hidden cause"

EXACT = Outcome("good", "exact", "**The learned graph matches the true graph.**")
WRONG = Outcome("bad", "wrong", "**The learned graph has {mistakes}.**")


class Statuses(NamedTuple):
    """Which edges the interventions confirmed, and which pairs probably share a confounder."""

    confirmed: Array
    hidden: Array


def statuses_of(model: object) -> Statuses | None:
    """None for a learner that does not test its arrows."""
    if isinstance(model, GraphModel) and model.tested:
        return Statuses(model.confirmed, model.structure.hidden)
    return None


def confirmations(confirmed: Array, learned: Array) -> str:
    """A sentence on how many of the learned arrows passed the learner's tests."""
    count, arrows = int(confirmed.sum()), int(learned.sum())
    if not arrows:
        return "The learner found no arrows."
    if arrows == 1:
        return f"The interventions {'confirm' if count else 'do not confirm'} the one arrow."
    if count == arrows:
        return f"The interventions confirm {'both' if count == 2 else f'all {count}'} arrows."
    return f"The interventions confirm {count or 'none'} of the {arrows} arrows."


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
        table, found = self.table(), self.model.structure
        listed = found.adjacency | found.hidden
        link = np.where(found.adjacency[listed], " → ", " and ")
        columns = {
            "Pair": table["cause"] + link + table["effect"],
            "Status": [self._status(*pair) for pair in np.argwhere(listed).tolist()],
            "Truth": np.where(table["true"], "right", "✗ wrong"),
        }
        return pd.DataFrame(columns)

    def _status(self, cause: int, effect: int) -> str:
        """The clearest evidence often comes long after the first that was clear enough."""
        model, pair = self.model, (cause, effect)
        if not (model.confirmed[pair] or model.structure.hidden[pair]):
            return UNDECIDED
        clearest = f"(clearest in {model.conditions[model.structure.decided_by[pair]]})"
        if not model.confirmed[pair]:
            return f"{LIKELY_CONFOUNDER} {clearest}"
        if len(model.history) == 1:
            return f"{CONFIRMED} {clearest}"
        # The player of the learned graph steps through this same history.
        first = min(seen for seen, found in model.history.items() if found.confirmed[pair])
        since = f"first {CONFIRMED} by {model.conditions[first - 1]}"
        return f"{since} {clearest}" if model.structure.decided_by[pair] >= first else since

    @property
    def sentence(self) -> str:
        confirmed = self.model.confirmed
        sentences = [f"**{confirmations(confirmed, self.model.adjacency)}**"]
        if wrong := int((confirmed & ~self.true_graph).sum()):
            sentences.append(f"The true graph lacks **{counted(wrong, 'confirmed arrow')}**.")
        elif confirmed.any():
            sentences.append("Every confirmed arrow is in the true graph.")
        if false := int((self.model.structure.hidden & ~self.confounded).sum()):
            sentences.append(f"The learner **wrongly suspects {counted(false, 'confounder')}**.")
        return " ".join(sentences)


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class GraphRecovery(Result):
    names: list[str]
    true_graph: Array
    confounded: Array  # the pairs that truly share a confounder
    learned_graph: Array
    statuses: Statuses | None
    found: GraphModel | None = None  # our own model, which a page keeps when it drops `.model`

    def without_model(self) -> Self:
        return replace(self, model=None, found=self.found and self.found.without_rows())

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
    def _arrow_claims(self) -> ArrowClaims | None:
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
    def mistakes_in_words(self) -> str:
        """Such as "3 mistakes: 2 arrows missed and 1 reversed"."""
        counts = {kind: int(each.sum()) for kind, each in self.mistakes.items()}
        if not counts:
            return "no mistakes"
        (kind, count), *others = counts.items()
        parts = [f"{counted(count, 'arrow')} {kind}", *(f"{n} {other}" for other, n in others)]
        return f"{counted(sum(counts.values()), 'mistake')}: {joined(parts)}"

    def _find(self) -> Findings:
        outcome = WRONG if self.mistakes else EXACT
        return Findings(outcome, {"mistakes": self.mistakes_in_words}, claims=self._arrow_claims)

    def _tables(self) -> Tables:
        changes = {"changes": self.found.changes()} if self.found else {}
        return {
            "arrows": edge_comparison(self.learned_graph, self.true_graph, self.names)
        } | changes
