"""Charts for the race on /adaptation."""

import numpy as np

from crl_core.data.arrays import Array
from crl_core.experiments.adaptation.pair import MODULES
from crl_core.experiments.adaptation.race import Race
from crl_core.plots.charts import Figure, Spec, axis, band, bars, cloud, floats, heat, line, plot
from crl_core.plots.palette import DIRECTIONS, TRUTH
from crl_core.plots.player import animated

LIKELIHOOD = "Log-likelihood (nats/row)"


def curves(result: Race, height: int = 400) -> Figure:
    x = result.examples
    models = zip((result.causal, result.anticausal), DIRECTIONS, strict=True)
    traces = [trace for values, style in models for trace in band(x, values, *style)]
    traces.append(line(x[[0, -1]], [np.median(result.optimum)] * 2, "optimum", TRUTH, width=2))
    alt = (
        "Log-likelihood of the causal and the anticausal model against examples seen after the "
        "change"
    )
    return plot(
        "Adapting after the change", alt, traces, axis("Examples seen"), axis(LIKELIHOOD), height
    )


def tables(result: Race) -> Figure:
    """Each model's marginal as bars beside the new truth, and its conditional as a heatmap."""
    *snapshots, truth = result.snapshots
    values = np.arange(1, truth.shape[-1] + 1)

    def changes(tables: Array) -> list[Spec]:
        return [
            change
            for table in tables
            for change in ({"y": floats(table[0])}, {"z": floats(table[1:])})
        ]

    traces: list[Spec] = []
    layout: Spec = {"height": 500, "showlegend": False, "annotations": [], "bargap": 0.15}
    labels = [("A", "Probability"), ("B", "Given A"), ("B", "Probability"), ("A", "Given B")]
    tallest, darkest = (
        float(result.snapshots[:, :, 0].max()),
        float(np.quantile(result.snapshots[:, :, 1:], 0.99)),
    )
    for index, (module, (x, y)) in enumerate(zip(MODULES, labels, strict=True)):
        direction, conditional = divmod(index, 2)
        role, suffix = DIRECTIONS[direction][1], str(index + 1).removeprefix("1")
        place: Spec = {"xaxis": f"x{suffix}", "yaxis": f"y{suffix}", "x": values}
        if conditional:
            traces.append(heat(truth[0, 1:], module, role, top=darkest, y=values, **place))
        else:
            traces.append({"type": "bar", "name": module, "marker": {"color": role.colour}} | place)
        left, bottom = 0.54 * conditional, 0.6 * (1 - direction)
        look = {"side": "right"} if conditional else {"range": [0, 1.1 * tallest]}
        layout[f"xaxis{suffix}"] = axis(x, domain=[left, left + 0.46], anchor=f"y{suffix}")
        layout[f"yaxis{suffix}"] = axis(
            y, anchor=f"x{suffix}", domain=[bottom, bottom + 0.33], showgrid=False, **look
        )
        heading = {
            "text": f"<b>{module}</b>",
            "font": {"color": role.colour, "size": 16},
            "showarrow": False,
        }
        above = {"x": left, "xanchor": "left", "y": bottom + 0.33, "yanchor": "bottom"}
        layout["annotations"].append(heading | above | {"xref": "paper", "yref": "paper"})
    for direction, suffix in enumerate(("", "3")):
        points = np.column_stack([values, truth[direction, 0]])
        traces.append(
            cloud(
                points,
                f"true {MODULES[2 * direction]}",
                TRUTH,
                size=8,
                opacity=1,
                xaxis=f"x{suffix}",
                yaxis=f"y{suffix}",
            )
        )
    frames = {
        f"{step * result.config.batch_size:,}": changes(tables)
        for step, tables in zip(result.snapshot_steps, snapshots, strict=True)
    }
    figure = Figure(
        "The four tables in one episode",
        "The four probability tables, adapting",
        traces,
        layout,
    )
    return animated(figure, "Examples seen: ", frames)


def _by_direction(title: str, values: tuple[float, float], y: str) -> Figure:
    traces = [
        bars([name], [value], name, role, ",.0f")
        for value, (name, role) in zip(values, DIRECTIONS, strict=True)
    ]
    alt = f"{title}: {values[0]:.0f} for the causal model, {values[1]:.0f} for the anticausal one"
    return plot(
        title,
        alt,
        traces,
        axis("Model"),
        axis(y, range=[0, 1.18 * max(*values, 1)]),
        260,
        showlegend=False,
    )


def workload(result: Race) -> dict[str, Figure]:
    numbers = result.numbers()
    distances = numbers["distance_causal"], numbers["distance_anticausal"]
    return {
        "parameters": _by_direction(
            "Parameters to relearn", result.parameters_to_relearn, "Free parameters"
        ),
        "distances": _by_direction("Distance to the new logits", distances, "Median, squared"),
    }
