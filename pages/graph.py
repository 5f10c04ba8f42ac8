from crl_core import GraphConfig
from crl_core.experiments.discovery import Discovery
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
        page.show(shd=history["shd"])
    elif isinstance(result, Discovery):
        page.show(**figures.graphs(result))
    elif isinstance(result, Estimator):
        page.show(**figures.estimator(result))
    page.details()

    page.checks(result)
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
edges end up running both ways. The default searches over DAGs. A module keeps one set of parameters
wherever it is unchanged, and pays for new ones wherever it changed. An edge's belief is the share
of the posterior held by the DAGs that have it, each counted once.

**Confirmed arrows.** Take an episode in which $A$ moved. If $P(B \mid A)$ stayed while $P(B)$
moved, the effect followed its cause, and $A \to B$ is confirmed. If $P(B)$ stayed instead, the
arrow is refuted: it points the other way, or the two share a hidden cause. Otherwise it is
undecided.
"""
    )
