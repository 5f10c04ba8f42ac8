"""The charts of each kind of result, with their captions, for both its page and `crl.plot`.

Each function is a generator, so a chart is built only if somebody reads that far.
"""

from collections.abc import Iterator
from functools import partial, singledispatch
from itertools import takewhile

import numpy as np

from crl_core.data.dataset import ImageDataset
from crl_core.evaluation.evaluate import UnscoredCodes, UnscoredGraph
from crl_core.evaluation.graph_recovery import WHAT_CONFIRMED_ASSUMES, GraphRecovery, statuses_of
from crl_core.evaluation.latent_recovery import LatentRecovery
from crl_core.evaluation.wording import rounded_against
from crl_core.experiments.adaptation.belief import BeliefResult
from crl_core.experiments.adaptation.equal_fit import EqualFitResult
from crl_core.experiments.adaptation.gradients import GradientsResult
from crl_core.experiments.adaptation.race import RaceResult
from crl_core.experiments.adaptation.shift import ShiftResult
from crl_core.experiments.graph.experiment import EstimatorResult
from crl_core.experiments.graph.result import GraphResult
from crl_core.experiments.identify.approximation import ApproximationResult
from crl_core.experiments.identify.bend import BendResult
from crl_core.experiments.identify.result import IdentifyResult
from crl_core.experiments.identify.watch import WatchResult
from crl_core.experiments.images import ImagesResult
from crl_core.experiments.pipeline import PipelineResult
from crl_core.experiments.rotation import RotationResult
from crl_core.experiments.supports.drawn import DrawnSupportResult
from crl_core.experiments.supports.result import SupportsResult
from crl_core.formatting import counted
from crl_core.learners.graphs.model import GraphModel
from crl_core.learners.images.learn import ImageModel
from crl_core.learners.latents.baselines import LinearModel
from crl_core.learners.latents.model import LatentModel
from crl_core.learners.meta_transfer.rotation import RotationModel
from crl_core.plots import (
    adaptation,
    dag,
    draggable,
    graph,
    identify,
    images,
    latent_grid,
    pipeline,
    race,
    rotation,
    supports,
    training,
)
from crl_core.plots.page_items import Charts, Draggable, Item, Metrics, Paragraph, Row, Section
from crl_core.plots.specs import Figure
from crl_core.worlds.truth import Truth
from crl_core.worlds.world import World
lazy from crl_core.plots import sweeps
lazy from crl_core.plots.altair_theme import Chart


@singledispatch
def contents(thing: object) -> Iterator[Item]:
    raise ValueError(
        f"There is no chart for a {type(thing).__name__}. Give a result, a sweep, a world, a data "
        "set or one of our models. For your own learner, plot crl.run(data, learner)."
    )


def all_charts(thing: object) -> Charts:
    return {**_charts_in(item) for item in contents(thing)}


def main_charts(thing: object) -> Charts:
    """The charts that stand for it in a notebook."""
    main: dict[str, Figure | Chart] = {}
    for item in takewhile(lambda item: not isinstance(item, Section), contents(thing)):
        charts = _charts_in(item)
        names = item.in_notebook if isinstance(item, Row) else None
        main |= charts if names is None else {name: charts[name] for name in names}
    return main


def charts_to_compare(result: object) -> Charts:
    """The charts to set beside another run's: the main ones, with what the learner ended on."""
    if isinstance(result, PipelineResult):
        return pipeline.outcome(result)
    if isinstance(result, GraphRecovery):
        return graph.graphs(result)
    main = main_charts(result)
    if isinstance(result, WatchResult):  # its player opens on the start of training
        return {
            **main,
            "aligned": identify.latents_and_codes(result)["aligned"].titled(
                "The code after alignment"
            ),
        }
    if isinstance(result, ImagesResult):  # some views show the data alone
        return {**main, **images.codes(result)}
    return main


def _charts_in(item: Item) -> Charts:
    if isinstance(item, Draggable):
        return item.still()
    return item.charts if isinstance(item, Row) else {}


# /identify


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


# /supports


