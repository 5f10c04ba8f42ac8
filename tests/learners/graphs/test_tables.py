"""Tables as people really have them."""

import tracemalloc

import numpy as np
import pandas as pd
import pytest

import crl_core as crl
from benchmarks.graph_worlds import sample
from crl_core.learners.graphs.inputs import read


def arrows(*data, **options):
    edges = crl.learn_graph(*data, **options).edges()
    return {f"{a}>{b}" for a, b, status in edges.to_numpy()[:, :3] if "hidden" not in status}


def clinic(rng, rows, target=None):
    ward = rng.choice(3, rows, p=[0.1, 0.2, 0.7] if target == "ward" else None)
    dose = np.array([4.0, 9.0, 6.0])[ward] + rng.normal(3 * (target == "dose"), 1.5, rows)
    pulse = 60 + 3 * dose + rng.normal(6 * (target == "pulse"), 4, rows)
    alarm = pulse + rng.logistic(8 * (target == "alarm"), 3, rows) > 82
    return pd.DataFrame({"ward": ward, "dose": dose, "pulse": pulse.round(), "alarm": alarm})


CHAIN = {"ward>dose", "dose>pulse", "pulse>alarm"}


@pytest.fixture
def table(rng):
    sizes = {None: 1_500, "ward": 200, "dose": 150, "pulse": 333, "alarm": 400}
    parts = [clinic(rng, rows, name).assign(study=name or "none") for name, rows in sizes.items()]
    return pd.concat(parts, ignore_index=True)


def split(table):
    return crl.Dataset.from_frame(table, condition="study", baseline="none")


WARDS = np.array(["North", "None", "South"])
STORED = {
    "as it is": lambda t: t,
    "floats": lambda t: t.astype({"ward": float, "alarm": float}),
    "integers": lambda t: t.astype({"pulse": "uint8", "alarm": int}),
    "nullable": lambda t: t.convert_dtypes(),
    "objects": lambda t: t.astype(object),
    "numbers as text": lambda t: t.astype(str),
    "words": lambda t: t.assign(ward=WARDS[t["ward"]], alarm=np.where(t["alarm"], "yes", "no")),
    "untidy words": lambda t: t.assign(
        ward=np.where(
            t.index % 2, WARDS[t["ward"]], np.char.add(np.char.upper(WARDS), " ")[t["ward"]]
        )
    ),
    "categoricals": lambda t: t.astype({"ward": "category", "alarm": "category"}),
}


@pytest.mark.parametrize("store", STORED.values(), ids=STORED)
@pytest.mark.slow
def test_how_a_column_is_stored_changes_nothing(table, store):
    clean, model = crl.learn_graph(split(table)), crl.learn_graph(split(store(table)))
    assert [*model.kinds.values()] == ["category", "measurement", "measurement", "category"]
    assert {f"{a}>{b}" for a, b in model.to_networkx().edges} == CHAIN
    np.testing.assert_array_equal(model.confirmed, model.adjacency)
    np.testing.assert_array_equal(model.targets, np.eye(4))
    np.testing.assert_allclose(model.beliefs, clean.beliefs, atol=1e-3)


@pytest.mark.parametrize("count", [7, 12, 30, 60])
@pytest.mark.parametrize("seed", range(3))
def test_order_tells_whole_measurements_from_numbered_categories(count, seed):
    rng = np.random.default_rng(seed)
    x = rng.integers(count, size=3_000)
    y = 3 * x / count + rng.standard_normal(3_000)
    codes = rng.permutation(count)
    for column, levels in ((x, 0), (codes[x], count)):
        rows = np.c_[column, y]
        assert read(rows[:2_000], [rows[2_000:]]).episodes.levels == [levels, 0]


@pytest.mark.slow
def test_the_user_has_the_last_word_on_kinds(table):
    kinds = crl.learn_graph(split(table), kinds={"pulse": "Category", 0: "measurement"}).kinds
    assert (kinds["pulse"], kinds["ward"]) == ("category", "measurement")
    assert crl.learn_graph(split(table.astype({"pulse": "category"}))).kinds["pulse"] == "category"
    for kinds, cause in [
        ({"puls": "category"}, "Did you mean 'pulse'"),
        ({"pulse": "ordinal"}, "must be one of"),
        (["pulse"], "must map columns"),
        ("category", "'dose' has 2,583 categories"),
    ]:
        with pytest.raises(ValueError, match=cause):
            crl.learn_graph(split(table), kinds=kinds)


