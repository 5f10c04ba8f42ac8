import streamlit as st

from crl_core import GraphConfig
from crl_core.evaluation.graph_recovery import WHAT_CONFIRMED_ASSUMES, GraphRecovery
from crl_core.experiments.graph.experiment import EstimatorResult
from crl_core.experiments.graph.result import GraphResult
from crl_core.plots import graph as figures
from crl_ui.layout.experiment_page import ExperimentPage

page = ExperimentPage(
    GraphConfig,
    title="Many small changes reveal a whole graph",
    lead=(
        "Each episode changes a mechanism or a few. The true DAG has the least regret, because "
        "the fewest of its modules must adapt; SHD counts the mistakes."
    ),
    controls=("variables", "graph", "edges", "kind", "hidden", "changes", "method"),
)

with page.body:
    result = page.result()
    if isinstance(result, GraphResult):
        history = figures.history(result)
        page.show([3, 3, 4], **figures.learning(result), beliefs=history["beliefs"])
        page.details()
        if result.statuses:
            st.caption(WHAT_CONFIRMED_ASSUMES)
        page.show(shd=history["shd"])
    elif isinstance(result, GraphRecovery):
        page.show(**figures.graphs(result))
    elif isinstance(result, EstimatorResult):
        page.show(**figures.estimator(result))
    page.details()

    page.checks(result)
    page.theory(result)
    page.equations(result)