@contents.register
def _supports(result: SupportsResult) -> Iterator[Item]:
    if result.unmixing:
        still = partial(supports.views, result)
        yield Draggable("unmix", supports.unmixing_data(result), still, edits_config=False)
        yield Section.DETAILS
        if len(result.names) > 2:
            yield (
                "You are handed the plane of the code that holds these two latents. The learner "
                "in the other views has no such help."
            )
        yield Row({"graph": supports.graph(result)})
    elif result.config.view == "blocks":
        blocks = supports.blocks(result)
        yield Row(blocks | {"graph": supports.graph(result, 340)}, in_notebook=list(blocks))
        if result.blocks:
            yield (
                "The learner is told how many partners to look for: the number of the target's "
                "non-descendants."
            )
    else:
        views = {name: view.styled(height=380) for name, view in supports.views(result).items()}
        yield Row(views, [5, 6, 4, 4])
        yield Section.DETAILS
        cloud = "intervened" if result.intervened and result.kind != "do" else "observed"
        yield Paragraph(
            f"The dotted box is the product of the {cloud} latents' two supports. The gap is the "
            "Hausdorff distance from it to their rows, attained at the cross. A region covers all "
            "the rows, of which some are drawn. The 3D view is a linear projection.\n\n"
            "Draw a loop around some points, or click one in 3D, to find them in the other views; "
            "on a touch screen, tap the chart first."
        )
        yield Row({"graph": supports.graph(result)})
    yield Section.OTHER_VIEWS
    yield Row(supports.views(result) | supports.blocks(result))


@contents.register
def _drawn_support(result: DrawnSupportResult) -> Iterator[Item]:
    yield Draggable("paint", supports.for_browser(result), partial(supports.three_views, result))
    yield Section.DETAILS
    yield (
        "Grey is the product of the two supports, and red the gap from it to the drawing. A "
        "dashed box is a rival to the latents' own. Drag the do-line by its ends. With the "
        "keyboard, arrows move, space flips a cell, and shift with an arrow draws."
    )


# /images


@contents.register
def _images(result: ImagesResult) -> Iterator[Item]:
    if result.config.view == "move":
        yield Row({"moving": images.moving(result)})
    elif result.config.view == "data":
        for name, chart in images.data(result).items():
            yield Row({name: chart}, in_notebook=None if name == "means" else [])
    else:
        yield Row(images.codes(result))
        yield Section.DETAILS
        yield Row({"frames": images.samples(result)})
        yield "Dashed lines mark the do-values. Ball 1 is magenta and ball 2 is teal."
    yield Section.OTHER_VIEWS
    yield Row(images.codes(result) | images.data(result))
    yield Row({"moving": images.moving(result), "frames": images.samples(result)})


# /adaptation


@contents.register
def _race(result: RaceResult) -> Iterator[Item]:
    yield Row({"race": race.curves(result), "regrets": race.regrets(result)}, [2, 1], ["race"])
    yield Section.DETAILS
    yield (
        "Each episode is measured against its own optimum, and the lines are the medians. A dot "
        "above the diagonal is an episode that A→B wins."
    )
    yield Row({"tables": race.tables(result)})
    yield "A→B owns the left two tables, and B→A the right two. Blank is right."
    yield Row(race.workload(result))
    yield Paragraph(result.workload)


@contents.register
def _equal_fit(result: EqualFitResult) -> Iterator[Item]:
    yield Row(adaptation.fit(result), [2, 1, 1])


@contents.register
def _gradients(result: GradientsResult) -> Iterator[Item]:
    *exact, sampled = adaptation.gradients(result).items()
    yield Row(dict(exact), [3, 1], in_notebook=["exact_gradients"])
    yield Section.DETAILS
    yield "Each gradient is per example that reaches its logit."
    yield Row(dict([sampled]))


@contents.register
def _shift(result: ShiftResult) -> Iterator[Item]:
    yield Draggable("bayes", draggable.bayes(result), partial(adaptation.shift, result))
    yield Section.DETAILS
    yield (
        "The numbers are made up, and in percent. A line marks where a bar was, and orange that "
        "it has moved. The bars of A→B take a drag, or the arrow keys."
    )


