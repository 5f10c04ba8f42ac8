import re

from tests.experiments.judges.shared import wrong_pairs


def judge(result):
    config = result.config
    if config.view == "estimator":
        falls = result.bias[-1] < result.bias[0]
        return {("neutral", "measured"): falls}, [f"{result.bias[0]:.3f}"]
    distance, learned, free = wrong_pairs(result), result.learned_graph, config.method == "slides"
    least_belief = 1 if free else result.model.beliefs[result.truth.adjacency].min(initial=1)
    findings = {
        ("good", "exact"): not distance and least_belief > 0.75,
        ("neutral", "exact"): not distance and least_belief < 0.97,
        ("bad", "one_sample"): distance and free and config.samples == 1,
        ("bad", "two_way_edges"): (learned & learned.T).any(),
        ("bad", "wrong"): distance,
    }
    quoted = ["matches the true graph"]
    if result.verdict.finding == "two_way_edges":
        quoted = [f"both ways for {(learned & learned.T).sum() // 2} pair"]
    elif distance:
        quoted = [f"has {distance} mistake"]
    if counts := re.search(r"confirm (\d+) of the (\d+)", result.verdict.text):
        assert [*map(int, counts.groups())] == [result.model.confirmed.sum(), learned.sum()]
    return findings, quoted
