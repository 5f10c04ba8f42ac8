"""Which theorems a run is about, and whether it meets their assumptions.

Unlike a learner's checks, these look at the true world. The theorem that matters most comes first.
"""

from functools import singledispatch
from typing import NamedTuple

from crl_core.configs.graph import GraphConfig
from crl_core.configs.identify import IdentifyConfig
from crl_core.experiments.adaptation.bayes import Shift
from crl_core.experiments.adaptation.belief import Belief
from crl_core.experiments.adaptation.fit import Fit
from crl_core.experiments.adaptation.gradients import Gradients
from crl_core.experiments.adaptation.race import Race
from crl_core.experiments.discovery import Discovery
from crl_core.experiments.graph.experiment import Estimator
from crl_core.experiments.identify.approximation import Approximation
from crl_core.experiments.identify.bending import EXACT, Bend
from crl_core.experiments.identify.result import Identification
from crl_core.experiments.images import ImageRun
from crl_core.experiments.own_world import FULL, Traits
from crl_core.experiments.pipeline import Pipeline
from crl_core.experiments.recovery import Recovery
from crl_core.experiments.result import Result
from crl_core.experiments.rotation import Rotation
from crl_core.experiments.supports.drawn import Drawn, drawn_gap
from crl_core.experiments.supports.result import Supports
from crl_core.learners.checks import counted
from crl_core.learners.latents.methods import METHODS
from crl_core.worlds.decoders import DECODER_TYPES
from crl_core.worlds.survey import Change


class Premise(NamedTuple):
    text: str
    held: bool | None  # None if this run cannot tell
    evidence: str = ""


Theorems = dict[str, list[Premise]]

POLYNOMIAL = "The true decoder is a polynomial of full rank"
SAME_DEGREE = "The learned decoder is a polynomial of the same degree"
REBUILT = "The observations are rebuilt exactly"
INDEPENDENT = "Independent mechanisms: a change to one module leaves the others as they were"
SPARSE = "Sparse change: few mechanisms change at a time"


@singledispatch
def premises(result: Result) -> Theorems:
    return {}


def _affine_by_design(converged: bool, fill_flaw: str = "") -> list[Premise]:
    """On the pages that give the learner enough columns, and the true degree."""
    return [
        Premise(POLYNOMIAL, True),
        Premise(SAME_DEGREE, True),
        Premise("The latents fill a region", not fill_flaw, fill_flaw),
        Premise(REBUILT, converged, "" if converged else "Training has not converged."),
    ]


def _polynomial(config: IdentifyConfig) -> Premise:
    kind, columns = DECODER_TYPES[config.decoder], config.observation_dim
    terms = kind.monomials(config.dim, config.degree)
    if not kind.polynomial:
        return Premise(POLYNOMIAL, False, "It has a ripple.")
    if config.decoder == "one_power" and config.degree > 1:
        return Premise(POLYNOMIAL, False, "Only one latent has a pure power in it.")
    return Premise(
        POLYNOMIAL, columns >= terms, f"It has n = {columns} columns for q = {terms} monomials."
    )


def _pinning(changes: list[Change], dim: int) -> list[Premise]:
    alone = [change.pinned[0] for change in changes if len(change.pinned) == 1]
    flat = next((f"Under {each.text} they are tied." for each in changes if not each.fills), "")
    return [
        Premise(
            "Each intervention holds one latent still, and no other",
            bool(changes) and len(alone) == len(changes),
            f"That is so for {len(alone)} of {len(changes)}.",
        ),
        Premise("The other latents still fill a region under it", not flat, flat),
        Premise(
            "Every latent has one of its own, which is enough for them all",
            len(set(alone)) == dim,
            f"That is so for {len(set(alone))} of {dim}.",
        ),
    ]


def _spreading(changes: list[Change], traits: Traits, dim: int) -> list[Premise]:
    real = [change for change in changes if change.cut and not change.idle]
    cut = {change.targets[0] for change in real if len(change.targets) == 1}
    return [
        Premise("Mechanisms are linear, each with a noise of its own", traits.linear),
        Premise(
            "Every latent has an intervention of its own that changes it, and cuts it from its "
            "parents",
            len(cut) == dim,
            f"That is so for {len(cut)} of {dim}.",
        ),
    ]


