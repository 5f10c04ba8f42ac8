"""Both papers in a row: latents from do-interventions, then a graph over them from adaptation."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np

from crl_core.data.arrays import Array, random_stream
from crl_core.experiments.config import Config, Setting
from crl_core.experiments.identification import Alignment, Sample
from crl_core.experiments.polynomial_world import (
    DECODER,
    GRAPH,
    INTERVENED,
    SHOWN,
    TEST,
    TRAIN,
    Degree,
    latent_dim_setting,
)
from crl_core.learners.graphs.learn import learn_graph
from crl_core.learners.graphs.modules import gaussian_scores
from crl_core.learners.latents.learn import learn_latents
from crl_core.polynomials import monomial_count
from crl_core.scoring import shd
from crl_core.worlds import decoders
from crl_core.worlds.graphs import SHAPES, Network, named_graph
from crl_core.worlds.scm import Do


@dataclass(frozen=True)
class Pipeline:
    observations: Array  # two of the columns, for a few held-out rows
    converged: bool
    alignment: Alignment
    truth: Array
    learned: Array  # over the codes, each in the place of the latent that it is matched with
    race: Array | None  # with two latents, (examples, direction): regret per example so far

    def numbers(self) -> dict[str, float]:
        distance = shd(self.learned, self.truth)
        numbers = {"mcc": self.alignment.mcc, "shd": distance, "exact": int(distance == 0)}
        if self.race is not None:
            numbers["regret_causal"], numbers["regret_anticausal"] = self.race[-1].tolist()
        return numbers


class PipelineConfig(Config[Pipeline]):
    page = "pipeline"

    align: Annotated[
        bool,
        Setting(
            "Align the code", "When off, the graph is learned on the autoencoder's mixed code."
        ),
    ] = True
    latent_dim: Annotated[int, latent_dim_setting(6)] = 4
    degree: Degree = 2
    graph: Annotated[
        str,
        Setting("True graph", "Over the latents, with linear-Gaussian mechanisms.", options=SHAPES),
    ] = "random"
    episodes: Annotated[
        int,
        Setting("Episodes", "Each changes one latent, and the learner is not told which.", 1, 200),
    ] = 60
    episode_rows: Annotated[
        int, Setting("Rows per episode", "The examples that the modules adapt on.", 5, 200, 5)
    ] = 50
    rows: Annotated[
        int,
        Setting(
            "Training rows",
            "Observational rows. The do-interventions share as many again.",
            1_000,
            10_000,
            500,
        ),
    ] = 3_000

    def seconds(self) -> float:
        terms, rows = (
            monomial_count(self.latent_dim, self.degree),
            2 * self.rows + self.episodes * self.episode_rows,
        )
        return 0.06 + 5e-5 * terms**2 + 5e-8 * rows * terms

    def start(self) -> Pipeline:
        dim, seed, rng = self.latent_dim, self.seed, random_stream(self.seed, GRAPH)
        truth = named_graph(self.graph, dim, rng)
        world = Network.draw(truth, rng, categorical=False)
        decoder = decoders.polynomial(
            dim, self.degree, monomial_count(dim, self.degree) + 20, random_stream(seed, DECODER)
        )

        x, rng = (
            decoder(world.sample(self.rows, random_stream(seed, TRAIN))),
            random_stream(seed, INTERVENED),
        )
        sets = [
            decoder(world.sample(self.rows // dim, rng, Do(target, 2.0))) for target in range(dim)
        ]
        model = learn_latents(
            x,
            sets,
            latent_dim=dim,
            degree=self.degree,
            align="do" if self.align else "none",
            seed=seed,
        )
        changed = world.episodes(self.episodes, self.episode_rows, random_stream(seed, SHOWN))
        train, episodes = (
            model.encode(x),
            model.encode(decoder(changed.reshape(-1, dim))).reshape(changed.shape),
        )
        learned = learn_graph(train, episodes).adjacency

        # Only now is the truth used: to say which code stands for which latent.
        z = world.sample(1_000, random_stream(seed, TEST))
        observations = decoder(z)
        alignment = Alignment.scored(
            Sample(z, model.encode(observations)), np.eye(dim), model.pinned
        )
        order = alignment.matches
        race = _race(train[:, order], episodes[..., order]) if dim == 2 else None
        return Pipeline(
            observations[:400, :2].copy(),
            model.converged,
            alignment,
            truth,
            learned[np.ix_(order, order)],
            race,
        )


def _race(train: Array, episodes: Array) -> Array:
    seen = range(1, episodes.shape[1] + 1)
    return np.array(
        [-gaussian_scores(train, episodes[:, :count]).pair.mean(axis=0) / count for count in seen]
    )
