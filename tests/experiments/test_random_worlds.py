"""Any valid world gives a result or a worded refusal, on every page that takes equations.

SWEEP=1000 tries 4,000 worlds.
"""

import random
import re
import traceback
from pathlib import Path

import numpy as np
import pytest

import crl_core as crl
from crl_core.execution.page_limits import refusal
from crl_core.experiments.world_editing import intervention, world_draft
from crl_core.plots.notebook_charts import all_charts
from tests.random_settings import COUNT

NOISES = [
    *["normal()", "normal(0, 0.3)", "uniform(-1, 1)", "uniform(0, 1)", "laplace()"] * 4,
    *["student_t(1)", "student_t(0.2)", "exp(normal(0, 5))", "relu(normal())"],
    *["bernoulli()", "bernoulli(0.002)", "choice(0, 1, 2)", "choice(-0.5, 0.5)"],
    *["round(normal(0, 4))", "normal(0, 1e-9)", "normal(1e12, 1)"],
]
EXTREMES = ["exp(normal(300, 30))", "exp(-normal(300, 30))", "exp(normal(0, 40))", "3"]
SCALES = ["1e-300", "1e-200", "1e-90", "1e-40", "1e-9", "1e9", "1e40", "1e90", "1e200", "1e307"]
LINKS = [
    *["{}", "0.8*{}", "-2*{}"] * 3,
    *["{}^2", "{}^3", "tanh({})", "sin(3*{})", "abs({})", "({} > 0)", "exp({})", "1/{}", "0*{}"],
]
CHANGES = [
    *["0", "1", "0.5", "-2", "normal(2, 0.5)", "uniform(-1, 1)", "{name} + 1"] * 2,
    *["{name}", "1*{name}", "-{name}", "{other}", "bernoulli()", "{name}*1e-12", "{name}*1e12"],
    *["1000", "-1e6", "1e12", "1e30", "1e90", "1e200", "1e-200", "normal(0, 1e20)"],
    "where(bernoulli(0.01), 1e9, {name})",
]
PAGES = {
    crl.SupportsConfig: {
        "view": ["shape", "unmix", "blocks"],
        "intervention": ["none", "do", "perfect", "imperfect"],
        "degree": [1, 2, 2, 3],
        "rows": [1_000],
    },
    crl.IdentifyConfig: {
        "view": ["recover"] * 5 + ["watch"],
        "align": ["do", "support", "perfect"],
        "method": ["fast"] * 8 + ["pca"],
        "degree": [1, 2, 2, 3],
        "noise": [0, 0, 0.05],
        "decoder": ["polynomial"] * 5 + ["sparse", "ripple"],
        "observation_dim": [4, 20, 40],
        "rows": [500],
    },
    crl.GraphConfig: {
        "view": ["learn"] * 9 + ["estimator"],
        "method": ["dag", "dag", "slides"],
        "episodes": [20],
        "rows": [300],
    },
    crl.WhatIfConfig: {
        "view": ["variables", "variables", "pictures"],
        "cause": [1, 2],
        "effect": [1, 2],
        "adjust": [False, True],
        "challenge": [False, False, True],
        "experiments": ["", "a,b"],
        "rows": [300],
    },
    crl.PipelineConfig: {
        "interventions": ["do", "perfect"],
        "align": [True, True, False],
        "degree": [1, 2],
        "episodes": [10],
        "rows": [1_000],
    },
}


def random_formula(rng, earlier):
    parents = rng.sample(earlier, rng.randint(0, min(len(earlier), 2)))
    terms = [rng.choice(LINKS).format(parent) for parent in parents]
    if not parents or rng.random() < 0.8:
        terms.append(rng.choice(EXTREMES if rng.random() < 0.04 else NOISES))
    formula = " + ".join(terms)
    return f"{rng.choice(SCALES)}*({formula})" if rng.random() < 0.1 else formula


def random_config(kind, seed):
    rng = random.Random(f"{kind.page} {seed}")
    visible = list("abcd"[: rng.choice([2, 2, 3, 3, 4])])
    names = ["_h", *visible] if rng.random() < 0.25 else visible
    equations = [f"{name} = {random_formula(rng, names[:k])}" for k, name in enumerate(names)]

    def change(name):
        return f"{name} = {rng.choice(CHANGES).format(name=name, other=rng.choice(names))}"

    conditions = [
        "; ".join(map(change, rng.sample(names, rng.choice([1, 1, 1, 2]))))
        for _ in range(rng.choice([0, 0, 1, 1, 2, 3]))
    ]
    settings = {name: rng.choice(values) for name, values in PAGES[kind].items()}
    return kind(
        equations="\n".join(equations), conditions="\n".join(conditions), seed=seed, **settings
    )


def is_worded(error):
    """Whether one of our own raise statements made it, and not NumPy or a built-in function."""
    last = traceback.extract_tb(error.__traceback__)[-1]
    ours = Path(last.filename).is_relative_to(Path(crl.__file__).parent)
    return type(error) is ValueError and ours and last.line.startswith("raise ")


def outcome(config):
    """Does what a page does: it asks for a refusal, fills the editor, and runs."""
    try:
        reason = refusal(config)
        if reason:  # its own words, which are sentences, and not those of a caught error
            assert reason.endswith((".", "?", "”")), reason
        shown = world_draft(config)
        for kind in ("do", "perfect", "soft"):
            intervention(config.equations, kind, shown.names)
        result = crl.run(config)
    except ValueError as error:
        if not is_worded(error):
            raise
        return None
    assert not re.search(r"\b(nan|inf)\b", result.verdict.text), result.verdict.text
    assert not np.isnan(list(result.numbers().values())).any(), result.numbers()
    result.tables()
    all_charts(result)
    return result


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("kind", PAGES, ids=lambda kind: kind.page)
@pytest.mark.slow
def test_a_random_world_gives_a_result_or_a_worded_refusal(kind):
    results = 0
    for seed in range(COUNT):
        config = random_config(kind, seed)
        try:
            results += outcome(config) is not None
        except Exception as error:
            error.add_note(repr(config))
            raise
    assert results >= COUNT / 3, "Refusing every world is no way to pass."
