"""Charts for /supports."""

from itertools import product
from typing import Any

import numpy as np

from crl_core.data.arrays import Array
from crl_core.data.spelling import subscript
from crl_core.experiments.recovery import displayed
from crl_core.experiments.supports.result import Supports
from crl_core.plots.charts import Figure, Spec, axis, cloud, line, matrix, names, plot
from crl_core.plots.dag import PLAIN, Drawing, describe
from crl_core.plots.palette import INTERVENTIONAL, LEARNED, OBSERVATIONAL, TRUTH, WRONG, Role

HEIGHT = 370


def _clouds(result: Supports, space: str, **style: Any) -> list[Spec]:
    parts = [
        (result.observed, "observed", OBSERVATIONAL),
        (result.intervened, "intervened", INTERVENTIONAL),
    ]
    return [cloud(getattr(part, space), name, role, **style) for part, name, role in parts if part]


def three_views(result: Supports) -> dict[str, Figure]:
    """The clouds come first in each figure, in one order, which is how a selection finds them."""
    gap, labels = result.gap, displayed(result.names)
    corners = np.vstack(
        [
            [*zip(x[[0, 1, 1, 0, 0]], y[[0, 0, 1, 1, 0]], strict=True), (np.nan, np.nan)]
            for x, y in product(*gap.spans)
        ]
    )
    across, up = np.array([gap.farthest, gap.nearest]).T
    witness = line(
        across,
        up,
        f"gap {gap.distance:.2f}",
        Role(WRONG.colour, symbol="x"),
        markers=True,
    )
    witness["marker"]["size"] = [13, 0]
    box = line(corners[:, 0], corners[:, 1], "product", TRUTH, width=2, hoverinfo="skip")
    latents = [axis(f"Latent {labels[latent]}") for latent in result.pair]
    codes = [
        axis(f"Code {subscript('ẑ', result.alignment.matches[latent])} (standardised)")
        for latent in result.pair
    ]
    scene: Spec = {
        f"{name}axis": {
            "title": {"text": subscript("x′", index)},
            "showticklabels": False,
            "gridcolor": TRUTH.faded(0.35),
            "showspikes": False,
        }
        for index, name in enumerate("xyz")
    }
    linked = {"clouds": 1 + bool(result.intervened)}
    scene |= {
        "dragmode": "turntable",
        "aspectmode": "cube",
        "camera": {"eye": {"x": 2.0, "y": 1.7, "z": 1.0}},
    }
    return {
        "latent_space": plot(
            "Latent space",
            "The pair of latents, inside the product of their supports, with a gap of "
            f"{gap.distance:.2f}",
            [*_clouds(result, "latents"), box, witness],
            latents[0],
            latents[1],
            HEIGHT,
            dragmode="lasso",
            meta=linked,
        ),
        "observation_space": Figure(
            "Observation space",
            "The same points on the curved surface of the observations, in three dimensions",
            _clouds(result, "observations", size=2.5, opacity=1),
            {"scene": scene, "height": HEIGHT, "showlegend": False, "meta": linked},
        ),
        "learned_code": plot(
            "Learned code",
            "The same points in the learned code",
            _clouds(result, "codes"),
            codes[0],
            codes[1],
            HEIGHT,
            dragmode="lasso",
            meta=linked,
        ),
    }


def graph(result: Supports, height: int = 200) -> Figure:
    targets = result.change.targets
    incoming = result.true_graph & np.isin(np.arange(len(result.names)), targets)
    fate = "cut" if result.change.cut else "altered" if result.config.own_lines else "weakened"
    labels = displayed(result.names)
    drawing = Drawing(labels, result.true_graph)
    traces = [
        *drawing.arrows(result.true_graph & ~incoming, "", PLAIN),
        *drawing.arrows(incoming, fate, Role(INTERVENTIONAL.colour, "dot")),
    ]
    alt = (
        f"The true graph: {describe(result.true_graph, labels)}. {fate.capitalize()}: "
        f"{describe(incoming, labels)}"
    )
    return drawing.figure("True graph", traces, alt, intervened=targets, height=height)


def blocks(result: Supports) -> dict[str, Figure]:
    rows, columns = names("ẑ", len(result.names)), displayed(result.names)

    def table(
        title: str, values: Array, role: Role = LEARNED, marked: Array | None = None
    ) -> Figure:
        return matrix(
            title,
            values,
            rows,
            columns,
            "True latent",
            "Code",
            role=role,
            marked=marked,
            height=340,
        )

    if result.blocks is None:
        matched = np.arange(len(rows))[:, None] == result.alignment.matches
        return {
            "found": table("|Correlation|, matches framed", result.alignment.shown, marked=matched)
        }
    allowed = result.blocks.predicted
    predicted = table("The true split: framed entries are 0", allowed * 0.5, TRUTH, ~allowed)
    predicted.data[0] |= {"text": np.where(allowed, "any", "0").tolist(), "texttemplate": "%{text}"}
    return {
        "found": table("Learned A, as shares of a row", result.blocks.shares, marked=~allowed),
        "predicted": predicted,
    }


def unmixing_data(result: Supports) -> dict[str, Any]:
    tables = {
        name: None if value is None else np.round(value, 3).tolist()
        for name, value in vars(result.unmixing).items()
    }
    colours = {
        "observed": OBSERVATIONAL.colour,
        "intervened": INTERVENTIONAL.colour,
        "axis": LEARNED.colour,
        "truth": TRUTH.colour,
    }
    return tables | {
        "colours": colours,
        "latents": [displayed(result.names)[latent] for latent in result.pair],
    }
