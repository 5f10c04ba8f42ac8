"""Supports drawn as regions."""

import numpy as np

from crl_core.data.arrays import Array
from crl_core.plots.charts import Spec, floats, line
from crl_core.plots.palette import Role


def region(border: Array, role: Role) -> list[Spec]:
    """Behind the points. A cloud that is flat has none."""
    if not len(border):
        return []
    style: Spec = {
        "fill": "toself",
        "fillcolor": role.faded(0.2),
        "hoverinfo": "skip",
        "zorder": -1,
    }
    return [line(border[:, 0], border[:, 1], "", role, width=1.5, **style)]


def sheet(points: Array, triangles: Array, role: Role) -> Spec:
    """A surface in three dimensions."""
    places = dict(zip("xyz", map(floats, points.T), strict=True))
    corners = dict(zip("ijk", np.ascontiguousarray(triangles.T, np.int32), strict=True))
    look = {"color": role.colour, "opacity": 0.3, "hoverinfo": "skip", "lighting": {"ambient": 0.9}}
    return {"type": "mesh3d"} | places | corners | look
