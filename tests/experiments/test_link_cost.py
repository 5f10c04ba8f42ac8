"""Checking a link stays cheap, and the guess at a run's time counts its equations."""

import pytest

import crl_core as crl
from crl_core.equations import parser
from crl_core.equations.mechanisms import Mechanisms
from crl_core.execution.cost import estimated_seconds
from crl_ui.comparing.sweep_request import SweepRequest

SHORT = "a = uniform(0, 1)\nb = a + uniform(0, 1)"
LONG = SHORT + " + sin(normal())" * 190


def counted(monkeypatch, owner, name):
    calls, original = [], getattr(owner, name)
    monkeypatch.setattr(owner, name, lambda *given: calls.append(given) or original(*given))
    return calls


@pytest.mark.parametrize("page", ["identify", "supports", "graph", "pipeline"])
@pytest.mark.parametrize(
    ("last_equation", "last_intervention"),
    [("", "b = 2"), ("", "b = log(-1)"), ("c = log(-1)", "b = 2"), ("c = (", "b = 2")],
)
def test_a_link_is_read_and_sampled_once_however_many_runs_it_has(
    monkeypatch, request, page, last_equation, last_intervention
):
    samples = counted(monkeypatch, Mechanisms, "compute")
    readings = counted(monkeypatch, parser, "_equation")
    query = {
        "experiment": page,
        "equations": f"{SHORT}\n{last_equation}\n# {request.node.name}",  # new to every cache
        "conditions": f"a = 1\n{last_intervention}",
        "vary": "rows",
        "seeds": "20",
    }
    question = SweepRequest.from_query(query)[0]
    assert question.refusal() is None
    assert len(question.runs) == 100
    assert len(samples) <= 3  # the world, and each intervention
    assert 0 < len(readings) < 20
    failing = last_equation or "log" in last_intervention
    assert {bool(run.refused) for run in question.runs} == {bool(failing)}


@pytest.mark.parametrize(
    "config",
    [
        crl.IdentifyConfig(),
        crl.IdentifyConfig(method="pca"),
        crl.IdentifyConfig(view="approximation"),
        crl.SupportsConfig(),
        crl.GraphConfig(),
        crl.GraphConfig(view="estimator"),
        crl.PipelineConfig(),
    ],
    ids=lambda config: f"{config.page} {config.chosen()}",
)
def test_long_equations_add_to_the_guess_at_a_runs_time(config):
    short, long = (estimated_seconds(config.changed(equations=text)) for text in (SHORT, LONG))
    assert long > short + 0.03


def test_a_sweep_is_refused_for_the_cost_of_its_equations():
    query = {"align": "support", "vary": "noise", "values": "0", "vary2": "rows", "seeds": "20"}
    query["values2"] = ",".join(str(2_000 + 100 * step) for step in range(15))
    assert SweepRequest.from_query(query | {"equations": SHORT})[0].refusal() is None
    assert "seconds" in SweepRequest.from_query(query | {"equations": LONG})[0].refusal()
