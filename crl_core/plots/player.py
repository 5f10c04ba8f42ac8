"""Makes a figure play."""

from collections.abc import Mapping
from dataclasses import replace

from crl_core.plots.charts import Figure, Spec
from crl_core.plots.palette import LEARNED, TRUTH


def animated(
    figure: Figure,
    prefix: str,
    frames: Mapping[str, list[Spec]],
    *,
    start: int = 0,
    pace: int = 220,
) -> Figure:
    """Add Play, Pause and a slider. Each frame lists the changes to the figure's first traces."""

    def go(names: object, duration: int) -> list[object]:
        return [
            names,
            {
                "mode": "immediate",
                "frame": {"duration": duration, "redraw": True},
                "transition": {"duration": 0},
                "fromcurrent": True,
            },
        ]

    below = {"y": 0, "yanchor": "top"}
    buttons = [
        {"label": "Play", "method": "animate", "args": go(None, pace)},
        {"label": "Pause", "method": "animate", "args": go([None], 0)},
    ]
    menu = below | {
        "type": "buttons",
        "direction": "left",
        "x": 0,
        "xanchor": "left",
        "pad": {"t": 76},
        "showactive": False,
        "buttons": buttons,
        "bgcolor": "#e9e6fb",
        "bordercolor": LEARNED.colour,
        "font": {"color": "#241d57", "size": 14},
    }
    slider = below | {
        "active": start % len(frames),
        "pad": {"t": 58, "l": 135, "r": 5},
        "ticklen": 0,
        "minorticklen": 0,
        "font": {"color": "rgba(0,0,0,0)", "size": 1},
        "bgcolor": LEARNED.colour,
        "bordercolor": LEARNED.colour,
        "currentvalue": {
            "prefix": prefix,
            "offset": 4,
            "font": {"color": TRUTH.colour, "size": 15},
        },
        "steps": [{"label": name, "method": "animate", "args": go([name], 0)} for name in frames],
    }
    shown = list(frames.values())[start]
    data = [trace | change for trace, change in zip(figure.data, shown, strict=False)]
    typed = [
        {
            "name": name,
            "data": [
                {"type": trace["type"]} | change
                for trace, change in zip(figure.data, changes, strict=False)
            ],
        }
        for name, changes in frames.items()
    ]
    layout = figure.layout | {"updatemenus": [menu], "sliders": [slider]}
    return replace(figure, data=data + figure.data[len(data) :], layout=layout, frames=typed)
