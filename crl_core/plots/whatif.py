"""Charts for /whatif: the data of its two draggable figures, and still versions for a notebook."""

from base64 import b64encode
from dataclasses import replace
from typing import Any

import numpy as np

from crl_core.data.arrays import Array
from crl_core.experiments.whatif.base import WhatIfResult, label
from crl_core.experiments.whatif.pictures import PicturesResult
from crl_core.experiments.whatif.result import AnswersResult
from crl_core.formatting import counted
from crl_core.plots import dag
from crl_core.plots.draggable import COLOURS
from crl_core.plots.palette import LEARNED, OBSERVATIONAL, TRUTH
from crl_core.plots.plotly_specs import HIDDEN, Figure, axis, cloud, floats, line, plain, plot
from crl_core.worlds.everyday import HEIGHT, WIDTH

TITLES = {
    "edited": "Edit one code alone",
    "doing": "Ask the causal model",
    "real": "What really happens",
}
SHADES = ["#0b1030", "#8a6a3c", "#fff3b0"]  # from no light to full light, in equal steps


def _dragged(result: WhatIfResult) -> dict[str, Any]:
    return {
        "state": {"value": result.config.value},
        "values": result.values.tolist(),
        "names": [*map(label, result.names)],
        "cause": result.cause,
        "colours": COLOURS,
    }


def answers_data(result: AnswersResult) -> dict[str, Any]:
    return _dragged(result) | {
        "effect": result.effect,
        "graphTitle": f"Model after {counted(len(result.interventions), 'experiment')}",
        "points": result.rows[:, [result.cause, result.effect]].tolist(),
        "curves": {name: curve.tolist() for name, curve in result.curves.items()},
        "means": result.predictions[0].tolist(),
        "spreads": result.spreads.tolist(),
        "arrows": [
            [cause, effect, bool(result.statuses.confirmed[cause, effect])]
            for cause, effect in np.argwhere(result.learned_graph).tolist()
        ],
        "confounded": np.argwhere(
            np.triu(result.statuses.hidden | result.statuses.hidden.T)
        ).tolist(),
    }


def pictures_data(result: PicturesResult) -> dict[str, Any]:
    return _dragged(result) | {
        "size": [WIDTH, HEIGHT],
        "shades": [list(bytes.fromhex(shade[1:])) for shade in SHADES],
        "titles": TITLES,
        "examples": [*map(_as_bytes, result.examples)],
        "pictures": {name: [*map(_as_bytes, each)] for name, each in result.pictures.items()},
    }


def _as_bytes(picture: Array) -> str:
    return b64encode((255 * picture.clip(0, 1)).round().astype(np.uint8).tobytes()).decode()


def answers(result: AnswersResult) -> Figure:
    x, curves = result.values, result.curves
    cause, effect = (plain(label(result.names[each])) for each in (result.cause, result.effect))
    points = result.rows[:, [result.cause, result.effect]]
    outline = np.r_[x, x[::-1]], np.r_[curves["low"], curves["high"][::-1]]
    filled: dict[str, Any] = {
        "fill": "toself",
        "fillcolor": LEARNED.faded(0.25),
        "hoverinfo": "skip",
    }
    traces = [
        cloud(points, "", OBSERVATIONAL, opacity=0.3),
        line(*outline, "", LEARNED, width=0, **filled),
        line(x, curves["seeing"], "seeing (regression)", replace(OBSERVATIONAL, dash="dash")),
        line(x, curves["doing"], "doing (causal model)", LEARNED),
    ]
    if "real" in curves:
        traces.append(line(x, curves["real"], "what really happens", TRUTH))
    alt = f"The average of {effect} at each value of {cause}, by each answer"
    return plot("Seeing and doing", alt, traces, axis(cause), axis(effect), 380)


def graphs(result: AnswersResult) -> dict[str, Figure]:
    names, learned = result.names, result.learned_graph
    if not (reality := result.reality):
        return {"learned_graph": dag.found_graph(learned, names, result.statuses)}
    return {
        "learned_graph": dag.learned_graph(learned, reality.graph, names, result.statuses, 330),
        "true_graph": dag.true_graph(
            reality.graph, names, confounded=reality.confounded, height=330
        ),
    }


def pictures(result: PicturesResult) -> dict[str, Figure]:
    shown = [name for name in TITLES if name in result.pictures]
    return {name: _picture(TITLES[name], result.pictures[name][result.stop]) for name in shown}


def observations(result: PicturesResult) -> dict[str, Figure]:
    numbered = enumerate(result.examples[:3], 1)
    return {f"observation_{k}": _picture(f"Observation {k}", each) for k, each in numbered}


def _picture(title: str, pixels: Array) -> Figure:
    trace = {
        "type": "heatmap",
        "z": floats(pixels.reshape(HEIGHT, WIDTH)),
        "colorscale": [[k / (len(SHADES) - 1), shade] for k, shade in enumerate(SHADES)],
        "zmin": 0,
        "zmax": 1,
        "showscale": False,
    }
    upright = HIDDEN | {"autorange": "reversed", "scaleanchor": "x"}
    return plot(title, f"{title}: a picture of the room", [trace], HIDDEN, upright, 260)
