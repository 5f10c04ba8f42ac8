"""Numbers in a file keep their value, whatever their notation."""

import datetime

import numpy as np
import pytest

import crl_core as crl
from tests.data.sample_files import ROWS, csv, noted, read, table, xlsx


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
    assert noted(data, "'3.071' in line 402", "a thousands separator")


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
