"""Results that ship in assets/: ours, the published ones, and the default run of /images."""

import json
from functools import cache
from typing import Any

import numpy as np
import pandas as pd

from crl_core import ImagesConfig, Result, run
from crl_core.experiments.images import ImageRun, Watch
from crl_core.learners.checks import Check
from crl_ui.site import ASSETS

DEFAULT_IMAGES = ASSETS / "default_images.npz"


@cache
def measured() -> pd.DataFrame:
    return pd.read_csv(ASSETS / "results.csv", dtype={"setting": str})


@cache
def published() -> pd.DataFrame:
    return pd.read_csv(ASSETS / "published.csv", dtype={"setting": str})


def rows(figures: pd.DataFrame, table: str, world: str | None = None) -> pd.DataFrame:
    chosen = figures[figures["table"] == table]
    return chosen if world is None else chosen[chosen["world"] == world]


def default_images() -> ImageRun:
    """Trained ahead of time, so that not even a cold server's first visitor waits for it."""
    experiment = Watch(ImagesConfig())
    with np.load(DEFAULT_IMAGES) as stored:
        arrays = dict(stored)
    checks = [Check(*fields) for fields in json.loads(arrays.pop("checks").item())]
    return ImageRun(**experiment.about(experiment.world), **arrays, checks=checks)


def arrays_of(result: Result) -> dict[str, Any]:
    return {name: value for name, value in vars(result).items() if isinstance(value, np.ndarray)}


if __name__ == "__main__":
    fresh = run(ImagesConfig())
    assert isinstance(fresh, ImageRun)
    np.savez_compressed(DEFAULT_IMAGES, checks=json.dumps(fresh.checks), **arrays_of(fresh))
