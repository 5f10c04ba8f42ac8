"""Both papers in a row: latents from do-interventions, then a graph over them from adaptation."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from crl_core.configs.pipeline import PipelineConfig
from crl_core.data.arrays import Array, random_stream
from crl_core.data.dataset import Dataset, unpack
from crl_core.experiments import streams
from crl_core.experiments.any_model import padded
from crl_core.experiments.base import Experiment, serves
from crl_core.experiments.calling import Learner, fit
from crl_core.experiments.discovery import Discovery, Statuses, statuses_of
from crl_core.experiments.identify.experiment import too_many_monomials
from crl_core.experiments.recovery import Alignment, Sample
from crl_core.experiments.result import CodeClaims, Tables, Verdict, tidy
from crl_core.experiments.wording import advice
from crl_core.learners.catalogue import LEARNERS, Hints
from crl_core.learners.graphs.episodes import Episodes
from crl_core.learners.graphs.online.gaussian import gaussian_scores
from crl_core.learners.latents.sizes import MAX_MONOMIALS
from crl_core.polynomials import monomial_count
from crl_core.worlds.graphs import Network, named_graph
from crl_core.worlds.scm import latent_names
from crl_core.worlds.world import Draw, Truth, World

DO, PERFECT = "2", "normal(2, 0.5)"
TEST_ROWS, RACE_ROWS = 1_000, 200


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Pipeline(Discovery):
    """The learned graph is over the codes, each in the place of the latent that it matches."""

    config: PipelineConfig
    own: bool  # whether both stages are the page's own
    observations: Array  # two of the columns, for a few held-out rows
    converged: bool
    alignment: Alignment
    race: Array | None  # with two latents, (examples, direction): regret per example so far

    def numbers(self) -> dict[str, float]:
        graph = super().numbers()
        numbers = {"shd": graph["shd"], "mcc": self.alignment.mcc, "exact": graph["exact"]}
        if self.race is not None:
            numbers["regret_causal"], numbers["regret_anticausal"] = self.race[-1].tolist()
        return numbers

    def _tables(self) -> Tables:
        points = pd.DataFrame(self.observations, columns=["x1", "x2"])
        tables = super()._tables() | self.alignment.tables(self.names) | {"points": points}
        if self.race is not None:
            examples = range(1, len(self.race) + 1)
            tables["race"] = tidy(self.race, "regret", examples=examples, model=("z1→z2", "z2→z1"))
        return tables

    @property
    def claims(self) -> CodeClaims | None:
        return self.alignment.claims(self.names)

    @property
    def verdict(self) -> Verdict:
        numbers = self.numbers()
        score = f"MCC {numbers['mcc']:.1f}, SHD {numbers['shd']}"
        graph, alignment = super().verdict, self.alignment
        every, found = alignment.recovered == len(self.names), alignment.headline(self.names)
        if not self.own:
            text = f"{found} MCC is {numbers['mcc']:.1f}. {graph.text}"
            return (
                Verdict(graph.tone, graph.finding, text) if every else Verdict("bad", "mixed", text)
            )
        if not self.converged:
            text = f"**The autoencoder has not converged ({score}).**"
            return Verdict(
                "bad", "not_converged", text + advice(self.config, "rows", lowered=("degree",))
            )
        head = f"**The graph is {'exact' if numbers['exact'] else 'wrong'} ({score}).**"
        if not every:
            then = "One change disturbs every code that its latent is mixed into."
            if numbers["exact"]:
                then = "That the graph has the true shape is chance: it joins mixtures."
            return Verdict(
                "bad",
                "mixed",
                f"**The codes are mixed ({score}).** {found.replace('**', '')} {then}",
            )
        luck = " The codes came out aligned by chance." * (not self.config.align)
        if numbers["exact"]:
            text = (
                f"{head} The learners saw the observed columns under each condition, and never a "
                "latent."
            )
            return Verdict("neutral" if luck else "good", "exact", text + luck)
        text = f"{head} The latents are recovered, but not the edges: {self._tally}.{luck}"
        return Verdict(
            "bad", "wrong", text + advice(self.config, "episodes", "episode_rows", "rows")
        )


@serves(PipelineConfig)
class Join(Experiment[PipelineConfig]):
    own, tasks = "fast", ("latents", "graph")

    def simulate(self) -> tuple[Dataset, Truth]:
        """The interventions come first, one for each latent, and then any episodes."""
        config, dim, seed = self.config, self.config.latent_dim, self.config.seed
        names, rng = latent_names(dim), random_stream(seed, streams.GRAPH)
        network = Network.draw(named_graph(config.graph, dim, rng), names, rng, "gaussian")
        shape = {"degree": config.degree, "observation_dim": self._terms + 20}
        world = World(network.equations, order=names, seed=seed, **shape)  # type: ignore[arg-type]
        rng = random_stream(seed, streams.INTERVENED)
        rows, change = (config.rows, PERFECT) if self._once else (config.rows // dim, DO)
        conditions = {
            f"intervention {k}": streams.draw(world, rows, rng, f"{name} = {change}")
            for k, name in enumerate(names, 1)
        }
        if not self._once:
            rng, sizes = random_stream(seed, streams.SHOWN), (config.episodes, config.episode_rows)
            conditions |= streams.episodes(world, *sizes, rng, network.change)
        baseline = streams.draw(world, config.rows, random_stream(seed, streams.TRAIN))
        return world.bundle(baseline, conditions)

    def held_out(self, world: World) -> Draw:
        return streams.draw(world, TEST_ROWS, random_stream(self.config.seed, streams.TEST))

    def hints(self) -> Hints:
        config = self.config
        sizes = {"latent_dim": config.latent_dim, "degree": config.degree}
        return sizes | {
            "align": config.interventions if config.align else "none",
            "seed": config.seed,
        }

    def conflict(self) -> str | None:
        return too_many_monomials(
            self.config.latent_dim, self.config.degree, MAX_MONOMIALS
        ) or streams.too_many_values(self._rows, self._terms + 20)

    def seconds(self) -> float:
        return 0.06 + 0.05 * self._once + 5e-5 * self._terms**2 + 5e-8 * self._rows * self._terms

    def start(self) -> Pipeline:
        return self.run_with(self.own)

    def run_with(self, learner: Learner) -> Pipeline:
        """A listed learner takes over its own stage. A function gives `.encode`, and may also give
        `.adjacency` over its codes.
        """
        dim, (data, truth) = self.config.latent_dim, self.simulate()
        names = [*truth.conditions]
        changes = names if self._once else names[dim:]
        finds_graph = isinstance(learner, str) and LEARNERS[learner].task == "graph"
        first, second = (self.own, learner) if finds_graph else (learner, "dag")
        seen = data.only(names[:dim]) if isinstance(first, str) else data
        encoder = fit(first, seen, self.hints(), ("latents",))

        changed = np.vstack([*unpack(data.only(changes)).conditions.values()])
        train, episodes = (encoder.encode(x, most=dim) for x in (data.baseline, changed))
        codes = train.shape[1]
        train, episodes = (
            padded(train, dim),
            padded(episodes, dim).reshape(len(changes), -1, dim),
        )
        if encoder.has("adjacency"):
            learned, statuses = np.pad(encoder.adjacency(codes), (0, dim - codes)), None
        else:
            graph = fit(second, Dataset(train, episodes), self.hints(), ("graph",))
            learned, statuses = graph.adjacency(dim), statuses_of(graph.model)

        # Only now is the truth used: to say which code stands for which latent.
        test = self.held_out(truth.world)
        coded = padded(encoder.encode(test.observed, most=dim), dim)
        alignment = Alignment.as_given(Sample(test.latents, coded), encoder.model)
        order = alignment.matches
        return Pipeline(
            **self.about(truth.world),
            model=encoder.model,
            interventions=[f"{name} = {PERFECT if self._once else DO}" for name in truth.names],
            own=learner in (self.own, "dag"),
            names=truth.names,
            true_graph=truth.adjacency,
            learned_graph=learned[np.ix_(order, order)],
            confounded=truth.world.confounded,
            statuses=statuses and Statuses(*(each[np.ix_(order, order)] for each in statuses)),
            observations=test.observed[:400, :2].copy(),
            converged=first != self.own or encoder.model.converged,
            alignment=alignment,
            race=_race(train[:, order], episodes[:, :RACE_ROWS, order]) if dim == 2 else None,
        )

    @property
    def _once(self) -> bool:
        """Whether one set of conditions serves both stages."""
        return self.config.interventions == "perfect"

    @property
    def _terms(self) -> int:
        return monomial_count(self.config.latent_dim, self.config.degree)

    @property
    def _rows(self) -> int:
        if self._once:
            return self.config.rows * (1 + self.config.latent_dim)
        return 2 * self.config.rows + self.config.episodes * self.config.episode_rows


def _race(train: Array, episodes: Array) -> Array:
    def regret(count: int) -> Array:
        rows = np.vstack([train, episodes[:, :count].reshape(-1, 2)])
        data = Episodes(rows.T, np.r_[len(train), [count] * len(episodes)], [0, 0])
        return np.asarray(-gaussian_scores(data).pair.mean(axis=0) / count)

    return np.array([regret(count) for count in range(1, episodes.shape[1] + 1)])
