"""Both papers in a row: first find the latents, and then the causal graph among them."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from crl_core.configs.pipeline import PipelineConfig
from crl_core.data.arrays import Array, random_stream
from crl_core.data.dataset import Dataset, unpack
from crl_core.evaluation.evaluate import padded
from crl_core.evaluation.findings import Assumption, Findings, Outcome, Theorems, first_unmet
from crl_core.evaluation.graph_recovery import GraphRecovery, Statuses, statuses_of
from crl_core.evaluation.latent_recovery import Alignment, Sample
from crl_core.evaluation.learner_adapter import Learner, fit
from crl_core.evaluation.result import Tables, tidy
from crl_core.evaluation.wording import advice
from crl_core.experiments import assumptions, seeds
from crl_core.experiments.base import experiment_of
from crl_core.experiments.graph.findings import Diagnosis
from crl_core.experiments.identify.experiment import too_many_monomials
from crl_core.experiments.world_sources import BuiltInWorld, Traits, TypedWorld, WorldExperiment
from crl_core.formatting import subscript
from crl_core.learners.catalogue import LEARNERS, Hints
from crl_core.learners.graphs.episodes import Episodes
from crl_core.learners.latents.autoencoder.size_search import MAX_MONOMIALS
from crl_core.learners.meta_transfer.online_likelihood import gaussian_scores
from crl_core.polynomials import monomial_count
from crl_core.worlds.random_graphs import Network, named_graph
from crl_core.worlds.scm import latent_names
from crl_core.worlds.trial_sample import InterventionEffect
from crl_core.worlds.truth import Truth
from crl_core.worlds.world import Draw, World

TEST_ROWS = 1_000
RACE_ROWS = 200  # of each episode, for the race between two latents
SHOWN_ROWS = 400
SPARE_COLUMNS = 20  # observed columns beyond the number of monomials

EXACT = Outcome(
    "good",
    "exact",
    "**The learner recovered every latent, and the true graph among them.** It saw only the "
    "observed columns. {to_try}",
)
LUCKY = Outcome(
    "neutral",
    "exact",
    "**The learned graph matches the true graph, but by luck.** The codes were not aligned, yet "
    "each happens to match a latent.",
)
WRONG = Outcome(
    "bad",
    "wrong",
    "**Every latent is recovered, but the graph has {mistakes}.** {why} {to_try}",
)
MIXED = Outcome("bad", "mixed", "**{shortfall}, and the graph is wrong.** {why}")
MIXED_BUT_SAME_SHAPE = Outcome(
    "bad", "mixed", "**{shortfall}, so the graph has the true shape only by chance.** {why}"
)
NOT_CONVERGED = Outcome(
    "bad",
    "not_converged",
    "**The autoencoder failed to reconstruct the observations.** Its codes cannot be trusted, and "
    "neither can a graph among them. {to_try}",
)
TRY_WITHOUT_ALIGNMENT = "Switch off “Align the code” to see why the latents must come first."
NOT_ALIGNED = (
    "Without alignment, a code is a mixture of latents, so the arrows join the wrong variables. "
    "Switch on “Align the code”."
)


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class PipelineResult(GraphRecovery):
    """The learned graph is over the codes, each in the place of the latent that it matches."""

    config: PipelineConfig
    default_learners: bool  # whether both stages ran the page's own learners
    observations: Array  # two of the columns, for a few held-out rows
    converged: bool
    traits: Traits
    changes: list[InterventionEffect]
    alignment: Alignment
    rank_mcc: float
    race: Array | None  # with two latents, (examples, direction): regret per example so far

    def numbers(self) -> dict[str, float]:
        graph = super().numbers()
        numbers = {
            "shd": graph["shd"],
            "mcc": self.alignment.mcc,
            "rank_mcc": self.rank_mcc,
            "exact": graph["exact"],
        }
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
    def codes(self) -> list[str]:
        """The code that matches each latent. It keeps the encoder's number, as in every table."""
        return [subscript("ẑ", code) for code in self.alignment.matches.tolist()]

    def _find(self) -> Findings:
        dim, recovered = len(self.names), self.alignment.recovered
        count = f"Only {recovered} of the {dim} latents {'is' if recovered == 1 else 'are'}"
        shortfall = f"{count if recovered else 'No latent is'} recovered"
        variables = Assumption(
            "The graph is learned on the true causal variables", recovered == dim, f"{shortfall}."
        )
        first_stage, changed = self._first_stage(), 1.0  # a random episode changes one latent
        if self.config.interventions == "perfect":
            changed = float(np.mean([len(each.targets) for each in self.changes]))
        diagnosis = Diagnosis(self, changed)

        if self.default_learners and not self.converged:
            outcome = NOT_CONVERGED
            values = {"to_try": advice(self.config, "rows", lowered=("degree",))}
        elif not variables.held:
            outcome = MIXED if self.mistakes else MIXED_BUT_SAME_SHAPE
            values = {"shortfall": shortfall, "why": self._why_mixed(first_unmet(first_stage))}
        elif self.mistakes:
            outcome = WRONG
            values = {
                "mistakes": self.mistakes_in_words,
                "why": diagnosis.why_wrong,
                "to_try": advice(self.config, "episodes", "episode_rows", "rows"),
            }
        else:
            outcome = LUCKY if self._unaligned else EXACT
            values = {"to_try": TRY_WITHOUT_ALIGNMENT if self.default_learners else ""}
        theorems = {"graph": [variables, *diagnosis.assumptions], **first_stage}
        return Findings(outcome, values, theorems, self.alignment.claims(self.names))

    def _first_stage(self) -> Theorems:
        """What the theorems assume in order to recover the latents."""
        dim, changes = len(self.names), self.changes
        if self.config.interventions == "perfect":
            aligning = assumptions.perfect_interventions(changes, self.traits.linear, dim)
        else:
            each_latent = assumptions.one_do_for_each_latent(changes, dim)
            aligning = [*assumptions.do_interventions(changes), each_latent]
        affine = assumptions.affine_by_design(self.converged, self.traits.fill_flaw)
        return {self.config.interventions: aligning, "affine": affine}

    @property
    def _unaligned(self) -> bool:
        return self.default_learners and not self.config.align

    def _why_mixed(self, unmet: str) -> str:
        if self._unaligned:
            return NOT_ALIGNED
        to_try = advice(self.config, "rows") if self.default_learners else ""
        return unmet or f"Some codes do not match any single latent.{to_try}"


