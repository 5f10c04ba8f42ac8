"""The data for the figures that can be dragged. The scripts in assets/components/ draw them."""

from typing import Any

from crl_core.experiments.adaptation.shift import STILL, ShiftResult
from crl_core.experiments.home_diagram import REACH, home_diagram
from crl_core.experiments.identify.bend import SIDE, BendResult
from crl_core.experiments.identify.result import IdentifyResult
from crl_core.plots import palette
from crl_core.polynomials import Polynomial, factors
from crl_core.worlds import pairs

COLOURS = {
    "observed": palette.OBSERVATIONAL.colour,
    "intervened": palette.INTERVENTIONAL.colour,
    "truth": palette.TRUTH.colour,
    "wrong": palette.WRONG.colour,
    "learned": palette.LEARNED.colour,
    "causal": palette.CAUSAL.colour,
    "anticausal": palette.ANTICAUSAL.colour,
    "grid": palette.GRID,
}


def terms(polynomial: Polynomial) -> list[Any]:
    """Each monomial's factors and weights, as `evaluate` in sketching.js takes them."""
    powers = factors(polynomial.dim, polynomial.degree).tolist()
    return [*zip(powers, polynomial.weights.tolist(), strict=True)]


def idea(result: IdentifyResult) -> dict[str, Any]:
    found = home_diagram(result)
    encoders = [terms(Polynomial(len(each) - 1, 1, each)) for each in found.encoders]
    return {
        "decoder": terms(found.decoder),
        "encoders": encoders,
        "reach": REACH,
        "colours": COLOURS,
    }


def bend(result: BendResult) -> dict[str, Any]:
    config = result.config
    return {
        "state": {name: getattr(config, name) for name in ("bend", "turn", "stretch")},
        "limits": {
            name: [(own := config.settings()[name]).low, own.high, own.step]
            for name in ("bend", "turn", "stretch")
        },
        "decoder": terms(result.decoder),
        "factors": factors(2, config.learned_degree).tolist(),
        "degrees": [config.degree, config.learned_degree],
        "latents": result.latents.tolist(),
        "plane": result.plane.T.tolist(),
        "side": SIDE,
        "colours": COLOURS,
    }


def bayes(result: ShiftResult) -> dict[str, Any]:
    return {
        "state": {"cause": result.config.cause, "mechanism": result.config.mechanism},
        "usual": {"cause": pairs.CAUSE, "mechanism": pairs.MECHANISM},
        "levels": [pairs.ALTITUDES, pairs.TEMPERATURES],
        "still": STILL,
        "colours": COLOURS,
    }
