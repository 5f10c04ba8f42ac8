"""Results that ship in assets/: ours, and the published ones."""

from functools import cache

import pandas as pd

from crl_ui.site import ASSETS


@cache
def measured() -> pd.DataFrame:
    return pd.read_csv(ASSETS / "results.csv", dtype={"setting": str})


@cache
def published() -> pd.DataFrame:
    return pd.read_csv(ASSETS / "published.csv", dtype={"setting": str})


def rows(figures: pd.DataFrame, table: str, world: str | None = None) -> pd.DataFrame:
    chosen = figures[figures["table"] == table]
    return chosen if world is None else chosen[chosen["world"] == world]
