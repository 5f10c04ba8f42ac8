"""Charts for /rotation."""

import numpy as np

from crl_core.data.arrays import Array
from crl_core.experiments.rotation import DEGREES, RotationResult, on_dial
from crl_core.learners.meta_transfer.rotation import RotationModel
from crl_core.plots.palette import (
    ANTICAUSAL,
    CAUSAL,
    INTERVENTIONAL,
    LEARNED,
    OBSERVATIONAL,
    TRUTH,
    Role,
)
from crl_core.plots.plotly_specs import Figure, Spec, axis, cloud, floats, line, plot
from crl_core.plots.to_plotly import animated

HEIGHT = 370
ANGLE = "Encoder angle (°)"


def _start(result: RotationResult) -> int:
    return 0 if result.config.encoder == "hand" else -1


def _view(title: str, rows: list[Array], x: str, y: str, in_range: list[Array]) -> Figure:
    """Rows before and after a change, on axes that hold every point of `in_range`."""
    (before, after), every = rows, np.vstack(in_range)
    low, high = every.min(axis=0) - 0.4, every.max(axis=0) + 0.4
    traces = [
        cloud(before, "no intervention", OBSERVATIONAL, size=4, opacity=0.5),
        cloud(after, "intervention", INTERVENTIONAL, size=5, opacity=0.8),
    ]
    bare = {"showticklabels": False, "showgrid": False, "ticks": ""}
    across, up = (
        axis(name, range=[low[side], high[side]], **bare) for side, name in enumerate((x, y))
    )
    alt = f"{title}: {y} against {x}, before and after an intervention on the cause"
    return plot(title, alt, traces, across, up | {"scaleanchor": "x"}, HEIGHT)


def causal_pair(result: RotationResult) -> Figure:
    rows = list(result.causal)
    return _view("The true latents", rows, "Cause A", "Effect B", rows)


def observed(result: RotationResult) -> Figure:
    rows = result.seen_through(0)
    return _view("Observations", rows, "x₁", "x₂", rows)


def encoded(result: RotationResult) -> Figure:
    rows, flipped = result.upright(result.shown_angle)
    title, sign = f"The code at {on_dial(result.shown_angle):.0f}°", "−" if flipped else ""
    return _view(title, rows, f"{sign}U", f"{sign}V", rows)


def turning(result: RotationResult) -> Figure:
    """The code, up to sign, which moves with the animation of `landscape`.

    The observations stay behind it, so that one chart shows how far the encoder has turned them.
    """
    rows = {str(step): result.upright(result.path.angles[step, 0])[0] for step in result.descended}
    every = [part for parts in rows.values() for part in parts]
    frames = {
        label: [{"x": floats(part[:, 0]), "y": floats(part[:, 1])} for part in parts]
        for label, parts in rows.items()
    }
    seen = result.seen_through(0)
    figure = _view("The encoder turns the data", every[:2], "Code U", "Code V", [*every, *seen])
    behind = cloud(
        np.vstack(seen), "before turning", Role(TRUTH.colour), size=3, opacity=0.3, zorder=-1
    )
    figure.data.append(behind)
    return animated(figure, "", frames, start=_start(result), follows=True)


def _against_angle(result: RotationResult, title: str, curves: list[Spec], legend: bool) -> Figure:
    """Adds a line at each of the two angles that undo the rotation."""
    angle, regrets = result.config.decoder_angle, result.regrets
    marks = line(
        np.repeat([-angle % 180, (90 - angle) % 180], 3),
        np.tile([regrets.min(), regrets.max(), np.nan], 2),
        "undoes the rotation",
        TRUTH,
        width=2,
    )
    x, y = axis(ANGLE, range=[-5, 185], dtick=45), axis("Regret per row")
    alt = f"{title}: the regret against the encoder's angle"
    return plot(title, alt, [*curves, marks], x, y, HEIGHT, showlegend=legend)


def landscape(result: RotationResult) -> Figure:
    """The regret against the encoder's angle, with an animation of the gradient descent."""
    path, rows = result.path, result.config.episode_rows
    traces = [
        cloud(np.zeros((1, 2)), "encoder", Role(LEARNED.colour), size=17, opacity=1, zorder=1),
        line(DEGREES, result.regrets[0], "regret", LEARNED, width=4),
    ]
    frames = {
        str(step): [
            {"x": floats(on_dial(path.angles[step])), "y": floats(path.regrets[step] / rows)},
            {"y": floats(curve)},
        ]
        for step, curve in result.descended.items()
    }
    figure = _against_angle(result, "Regret at each angle", traces, legend=False)
    return animated(figure, "Step ", frames, start=_start(result), pace=450)


def directions(result: RotationResult) -> Figure:
    """The two regrets between which that of `landscape` lies, and the part that is only fit."""
    traces = [
        line(DEGREES, result.regrets[0], "U→V", CAUSAL, width=2),
        line(DEGREES, result.regrets[1], "V→U", ANTICAUSAL, width=2),
        line(DEGREES, result.unchanged, "U→V, no intervention", OBSERVATIONAL, width=2),
    ]
    return _against_angle(result, "Regret of each direction", traces, legend=True)


def regret_by_angle(model: RotationModel) -> Figure:
    """The regret of both directions against the encoder's angle. It needs no truth."""
    regrets = -model.landscape(np.radians(DEGREES)).mean(axis=1).T
    found = np.array([[np.degrees(model.angle), model.paths.regrets[-1, model.best]]])
    traces = [
        line(DEGREES, regrets[0], "U→V", CAUSAL),
        line(DEGREES, regrets[1], "V→U", ANTICAUSAL),
        cloud(found, "encoder", LEARNED, size=17, opacity=1),
    ]
    x, y = axis(ANGLE, dtick=30), axis("Regret (nats per episode)")
    return plot("Regret at each angle", "Regret against the encoder's angle", traces, x, y)


def descent(result: RotationResult) -> dict[str, Figure]:
    angles, beliefs = on_dial(result.path.angles[:, 0]), result.path.beliefs[:, 0]
    steps, wraps = np.arange(len(angles)), np.flatnonzero(abs(np.diff(angles)) > 90) + 1
    # The line breaks where the angle wraps round between 0° and 180°.
    at, angles = np.insert(steps, wraps, wraps), np.insert(angles, wraps, np.nan)
    return {
        "angle": plot(
            "Learning the angle",
            "The encoder's angle at each step",
            [line(at, angles, "", LEARNED)],
            axis("Step"),
            axis(ANGLE),
            300,
        ),
        "belief": plot(
            "Learning the direction",
            "The belief in U→V at each step",
            [line(steps, beliefs, "", LEARNED)],
            axis("Step"),
            axis("Belief that U causes V", range=[-0.02, 1.02], tickformat=".0%"),
            300,
        ),
    }
