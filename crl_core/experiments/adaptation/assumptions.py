"""The assumptions that several views of /adaptation share."""

from typing import NamedTuple, Self

from crl_core.evaluation.findings import Assumption
from crl_core.experiments.assumptions import one_mechanism_of_a_pair


class ChangedTables(NamedTuple):
    """Which of the true tables an intervention changes."""

    cause: bool  # P(A)
    mechanism: bool  # P(B|A)

    @classmethod
    def by(cls, intervene: str) -> Self:
        return cls(intervene == "cause", intervene in {"effect", "mechanism"})


def only_the_cause(changed: ChangedTables) -> Assumption:
    failure = "Nothing changed."
    if changed.mechanism:
        failure = "The theory covers a change to P(A) alone, but here P(B|A) changed."
    return Assumption("The cause alone changes", changed.cause and not changed.mechanism, failure)


def for_zero_gradient(changed: ChangedTables) -> list[Assumption]:
    trained = "Each table is conditioned on the true causes, and was right before the change"
    return [
        *one_mechanism_of_a_pair(*changed),
        Assumption(trained, True, evidence="A→B starts at the true tables."),
        only_the_cause(changed),
    ]
