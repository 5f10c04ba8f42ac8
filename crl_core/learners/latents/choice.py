"""How `method="auto"` chooses between the polynomial autoencoder and the neural one."""

from dataclasses import replace

from crl_core.formatting import counted
from crl_core.learners.checks import Check, percent
from crl_core.learners.latents.model import LatentModel

CHOICE = "The learner chose its model"
EXACT = 1e-6  # a polynomial that leaves less of the variance unexplained is the true decoder
MOST_CURVATURE = 0.002  # of a code's variance; an exact polynomial's do-interventions have none
# With at most one do-value for each latent, or hardly more, a network cannot identify anything.
SPARE_DO_VALUES = 2


def fits(polynomial: LatentModel) -> bool:
    return polynomial.converged and not polynomial.training.slack


def is_final(polynomial: LatentModel, align: str) -> bool:
    """Whether the polynomial fits, and a network could not do better.

    Noise can hide that a polynomial only approximates the decoder. The interventions then fail
    their checks, or leave latents unidentified.
    """
    if not fits(polynomial):
        return False
    conditions, dim = len(polynomial.seen) - 1, polynomial.latent_dim
    # A polynomial that only approximates the decoder may have up to twice as many latents.
    too_few = conditions < (dim / 2 if align == "perfect" else dim + SPARE_DO_VALUES)
    complete = polynomial.identified[:dim].all()
    return bool(complete) or too_few or polynomial.training.error < EXACT


def _is_bent(polynomial: LatentModel) -> bool:
    return any(
        each.curvature.beyond_chance > MOST_CURVATURE
        for each in polynomial.seen
        if not each.too_far
    )


def better_of(polynomial: LatentModel | None, network: LatentModel) -> LatentModel:
    """The polynomial if it fits, unless the network identifies more latents."""
    is_tied = (
        polynomial and network.converged and network.identified.sum() == polynomial.identified.sum()
    )
    if polynomial is None or not polynomial.converged:
        reason = "no polynomial that it tried fits the observations"
    elif not fits(polynomial):
        reason = "polynomials gave no single answer"
    elif network.identified.sum() > polynomial.identified.sum():
        reason = (
            f"the network identified {counted(int(network.identified.sum()), 'latent')}, and a "
            f"polynomial {polynomial.identified.sum()}"
        )
    elif is_tied and network.latent_dim < polynomial.latent_dim:
        reason = "it fits the observations with fewer latents than a polynomial needs"
    elif is_tied and _is_bent(polynomial):
        reason = "the interventions show that a polynomial only approximates the decoder"
    else:
        return polynomial
    check = Check(CHOICE, True, f"The learner chose a neural network, because {reason}.")
    return replace(network, first_checks=[check, *network.first_checks])


def reason_for(model: LatentModel) -> str:
    """A sentence on which model this is, and why."""
    for check in model.first_checks:
        if check.check == CHOICE:
            return check.evidence
    if model.degree is None:
        return "The learner used a neural network, as it was asked to."
    outcome = "fits the observations" if model.converged else "does not fit the observations"
    return (
        f"The learner used a polynomial of degree {model.degree}, which {outcome}: it leaves "
        f"{percent(model.training.error)} of their variance unexplained."
    )
