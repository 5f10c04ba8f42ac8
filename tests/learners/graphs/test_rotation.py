import numpy as np
import pytest

import crl_core as crl


def planted(seed):
    rng = np.random.default_rng(seed)
    angle = rng.uniform(0, 2 * np.pi)
    mixing = np.array([[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]])

    def sample(mean, rows):
        cause = rng.normal(mean, 2, rows)
        effect = 4 * np.sin(cause / 1.5) + 0.5 * cause + rng.standard_normal(rows)
        return np.column_stack([cause, effect]) @ mixing

    return (
        mixing,
        sample(0, 4_000),
        np.stack([sample(mean, 200) for mean in rng.uniform(-4, 4, 40)]),
    )


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.slow
def test_column_0_is_the_cause(seed):
    mixing, train, episodes = planted(seed)
    cause_axis = crl.learn_rotation(train, episodes, seed=seed).encode(mixing)[:, 0]
    assert abs(cause_axis[0]) > np.cos(np.radians(2))


def test_unit_offset_and_float32_do_not_matter():
    _, *data = planted(0)
    disguised = [((rows + np.array([100, -40])) * 1e-5).astype(np.float32) for rows in data]
    assert crl.learn_rotation(*disguised).angle == pytest.approx(
        crl.learn_rotation(*data).angle, abs=1e-3
    )


def test_a_constant_column_gives_a_finite_encoder():
    _, train, episodes = planted(0)
    assert np.isfinite(crl.learn_rotation(train * [1, 0], episodes * [1, 0]).encode(train)).all()


def test_three_columns_are_refused():
    with pytest.raises(ValueError, match="must have 2 columns"):
        crl.learn_rotation(np.zeros((50, 3)), np.zeros((5, 9, 3)))


def changed(seed, change):
    rng = np.random.default_rng(seed)
    turn = np.linalg.qr(rng.standard_normal((2, 2)))[0]
    world = crl.World(
        "a = normal(0, 2); b = 4*sin(a/1.5) + 0.5*a + normal()", decoder=lambda z: z @ turn
    )
    shifts = rng.uniform(-4, 4, (30, 2))
    sets = [world.draw(200, rng, change.format(*shift)).observed for shift in shifts]
    model = crl.learn_rotation(world.draw(3_000, rng).observed, sets)
    return model, abs(model.encode(turn)[0, 0])


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("change", ["a = normal({}, 2)", "b = normal({}, 2)", "b = b + {}"])
@pytest.mark.slow
def test_the_cause_is_found_whichever_of_the_two_changes(seed, change):
    model, along_cause = changed(seed, change)
    assert along_cause > np.cos(np.radians(3))
    assert model.identified.all()


@pytest.mark.parametrize(
    ("change", "failed"),
    [("", "Something changes"), ("a = normal({}, 2); b = b + {}", "One mechanism")],
)
def test_no_change_or_two_at_once_is_not_identified(change, failed):
    model, _ = changed(0, change)
    assert not model.identified.any()
    assert model.checks.query("not held")["check"].str.startswith(failed).any()


def test_a_linear_mechanism_is_not_identified():
    world = crl.World("a = normal(); b = a + normal(0, 0.5)")
    data, _ = world.sample(1_000, [f"b = b + {shift}" for shift in range(-3, 4)])
    assert not crl.learn_rotation(data).identified.any()
