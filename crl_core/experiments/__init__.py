"""Config in, result out: make a world, run a learner, score it.

Importing an experiment's module lists it under its config.
"""

from crl_core.experiments import images, pipeline, rotation  # noqa: F401
from crl_core.experiments.adaptation import bayes, belief, fit, gradients, race  # noqa: F401
from crl_core.experiments.graph import experiment as _graph  # noqa: F401
from crl_core.experiments.identify import approximation, bending, watching  # noqa: F401
from crl_core.experiments.supports import drawn, experiment  # noqa: F401
