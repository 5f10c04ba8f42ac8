"""The settings of /supports."""

from typing import Annotated

from crl_core.configs import shared
from crl_core.configs.base import Config, Setting


class SupportsConfig(Config):
    page = "supports"

    view: Annotated[
        str,
        Setting(
            "View",
            "Look at the supports, use them by hand, or see what they identify.",
            options={
                "shape": "Three views of one cloud",
                "unmix": "Unmix it yourself",
                "blocks": "What is identified",
            },
        ),
    ] = "shape"
    latent_dim: Annotated[int, shared.latents_setting(5)] = 2
    scm: Annotated[str, shared.scm_setting(bounded=True)] = "curved"
    intervention: Annotated[
        str,
        Setting(
            "Intervention",
            "Do pins the target. Perfect redraws it without its parents; imperfect does so in "
            "some rows.",
            options={"none": "None", "do": "Do", "perfect": "Perfect", "imperfect": "Imperfect"},
        ),
    ] = "do"
    target: Annotated[
        int,
        Setting(
            "Target",
            "The latent that is intervened on.",
            1,
            shared.latent_count,
            applies=lambda config: config.intervention != "none",
        ),
    ] = 2
    value: Annotated[
        float,
        shared.do_value_setting("Where the target is pinned.", lambda c: c.intervention == "do"),
    ] = 1.5
    strength: Annotated[
        float,
        Setting(
            "Strength",
            "The share of rows in which the target ignores its parents.",
            0,
            1,
            0.01,
            applies=lambda config: config.intervention == "imperfect",
        ),
    ] = 0.3
    first: Annotated[int, shared.shown_latent("Horizontal", display=False)] = 1
    second: Annotated[int, shared.shown_latent("Vertical", display=False)] = 2
    degree: shared.Degree = 2
    rows: Annotated[
        int,
        shared.rows_setting(
            1_000,
            label="Rows",
            meaning="Rows in each data set. More of them fill the corners better.",
        ),
    ] = 4_000

    @property
    def pair(self) -> tuple[int, int]:
        """The two latents on show. The target is always one of them."""
        first, second = shared.distinct_pair(self.first, self.second)
        if self.intervention != "none" and self.target - 1 not in (first, second):
            return first, self.target - 1
        return first, second
