"""Charts for /data."""

import numpy as np

from crl_core.analysis.analyse_table import Analysis
from crl_core.data.dataset import Dataset
from crl_core.evaluation.graph_recovery import statuses_of
from crl_core.plots import dag, graph
from crl_core.plots.palette import INTERVENTIONAL
from crl_core.plots.specs import Figure, distinct_labels, matrix

MOST_LABELLED_CODES = 8  # with more, the numbers do not fit in their cells


def arrows(answer: Analysis) -> dict[str, Figure]:
    model = answer.graph
    assert model
    drawn = dag.found_graph(model.adjacency, model.names, statuses_of(model))
    return {"learned_graph": drawn} | graph.targets(model)


def shifts(codes: Dataset) -> Figure:
    """The mean and standard deviation of each code in each condition.

    A cell's colour is the Hellinger distance from the baseline, with both taken as Gaussians.
    """
    parts = [rows.to_numpy() for rows in codes.conditions.values()]
    means = np.array([rows.mean(axis=0) for rows in parts])
    spreads = np.array([rows.std(axis=0) for rows in parts])
    overlap = np.sqrt(2 * spreads / (1 + spreads**2)) * np.exp(-(means**2) / (4 * (1 + spreads**2)))
    title = "What each condition did: mean ± spread, against the baseline's 0 ± 1"
    rows, height = distinct_labels(codes.conditions), 120 + 30 * len(means)
    chart = matrix(
        title,
        np.sqrt(1 - np.minimum(overlap, 1)),
        rows,
        codes.names,
        "Code",
        "Condition",
        role=INTERVENTIONAL,
        height=height,
    )
    cells = [
        [f"{mean:z.1f} ± {sd:.2f}" for mean, sd in zip(*row, strict=True)]
        for row in zip(means, spreads, strict=True)
    ]
    chart.data[0] |= {
        "text": cells,
        "texttemplate": "%{text}" if len(codes.names) <= MOST_LABELLED_CODES else "",
        "hovertemplate": "%{text}<extra></extra>",
        "showscale": False,
    }
    return chart
