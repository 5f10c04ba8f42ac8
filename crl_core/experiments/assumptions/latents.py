"""The assumptions of Ahuja et al.'s theorems."""

from crl_core.configs.identify import IdentifyConfig
from crl_core.evaluation.latent_recovery import LatentRecovery
from crl_core.experiments.assumptions.base import Assumption, Theorems, assumptions
from crl_core.experiments.identify.approximation import ApproximationResult
from crl_core.experiments.identify.bend import EXACT, BendResult
from crl_core.experiments.identify.result import IdentifyResult
from crl_core.experiments.images import ImagesResult
from crl_core.experiments.supports.drawn import DrawnSupportResult, drawn_gap
from crl_core.experiments.supports.result import SupportsResult
from crl_core.experiments.world_sources import FULL, Traits
from crl_core.learners.latents.methods import METHODS
from crl_core.worlds.decoders import DECODER_TYPES
from crl_core.worlds.trial_sample import InterventionEffect

POLYNOMIAL = "The true decoder is a polynomial of full rank"
SAME_DEGREE = "The learned decoder is a polynomial of the same degree"
REBUILT = "The observations are rebuilt exactly"


def affine_by_design(converged: bool, fill_flaw: str = "") -> list[Assumption]:
    """On the pages that give the learner enough columns, and the true degree."""
    return [
        Assumption(POLYNOMIAL, True),
        Assumption(SAME_DEGREE, True),
        Assumption("The latents fill a region", not fill_flaw, fill_flaw),
        Assumption(REBUILT, converged, "" if converged else "Training has not converged."),
    ]


def _polynomial(config: IdentifyConfig) -> Assumption:
    kind, columns = DECODER_TYPES[config.decoder], config.observation_dim
    terms = kind.monomials(config.dim, config.degree)
    if not kind.polynomial:
        return Assumption(POLYNOMIAL, False, "It has a ripple.")
    if config.decoder == "one_power" and config.degree > 1:
        return Assumption(POLYNOMIAL, False, "Only one latent has a pure power in it.")
    return Assumption(
        POLYNOMIAL, columns >= terms, f"It has n = {columns} columns for q = {terms} monomials."
    )


def pinning(changes: list[InterventionEffect], dim: int) -> list[Assumption]:
    alone = [change.pinned[0] for change in changes if len(change.pinned) == 1]
    flat = next((f"Under {each.text} they are tied." for each in changes if not each.full_rank), "")
    return [
        Assumption(
            "Each intervention holds one latent still, and no other",
            bool(changes) and len(alone) == len(changes),
            f"That is so for {len(alone)} of {len(changes)}.",
        ),
        Assumption("The other latents still fill a region under it", not flat, flat),
        Assumption(
            "Every latent has one of its own, which is enough for them all",
            len(set(alone)) == dim,
            f"That is so for {len(set(alone))} of {dim}.",
        ),
    ]


def spreading(changes: list[InterventionEffect], traits: Traits, dim: int) -> list[Assumption]:
    real = [change for change in changes if change.cut and not change.changes_nothing]
    cut = {change.targets[0] for change in real if len(change.targets) == 1}
    return [
        Assumption("Mechanisms are linear, each with a noise of its own", traits.linear),
        Assumption(
            "Every latent has an intervention of its own that changes it, and cuts it from its "
            "parents",
            len(cut) == dim,
            f"That is so for {len(cut)} of {dim}.",
        ),
    ]


def _bounded(flaw: str) -> list[Assumption]:
    return [
        Assumption("The supports are bounded and independent", not flaw, flaw and f"Here {flaw}.")
    ]


