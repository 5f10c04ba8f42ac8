"""Several files or sheets, each of which may hold one condition."""

import pandas as pd
import pytest

from crl_core.analysis.table_summary import summarise_table
from tests.data.sample_files import assert_rows, csv, noted, read, table, xlsx


def parts():
    return {name: rows.drop(columns="condition") for name, rows in table().groupby("condition")}


def test_each_file_may_hold_a_condition_in_its_own_format(tmp_path):
    control, first, second = parts().values()
    (tmp_path / "control.csv").write_bytes(csv(control.assign(comment="fine")))
    (tmp_path / "d1.csv").write_bytes(csv(first[list("cba")], sep=";", decimal=","))
    (tmp_path / "d2.xlsx").write_bytes(xlsx({"s": second.rename(columns=str.upper)}))
    assert_rows(read(sorted(tmp_path.iterdir()), condition=None), table())
    named = {name: csv(rows) for name, rows in parts().items()}
    assert_rows(read(named, condition=None), table())
    assert summarise_table(named).condition == ("file",)


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda rows: rows.drop(columns="b"), "'b' is missing from 'd2'"),
        (lambda rows: rows.assign(b="5 kg"), "'b' has different units"),
        (lambda rows: pd.concat([pd.DataFrame([{"a": "grams", "b": "m"}]), rows]), "grams in 'd2'"),
        (lambda rows: rows[:0], "d2: The file holds no table"),
    ],
)
def test_files_that_disagree_are_refused(spoil, cause):
    files = {name: csv(spoil(rows) if name == "d2" else rows) for name, rows in parts().items()}
    with pytest.raises(ValueError, match=cause):
        read(files, condition=None)


def test_each_visible_sheet_may_hold_a_condition():
    about = pd.DataFrame({"who": ["Ann", "Bob", "Cy"], "when": ["May", "June", "July"]})
    sheets = parts() | {"about": about, "old": table(90, seed=5).drop(columns="condition")}
    book = xlsx(sheets, lambda book: book.worksheets()[-1].hide())
    data = read(book, condition=None)
    assert_rows(data, table())
    assert noted(data, "'old'", "hidden")
    assert noted(data, "'about'", "other columns")
    assert list(read(book, condition=None, sheet=["control", "old"]).conditions) == ["old"]


def test_a_short_sheet_with_a_further_column_is_a_condition_and_a_summary_is_none():
    sheets = {name: rows[:15] for name, rows in parts().items()}
    sheets["d2"] = sheets["d2"].assign(notes="fine")
    data = read(xlsx(sheets | {"Summary": sheets["d1"][:3]}), condition=None)
    assert list(data.conditions) == ["d1", "d2"]
    with pytest.raises(ValueError, match=r"Sheet 'd1'.* several columns called 'a'"):
        read(xlsx(sheets | {"d1": sheets["d1"].set_axis(list("aab"), axis=1)}), condition=None)
