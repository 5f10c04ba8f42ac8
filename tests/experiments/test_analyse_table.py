import numpy as np
import pytest

import crl_core as crl
from crl_core.analysis.analyse_table import AnalysisRequest, analyse_table, codes_table
from crl_core.analysis.example_tables import example_table
from crl_core.analysis.table_summary import summarise_table


def as_guessed(content, question=None):
    seen = summarise_table(content)
    columns = tuple(name for name in seen.columns if name not in {*seen.unfit, *seen.condition})
    return AnalysisRequest(
        question or seen.question, seen.condition, seen.conditions[seen.baseline].values, columns
    )


def test_the_graph_example_is_answered_with_its_true_graph():
    sample = example_table("graph")
    found = analyse_table(sample.content, as_guessed(sample.content))
    assert (found.graph.confirmed == crl.World(sample.equations).adjacency).all()


def test_codes_keep_the_files_order_and_its_gaps():
    world = crl.World("a = uniform(0, 1); b = a + uniform(0, 1)", degree=2, observation_dim=12)
    data, truth = world.sample(300, ["a = 0.5"])
    order = np.random.default_rng(0).permutation(600)
    frame = data.to_frame().iloc[order]
    frame.iloc[7, 3] = np.nan
    content = frame.to_csv(index=False).encode()
    codes = codes_table(content, as_guessed(content))
    assert list(codes) == ["line", "condition", "code1", "code2 (unconfirmed)"]
    assert codes["line"][codes["code1"].isna()].tolist() == [9]
    a = np.r_[truth.latents[:, 0], [0.5] * 300][order]
    assert abs(codes.assign(a=a)[["code1", "a"]].corr().iloc[0, 1]) > 0.999


@pytest.mark.parametrize(
    ("equations", "change", "question", "words"),
    [
        (
            "_h = normal(); a = _h + normal(); b = _h + normal()",
            "a = normal(3, 1) | b = normal(3, 1)",
            "graph",
            "share a confounder",
        ),
        (
            "a = normal(); b = a + normal()",
            "a = normal()",
            "graph",
            "No intervention had a visible effect",
        ),
        (
            "a = normal(); b = normal(); c = a + b",
            "a = normal(2, 1)",
            "graph",
            "follow exactly from others",
        ),
        (
            "a = normal(); b = a + normal(); c = normal()",
            "a = a + 1",
            "latents",
            "No latent was identified",
        ),
    ],
)
def test_a_failed_assumption_is_the_verdict(equations, change, question, words):
    content = crl.World(equations).sample(1_000, change.split("|"))[0].to_frame().to_csv().encode()
    found = analyse_table(content, as_guessed(content, question))
    assert found.tone == "bad"
    assert words in f"{found.head} {found.text}"
    assert "align=" not in found.text + str(found.checks)


def test_a_stray_row_confirms_nothing_and_a_lost_condition_is_named():
    world = crl.World("a = normal(); b = a + normal(0, 0.3)")
    frame = (
        world.sample(300, {"same": "a = normal()", "blank": "a = 2"})[0]
        .to_frame()
        .astype({"condition": str})
    )
    frame.loc[frame["condition"] == "blank", "b"] = np.nan
    frame.loc[len(frame)] = "tally", 9, 9
    content = frame.to_csv(index=False).encode()
    found = analyse_table(content, as_guessed(content))
    assert not found.graph.confirmed.any()
    assert any("Left out 'blank' and 'tally'" in each for each in found.unused_rows)


def test_the_verdict_quotes_a_failed_check_and_advises_another_alignment():
    world = crl.World("a = uniform(0, 1); b = a + uniform(0, 1)", degree=2, observation_dim=12)
    data, _ = world.sample(1_000, {"**St. Ives** {x}": "a = uniform(1, 3)"})
    content = data.to_frame().to_csv(index=False).encode()
    found = analyse_table(content, as_guessed(content, "latents"))
    assert found.head == "No latent was identified."
    assert found.text.startswith("The intervention '**St. Ives** {x}' held no latent constant. Try")
    assert found.checks[-1].headline in found.text
    assert "“Randomise (perfect)”" in found.text