@assumptions.register
def _identify(result: IdentifyResult) -> Theorems:
    config, training, traits, dim = result.config, result.training, result.traits, result.codes
    degrees = f"It has degree {training.degree}, against {config.degree}."
    is_polynomial = METHODS[config.method].polynomial_decoder
    affine = [
        _polynomial(config),
        Assumption(
            SAME_DEGREE,
            is_polynomial and training.degree == config.degree,
            degrees if is_polynomial else "It is an MLP.",
        ),
        Assumption("The latents fill a region", not traits.fill_flaw, traits.fill_flaw),
        Assumption(
            REBUILT, training.error < 1e-6, f"The unexplained share is {training.error:.0e}."
        ),
    ]
    changes = result.changes[: len(result.targets)]
    if config.align == "support":
        return {"supports": _bounded(traits.support_flaw), "affine": affine}
    if not changes:
        return {"affine": affine, "do": pinning(changes, dim)}
    if config.align == "perfect":
        return {"perfect": spreading(changes, traits, dim), "affine": affine}
    return {"do": pinning(changes, dim), "affine": affine}


@assumptions.register
def _baseline(result: LatentRecovery) -> Theorems:
    assert isinstance(result.config, IdentifyConfig)
    linear = Assumption(SAME_DEGREE, result.config.degree == 1, "This learner is linear.")
    return {"affine": [_polynomial(result.config), linear]}


@assumptions.register
def _bend(result: BendResult) -> Theorems:
    config, error = result.config, result.numbers()["reconstruction_error"]
    degrees = f"It has degree {config.learned_degree}, against {config.degree}."
    same = Assumption(SAME_DEGREE, config.learned_degree == config.degree, degrees)
    return {"affine": [Assumption(POLYNOMIAL, True), same, Assumption(REBUILT, error <= EXACT)]}


@assumptions.register
def _approximation(result: ApproximationResult) -> Theorems:
    cube = not result.config.own and result.config.scm in {"uniform", "correlated"}
    return {
        "approximate": [
            Assumption(
                "The decoder stays near a polynomial as the support grows",
                True,
                "Any ripple keeps its height.",
            ),
            Assumption(
                "The support is a box that grows",
                True if cube else None,
                "" if cube else "This one is no box, but is stretched alike.",
            ),
        ]
    }


@assumptions.register
def _supports(result: SupportsResult) -> Theorems:
    affine = {"affine": affine_by_design(result.converged, result.traits.fill_flaw)}
    if result.kind == "do":
        return {"do": pinning([result.change], len(result.names))[:2]} | affine
    if result.kind == "none":
        return {"supports": _bounded(result.traits.support_flaw)} | affine
    blocks = result.blocks
    freed = Assumption(
        "The target fills its box with each of its non-descendants", False, "It has none."
    )
    if result.thinning:
        thin = f"{result.names[result.thinning[0]]} thins out, so there is no box."
        freed = freed._replace(evidence=thin)
    elif result.verdict.finding in {"too_few_rows", "gap_unclear"}:
        freed = freed._replace(held=None, evidence="Too few rows reach the corners to tell.")
    elif blocks:
        freed = freed._replace(
            held=round(blocks.true_gap, 2) <= FULL,
            evidence=f"In these rows, the widest gap is {blocks.true_gap:.2f}.",
        )
    return {"block": [freed]} | affine


@assumptions.register
def _drawn(result: DrawnSupportResult) -> Theorems:
    gap = drawn_gap(result.cells)
    return {
        "supports": _bounded(f"the gap is {gap:.2f}" if gap else ""),
        "affine": affine_by_design(result.converged),
    }


@assumptions.register
def _images(result: ImagesResult) -> Theorems:
    config, needed = result.config, result.interventions_needed
    return {
        "many_values": [
            Assumption("The code's curvature is at most L", None, "Smoothing tends to lower it."),
            Assumption(
                "An intervention leaves the other latents' support as it was",
                config.mechanism == "uniform",
            ),
            Assumption(
                "The do-values are drawn at random, all over the range",
                False,
                "They lie on a grid from 0.25 to 0.75, so the bound only illustrates.",
            ),
            Assumption(
                "There are enough of them",
                config.do_values >= needed,
                f"There are {config.do_values}, and the bound asks for {needed:,}.",
            ),
        ]
    }
