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
from crl_core.plots.specs import Figure, axis, cloud, floats, line, plot
from crl_core.plots.to_plotly import animated

HEIGHT = 440


def _steps(result: RotationResult) -> dict[str, tuple[float, float, float]]:
    """The angle, the belief and the regret at some steps of the descent, by their labels."""
    path = result.path
    steps = np.unique(np.geomspace(1, len(path.angles), 22).round().astype(int) - 1)
    return {
        f"{step}: {on_dial(path.angles[step, 0]):.0f}°, σ(γ) = {path.beliefs[step, 0]:.2f}": (
            path.angles[step, 0],
            path.beliefs[step, 0],
            path.regrets[step, 0] / result.config.episode_rows,
        )
        for step in steps
    }


def _start(result: RotationResult) -> int:
    return 0 if result.config.encoder == "hand" else -1


def _view(title: str, rows: list[Array], x: str, y: str, in_range: list[Array]) -> Figure:
    """Rows before and after a change, on axes that hold every point of `in_range`."""
    (before, after), every = rows, np.vstack(in_range)
    low, high = every.min(axis=0) - 0.4, every.max(axis=0) + 0.4
    traces = [
        cloud(before, "before", OBSERVATIONAL, size=4, opacity=0.5),
        cloud(after, "after a change", INTERVENTIONAL, size=5, opacity=0.8),
    ]
    bare = {"showticklabels": False, "showgrid": False}
    across, up = (
        axis(name, range=[low[side], high[side]], **bare) for side, name in enumerate((x, y))
    )
    alt = f"{title}: {y} against {x}, before and after a change to the cause"
    return plot(title, alt, traces, across, up | {"scaleanchor": "x"}, HEIGHT - 60)


def three_views(result: RotationResult) -> dict[str, Figure]:
    (encoded, flipped), seen = result.upright(result.shown_angle), result.seen_through(0)
    sign, causal = "−" if flipped else "", list(result.causal)
    return {
        "causal_pair": _view("Cause and effect", causal, "A", "B", causal),
        "observed": _view(
            f"Observed, turned by {result.config.decoder_angle}°", seen, "X", "Y", seen
        ),
        "encoded": _view(
            f"Encoder's output at {on_dial(result.shown_angle):.0f}°",
            encoded,
            f"{sign}U",
            f"{sign}V",
            encoded,
        ),
    }


def turning(result: RotationResult) -> Figure:
    """The encoder's output, which moves with the animation of `landscape`."""
    rows = {label: result.upright(angle)[0] for label, (angle, *_) in _steps(result).items()}
    every = [part for parts in rows.values() for part in parts]
    frames = {
        label: [{"x": floats(part[:, 0]), "y": floats(part[:, 1])} for part in parts]
        for label, parts in rows.items()
    }
    figure = _view("The encoder's output", every[:2], "±U", "±V", every)
    return animated(figure, "", frames, start=_start(result), follows=True)


def landscape(result: RotationResult) -> Figure:
    """The regret against the encoder's angle, with an animation of the gradient descent.

    The regret that is minimised lies between those of the two directions, and moves with the
    belief.
    """
    config, regrets = result.config, result.regrets
    valid = np.array([-config.decoder_angle % 180, (90 - config.decoder_angle) % 180])
    traces = [
        cloud(np.zeros((1, 2)), "encoder", Role(LEARNED.colour), size=17, opacity=1, zorder=1),
        line(DEGREES, regrets[0], "regret R", LEARNED, width=5),
        line(DEGREES, regrets[0], "U→V", CAUSAL, width=1.5),
        line(DEGREES, regrets[1], "V→U", ANTICAUSAL, width=1.5),
        line(DEGREES, result.unchanged, "no change", OBSERVATIONAL, width=1.5),
        line(
            np.repeat(valid, 3),
            np.tile([regrets.min(), regrets.max(), np.nan], 2),
            "valid",
            TRUTH,
            width=2,
        ),
    ]
    x = axis("Encoder angle θ<sub>E</sub> (degrees)", range=[-3, 183], dtick=30)
    figure = plot(
        "Regret, and its descent",
        "Regret against the encoder's angle",
        traces,
        x,
        axis("Nats per row"),
        HEIGHT,
    )
    frames = {
        label: [
            {"x": floats([on_dial(angle)]), "y": floats([regret])},
            {"y": floats(result.descended(belief))},
        ]
        for label, (angle, belief, regret) in _steps(result).items()
    }
    return animated(figure, "Step ", frames, start=_start(result), pace=280)


def regret_by_angle(model: RotationModel) -> Figure:
    """The regret of both directions against the encoder's angle. It needs no truth."""
    regrets = -model.landscape(np.radians(DEGREES)).mean(axis=1).T
    found = np.array([[np.degrees(model.angle), model.paths.regrets[-1, model.best]]])
    traces = [
        line(DEGREES, regrets[0], "U→V", CAUSAL),
        line(DEGREES, regrets[1], "V→U", ANTICAUSAL),
        cloud(found, "encoder", LEARNED, size=17, opacity=1),
    ]
    x, y = axis("Encoder angle θ<sub>E</sub> (degrees)", dtick=30), axis("Regret (nats/episode)")
    return plot("Regret by encoder angle", "Regret against the encoder's angle", traces, x, y)


def descent(result: RotationResult) -> dict[str, Figure]:
    angles, beliefs = on_dial(result.path.angles[:, 0]), result.path.beliefs[:, 0]
    steps, wraps = np.arange(len(angles)), np.flatnonzero(abs(np.diff(angles)) > 90) + 1
    # The line breaks where the angle wraps round between 0° and 180°.
    at, angles = np.insert(steps, wraps, wraps), np.insert(angles, wraps, np.nan)
    return {
        "angle": plot(
            "The angle, as it is learned",
            "The encoder's angle at each step",
            [line(at, angles, "", LEARNED)],
            axis("Step"),
            axis("θ<sub>E</sub> (degrees)"),
            300,
        ),
        "belief": plot(
            "The direction, as it is learned",
            "The belief in U→V at each step",
            [line(steps, beliefs, "", LEARNED)],
            axis("Step"),
            axis("σ(γ), belief in U→V", range=[-0.02, 1.02]),
            300,
        ),
    }
