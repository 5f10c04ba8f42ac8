"""Charts for /images."""

import base64
from io import BytesIO

import numpy as np
import pandas as pd
from PIL import Image

from crl_core.data.arrays import Array
from crl_core.experiments.images import POSITIONS, ImagesResult
from crl_core.plots.palette import INTERVENTIONAL, LEARNED, OBSERVATIONAL, TRUTH, Role
from crl_core.plots.specs import HIDDEN, Figure, Spec, axis, bars, cloud, floats, line, names, plot
from crl_core.plots.to_plotly import animated
from crl_core.worlds.ball_scenes import COORDINATES

CODES = names("ẑ", 4)
LATENTS = list(COORDINATES.values())


def _png(pixels: Array) -> str:
    file = BytesIO()
    Image.fromarray(pixels).save(file, "png")
    return "data:image/png;base64," + base64.b64encode(file.getvalue()).decode()


def strip(title: str, rows: Array, labels: list[str] | None = None, height: int = 135) -> Figure:
    """Frames side by side; `rows` is `(rows, frames, H, W, 3)`."""
    framed = np.pad(rows, [(0, 0), (0, 0), (1, 1), (1, 1), (0, 0)], constant_values=150)
    trace = {
        "type": "image",
        "source": _png(np.vstack([np.hstack(list(row)) for row in framed])),
        "hoverinfo": "skip",
    }
    centres = (np.arange(rows.shape[1]) + 0.5) * (rows.shape[3] + 2)
    ticks: Spec = {"tickvals": centres.tolist(), "ticktext": labels} if labels else HIDDEN
    x = ticks | {"constraintoward": "left"}
    return plot(title, title, [trace], x, HIDDEN, height)


def samples(result: ImagesResult) -> Figure:
    return strip("Frames that the learner has not seen", result.frames[None])


def data(result: ImagesResult) -> dict[str, Figure]:
    latent = result.config.moved_latent
    # A ball covers any one pixel in few frames, so the mean is faint without more contrast.
    ink = 255.0 - result.means[latent]
    means = (255 - ink * 255 / ink.max()).astype(np.uint8)
    labels = [f"{value:.2f}" for value in result.do_values]
    return {
        "means": strip(
            f"Mean image under each do({LATENTS[latent]}), contrast stretched",
            means[None],
            labels,
            200,
        ),
        "reconstructions": strip(
            "Frames, and their reconstructions from the 25 smooth features",
            np.stack([result.frames, result.reconstructions]),
            height=260,
        ),
    }


def codes(result: ImagesResult) -> dict[str, Figure]:
    own, figures = result.own_correlations, {}
    for latent, name in enumerate(LATENTS):
        points = np.column_stack([result.latents[:350, latent], result.codes[:350, latent]])
        ends = np.tile([points[:, 1].min(), points[:, 1].max(), np.nan], len(result.do_values))
        do_lines = line(
            np.repeat(result.do_values, 3),
            ends,
            "do-values",
            Role(INTERVENTIONAL.colour, "dash"),
            width=1.5,
        )
        figures[f"code_{latent + 1}"] = plot(
            f"{CODES[latent]} and {name}: r = {own[latent]:.3f}",
            f"Code {CODES[latent]} against {name}, with the do-values marked",
            [cloud(points, "frames", OBSERVATIONAL, size=4), do_lines],
            axis(f"True {name} (0 to 1)"),
            axis(f"Code {CODES[latent]} (standardised)"),
            280,
            showlegend=False,
        )
    return figures


def moving(result: ImagesResult) -> Figure:
    latent, middle = result.config.moved_latent, len(POSITIONS) // 2
    shifts = result.moving_codes[latent] - result.moving_codes[latent, middle]
    shifts = np.where(abs(shifts) < 0.05, 0.0, shifts)  # or a bar would read −0.0
    reach = 1.25 * max(float(abs(shifts).max()), 0.1)
    traces = [
        {"type": "image", "hoverinfo": "skip"},
        bars(CODES, shifts[0], "change in the code", LEARNED, "+.1f")
        | {"xaxis": "x2", "yaxis": "y2"},
    ]
    figure = plot(
        f"Drag the slider to move {LATENTS[latent]}",
        "A frame, and how far each code has moved from its value at the centre",
        traces,
        HIDDEN | {"domain": [0, 0.38]},
        HIDDEN,
        440,
        showlegend=False,
        xaxis2=axis("Code", domain=[0.5, 1], anchor="y2"),
        yaxis2=axis(
            "Change (standard deviations)",
            anchor="x2",
            side="right",
            range=[-reach, reach],
            zeroline=True,
        ),
    )
    border = [(1, 1), (1, 1), (0, 0)]
    frames: dict[str, list[Spec]] = {
        f"{position:.2f}": [
            {"source": _png(np.pad(frame, border, constant_values=150))},
            {"y": floats(shift)},
        ]
        for position, frame, shift in zip(
            POSITIONS, result.moving_frames[latent], shifts, strict=True
        )
    }
    return animated(figure, f"{LATENTS[latent]} = ", frames)


def by_count(result: ImagesResult, measured: pd.DataFrame, published: pd.DataFrame) -> Figure:
    """Both tables have the columns of assets/results.csv, for this mechanism."""

    def series(table: pd.DataFrame, name: str, role: Role) -> Spec:
        return line(
            table["setting"].astype(int).to_numpy(),
            table["mean"].to_numpy(),
            name,
            role,
            markers=True,
        )

    values_given = measured["measure"] == "Do-values told"
    here = np.array([[result.config.do_values, result.numbers()["mcc"]]])
    traces = [
        series(measured[values_given], "ours, told", LEARNED),
        series(measured[~values_given], "ours, not told", Role(LEARNED.colour, "dash", "square")),
        series(published, "the paper, told", TRUTH),
        cloud(here, "this run", INTERVENTIONAL, size=17, opacity=1),
    ]
    alt = "MCC against the number of do-values, measured here and as published"
    return plot(
        "MCC by number of do-values (mean of five seeds)",
        alt,
        traces,
        axis("Do-values per latent", dtick=1),
        axis("MCC (0 to 100)", range=[0, 106]),
        330,
    )
