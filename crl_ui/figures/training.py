"""Loss curves, shared by every trained model."""

import numpy as np

from crl_ui.charts import LEARNED, TRUTH, Figure, axis, line, log_axis, plot


def loss_curves(curves: list[list[float]], unit: str, height: int = 270) -> Figure:
    """One curve per start, end to end. The one that got lowest is the one that was kept."""
    kept = int(np.argmin([min(curve) for curve in curves]))
    ends = np.cumsum([len(curve) for curve in curves])
    steps = [np.arange(end - len(curve), end) for curve, end in zip(curves, ends, strict=True)]
    losses = [np.maximum(curve, 1e-16) for curve in curves]
    traces = [line(steps[kept], losses[kept], "kept", LEARNED, markers=len(curves[kept]) < 4)]
    if others := [index for index in range(len(curves)) if index != kept]:
        x, y = (
            np.concatenate([np.r_[part[index], np.nan] for index in others])
            for part in (steps, losses)
        )
        traces.append(line(x, y, "other starts", TRUTH, width=1.5))
    alt = f"The loss at each {unit.lower()}, ending at {curves[kept][-1]:.1e}"
    figure = plot("Training", alt, traces, axis(unit), log_axis("Loss (share of variance)"), height)
    return figure.styled(showlegend=bool(others))
