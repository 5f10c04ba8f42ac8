"""Turns any learner's model into a result: scored if there is a truth, and described if not."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any

import numpy as np
import pandas as pd

from crl_core.data.arrays import Array, standardise
from crl_core.data.cell_values import with_gaps
from crl_core.evaluation.findings import Findings, Outcome
from crl_core.evaluation.graph_recovery import GraphRecovery, confirmations, statuses_of
from crl_core.evaluation.latent_recovery import SHOWN_ROWS, Alignment, LatentRecovery, Sample
from crl_core.evaluation.learner_adapter import Fitted
from crl_core.evaluation.result import Result, Tables, arrows, code_names, stacked
from crl_core.evaluation.scores import RECOVERED, affine_r2
from crl_core.formatting import counted
from crl_core.learners.checks import Check, as_table
from crl_core.learners.graphs.model import GraphModel
from crl_core.worlds.truth import Truth
from crl_core.worlds.world import Draw, World

SHOWN_CONDITIONS = 50

UNSCORED = Outcome(
    "neutral",
    "unscored",
    "**The learner found {found}.** It makes no checks of its own, and there is no truth to "
    "compare with, so this result is untested.",
)
IDENTIFIED = Outcome("good", "identified", "**Every code passed the learner's checks.** {failure}")
PARTLY_IDENTIFIED = Outcome(
    "neutral", "not_identified", "**{passed} of {found} passed the learner's checks.** {failure}"
)
NOT_IDENTIFIED = Outcome(
    "bad", "not_identified", "**No code passed the learner's checks.** {failure}"
)
CONFIRMED = Outcome("good", "confirmed", "**{confirmations}**")
NOT_CONFIRMED = Outcome("neutral", "not_confirmed", "**{confirmations}** {failure}")


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class UnscoredCodes(Result):
    """Codes with no truth to score them against."""

    codes: dict[str, Array]  # by condition, the baseline first

    def numbers(self) -> dict[str, float]:
        return {"codes": next(iter(self.codes.values())).shape[1]}

    def _find(self) -> Findings:
        count = int(self.numbers()["codes"])
        found = counted(count, "code")
        if not self._checks:
            return Findings(UNSCORED, {"found": found})
        passed = int(self.model.identified.sum())
        outcome = {0: NOT_IDENTIFIED, count: IDENTIFIED}.get(passed, PARTLY_IDENTIFIED)
        failure = _first_failure(self._checks)
        return Findings(outcome, {"found": found, "passed": passed, "failure": failure})

    def _tables(self) -> Tables:
        columns = code_names(int(self.numbers()["codes"]))
        parts = {name: pd.DataFrame(rows, columns=columns) for name, rows in self.codes.items()}
        checks = {"checks": as_table(self._checks)} if self._checks else {}
        return {"codes": stacked(parts, "condition")} | checks

    @property
    def _checks(self) -> list[Check]:
        return getattr(self.model, "check_list", [])


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class UnscoredGraph(Result):
    """A graph with no truth to score it against."""

    names: list[str]
    learned_graph: Array

    def numbers(self) -> dict[str, float]:
        numbers = {"arrows": int(self.learned_graph.sum())}
        if statuses := statuses_of(self.model):
            numbers |= {
                "confirmed": statuses.confirmed.sum(),
                "hidden_causes": statuses.hidden.sum(),
            }
        return {name: int(count) for name, count in numbers.items()}

    def _find(self) -> Findings:
        if not (statuses := statuses_of(self.model)):
            return Findings(UNSCORED, {"found": counted(int(self.learned_graph.sum()), "arrow")})
        failure = _first_failure(self.model.check_list)
        sentence = confirmations(statuses.confirmed, self.learned_graph)
        outcome = NOT_CONFIRMED if failure else CONFIRMED
        return Findings(outcome, {"confirmations": sentence, "failure": failure})

    def _tables(self) -> Tables:
        tables, model = {"arrows": arrows(self.learned_graph, self.names)}, self.model
        if isinstance(model, GraphModel):
            tables |= {"edges": model.edges(), "changes": model.changes(), "checks": model.checks}
        return tables


def _first_failure(checks: list[Check]) -> str:
    """It is quoted as code, since the names of conditions and columns are the user's text."""
    failed = (check.evidence.replace("`", "") for check in checks if not check.held)
    return next((f"A check failed: `{evidence}`" for evidence in failed), "")


