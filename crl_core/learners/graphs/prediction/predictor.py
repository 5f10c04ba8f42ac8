"""Answers a `GraphModel`'s questions about interventions, in the user's names and units."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from crl_core.data.arrays import Array, whole_number
from crl_core.equations.equation import Equation
from crl_core.learners.graphs.column_scales import ColumnScale
from crl_core.learners.graphs.prediction.interventions import Intervention
from crl_core.learners.graphs.prediction.notes import held_value_notes, prediction_notes
from crl_core.learners.graphs.prediction.simulation import Simulation, with_interval
from crl_core.learners.graphs.prediction.simulator import Change, Simulator
from crl_core.learners.targets import condition_number

MOST_CELLS = 20_000_000  # of simulated rows, which then take under 1 GB with their noise
USUAL_ROWS = 101  # enough to find a value in the middle of the data
MOST_VALUES = 1_000  # on one curve
VALUES_AT_ONCE = 5  # more would no longer fit in the processor's cache
TIE = 1e-9  # of two categories whose shares change equally, the one that rises is reported

type Combine = Iterable[Any] | str


@dataclass(frozen=True)
class Predictor:
    simulator: Simulator
    names: list[str]
    conditions: list[str]

    @property
    def scales(self) -> list[ColumnScale]:
        """Those of the user's columns, which come before any subject IDs."""
        return self.simulator.kept.scales[: len(self.names)]

    def change(self, intervention: Intervention, combine: Combine) -> Change:
        replayed: dict[int, int] = {}
        is_list = isinstance(combine, Iterable) and not isinstance(combine, str)
        for name in combine if is_list else [combine]:
            condition = condition_number(name, self.conditions, "combine")
            if self.simulator.kept.lengths[1 + condition] < 2:
                raise ValueError(f"The model has too few rows of {name!r} to repeat it.")
            for node in np.flatnonzero(self.simulator.found.changed[condition] > 0.5).tolist():
                if (other := replayed.setdefault(node, condition)) != condition:
                    raise ValueError(
                        f"{self.conditions[other]!r} and {name!r} cannot be combined, because both "
                        f"changed the mechanism of {self.simulator.kept.scales[node].name!r}."
                    )
        equations = self.simulator.vocabulary.equations(intervention)
        for node, condition in replayed.items():
            alias = self.simulator.vocabulary.aliases[node]
            # An equation such as a = a + 1 builds on the condition's mechanism, and so may stay.
            if any(each.name == alias and alias not in each.parents for each in equations):
                raise ValueError(
                    f"{self.conditions[condition]!r} and the equation cannot be combined, because "
                    f"both change the mechanism of {self.simulator.kept.scales[node].name!r}."
                )
        return Change(equations, replayed)

    def rows(self, change: Change, rows: int, seed: int) -> pd.DataFrame:
        rows = whole_number(rows, "rows", 1, MOST_CELLS // len(self.names))
        after = self.simulator.run(rows, seed).after(change)
        columns = (
            _as_written(scale, each.ravel())
            for scale, each in zip(self.scales, after, strict=False)
        )
        return pd.DataFrame(dict(enumerate(columns))).set_axis(self.names, axis=1)

    def simulation(self, change: Change, seed: int) -> Simulation:
        estimate = self.simulator.estimate(change, seed)
        after, runs = estimate.after(change), list(self.simulator.resampled(change, seed))
        resampled_before = np.concatenate([self._stacked(run.before) for run, _ in runs])
        resampled_after = np.concatenate([self._stacked(values) for _, values in runs])
        in_doubt = np.zeros(len(after), bool)
        moves = (resampled_before != resampled_after).any(axis=1)
        in_doubt[: len(self.names)] = moves.any(axis=0)
        notes = prediction_notes(self.simulator, change, after, in_doubt)[: len(self.names)]
        before = self._stacked(estimate.before)[0]
        return Simulation(before, self._stacked(after)[0], resampled_before, resampled_after, notes)

    def effects(self, change: Change, seed: int) -> pd.DataFrame:
        simulation, scales = self.simulation(change, seed), self.scales
        table = pd.DataFrame(dict(zip(("change", "low", "high"), simulation.change(), strict=True)))
        notes = list(simulation.notes)
        for node in (node for node, scale in enumerate(scales) if scale.is_text):
            codes = np.arange(len(scales[node].categories))
            shares = simulation.change(lambda rows: 1.0 * (rows[:, node, None] == codes))  # noqa: B023
            sizes = (
                abs(shares.value) + TIE * (shares.value > 0) + TIE**2 * (shares.high - shares.low)
            )
            table.iloc[node] = np.array(shares)[:, most := sizes.argmax()]
            if table.iloc[node].any():
                label = scales[node].categories[most]
                notes[node] = f"This is the change in the share of {label!r}. {notes[node]}".strip()
        table.insert(0, "variable", self.names)
        return table.assign(note=notes)

    def response(self, variable: object, values: Iterable[Any], seed: int) -> pd.DataFrame:
        node = self.simulator.vocabulary.node(variable)
        if isinstance(values, str) or not isinstance(values, Iterable):
            values = [values]
        given = list(values)
        whole_number(len(given), "The number of values", 1, MOST_VALUES)
        numbers = np.array([self.simulator.vocabulary.number(node, each) for each in given])
        blocks = np.split(numbers, range(VALUES_AT_ONCE, len(numbers), VALUES_AT_ONCE))
        curves = np.concatenate([self._curves(node, block, seed) for block in blocks], axis=1)
        columns = [
            (column, f"{scale.name} = {category}" if scale.is_text else scale.name)
            for column, scale in enumerate(self.scales)
            for category in (scale.categories if scale.is_text else [None])
        ]
        owners, labels = map(list, zip(*columns, strict=True))
        index = pd.MultiIndex.from_product([given, labels], names=["value", "variable"])
        table = pd.DataFrame(curves.reshape(3, -1).T, index, ["mean", "low", "high"])
        # The doubts about the graph are the same at every value, so one usual value shows them.
        usual = np.sort(self.simulator.run(USUAL_ROWS, seed).before[node], axis=None)
        doubts = self.simulation(self._holding(node, usual[len(usual) // 2, None]), seed).notes
        far = held_value_notes(self.simulator, node, numbers)
        notes = [f"{row[owner]} {doubts[owner]}".strip() for row in far for owner in owners]
        return table.reset_index().assign(note=notes)

    def _holding(self, node: int, numbers: Array) -> Change:
        """Holds the node at each of the numbers in turn."""
        alias = self.simulator.vocabulary.aliases[node]
        held = Equation(
            alias,
            f"{alias} = {numbers[0]:g} to {numbers[-1]:g}",
            (),
            lambda _values, rows, _rng: np.repeat(numbers, rows // len(numbers)),
            noisy=False,
        )
        return Change([held], settings=len(numbers))

    def _curves(self, node: int, numbers: Array, seed: int) -> Array:
        """`(3, values, means)`: each mean and its interval, with the node held at each value."""
        change = self._holding(node, numbers)
        means = self._means(self.simulator.estimate(change, seed).after(change), len(numbers))[0]
        runs = self.simulator.resampled(change, seed)
        resampled = np.concatenate([self._means(after, len(numbers)) for _, after in runs])
        return np.array(with_interval(means, resampled, unmoved=np.nan))

    def _means(self, values: list[Array], settings: int) -> Array:
        """`(fits, settings, means)`. A text column has a mean for each category: its share."""
        means = []
        for scale, each in zip(self.scales, values, strict=False):
            parts = [each == number for number in scale.stand_ins] or [each]
            means += [
                np.broadcast_to(part.mean(axis=2), (settings, part.shape[1])) for part in parts
            ]
        return np.transpose(means)

    def _stacked(self, values: list[Array]) -> Array:
        """`(fits, rows, variables)`, with each text category as its number from 0."""
        pairs = zip(self.scales, values, strict=False)
        columns = [scale.encode(each[0]) if scale.is_text else each[0] for scale, each in pairs]
        return np.stack(columns, axis=-1, dtype=float)


def _as_written(scale: ColumnScale, values: Array) -> Array | pd.Series[Any]:
    """A simulated column, with the labels or the whole numbers of the user's table."""
    if scale.categories:
        return pd.Series(scale.categories).take(scale.encode(values)).reset_index(drop=True)
    fits_integers = scale.is_whole and not (values % 1).any() and abs(values).max() < 2**53
    return values.astype(int) if fits_integers else values
