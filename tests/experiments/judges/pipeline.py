from tests.experiments.judges.shared import CLEAN, MIXED, held_out, matched, wrong_pairs


def judge(result):
    own, distance = matched(*held_out(result)), wrong_pairs(result)
    every, aligned = own.min() > MIXED, result.config.align
    findings = {
        ("good", "exact"): every and not distance and aligned,
        ("neutral", "exact"): every and not distance and not aligned,
        ("bad", "wrong"): every and distance,
        ("bad", "mixed"): own.min() < CLEAN,
        ("bad", "not_converged"): not result.model.converged,
    }
    return findings, [f"MCC {100 * own.mean():.1f}, SHD {distance}"]
