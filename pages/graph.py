from crl_core import GraphConfig
from crl_core.experiments.discovery import Discovery
from crl_core.experiments.graph import Estimator, LearnedGraph
from crl_core.plots import graph as figures
from crl_ui.layout.page import Page

page = Page(
    GraphConfig,
    title="Many small changes reveal a whole graph",
    lead=(
        "Each episode changes one unknown variable. The true DAG has the least regret, because "
        "only one of its modules must adapt; SHD counts the mistakes."
    ),
    controls=("variables", "graph", "edges", "kind", "method"),
)

with page.body:
    result = page.result()
    if isinstance(result, LearnedGraph):
        history = figures.history(result)
        page.show([3, 3, 4], **figures.graphs(result), beliefs=history["beliefs"])
        page.details()
        page.show(shd=history["shd"])
    elif isinstance(result, Discovery):
        page.show(**figures.graphs(result))
    elif isinstance(result, Estimator):
        page.show(**figures.estimator(result))
    page.details()

    page.equations(result)
    page.theory(
        r"""
**Edge beliefs.** Each edge is present with probability $\sigma(\gamma_{ij})$. The regret of an
episode splits over the nodes, $R = -\sum_i \log \sum_{B_i} P(B_i)\, L_{B_i}$, where $B_i$ is a set
of parents and $L_{B_i}$ the likelihood that node $i$ earns with them while it adapts.

**The estimator.** Drawing $K$ graphs gives
$g_{ij} = \sum_k \big(\sigma(\gamma_{ij}) - B^{(k)}_{ij}\big) L^{(k)}_{B_i}
\big/ \sum_k L^{(k)}_{B_i}$,
which is biased, but less and less so as $K$ grows.

**Why DAGs only.** Each node picks its parents alone, and its children predict it too. So free
edges end up running both ways. The default searches the same scores over all DAGs, exactly, and
its beliefs are the posterior of each edge.
"""
    )
