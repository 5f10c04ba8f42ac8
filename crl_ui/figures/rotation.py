"""Charts and readings for /rotation."""

import numpy as np

from crl_core.data.arrays import Array
from crl_core.experiments.rotation import Rotation, RotationConfig
from crl_core.learners.graphs.rotation import STARTS
from crl_ui.charts import (
    ANTICAUSAL,
    CAUSAL,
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
    cloud,
    floats,
    line,
    plot,
)

CLOSE = 5  # degrees


def _clouds(rows: list[Array], **options: object) -> list[Spec]:
    before, after = rows
    return [
        cloud(before, "before", OBSERVATIONAL, size=4) | options,
        cloud(after, "after a change", INTERVENTIONAL, size=4) | options,
    ]


def _reach(result: Rotation) -> float:
    """A radius that holds nearly every point, however it is turned."""
    return float(np.quantile(np.linalg.norm(np.vstack(result.causal), axis=1), 0.98))


def three_views(config: RotationConfig, result: Rotation) -> dict[str, Figure]:
    angle = float(result.path.angles[0 if config.encoder == "hand" else -1, 0])

    bare = {"showticklabels": False, "showgrid": False, "zeroline": True}

    def view(title: str, rows: list[Array], x: str, y: str) -> Figure:
        return plot(
            title,
            f"{title}: {y} against {x}, before and after a change to the cause",
            _clouds(rows),
            axis(x, **bare),
            axis(y, scaleanchor="x", range=[-_reach(result), _reach(result)], **bare),
            215,
            showlegend=False,
        )

    return {
        "causal_pair": view("Cause and effect", list(result.causal), "A", "B"),
        "observed": view(
            f"Observed, turned by {config.decoder_angle}°", result.seen_through(0), "X", "Y"
        ),
        "encoded": view(
            f"Encoder's output at {np.degrees(angle) % 180:.0f}°",
            result.seen_through(angle),
            "U",
            "V",
        ),
    }


def landscape(config: RotationConfig, result: Rotation) -> Figure:
    """Regret against θ_E, with the descent playing on it and the encoder's output beside it."""
    degrees = np.arange(181)
    regrets = -result.landscape(np.radians(degrees)).mean(axis=1).T / result.episode_rows
    valid = np.array([-config.decoder_angle % 180, (90 - config.decoder_angle) % 180])
    traces = [
        cloud(np.zeros((1, 2)), "encoder", Role(LEARNED.colour), size=17, opacity=1, zorder=1),
        *_clouds(list(result.causal), xaxis="x2", yaxis="y2", showlegend=False),
        line(degrees, regrets[0], "U→V", CAUSAL),
        line(degrees, regrets[1], "V→U", ANTICAUSAL),
        line(
            np.repeat(valid, 3),
            np.tile([regrets.min(), regrets.max(), np.nan], 2),
            "valid solutions",
            TRUTH,
            width=2,
        ),
    ]
    square = HIDDEN | {"range": [-_reach(result), _reach(result)]}
    figure = plot(
        "Regret by encoder angle, and the descent",
        "Regret against the encoder's angle, for both directions",
        traces,
        axis("Encoder angle θ<sub>E</sub> (degrees)", domain=[0, 0.76], range=[-3, 183], dtick=30),
        axis("Regret (nats/row)"),
        325,
        xaxis2=square | {"domain": [0.78, 1], "anchor": "y2"},
        yaxis2=square | {"anchor": "x2", "scaleanchor": "x2"},
    )
    paths, frames = result.path, {}
    for step in np.unique(np.geomspace(1, len(paths.angles), 22).round().astype(int) - 1):
        angle, belief, regret = (
            part[step, 0] for part in (paths.angles, paths.beliefs, paths.regrets)
        )
        turned = np.degrees(angle) % 180
        points = [np.array([[turned, regret / result.episode_rows]]), *result.seen_through(angle)]
        frames[f"{step}: {turned:.0f}°, σ(γ) = {belief:.2f}"] = [
            {"x": floats(rows[:, 0]), "y": floats(rows[:, 1])} for rows in points
        ]
    return animated(figure, "Step ", frames, start=0 if config.encoder == "hand" else -1, pace=280)


def descent(result: Rotation) -> dict[str, Figure]:
    angles, beliefs = (
        np.degrees(result.path.angles[:, 0]),
        result.path.beliefs[:, 0],
    )
    steps = np.arange(len(angles))
    return {
        "angle": plot(
            "The angle, as it is learned",
            "The encoder's angle at each step",
            [line(steps, angles, "", LEARNED)],
            axis("Step"),
            axis("θ<sub>E</sub> (degrees)"),
            230,
        ),
        "belief": plot(
            "The direction, as it is learned",
            "The belief in U→V at each step",
            [line(steps, beliefs, "", LEARNED)],
            axis("Step"),
            axis("σ(γ), belief in U→V", range=[-0.02, 1.02]),
            230,
        ),
    }


def reading(config: RotationConfig, result: Rotation) -> Reading:
    numbers = result.numbers()
    error, cause = numbers["angle_error"], "U" if numbers["belief"] >= 0.5 else "V"
    origin = (
        f"From your {config.encoder_angle}°, descent"
        if config.encoder == "hand"
        else f"The best of {STARTS} descents"
    )
    ends = f"{origin} ends at {numbers['encoder_angle']:.0f}° and takes {cause} for the cause"
    if error <= CLOSE:
        return Reading(
            "good",
            f"**{ends}, {error:.1f}° from the truth**, up to sign. Orange points come after a "
            "change to A.",
        )
    why = (
        "It is stuck away from the lowest regret; try another start."
        if config.encoder == "hand"
        else "There is too little data for the regret to be lowest at the truth."
    )
    return Reading("bad", f"**{ends}, which is {error:.0f}° off.** {why}")
