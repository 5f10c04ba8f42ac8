"""What the Altair charts share: their fonts and legends, and the palette as scales."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from textwrap import wrap
from typing import Any

import altair as alt

from crl_core.plots.palette import Role

DASHES = {
    "solid": [1, 0],
    "dash": [8, 5],
    "dot": [2, 4],
    "dashdot": [9, 4, 2, 4],
    "longdash": [15, 5],
    "longdashdot": [15, 4, 2, 4],
}
SHAPES = {"x": "M-1-.7L-.7-1 0-.3.7-1 1-.7.3 0 1 .7.7 1 0 .3-.7 1-1 .7-.3 0Z"}


@dataclass(frozen=True)
class Chart:
    """An Altair chart with its title and alt text. `Figure` is the same for plotly."""

    title: str
    alt: str
    drawing: Any
    note: str = ""
    is_3d = False

    def to_altair(self, size: int = 14, caption: str = "") -> Any:
        """The Altair object with its title, notes and fonts. `size` is the font size."""
        notes = [*wrap(caption, 90), *self.note.splitlines()]
        title = alt.Title(
            self.title,
            subtitle=notes,
            anchor="start",
            fontSize=size + 2,
            subtitleFontSize=size - 1,
            offset=10,
        )
        text: dict[str, Any] = {
            "labelFontSize": size,
            "titleFontSize": size,
            "titleFontWeight": 400,
        }
        return (
            self.drawing.properties(title=title, description=self.alt)
            .configure_axis(
                **text, labelLimit=260, labelPadding=5, titlePadding=8, labelFlush=False
            )
            .configure_header(**text)
            .configure_legend(**text, orient="bottom", labelLimit=260, symbolOpacity=1, offset=8)
            .configure_view(stroke=None)
        )

    @cached_property
    def _specs(self) -> dict[int, dict[str, Any]]:
        return {}

    def spec(self, size: int) -> dict[str, Any]:
        """As Vega-Lite. Converting is slow, so a chart that is shown again is converted once."""
        if size not in self._specs:
            # Streamlit would draw many marks on a canvas, which takes no style sheet.
            as_svg = {"usermeta": {"embedOptions": {"renderer": "svg"}}}
            self._specs[size] = self.to_altair(size).to_dict(validate=False) | as_svg
        return self._specs[size]


def channels(
    field: str, labels: Sequence[str], roles: Sequence[Role], title: str | None, room: int = 36
) -> Any:
    """Colour, dash and shape for the same field, which Altair merges into one legend.

    It takes one row if its labels fit in `room` letters.
    """
    columns = 1 if sum(map(len, labels)) > room else len(labels)
    legend = alt.Legend(title=title, columns=columns, symbolSize=160, symbolStrokeWidth=0)

    def channel(kind: Any, values: list[Any]) -> Any:
        return kind(f"{field}:N", scale=alt.Scale(domain=list(labels), range=values), legend=legend)

    return {
        "color": channel(alt.Color, [role.colour for role in roles]),
        "strokeDash": channel(alt.StrokeDash, [DASHES[role.dash] for role in roles]).legend(None),
        "shape": channel(alt.Shape, [SHAPES.get(role.symbol, role.symbol) for role in roles]),
    }
