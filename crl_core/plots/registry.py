"""Which charts each kind of thing has. For a result they are its page's."""

from collections.abc import Mapping
from functools import singledispatch
from typing import Any

import numpy as np

from crl_core.data.dataset import ImageDataset
from crl_core.evaluation.evaluate import UnscoredCodes, UnscoredGraph
from crl_core.evaluation.graph_recovery import GraphRecovery, statuses_of
from crl_core.evaluation.latent_recovery import LatentRecovery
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
from crl_core.learners.graphs.model import GraphModel
from crl_core.learners.images.learn import ImageModel
from crl_core.learners.latents.baselines import LinearModel
from crl_core.learners.latents.model import LatentModel
from crl_core.learners.meta_transfer.rotation import RotationModel
from crl_core.plots import (
    adaptation,
    dag,
    graph,
    identify,
    images,
    latent_grid,
    pipeline,
    race,
    rotation,
    supports,
    sweeps,
    training,
)
from crl_core.worlds.world import Truth, World

Charts = tuple[Mapping[str, Any], Mapping[str, Any]]  # by name: the main ones, and the others


@singledispatch
def charts(thing: object) -> Charts:
    raise ValueError(
        f"There is no chart for a {type(thing).__name__}. Give a result, a sweep, a world, a data "
        "set or one of our models. For your own learner, plot crl.run(data, learner)."
    )


@charts.register
def _recovery(result: LatentRecovery) -> Charts:
    more = identify.matchings(result) | {"graph": identify.graph(result)}
    if isinstance(result, IdentifyResult):
        more["training"] = training.loss_curves(result.training.curves, result.training.unit)
        if result.config.align != "support":
            more |= identify.counts(result)
    return identify.story(result), more


@charts.register
def _approximation(result: ApproximationResult) -> Charts:
    return sweeps.approximation(result), {}


@charts.register
def _supports(result: SupportsResult) -> Charts:
    views, found = supports.views(result), supports.blocks(result)
    main, more = (found, views) if result.config.view == "blocks" else (views, found)
    return main, more | {"graph": supports.graph(result)}


@charts.register
def _drawn(result: DrawnSupportResult) -> Charts:
    return supports.three_views(result), {}


@charts.register
def _images(result: ImagesResult) -> Charts:
    codes = images.codes(result)
    every = (
        codes
        | images.data(result)
        | {"moving": images.moving(result), "frames": images.samples(result)}
    )
    main = {"move": "moving", "data": "means"}.get(result.config.view)
    return {main: every[main]} if main else codes, every


@charts.register
def _race(result: RaceResult) -> Charts:
    return {"race": race.curves(result)}, {
        "regrets": race.regrets(result),
        "tables": race.tables(result),
    } | race.workload(result)


@charts.register
def _fit(result: EqualFitResult) -> Charts:
    return adaptation.fit(result), {}


@charts.register
def _gradients(result: GradientsResult) -> Charts:
    every = adaptation.gradients(result)
    return {"exact_gradients": every["exact_gradients"]}, every


@charts.register
def _shift(result: ShiftResult) -> Charts:
    return adaptation.shift(result), {}


@charts.register
def _film(result: WatchResult) -> Charts:
    every = latent_grid.film(result)
    return {"film": every["film"]}, {
        "grid": every["grid"],
        **_recovery(result)[0],
        **_recovery(result)[1],
    }


@charts.register
def _bend(result: BendResult) -> Charts:
    return latent_grid.bend(result), {}


@charts.register
def _belief(result: BeliefResult) -> Charts:
    return adaptation.belief(result), {}


@charts.register
def _discovery(result: GraphRecovery) -> Charts:
    return graph.graphs(result), graph.history(result) if isinstance(result, GraphResult) else {}


@charts.register
def _estimator(result: EstimatorResult) -> Charts:
    return graph.estimator(result), {}


@charts.register
def _rotation(result: RotationResult) -> Charts:
    more = rotation.three_views(result) | rotation.descent(result)
    return {"landscape": rotation.landscape(result)}, more


@charts.register
def _pipeline(result: PipelineResult) -> Charts:
    return pipeline.stages(result), {} if result.race is None else {
        "race": pipeline.race(result.race)
    }


@charts.register
def _codes(result: UnscoredCodes) -> Charts:
    return {"codes": training.codes_by_condition(result.codes)}, {}


@charts.register
def _encoder(model: LatentModel | LinearModel | ImageModel) -> Charts:
    more = {}
    if isinstance(model, LatentModel):
        more["training"] = training.loss_curves(model.training.curves, model.training.unit)
    return {"codes": training.codes_by_condition(model.preview)}, more


@charts.register
def _arrows(found: UnscoredGraph | GraphModel) -> Charts:
    adjacency, model = (
        (found.learned_graph, found.model)
        if isinstance(found, UnscoredGraph)
        else (found.adjacency, found)
    )
    more = graph.targets(model) if isinstance(model, GraphModel) else {}
    return {"learned_graph": dag.found_graph(adjacency, found.names, statuses_of(model))}, more


@charts.register
def _rotation_model(model: RotationModel) -> Charts:
    return {"landscape": rotation.regret_by_angle(model)}, {}


@charts.register
def _world(world: World | Truth) -> Charts:
    hit = np.flatnonzero(world.targets.any(axis=0)).tolist() if isinstance(world, Truth) else []
    confounded = (world.world if isinstance(world, Truth) else world).confounded
    return {
        "graph": dag.true_graph(world.adjacency, world.names, confounded=confounded, intervened=hit)
    }, {}


@charts.register
def _pictures(data: ImageDataset) -> Charts:
    frames = data.frames(data.baseline[:8])
    return {"frames": images.strip("The first baseline frames", frames[None])}, {}


def compared(result: object) -> Mapping[str, Any]:
    """The charts to set beside another run's: the main ones, with what the learner ended on."""
    main, more = charts(result)
    if isinstance(result, PipelineResult):
        return pipeline.outcome(result)
    if isinstance(result, WatchResult):  # its player opens on the start of training
        return {**main, "aligned": more["aligned"].titled("The code after alignment")}
    if isinstance(result, ImagesResult):  # some views show the data alone
        return {**main, **images.codes(result)}
    return main