@contents.register
def _belief(result: BeliefResult) -> Iterator[Item]:
    yield Row(adaptation.belief(result))
    if result.config.worlds > 1:
        yield (
            "The line is the median over seeds. The band runs from the 10th to the 90th percentile."
        )


# /graph, /rotation and /pipeline


@contents.register
def _any_graph(result: GraphRecovery) -> Iterator[Item]:
    yield Row(graph.graphs(result))


@contents.register
def _graph(result: GraphResult) -> Iterator[Item]:
    graphs, history = graph.learning(result), graph.history(result)
    yield Row(graphs | {"beliefs": history["beliefs"]}, [3, 3, 4], in_notebook=list(graphs))
    yield Section.DETAILS
    if result.statuses:
        yield WHAT_CONFIRMED_ASSUMES
    yield Row({"shd": history["shd"]})


@contents.register
def _estimator(result: EstimatorResult) -> Iterator[Item]:
    yield Row(graph.estimator(result))


@contents.register
def _rotation(result: RotationResult) -> Iterator[Item]:
    views = rotation.three_views(result)
    main = {
        "observed": views["observed"],
        "turning": rotation.turning(result),
        "landscape": rotation.landscape(result),
    }
    yield Row(main, [3, 3, 4], in_notebook=["landscape"])
    yield Section.DETAILS
    yield Row({"causal_pair": views["causal_pair"].styled(height=300)} | rotation.descent(result))
    yield Section.OTHER_VIEWS
    yield Row({"encoded": views["encoded"]})


@contents.register
def _pipeline(result: PipelineResult) -> Iterator[Item]:
    yield Row(pipeline.stages(result), [4, 5, 4, 4])
    if result.race is not None:
        yield Row({"race": pipeline.race(result.race)}, in_notebook=[])
    yield Section.DETAILS
    yield (
        "The learners see only observations. The truth is used afterwards, to number each code "
        "after the latent that it matches. With two latents, the race between the directions "
        f"appears too. {WHAT_CONFIRMED_ASSUMES}"
    )


# Things that have no page


@contents.register
def _unscored_codes(result: UnscoredCodes) -> Iterator[Item]:
    yield Row({"codes": training.codes_by_condition(result.codes)})


@contents.register
def _encoder(model: LatentModel | LinearModel | ImageModel) -> Iterator[Item]:
    yield Row({"codes": training.codes_by_condition(model.preview)})
    if isinstance(model, LatentModel):
        yield Section.DETAILS
        yield Row({"training": training.loss_curves(model.training.curves, model.training.unit)})


@contents.register
def _unscored_graph(result: UnscoredGraph) -> Iterator[Item]:
    if isinstance(result.model, GraphModel):
        yield from _graph_model(result.model)
    else:
        yield Row({"learned_graph": dag.found_graph(result.learned_graph, result.names, None)})


@contents.register
def _graph_model(model: GraphModel) -> Iterator[Item]:
    yield Row({"learned_graph": dag.found_graph(model.adjacency, model.names, statuses_of(model))})
    yield Section.DETAILS
    yield Row(graph.targets(model))


@contents.register
def _rotation_model(model: RotationModel) -> Iterator[Item]:
    yield Row({"landscape": rotation.regret_by_angle(model)})


@contents.register
def _world(world: World) -> Iterator[Item]:
    yield Row({"graph": dag.true_graph(world.adjacency, world.names, confounded=world.confounded)})


@contents.register
def _truth(truth: Truth) -> Iterator[Item]:
    targets = np.flatnonzero(truth.targets.any(axis=0)).tolist()
    chart = dag.true_graph(
        truth.adjacency, truth.names, confounded=truth.world.confounded, intervened=targets
    )
    yield Row({"graph": chart})


@contents.register
def _image_data(data: ImageDataset) -> Iterator[Item]:
    frames = data.frames(data.baseline[:8])
    yield Row({"frames": images.strip("The first baseline frames", frames[None])})
