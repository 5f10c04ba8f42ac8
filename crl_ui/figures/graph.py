"""Charts and readings for /graph."""

from string import ascii_uppercase

import numpy as np

from crl_core.experiments.graph import SAMPLE_COUNTS, Estimator, GraphConfig, LearnedGraph
from crl_ui.charts import (
    LEARNED,
    TRUTH,
    Figure,
    Reading,
    animated,
    axis,
    floats,
    line,
    matrix,
    plot,
)
from crl_ui.figures.dag import learned_graph, true_graph

HEIGHT = 370


def graphs(result: LearnedGraph) -> dict[str, Figure]:
    labels = list(ascii_uppercase[: len(result.truth)])
    beliefs = matrix(
        "Edge beliefs; true edges framed",
        result.beliefs[-1],
        labels,
        labels,
        "To",
        "From",
        marked=result.truth,
        height=HEIGHT,
    )
    frames = {
        str(seen): [{"z": floats(table)}]
        for seen, table in zip(result.episodes_seen, result.beliefs, strict=True)
    }
    return {
        "true_graph": true_graph(result.truth, labels, height=HEIGHT - 60),
        "learned_graph": learned_graph(result.graphs[-1], result.truth, labels, HEIGHT - 30),
        "beliefs": animated(beliefs, "Episodes: ", frames, start=-1),
    }


def distance(result: LearnedGraph) -> Figure:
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


def reading(config: GraphConfig, result: LearnedGraph) -> Reading:
    numbers = result.numbers()
    if numbers["exact"]:
        wrong = np.flatnonzero(result.distances)
        since = (
            f"since episode {result.episodes_seen[wrong[-1] + 1]}"
            if len(wrong)
            else "from the start"
        )
        return Reading("good", f"**The learned graph is exact: SHD 0**, and has been {since}.")
    head = f"**The learned graph is wrong: SHD {numbers['shd']}.**"
    if numbers["two_way_edges"]:
        return Reading(
            "bad",
            f"{head} Edges run both ways for {numbers['two_way_edges']} of the pairs. A child "
            "helps to predict its parent, and nothing in this method forbids a cycle.",
        )
    return Reading(
        "bad",
        f"{head} There is too little evidence to find and orient every edge. Add episodes or rows.",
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


def estimator_reading(result: Estimator) -> Reading:
    return Reading(
        "neutral",
        f"**The bias falls from {result.bias[0]:.3f} at K = 1 to {result.bias[-1]:.3f} at K = "
        f"{SAMPLE_COUNTS[-1]:,}.** With one sample the likelihood cancels out, so the estimate is "
        "pure noise around zero.",
    )
