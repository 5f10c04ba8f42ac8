"""CRL Lab's library: causal representation learning, fast enough to play with."""

from crl_core.experiments.adaptation import AdaptationConfig
from crl_core.experiments.config import run
from crl_core.experiments.graph import GraphConfig
from crl_core.experiments.identify import IdentifyConfig
from crl_core.experiments.images import ImagesConfig
from crl_core.experiments.pipeline import PipelineConfig
from crl_core.experiments.race import adaptation_curves
from crl_core.experiments.rotation import RotationConfig
from crl_core.experiments.supports import SupportsConfig
from crl_core.learners.graphs.learn import learn_graph
from crl_core.learners.graphs.rotation import learn_rotation
from crl_core.learners.latents.images import learn_image_latents
from crl_core.learners.latents.learn import learn_latents
from crl_core.scoring import mcc

__all__ = [
    "AdaptationConfig",
    "GraphConfig",
    "IdentifyConfig",
    "ImagesConfig",
    "PipelineConfig",
    "RotationConfig",
    "SupportsConfig",
    "adaptation_curves",
    "learn_graph",
    "learn_image_latents",
    "learn_latents",
    "learn_rotation",
    "mcc",
    "run",
]
