"""Our figures beside the published ones."""

import altair as alt
import pandas as pd

from crl_core.plots.altair_theme import Chart, channels
from crl_core.plots.palette import LEARNED, SERIES, TRUTH
from crl_core.worlds.ball_scenes import MECHANISMS

SOURCES = ("measured here", "published")
HEIGHT = 430


def polynomial(ranges: pd.DataFrame) -> Chart:
    """`ranges` has the columns label, source, low and high."""
    style = channels("source", SOURCES, (LEARNED, TRUTH), None)
    labels = alt.Axis(labelExpr="split(datum.label, ' | ')", ticks=False, domain=False)
    base = alt.Chart(ranges).encode(
        y=alt.Y("label:N", title=None, sort=None, axis=labels, scale=alt.Scale(paddingInner=0.45)),
        yOffset=alt.YOffset("source:N", sort=list(SOURCES)),
        color=style["color"],
        tooltip=["source", alt.Tooltip("low", format=".1f"), alt.Tooltip("high", format=".1f")],
    )
    scale, title = alt.Scale(zero=False, padding=10, nice=False), "MCC (0 to 100)"
    across = {end: alt.X(f"{end}:Q", title=title, scale=scale) for end in ("low", "high")}
    span = base.mark_rule(strokeWidth=4).encode(
        across["low"], x2="high:Q", strokeDash=style["strokeDash"]
    )
    ends = base.mark_point(filled=True, size=110, opacity=1).encode(shape=style["shape"])
    return Chart(
        "Polynomial data: worst to best score",
        "The lowest and highest MCC of each method, measured here and published",
        alt.layer(span, *map(ends.encode, across.values()), height=HEIGHT),
    )


def images(cells: pd.DataFrame) -> Chart:
    """`cells` has the columns source, world, setting and mean."""
    names = {name: label for name, (label, _) in MECHANISMS.items()}
    cells = cells.assign(mechanism=cells["world"].map(names), values=cells["setting"].astype(int))
    # Colour says whose figure it is, so dash and marker say which mechanism.
    colour = channels("source", SOURCES, (LEARNED, TRUTH), None)["color"]
    style = channels("mechanism", list(names.values()), SERIES[: len(names)], None)
    # Dashes use another field, since hiding their legend would also hide the markers' legend.
    dashes = channels("world", list(names), SERIES[: len(names)], None)
    base = alt.Chart(cells[["source", "world", "mechanism", "values", "mean"]]).encode(
        x=alt.X(
            "values:O",
            title="Values that each latent is held at",
            axis=alt.Axis(labelAngle=0),
            scale=alt.Scale(paddingInner=0.55, paddingOuter=0.1),
        ),
        xOffset=alt.XOffset("mechanism:N", sort=list(names.values())),
        y=alt.Y("mean:Q", title="MCC (0 to 100)", scale=alt.Scale(domain=[0, 104], nice=False)),
        color=colour.legend(
            alt.Legend(title=None, columns=1, symbolType="square", symbolStrokeWidth=0)
        ),
        tooltip=["source", "mechanism", "values", alt.Tooltip("mean", format=".1f")],
    )
    lines = base.mark_line(strokeWidth=2).encode(strokeDash=dashes["strokeDash"])
    shapes = alt.Legend(title=None, columns=1, symbolFillColor=TRUTH.colour, symbolSize=130)
    points = base.mark_point(filled=True, size=90, opacity=1).encode(style["shape"].legend(shapes))
    return Chart(
        "Images of two balls",
        "MCC on images, by the number of interventions, measured here and published",
        alt.layer(lines, points, height=HEIGHT),
    )
