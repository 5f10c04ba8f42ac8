"""What /graph shows."""

from collections.abc import Iterator

from crl_core.evaluation.graph_recovery import WHAT_CONFIRMED_ASSUMES, GraphRecovery
from crl_core.experiments.graph.experiment import EstimatorResult
from crl_core.experiments.graph.result import GraphResult
from crl_core.plots import (
    graph,
)
from crl_core.plots.page_items import (
    Item,
    Row,
    Section,
    contents,
)


@contents.register
def _any_graph(result: GraphRecovery) -> Iterator[Item]:
    yield Row(graph.graphs(result))


@contents.register
def _graph(result: GraphResult) -> Iterator[Item]:
    graphs, history = graph.learning(result), graph.history(result)
    yield Row(graphs | {"beliefs": history["beliefs"]}, [3, 3, 4], in_notebook=list(graphs))
    yield Section.DETAILS
    if result.statuses:
        yield WHAT_CONFIRMED_ASSUMES
    yield Row({"shd": history["shd"]})


@contents.register
def _estimator(result: EstimatorResult) -> Iterator[Item]:
    yield Row(graph.estimator(result))
