"""What each page shows of a result, from top to bottom. `crl.plot` reads the same lists.

Each list is a generator, so a chart is built only if somebody reads that far. Importing a page's
module registers its lists.
"""

# ruff: noqa: F401

from crl_core.plots.contents import (
    adaptation,
    graph,
    identify,
    images,
    pipeline,
    rotation,
    supports,
    whatif,
)
