"""The settings of /adaptation."""

from typing import Annotated

from crl_core.configs.base import Config, Setting
from crl_core.data.conditions import MAX_CONDITIONS


def _racing(config: "AdaptationConfig") -> bool:
    return config.view == "race"


def _believing(config: "AdaptationConfig") -> bool:
    return config.view == "belief"


class AdaptationConfig(Config):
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
            limits=(2, 1_000),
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
            limits=(1, 10**9),
            applies=_racing,
        ),
    ] = 100
    learning_rate: Annotated[
        float,
        Setting(
            "Learning rate",
            "The step size of SGD on the logits.",
            0.05,
            5,
            0.05,
            limits=(0, 1_000),
            applies=_racing,
        ),
    ] = 1.0
    steps: Annotated[
        int,
        Setting(
            "Steps",
            "Gradient steps after the change.",
            10,
            1_000,
            10,
            limits=(1, 10**6),
            applies=_racing,
        ),
    ] = 100
    episodes: Annotated[
        int,
        Setting(
            "Episodes",
            "Races, each in a world of its own.",
            10,
            300,
            10,
            limits=(1, 10**7),
            applies=_racing,
        ),
    ] = 40
    belief_episodes: Annotated[
        int,
        Setting(
            "Episodes",
            "Changes that the belief learns from.",
            100,
            2_000,
            100,
            limits=(1, MAX_CONDITIONS),
            applies=_believing,
        ),
    ] = 1_000
    worlds: Annotated[
        int,
        Setting(
            "Seeds",
            "Separate runs, each in a world of its own.",
            1,
            20,
            limits=(1, 1_000),
            applies=_believing,
        ),
    ] = 10
