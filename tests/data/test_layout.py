"""The header is found, and each line that holds no data is left out with a note."""

import pandas as pd
import pytest

from crl_core.analysis.table_summary import summarise_table
from tests.data.sample_files import ROWS, assert_rows, csv, noted, read, table


@pytest.mark.parametrize(
    "title",
    [
        "Plant trial,Ann Lee,March 2024",
        "Plant trial,Ann Lee,March,2024",
        "Trial,by Ann,Bob,Carl,and Dana\n",
        "Samples,60\nOperator,Ann\nRun,3",
        ",first,second,",
    ],
)
def test_a_title_is_no_header(title):
    seen = summarise_table(f"{title}\n".encode() + csv(table()))
    assert (seen.columns, seen.rows) == (list(table().columns), ROWS)


def test_a_header_may_have_a_hash_or_numbers_and_can_be_pointed_to():
    frame = table().set_axis(["condition", "# cells", "400", "410"], axis=1)
    assert read(csv(frame.iloc[:, [1, 0, 2, 3]])).names == ["# cells", "400", "410"]
    twice = b"group,p,q,r\n" + csv(table())
    with pytest.raises(ValueError, match=r"Line 1 and line 2 could both .* Set header_row="):
        summarise_table(twice)
    data = read(twice, condition="group", header_row=1)
    assert (data.names, noted(data, "line 2", "descriptions")) == (["p", "q", "r"], True)


def test_each_line_that_is_left_out_is_noted_with_its_place_in_the_file():
    header = "condition,a,b,c,note"
    rows = [f"{row},ok" for row in csv(table()).decode().splitlines()[1:]]
    rows[0] = rows[0].replace("ok", '"two\nlines"')
    lines = [
        "Title",
        header,
        ",cm,cm,kg,",
        *rows[:20],
        header,
        "Day two",
        *rows[20:],
        "Mean,5,5,5,",
    ]
    data = read("\n".join(lines).encode())
    assert_rows(data, table())
    assert data.notes[1:] == [
        "Left out line 1: above the header.",
        "Left out line 3: units or descriptions of the columns.",
        "Left out line 25: the header again.",
        "Left out line 26: a remark, or almost empty.",
        "Left out line 67: a summary of other rows.",
        "Left out the column 'note': it holds notes or names.",
    ]


@pytest.mark.parametrize(
    ("top", "names"),
    [
        ("Pb,Cd,Zn\nNA,NA,NA", "Pb,Cd,Zn"),
        ("Pb,Cd,Zn\n<0.1,<0.2,ND", "Pb,Cd,Zn"),
        ("t,u,i\ns,V,A", "t,u,i"),
        ("p,q,r\nHow old are you,How tall are you,What do you weigh", "p,q,r"),
        ("Reader,Tecan,2024-05-01\n450nm,560nm,600nm", "450nm,560nm,600nm"),
        ("Model,Zeta\nTemp,25\nRuns,3\nGain,1.5\n\np,q,r", "p,q,r"),
        ("2019,2020,2021", "2019,2020,2021"),
    ],
)
def test_the_header_is_found_with_no_name_to_look_for(top, names):
    content = f"{top}\n".encode() + csv(table()[list("abc")], header=False)
    assert ",".join(summarise_table(content).columns) == names


def test_a_table_of_words_has_its_header_found_and_one_of_numbers_needs_one():
    words = b"Survey,Ann Lee,March 2024\nsmokes,mood,kind\n" + b"yes,good,a\nno,bad,b\n" * 9
    assert summarise_table(words).columns == ["smokes", "mood", "kind"]
    with pytest.raises(ValueError, match="Line 1 holds values"):
        summarise_table(b"1.1,5.2,9.3\n" + csv(table()[list("abc")], header=False))


def test_summaries_are_found_by_their_label_or_by_their_numbers():
    frame = table().assign(sample=[f"s{row}" for row in range(ROWS)])
    header, *rows = csv(frame[["condition", "sample", *"abc"]]).decode().splitlines()
    rows[20:20] = ["control,Mean,5,5,5", "control,SD,1,1,1"]
    foot = [",Mean value,5,5,5", ",%RSD,20,20,20"]
    assert_rows(read("\n".join([header, *rows, *foot]).encode()), table())

    numbers = table()[list("abc")]
    unlabelled = csv(numbers) + b"\n" + csv(numbers.agg(["mean", "std"]).round(2), header=False)
    assert (
        summarise_table(unlabelled).rows
        == summarise_table(unlabelled.replace(b"\n\n", b"\n")).rows
        == ROWS
    )
    assert summarise_table(csv(numbers) + b"\n" + csv(numbers[:2], header=False)).rows == ROWS + 2


def test_max_is_a_subject_unless_the_row_holds_the_maxima():
    frame = table(labels=(0, 1)).assign(name=[f"s{row}" for row in range(ROWS)])
    frame = frame[["name", "condition", "a", "b", "c"]]
    maxima = pd.DataFrame([frame.max()]).assign(name="Max")
    frame.loc[ROWS - 1, "name"] = "Max"
    assert len(read(csv(frame), baseline=0).to_frame()) == ROWS
    assert len(read(csv(pd.concat([frame[:-1], maxima])), baseline=0).to_frame()) == ROWS - 1


def test_ditto_marks_swallow_no_rows():
    frame = table(note=["ok"] * 5 + ['"'] + ["ok"] * 24)
    with pytest.raises(ValueError, match=r"line 7 starts with the mark .* line 37"):
        read(csv(frame, sep="\t", quoting=3, quotechar="'"))
