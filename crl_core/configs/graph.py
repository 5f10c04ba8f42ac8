"""The settings of /graph."""

from typing import Annotated

from crl_core.configs import shared
from crl_core.configs.base import Config, Setting
from crl_core.learners.catalogue import labels
from crl_core.learners.graphs.slides import MAX_SAMPLES
from crl_core.worlds.graphs import KINDS, SHAPES


def _learning(config: "GraphConfig") -> bool:
    return config.view == "learn"


class GraphConfig(Config):
    page = "graph"

    view: Annotated[
        str,
        Setting(
            "View",
            "The graph, or the estimator that the slides' method uses.",
            options={"learn": "Learn the graph", "estimator": "The K-sample estimator"},
        ),
    ] = "learn"
    variables: Annotated[
        int,
        Setting("Variables", "They are named A, B, C and so on.", 3, 15, limits=(2, 26)),
    ] = 5
    graph: Annotated[
        str,
        Setting(
            "True graph", "The learner never sees it.", options=SHAPES | {"custom": "My own edges"}
        ),
    ] = "random"
    edges: Annotated[
        str,
        Setting(
            "Edges",
            "Write them like A>B, B>C, and press Enter.",
            high=200,
            limits=(0, 2_000),
            applies=lambda config: config.graph == "custom",
        ),
    ] = "A>B, A>C, B>C"
    kind: Annotated[
        str,
        Setting(
            "Mechanisms",
            "Tables over three categories; or lines or curves, with Gaussian noise.",
            options=KINDS,
        ),
    ] = "categorical"
    hidden: Annotated[
        bool,
        Setting(
            "Hidden cause", "One more variable causes two of them, and is left out of the data."
        ),
    ] = False
    changes: Annotated[
        int,
        Setting(
            "Variables changed per episode",
            "The method counts on few mechanisms changing at a time.",
            1,
            lambda values: values["variables"],
        ),
    ] = 1
    method: Annotated[
        str,
        Setting(
            "Method",
            "Search over DAGs, or give each edge a belief of its own, as the slides do.",
            options=labels("graph"),
            applies=_learning,
        ),
    ] = "dag"
    episodes: Annotated[
        int,
        shared.episodes_setting(
            "The learner is not told which variables each one changes.", 500, _learning
        ),
    ] = 200
    episode_rows: Annotated[int, shared.episode_rows_setting(5, 300)] = 100
    rows: Annotated[int, shared.rows_setting(100)] = 2_000
    samples: Annotated[
        int,
        Setting(
            "Samples K",
            "Graphs drawn from the belief for each gradient.",
            1,
            200,
            limits=(1, MAX_SAMPLES),
            applies=lambda config: _learning(config) and config.method == "slides",
        ),
    ] = 20
