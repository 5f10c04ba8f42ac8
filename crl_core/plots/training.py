"""What a model can show without the truth: its loss curves, and its codes by condition."""

import numpy as np

from crl_core.data.arrays import Array, subsample
from crl_core.plots.palette import LEARNED, TRUTH, conditions
from crl_core.plots.plotly_specs import Figure, axis, cloud, line, log_axis, plain, plot


def loss_name(neural: bool) -> str:
    """The neural autoencoder's loss also counts how badly it tells the conditions apart."""
    return "Loss" if neural else "Reconstruction error"


def loss_curves(
    curves: list[list[float]], unit: str, height: int = 270, *, neural: bool = False
) -> Figure:
    """One curve per start, end to end. The one that got lowest is the one that was kept."""
    kept = int(np.argmin([min(curve) for curve in curves]))
    if neural:  # the attempt that was kept trained for longer
        kept = max(range(len(curves)), key=lambda index: len(curves[index]))
    ends = np.cumsum([len(curve) for curve in curves])
    steps = [np.arange(end - len(curve), end) for curve, end in zip(curves, ends, strict=True)]
    losses = [np.maximum(curve, 1e-16) for curve in curves]
    traces = [
        line(steps[kept], losses[kept], "best attempt", LEARNED, markers=len(curves[kept]) < 4)
    ]
    if others := [index for index in range(len(curves)) if index != kept]:
        x, y = (
            np.concatenate([np.r_[part[index], np.nan] for index in others])
            for part in (steps, losses)
        )
        traces.append(line(x, y, "other attempts", TRUTH, width=1.5))
    name = loss_name(neural)
    alt = f"The {name.lower()} at each {unit.lower()}, ending at {curves[kept][-1]:.1e}"
    figure = plot("Training", alt, traces, axis(unit), log_axis(name), height)
    return figure.styled(showlegend=bool(others))


def codes_by_condition(codes: dict[str, Array]) -> Figure:
    """The first two codes. The baseline comes first."""
    roles = conditions(len(codes))
    traces = [
        cloud(_two_columns(subsample(rows, 300), index), plain(name), role)
        for index, ((name, rows), role) in enumerate(zip(codes.items(), roles, strict=False))
    ]
    alone = next(iter(codes.values())).shape[1] == 1
    y = axis("Condition", showticklabels=False) if alone else axis("Code ẑ₂")
    title = "Codes by condition"
    if len(roles) < len(codes):
        title += f" (the first {len(roles)})"
    return plot(title, title, traces, axis("Code ẑ₁"), y, 400)


def _two_columns(rows: Array, condition: int) -> Array:
    """The first two codes. With only one, the condition's index is the second column."""
    return np.column_stack([rows, np.full(len(rows), condition)])[:, :2]
