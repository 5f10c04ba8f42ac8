"""What `learn_graph` returns."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
lazy import networkx

from crl_core.data.arrays import Array
from crl_core.formatting import counted, listed
from crl_core.learners.checks import Check, as_table
from crl_core.learners.graphs.search.structure import Structure

CONFIRMED = "confirmed"
UNDECIDED = "undecided"
HIDDEN = "likely hidden cause"


@dataclass(frozen=True, repr=False)
class GraphModel:
    """A causal graph from `learn_graph`. In every matrix, `[i, j]` stands for the edge i → j.

    Attributes:
        names: the variables, in the order of the matrices.
        conditions: the names of the conditions.
        kinds: whether each column was read as a `"category"` or a `"measurement"`.
        history: by the number of conditions seen, the `.adjacency`, `.confirmed` and `.beliefs` so
            far. It has only the final entry, unless `learn_graph` was given `history=True`.
        check_list: the rows of `.checks`.
        tested: whether the method tests its edges against the interventions.
    """

    names: list[str]
    conditions: list[str]
    kinds: dict[str, str]
    history: dict[int, Structure]
    check_list: list[Check]
    tested: bool

    @property
    def structure(self) -> Structure:
        """The graph that was learned from all conditions, with the details of its tests."""
        return self.history[len(self.conditions)]

    @property
    def adjacency(self) -> Array:
        """`(variables, variables)` booleans: the edges of the graph."""
        return self.structure.adjacency

    @property
    def confirmed(self) -> Array:
        """`(variables, variables)` booleans: the edges that passed every test."""
        return self.structure.confirmed

    @property
    def beliefs(self) -> Array:
        """`(variables, variables)`: each edge's probability, if the model's assumptions hold."""
        return self.structure.beliefs

    @property
    def targets(self) -> Array:
        """`(conditions, variables)` booleans: whose mechanism each condition changed."""
        return self.structure.changed > 0.5

    @property
    def checks(self) -> pd.DataFrame:
        """A row for each `check` of an assumption, with whether it `held` and the `evidence`."""
        return as_table(self.check_list)

    def edges(self) -> pd.DataFrame:
        """List the edges, and the pairs that seem to share a confounder (an unobserved cause).

        Returns:
            A DataFrame of `cause`, `effect`, `status`, the `condition` that decided the status, and
            `belief`. The status is `"confirmed"`, `"undecided"` or `"likely hidden cause"`. In the
            last case there is no edge: `cause` moved, and `effect` did not follow.
        """
        found, names = self.structure, np.array(self.names, object)
        cause, effect = pairs = np.nonzero(found.adjacency | found.hidden)
        status = np.select([found.confirmed, found.hidden], [CONFIRMED, HIDDEN], UNDECIDED)
        columns = {
            "cause": names[cause],
            "effect": names[effect],
            "status": status[pairs],
            "condition": np.array([*self.conditions, None], object)[found.decided_by[pairs]],
        }
        return pd.DataFrame(columns, dtype=str).assign(belief=found.beliefs[pairs])

    def changes(self) -> pd.DataFrame:
        """List the mechanisms that each condition changed.

        Returns:
            A DataFrame of `condition`, `variable` and `belief`, the probability of that change.
        """
        condition, variable = np.nonzero(self.targets)
        columns = {
            "condition": np.take(self.conditions, condition),
            "variable": np.take(self.names, variable),
        }
        return pd.DataFrame(columns, dtype=str).assign(belief=self.structure.changed[self.targets])

    def to_networkx(self) -> networkx.DiGraph[str]:
        """Convert the graph for NetworkX.

        Returns:
            A `DiGraph` whose edges carry the columns of `.edges()`. Its `.graph["hidden"]` lists
            the pairs that seem to share a confounder.
        """
        edges = self.edges()
        hidden = edges["status"] == HIDDEN
        pairs = list(zip(edges["cause"][hidden], edges["effect"][hidden], strict=True))
        graph: networkx.DiGraph[str] = networkx.DiGraph(hidden=pairs)
        graph.add_nodes_from(self.names)
        for cause, effect, status, condition, belief in edges[~hidden].itertuples(index=False):
            graph.add_edge(cause, effect, status=status, condition=condition, belief=belief)
        return graph

    def __repr__(self) -> str:
        arrows = [f"{self.names[i]} → {self.names[j]}" for i, j in np.argwhere(self.adjacency)]
        shown = f" ({listed(arrows)}), {self.confirmed.sum()} confirmed" if arrows else ""
        return f"<GraphModel: {len(self.names)} variables, {counted(len(arrows), 'arrow')}{shown}>"
