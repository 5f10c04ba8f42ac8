"""The ground truth behind a simulated data set."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from crl_core.data.arrays import Array
from crl_core.formatting import listed
lazy from crl_core.worlds.world import World

COMPARED_ROWS = 20  # enough to tell one sample from another
ROUNDING = 1e-3  # the relative error of a number that was saved with four digits
SAME_CELLS = 0.8  # the share that must agree; a user may have blanked or changed the others


@dataclass(frozen=True, repr=False, eq=False)
class Truth:
    """The true variables, graph and intervention targets behind a simulated data set.

    `World.sample` and `simulate` return one with the data. A learner never sees it. Pass it to
    `run` to score the learner. Variables are in the order of `.names`.

    Attributes:
        world: The `World` that was sampled.
        latents: `(rows, variables)`: the true values behind the baseline, the observational rows.
        conditions: The same for each intervention, by the name of its condition.
        targets: `(conditions, variables)`: True where an intervention replaced the equation.
        first_rows: The first observed rows of each condition, and of the baseline under None.
            `run` uses them to check that the data and the truth belong together.

    Example:
        >>> import crl_core as crl
        >>> data, truth = crl.World("a = normal(0, 1); b = a + normal(0, 1)").sample(100, ["b = 2"])
        >>> truth.names, truth.latents.shape
        (['a', 'b'], (100, 2))
        >>> truth.adjacency.tolist(), truth.targets.tolist()
        ([[False, True], [False, False]], [[False, True]])
    """

    world: World
    latents: Array
    conditions: dict[str, Array]
    targets: Array
    # Stored, because a decoder with noise of its own would not give the same rows again.
    first_rows: dict[str | None, Array]

    @property
    def names(self) -> list[str]:
        """The names of the visible variables."""
        return self.world.names

    @property
    def adjacency(self) -> Array:
        """The true graph: True at `[i, j]` means i → j."""
        return self.world.adjacency

    def belongs_to(self, observed: pd.DataFrame, condition: str | None = None) -> bool:
        """Whether these rows start like the sampled ones, apart from rounding and a few gaps."""
        if condition not in self.first_rows:
            return False
        rows = np.asarray(observed[:COMPARED_ROWS], dtype=float)
        sampled = self.first_rows[condition][: len(rows)]
        if not 0 < len(rows) == len(sampled):
            return False
        sampled = sampled.reshape(len(rows), -1)
        same = np.isclose(rows, sampled, rtol=ROUNDING, atol=0)
        nonzero = (rows != 0) | (sampled != 0)  # any two tables of rare counts share their zeros
        return bool(same[nonzero].sum() >= SAME_CELLS * nonzero.sum())

    def __repr__(self) -> str:
        return (
            f"<Truth: {len(self.latents):,} rows of {listed(self.names)}, "
            f"{self.adjacency.sum()} arrows, {len(self.conditions):,} conditions>"
        )
