"""The settings of /images."""

from typing import Annotated

from crl_core.configs.base import Config, Setting
from crl_core.learners.images.preprocessing import CELLS
from crl_core.worlds.ball_scenes import COORDINATES, MECHANISMS


def _theorem_setting(label: str, meaning: str, low: float, high: float, step: float) -> Setting:
    """An input to the theorem's bound on the number of do-values. Training does not use it."""
    return Setting(label, meaning, low, high, step, display=True, only_drawn=True)


class ImagesConfig(Config):
    """Settings for recovering the positions of two balls from images.

    Pixels are not a polynomial of the positions, so each coordinate needs do-interventions
    at several values before it is identified. Pass the config to `crl.run`. Some settings
    matter only in some views or with some choices; `.in_effect()` lists those that do.

    Example:
        >>> import crl_core as crl
        >>> config = crl.ImagesConfig(do_values=5)
        >>> data, truth = crl.simulate(config)
        >>> truth.names, len(data.conditions)
        (['x1', 'y1', 'x2', 'y2'], 20)
    """

    page = "images"

    view: Annotated[
        str,
        Setting(
            "View",
            "Each view shows the same trained encoder.",
            options={
                "move": "Move a ball",
                "codes": "The learned codes",
                "data": "What the learner sees",
                "count": "How many do-values?",
            },
            display=True,
        ),
    ] = "codes"
    do_values: Annotated[
        int,
        Setting(
            "Do-values per latent",
            "A do-value is a position at which an intervention holds a ball still.",
            1,
            9,
            limits=(1, 250),
        ),
    ] = 3
    mechanism: Annotated[
        str,
        Setting(
            "Causal structure",
            "The balls are independent, or the pink one decides which corner the teal one is in.",
            options={name: label for name, (label, _) in MECHANISMS.items()},
        ),
    ] = "uniform"
    told: Annotated[
        bool,
        Setting(
            "Learner knows the do-values", "When off, it knows only which images share a do-value."
        ),
    ] = True
    smoothing: Annotated[
        float,
        Setting(
            "Image blur (smoothing)",
            "How much the encoder blurs an image, in sixteenths of its width. More blur makes the "
            "codes less bent.",
            0,
            6,
            0.5,
            limits=(0, CELLS),
        ),
    ] = 4.0
    moved: Annotated[
        str,
        Setting(
            "Latent to show",
            "Each ball has two latents: its horizontal and its vertical position.",
            options=COORDINATES,
            applies=lambda config: config.view in {"move", "data"},
            display=True,
            only_drawn=True,
        ),
    ] = "x1"
    epsilon: Annotated[
        float,
        _theorem_setting(
            "Tolerance ε", "How much a code may still depend on the other latents.", 0.01, 1, 0.01
        ),
    ] = 0.1
    delta: Annotated[
        float,
        _theorem_setting(
            "Failure probability δ",
            "The chance that random do-values leave too wide a gap.",
            0.01,
            0.5,
            0.01,
        ),
    ] = 0.05
    curvature: Annotated[
        float,
        _theorem_setting(
            "Curvature bound L",
            "The largest second derivative of the code in the latents.",
            0.1,
            20,
            0.1,
        ),
    ] = 1.0
    density: Annotated[
        float,
        _theorem_setting(
            "Lowest density ρ",
            "The lowest density with which do-values are drawn. Evenly drawn ones give 1.25.",
            0.05,
            1.25,
            0.05,
        ),
    ] = 1.25

    @property
    def moved_latent(self) -> int:
        """The index of the coordinate `moved`."""
        return list(COORDINATES).index(self.moved)
