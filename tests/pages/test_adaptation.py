import pytest


@pytest.mark.parametrize(
    ("intervene", "sentences"),
    [
        ("cause", ["A→B is ahead by", "9 parameters and B→A 99"]),
        ("effect", ["B→A, the wrong direction, is ahead", "counting does not explain"]),
        ("mechanism", ["B→A, the wrong direction, is ahead"]),
        ("none", ["nothing to win"]),
    ],
)
def test_the_verdict_follows_the_race(visit, intervene, sentences):
    page = visit("adaptation", intervene=intervene).run()
    assert all(sentence in page.text for sentence in sentences)
    assert any(len(chart.layout.meta.get("frames", [])) > 10 for chart in page.charts.values())
