from dataclasses import replace

import crl_core as crl


def test_a_row_that_was_set_aside_does_not_undo_an_identification():
    result = crl.run(crl.RotationConfig(seed=25))
    assert not all(check.held for check in result.model.row_checks)
    on_a_page = replace(result, model=None)
    assert on_a_page.claims.identified.tolist() == result.model.identified.tolist() == [True, True]


def test_a_failed_assumption_leaves_both_codes_unidentified():
    result = crl.run(crl.RotationConfig(episodes=1, episode_rows=10, rows=20))
    assert result.claims.identified.tolist() == result.model.identified.tolist() == [False, False]
