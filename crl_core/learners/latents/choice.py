"""How `method="auto"` chooses between the polynomial autoencoder and the neural one."""

from dataclasses import replace

import numpy as np

from crl_core.data.arrays import Array, standardise, subsample
from crl_core.formatting import counted
from crl_core.learners.checks import Check, percent
from crl_core.learners.latents.autoencoder.polynomial import rows_needed
from crl_core.learners.latents.autoencoder.size_search import MAX_MONOMIALS, USUAL_DEGREE
from crl_core.learners.latents.model import LatentModel
from crl_core.polynomials import Polynomial, monomial_count

CHOICE = "The learner chose its model"
EXACT = 1e-6  # a polynomial that leaves less of the variance unexplained is the true decoder
TEST_ROWS = 3_000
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
    # A polynomial that only approximates the decoder may have one latent too many.
    too_few = conditions < (dim - 1 if align == "perfect" else dim + SPARE_DO_VALUES)
    passed = all(check.held for check in polynomial.axes.checks)
    return passed or too_few or polynomial.training.error < EXACT


def may_be_polynomial(network: LatentModel, x: Array) -> bool:
    """Whether a polynomial of the network's code reconstructs the rows as well as its decoder."""
    x, dim = subsample(x, TEST_ROWS), network.latent_dim
    degrees = [
        degree
        for degree in range(1, USUAL_DEGREE + 1)
        if monomial_count(dim, degree) <= MAX_MONOMIALS and rows_needed(dim, degree) <= len(x) / 2
    ]
    codes, (scores, _, gain) = network.autoencoder.encode(x), standardise(x)
    network_errors = ((network.autoencoder.decode(codes) - x) * gain) ** 2
    codes, half = standardise(codes)[0], len(x) // 2
    rebuilt = Polynomial.fit(codes[:half], scores[:half], max(degrees, default=1))(codes[half:])
    errors = (rebuilt - scores[half:]) ** 2
    return bool(np.median(errors.sum(axis=1)) <= np.median(network_errors.sum(axis=1)))


def better_of(polynomial: LatentModel | None, network: LatentModel) -> LatentModel:
    """The polynomial if it fits, unless the network identifies more latents."""
    if polynomial is None or not polynomial.converged:
        reason = "no polynomial that it tried fits the observations"
    elif not fits(polynomial):
        reason = "the polynomial that fits would allow a bent code"
    elif network.identified.sum() > polynomial.identified.sum():
        reason = (
            f"the network identified {counted(int(network.identified.sum()), 'latent')}, and a "
            f"polynomial {polynomial.identified.sum()}"
        )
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
