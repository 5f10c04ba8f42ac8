import re

import numpy as np

from tests.experiments.judges.shared import stated


def judge(result):
    config = result.config
    weakest = abs(np.corrcoef(result.codes.T, result.latents.T).diagonal(4)).min()
    straight, bent = weakest > 0.9, weakest < 0.98
    if result.verdict.finding in {"bent", "one_value"}:
        assert abs(stated(result, "correlates (?:only )?#") - weakest) < 0.011
    if config.view != "move":
        findings = {
            ("good", "recovered"): straight and config.do_values > 1,
            ("bad", "one_value"): config.do_values == 1,
            ("bad", "bent"): bent,
        }
        return findings, []
    travel = np.ptp(result.moving_codes[config.moved_latent], axis=0)
    shares, moving = travel / travel.max(), len(re.findall("ẑ", str(result.verdict).split(".")[0]))
    if result.verdict.finding != "bent":
        assert (shares > 0.15).sum() <= moving <= (shares > 0.02).sum()
    alone = moving == 1 and travel.argmax() == config.moved_latent
    findings = {
        ("good", "one_code_moves"): straight and alone,
        ("neutral", "several_codes_move"): straight and not alone,
        ("bad", "bent"): bent,
    }
    return findings, []
