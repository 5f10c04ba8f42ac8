"""Repeated measures, batches and copied rows."""

import numpy as np
import pandas as pd
import pytest

import crl_core as crl
from crl_core.data.cleaning.duplicate_rows import copied_rows
from crl_core.data.cleaning.repeated_measures import dependence
from crl_core.learners.graphs.inputs import read
from crl_core.learners.graphs.preprocessing import preprocess

TITLE = "Repeated measures of subject_id are taken into account"


def visits(rng, subjects, count, strength, *, shared=False):
    """Tables of a → b beside unrelated c, d and e. One condition shifts a, and the other c."""
    tables, own = [], rng.normal(0, strength, (3, subjects, 5))
    for part, shift in enumerate([0, 2 * np.eye(5)[0], 2 * np.eye(5)[2]]):
        subject = rng.permutation(np.arange(subjects * count) % subjects)
        x = own[0 if shared else part, subject] + rng.standard_normal((len(subject), 5))
        x += shift * np.hypot(1, strength)
        x[:, 1] += x[:, 0]
        tables.append(pd.DataFrame(x, pd.Index(subject, name="subject_id"), list("abcde")))
    return tables


def learned(tables):
    return crl.learn_graph(crl.Dataset(tables[0], tables[1:]))


def evidence(model, check):
    return model.checks.set_index("check")["evidence"][check]


@pytest.mark.parametrize(("subjects", "shared"), [(40, False), (25, True), (120, True)])
@pytest.mark.slow
def test_repeated_measures_make_no_false_arrow_or_target(rng, subjects, shared):
    tables = visits(rng, subjects, 15, 2, shared=shared)
    model = learned(tables)
    assert np.argwhere(model.adjacency).tolist() == [[0, 1]]
    assert np.argwhere(model.targets).tolist() == [[0, 0], [1, 2]]
    assert "are alike" in evidence(model, TITLE)
    unnamed = learned([table.rename_axis(None) for table in tables])
    assert unnamed.adjacency.sum() + unnamed.targets.sum() > 3


def test_few_subjects_who_are_in_every_condition_cost_no_rows(rng):
    model = learned(visits(rng, 6, 200, 2, shared=True))
    assert np.argwhere(model.confirmed).tolist() == [[0, 1]]
    assert model.names == list("abcde")
    assert model.beliefs.shape == (5, 5)


def test_an_id_that_makes_no_difference_changes_nothing(rng):
    tables = visits(rng, 30, 10, 0)
    model, unnamed = learned(tables), learned([table.rename_axis(None) for table in tables])
    np.testing.assert_array_equal(model.beliefs, unnamed.beliefs)
    assert "so all were used" in evidence(model, TITLE)


def test_each_level_of_a_multiindex_is_an_id(rng):
    tables = [
        table.set_index(pd.Index(rng.integers(4, size=len(table)), name="rater_id"), append=True)
        for table in visits(rng, 40, 15, 2)
    ]
    model = learned(tables)
    assert np.argwhere(model.adjacency).tolist() == [[0, 1]]
    assert "all were used" in evidence(model, TITLE.replace("subject", "rater"))


@pytest.mark.parametrize("shared", [False, True])
@pytest.mark.parametrize("strength", [0.5, 2])
def test_the_intraclass_correlation_is_the_subjects_share_of_the_variance(rng, strength, shared):
    baseline, *conditions = visits(rng, 500, 5, strength, shared=shared)
    reading = read(baseline, conditions)
    data = reading.episodes
    found = dependence(data.values, data.levels, reading.subjects["subject_id"], data.part)
    share = strength**2 / (1 + strength**2)
    np.testing.assert_allclose(found.within, share, atol=0.05)
    np.testing.assert_allclose(found.across, share if shared else 0, atol=0.05)


@pytest.mark.parametrize("animals", [2, 10, 25])
@pytest.mark.slow
def test_a_category_nested_in_the_condition_confirms_none_of_its_own_arrows(rng, animals):
    tables = [
        table.assign(animal=[f"{part}-{each}" for each in table.index]).rename_axis(None)
        for part, table in enumerate(visits(rng, animals, 300 // animals, 1))
    ]
    model = learned(tables)
    assert np.argwhere(model.adjacency[:5, :5] | model.adjacency[:5, :5].T).tolist() == [
        [0, 1],
        [1, 0],
    ]
    assert not model.confirmed[5].any()


def test_copied_rows_count_once(rng):
    tables = [table.rename_axis(None).round(2) for table in visits(rng, 200, 1, 0)]
    copied = [pd.concat([table, *[table[:150]] * 9]) for table in tables]
    model = learned(copied)
    np.testing.assert_allclose(model.beliefs, learned(tables).beliefs, atol=1e-6)
    assert "4,050 of the 4,650 rows" in evidence(model, "No row is a copy of another")


COARSE = {
    "categories": lambda x: (x > 0) * 1,
    "whole numbers": lambda x: (2 * x).round(),
    "one decimal": lambda x: x[:, :2].round(1),
    "a rounded copy": lambda x: (5 * x[:, :1]).round() * [1, 2],
    "mostly zeros": lambda x: np.maximum(x - 1, 0),
    "logs of counts": lambda x: np.log1p(np.exp(x).round()),
}


@pytest.mark.parametrize("coarse", COARSE.values(), ids=COARSE)
def test_rows_that_are_equal_by_chance_are_kept(rng, coarse):
    x = coarse(rng.standard_normal((3_000, 3)).cumsum(axis=1))
    assert len(np.unique(x[:2_000], axis=0)) < 1_800
    data = read(x[:2_000], [x[2_000:]]).episodes
    assert not copied_rows(data.values, data.levels, data.part).any()


@pytest.mark.parametrize("blank", [(0.3, 0.3, 0.3), (0, 1, 0), (1, 0, 0), (0, 1, 1)])
def test_rows_with_no_id_are_left_out_if_subjects_differ(rng, blank):
    tables = [
        table.set_axis(table.index.where(rng.random(len(table)) >= share))
        for table, share in zip(visits(rng, 25, 30, 2), blank, strict=True)
    ]
    model = learned(tables)
    assert not model.confirmed[2:].any()
    assert "have no subject_id" in evidence(model, "Every row has its subject_id")
    assert preprocess(read(tables[0], tables[1:])).episodes.lengths.max() <= 25


def test_rows_with_no_id_are_kept_if_subjects_do_not_differ(rng):
    tables = [table.set_axis(table.index.where(table.index > 9)) for table in visits(rng, 30, 9, 0)]
    assert preprocess(read(tables[0], tables[1:])).episodes.lengths.tolist() == [270] * 3


@pytest.mark.parametrize("shared", [False, True])
@pytest.mark.slow
def test_a_column_of_ids_that_start_again_in_each_condition(rng, shared):
    for _ in range(3):
        tables = visits(rng, 4, 60, 2, shared=shared)
        model = learned([table.rename(index="S{}".format).reset_index() for table in tables])
        title = "Each subject_id names the same subject in every condition"
        assert (title in set(model.checks["check"])) != shared
        assert np.argwhere(model.confirmed[1:, 1:]).tolist() in ([], [[0, 1]] * shared)
        advice = evidence(model, "The interventions confirm every arrow")
        assert "subject_id" not in advice.rpartition("on the cause alone")[0]
