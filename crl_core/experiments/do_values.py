"""Repeats a do-intervention at several values, which a general decoder calls for."""

from math import floor, log10

import numpy as np

from crl_core.configs.identify import IdentifyConfig
from crl_core.configs.pipeline import PipelineConfig
from crl_core.data.arrays import Array, random_stream
from crl_core.evaluation.wording import advice
from crl_core.experiments import seeds
from crl_core.learners.latents.neural.inputs import LEAST_ROWS
from crl_core.worlds.world import World

QUANTILE_ROWS = 1_000  # enough to place a quantile to about 2% of the rows


def spread_interventions(world: World, count: int, seed: int) -> list[str]:
    """For each latent in turn, `count` do-interventions at evenly spaced quantiles of it."""
    latents = world.draw(QUANTILE_ROWS, random_stream(seed, seeds.DO_VALUES)).latents
    # These quantiles are values that occur, so a count or a category stays one.
    values = np.quantile(latents, (np.arange(count) + 0.5) / count, axis=0, method="inverted_cdf")
    return [
        f"{name} = {value:z.12g}"
        for name, column in zip(world.names, values.T, strict=True)
        for value in _rounded(column)
    ]


def _rounded(values: Array) -> Array:
    """To three significant digits of their range, so that the equations are easy to read."""
    if not (values % 1).any() or not (width := np.ptp(values)):
        return values
    return values.round(2 - floor(log10(width)))


def too_few_rows_each(config: IdentifyConfig | PipelineConfig) -> str | None:
    """The do-values share the rows, and a learner cannot use a condition with very few."""
    each, needed = config.rows // (config.dim * config.repeats), max(LEAST_ROWS, config.dim + 2)
    if config.repeats == 1 or each >= needed:
        return None
    to_try = advice(config, "rows", lowered=("do_values",))
    return f"Each do-value would get only {each} rows, and needs {needed}.{to_try}"