def described(fitted: Fitted, **fields: Any) -> Result:
    """The result for data with no truth. `fields` holds those that every result has."""
    data, fields = fitted.data, fields | {"model": fitted.model}
    if fitted.task == "graph":
        graph = fitted.adjacency(len(data.names), data.names)
        return UnscoredGraph(names=data.names, learned_graph=graph, **fields)
    parts = {data.baseline_name: data.baseline} | data.conditions
    return UnscoredCodes(
        codes={name: _encoded(fitted, x) for name, x in parts.items() if len(x)}, **fields
    )


def _encoded(fitted: Fitted, x: pd.DataFrame) -> Array:
    """A row with a missing cell keeps its place, and has no code."""
    try:
        rows = with_gaps(x, "x")
    except ValueError:  # text, which may be just what this learner reads
        return fitted.encode(x)
    complete = np.isfinite(rows).all(axis=1)
    known = fitted.encode(rows[complete])
    codes = np.full((len(x), known.shape[1]), np.nan)
    codes[complete] = known
    return codes


def scored(
    fitted: Fitted,
    truth: Truth,
    held_out: Callable[[World], Draw],
    threshold: float = RECOVERED,
    **fields: Any,
) -> Result:
    """The result, scored against the truth. `fields` holds those that every result has."""
    fields |= {"model": fitted.model, "names": truth.names, "true_graph": truth.adjacency}
    dim = len(truth.names)
    if fitted.task == "graph":
        fields |= {"confounded": truth.world.confounded, "statuses": statuses_of(fitted.model)}
        fields["found"] = fitted.model if isinstance(fitted.model, GraphModel) else None
        return GraphRecovery(learned_graph=fitted.adjacency(dim, truth.names), **fields)
    rows, shown = held_out(truth.world), islice(fitted.data.conditions, SHOWN_CONDITIONS)
    conditions = {name: truth.conditions[name] for name in shown}
    fields["targets"] = truth.targets[[list(truth.conditions).index(name) for name in conditions]]
    return _latent_recovery(fitted, rows.observed, rows.latents, conditions, threshold, **fields)


def scored_on_rows(
    fitted: Fitted, observed: pd.DataFrame, latents: pd.DataFrame, **fields: Any
) -> LatentRecovery:
    """The result, scored on held-out rows of which only the latents are known."""
    dim = latents.shape[1]
    fields |= {
        "model": fitted.model,
        "names": list(latents.columns),
        "true_graph": np.zeros((dim, dim), bool),
        "graph_known": False,
        "targets": np.zeros((0, dim), bool),
    }
    return _latent_recovery(fitted, observed, latents.to_numpy(), {}, RECOVERED, **fields)


def _latent_recovery(
    fitted: Fitted,
    observed: Array | pd.DataFrame,
    latents: Array,
    conditions: dict[str, Array],
    threshold: float,
    **fields: Any,
) -> LatentRecovery:
    """Scores the codes of held-out rows. `conditions` holds the latents of those to be shown."""
    dim = latents.shape[1]
    codes, mean, gain = standardise(fitted.encode(observed, most=dim))
    test = Sample(latents, padded(codes, dim))

    def encode(x: pd.DataFrame) -> Array:
        return padded((_encoded(fitted, x) - mean) * gain, dim)

    return LatentRecovery(
        test=test,
        intervened={
            name: Sample(rows[:SHOWN_ROWS], encode(fitted.data.conditions[name][:SHOWN_ROWS]))
            for name, rows in conditions.items()
        },
        r2=affine_r2(test.codes, test.latents),
        after=replace(Alignment.as_given(test, fitted.model), threshold=threshold),
        codes=codes.shape[1],
        note=fitted.note,
        **fields,
    )


def padded(codes: Array, dim: int) -> Array:
    """A latent that has no code gets a constant one, which correlates 0."""
    return np.pad(codes, [(0, 0), (0, dim - codes.shape[1])])
