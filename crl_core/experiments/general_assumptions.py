"""The theorems for a neural autoencoder, and which of their assumptions a world meets."""

from collections import defaultdict

from crl_core.configs.base import Config
from crl_core.evaluation.findings import Assumption, Theorems
from crl_core.experiments import assumptions
from crl_core.experiments.world_sources import Traits
from crl_core.formatting import counted
from crl_core.learners.latents.neural.checks import LEAST_VALUES
from crl_core.worlds.trial_sample import InterventionEffect

INVERTIBLE = "The observations determine the latents exactly"


def invertible_decoder(decoder: str, noise: float, columns: int, dim: int) -> Assumption:
    if decoder == "counts":
        return Assumption(INVERTIBLE, False, "Counts are random, which blurs the codes.")
    if noise:
        return Assumption(INVERTIBLE, False, "Noise in the observations blurs the codes.")
    if columns <= 2 * dim:  # with more, almost every smooth map is one-to-one (Whitney)
        return Assumption(INVERTIBLE, None, evidence="With so few columns, the decoder may fold.")
    return Assumption(INVERTIBLE, True)


def network_fits(converged: bool) -> Assumption:
    failure = "The network does not reconstruct the observations."
    return Assumption("The autoencoder reconstructs the observations", converged, failure)


def fewest_do_values(interventions: list[InterventionEffect]) -> int:
    """Among the latents that are held constant alone, the fewest values that one is held at."""
    values = defaultdict(set)
    for each in interventions:
        if len(each.pinned) == 1:
            values[each.pinned[0]].add(each.text)
    return min(map(len, values.values()), default=0)


def enough_do_values(interventions: list[InterventionEffect]) -> Assumption:
    text = f"An intervention is repeated at {LEAST_VALUES} or more do-values"
    if not (fewest := fewest_do_values(interventions)):
        return Assumption(text, None, evidence="No latent is held constant alone.")
    failure = f"With only {counted(fewest, 'do-value')} for a latent, a network can bend its code."
    return Assumption(text, fewest >= LEAST_VALUES, failure)


def aligning(
    align: str, interventions: list[InterventionEffect], traits: Traits, dim: int
) -> list[Assumption]:
    """What the theorem for do-interventions, or for perfect ones, assumes about them."""
    if align == "perfect":
        gaussian = Assumption(
            "The latents' noise is Gaussian", traits.gaussian, "The latents are not Gaussian."
        )
        return [*assumptions.perfect_interventions(interventions, traits.linear, dim), gaussian]
    return [
        *assumptions.do_interventions(interventions),
        assumptions.one_do_for_each_latent(interventions, dim),
        enough_do_values(interventions),
        Assumption(
            "An intervention leaves the range of the other latents as it was",
            traits.ranges_kept,
            "Holding one latent constant changes the range of another.",
        ),
        Assumption("The code's curvature is at most L", None),
    ]


def theorems(align: str, assumed: list[Assumption]) -> Theorems:
    return {f"general_{align}": assumed, "telling_apart": []}


def use_a_network(config: Config) -> str:
    """Advice for a learner that cannot undo a general decoder."""
    setting = config.settings()["method"]
    return f" Set “{setting.label}” to “{setting.options['neural']}”."