def _bounded(flaw: str) -> list[Premise]:
    return [Premise("The supports are bounded and independent", not flaw, flaw and f"Here {flaw}.")]


@premises.register
def _identification(result: Identification) -> Theorems:
    config, training, traits, dim = result.config, result.training, result.traits, result.codes
    degrees = f"It has degree {training.degree}, against {config.degree}."
    is_polynomial = METHODS[config.method].polynomial_decoder
    affine = [
        _polynomial(config),
        Premise(
            SAME_DEGREE,
            is_polynomial and training.degree == config.degree,
            degrees if is_polynomial else "It is an MLP.",
        ),
        Premise("The latents fill a region", not traits.fill_flaw, traits.fill_flaw),
        Premise(REBUILT, training.error < 1e-6, f"The unexplained share is {training.error:.0e}."),
    ]
    changes = result.changes[: len(result.targets)]
    if config.align == "support":
        return {"supports": _bounded(traits.support_flaw), "affine": affine}
    if not changes:
        return {"affine": affine, "do": _pinning(changes, dim)}
    if config.align == "perfect":
        return {"perfect": _spreading(changes, traits, dim), "affine": affine}
    return {"do": _pinning(changes, dim), "affine": affine}


@premises.register
def _baseline(result: Recovery) -> Theorems:
    assert isinstance(result.config, IdentifyConfig)
    linear = Premise(SAME_DEGREE, result.config.degree == 1, "This learner is linear.")
    return {"affine": [_polynomial(result.config), linear]}


@premises.register
def _bend(result: Bend) -> Theorems:
    config, error = result.config, result.numbers()["reconstruction_error"]
    degrees = f"It has degree {config.learned_degree}, against {config.degree}."
    same = Premise(SAME_DEGREE, config.learned_degree == config.degree, degrees)
    return {"affine": [Premise(POLYNOMIAL, True), same, Premise(REBUILT, error <= EXACT)]}


@premises.register
def _approximation(result: Approximation) -> Theorems:
    cube = not result.config.own and result.config.scm in {"uniform", "correlated"}
    return {
        "approximate": [
            Premise(
                "The decoder stays near a polynomial as the support grows",
                True,
                "Any ripple keeps its height.",
            ),
            Premise(
                "The support is a box that grows",
                True if cube else None,
                "" if cube else "This one is no box, but is stretched alike.",
            ),
        ]
    }


@premises.register
def _supports(result: Supports) -> Theorems:
    affine = {"affine": _affine_by_design(result.converged, result.traits.fill_flaw)}
    if result.kind == "do":
        return {"do": _pinning([result.change], len(result.names))[:2]} | affine
    if result.kind == "none":
        return {"supports": _bounded(result.traits.support_flaw)} | affine
    blocks = result.blocks
    freed = Premise(
        "The target fills its box with each of its non-descendants", False, "It has none."
    )
    if result.thinning:
        thin = f"{result.names[result.thinning[0]]} thins out, so there is no box."
        freed = freed._replace(evidence=thin)
    elif result.verdict.finding == "too_few_rows":
        freed = freed._replace(held=None, evidence="Too few rows reach the corners to tell.")
    elif blocks:
        freed = freed._replace(
            held=round(blocks.true_gap, 2) <= FULL,
            evidence=f"In these rows, the widest gap is {blocks.true_gap:.2f}.",
        )
    return {"block": [freed]} | affine


@premises.register
def _drawn(result: Drawn) -> Theorems:
    gap = drawn_gap(result.cells)
    return {
        "supports": _bounded(f"the gap is {gap:.2f}" * bool(gap)),
        "affine": _affine_by_design(result.converged),
    }


@premises.register
def _images(result: ImageRun) -> Theorems:
    config, needed = result.config, result.interventions_needed
    return {
        "many_values": [
            Premise("The code's curvature is at most L", None, "Smoothing tends to lower it."),
            Premise(
                "An intervention leaves the other latents' support as it was",
                config.mechanism == "uniform",
            ),
            Premise(
                "The do-values are drawn at random, all over the range",
                False,
                "They lie on a grid from 0.25 to 0.75, so the bound only illustrates.",
            ),
            Premise(
                "There are enough of them",
                config.do_values >= needed,
                f"There are {config.do_values}, and the bound asks for {needed:,}.",
            ),
        ]
    }


