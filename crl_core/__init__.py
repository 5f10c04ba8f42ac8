"""CRL Lab's library: causal representation learning, fast enough to play with."""

from crl_core.experiments.adaptation import AdaptationConfig
from crl_core.experiments.config import run
from crl_core.experiments.identify import IdentifyConfig
from crl_core.experiments.race import adaptation_curves
from crl_core.experiments.supports import SupportsConfig
from crl_core.identify.latents import learn_latents
from crl_core.metrics import mcc

__all__ = [
    "AdaptationConfig",
    "IdentifyConfig",
    "SupportsConfig",
    "adaptation_curves",
    "learn_latents",
    "mcc",
    "run",
]
