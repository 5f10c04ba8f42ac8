"""Charts for /graph."""

from dataclasses import replace

import numpy as np

from crl_core.evaluation.graph_recovery import GraphRecovery, Statuses
from crl_core.experiments.graph.experiment import SAMPLE_COUNTS, EstimatorResult
from crl_core.experiments.graph.result import GraphResult
from crl_core.learners.graphs.model import GraphModel
from crl_core.plots.dag import Drawing, learned_graph, true_graph
from crl_core.plots.palette import INTERVENTIONAL, LEARNED, TRUTH
from crl_core.plots.plotly_specs import (
    Figure,
    Spec,
    axis,
    distinct_labels,
    floats,
    line,
    matrix,
    plot,
)
from crl_core.plots.to_plotly import AXIS, PLAYER, animated

HEIGHT = 380
PLAYER_LABEL = "Episodes: "
PACE = 500  # milliseconds for each frame
SHOWN_CONDITIONS = 60


def graphs(result: GraphRecovery) -> dict[str, Figure]:
    true, names = result.true_graph, result.names
    return {
        "true_graph": true_graph(true, names, confounded=result.confounded, height=HEIGHT - 30),
        "learned_graph": learned_graph(result.learned_graph, true, names, result.statuses, HEIGHT),
    }


def history(result: GraphResult) -> dict[str, Figure]:
    labels = distinct_labels(result.names)
    beliefs = matrix(
        "The probability of each arrow",
        result.found.beliefs,
        labels,
        labels,
        "Effect",
        "Cause",
        marked=result.true_graph,
        height=HEIGHT,
    )
    steps = result.found.history.items()
    frames = {str(seen): [{"z": floats(found.beliefs)}] for seen, found in steps}
    player = animated(beliefs, PLAYER_LABEL, frames, start=-1, pace=PACE)
    return {"beliefs": player, "shd": _shd_over_time(result)}


def learning(result: GraphResult) -> dict[str, Figure]:
    """Like `graphs`, but the learned graph has a player that steps through the episodes."""
    drawing = Drawing(result.names, result.true_graph)
    drawn: dict[bytes, list[Spec]] = {}  # most steps leave the graph as it was
    steps = {}
    for seen, found in result.found.history.items():
        state = np.array([found.adjacency, found.confirmed, found.hidden]).tobytes()
        if state not in drawn:
            statuses = result.statuses and Statuses(found.confirmed, found.hidden)
            drawn[state] = drawing.judged(found.adjacency, result.true_graph, statuses)
        steps[str(seen)] = drawn[state]
    # A trace with no arrows holds one gap. If it is like that at every step, it is left out.
    over_time = zip(*drawn.values(), strict=True)
    used = [at for at, own in enumerate(over_time) if any(len(each["x"]) > 1 for each in own)]
    moving = ("x", "y", "name", "showlegend", "marker")
    frames = {
        seen: [{key: traces[at][key] for key in moving} for at in used]
        for seen, traces in steps.items()
    }
    true, learned = graphs(result).values()
    learned = replace(learned, data=[*(learned.data[at] for at in used), learned.data[-1]])
    # The same room below both graphs puts their nodes at the same heights.
    margin = true.layout["margin"] | {"b": 8 + PLAYER + AXIS}
    return {
        "true_graph": true.styled(height=learned.layout["height"], margin=margin),
        "learned_graph": animated(learned, PLAYER_LABEL, frames, start=-1, pace=PACE),
    }


def targets(model: GraphModel) -> dict[str, Figure]:
    changed = model.structure.changed[:SHOWN_CONDITIONS]
    rows, columns = distinct_labels(model.conditions[: len(changed)]), distinct_labels(model.names)
    title, up = "What each intervention changed", "Condition"
    if len(rows) < len(model.conditions):
        up += f" (the first {len(rows)})"
    height = max(140 + 22 * len(rows), 300)
    chart = matrix(
        title, changed, rows, columns, "Variable", up, role=INTERVENTIONAL, height=height
    )
    return {"targets": chart}


def _shd_over_time(result: GraphResult) -> Figure:
    episodes, distances = [*result.distances], [*result.distances.values()]
    trace = line(episodes, distances, "", LEARNED, markers=True)
    trace["x"] = [str(count) for count in episodes]
    y = axis(
        "Mistakes (SHD)", range=[-0.3, max(*distances, 2) + 0.5], dtick=1 + max(distances) // 6
    )
    x = axis("Episodes (uneven steps)", type="category", nticks=14, tickangle=0)
    return plot(
        "Mistakes after each episode",
        f"The number of mistakes goes from {distances[0]} to {distances[-1]}",
        [trace],
        x,
        y,
        HEIGHT,
    )


def estimator(result: EstimatorResult) -> dict[str, Figure]:
    x = axis("Sampled graphs, K", type="log", tickvals=SAMPLE_COUNTS[::2].tolist())
    size = line(
        SAMPLE_COUNTS[[0, -1]],
        [result.exact_size] * 2,
        "size of the exact gradient",
        TRUTH,
        width=2,
    )
    bias = line(SAMPLE_COUNTS, result.bias, "bias", LEARNED, markers=True)
    variance = line(SAMPLE_COUNTS, result.spread**2, "variance", LEARNED, markers=True)
    return {
        "bias": plot(
            "Bias: the estimate's average error",
            "The estimate's bias for each number of sampled graphs",
            [bias, size],
            x,
            axis("Bias (root mean square)", rangemode="tozero"),
            HEIGHT,
        ),
        "variance": plot(
            "Variance: the estimate's noise",
            "The estimate's variance for each number of sampled graphs",
            [variance],
            x,
            axis("Variance (mean over arrows)", rangemode="tozero"),
            HEIGHT,
        ),
    }
