"""The settings of /pipeline."""

from typing import Annotated

from crl_core.configs import shared
from crl_core.configs.base import Config, Setting
from crl_core.learners.graphs.learn import MAX_VARIABLES
from crl_core.worlds.graphs import SHAPES


class PipelineConfig(Config):
    page = "pipeline"

    align: Annotated[
        bool,
        Setting(
            "Align the code", "When off, the graph is learned on the autoencoder's mixed code."
        ),
    ] = True
    latent_dim: Annotated[int, shared.latents_setting(6, MAX_VARIABLES)] = 4
    degree: shared.Degree = 2
    graph: Annotated[
        str,
        Setting("True graph", "Over the latents, with linear-Gaussian mechanisms.", options=SHAPES),
    ] = "random"
    episodes: Annotated[
        int,
        shared.episodes_setting("Each changes one latent, and the learner is not told which.", 200),
    ] = 60
    episode_rows: Annotated[int, shared.episode_rows_setting(5, 200)] = 50
    rows: Annotated[
        int,
        shared.rows_setting(
            1_000, meaning="Observational rows. The do-interventions share as many again."
        ),
    ] = 3_000
