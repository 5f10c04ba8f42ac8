from crl_core import GraphConfig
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
page.show_result()
