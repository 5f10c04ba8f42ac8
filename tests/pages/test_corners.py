"""Corners of every page's controls, and seeded points between. SWEEP=100 makes it thorough."""

import os
import random
import re

import numpy as np
import plotly.graph_objects as go
import pytest

from crl_core.experiments.base import experiment_for, refusal
from crl_ui.backend.service import shared_jobs
from crl_ui.catalogue import PAGES
from crl_ui.state.url import to_query

COUNT = int(os.environ.get("SWEEP", "10"))
MOST_SECONDS = 1.5 if COUNT <= 10 else 8

# What must be true of a result that its page shows as a success.
SUCCESS = {
    "supports": lambda config, found: (
        found["gap"] <= 0.12
        if config.view == "shape"
        else found["recovered"] >= 1 or found["overlap"] <= 0.03
    ),
    "identify": lambda _, found: found["mcc"] >= 99 and found.get("converged", True),
    "images": lambda _, found: found["mcc"] >= 95,
    "adaptation": lambda _, found: found.get("causal_share", 0) > 50 or found["belief"] >= 0.9,
    "graph": lambda _, found: found["shd"] == 0,
    "rotation": lambda _, found: found["angle_error"] <= 5,
    "pipeline": lambda _, found: found["shd"] == 0 and found["mcc"] >= 99,
}


def draw(kind, rng, corner):
    values = {}
    for name, setting in kind.settings().items():
        default = kind.default(name, values)
        if setting.options:
            values[name] = rng.choice(list(setting.options))
        elif isinstance(default, bool | str):
            values[name] = rng.random() < 0.5 if isinstance(default, bool) else default
        else:
            low, high = setting.low, setting.limit(values)
            values[name] = type(default)(
                rng.choice([low, high] if corner else [default, rng.uniform(low, high)])
            )
    return kind(**values)


@pytest.mark.parametrize("index", range(COUNT))
@pytest.mark.parametrize("name", SUCCESS)
def test_every_allowed_setting_works(visit, name, index):
    rng = random.Random(index)
    drawn = (draw(PAGES[name].config, rng, corner=index % 2 == 0) for _ in range(10_000))
    config = next(
        c for c in drawn if not refusal(c) and experiment_for(c).seconds() <= MOST_SECONDS
    )
    page = visit(name, **to_query(config))
    assert [error.value for error in page.app.error] == [], config
    assert not re.search(r"\b(nan|inf|None)\b", page.text), config
    assert page.charts
    for chart in page.charts.values():
        assert chart.data if isinstance(chart, go.Figure) else chart["layer"]
    found = shared_jobs().result(config).numbers()
    assert np.isfinite(list(found.values())).all(), config
    if page.app.success:
        assert SUCCESS[name](config, found), config
