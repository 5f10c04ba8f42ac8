"""Charts for /data."""

import numpy as np

from crl_core.analysis.analyse_table import Analysis
from crl_core.data.arrays import subsample
from crl_core.data.dataset import Dataset
from crl_core.evaluation.graph_recovery import statuses_of
from crl_core.plots import dag, graph
from crl_core.plots.palette import INTERVENTIONAL, conditions
from crl_core.plots.plotly_specs import Figure, axis, cloud, distinct_labels, matrix, plain, plot

MOST_LABELLED_CODES = 8  # with more, the numbers do not fit in their cells
POINTS = 400  # in a chart on the first screen, from all its conditions together
HEIGHT = 380


def arrows(answer: Analysis) -> dict[str, Figure]:
    model = answer.graph
    assert model
    drawn = dag.found_graph(model.adjacency, model.names, statuses_of(model))
    return {"learned_graph": drawn} | graph.targets(model)


def clouds(answer: Analysis) -> dict[str, Figure]:
    """The observations, and the codes if there are any."""
    assert answer.observed
    columns = "the first two columns" if answer.observed.names[1:] else "the column"
    figures = {"observed": _by_condition(answer.observed, f"Observed: {columns}")}
    if answer.codes:
        codes = "the first two codes" if answer.codes.names[1:] else "the code"
        figures["first_codes"] = _by_condition(answer.codes, f"Learned: {codes}")
    return figures


def _by_condition(data: Dataset, title: str) -> Figure:
    """The first two columns. A single column gets a row of points for each condition."""
    parts = [(data.baseline_name, data.baseline), *data.conditions.items()]
    roles = conditions(len(parts))
    parts = parts[: len(roles)]
    labels, traces = distinct_labels(name for name, _ in parts), []
    for place, (_, frame) in enumerate(parts):
        rows = subsample(frame.to_numpy(float), POINTS // len(parts))
        points = np.column_stack([rows, np.full(len(rows), place)])[:, :2]
        traces.append(cloud(points, labels[place], roles[place], size=6))
    x, *others = (plain(name) for name in data.names[:2])
    y = axis(others[0]) if others else axis("Condition", showticklabels=False)
    alt = f"A scatter plot of {' and '.join([x, *others])}, coloured by condition"
    return plot(title, alt, traces, axis(x), y, HEIGHT)


def shifts(codes: Dataset) -> Figure:
    """The mean and standard deviation of each code in each condition.

    A cell's colour is the Hellinger distance from the baseline, with both taken as Gaussians.
    """
    parts = [rows.to_numpy() for rows in codes.conditions.values()]
    means = np.array([rows.mean(axis=0) for rows in parts])
    spreads = np.array([rows.std(axis=0) for rows in parts])
    overlap = np.sqrt(2 * spreads / (1 + spreads**2)) * np.exp(-(means**2) / (4 * (1 + spreads**2)))
    title = "Each code's mean ± standard deviation"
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
