"""Asks what would happen if one variable of a user's table, or one of its codes, were held."""

import pickle
import re
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from crl_core.data.arrays import Array
from crl_core.evaluation.wording import joined
from crl_core.formatting import subscript
from crl_core.learners.causal_model import CausalModel
from crl_core.learners.graphs.model import GraphModel

RANGE = (0.01, 0.99)  # the quantiles between which values are offered, so that none is an outlier
LEAST_STEPS = 10  # on a slider
FIRST_QUANTILE = 0.9  # of the baseline: far enough from the mean to have a visible effect
SHARE_SPREAD = 0.5  # stands in for a text column's standard deviation. It is that of a fair coin.
_NEXT_REASON = re.compile(r"(?<=\.) (?=It |The )")  # a name can hold a full stop too


class Variable(NamedTuple):
    """Something that a visitor can hold at a value."""

    name: str  # in the model
    title: str  # on the page
    values: tuple[Any, ...]
    first: Any  # the value that its control starts at
    is_category: bool
    hint: str = ""  # for a code, its strongest column


@dataclass(frozen=True, eq=False)
class Questions:
    """What can be asked of one model. Only a worker opens `model`, which is a pickle."""

    variables: list[Variable]  # those with the most arrows to others come first
    spreads: Array  # the baseline's standard deviation in each predicted column
    groups: Array  # for each of those columns, its strongest code, or 0 if there are no codes
    model: bytes = field(repr=False)


def questions_about(model: GraphModel | CausalModel) -> Questions:
    graph = model if isinstance(model, GraphModel) else model.graph
    assert graph
    variables, spreads = zip(*(_variable(graph, k) for k in range(len(graph.names))), strict=True)
    groups = np.zeros(len(spreads), int)
    if isinstance(model, CausalModel):
        groups = model.loadings.abs().to_numpy().argmax(axis=1)
        spreads, strongest = tuple(model.spreads), model.loadings.abs().idxmax()
        variables = tuple(
            each._replace(title=as_codes(each.name), hint=str(strongest[each.name]))
            for each in variables
        )
    order = np.argsort(-graph.adjacency.sum(axis=1), kind="stable")
    offered = [variables[node] for node in order if variables[node].values[1:]]
    return Questions(offered, np.array(spreads), groups, pickle.dumps(model))


def answer(questions: Questions, variable: str, value: object) -> pd.DataFrame:
    """The model's `effects`, with each variable's `spread` and `group`."""
    model = pickle.loads(questions.model)
    effects: pd.DataFrame = model.effects({variable: value})
    if isinstance(model, CausalModel):
        effects["note"] = effects["note"].map(as_codes)
    return effects.assign(spread=questions.spreads, group=questions.groups)


def grouped_notes(effects: pd.DataFrame) -> list[tuple[str, str]]:
    """Each reason for doubt once, after the variables that it is about. The commonest is first."""
    about: dict[str, list[str]] = {}
    for name, note in zip(effects["variable"], effects["note"], strict=True):
        for sentence in filter(None, _NEXT_REASON.split(note)):
            about.setdefault(sentence, []).append(name[:60])
    commonest = sorted(about, key=lambda sentence: -len(about[sentence]))
    return [(joined(about[sentence], 3), sentence) for sentence in commonest]


def as_codes(text: str) -> str:
    """Writes the codes' names as the page does.

    >>> as_codes("z1 → z12")
    'ẑ₁ → ẑ₁₂'
    """
    return re.sub(r"\bz(\d+)\b", lambda found: subscript("ẑ", int(found[1]) - 1), text)


def _variable(graph: GraphModel, node: int) -> tuple[Variable, float]:
    """The values that were seen in any condition, and the baseline's standard deviation."""
    assert graph.simulator
    kept = graph.simulator.kept
    scale, name = kept.scales[node], graph.names[node]
    codes = kept.column(node, np.arange(kept.lengths.sum()))
    seen = scale.decode(codes)
    usual = seen[: kept.lengths[0]]
    spread = SHARE_SPREAD if scale.is_text else float(usual.std() if np.ptp(usual) else seen.std())
    if scale.categories:
        counts = np.bincount(codes[: len(usual)], minlength=len(scale.categories))
        return Variable(
            name, name, scale.categories, scale.categories[counts.argmin()], True
        ), spread
    low, high = np.quantile(seen, RANGE)
    if low == high:  # nearly every row has one value
        low, high = seen.min(), seen.max()
    values = _round_steps(low, high, whole=scale.is_whole)
    first = values[int(abs(np.array(values) - np.quantile(usual, FIRST_QUANTILE)).argmin())]
    return Variable(name, name, values, first, False), spread


def _round_steps(low: float, high: float, *, whole: bool) -> tuple[float, ...]:
    """Values that cover the range, in steps of 1, 2 or 5 times a power of ten."""
    widest = max((high - low) / LEAST_STEPS, float(whole))
    power = int(np.floor(np.log10(widest)))
    step = max(each for each in (1, 2, 5) if each == 1 or each * 10.0**power <= widest)
    first, last = (round(end / step / 10.0**power) for end in (low, high))
    return tuple(float(f"{count * step}e{power}") for count in range(first, last + 1))
