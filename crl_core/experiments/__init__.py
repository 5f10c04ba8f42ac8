"""Config in, result out: make a world, run a learner, score it.

Importing an experiment's module lists it under its config.
"""

# ruff: noqa: F401

from crl_core.experiments import images, rotation
from crl_core.experiments.adaptation import belief, equal_fit, gradients, race, shift
from crl_core.experiments.graph import experiment as graph_experiment
from crl_core.experiments.identify import approximation, bend, watch
from crl_core.experiments.pipeline import experiment as pipeline_experiment
from crl_core.experiments.supports import drawn, experiment
from crl_core.experiments.whatif import experiment as whatif_experiment
from crl_core.experiments.whatif import pictures
