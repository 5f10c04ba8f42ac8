import re
from urllib.parse import parse_qsl

import pandas as pd
import pytest

import crl_core as crl
from crl_core.execution.sweep_summary import on_shared_seeds, summarise_sweep
from crl_ui.backend.service import shared_jobs, shared_sweep_runner
from crl_ui.backend.sweep_runner import SweepRunner
from crl_ui.comparing.examples import EXAMPLES
from crl_ui.comparing.sweep_request import SweepRequest
from crl_ui.comparing.sweep_values import as_text, can_vary, from_text, usual_values
from crl_ui.comparing.sweep_view import shown
from crl_ui.page_list import EXPERIMENTS
from crl_ui.state.url import from_query


def swept(request):
    *_, outcomes = shared_sweep_runner().run(request.configs)
    return request.table(outcomes)


def means(title, by, number):
    return swept(EXAMPLES[title].request).groupby(by)[number].mean()


@pytest.mark.slow
def test_the_examples_say_what_their_runs_show():
    mcc = means("Interventions reveal the latents", ["learner", "interventions"], "mcc")
    assert max(mcc["pca"].max(), mcc["ica"].max()) < 80 < 99.9 < mcc["fast", 4]
    ranked = means("Neural learners on a general decoder", ["do_values", "learner"], "rank_mcc")
    assert ranked.loc[5][["vae", "ica"]].max() < 95 < 99 < ranked.loc[5]["neural"]
    assert (ranked.loc[5] - ranked.loc[1])[["neural", "ivae"]].min() > 5
    noisy = means("More columns make up for noise", ["noise", "observation_dim"], "mcc")
    assert noisy[0.3].is_monotonic_increasing
    lead = means("More categories help the right model", "categories", "lead")
    assert lead.is_monotonic_increasing
    shd = means("Changing everything hides the arrows", "changes", "shd")
    assert shd[1] < 0.5 < 2 < shd[5]


@pytest.mark.slow
def test_the_page_its_snippet_and_each_link_give_the_same_runs(visit, capsys):
    query = {
        "experiment": "identify",
        "degree": "1",
        "vary": "latent_dim",
        "values": "2..3",
        "learners": "fast,ica",
        "seeds": "2",
        "seed": "5",
    }
    request, names = SweepRequest.from_query(query)[0], {}
    exec(visit("compare", **query).app.code[1].value, names)
    table, printed = swept(request), capsys.readouterr().out
    assert "mcc" in printed
    assert "..." not in printed
    assert f"{table.groupby(['learner', 'latent_dim'])['mcc'].mean()['ica', 3]:.6f}" in printed
    order = ["latent_dim", "seed", "learner"]
    pd.testing.assert_series_equal(
        *(each.set_index(order)["mcc"].sort_index() for each in (table, names["runs"]))
    )
    start, rests = request.links({})
    started = shared_jobs().started
    for rest, mcc in zip(rests, table["mcc"], strict=True):
        config, notes = from_query(
            crl.IdentifyConfig, dict(parse_qsl((start + rest).partition("?")[2]))
        )
        assert (shared_jobs().result(config).numbers()["mcc"], notes) == (mcc, [])
    assert shared_jobs().started == started


@pytest.mark.parametrize("kind", EXPERIMENTS.values())
def test_every_setting_has_usual_values_that_survive_a_link(kind):
    for name in can_vary(kind()):
        values = usual_values(kind(), name)
        assert len(values) > 1
        assert from_text(kind(), name, as_text(values)) == values
        request = SweepRequest(kind(), ((name, values),)).fitted()
        assert SweepRequest.from_query(request.to_query()) == (request, [])


@pytest.mark.parametrize(
    ("query", "words"),
    [
        (
            {"vary": "rows", "vary2": "noise", "seeds": 20},
            "500 runs, and the limit on this server is 300",
        ),
        (
            {"experiment": "images", "seeds": 20},
            "on this server is 120. Choose fewer values or seeds",
        ),
        ({"vary": "noise", "values": "0,nan", "seeds": 1, "degree": 1}, "cannot be `nan`"),
        ({"vary": "interventions", "values": "4,5", "seeds": 1}, "1 of 2 runs did not run"),
        (
            {"tab": "pinned", "left": "identify?scm=dense", "right": "graph"},
            "differ in “Experiment”",
        ),
    ],
)
@pytest.mark.slow
def test_what_cannot_be_swept_is_named(visit, query, words):
    assert words in visit("compare", **query).text


