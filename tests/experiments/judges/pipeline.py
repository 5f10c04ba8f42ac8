import re

from tests.experiments.judges.shared import (
    CLEAN,
    MIXED,
    as_scored,
    is_network,
    matched,
    wrong_pairs,
)


def judge(result):
    own, distance = matched(*as_scored(result)), wrong_pairs(result)
    every, aligned = own.min() > MIXED, result.config.in_effect().get("align", True)
    findings = {
        ("good", "exact"): every and not distance and aligned,
        ("neutral", "exact"): every and not distance and not aligned,
        ("bad", "wrong"): every and distance,
        ("bad", "mixed"): own.min() < CLEAN,
        ("bad", "not_converged"): not getattr(result.model, "converged", True),
        ("neutral", "nearly_recovered"): is_network(result)
        and MIXED < own.min() < CLEAN
        and not distance,
    }
    if result.verdict.finding == "mixed":
        count = re.match(r"Only (\d+) of|No latent", str(result.verdict))[1] or 0
        assert (own > CLEAN).sum() <= int(count) <= (own > MIXED).sum()
        return findings, ["the graph is wrong" if distance else "only by chance"]
    return findings, [f"has {distance} mistake"] if result.verdict.finding == "wrong" else []