@experiment_of(PipelineConfig)
class PipelineExperiment(WorldExperiment[PipelineConfig]):
    default_learner = "fast"
    tasks = ("latents", "graph")

    @cached_property
    def _network(self) -> Network:
        config, rng = self.config, random_stream(self.config.seed, seeds.GRAPH)
        graph = named_graph(config.graph, config.dim, rng)
        return Network.draw(graph, latent_names(config.dim), rng, "gaussian")

    def built_in_world(self) -> BuiltInWorld:
        def build(_: float, **decoder: Any) -> World:
            return World(self._network.equations, order=latent_names(self.config.dim), **decoder)

        return BuiltInWorld(self.config, self.config.dim, build)

    @cached_property
    def world(self) -> World:
        config, columns = self.config, self.monomials + SPARE_COLUMNS
        return self.source.world(degree=config.degree, observation_dim=columns, seed=config.seed)

    def usual_interventions(self) -> list[str]:
        kind, do_value = self.config.interventions, self.source.usual_do_value
        return [self.source.intervention(kind, name, do_value) for name in self.world.names]

    def simulate(self) -> tuple[Dataset, Truth]:
        """The interventions come first, and then any episodes."""
        config, world, seed = self.config, self.world, self.config.seed
        rng, rows = random_stream(seed, seeds.INTERVENED), self._condition_rows
        conditions = {
            f"intervention {k}": seeds.draw(world, rows, rng, change)
            for k, change in enumerate(self.interventions(), 1)
        }
        if not self.shares_conditions:
            rng, sizes = random_stream(seed, seeds.SHOWN), (config.episodes, config.episode_rows)
            typed = self.source if isinstance(self.source, TypedWorld) else None
            change = typed.sample.random_change if typed else self._network.change
            conditions |= seeds.episodes(world, *sizes, rng, change)
        baseline = seeds.draw(world, config.rows, random_stream(seed, seeds.TRAIN))
        return world.bundle(baseline, conditions)

    def held_out(self, world: World) -> Draw:
        return seeds.draw(world, TEST_ROWS, random_stream(self.config.seed, seeds.TEST))

    def hints(self) -> Hints:
        config = self.config
        sizes = {"latent_dim": config.dim, "degree": config.degree}
        return sizes | {
            "align": config.interventions if config.align else "none",
            "seed": config.seed,
        }

    def conflict(self) -> str | None:
        return (
            super().conflict()
            or too_many_monomials(self.config.dim, self.config.degree, MAX_MONOMIALS)
            or seeds.too_many_values(self.total_rows, self.monomials + SPARE_COLUMNS)
        )

    def run(self) -> PipelineResult:
        return self.run_with(self.default_learner)

    def run_with(self, learner: Learner) -> PipelineResult:
        """A named learner replaces the stage that it suits.

        A function must give `.encode`, and may also give `.adjacency` over its codes.
        """
        dim, (data, truth) = self.config.dim, self.simulate()
        names, count = [*truth.conditions], len(self.interventions())
        changes = names if self.shares_conditions else names[count:]
        finds_graph = isinstance(learner, str) and LEARNERS[learner].task == "graph"
        first, second = (self.default_learner, learner) if finds_graph else (learner, "dag")
        seen = data.only(names[:count]) if isinstance(first, str) else data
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
        return PipelineResult(
            **self.common_fields(truth.world),
            model=encoder.model,
            interventions=self.interventions(),
            default_learners=learner in (self.default_learner, "dag"),
            names=truth.names,
            true_graph=truth.adjacency,
            learned_graph=learned[np.ix_(order, order)],
            confounded=truth.world.confounded,
            statuses=statuses and Statuses(*(each[np.ix_(order, order)] for each in statuses)),
            observations=test.observed[:SHOWN_ROWS, :2].copy(),
            converged=first != self.default_learner or encoder.model.converged,
            traits=self.source.traits(),
            changes=[self.source.effect(each) for each in self.interventions()],
            alignment=alignment,
            rank_mcc=alignment.rank_mcc(Sample(test.latents, coded)),
            race=_race(train[:, order], episodes[:, :RACE_ROWS, order])
            if dim == 2 and not self.config.own
            else None,
        )

    @property
    def shares_conditions(self) -> bool:
        """Whether one set of conditions serves both stages."""
        return self.config.interventions == "perfect"

    @property
    def monomials(self) -> int:
        return monomial_count(self.config.dim, self.config.degree)

    @property
    def total_rows(self) -> int:
        config = self.config
        first = config.rows + self._condition_rows * (len(config.own_lines) or config.dim)
        return first if self.shares_conditions else first + config.episodes * config.episode_rows

    @property
    def _condition_rows(self) -> int:
        return self.config.rows // (1 if self.shares_conditions else self.config.dim)


def _race(train: Array, episodes: Array) -> Array:
    def regret(count: int) -> Array:
        rows = np.vstack([train, episodes[:, :count].reshape(-1, 2)])
        data = Episodes(rows.T, np.r_[len(train), [count] * len(episodes)], [0, 0])
        return np.asarray(-gaussian_scores(data).pair.mean(axis=0) / count)

    return np.array([regret(count) for count in range(1, episodes.shape[1] + 1)])
