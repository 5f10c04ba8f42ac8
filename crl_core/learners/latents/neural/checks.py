"""Decides which aligned codes of the neural autoencoder are identified.

A general decoder can undo any bend in the code, so a good fit shows nothing. A code is identified
only if the interventions are enough in theory, and two networks that saw different rows
agree on it.
"""

from dataclasses import dataclass, replace

import numpy as np

from crl_core.data.arrays import Array, ranks, standardise
from crl_core.formatting import counted, subscript
from crl_core.learners.checks import NONE_IDENTIFIED, Check, checked, percent
from crl_core.learners.latents.alignment.axes import Axes
from crl_core.learners.latents.alignment.condition_effects import ConditionCodes

LEAST_VALUES = 3  # with fewer do-values, two networks can agree on a code that is bent
DISTINCT = 0.04  # do-values are distinct if this share of the baseline lies between them
MOST_UNCOVERED = 0.45  # of the baseline may lie between two do-values, or beyond all of them
LEAST_AGREEMENT = 0.98  # the rank correlation between the codes from the two halves
# The share of a code's variance that noise and disagreement may take together. A rank correlation
# of 0.97 with the latent allows 0.06, and the rest covers the error in estimating it.
MOST_ERROR = 0.045
OWN_NOISE = 0.97  # the correlation from which a code is only its latent's noise
NEARLY_CONSTANT = 0.02  # an intervention that leaves its latent less variance is a do-intervention


@dataclass(frozen=True)
class _Code:
    """One aligned code, on the baseline and under the interventions on its latent."""

    name: str
    baseline: Array
    intervened: list[Array]
    noise: float  # the share of its variance that observation noise is estimated to cause
    agreement: float

    def quantiles(self, values: Array) -> Array:
        return np.searchsorted(np.sort(self.baseline), values) / len(self.baseline)


def with_network_tested(
    axes: Axes, align: str, seen: list[ConditionCodes], half_codes: list[Array]
) -> Axes:
    """`half_codes` are the baseline's codes from the networks that trained on half of the rows."""
    if not half_codes or not axes.identified.any():
        return replace(axes, identified=np.zeros_like(axes.identified))
    if objection := _too_weak(axes, align):
        nothing = np.zeros_like(axes.identified)
        return replace(axes, identified=nothing, checks=[objection, *axes.checks])
    identified, checks = axes.identified.copy(), []
    for index in np.flatnonzero(axes.identified).tolist():
        row = axes.unmixing[index]
        own = [each for each in seen[1:] if index in axes.targets.get(each.name, ())]
        baseline = seen[0].codes @ row
        code = _Code(
            subscript("ẑ", index),
            baseline,
            [each.codes @ row for each in own],
            float(row @ seen[0].noise @ row),
            agreement(baseline, half_codes),
        )
        if align == "do":
            tests = [_enough_values(code), _reproducible(code, _noise_in_ranks(code))]
        else:
            tests = [*_still_varies(code), _reproducible(code, code.noise)]
        identified[index] = all(test.held for test in tests)
        checks += tests
    return replace(axes, identified=identified, checks=axes.checks + checks)


def _too_weak(axes: Axes, align: str) -> Check | None:
    """A failed check, if no theorem covers this alignment with a general decoder."""
    dim, reached = len(axes.identified), len(set().union(*axes.targets.values()))
    if align not in {"do", "perfect"}:
        text = (
            "The shape of the data cannot identify latents behind a general decoder. A network "
            "can bend a cloud into a box in many ways."
        )
    elif align == "perfect" and reached < dim:
        text = (
            f"Only {reached} of {counted(dim, 'latent')} had a perfect intervention. Behind a "
            "general decoder, every latent needs one."
        )
    elif align == "perfect" and not _cuts_an_arrow(axes):
        text = (
            "No intervention visibly cut a latent off from its causes. So they may only have "
            "shifted the latents, and each code would then be a latent's noise."
        )
    else:
        return None
    return Check("The interventions can straighten the code", False, f"{text} {NONE_IDENTIFIED}")


def _cuts_an_arrow(axes: Axes) -> bool:
    """Whether some latent differs from its own noise, and so has a cause that was cut off."""
    assert axes.noises is not None
    noises = axes.noises / np.linalg.norm(axes.noises, axis=1, keepdims=True)
    return len(noises) == 1 or bool(abs(axes.unmixing @ noises.T).max(axis=1).min() < OWN_NOISE)


def agreement(code: Array, half_codes: list[Array]) -> float:
    """The least rank correlation among a code and its closest linear match from each half."""
    versions = [code]
    for codes in half_codes:
        scores = standardise(codes)[0]
        versions.append(scores @ np.linalg.lstsq(scores, code)[0])
    scores = standardise(ranks(np.transpose(versions)))[0]
    return float((scores.T @ scores).min() / len(scores))


def _enough_values(code: _Code) -> Check:
    places = np.sort(code.quantiles(np.array([np.median(each) for each in code.intervened])))
    gaps = np.diff(places)
    count = 1 + int((gaps >= DISTINCT).sum())
    uncovered = max(gaps.max(initial=0), places[0] + 1 - places[-1])
    check = f"{code.name} has enough do-values"
    text = f"Its latent was held at {counted(count, 'value')} within its usual range."
    if count < LEAST_VALUES:
        advice = f"A general decoder needs at least {LEAST_VALUES} different values."
        return Check(check, False, f"{code.name} may still be bent. {text} {advice}")
    return checked(
        check,
        uncovered <= MOST_UNCOVERED,
        f"{text} The largest part of that range with no value holds {uncovered:.0%} of the rows.",
        failure=f"{code.name} may be bent away from its do-values.",
        advice="Choose do-values that spread over the latent's whole range.",
    )


def _noise_in_ranks(code: _Code) -> float:
    """The variance of the code's ranks under its do-interventions, relative to the baseline."""
    within = [12 * code.quantiles(each).var() for each in code.intervened]  # ranks are uniform
    return max(float(np.mean(within)), code.noise)


def _still_varies(code: _Code) -> list[Check]:
    if max(each.var() for each in code.intervened) >= NEARLY_CONSTANT:
        return []
    text = (
        f"{code.name} may still be bent. Its intervention holds it nearly constant, and behind a "
        f"general decoder that takes at least {LEAST_VALUES} different do-values."
    )
    return [Check(f"{code.name} varies under its intervention", False, text)]


def _reproducible(code: _Code, noise: float) -> Check:
    agrees = code.agreement >= LEAST_AGREEMENT
    precise = noise + 1 - code.agreement <= MOST_ERROR
    text = (
        "Two networks that were trained on different rows agree on it with a rank correlation of "
        f"{np.floor(1_000 * code.agreement) / 1_000:.3f}, and {percent(noise)} of its variance is "
        "noise."
    )
    return checked(
        f"{code.name} is reproducible",
        agrees and precise,
        text,
        failure=f"{code.name} is {'not precise enough' if agrees else 'not reproducible'}.",
        advice="More rows or more observed columns would help.",
    )
