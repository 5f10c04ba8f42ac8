"""What a result's page is made of, from top to bottom. `contents/` lists them for each result."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from functools import singledispatch
from typing import Any

from crl_core.plots.plotly_specs import Figure
lazy from crl_core.plots.altair_theme import Chart

type Charts = Mapping[str, Figure | Chart]  # by the name that `crl.plot` takes


@dataclass(frozen=True)
class Row:
    """Charts side by side."""

    charts: Charts
    widths: Sequence[float] | None = None
    # Which of them `crl.plot` draws by default, if not all. A player must be drawn alone.
    in_notebook: Sequence[str] | None = None


@dataclass(frozen=True)
class Draggable:
    """A figure that a script in assets/components/ draws. A notebook gets still charts instead."""

    script: str
    data: Mapping[str, Any]
    still: Callable[[], Charts]
    edits_config: bool = True


@dataclass(frozen=True)
class Metrics:
    values: Sequence[tuple[str, str, str]]  # each is a label, a value and a line of help


@dataclass(frozen=True)
class Paragraph:
    """Text in which a page explains the glossary's terms. A plain string is a small caption."""

    text: str


class Section(Enum):
    """Starts a section. What comes before the first is the first screen."""

    DETAILS = auto()  # folded under “Details”, and built only when that is opened
    OTHER_VIEWS = auto()  # not on this view of the page, but `crl.plot` takes their names


type Item = Row | Draggable | Metrics | Paragraph | str | Section


@singledispatch
def contents(thing: object) -> Iterator[Item]:
    raise ValueError(
        f"There is no chart for a {type(thing).__name__}. Give a result, a sweep, a world, a data "
        "set or one of our models. For your own learner, plot crl.run(data, learner)."
    )


def same_height(charts: Charts) -> Charts:
    """For charts from different rows that are to share one."""
    figures = {name: chart for name, chart in charts.items() if isinstance(chart, Figure)}
    height = max((figure.layout["height"] for figure in figures.values()), default=0)
    return {**charts, **{name: figure.styled(height=height) for name, figure in figures.items()}}
