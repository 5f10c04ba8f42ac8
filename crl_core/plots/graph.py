"""Charts for /graph."""

from crl_core.experiments.discovery import Discovery
from crl_core.experiments.graph import SAMPLE_COUNTS, Estimator, LearnedGraph
from crl_core.plots.charts import Figure, axis, floats, line, matrix, plot
from crl_core.plots.dag import learned_graph, true_graph
from crl_core.plots.palette import LEARNED, TRUTH
from crl_core.plots.player import animated

HEIGHT = 370


def graphs(result: Discovery) -> dict[str, Figure]:
    true, names = result.true_graph, result.names
    return {
        "true_graph": true_graph(true, names, height=HEIGHT - 60),
        "learned_graph": learned_graph(result.learned_graph, true, names, HEIGHT - 30),
    }


def history(result: LearnedGraph) -> dict[str, Figure]:
    labels = result.names
    beliefs = matrix(
        "Edge beliefs; true edges framed",
        result.beliefs[-1],
        labels,
        labels,
        "To",
        "From",
        marked=result.true_graph,
        height=HEIGHT,
    )
    frames = {
        str(seen): [{"z": floats(table)}]
        for seen, table in zip(result.episodes_seen, result.beliefs, strict=True)
    }
    return {"beliefs": animated(beliefs, "Episodes: ", frames, start=-1), "shd": _distance(result)}


def _distance(result: LearnedGraph) -> Figure:
    distances = result.distances
    trace = line(result.episodes_seen, distances, "", LEARNED, markers=True) | {
        "x": [str(seen) for seen in result.episodes_seen]
    }
    y = axis(
        "SHD (wrong pairs)", range=[-0.3, max(*distances, 2) + 0.5], dtick=1 + max(distances) // 6
    )
    x = axis("Episodes (uneven steps)", type="category", nticks=14, tickangle=0)
    return plot(
        "SHD over time", f"SHD goes from {distances[0]} to {distances[-1]}", [trace], x, y, 240
    )


def estimator(result: Estimator) -> dict[str, Figure]:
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
