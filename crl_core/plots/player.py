"""Makes a figure play. A page draws its own controls; a notebook gets plotly's."""

from collections.abc import Mapping
from dataclasses import replace

from crl_core.plots.charts import Figure, Frames, Spec
from crl_core.plots.palette import LEARNED, TRUTH


def animated(
    figure: Figure,
    prefix: str,
    frames: Mapping[str, list[Spec]],
    *,
    start: int = 0,
    pace: int = 220,
    follows: bool = False,
) -> Figure:
    """Each frame lists the changes to the figure's first traces.

    One that `follows` has no controls, and moves with the other player on its page.
    """
    shown = list(frames.values())[start]
    data = [trace | change for trace, change in zip(figure.data, shown, strict=False)]
    typed = {
        name: [
            {"type": trace["type"]} | change
            for trace, change in zip(figure.data, changes, strict=False)
        ]
        for name, changes in frames.items()
    }
    played = Frames(prefix, typed, start % len(frames), pace, follows)
    return replace(figure, data=data + figure.data[len(data) :], frames=played)


def for_browser(frames: Frames) -> Spec:
    """What assets/components/chart.js reads."""
    labels = [frames.prefix + name for name in frames.changes]
    controls = {"follows": True} if frames.follows else {"labels": labels, "pace": frames.pace}
    return controls | {"frames": list(frames.changes.values()), "at": frames.start}


def plotly_controls(frames: Frames) -> Spec:
    """Play, Pause and a slider, for a layout."""

    def go(names: object, duration: int) -> list[object]:
        frame = {"duration": duration, "redraw": True}
        options = {"mode": "immediate", "frame": frame, "transition": {"duration": 0}}
        return [names, options | {"fromcurrent": True}]

    below = {"y": 0, "yanchor": "top"}
    buttons = [
        {"label": "Play", "method": "animate", "args": go(None, frames.pace)},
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
    }
    slider = below | {
        "active": frames.start,
        "pad": {"t": 58, "l": 135, "r": 5},
        "ticklen": 0,
        "minorticklen": 0,
        "font": {"color": "rgba(0,0,0,0)", "size": 1},
        "bgcolor": LEARNED.colour,
        "bordercolor": LEARNED.colour,
        "currentvalue": {
            "prefix": frames.prefix,
            "offset": 4,
            "font": {"color": TRUTH.colour, "size": 15},
        },
        "steps": [
            {"label": name, "method": "animate", "args": go([name], 0)} for name in frames.changes
        ],
    }
    return {"updatemenus": [menu], "sliders": [slider]}
