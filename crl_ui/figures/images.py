"""Charts and readings for /images."""

import base64
from io import BytesIO

import numpy as np
import pandas as pd
from PIL import Image

from crl_core.data.arrays import Array
from crl_core.experiments.images import POSITIONS, ImageRun, ImagesConfig, interventions_needed
from crl_core.scoring import correlations
from crl_core.worlds.scenes import COORDINATES, SIZE
from crl_ui.charts import (
    HIDDEN,
    INTERVENTIONAL,
    LEARNED,
    OBSERVATIONAL,
    TRUTH,
    Figure,
    Reading,
    Role,
    Spec,
    animated,
    axis,
    bars,
    cloud,
    floats,
    line,
    names,
    plot,
)

CODES = names("ẑ", 4)
STRAIGHT = 0.95  # the correlation from which a code counts as following its coordinate
RESPONDS = 0.05  # a code responds if it travels this share of the way of the one that moves most


def moved(config: ImagesConfig) -> int:
    return list(config.settings()["moved"].options).index(config.moved)


def _png(pixels: Array) -> str:
    file = BytesIO()
    Image.fromarray(pixels).save(file, "png")
    return "data:image/png;base64," + base64.b64encode(file.getvalue()).decode()


def _strip(title: str, rows: Array, labels: list[str] | None = None, height: int = 135) -> Figure:
    """Frames side by side; `rows` is `(rows, frames, H, W, 3)`."""
    framed = np.pad(rows, [(0, 0), (0, 0), (1, 1), (1, 1), (0, 0)], constant_values=150)
    trace = {
        "type": "image",
        "source": _png(np.vstack([np.hstack(list(row)) for row in framed])),
        "hoverinfo": "skip",
    }
    centres = (np.arange(rows.shape[1]) + 0.5) * (SIZE + 2)
    x = (
        {"tickvals": centres.tolist(), "ticktext": labels, "constraintoward": "left"}
        if labels
        else HIDDEN | {"constraintoward": "left"}
    )
    return plot(title, title, [trace], x, HIDDEN, height)


def samples(result: ImageRun) -> Figure:
    return _strip("Frames that the learner has not seen", result.frames[None])


def data(config: ImagesConfig, result: ImageRun) -> dict[str, Figure]:
    latent = moved(config)
    # A ball is seldom in any one place, so the mean is faint until its contrast is stretched.
    ink = 255.0 - result.means[latent]
    means = (255 - ink * 255 / ink.max()).astype(np.uint8)
    labels = [f"{value:.2f}" for value in result.do_values]
    return {
        "means": _strip(
            f"Mean image under each do({COORDINATES[latent]}), contrast stretched",
            means[None],
            labels,
            200,
        ),
        "reconstructions": _strip(
            "Frames, and their reconstructions from the 25 smooth features",
            np.stack([result.frames, result.reconstructions]),
            height=260,
        ),
    }


def codes(result: ImageRun) -> dict[str, Figure]:
    own, figures = np.diagonal(correlations(result.codes, result.latents)), {}
    for latent, name in enumerate(COORDINATES):
        points = np.column_stack([result.latents[:350, latent], result.codes[:350, latent]])
        ends = np.tile([points[:, 1].min(), points[:, 1].max(), np.nan], len(result.do_values))
        pins = line(
            np.repeat(result.do_values, 3),
            ends,
            "do-values",
            Role(INTERVENTIONAL.colour, "dash"),
            width=1.5,
        )
        figures[f"code_{latent + 1}"] = plot(
            f"{CODES[latent]} and {name}: r = {own[latent]:.3f}",
            f"Code {CODES[latent]} against {name}, with the do-values marked",
            [cloud(points, "frames", OBSERVATIONAL, size=4), pins],
            axis(f"True {name} (0 to 1)"),
            axis(f"Code {CODES[latent]} (standardised)"),
            280,
            showlegend=False,
        )
    return figures


def reading(config: ImagesConfig, result: ImageRun) -> Reading:
    numbers = result.numbers()
    head = (
        f"**MCC {numbers['mcc']:.1f} with {config.do_values} "
        f"{'do-value' if config.do_values == 1 else 'do-values'} per latent.**"
    )
    if config.do_values == 1:
        return Reading(
            "bad",
            f"{head} Pixels are no polynomial of the positions, so being constant at one value "
            "says nothing about the code anywhere else.",
        )
    if numbers["weakest_correlation"] >= STRAIGHT:
        spacing = "" if config.told else " The learner had to estimate their order and spacing."
        return Reading(
            "good",
            f"{head} Each code is held constant at the do-values, and smoothness fills in between "
            f"them.{spacing}",
        )
    why = (
        "With little smoothing the code can bend freely between the do-values."
        if config.smoothing < 3
        else "There are too few do-values to hold the code straight between them."
    )
    return Reading(
        "bad",
        f"{head} The weakest code correlates only {numbers['weakest_correlation']:.2f}. {why}",
    )


def moving(config: ImagesConfig, result: ImageRun) -> Figure:
    latent, middle = moved(config), len(POSITIONS) // 2
    shifts = result.moving_codes[latent] - result.moving_codes[latent, middle]
    reach = 1.25 * float(abs(shifts).max())
    traces = [
        {"type": "image", "hoverinfo": "skip"},
        bars(CODES, shifts[0], "change in the code", LEARNED, "+.1f")
        | {"xaxis": "x2", "yaxis": "y2"},
    ]
    figure = plot(
        f"Drag the slider to move {COORDINATES[latent]}",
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
    return animated(figure, f"{COORDINATES[latent]} = ", frames)


def moving_reading(config: ImagesConfig, result: ImageRun) -> Reading:
    latent = moved(config)
    travel = result.responses(latent)
    responding = [
        code for code, far in zip(CODES, travel, strict=True) if far >= RESPONDS * travel.max()
    ]
    head = (
        f"**Moving {COORDINATES[latent]} moves {len(responding)} of 4 codes: "
        f"{', '.join(responding)}.** The runner-up travels "
        f"{np.sort(travel)[-2] / travel.max():.0%} as far as the leader."
    )
    if result.numbers()["weakest_correlation"] < STRAIGHT:
        return Reading(
            "bad",
            f"{head} The do-values are too few, or the encoder too rough, to keep the codes "
            "straight and apart.",
        )
    return Reading("good" if responding == [CODES[latent]] else "neutral", head)


def by_count(
    config: ImagesConfig, result: ImageRun, measured: pd.DataFrame, published: pd.DataFrame
) -> Figure:
    """Both tables have the columns of assets/results.csv, for this mechanism."""

    def series(table: pd.DataFrame, name: str, role: Role) -> Spec:
        return line(
            table["setting"].astype(int).to_numpy(),
            table["mean"].to_numpy(),
            name,
            role,
            markers=True,
        )

    told = measured["measure"] == "Do-values told"
    here = np.array([[config.do_values, result.numbers()["mcc"]]])
    traces = [
        series(measured[told], "ours, told", LEARNED),
        series(measured[~told], "ours, not told", Role(LEARNED.colour, "dash", "square")),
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


def bound(config: ImagesConfig) -> str:
    needed = interventions_needed(config.epsilon, config.delta, config.curvature, config.density)
    return (
        f"For these values the bound asks for **{needed:,} do-values**. That is an illustration, "
        "not a guarantee: it assumes random values that cover the support and leave the other "
        "supports alone, and these scenes use a fixed grid on 0.25 to 0.75."
    )
