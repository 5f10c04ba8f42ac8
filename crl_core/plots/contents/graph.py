"""What /graph shows."""

from collections.abc import Iterator

from crl_core.evaluation.graph_recovery import WHAT_CONFIRMED_ASSUMES, GraphRecovery
from crl_core.experiments.graph.experiment import REPEATS, EstimatorResult
from crl_core.experiments.graph.result import GraphResult
from crl_core.plots import graph
from crl_core.plots.page_items import Item, Row, Section, contents


@contents.register
def _any_graph(result: GraphRecovery) -> Iterator[Item]:
    yield Row(graph.graphs(result))


@contents.register
def _graph(result: GraphResult) -> Iterator[Item]:
    yield Row(graph.learning(result))
    how_to_read = "An arrow points from cause to effect."
    if result.confounded.any():
        how_to_read = "A confounder is a common cause that is missing from the data."
    if result.statuses:
        how_to_read += (
            " An arrow is confirmed if an intervention moved its cause, and its effect followed."
        )
    yield f"{how_to_read} Press Play to watch the learner."
    yield Section.DETAILS
    yield Row(graph.history(result))
    yield (
        "The learner gives every possible arrow a probability. The true arrows are framed. SHD, "
        "the structural Hamming distance, counts the arrows that are missed, reversed or added."
    )
    if result.statuses:
        yield WHAT_CONFIRMED_ASSUMES


@contents.register
def _estimator(result: EstimatorResult) -> Iterator[Item]:
    yield Row(graph.estimator(result))
    yield "A small graph lets us compute the exact gradient, and compare the estimates with it."
    yield Section.DETAILS
    yield (
        f"Each point summarises {REPEATS} estimates for each arrow and episode, with every arrow's "
        "probability at 0.5. The bias is how far their mean lies from the exact gradient."
    )
