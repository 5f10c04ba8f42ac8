"""What /identify shows."""

from collections.abc import Iterator
from functools import partial

from crl_core.evaluation.latent_recovery import LatentRecovery
from crl_core.evaluation.wording import rounded_against
from crl_core.experiments.identify.approximation import ApproximationResult
from crl_core.experiments.identify.bend import BendResult
from crl_core.experiments.identify.result import IdentifyResult
from crl_core.experiments.identify.watch import WatchResult
from crl_core.formatting import counted
from crl_core.plots import (
    draggable,
    identify,
    latent_grid,
    training,
)
from crl_core.plots.page_items import (
    Draggable,
    Item,
    Metrics,
    Row,
    Section,
    contents,
)
lazy from crl_core.plots import sweeps


@contents.register
def _any_latents(result: LatentRecovery) -> Iterator[Item]:
    yield Row(identify.latents_and_codes(result))
    yield Section.DETAILS
    yield Row(identify.matchings(result) | {"graph": identify.graph(result)})
    yield "Frames mark the best one-to-one matching. Squares are intervened on."


@contents.register
def _identify(result: IdentifyResult) -> Iterator[Item]:
    fit, columns = result.training, result.config.observation_dim
    yield Row(identify.latents_and_codes(result))
    yield Metrics(
        [
            (
                "MCC before",
                f"{result.before.mcc:.1f}",
                "Of the autoencoder's own code, on held-out rows. 100 is perfect.",
            ),
            (
                "MCC after",
                f"{result.after.mcc:.1f}",
                "Of the aligned code, on held-out rows. 100 is perfect.",
            ),
            (
                "Affine R²",
                f"{result.r2:.3f}",
                "How much of the latents an affine map of the code explains, on held-out rows.",
            ),
            (
                "Reconstruction error",
                f"{fit.error:.1e}",
                "The unexplained share of held-out variance. Noise alone would leave "
                f"{fit.noise_floor:.1e}.",
            ),
            (
                "Monomials q / columns n",
                f"{result.monomials} / {columns}",
                "The theorem needs n ≥ q. Refining each row's code reaches somewhat below that.",
            ),
        ]
    )
    yield Section.DETAILS
    if result.config.align != "support":
        yield Row(identify.counts(result))
        recovered = ", ".join(str(alignment.recovered) for alignment in result.by_count)
        yield f"Latents recovered with 0 to {len(result.by_count) - 1} interventions: {recovered}."
    yield Row(identify.matchings(result))
    before, after = (
        rounded_against(each.matched.min(), each.threshold)
        for each in (result.before, result.after)
    )
    yield (
        f"Frames mark the best one-to-one matching. Its weakest pair goes from {before:.2f} to "
        f"{after:.2f}."
    )
    yield Row(
        {"graph": identify.graph(result), "training": training.loss_curves(fit.curves, fit.unit)}
    )
    yield (
        "Squares are intervened on. The learner never sees the graph. Training "
        f"{'converged' if fit.converged else 'did not converge'} after "
        f"{counted(len(fit.curves), 'start')}, judged by held-out reconstruction alone."
    )


@contents.register
def _watch(result: WatchResult) -> Iterator[Item]:
    yield Row(latent_grid.training_animation(result), [3, 4, 3], in_notebook=["film"])
    yield Section.DETAILS
    start = ""
    if result.config.method == "fast":
        start = "It starts at random, where the usual run starts from a good guess. "
    yield (
        f"These are the encoder's own codes at each step, standardised. {start}An affine map of "
        f"the code explains R² = {result.frames[0].r2:z.2f} of the latents at first, and "
        f"{result.r2:z.3f} in the end. Each alignment is one step, shown as a turn."
    )
    yield Section.OTHER_VIEWS
    yield from _identify(result)


@contents.register
def _bend(result: BendResult) -> Iterator[Item]:
    yield Draggable("bend", draggable.bend(result), partial(latent_grid.bend, result))
    yield Section.DETAILS
    yield (
        "The best decoder is fitted afresh at every move, and scored on the grid. Raise "
        "“Learned degree” to see a spare degree hide the bend."
    )


@contents.register
def _approximation(result: ApproximationResult) -> Iterator[Item]:
    yield Row(sweeps.approximation(result))
