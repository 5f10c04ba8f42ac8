import streamlit as st

from crl_core import GraphConfig
from crl_core.experiments.discovery import WHAT_CONFIRMED_ASSUMES, Discovery
from crl_core.experiments.graph.experiment import Estimator
from crl_core.experiments.graph.result import LearnedGraph
from crl_core.plots import graph as figures
from crl_ui.layout.page import Page

page = Page(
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
    if isinstance(result, LearnedGraph):
        history = figures.history(result)
        page.show([3, 3, 4], **figures.learning(result), beliefs=history["beliefs"])
        page.details()
        if result.statuses:
            st.caption(WHAT_CONFIRMED_ASSUMES)
        page.show(shd=history["shd"])
    elif isinstance(result, Discovery):
        page.show(**figures.graphs(result))
    elif isinstance(result, Estimator):
        page.show(**figures.estimator(result))
    page.details()

    page.checks(result)
    page.theory(result)
    page.equations(result)