@pytest.mark.parametrize("categories", [10, 30, 100])
@pytest.mark.parametrize("rows", [200, 2_000])
@pytest.mark.slow
def test_independent_columns_of_many_categories_have_no_edges(rng, categories, rows):
    train, episodes = (rng.integers(categories, size=s) for s in ((rows, 4), (20, rows // 20, 4)))
    assert crl.learn_graph(train, episodes, kinds="category").beliefs.max() < 0.3


@pytest.mark.parametrize(
    ("cell", "count", "reason"),
    [
        (-999, 1, "1 with an outlier"),
        (-999, 200, "200 with an outlier"),
        (250.5, 2, "2 with an outlier"),
        (np.nan, 200, "200 with a missing cell"),
        (np.inf, 1, "1 with a missing cell"),
        ("n/a", 30, "30 with a missing cell"),
    ],
)
@pytest.mark.slow
def test_spoilt_rows_are_set_aside_and_counted(table, rng, cell, count, reason):
    table = table.astype({"pulse": object if isinstance(cell, str) else float})
    table.loc[rng.choice(len(table), count, replace=False), "pulse"] = cell
    assert arrows(split(table)) == CHAIN
    assert f"{reason}, in 'pulse'" in crl.learn_graph(split(table)).checks["evidence"][0]


@pytest.mark.parametrize(
    ("first", "changes"),
    [("normal(0, 1)", ["a = 100", "b = normal(-999, 1)"]), ("bernoulli(0.05)", ["a = 1"])],
)
def test_a_far_condition_or_a_rare_group_is_no_outlier(first, changes):
    data, _ = crl.World(f"a = {first}; b = 30*a + normal(0, 1)").sample(1_000, changes)
    assert read(data).episodes.lengths.tolist() == [1_000] * (1 + len(changes))
    assert arrows(data) == {"a>b"}


def test_a_word_among_numbers_is_refused_by_name(table):
    table = table.astype({"dose": object})
    table.loc[7, "dose"] = "high"
    with pytest.raises(ValueError, match="'dose' holds text such as 'high'"):
        crl.learn_graph(split(table))


def test_amounts_that_multiply_are_read_on_a_log_scale():
    world = crl.World("a = normal(0, 1); b = exp(a + normal(0, 1)); c = log(b) + normal(0, 1)")
    model = crl.learn_graph(world.sample(2_000, ["a = 0.5", "b = 2", "c = 1"])[0])
    np.testing.assert_array_equal(model.confirmed, world.adjacency)
    assert "'b' are positive and very skewed" in " ".join(model.checks["evidence"])


@pytest.mark.parametrize("learn", [crl.learn_graph, crl.learn_rotation])
@pytest.mark.slow
def test_memory_does_not_grow_with_rows_that_add_nothing(rng, learn):
    train = rng.standard_normal((1_000, 2)).cumsum(axis=1)
    episodes = np.broadcast_to(train[rng.integers(1_000, size=120_000)], (1_000, 120_000, 2))
    tracemalloc.start()
    checks = learn(train, episodes).checks
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < episodes.nbytes / 10
    assert "of the 120,001,000 rows" in checks["evidence"][0]


def test_targets_may_be_given_in_any_usual_form():
    world = sample(3, 4, edges=1, length=3, conditions=4)
    data = crl.Dataset(world.train, world.episodes, names=list("abcd"))
    places = world.targets.argmax(axis=1)
    names = [data.names[place] for place in places]
    assert (crl.learn_graph(data).targets != world.targets).any()
    by_name = dict(zip(data.conditions, names, strict=True))
    frame = pd.DataFrame(world.targets, list(data.conditions), data.names).iloc[::-1, ::-1]
    lists = [[name] for name in names]
    for told in (places, names, lists, by_name, world.targets, world.targets * 1, frame):
        np.testing.assert_array_equal(crl.learn_graph(data, targets=told).targets, world.targets)
    for told, cause in [
        (names[1:], "3 entries for 4"),
        ({"x": "a"}, "no condition"),
        ("a", "a list"),
    ]:
        with pytest.raises(ValueError, match=cause):
            crl.learn_graph(data, targets=told)


def test_a_target_that_the_user_left_out_is_named(table):
    checks = crl.learn_graph(split(table), targets={"dose": "ward"}).checks.set_index("check")
    assert "'dose in dose'" in checks["evidence"]["Only the given targets changed"]


def chains(rng, edit):
    def rows(count, target=None):
        noise = rng.standard_normal((count, 3)) + 2 * (np.arange(3) == target)
        return edit(pd.DataFrame(noise.cumsum(axis=1), columns=list("xyz")))

    return crl.Dataset(rows(1_000), [rows(300, target) for target in range(3)])


@pytest.mark.parametrize("total", ["x + y", "1.8 * y + 32"])
def test_nothing_is_confirmed_around_a_rounded_total(rng, total):
    model = crl.learn_graph(chains(rng, lambda t: t.assign(t=t.eval(total)).round(2)))
    assert not model.confirmed[[1, 3]].any()
    assert not model.confirmed[:, [1, 3]].any()
    assert "Every column has noise" in model.checks.query("not held")["check"].tolist()


@pytest.mark.parametrize("share", [0.3, 0.6])
def test_a_common_code_for_missing_is_still_missing(rng, share):
    data = chains(rng, lambda t: t.assign(y=t["y"].mask(rng.random(len(t)) < share, -999)))
    assert arrows(data) == {"x>y", "y>z"}


def test_an_amount_that_is_often_zero():
    world = crl.World(
        "x = normal(0, 1); y = (x + normal(0, 1.7) > 0) * exp(normal(3, 1));"
        "z = log(1 + y) + normal(0, 1); w = bernoulli(0.5) * exp(normal(3, 1))"
    )
    data, _ = world.sample(2_000, ["x = x + 1", "y = 3*y"])
    np.testing.assert_array_equal(crl.learn_graph(data).confirmed, world.adjacency)


def test_repeated_measures_are_thinned_and_a_sorted_table_is_not(rng):
    def rows(count, target=None):
        people = np.repeat(rng.standard_normal((count // 10, 4)), 10, axis=0)
        return people + 0.5 * rng.standard_normal((count, 4)) + 2 * (np.arange(4) == target)

    assert not arrows(rows(1_000), [rows(300, target) for target in range(4)])
    model = crl.learn_graph(chains(rng, lambda t: t.sort_values("y")))
    assert model.checks["held"].all()


def test_flags_for_some_conditions_or_with_gaps_are_flags(rng):
    data = chains(rng, lambda t: t)
    gaps = pd.DataFrame(np.where(np.eye(3), 1, np.nan), list(data.conditions), data.names)
    for told in ({"condition 1": [1, 0, 0]}, [None, [0, 1, 0], None], gaps):
        np.testing.assert_array_equal(crl.learn_graph(data, targets=told).targets, np.eye(3))
    with pytest.raises(ValueError, match="a list"):
        crl.learn_graph(data, targets={"x", "y", "z"})


def test_flags_durations_and_groups_as_pandas_has_them(table):
    stored = table.assign(dose=pd.to_timedelta(table["dose"], unit="h")).astype({"alarm": object})
    stored.loc[stored["study"] == "dose", "alarm"] = stored["alarm"].astype(str)
    first, rest = stored.query("study == 'none'"), stored.query("study != 'none'")
    kinds = pd.Series({"ward": "category"})
    model = crl.learn_graph(first.drop(columns="study"), rest.groupby("study"), kinds=kinds)
    assert model.changes()["variable"].tolist() == model.conditions


@pytest.mark.parametrize("form", ["{:.0f}%", "${:.0f}", "{:.0f} kg", "{:.0f},5"])
def test_numbers_with_one_unit_are_numbers_and_with_two_are_refused(table, form):
    written = table["pulse"].map(form.format)
    assert arrows(split(table.assign(pulse=written))) == CHAIN
    with pytest.raises(ValueError, match="'pulse' holds text such as '7 m'"):
        crl.learn_graph(split(table.assign(pulse=written.mask(table.index == 9, "7 m"))))
