"""What /adaptation shows."""

from collections.abc import Iterator
from functools import partial

from crl_core.experiments.adaptation.belief import BeliefResult
from crl_core.experiments.adaptation.equal_fit import EqualFitResult
from crl_core.experiments.adaptation.gradients import GradientsResult
from crl_core.experiments.adaptation.race import RaceResult
from crl_core.experiments.adaptation.shift import ShiftResult
from crl_core.plots import (
    adaptation,
    draggable,
    race,
)
from crl_core.plots.page_items import (
    Draggable,
    Item,
    Paragraph,
    Row,
    Section,
    contents,
)


@contents.register
def _race(result: RaceResult) -> Iterator[Item]:
    yield Row({"race": race.curves(result), "regrets": race.regrets(result)}, [2, 1], ["race"])
    yield Section.DETAILS
    yield (
        "Each episode is measured against its own optimum, and the lines are the medians. A dot "
        "above the diagonal is an episode that A→B wins."
    )
    yield Row({"tables": race.tables(result)})
    yield "A→B owns the left two tables, and B→A the right two. Blank is right."
    yield Row(race.workload(result))
    yield Paragraph(result.workload)


@contents.register
def _equal_fit(result: EqualFitResult) -> Iterator[Item]:
    yield Row(adaptation.fit(result), [2, 1, 1])


@contents.register
def _gradients(result: GradientsResult) -> Iterator[Item]:
    *exact, sampled = adaptation.gradients(result).items()
    yield Row(dict(exact), [3, 1], in_notebook=["exact_gradients"])
    yield Section.DETAILS
    yield "Each gradient is per example that reaches its logit."
    yield Row(dict([sampled]))


@contents.register
def _shift(result: ShiftResult) -> Iterator[Item]:
    yield Draggable("bayes", draggable.bayes(result), partial(adaptation.shift, result))
    yield Section.DETAILS
    yield (
        "The numbers are made up, and in percent. A line marks where a bar was, and orange that "
        "it has moved. The bars of A→B take a drag, or the arrow keys."
    )


@contents.register
def _belief(result: BeliefResult) -> Iterator[Item]:
    yield Row(adaptation.belief(result))
    if result.config.worlds > 1:
        yield (
            "The line is the median over seeds. The band runs from the 10th to the 90th percentile."
        )
