"""What `learn_graph` returns."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
lazy import networkx

from crl_core.data.arrays import Array
from crl_core.formatting import listed
from crl_core.learners.checks import Check, as_table, counted
from crl_core.learners.graphs.search.structure import Structure

CONFIRMED, UNDECIDED, HIDDEN = "confirmed", "undecided", "likely hidden cause"


@dataclass(frozen=True, repr=False)
class GraphModel:
    """`[i, j]` always means i → j."""

    names: list[str]
    conditions: list[str]
    kinds: dict[str, str]
    history: dict[int, Structure]  # by the number of conditions seen; the last has seen them all
    check_list: list[Check]
    tested: bool  # whether the method puts its arrows to the test of the changes

    @property
    def structure(self) -> Structure:
        return self.history[len(self.conditions)]

    @property
    def adjacency(self) -> Array:
        return self.structure.adjacency

    @property
    def confirmed(self) -> Array:
        """The arrows that passed every test against the interventions."""
        return self.structure.confirmed

    @property
    def beliefs(self) -> Array:
        return self.structure.beliefs

    @property
    def targets(self) -> Array:
        """`(conditions, variables)`: whose mechanism each condition changed."""
        return self.structure.changed > 0.5

    @property
    def checks(self) -> pd.DataFrame:
        return as_table(self.check_list)

    def edges(self) -> pd.DataFrame:
        """A row for each arrow, and for each pair that seems to share a hidden cause."""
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
        """`.targets` by name, with a row for each."""
        condition, variable = np.nonzero(self.targets)
        columns = {
            "condition": np.take(self.conditions, condition),
            "variable": np.take(self.names, variable),
        }
        return pd.DataFrame(columns, dtype=str).assign(belief=self.structure.changed[self.targets])

    def to_networkx(self) -> networkx.DiGraph[str]:
        """Arrows carry the columns of `.edges()`. The other pairs are in `.graph["hidden"]`."""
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
