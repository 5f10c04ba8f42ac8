"""Charts of a grid on the latents, as a code bends it: in training, or by hand."""

from itertools import pairwise

import numpy as np

from crl_core.data.arrays import Array
from crl_core.evaluation.latent_recovery import displayed
from crl_core.experiments.identify.bend import SIDE, BendResult
from crl_core.experiments.identify.watch import LINES, WatchResult
from crl_core.plots.palette import GRID, LEARNED, OBSERVATIONAL, TRUTH, WRONG, Role, conditions
from crl_core.plots.specs import Figure, Spec, axis, cloud, floats, line, log_axis, plot
from crl_core.plots.to_plotly import animated

HEIGHT, BETWEEN = 420, 6  # frames that lead the eye from one alignment to the next


def _coloured(lines: Array) -> list[Spec]:
    """Lines on which the first latent is constant have a colour each. The others are grey."""
    roles = [*map(Role, GRID), *[Role(TRUTH.colour)] * LINES]
    return [
        line(each[:, 0], each[:, 1], "", role, width=3 if place < LINES else 1.2, hoverinfo="skip")
        for place, (each, role) in enumerate(zip(lines, roles, strict=True))
    ]


def film(result: WatchResult) -> dict[str, Figure]:
    pair, test, names = result.config.pair, result.test, displayed(result.names)
    shown = np.isfinite(result.grid[..., :1])
    used = [
        (sample, hit)
        for sample, hit in zip(result.intervened.values(), result.targets, strict=True)
    ]
    drawn = [place for place, (_, hit) in enumerate(used) if hit[list(pair)].any()][:2]
    roles = conditions(3)[1:]
    count = 1 if result.config.align == "support" else len(used)
    views = [each.view(test, pair) for each in result.by_count[: count + 1]]

    def frame(grid: Array, view: Array, added: int) -> list[Spec]:
        lines = np.where(shown, grid @ view, np.nan)
        points = [(used[place][0].codes[:40] @ view)[: 40 * (place < added)] for place in drawn]
        return [{"x": floats(each[:, 0]), "y": floats(each[:, 1])} for each in (*lines, *points)]

    frames = {f"Step {each.step:,}": frame(each.grid, views[0], 0) for each in result.frames}
    marks = [(each.step, each.loss) for each in result.frames]
    for added, (before, after) in enumerate(pairwise(views), 1):
        doing = "Supports" if result.config.align == "support" else f"Intervention {added}"
        for part in range(BETWEEN + 1):
            view = before + (after - before) * part / BETWEEN
            frames[doing + "\u200b" * part] = frame(result.frames[-1].grid, view, added)
    ends = np.concatenate(
        [
            trace[side]
            for changes in [*frames.values()][len(marks) - 1 :]
            for trace in changes
            for side in "xy"
        ]
    )
    reach = [-(edge := min(1.15 * float(np.nanmax(abs(ends))), 6)), edge]
    labels = [f"intervention {place + 1}" for place in drawn]
    dots = [
        cloud(used[place][0].latents[:40][:, pair], label, role, size=7, opacity=0.9)
        for place, label, role in zip(drawn, labels, roles, strict=False)
    ]
    traces = [*_coloured(result.grid), *dots]
    latents = plot(
        "A grid on the latents",
        "A grid over the two latents on show",
        traces,
        axis(f"Latent {names[pair[0]]}"),
        axis(f"Latent {names[pair[1]]}"),
        HEIGHT,
    )
    code = plot(
        "The same grid in the code",
        "The grid straightens as the autoencoder trains, and turns with each intervention",
        traces,
        axis("One code (standardised)", range=reach),
        axis("Another code", range=reach),
        HEIGHT,
        showlegend=False,
    )
    return {
        "grid": latents,
        "film": animated(code, "", frames, pace=170),
        "film_loss": _loss(marks, list(frames)),
    }


def _loss(marks: list[tuple[int, float]], names: list[str]) -> Figure:
    points = np.maximum(marks, [0, 1e-12])
    traces = [
        cloud(points[:1], "", LEARNED, size=14, opacity=1),
        line(points[:, 0], points[:, 1], "", LEARNED),
    ]
    figure = plot(
        "Training",
        f"The loss falls to {marks[-1][1]:.0e}",
        traces,
        axis("Step"),
        log_axis("Loss (share of variance)"),
        HEIGHT,
    )
    spots = (points[[min(place, len(points) - 1)]] for place in range(len(names)))
    frames = {
        name: [{"x": floats(spot[:, 0]), "y": floats(spot[:, 1])}]
        for name, spot in zip(names, spots, strict=True)
    }
    return animated(figure, "", frames, follows=True)


def bend(result: BendResult) -> dict[str, Figure]:
    """For a notebook. The page draws its own."""
    _, code, observed, rebuilt = np.hsplit(result.tables()["grid"].to_numpy(), 4)

    def mesh(points: Array, name: str, role: Role) -> Spec:
        square = points.reshape(SIDE, SIDE, 2)
        lines = np.pad(
            np.vstack([square, square.swapaxes(0, 1)]),
            [(0, 0), (0, 1), (0, 0)],
            constant_values=np.nan,
        )
        return line(
            lines[..., 0].ravel(), lines[..., 1].ravel(), name, Role(role.colour), width=1.5
        )

    both = [mesh(observed, "observed", OBSERVATIONAL), mesh(rebuilt, "rebuilt", WRONG)]
    return {
        "code": plot(
            "Your code",
            "A grid on the latents, in the code",
            [mesh(code, "", LEARNED)],
            axis("Code ẑ₁"),
            axis("Code ẑ₂"),
        ),
        "rebuilt": plot(
            "Observations", "The grid as observed, and as rebuilt", both, axis("x′₁"), axis("x′₂")
        ),
    }
