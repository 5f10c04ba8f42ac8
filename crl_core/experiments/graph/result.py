"""A graph as it was learned, episode by episode, and what that shows."""

from dataclasses import dataclass

import numpy as np

from crl_core.configs.graph import GraphConfig
from crl_core.data.arrays import Array
from crl_core.evaluation.graph_recovery import GraphRecovery
from crl_core.evaluation.result import Tables, Verdict, tidy
from crl_core.evaluation.scores import shd
from crl_core.evaluation.wording import advice
from crl_core.formatting import counted
from crl_core.learners.graphs.model import GraphModel
from crl_core.learners.graphs.search.structure import MIN_CONFIRMED_BELIEF


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class GraphResult(GraphRecovery):
    config: GraphConfig
    found: GraphModel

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

    @property
    def verdict(self) -> Verdict:
        return self._wrong() if self.mistakes else self._exact()

    def _exact(self) -> Verdict:
        head = "The learned graph is exact: SHD 0"
        doubt = np.where(self.true_graph, self.found.beliefs, 1).round(2)
        if self.found.tested and doubt.min() < MIN_CONFIRMED_BELIEF:
            cause, effect = divmod(int(doubt.argmin()), len(doubt))
            return Verdict(
                "neutral",
                "exact",
                f"**{head}, but partly by luck.** The belief in {self._arrow(cause, effect)} is "
                f"only {doubt.min():.2f}.{self._tested()}{self._advice()}",
            )
        wrong = [seen for seen, distance in self.distances.items() if distance]
        since = "from the start"
        if wrong:
            first = min(seen for seen in self.distances if seen > wrong[-1])
            since = f"at every checkpoint from episode {first} on"
            if self.distances[0]:
                since += f"; before any change it was {self.distances[0]}"
        return Verdict("good", "exact", f"**{head}**, {since}.{self._tested()}")

    def _wrong(self) -> Verdict:
        numbers, config = self.numbers(), self.config
        head = f"**The learned graph is wrong: SHD {numbers['shd']}.**"
        if not self.found.tested and config.samples == 1:
            text = (
                "With K = 1 the likelihood cancels out of the gradient, so the beliefs only drift."
            )
            return Verdict("bad", "one_sample", f"{head} {text}{advice(config, 'samples')}")
        if two_way := numbers["two_way_edges"]:
            return Verdict(
                "bad",
                "two_way_edges",
                f"{head} Edges run both ways for {counted(int(two_way), 'pair')}. A child helps to "
                "predict its parent, and nothing in this method forbids a cycle.",
            )
        kinds = "; ".join(f"{kind} {self._listed(each)}" for kind, each in self.mistakes.items())
        text = f"{head} It has {kinds}.{self._tested()}"
        if config.in_effect().get("changes", 1) > 1 and self.found.tested:
            text += f" Each episode changes {config.changes} of the {config.dim} mechanisms."
        return Verdict("bad", "wrong", text + self._advice())

    def _tested(self) -> str:
        """What the interventions confirmed and refuted, against the truth."""
        if self.statuses is None:
            return ""
        confirmed, hidden = self.statuses
        text = (
            f" The changes confirm {confirmed.sum()} of "
            f"{counted(self.learned_graph.sum(), 'arrow')}"
        )
        wrongly = confirmed & ~self.true_graph
        text += f", but {self._listed(wrongly)} wrongly." if wrongly.any() else "."
        text = text if self.learned_graph.any() else ""
        for i, j in np.argwhere(np.triu(self.confounded)):
            pair = f"{self.names[i]} and {self.names[j]}"
            if hidden[i, j] or hidden[j, i]:
                text += f" They also expose the hidden cause of {pair}."
            elif (self.learned_graph & ~self.true_graph & ~self.true_graph.T)[[i, j], [j, i]].any():
                text += f" The hidden cause of {pair} passes for an arrow."
            else:
                text += f" The hidden cause of {pair} goes unseen."
        if (false := hidden & ~self.confounded).any():
            text += (
                f" It suspects a hidden cause of {self._listed(false, 'and')}, which is not there."
            )
        return text

    def _advice(self) -> str:
        *earlier, last = self.distances.values()
        more = ["episodes"] if last <= min(earlier) else []  # unless fewer did better
        return advice(self.config, *more, "episode_rows", "rows", lowered=("changes",))

    def _arrow(self, i: int, j: int, link: str = "→") -> str:
        return f"{self.names[i]} {link} {self.names[j]}"

    def _listed(self, pairs: Array, link: str = "→") -> str:
        every = [self._arrow(i, j, link) for i, j in np.argwhere(pairs).tolist()]
        return (
            ", ".join(every)
            if len(every) <= 3
            else counted(len(every), "arrow" if link == "→" else "pair")
        )
