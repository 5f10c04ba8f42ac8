"""Charts for /graph."""

from crl_core.evaluation.graph_recovery import GraphRecovery, Statuses
from crl_core.experiments.graph.experiment import SAMPLE_COUNTS, EstimatorResult
from crl_core.experiments.graph.result import GraphResult
from crl_core.learners.graphs.model import GraphModel
from crl_core.plots.dag import Drawing, learned_graph, true_graph
from crl_core.plots.palette import INTERVENTIONAL, LEARNED, TRUTH
from crl_core.plots.specs import Figure, axis, distinct_labels, floats, line, matrix, plot
from crl_core.plots.to_plotly import animated

HEIGHT = 370
SHOWN_CONDITIONS = 60


def graphs(result: GraphRecovery) -> dict[str, Figure]:
    true, names = result.true_graph, result.names
    return {
        "true_graph": true_graph(true, names, confounded=result.confounded, height=HEIGHT - 30),
        "learned_graph": learned_graph(result.learned_graph, true, names, result.statuses, HEIGHT),
    }


def history(result: GraphResult) -> dict[str, Figure]:
    labels, steps = result.names, result.found.history
    beliefs = matrix(
        "Edge beliefs; true edges framed",
        result.found.beliefs,
        labels,
        labels,
        "To",
        "From",
        marked=result.true_graph,
        height=HEIGHT,
    )
    frames = {
        str(episodes_seen): [{"z": floats(found.beliefs)}] for episodes_seen, found in steps.items()
    }
    player = animated(beliefs, "Episodes: ", frames, start=-1, pace=500)
    return {"beliefs": player, "shd": _shd_over_time(result)}


def learning(result: GraphResult) -> dict[str, Figure]:
    """Like `graphs`, but the learned graph moves with the animation of the edge beliefs."""
    drawing, frames = Drawing(result.names, result.true_graph), {}
    for episodes_seen, found in result.found.history.items():
        statuses = result.statuses and Statuses(found.confirmed, found.hidden)
        traces = drawing.judged(found.adjacency, result.true_graph, statuses)
        moving = ("x", "y", "name", "showlegend", "marker")
        frames[str(episodes_seen)] = [{key: trace[key] for key in moving} for trace in traces]
    still = graphs(result)
    playing = animated(still["learned_graph"], "", frames, start=-1, follows=True)
    return still | {"learned_graph": playing}


def targets(model: GraphModel) -> dict[str, Figure]:
    changed = model.structure.changed[:SHOWN_CONDITIONS]
    rows, columns = distinct_labels(model.conditions[: len(changed)]), distinct_labels(model.names)
    title = "The chance that each mechanism changed"
    if len(rows) < len(model.conditions):
        title += f", in the first {len(rows)}"
    height = max(140 + 22 * len(rows), 300)
    chart = matrix(
        title, changed, rows, columns, "Variable", "Condition", role=INTERVENTIONAL, height=height
    )
    return {"targets": chart}


def _shd_over_time(result: GraphResult) -> Figure:
    episodes, distances = [*result.distances], [*result.distances.values()]
    trace = line(episodes, distances, "", LEARNED, markers=True)
    trace["x"] = [str(count) for count in episodes]
    y = axis(
        "SHD (wrong pairs)", range=[-0.3, max(*distances, 2) + 0.5], dtick=1 + max(distances) // 6
    )
    x = axis("Episodes (uneven steps)", type="category", nticks=14, tickangle=0)
    return plot(
        "SHD over time", f"SHD goes from {distances[0]} to {distances[-1]}", [trace], x, y, 240
    )


def estimator(result: EstimatorResult) -> dict[str, Figure]:
    x = axis("Graphs sampled, K", type="log", tickvals=SAMPLE_COUNTS[::2].tolist())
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
            "Bias against the exact gradient",
            "The estimator's bias falls as K grows",
            [bias, size],
            x,
            axis("Root mean square over edges", rangemode="tozero"),
            HEIGHT,
        ),
        "variance": plot(
            "Variance between draws",
            "The estimator's variance falls as K grows",
            [variance],
            x,
            axis("Mean variance over edges", rangemode="tozero"),
            HEIGHT,
        ),
    }