def _on_a_pair(cause: bool, mechanism: bool) -> list[Premise]:
    which = " and ".join(["P(A)"] * cause + ["P(B|A)"] * mechanism) or "Nothing"
    return [
        Premise(INDEPENDENT, True, "That is how these worlds are made."),
        Premise(SPARSE, not (cause and mechanism), f"{which} changed."),
    ]


def _adapting(cause: bool, mechanism: bool) -> list[Premise]:
    return [
        *_on_a_pair(cause, mechanism),
        Premise(
            "The module was trained well, with the right parents",
            True,
            "A→B starts at the true tables.",
        ),
        Premise("For the count of N − 1, the cause alone changes", cause and not mechanism),
    ]


def _changed(intervene: str) -> tuple[bool, bool]:
    return intervene == "cause", intervene in {"effect", "mechanism"}


@premises.register
def _race(result: Race) -> Theorems:
    update, zero = result.config.update, {"zero_gradient": _adapting(*result.changed)}
    if update == "modules":
        return {"staying": _on_a_pair(*result.changed)}
    alone = Premise("The cause alone changes", result.changed == (True, False))
    distance = {
        "distance": [Premise("The learner is plain SGD on the logits", update == "sgd"), alone]
    }
    return distance | zero if result.changed[1] else zero | distance


@premises.register
def _gradients(result: Gradients) -> Theorems:
    return {"zero_gradient": _adapting(*_changed(result.config.intervene))}


@premises.register
def _shift(result: Shift) -> Theorems:
    return {"bayes": _on_a_pair(bool(result.moved[0, 0].any()), bool(result.moved[0, 1:].any()))}


@premises.register
def _fit(result: Fit) -> Theorems:
    return {
        "equal_fit": [
            Premise("Each module can be any table, and is fitted by maximum likelihood", True)
        ]
    }


@premises.register
def _belief(result: Belief) -> Theorems:
    intervene = result.config.intervene
    alone = Premise("For A→B to be the faster, the changes fall on the cause", intervene == "cause")
    tables = result.config.pair == "categorical"
    return {"belief": _on_a_pair(*_changed(intervene)) + [alone] * tables}


def _on_a_graph(result: Discovery, changed: float) -> list[Premise]:
    shared, count = int(result.confounded.sum()) // 2, len(result.names)
    hidden = f"A hidden cause ties {counted(shared, 'pair')} together." * bool(shared)
    return [
        Premise(INDEPENDENT, not shared, hidden),
        Premise(
            SPARSE, changed <= max(1.5, count / 3), f"A condition changes {changed:.3g} of {count}."
        ),
    ]


def _changed_in(result: Discovery, usual: int) -> float:
    """On average. Each typed intervention holds one equation for each of its targets."""
    typed = [line.count(";") + 1 for line in result.interventions]
    return sum(typed) / len(typed) if typed else usual


@premises.register
def _discovery(result: Discovery) -> Theorems:
    config = result.config
    assert isinstance(config, GraphConfig)
    graph = {"graph": _on_a_graph(result, _changed_in(result, config.changes))}
    if config.method != "slides":
        return graph | {"estimator": []}
    return graph | {
        "estimator": [
            Premise("Several graphs are drawn", config.samples > 1, f"K is {config.samples}.")
        ]
    }


@premises.register
def _estimator(result: Estimator) -> Theorems:
    return {"estimator": [Premise("Each edge is drawn on its own", True)], "graph": []}


@premises.register
def _rotation(result: Rotation) -> Theorems:
    return {
        "rotation": [
            *_on_a_pair(True, False),
            Premise("The encoder can undo the decoder", True, "Both are rotations."),
        ]
    }


@premises.register
def _pipeline(result: Pipeline) -> Theorems:
    dim, found, once = (
        len(result.names),
        result.alignment.recovered,
        result.config.interventions == "perfect",
    )
    variables = Premise(
        "The graph is over the causal variables",
        found == dim,
        f"{found} of {dim} codes are latents.",
    )
    first = (
        {"perfect": _spreading(result.changes, result.traits, dim)}
        if once
        else {"do": _pinning(result.changes, dim)}
    )
    graph = [variables, *_on_a_graph(result, _changed_in(result, 1) if once else 1)]
    return (
        {"graph": graph}
        | first
        | {"affine": _affine_by_design(result.converged, result.traits.fill_flaw)}
    )
