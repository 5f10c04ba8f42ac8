"""Which columns are variables, subjects or the condition."""

import numpy as np
import pytest

from crl_core.analysis.table_summary import summarise_table
from tests.data.sample_files import ROWS, csv, noted, read, table


def test_an_hour_a_rank_and_a_batch_are_variables_and_notes_cost_no_row(rng):
    columns = {"hour": np.arange(24), "rank": np.arange(1, 481), "place": rng.permutation(480)}
    columns |= {"batch_id": ["1.1", "1.10"], "seen": ["", "", "wilted", "", "dry", ""]}
    data = read(csv(table(480, **columns, row=np.arange(480))))
    assert data.names == [*"abc", "hour", "rank", "place", "batch_id"]
    assert data.baseline["batch_id"].nunique() == 2
    assert len(data.to_frame().dropna()) == 480
    assert noted(data, "'seen'", "only 160 of 480")
    assert noted(data, "'row'", "numbers the rows")


def test_an_id_in_each_subjects_first_row_holds_for_the_rows_below():
    ids = [f"s{row // 5}" if row % 5 == 0 else "" for row in range(ROWS)]
    index = read(csv(table(subject_id=ids))).to_frame().index
    assert index.tolist() == [f"s{row // 5}" for row in range(ROWS)]


def test_a_repeated_id_becomes_the_index():
    data = read(csv(table(subject_id=np.arange(15))))
    assert data.names == list("abc")
    assert data.to_frame().index.tolist() == [str(row % 15) for row in range(ROWS)]
    assert data.conditions["d2"].index.name == "subject_id"


@pytest.mark.parametrize("name", ["weight", "weight_after_treatment"])
@pytest.mark.parametrize("is_sorted", [False, True])
def test_an_outcome_is_not_guessed_to_be_the_condition(rng, name, is_sorted):
    frame = table(300).assign(**{name: rng.normal(25, 3, 300).round().astype(int)})
    frame = frame.sort_values(name) if is_sorted else frame.sample(frac=1, random_state=0)
    frame = frame.assign(died=rng.integers(2, size=300))
    assert summarise_table(csv(frame.drop(columns="condition"))).condition == ()
    diets = frame.rename(columns={"condition": "diet"}).replace({"control": "A"})
    assert summarise_table(csv(diets)).condition == ("diet",)


@pytest.mark.parametrize(
    ("name", "labels"),
    [("histology", ["normal", "mild"]), ("outcome", ["alive", "dead"]), ("blood_group", "A0")],
)
def test_labels_that_give_no_clue_are_not_guessed_to_be_the_condition(rng, name, labels):
    frame = table().drop(columns="condition").assign(**{name: rng.choice(list(labels), ROWS)})
    assert summarise_table(csv(frame)).condition == ()
    dosed = frame.assign(**{"Dose (mg)": rng.choice([0, 1, 10], ROWS)})
    assert summarise_table(csv(dosed)).condition == ("Dose (mg)",)
