"""CRL Lab's library: causal representation learning, fast enough to play with."""

from crl_core.configs.adaptation import AdaptationConfig
from crl_core.configs.graph import GraphConfig
from crl_core.configs.identify import IdentifyConfig
from crl_core.configs.images import ImagesConfig
from crl_core.configs.pipeline import PipelineConfig
from crl_core.configs.rotation import RotationConfig
from crl_core.configs.supports import SupportsConfig
from crl_core.data.dataset import Dataset
from crl_core.data.loading import read_table
from crl_core.experiments.adaptation.race import adaptation_curves
from crl_core.experiments.calling import LearnerError
from crl_core.experiments.result import Result
from crl_core.experiments.running import run, simulate
from crl_core.experiments.sweeps import sweep
from crl_core.learners.catalogue import LEARNERS
from crl_core.learners.graphs.learn import learn_graph
from crl_core.learners.graphs.rotation import learn_rotation
from crl_core.learners.latents.images import learn_image_latents
from crl_core.learners.latents.learn import learn_latents
from crl_core.plots.main import plot
from crl_core.scoring import match, mcc
from crl_core.worlds.world import Truth, World

__all__ = [
    "LEARNERS",
    "AdaptationConfig",
    "Dataset",
    "GraphConfig",
    "IdentifyConfig",
    "ImagesConfig",
    "LearnerError",
    "PipelineConfig",
    "Result",
    "RotationConfig",
    "SupportsConfig",
    "Truth",
    "World",
    "adaptation_curves",
    "learn_graph",
    "learn_image_latents",
    "learn_latents",
    "learn_rotation",
    "match",
    "mcc",
    "plot",
    "read_table",
    "run",
    "simulate",
    "sweep",
]
