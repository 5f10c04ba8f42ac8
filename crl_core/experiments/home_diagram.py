"""The home page's diagram: one small run of /identify, as the maps z → x → ẑ."""

from dataclasses import dataclass

import numpy as np

from crl_core.configs.identify import IdentifyConfig
from crl_core.data.arrays import Array
from crl_core.experiments.identify.experiment import IdentifyExperiment
from crl_core.experiments.identify.result import IdentifyResult
from crl_core.polynomials import Polynomial

# With two latents the code often lands near the axes by chance; in this world it is rotated.
CONFIG = IdentifyConfig(latent_dim=2, scm="uniform", observation_dim=12, rows=500, seed=5)
REACH = 5  # the latents of this world lie between -5 and 5


@dataclass(frozen=True)
class HomeDiagram:
    decoder: Polynomial
    encoders: list[Array]  # (1 + columns, 2): the autoencoder's own, and the aligned one


def home_diagram(result: IdentifyResult) -> HomeDiagram:
    """The learned encoder is linear in x, so a regression on the held-out rows recovers it."""
    decoder, test = IdentifyExperiment(result.config).world.decoder, result.test
    assert isinstance(decoder, Polynomial)
    x = np.column_stack([np.ones(len(test.latents)), decoder(test.latents)])
    views = (test.codes @ each.view(test, (0, 1)) for each in (result.before, result.after))
    return HomeDiagram(decoder, [np.linalg.lstsq(x, codes, rcond=1e-10)[0] for codes in views])
