"""Which charts `crl.plot` draws. Those of a page's result are listed in `contents/`."""

from collections.abc import Iterator
from itertools import takewhile

import numpy as np

from crl_core.data.dataset import ImageDataset
from crl_core.evaluation.evaluate import UnscoredCodes, UnscoredGraph
from crl_core.evaluation.graph_recovery import GraphRecovery, statuses_of
from crl_core.experiments.identify.watch import WatchResult
from crl_core.experiments.images import ImagesResult
from crl_core.experiments.pipeline.result import PipelineResult
from crl_core.learners.causal_model import CausalModel
from crl_core.learners.graphs.model import GraphModel
from crl_core.learners.images.learn import ImageModel
from crl_core.learners.latents.model import LatentModel
from crl_core.learners.latents.pca_ica import LinearModel
from crl_core.learners.latents.vae import VaeModel
from crl_core.learners.meta_transfer.rotation import RotationModel
from crl_core.plots import contents as _pages  # noqa: F401
from crl_core.plots import (
    dag,
    graph,
    identify,
    images,
    pipeline,
    rotation,
    training,
)
from crl_core.plots.page_items import (
    Charts,
    Draggable,
    Item,
    Row,
    Section,
    contents,
)
from crl_core.plots.plotly_specs import Figure
from crl_core.worlds.truth import Truth
from crl_core.worlds.world import World
lazy from crl_core.plots.altair_theme import Chart

# The names that pages give to the chart of what was learned.
OUTCOMES = ("learned_graph", "aligned", "learned_code", "rebuilt")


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
    """The charts to set beside another run's. The first shows what the learner ended on."""
    charts = _with_outcome(result)
    if isinstance(result, ImagesResult):
        first = list(images.best_and_worst(result))[-1]
        return {first: charts[first]} | dict(charts) | images.best_and_worst(result)
    return {name: charts[name] for name in OUTCOMES if name in charts} | dict(charts)


def _with_outcome(result: object) -> Charts:
    if isinstance(result, PipelineResult):
        return pipeline.outcome(result)
    if isinstance(result, GraphRecovery):
        return graph.graphs(result)
    main = main_charts(result)
    if isinstance(result, WatchResult):  # its main charts draw a grid, and no rows
        return {**main, "aligned": identify.latents_and_codes(result)["aligned"]}
    if isinstance(result, ImagesResult):  # some views show the data alone
        return {**main, **images.codes(result)}
    return main


def _charts_in(item: Item) -> Charts:
    if isinstance(item, Draggable):
        return item.still()
    return item.charts if isinstance(item, Row) else {}


@contents.register
def _unscored_codes(result: UnscoredCodes) -> Iterator[Item]:
    yield Row({"codes": training.codes_by_condition(result.codes)})


@contents.register
def _encoder(model: LatentModel | LinearModel | VaeModel | ImageModel) -> Iterator[Item]:
    yield Row({"codes": training.codes_by_condition(model.preview)})
    if isinstance(model, LatentModel):
        yield Section.DETAILS
        fit = model.training
        yield Row({"training": training.loss_curves(fit.curves, fit.unit, neural=not fit.degree)})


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
def _causal_model(model: CausalModel) -> Iterator[Item]:
    if model.graph:
        yield from _graph_model(model.graph)
    yield from _encoder(model.latents)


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
