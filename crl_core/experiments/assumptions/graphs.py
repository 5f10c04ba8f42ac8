"""The assumptions of Bengio et al.'s results, and of the pipeline that ends in them."""

from itertools import compress

from crl_core.configs.graph import GraphConfig
from crl_core.evaluation.graph_recovery import GraphRecovery
from crl_core.experiments.adaptation.belief import BeliefResult
from crl_core.experiments.adaptation.equal_fit import EqualFitResult
from crl_core.experiments.adaptation.gradients import GradientsResult
from crl_core.experiments.adaptation.race import RaceResult
from crl_core.experiments.adaptation.shift import ShiftResult
from crl_core.experiments.assumptions.base import Assumption, Theorems, assumptions
from crl_core.experiments.assumptions.latents import affine_by_design, pinning, spreading
from crl_core.experiments.graph.experiment import EstimatorResult
from crl_core.experiments.pipeline import PipelineResult
from crl_core.experiments.rotation import RotationResult
from crl_core.formatting import counted

INDEPENDENT = "Independent mechanisms: a change to one module leaves the others as they were"
SPARSE = "Sparse change: few mechanisms change at a time"


def _on_a_pair(cause: bool, mechanism: bool) -> list[Assumption]:
    which = " and ".join(compress(["P(A)", "P(B|A)"], [cause, mechanism])) or "Nothing"
    return [
        Assumption(INDEPENDENT, True, "That is how these worlds are made."),
        Assumption(SPARSE, not (cause and mechanism), f"{which} changed."),
    ]


def _adapting(cause: bool, mechanism: bool) -> list[Assumption]:
    return [
        *_on_a_pair(cause, mechanism),
        Assumption(
            "The module was trained well, with the right parents",
            True,
            "A→B starts at the true tables.",
        ),
        Assumption("For the count of N − 1, the cause alone changes", cause and not mechanism),
    ]


def _changed(intervene: str) -> tuple[bool, bool]:
    return intervene == "cause", intervene in {"effect", "mechanism"}


@assumptions.register
def _race(result: RaceResult) -> Theorems:
    update, zero = result.config.update, {"zero_gradient": _adapting(*result.changed)}
    if update == "modules":
        return {"staying": _on_a_pair(*result.changed)}
    alone = Assumption("The cause alone changes", result.changed == (True, False))
    distance = {
        "distance": [Assumption("The learner is plain SGD on the logits", update == "sgd"), alone]
    }
    return distance | zero if result.changed[1] else zero | distance


@assumptions.register
def _gradients(result: GradientsResult) -> Theorems:
    return {"zero_gradient": _adapting(*_changed(result.config.intervene))}


@assumptions.register
def _shift(result: ShiftResult) -> Theorems:
    return {"bayes": _on_a_pair(bool(result.moved[0, 0].any()), bool(result.moved[0, 1:].any()))}


@assumptions.register
def _fit(result: EqualFitResult) -> Theorems:
    return {
        "equal_fit": [
            Assumption("Each module can be any table, and is fitted by maximum likelihood", True)
        ]
    }


@assumptions.register
def _belief(result: BeliefResult) -> Theorems:
    intervene = result.config.intervene
    alone = Assumption(
        "For A→B to be the faster, the changes fall on the cause", intervene == "cause"
    )
    pair = _on_a_pair(*_changed(intervene))
    return {"belief": [*pair, alone] if result.config.pair == "categorical" else pair}


def _on_a_graph(result: GraphRecovery, changed: float) -> list[Assumption]:
    shared, count = int(result.confounded.sum()) // 2, len(result.names)
    hidden = f"A hidden cause ties {counted(shared, 'pair')} together." if shared else ""
    return [
        Assumption(INDEPENDENT, not shared, hidden),
        Assumption(
            SPARSE, changed <= max(1.5, count / 3), f"A condition changes {changed:.3g} of {count}."
        ),
    ]


def _changed_in(result: GraphRecovery, usual: int) -> float:
    """On average. Each typed intervention holds one equation for each of its targets."""
    typed = [line.count(";") + 1 for line in result.interventions]
    return sum(typed) / len(typed) if typed else usual


@assumptions.register
def _graph(result: GraphRecovery) -> Theorems:
    config = result.config
    assert isinstance(config, GraphConfig)
    graph = {"graph": _on_a_graph(result, _changed_in(result, config.changes))}
    if config.method != "slides":
        return graph | {"estimator": []}
    return graph | {
        "estimator": [
            Assumption("Several graphs are drawn", config.samples > 1, f"K is {config.samples}.")
        ]
    }


@assumptions.register
def _estimator(result: EstimatorResult) -> Theorems:
    return {"estimator": [Assumption("Each edge is drawn on its own", True)], "graph": []}


@assumptions.register
def _rotation(result: RotationResult) -> Theorems:
    return {
        "rotation": [
            *_on_a_pair(True, False),
            Assumption("The encoder can undo the decoder", True, "Both are rotations."),
        ]
    }


@assumptions.register
def _pipeline(result: PipelineResult) -> Theorems:
    dim, found = len(result.names), result.alignment.recovered
    once = result.config.interventions == "perfect"
    variables = Assumption(
        "The graph is over the causal variables",
        found == dim,
        f"{found} of {dim} codes are latents.",
    )
    first = (
        {"perfect": spreading(result.changes, result.traits, dim)}
        if once
        else {"do": pinning(result.changes, dim)}
    )
    graph = [variables, *_on_a_graph(result, _changed_in(result, 1) if once else 1)]
    return (
        {"graph": graph}
        | first
        | {"affine": affine_by_design(result.converged, result.traits.fill_flaw)}
    )