def test_the_summary_reports_a_peak_and_the_seeds_that_disagree():
    rows = [
        (x, seed, "a", y)
        for seed, ys in enumerate([(1, 9, 3), (1, 9, 3), (4, 9, 3)])
        for x, y in zip((0, 5, 10), ys, strict=True)
    ]
    table = pd.DataFrame(rows, columns=["Rows", "seed", "learner", "shd"])
    found = summarise_sweep(table, "shd")
    assert str(found.verdict) == (
        "Number of wrong arrows goes from 2 to 3, as “Rows” goes from 0 to 10. "
        "It rises in only 2 of 3 seeds. In between it reaches 9, when “Rows” is 5."
    )
    assert found.values["seeds"].endswith("from 1 to 4 when “Rows” is 0.")


NOISE = {"experiment": "identify", "degree": "1", "vary": "noise", "values": "0,0.1", "seeds": "3"}


def marks(spec, *, single_runs):
    (rows,) = spec["datasets"].values()
    return [row for row in rows if row["run"] == single_runs]


def test_an_unfinished_sweep_compares_the_same_seeds():
    request = SweepRequest.from_query(NOISE)[0]
    # The score depends on the seed alone, and the last run has not finished.
    outcomes = {run.config: {"mcc": 10.0 * run.config.seed} for run in request.runs[:-1]}
    found = shown.__wrapped__(request, outcomes, False)
    assert [mark["y"] for mark in marks(found.chart.spec(14), single_runs=False)] == [5, 5]
    assert "latents stays at 5" in found.findings.verdict.text


@pytest.mark.parametrize(
    ("scores", "kept"),
    [
        ([1, 2, None, None, 3, 4], [1, 2, 3, 4]),  # a point that never ran costs no seed
        ([1, None, None, 2, 3, None], [1, 3]),  # no seed has every point
    ],
)
def test_a_sweep_with_failures_keeps_what_can_be_compared(scores, kept):
    table = pd.DataFrame({"x": [0, 0, 1, 1, 2, 2], "seed": [0, 1] * 3, "learner": "a", "y": scores})
    assert table["y"][on_shared_seeds(table, "y")].tolist() == kept


def test_a_mean_opens_no_run_unless_it_names_the_seed(visit):
    request = SweepRequest.from_query(NOISE | {"vary2": "rows", "values2": "200,300"})[0]
    outcomes = {run.config: {"mcc": 73.0 - 7 * run.config.seed} for run in request.runs}
    lines, cells = (
        shown.__wrapped__(request.fitted(heatmap=heatmap), outcomes, False).chart.spec(14)
        for heatmap in (False, True)
    )
    linked = [layer for layer in lines["layer"] if "href" in layer["encoding"]]
    assert [layer["transform"][0] for layer in linked] == [{"filter": "datum.run"}]
    (rows,) = cells["datasets"].values()
    assert {(row["text"], row["opens"]) for row in rows} == {("66", "seed 0 alone, which has 73")}

    links = re.findall(r"\[([^\[\]]*)\]\(\w+\?", visit("results").text)
    assert set(links) == {"seed&nbsp;0"}


def test_the_csv_holds_the_runs_so_far(visit, download_csv, monkeypatch):
    run, tables = SweepRunner.run, []

    def in_two_parts(runner, configs):
        yield from run(runner, configs[:2])
        tables.append(download_csv())
        yield from run(runner, configs)

    monkeypatch.setattr(SweepRunner, "run", in_two_parts)
    visit("compare", **NOISE, seed=8_000)
    assert tables[0]["mcc"].notna().tolist() == [True] * 2 + [False] * 4
    assert tables[0]["error"].dropna().tolist() == ["This run has not finished."] * 4
    assert download_csv()["mcc"].notna().all()
