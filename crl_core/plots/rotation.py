"""Charts for /rotation."""

import numpy as np

from crl_core.data.arrays import Array
from crl_core.experiments.rotation import DEGREES, Rotation, on_dial
from crl_core.learners.graphs.rotation import RotationModel
from crl_core.plots.charts import HIDDEN, Figure, Spec, axis, cloud, floats, line, plot
from crl_core.plots.palette import (
    ANTICAUSAL,
    CAUSAL,
    INTERVENTIONAL,
    LEARNED,
    OBSERVATIONAL,
    TRUTH,
    Role,
)
from crl_core.plots.player import animated


def _clouds(rows: list[Array], **options: object) -> list[Spec]:
    before, after = rows
    return [
        cloud(before, "before", OBSERVATIONAL, size=4) | options,
        cloud(after, "after a change", INTERVENTIONAL, size=4) | options,
    ]


def _reach(result: Rotation) -> float:
    """A radius that holds nearly every point, however it is turned."""
    return float(np.quantile(np.linalg.norm(np.vstack(result.causal), axis=1), 0.98))


def three_views(result: Rotation) -> dict[str, Figure]:
    angle = result.shown_angle
    encoded, flipped = result.upright(angle)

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
            f"Observed, turned by {result.config.decoder_angle}°", result.seen_through(0), "X", "Y"
        ),
        "encoded": view(
            f"Encoder's output at {on_dial(angle):.0f}°",
            encoded,
            "−" * flipped + "U",
            "−" * flipped + "V",
        ),
    }


def landscape(result: Rotation) -> Figure:
    """Regret against θ_E, with the descent playing on it and the encoder's output beside it."""
    config, regrets = result.config, result.regrets
    valid = np.array([-config.decoder_angle % 180, (90 - config.decoder_angle) % 180])
    traces = [
        cloud(np.zeros((1, 2)), "encoder", Role(LEARNED.colour), size=17, opacity=1, zorder=1),
        *_clouds(list(result.causal), xaxis="x2", yaxis="y2", showlegend=False),
        line(DEGREES, regrets[0], "U→V", CAUSAL),
        line(DEGREES, regrets[1], "V→U", ANTICAUSAL),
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
        axis("Nats per row"),
        325,
        xaxis2=square | {"domain": [0.78, 1], "anchor": "y2"},
        yaxis2=square | {"anchor": "x2", "scaleanchor": "x2"},
    )
    paths, frames = result.path, {}
    for step in np.unique(np.geomspace(1, len(paths.angles), 22).round().astype(int) - 1):
        angle, belief, regret = (
            part[step, 0] for part in (paths.angles, paths.beliefs, paths.regrets)
        )
        turned = on_dial(angle)
        points = [np.array([[turned, regret / config.episode_rows]]), *result.upright(angle)[0]]
        frames[f"{step}: {turned:.0f}°, σ(γ) = {belief:.2f}"] = [
            {"x": floats(rows[:, 0]), "y": floats(rows[:, 1])} for rows in points
        ]
    return animated(figure, "Step ", frames, start=0 if config.encoder == "hand" else -1, pace=280)


def regret_by_angle(model: RotationModel) -> Figure:
    """What a model knows without the truth."""
    regrets = -model.landscape(np.radians(DEGREES)).mean(axis=1).T
    found = np.array([[np.degrees(model.angle), model.paths.regrets[-1, model.best]]])
    traces = [
        line(DEGREES, regrets[0], "U→V", CAUSAL),
        line(DEGREES, regrets[1], "V→U", ANTICAUSAL),
        cloud(found, "encoder", LEARNED, size=17, opacity=1),
    ]
    x, y = axis("Encoder angle θ<sub>E</sub> (degrees)", dtick=30), axis("Regret (nats/episode)")
    return plot("Regret by encoder angle", "Regret against the encoder's angle", traces, x, y)


def descent(result: Rotation) -> dict[str, Figure]:
    angles, beliefs = (
        on_dial(result.path.angles[:, 0]),
        result.path.beliefs[:, 0],
    )
    steps, wraps = np.arange(len(angles)), np.flatnonzero(abs(np.diff(angles)) > 90) + 1
    # The line breaks where it leaves one end of the dial and comes in at the other.
    at, angles = np.insert(steps, wraps, wraps), np.insert(angles, wraps, np.nan)
    return {
        "angle": plot(
            "The angle, as it is learned",
            "The encoder's angle at each step",
            [line(at, angles, "", LEARNED)],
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
