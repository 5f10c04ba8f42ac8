"""Both papers in one model: the latents, the graph among them, and predictions in the columns."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, overload

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from crl_core.data.arrays import Array, whole_number
from crl_core.data.dataset import Conditions, Dataset
from crl_core.formatting import counted, listed, subscript
from crl_core.learners.checks import USABLE_ROWS
from crl_core.learners.code_errors import (
    STANDARD_ERRORS,
    PredictionError,
    doubting_weak_arrows,
    mixing_share,
)
from crl_core.learners.encoded_rows import EncodedRows
from crl_core.learners.graphs.known_arrows import Arrows
from crl_core.learners.graphs.learn import learn_graph
from crl_core.learners.graphs.model import GraphModel
from crl_core.learners.graphs.prediction.interventions import Intervention
from crl_core.learners.graphs.prediction.predictor import MOST_CELLS, Combine
from crl_core.learners.latents.learn import learn_latents
from crl_core.learners.latents.model import LatentModel
from crl_core.threads import one_thread

SAMPLED_ROWS = 300  # are enough to measure a spread
ROWS_AT_ONCE = 2_000  # are decoded, to bound the memory for a wide table
DEPENDS = 0.1  # a column depends on a code that moves it by this many standard deviations
POOR_FIT = 0.1  # a larger relative error on the seen interventions gets a note
# A failure of these checks leaves data out, and is never why a code is not identified.
ABOUT_THE_TABLE = (USABLE_ROWS, "Every column is usable", "Every row has a code")
ABOUT_NOISE = r"is precise$|^Noise "  # the checks that noise alone can fail


@dataclass(frozen=True, eq=False, repr=False)
class CausalModel:
    """What `learn_causal_model` returns. Its codes are called `z1`, `z2`, ... everywhere.

    Attributes:
        latents: the `LatentModel`, with its `.identified` and `.checks`.
        graph: the `GraphModel` over the identified codes, or None if there are fewer than two.
        loadings: which columns belong to each code, as from `LatentModel.loadings`.
        spreads: each column's standard deviation in the baseline.
        error: what the codes and the decoder add to an interval, if the model can predict.
    """

    latents: LatentModel
    graph: GraphModel | None
    loadings: pd.DataFrame
    spreads: Array
    error: PredictionError | None = None

    @property
    def refusal(self) -> str:
        """Why the model cannot predict. It is empty if it can."""
        latents = self.latents
        failed = ~latents.identified & ~latents.spare
        if not failed.any():
            lacking = "two latents" if latents.latent_dim < 2 else "an intervention"
            return "" if self.graph else f"The model cannot predict: a graph needs {lacking}."
        names = [name for name, each in zip(latents.names, failed, strict=True) if each]
        checks = [each for each in latents.check_list if not each.held]
        checks = [each for each in checks if each.check not in ABOUT_THE_TABLE]
        start = (
            f"The model cannot predict, because {listed(names)} "
            f"{'are' if names[1:] else 'is'} not identified."
        )
        if not checks or not all(re.search(ABOUT_NOISE, each.check) for each in checks):
            start += (
                " Such a code may mix causes with their effects, so there is no telling how it "
                "follows an intervention."
            )
        if checks:
            own = "|".join(
                rf"{subscript('ẑ', k)}(?![₀-₉])" for k in np.flatnonzero(failed).tolist()
            )
            about_them = [each for each in checks if re.search(own, each.evidence)]
            return f"{start} {(about_them or checks)[-1].evidence}"
        remedy = "Every latent needs an intervention of its own, so add any that is missing."
        if count := latents.identified.sum():
            remedy += f" If the data have no further latent, pass latent_dim={count}."
        return f"{start} {remedy}"

    @overload
    def encode(self, x: Dataset) -> Dataset: ...
    @overload
    def encode(self, x: ArrayLike) -> Array: ...
    def encode(self, x: Dataset | ArrayLike) -> Dataset | Array:
        """Find the codes of some rows, or of a whole Dataset, as `LatentModel.encode` does."""
        return self.latents.encode(x)

    def predict(
        self,
        intervention: Intervention = (),
        *,
        combine: Combine = (),
        rows: int = 2_000,
        seed: int = 0,
    ) -> pd.DataFrame:
        """Simulate the codes under an intervention, and decode them.

        Args:
            intervention: equations on the codes, such as `"z1 = 0.5"`, or a dict of them. In the
                baseline, a code has mean 0 and standard deviation 1.
            combine: names of conditions, whose interventions all apply at once.
            rows: how many to simulate.
            seed: fixes the noise.

        Returns:
            A DataFrame with the observed columns. It has no observation noise.

        Raises:
            ValueError: if a latent is not identified, or for an unknown code or condition.
        """
        whole_number(rows, "rows", 1, MOST_CELLS // self.latents.columns.count)
        graph = self._graph_for(intervention)
        codes = graph.predict(intervention, combine=combine, rows=rows, seed=seed)
        return pd.DataFrame(self._decode(codes.to_numpy()), columns=self.latents.columns.names)

    @one_thread()
    def effects(
        self, intervention: Intervention = (), *, combine: Combine = (), seed: int = 0
    ) -> pd.DataFrame:
        """Predict how an intervention changes each column. The arguments are as for `predict`.

        Returns:
            A DataFrame of `variable`, the `change` in its mean, the `low` and `high` ends of a 95%
            interval, and a `note` with any reasons for doubt.
        """
        simulation = self._graph_for(intervention).simulate(
            intervention, combine=combine, seed=seed
        )
        assert self.error
        change, low, high = simulation.change(lambda codes: self._decoded_mean(codes)[None])
        # The simulation's own error: the graph's stratified noise does little for a product.
        before, after = (each[:SAMPLED_ROWS] for each in (simulation.before, simulation.after))
        spread = (self._decode(after) - self._decode(before)).std(axis=0)
        margin = np.hypot(
            STANDARD_ERRORS * spread / np.sqrt(len(simulation.after)),
            self.error.margin(change * self._gain) * self.spreads,
        )
        ends = change - np.hypot(change - low, margin), change + np.hypot(high - change, margin)
        table = pd.DataFrame({"change": change, "low": ends[0], "high": ends[1]})
        table["note"] = self._notes(before, simulation.notes)
        for column in self.latents.training.ignored:
            table.iloc[column] = np.nan, np.nan, np.nan, "The learner left this column out."
        table.insert(0, "variable", self.latents.columns.labels)
        return table

    def _notes(self, codes: Array, code_notes: list[str]) -> list[str]:
        """Each column gets the notes of the codes that it depends on."""
        assert self.error
        usual, notes = self._decode(codes), [list[str]() for _ in self.spreads]
        for code, note in enumerate(code_notes):
            if note:
                swapped = np.where(np.arange(codes.shape[1]) == code, codes[::-1], codes)
                moves = (self._decode(swapped) - usual).std(axis=0) * self._gain
                for column in np.flatnonzero(moves > DEPENDS):
                    notes[column] += re.split(r"(?<=\.) ", note)
        if (misfit := np.sqrt(self.error.misfit.mean())) > POOR_FIT:
            text = f"The model misses even the interventions that it has seen by {misfit:.0%}."
            notes = [[*own, text] for own in notes]
        return [" ".join(dict.fromkeys(own)) for own in notes]

    @property
    def _gain(self) -> Array:
        """Turns each column into its standard deviations. It is 0 for one that is not used."""
        used = (self.latents.autoencoder.gain > 0) & (self.spreads > 0)
        return np.asarray(used / np.where(used, self.spreads, 1))

    def _graph_for(self, intervention: Intervention) -> GraphModel:
        """The graph, unless the model cannot predict or the intervention sets a column."""
        if self.refusal or self.graph is None:
            raise ValueError(self.refusal)
        assigned = [*map(str, intervention)] if isinstance(intervention, Mapping) else []
        if isinstance(intervention, str):
            lines = re.split(r"[;\n]|do\(", intervention)
            assigned = [line.partition("=")[0].strip(" `'\"") for line in lines]
        for name in assigned:
            if name in self.latents.columns.labels and name not in self.graph.names:
                raise ValueError(
                    f"{name[:40]!r} is an observed column, but equations act on the codes: "
                    f"{listed(self.graph.names)}. .loadings shows which columns belong to each."
                )
        return self.graph

    def _decode(self, codes: Array) -> Array:
        return self.latents.decode(np.pad(codes, [(0, 0), (0, self.latents.spare.sum())]))

    def _decoded_mean(self, codes: Array) -> Array:
        blocks = np.split(codes, range(ROWS_AT_ONCE, len(codes), ROWS_AT_ONCE))
        return np.asarray(sum(self._decode(block).sum(axis=0) for block in blocks) / len(codes))

    def __repr__(self) -> str:
        latents = self.latents
        graph = counted(int(self.graph.adjacency.sum()), "arrow") if self.graph else "no graph"
        return (
            f"<CausalModel: {counted(latents.columns.count, 'column')} → "
            f"{counted(latents.latent_dim, 'latent')}, {latents.identified.sum()} identified; "
            f"{graph}>"
        )


def learn_causal_model(
    data: Dataset | ArrayLike,
    interventions: Conditions = (),
    *,
    required: Arrows = None,
    forbidden: Arrows = None,
    seed: int = 0,
    **options: Any,
) -> CausalModel:
    """Learn the latents and the causal graph among them, so as to predict new interventions.

    Args:
        data: A Dataset, or observational data of shape `(rows, columns)`.
        interventions: One table of the same columns for each intervention, if `data` has none.
        required: Arrows that the graph must have, such as `["z1 -> z2"]`.
        forbidden: Arrows that it must not have.
        seed: The same seed gives the same model.
        **options: For `learn_latents`, such as `align="perfect"` or `latent_dim=3`.

    Returns:
        A `CausalModel` with `.latents`, `.graph` and `.loadings`. If every latent is identified,
        its `.predict` and `.effects` say what an intervention does to the observed columns.

    Example:
        >>> import crl_core as crl
        >>> world = crl.World("a = uniform(-1, 1); b = a + normal(0, 0.5)", degree=2)
        >>> data, _ = world.sample(1_000, {"high a": "a = 0.8", "low b": "b = -1"})
        >>> model = crl.learn_causal_model(data)
        >>> model.graph
        <GraphModel: 2 variables, 1 arrow ('z1 → z2'), 1 confirmed>
        >>> model.predict(combine=["high a", "low b"]).shape
        (2000, 50)
    """
    latents = learn_latents(data, interventions, seed=seed, **options)
    data = data if isinstance(data, Dataset) else Dataset(data, interventions)
    return with_graph(latents, data, required=required, forbidden=forbidden, seed=seed)


@one_thread()
def with_graph(latents: LatentModel, data: Dataset, **options: Any) -> CausalModel:
    """Learns the graph among latents that were learned from `data`. `options` go to it."""
    rows = EncodedRows.of(latents, data)
    model = CausalModel(latents, None, latents.loadings(rows.baseline), rows.baseline.std(axis=0))
    if latents.identified.sum() < 2 or not rows.means:
        return model
    graph = learn_graph(rows.codes, targets=rows.targets, kinds="measurement", **options)
    mixing = mixing_share(latents)
    model = replace(model, graph=(graph := doubting_weak_arrows(graph, mixing)))
    if model.refusal:
        return model
    error = PredictionError.measured(graph, model._decoded_mean, rows, model._gain, mixing)
    return replace(model, error=error)
