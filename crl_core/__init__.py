"""CRL Lab's library: causal representation learning, fast enough to play with."""

from crl_core.configs.adaptation import AdaptationConfig
from crl_core.configs.graph import GraphConfig
from crl_core.configs.identify import IdentifyConfig
from crl_core.configs.images import ImagesConfig
from crl_core.configs.pipeline import PipelineConfig
from crl_core.configs.rotation import RotationConfig
from crl_core.configs.supports import SupportsConfig
from crl_core.data.dataset import Dataset
from crl_core.data.files.read import read_table
from crl_core.evaluation.learner_adapter import LearnerError
from crl_core.evaluation.result import Result
from crl_core.evaluation.scores import match, mcc
from crl_core.execution.run import run, simulate
from crl_core.execution.sweep import sweep
from crl_core.experiments.adaptation.race import adaptation_curves
from crl_core.learners.catalogue import LEARNERS
from crl_core.learners.graphs.learn import learn_graph
from crl_core.learners.images.learn import learn_image_latents
from crl_core.learners.latents.learn import learn_latents
from crl_core.learners.meta_transfer.rotation import learn_rotation
from crl_core.plots.plot import plot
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
