"""Settings that several pages have. Each page gives its own slider's range."""

from collections.abc import Callable
from typing import Annotated, Any

from crl_core.configs.base import Setting
from crl_core.configs.own import built_in, counter
from crl_core.data.conditions import MAX_CONDITIONS
from crl_core.learners.graphs.reading import MIN_EPISODE_ROWS, MIN_TRAINING_ROWS
from crl_core.learners.latents.sizes import MAX_DEGREE, MAX_LATENTS
from crl_core.worlds.scm import SCM_TYPES

MAX_ROWS = 10**7
FAR = 10**6  # the largest do-value or stretch

Applies = Callable[[Any], bool]


def always(_: object) -> bool:
    return True


latent_count = counter("latent_dim")


def latents_setting(most: int, limit: int = MAX_LATENTS) -> Setting:
    return Setting(
        "Latents", "The number of hidden causes, d.", 2, most, limits=(2, limit), applies=built_in
    )


def degree_setting(label: str, meaning: str, applies: Applies = always) -> Setting:
    return Setting(label, meaning, 1, 4, limits=(1, MAX_DEGREE), applies=applies)


Degree = Annotated[
    int, degree_setting("Degree", "The degree p of the polynomial that hides the latents.")
]


def scm_setting(*, bounded: bool = False) -> Setting:
    kinds = {name: kind.label for name, kind in SCM_TYPES.items() if kind.reach or not bounded}
    return Setting(
        "SCM type", "How the latents cause one another.", options=kinds, applies=built_in
    )


def do_value_setting(meaning: str, applies: Applies) -> Setting:
    meaning += " In your own world, it counts standard deviations from the mean."
    return Setting("Do-value", meaning, -3, 3, 0.25, limits=(-FAR, FAR), applies=applies)


def shown_latent(axis: str, *, display: bool, applies: Applies = always) -> Setting:
    meaning = "Which latent is drawn on this axis."
    return Setting(
        f"{axis} latent",
        meaning,
        1,
        latent_count,
        display=display,
        only_drawn=display,
        picks_variable=True,
        applies=applies,
    )


def distinct_pair(first: int, second: int) -> tuple[int, int]:
    """Two different zero-based columns, from the one-based choices of the user."""
    return first - 1, (second if second != first else 1 + (first == 1)) - 1


def rows_setting(
    low: int,
    high: int = 10_000,
    *,
    label: str = "Training rows",
    meaning: str = "Observational rows, seen before the first episode.",
) -> Setting:
    return Setting(label, meaning, low, high, min(low, 500), limits=(MIN_TRAINING_ROWS, MAX_ROWS))


def episodes_setting(meaning: str, most: int, applies: Applies = always) -> Setting:
    return Setting("Episodes", meaning, 1, most, limits=(1, MAX_CONDITIONS), applies=applies)


def episode_rows_setting(low: int, high: int) -> Setting:
    meaning = "The examples that the modules adapt on."
    return Setting("Rows per episode", meaning, low, high, low, limits=(MIN_EPISODE_ROWS, MAX_ROWS))
