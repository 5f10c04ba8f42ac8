"""Nothing in a file changes its value or goes missing without a word."""

import datetime
import io
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
import xlsxwriter

import crl_core as crl
from crl_core.analysis.table_summary import summarise_table

ROWS = 60


def table(rows=ROWS, labels=("control", "d1", "d2"), seed=0, **columns):
    values = np.random.default_rng(seed).normal(5, 1, (rows, 3)).round(2)
    frame = pd.DataFrame(values, columns=list("abc"))
    frame.insert(0, "condition", np.repeat(labels, rows // len(labels)))
    return frame.assign(**{name: np.resize(cells, rows) for name, cells in columns.items()})


def csv(frame, **options):
    return frame.to_csv(index=False, **options).encode()


def xlsx(sheets, edit=lambda book: None):
    file = io.BytesIO()
    with xlsxwriter.Workbook(file, {"in_memory": True}) as book:
        for name, frame in sheets.items():
            sheet = book.add_worksheet(name)
            for place, row in enumerate([frame.columns, *frame.itertuples(index=False)]):
                sheet.write_row(place, 0, row)
        edit(book)
    return file.getvalue()


def read(content, **options):
    return crl.read_table(content, **{"condition": "condition", "baseline": "control"} | options)


def assert_rows(data, frame):
    pd.testing.assert_frame_equal(
        data.to_frame(), frame, check_dtype=False, check_categorical=False
    )


def noted(data, *words):
    return any(all(word in note for word in words) for note in data.notes)


@pytest.mark.parametrize(
    "cells",
    [
        ["10²", "10³"],
        ["50-", "55-"],
        ["50+", "60+"],
        ["½", "1"],
        ["0.15", "15%"],
        ["5 kg", "300 g"],
        ["$5", "€5"],
        ["1 2", "3 4"],
        ["1:10", "1:20"],
        ["<5", "7"],
        ["2D", "3D"],
        [f"({k}.5)" for k in range(60)],
        ["1_000", "2"],
        ["EU", "NA"],
        ["none", "5", "10"],
    ],
    ids=str,
)
def test_cells_that_are_not_numbers_in_one_notation_stay_as_written(cells):
    frame = table(x=cells)
    assert read(csv(frame)).to_frame()["x"].tolist() == frame["x"].tolist()


@pytest.mark.parametrize(
    ("cells", "numbers"),
    [
        (["1 234,5", "−7"], [1234.5, -7]),
        (["1'234.5", "2e3"], [1234.5, 2000]),
        (["-$1,234.50", "$7"], [-1234.5, 7]),
        (["3,5 m²", "4m²"], [3.5, 4]),
        (["20.5 kg/m2", "7 kg/m2"], [20.5, 7]),
        (["1,5", "n.a."], [1.5, np.nan]),
        (["0:01:30", "26:00:00"], [90, 93_600]),
        (["TRUE", "false"], [1, 0]),
    ],
    ids=str,
)
def test_one_notation_is_read_exactly(cells, numbers):
    np.testing.assert_array_equal(read(csv(table(x=cells))).baseline["x"][:2], numbers)


@pytest.mark.slow
def test_any_numbers_in_any_notation_come_back_or_are_refused(rng):
    refused = 0
    for _ in range(150):
        digits, grouped = rng.integers(0, 5), rng.choice(["", ",", " "])
        numbers = (rng.normal(size=30) * 10 ** rng.uniform(0, 6)).round(digits)
        cells = [f"{number:,.{digits}f}".replace(",", grouped) for number in numbers]
        if (mark := rng.choice([".", ","])) == ",":
            cells = [cell.translate(str.maketrans(".,", ",.")) for cell in cells]
        frame = table(30, x=[cell + rng.choice(["", " "]) for cell in cells])[["condition", "x"]]
        content = csv(frame, sep=";" if mark == "," else rng.choice([",", "\t"]))
        try:
            data = read(content)
        except ValueError as error:
            refused += "Set decimal=" in str(error)
            data = read(content, decimal=mark)
        np.testing.assert_array_equal(data.to_frame()["x"], numbers)
    assert 0 < refused < 40


def test_the_whole_column_decides_and_other_columns_settle_a_doubt():
    cells = ["816"] * 400 + ["3.071"] * 200
    with pytest.raises(ValueError, match=r"'3\.071' in line 402"):
        read(csv(table(600, x=cells)[["condition", "x"]], sep=";"))
    data = read(csv(table(600, x=cells), sep=";", decimal=","))
    assert set(data.to_frame()["x"]) == {816, 3071}
    assert noted(data, "'3.071' in line 402", "over a thousand")


def test_a_small_table_keeps_its_gaps_and_the_mark_that_it_shows():
    data = read(b"condition;w;y\ncontrol;1.234;2.5\ncontrol;;\nheat;1.816;2.1\nheat;3.111;2.2")
    np.testing.assert_array_equal(data.baseline["w"], [1.234, np.nan])


def test_a_few_labels_with_commas_do_not_turn_decimals_into_thousands():
    frame = table(w=["1.912", "1.204"], ticked=["1,2", "3"])[["condition", "w", "ticked"]]
    assert set(read(csv(frame)).baseline["w"]) == {1.912, 1.204}


@pytest.mark.parametrize("stray", [False, datetime.time(10, 5)])
def test_a_stray_time_or_truth_value_in_a_workbook_is_no_number(stray):
    def edit(book):
        book.worksheets()[0].write("B9", stray, book.add_format({"num_format": "h:mm"}))

    assert noted(read(xlsx({"s": table()}, edit)), "'a' stays text", "line 9")


def test_a_stray_word_among_decimal_commas_is_the_one_that_is_blamed():
    lines = csv(table(), sep=";", decimal=",").decode().splitlines()
    lines[8] = "control;n.d.;1,5;2,5"
    data = read("\n".join(lines).encode())
    assert noted(data, "'n.d.' in line 9")
    for learn in (crl.learn_graph, crl.learn_latents):
        with pytest.raises(ValueError, match=r"'a' holds text such as 'n\.d\.'"):
            learn(data)


def test_a_workbooks_numbers_are_never_parsed_again():
    frame = table().assign(a=[6.096] * 30 + ["3,5"] + [1.234] * 29)
    assert set(read(xlsx({"s": frame})).to_frame()["a"]) == {6.096, 3.5, 1.234}
    frame = table().assign(a=[0.15] * 30 + ["15%"] * 30)
    assert read(xlsx({"s": frame})).to_frame()["a"].tolist() == frame["a"].tolist()


@pytest.mark.parametrize("result", ["", 0])
def test_a_formula_that_was_never_calculated_is_refused(result):
    def edit(book):
        book.worksheets()[0].write_formula("D2", "=B2*2", None, result)

    with pytest.raises(ValueError, match=r"Cell D2 .* never calculated"):
        read(xlsx({"s": table()}, edit))


def test_a_workbooks_durations_are_seconds():
    def edit(book):
        clock = book.add_format({"num_format": "h:mm:ss"})
        book.worksheets()[0].write_column("B2", np.arange(ROWS) * 45 / 86_400, clock)

    np.testing.assert_allclose(read(xlsx({"s": table()}, edit)).baseline["a"][:3], [0, 45, 90])


def test_labels_are_not_numbers_but_a_number_finds_its_label():
    data = read(csv(table(labels=("0.0", "1.1", "1.10"))), baseline=0)
    assert (data.baseline_name, list(data.conditions)) == ("0.0", ["1.1", "1.10"])


def test_capitals_merge_words_with_a_note_and_symbols_only_on_request():
    data = read(csv(table(labels=("control", "Control ", "drug"))))
    assert len(data.baseline) == 40
    assert noted(data, "'control', 'Control'")
    genes = csv(table(labels=("control", "dl", "Dl")))
    with pytest.raises(ValueError, match=r"'dl' in row 22 and 'Dl' in row 42.*match_case="):
        read(genes)
    assert list(read(genes, match_case=True).conditions) == ["dl", "Dl"]
    assert list(read(genes, match_case=False).conditions) == ["dl"]


@pytest.mark.parametrize(
    ("encoding", "name", "label", "told"),
    [
        ("cp1252", "Größe", "x", False),
        ("cp1250", "Długość", "dawka średnia", False),
        ("cp1251", "рост", "засуха", False),
        ("cp932", "身長", "対照群", True),
    ],
)
def test_an_encoding_is_detected_or_given_and_is_reported(encoding, name, label, told):
    frame = table(labels=("control", label)).rename(columns={"a": name})
    data = read(csv(frame).decode().encode(encoding), encoding=encoding if told else None)
    assert_rows(data, frame)
    assert noted(data, encoding)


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


@pytest.mark.skipif(sys.platform != "linux", reason="the memory cap is Linux's")
def test_small_files_that_span_many_cells_are_refused_under_a_memory_cap(tmp_path):
    wide = "condition" + ",v" * 1_999 + "\n" + ("control" + ",1.5" * 1_999 + "\n") * 30
    (tmp_path / "1.csv").write_text(wide + "t,1\n" * 100_000)
    (tmp_path / "2.csv").write_text(wide + "t,1\n" * 12_000)
    far = xlsx({"s": table()}, lambda book: book.worksheets()[0].write("BH400000", "x"))
    (tmp_path / "3.xlsx").write_bytes(far)
    script = """
import pathlib, resource, sys, psutil, crl_core as crl
crl.read_table(b"c,x\\na,1\\nb,2", condition="c", baseline="a")
cap = psutil.Process().memory_info().data + 100 * 2**20
resource.setrlimit(resource.RLIMIT_DATA, (cap, cap))
for path in sorted(pathlib.Path(sys.argv[1]).iterdir()):
    try:
        crl.read_table(path, condition="condition", baseline="control")
    except ValueError as error:
        print(error)
"""
    run = subprocess.run([sys.executable, "-c", script, tmp_path], capture_output=True, text=True)
    first, second, third = run.stdout.splitlines()
    assert "cells, empty ones included" in first
    assert "most lines have far fewer" in second
    assert "column BH and row 400,000" in third
