"""Which theorems a run is about, and whether it meets their assumptions.

Unlike a learner's checks, these look at the true world. The theorem that matters most comes first.
"""

from crl_core.experiments.assumptions import graphs, latents
from crl_core.experiments.assumptions.base import Theorems, assumptions

__all__ = ["Theorems", "assumptions", "graphs", "latents"]
