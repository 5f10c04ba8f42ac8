"""The settings of /graph."""

from dataclasses import replace
from typing import Annotated

from crl_core.configs import shared
from crl_core.configs.base import Setting
from crl_core.configs.shared import WorldConfig, built_in, default_interventions, variable_counter
from crl_core.learners.catalogue import labels
from crl_core.learners.meta_transfer.independent_edges import MAX_SAMPLES
from crl_core.worlds.random_graphs import KINDS, SHAPES

_variable_count = variable_counter("variables")


def _learning(config: GraphConfig) -> bool:
    return config.view == "learn"


class GraphConfig(WorldConfig):
    """Settings for learning a causal graph from interventions whose targets are unknown.

    The variables are observed directly. Each episode is a small sample in which some of
    their mechanisms have changed. The score, SHD, counts the wrong edges. Pass the config
    to `crl.run`. Some settings matter only in some views or with some choices;
    `.in_effect()` lists those that do.

    Example:
        >>> import crl_core as crl
        >>> config = crl.GraphConfig(variables=3, graph="chain")
        >>> crl.run(config).numbers()["shd"]
        0
    """

    page = "graph"

    view: Annotated[
        str,
        Setting(
            "View",
            "Learn the graph, or measure the gradient estimator of the independent edges method.",
            options={"learn": "Learn the graph", "estimator": "The K-sample estimator"},
            unlisted=("estimator",),
        ),
    ] = "learn"
    variables: Annotated[
        int,
        Setting(
            "Variables",
            "They are named A, B, C and so on.",
            3,
            15,
            limits=(2, 26),
            applies=built_in,
        ),
    ] = 5
    graph: Annotated[
        str,
        Setting(
            "True graph",
            "Which variable causes which. The learner never sees this graph.",
            options=SHAPES | {"custom": "My own arrows"},
            applies=built_in,
        ),
    ] = "random"
    edges: Annotated[
        str,
        Setting(
            "Arrows",
            "A>B means that A causes B. Separate the arrows with commas, and press Enter.",
            high=200,
            limits=(0, 2_000),
            applies=lambda config: built_in(config) and config.graph == "custom",
        ),
    ] = "A>B, A>C, B>C"
    kind: Annotated[
        str,
        Setting(
            "Kind of data",
            "A categorical variable takes one of three values. Otherwise each variable is a linear "
            "or nonlinear function of its causes, plus Gaussian noise.",
            options=KINDS,
            applies=built_in,
        ),
    ] = "categorical"
    hidden: Annotated[
        bool,
        Setting(
            "Add an unseen common cause",
            "A confounder causes two of the variables, but is left out of the data.",
            applies=built_in,
        ),
    ] = False
    changes: Annotated[
        int,
        Setting(
            "Variables changed per episode",
            "The method works best when an intervention changes only a few variables.",
            1,
            _variable_count,
            applies=default_interventions,
        ),
    ] = 1
    method: Annotated[
        str,
        Setting(
            "Method",
            "The first method searches among graphs with no cycles (DAGs). The second, from Bengio "
            "et al., learns each arrow independently of the others.",
            options=labels("graph"),
            applies=_learning,
        ),
    ] = "dag"
    episodes: Annotated[
        int,
        shared.episodes_setting(
            "An episode is one intervention, with the rows that follow it. The learner does not "
            "know which variable was changed.",
            500,
            lambda config: _learning(config) and default_interventions(config),
        ),
    ] = 200
    episode_rows: Annotated[
        int, replace(shared.episode_rows_setting(5, 300), applies=default_interventions)
    ] = 100
    rows: Annotated[
        int,
        shared.rows_setting(
            100,
            meaning="How many rows the learner sees before any intervention. Each intervention "
            "that you type gets this many too.",
        ),
    ] = 2_000
    samples: Annotated[
        int,
        Setting(
            "Sampled graphs, K",
            "How many graphs are sampled to estimate each gradient.",
            1,
            200,
            limits=(1, MAX_SAMPLES),
            applies=lambda config: _learning(config) and config.method == "slides",
        ),
    ] = 20

    @property
    def dim(self) -> int:
        """The number of variables, in a built-in world or a typed one."""
        return _variable_count(dict(self))
