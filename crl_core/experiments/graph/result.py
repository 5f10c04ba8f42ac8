"""A graph as it was learned, episode by episode, and what that shows."""

from dataclasses import dataclass

from crl_core.configs.graph import GraphConfig
from crl_core.evaluation.findings import Assumption, Findings
from crl_core.evaluation.graph_recovery import GraphRecovery
from crl_core.evaluation.result import Tables, tidy
from crl_core.evaluation.scores import shd
from crl_core.experiments.graph.findings import Diagnosis, ending
from crl_core.learners.graphs.model import GraphModel


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class GraphResult(GraphRecovery):
    config: GraphConfig
    found: GraphModel
    changed: float  # how many variables an intervention changes, on average

    @property
    def distances(self) -> dict[int, int]:
        """The SHD at each checkpoint, by the number of episodes seen."""
        history = self.found.history.items()
        return {seen: shd(found.adjacency, self.true_graph) for seen, found in history}

    def numbers(self) -> dict[str, float]:
        return super().numbers() | {"shd_before_episodes": self.distances[0]}

    def _tables(self) -> Tables:
        names, history = self.names, self.found.history
        stack = [found.beliefs for found in history.values()]
        beliefs = tidy(stack, "belief", episodes=[*history], cause=names, effect=names)
        return super()._tables() | {
            "beliefs": beliefs[beliefs["cause"] != beliefs["effect"]].reset_index(drop=True),
            "shd": tidy([*self.distances.values()], "shd", episodes=[*history]),
        }

    def _find(self) -> Findings:
        diagnosis = Diagnosis(self, self.changed)
        outcome, values = ending(diagnosis, self.config, self.found, [*self.distances.values()])
        theorems = {"graph": diagnosis.assumptions}
        if not self.found.tested:
            several = Assumption(
                "Several graphs are sampled for each gradient",
                self.config.samples > 1,
                "Only one graph is sampled for each gradient.",
            )
            theorems["estimator"] = [several]
        return Findings(outcome, values, theorems, self._arrow_claims)
