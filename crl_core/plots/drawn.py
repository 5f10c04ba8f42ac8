"""Charts of a painted support. The page paints its own, from `for_browser`."""

from typing import Any

import numpy as np

from crl_core.experiments.supports.drawn import CLOSE, Drawn
from crl_core.plots.charts import Figure, axis, cloud, plot
from crl_core.plots.palette import OBSERVATIONAL
from crl_core.plots.sketches import COLOURS, terms
from crl_core.scoring import RECOVERED
from crl_core.worlds.drawings import REACH, SHAPES, SIDE, spelled

_SPACES = {
    "latent_space": ("Latent space", "Latent z₁", "Latent z₂"),
    "observation_space": ("Observation space", "Projection x′₁", "Projection x′₂"),
    "learned_code": ("Learned code", "Code ẑ₁", "Code ẑ₂"),
}


def three_views(result: Drawn) -> dict[str, Figure]:
    spaces = np.hsplit(result.tables()["cells"].to_numpy(), 3)
    return {
        key: plot(
            title,
            f"{title}: the painted cells",
            [cloud(cells, "", OBSERVATIONAL)],
            axis(x),
            axis(y),
        )
        for (key, (title, x, y)), cells in zip(_SPACES.items(), spaces, strict=True)
    }


def for_browser(result: Drawn) -> dict[str, Any]:
    return {
        "state": {
            "drawing": spelled(result.cells),
            "cut": result.config.cut,
            "cut_at": result.config.cut_at,
        },
        "shapes": {name: spelled(cells) for name, cells in SHAPES.items()},
        "observing": terms(result.observing),
        "coding": terms(result.coding),
        "side": SIDE,
        "reach": REACH,
        "close": CLOSE,
        "recovered": RECOVERED,
        "colours": COLOURS,
    }
