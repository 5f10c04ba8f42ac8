"""The errors that come from learned codes, which a graph over those codes knows nothing about."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np

from crl_core.data.arrays import Array, subsample
from crl_core.formatting import listed
from crl_core.learners.checks import Check
from crl_core.learners.encoded_rows import EncodedRows
from crl_core.learners.graphs.model import CONFIRMED, GraphModel
from crl_core.learners.latents.model import LatentModel
from crl_core.learners.latents.neural.checks import agreement

STANDARD_ERRORS = 2  # on each side of a 95% interval
MOST_REPLAYED = 30  # conditions, each of which costs a fit of its mechanism
REPLAYED_ROWS = 4_000  # they give a mean about as precisely as a large condition does


def mixing_share(model: LatentModel) -> float:
    """The share of a code's variance that may belong to the other latents."""
    share = 0.0
    if not model.pinned[model.identified].all():
        # A flat direction is exact, but any other is an estimate, with an error for each latent.
        rows = [len(each.codes) for each in model.seen[1:] if each.name in model.targets]
        share += model.latent_dim / float(np.median(rows or [len(model.seen[0].codes)]))
    if model.half_codes:
        codes = model.axes.unmixing[model.identified[: model.latent_dim]] @ model.seen[0].codes.T
        share += float(np.mean([1 - agreement(code, model.half_codes) ** 2 for code in codes]))
    return share


def doubting_weak_arrows(graph: GraphModel, mixing: float) -> GraphModel:
    """Withdraws the confirmation of any arrow that is weak enough to come from mixed codes.

    If a code holds a little of another latent, then it follows that latent as an effect would.
    The arrow stays, because it also corrects for that mixing in a prediction.
    """
    assert graph.simulator
    edges, limit = graph.edges(), STANDARD_ERRORS * np.sqrt(mixing)
    weak = edges[(edges["status"] == CONFIRMED) & (edges["strength"] < limit)]
    if weak.empty:
        return graph
    pairs = tuple([*map(graph.names.index, weak[end])] for end in ("cause", "effect"))
    found = graph.simulator.found
    confirmed, decided_by = found.confirmed.copy(), found.decided_by.copy()
    confirmed[pairs], decided_by[pairs] = False, -1
    found = replace(found, confirmed=confirmed, decided_by=decided_by)
    text = (
        "Slight mixing in the codes could explain some arrows. These are not confirmed, because "
        f"their strength is below {limit:.2f}: {listed(weak['cause'] + ' → ' + weak['effect'])}."
    )
    return replace(
        graph,
        history={len(graph.conditions): found.among_first(len(graph.names))},
        simulator=replace(graph.simulator, found=found),
        check_list=[*graph.check_list, Check("No arrow could come from mixing", False, text)],
    )


@dataclass(frozen=True, eq=False)
class PredictionError:
    """How far a predicted change may be off, relative to its size over all the columns.

    Attributes:
        misfit: for each column, the squared error on the interventions that were seen.
        mixing: as from `mixing_share`.
    """

    misfit: Array
    mixing: float

    @classmethod
    def measured(
        cls,
        graph: GraphModel,
        decoded_mean: Callable[[Array], Array],
        rows: EncodedRows,
        gain: Array,
        mixing: float,
    ) -> PredictionError:
        """Predicts the conditions that were seen. `gain` turns each column into its SDs."""

        def predicted(*combine: str) -> Array:
            return decoded_mean(graph.predict(combine=combine, rows=REPLAYED_ROWS).to_numpy())

        usual, before, names = rows.usual, predicted(), list(rows.means)
        beyond_chance, decoder, size = np.zeros((3, len(gain)))
        for place in subsample(np.arange(len(names)), MOST_REPLAYED):
            seen = rows.means[names[place]]
            change = seen.value - usual.value
            with suppress(ValueError):  # too few of its rows are left to repeat it
                miss = predicted(names[place]) - before - change
                beyond_chance += (miss * gain) ** 2 - (seen.variance + usual.variance) * gain**2
                decoder += ((seen.decoded - usual.decoded - change) * gain) ** 2
                size += (change * gain) ** 2
        # Where no rows were seen, the decoder may err in a column that it has fitted well so far.
        decoder += decoder.mean()
        return cls((beyond_chance.clip(0) + decoder) / (size.mean() or 1), mixing)

    def margin(self, change: Array) -> Array:
        """What it adds to each side of a 95% interval. Both are in the columns' SDs."""
        variance = (self.misfit + self.mixing) * np.mean(change**2)
        return np.asarray(STANDARD_ERRORS * np.sqrt(variance))
