"""A result's first screen, ready to send. The latest few are kept, and shared by all visitors.

A class opens the same link, and every click on a page runs it again. The key is the result's
config, so these functions are not for a visitor's own data, which has none.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import takewhile
from threading import Lock

from cachetools import LRUCache, cached

from crl_core.evaluation.findings import Verdict
from crl_core.evaluation.result import Result
from crl_core.plots import contents as _pages  # noqa: F401  # this registers their lists
from crl_core.plots.page_items import Draggable, Item, Row, Section, contents
from crl_ui.layout.draw import Drawable, encoded

KEPT = 32  # most take under 100 kB, and an animation several times that


@dataclass(frozen=True)
class EncodedRow:
    """Like `Row`, with its plotly charts as JSON."""

    charts: Mapping[str, Drawable]
    widths: Sequence[float] | None


@cached(LRUCache(KEPT), key=lambda result: result.config, lock=Lock())
def verdict(result: Result) -> Verdict:
    return result.verdict


@cached(LRUCache(KEPT), key=lambda result, *, large: (result.config, large), lock=Lock())
def items(result: Result, *, large: bool) -> tuple[Item | EncodedRow, ...]:
    opening = takewhile(lambda item: not isinstance(item, Section), contents(result))
    return tuple(_ready(item, large=large) for item in opening)


def _ready(item: Item, *, large: bool) -> Item | EncodedRow:
    match item:
        case Row(charts, widths):
            ready = {name: encoded(chart, large=large) for name, chart in charts.items()}
            return EncodedRow(ready, widths)
        case Draggable():  # its still charts are for notebooks, and would keep the result alive
            return replace(item, still=dict)
    return item
