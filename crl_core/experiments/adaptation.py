"""Two variables, two factorisations: the race, and three views of why it goes as it does."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np

from crl_core.data.arrays import Array, random_stream
from crl_core.experiments.belief import Belief, categorical_belief, continuous_belief
from crl_core.experiments.config import Config, Setting
from crl_core.experiments.race import Race, adaptation_curves, before_and_after
from crl_core.learners.factorisations import TableModels
from crl_core.worlds.pairs import TARGETS, count_pairs

MAX_RACE_CELLS = 100_000_000
MAX_BELIEF_CELLS = 30_000_000
MODULES = ("P(A)", "P(B|A)", "P(B)", "P(A|B)")
SAMPLE_SIZES = np.geomspace(10, 10**6, 11).round().astype(int)


@dataclass(frozen=True)
class Fit:
    """Both factorisations, fitted by relative frequencies to more and more training examples."""

    log_likelihood: Array  # (direction, sizes): per training example
    optimum: float
    joints: Array  # (direction, A, B): what each model makes of 1,000 examples

    def numbers(self) -> dict[str, float]:
        return {"largest_difference": float(abs(np.diff(self.log_likelihood, axis=0)).max())}


@dataclass(frozen=True)
class Gradients:
    """The length of each module's gradient just after the change, as a mean over worlds."""

    exact: Array  # (TARGETS, MODULES)
    sampled: Array  # (MODULES, sizes), for the chosen target
    target: str

    def numbers(self) -> dict[str, float]:
        names = ("gradient_a", "gradient_b_given_a", "gradient_b", "gradient_a_given_b")
        return dict(zip(names, self.exact[TARGETS.index(self.target)].tolist(), strict=True))


Outcome = Race | Fit | Gradients | Belief


def _racing(config: "AdaptationConfig") -> bool:
    return config.view == "race"


def _believing(config: "AdaptationConfig") -> bool:
    return config.view == "belief"


class AdaptationConfig(Config[Outcome]):
    page = "adaptation"

    view: Annotated[
        str,
        Setting(
            "View",
            "The race, and three steps of the argument.",
            options={
                "race": "The race",
                "fit": "No difference without a change",
                "gradients": "Why it works",
                "belief": "Belief",
            },
        ),
    ] = "race"
    intervene: Annotated[
        str,
        Setting(
            "Intervene on",
            "What changes between training and transfer. A causes B.",
            options={
                "cause": "Cause",
                "effect": "Effect",
                "mechanism": "Mechanism",
                "none": "Nothing",
            },
            applies=lambda config: config.view != "fit",
        ),
    ] = "cause"
    pair: Annotated[
        str,
        Setting(
            "Variables",
            "Probability tables, or B as a noisy spline of A.",
            options={"categorical": "Categorical", "continuous": "Continuous"},
            applies=_believing,
        ),
    ] = "categorical"
    categories: Annotated[
        int,
        Setting(
            "Categories",
            "The number of values, N, that A and B each take.",
            2,
            50,
            applies=lambda config: not (_believing(config) and config.pair == "continuous"),
        ),
    ] = 10
    batch_size: Annotated[
        int,
        Setting(
            "Batch size",
            "Examples per gradient step, shared by both models.",
            1,
            500,
            applies=_racing,
        ),
    ] = 100
    learning_rate: Annotated[
        float,
        Setting(
            "Learning rate", "The step size of SGD on the logits.", 0.05, 5, 0.05, applies=_racing
        ),
    ] = 1.0
    steps: Annotated[
        int, Setting("Steps", "Gradient steps after the change.", 10, 1_000, 10, applies=_racing)
    ] = 100
    episodes: Annotated[
        int, Setting("Episodes", "Races, each in a world of its own.", 10, 300, 10, applies=_racing)
    ] = 40
    belief_episodes: Annotated[
        int,
        Setting(
            "Episodes", "Changes that the belief learns from.", 100, 2_000, 100, applies=_believing
        ),
    ] = 1_000
    worlds: Annotated[
        int,
        Setting("Seeds", "Separate runs, each in a world of its own.", 1, 20, applies=_believing),
    ] = 10

    def refusal(self) -> str | None:
        if _racing(self):
            factors, tables, limit = "steps", self.episodes * self.steps, MAX_RACE_CELLS
        elif _believing(self) and self.pair == "categorical":
            factors, tables, limit = "seeds", self.belief_episodes * self.worlds, MAX_BELIEF_CELLS
        else:
            return None
        if (cells := tables * self.categories**2) > limit:
            return (
                f"Episodes × {factors} × categories² comes to {cells:,}, and the limit is "
                f"{limit:,}. Lower one of the three."
            )
        return None

    def seconds(self) -> float:
        if _racing(self):
            return self.steps * (1e-4 + self.episodes * self.categories**2 * 5e-8)
        if _believing(self):
            cells = 600 if self.pair == "continuous" else 20 + self.categories**2
            return self.belief_episodes * self.worlds * cells * 1e-7
        return 0.1

    def start(self) -> Outcome:
        if self.view == "fit":
            return _fit(self)
        if self.view == "gradients":
            return _gradients(self)
        if _racing(self):
            return adaptation_curves(**{k: v for k, v in self.in_effect().items() if k != "view"})
        if self.pair == "continuous":
            return continuous_belief(self.intervene, self.belief_episodes, self.worlds, self.seed)
        return categorical_belief(
            self.categories, self.intervene, self.belief_episodes, self.worlds, self.seed
        )


def _fit(config: AdaptationConfig) -> Fit:
    joint, _ = before_and_after(config.categories, "none", 1, config.seed)
    rng = random_stream(config.seed, 2)
    added = [count_pairs(joint, size, rng)[0] for size in np.diff(SAMPLE_SIZES, prepend=0)]
    counts = np.cumsum(added, axis=0)
    models = TableModels(counts)
    shown = SAMPLE_SIZES.tolist().index(1_000)
    forward, backward = (models.marginal[:, :, None] * models.conditional)[..., shown]
    per_example = models.log_likelihood(models.batch(counts)) / SAMPLE_SIZES
    return Fit(per_example, float((joint * np.log(joint)).sum()), np.stack([forward, backward.T]))


def _gradients(config: AdaptationConfig) -> Gradients:
    worlds = {
        target: before_and_after(config.categories, target, 20, config.seed) for target in TARGETS
    }
    models = TableModels(worlds["none"][0])

    def lengths(weights: Array) -> Array:
        marginal, conditional = models.gradients(models.batch(weights))
        squares = np.stack([(marginal**2).sum(axis=1), (conditional**2).sum(axis=(1, 2))], axis=1)
        return np.asarray(np.sqrt(squares).mean(axis=2).ravel())

    rng, changed = random_stream(config.seed, 2), worlds[config.intervene][1]
    sampled = [lengths(count_pairs(changed, size, rng)) for size in SAMPLE_SIZES]
    exact = [lengths(after) for _, after in worlds.values()]
    return Gradients(np.array(exact), np.array(sampled).T, config.intervene)
