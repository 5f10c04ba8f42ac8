"""What a learned graph shows. /graph and /pipeline share the assumptions and the diagnosis."""

from dataclasses import dataclass

import numpy as np

from crl_core.configs.graph import GraphConfig
from crl_core.data.arrays import Array
from crl_core.evaluation.findings import Assumption, Outcome
from crl_core.evaluation.graph_recovery import GraphRecovery, confirmations
from crl_core.evaluation.latent_recovery import displayed
from crl_core.evaluation.wording import advice
from crl_core.experiments.assumptions import INDEPENDENT, SPARSE
from crl_core.formatting import counted
from crl_core.learners.catalogue import labels
from crl_core.learners.graphs.checks import FEW_CHANGES, FEW_CHANGES_SHARE
from crl_core.learners.graphs.model import GraphModel
from crl_core.learners.graphs.search.structure import MIN_CONFIRMED_BELIEF

EXACT = Outcome("good", "exact", "**The learned graph matches the true graph.** {start} {tests}")
LUCKY = Outcome(
    "neutral",
    "exact",
    "**The learned graph matches the true graph, but partly by luck.** The learner is only "
    "{belief:.0%} sure of {arrow}. {advice}",
)
WRONG = Outcome("bad", "wrong", "**The learned graph has {mistakes}.** {why} {advice}")
ONE_SAMPLE = Outcome(
    "bad",
    "one_sample",
    "**The learned graph has {mistakes}.** With one sampled graph, this method has nothing to "
    "compare, so it learns nothing. {advice}",
)
TWO_WAY = Outcome(
    "bad",
    "two_way_edges",
    "**The learned graph is wrong: arrows run both ways for {pairs}.** An effect helps to predict "
    "its cause, and this method does not forbid cycles. Set “Method” to “{method}”.",
)


@dataclass(frozen=True)
class Diagnosis:
    """The facts about a learned graph from which its verdict and its assumptions are worded."""

    result: GraphRecovery
    changed: float  # how many variables an intervention changes, on average

    @property
    def assumptions(self) -> list[Assumption]:
        confounded = self.result.confounded
        shared = (
            f"A confounder, which is an unobserved common cause, joins {self._pairs(confounded)}."
        )
        return [Assumption(INDEPENDENT, not confounded.any(), shared), self._sparse]

    @property
    def why_wrong(self) -> str:
        """The measured fact that best explains the mistakes, if there is one."""
        result = self.result
        added = result.mistakes.get("added", False)
        if (mistaken := result.confounded & added).any():
            return f"The learner mistook the confounder of {self._pairs(mistaken)} for an arrow."
        if not self._sparse.held:
            return self._sparse.failure
        if result.statuses is None:
            return ""
        if wrong := int((result.statuses.confirmed & ~result.true_graph).sum()):
            return f"The learner even marked {counted(wrong, 'wrong arrow')} as confirmed."
        return self.tests

    @property
    def tests(self) -> str:
        """What the learner's own tests found: about confounders first, and else about arrows."""
        result = self.result
        if result.statuses is None:
            return ""
        suspected = result.statuses.hidden | result.statuses.hidden.T
        if (false := suspected & ~result.confounded).any():
            return f"The learner wrongly suspects a confounder of {self._pairs(false)}."
        if (unseen := result.confounded & ~suspected).any():
            return f"The learner did not notice the confounder of {self._pairs(unseen)}."
        if suspected.any():
            return f"The learner found the confounder of {self._pairs(suspected)}."
        return confirmations(result.statuses.confirmed, result.learned_graph)

    @property
    def _sparse(self) -> Assumption:
        count = len(self.result.names)
        return Assumption(
            SPARSE,
            self.changed <= max(FEW_CHANGES, FEW_CHANGES_SHARE * count),
            f"An intervention changes {self.changed:.2g} of the {count} variables, and the method "
            "needs it to change only a few.",
        )

    def _pairs(self, marked: Array) -> str:
        names, pairs = displayed(self.result.names), np.argwhere(np.triu(marked | marked.T))
        if len(pairs) != 1:
            return counted(len(pairs), "pair")
        return " and ".join(names[node] for node in pairs[0])


def ending(
    diagnosis: Diagnosis, config: GraphConfig, model: GraphModel, distances: list[int]
) -> tuple[Outcome, dict[str, object]]:
    """The outcome on /graph, and the values for its text. `distances` is the SHD over time."""
    result, (*earlier, last) = diagnosis.result, distances
    more = ["episodes"] if last <= min(earlier) else []  # unless fewer did better
    to_try = advice(config, *more, "episode_rows", "rows")
    if config.changes > 1:
        to_try = advice(config, lowered=("changes",)) or to_try
    # More rows cannot orient an arrow whose cause is never intervened on.
    untested = (result.true_graph & ~result.learned_graph).any(axis=1) & ~model.targets.any(axis=0)
    if config.own_lines and untested.any():
        name = displayed(result.names)[int(untested.argmax())]
        to_try = f"No intervention changed {name}, so add one under “Edit world”."

    if not last:
        beliefs = np.where(result.true_graph, model.beliefs, 1).round(2)
        if model.tested and beliefs.min() < MIN_CONFIRMED_BELIEF:
            ends = divmod(int(beliefs.argmin()), len(beliefs))
            arrow = " → ".join(displayed(result.names)[node] for node in ends)
            return LUCKY, {"belief": beliefs.min(), "arrow": arrow, "advice": to_try}
        start = "Here it was right even before the first intervention."
        if distances[0]:
            start = f"Before any intervention, it had {counted(distances[0], 'mistake')}."
        return EXACT, {"start": start, "tests": diagnosis.tests}

    mistakes = result.mistakes_in_words
    if not model.tested and config.samples == 1:
        return ONE_SAMPLE, {"mistakes": mistakes, "advice": advice(config, "samples")}
    if two_way := int(result.numbers()["two_way_edges"]):
        return TWO_WAY, {"pairs": counted(two_way, "pair"), "method": labels("graph")["dag"]}
    return WRONG, {"mistakes": mistakes, "why": diagnosis.why_wrong, "advice": to_try}
