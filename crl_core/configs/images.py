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
            "Four looks at one trained model.",
            options={
                "codes": "The learned codes",
                "move": "Move a ball",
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
            "At how many positions each coordinate is pinned.",
            1,
            9,
            limits=(1, 250),
        ),
    ] = 3
    mechanism: Annotated[
        str,
        Setting(
            "Mechanism",
            "In the two SCMs, ball 1 decides which corner ball 2 is in.",
            options={name: label for name, (label, _) in MECHANISMS.items()},
        ),
    ] = "uniform"
    told: Annotated[
        bool,
        Setting(
            "Tell the do-values", "When off, the learner knows only which images share a value."
        ),
    ] = True
    smoothing: Annotated[
        float,
        Setting(
            "Encoder smoothing",
            "Its blur, in sixteenths of the frame. More of it makes the code less curved.",
            0,
            6,
            0.5,
            limits=(0, CELLS),
        ),
    ] = 4.0
    moved: Annotated[
        str,
        Setting(
            "Coordinate",
            "The one to move, or to show the interventions on.",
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
            "Failure probability δ", "The chance that the do-values fall badly.", 0.01, 0.5, 0.01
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
            "Density floor ρ",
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
