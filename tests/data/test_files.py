import io
import zipfile

import numpy as np
import pandas as pd
import pytest

import crl_core as crl
from crl_core.analysis.table_summary import summarise_table

_rng = np.random.default_rng(0)
CLEAN = pd.DataFrame(
    {
        "condition": np.repeat(["None", "Dürre", "high dose"], 30),
        "Größe": _rng.normal(size=90).round(3),
        "yield": _rng.normal(5_000, 2_000, 90).round(2),
        "soil": _rng.choice(["clay", "sand"], 90),
    }
)
TEXT = CLEAN.to_csv(index=False)
HEADER, *ROWS = TEXT.splitlines()
EUROPEAN = CLEAN.to_csv(index=False, sep=";", decimal=",")


def workbook(*sheets, **options):
    file = io.BytesIO()
    with pd.ExcelWriter(file, engine="xlsxwriter") as book:
        for number, sheet in enumerate(sheets):
            sheet.to_excel(book, sheet_name=f"s{number}", **options)
    return file.getvalue()


def written(form):
    return CLEAN.assign(**{"yield": CLEAN["yield"].map(form)})


def read(content, **options):
    file = io.BytesIO(content if isinstance(content, bytes) else content.encode())
    return crl.read_table(file, **{"condition": "condition", "baseline": "none"} | options)


SAVED = {
    "clean": TEXT,
    "tabs": CLEAN.to_csv(index=False, sep="\t"),
    "tabs and decimal commas": CLEAN.to_csv(index=False, sep="\t", decimal=","),
    "semicolons and decimal commas": EUROPEAN,
    "Excel's hint": "sep=;\n" + EUROPEAN,
    **{
        name: EUROPEAN.replace("\n", "\r\n").encode(name)
        for name in ("utf-8-sig", "utf-16", "utf-16-le", "cp1252")
    },
    "old Mac": TEXT.replace("\n", "\r"),
    "a title": "Field trial, spring\n\n" + TEXT,
    "a padded title": "Field trial;;;\n;;;\n" + EUROPEAN + ";;;\nSource: ours;;;\n",
    "empty rows": "\n".join([HEADER, "", *ROWS[:5], ",,,", "", *ROWS[5:], "", ""]),
    "units and a total": "\n".join([HEADER, ",cm,kg,", *ROWS, "Total,1,2,"]),
    "summaries": "\n".join([HEADER, *ROWS, "", "Average,1,2,", "Std Dev,1,2,", "N,90,90,"]),
    "a saved index": CLEAN.to_csv(),
    "R's row names": CLEAN.to_csv(index_label=False),
    "an ID and a date": CLEAN.assign(PlotID=_rng.permutation(900)[:90], day="2024-05-01").to_csv(
        index=False
    ),
    "stray spaces and capitals": "\n".join(
        [" Condition " + HEADER[9:], " NONE " + ROWS[0][4:], *ROWS[1:]]
    ),
    "grouped digits": written("{:,.2f}".format).to_csv(index=False),
    "European grouping": written(lambda x: f"{x:_.2f}".replace(".", ",").replace("_", ".")).to_csv(
        index=False, sep=";", decimal=","
    ),
    "a unit in each cell": written("{} kg".format).to_csv(index=False),
    "xlsx": workbook(CLEAN, index=False),
    "xlsx with a cover, a margin and an index": workbook(CLEAN[:2], CLEAN, startrow=3, startcol=1),
}


@pytest.mark.parametrize("content", SAVED.values(), ids=SAVED)
def test_a_file_as_people_save_it_gives_the_clean_table(content):
    pd.testing.assert_frame_equal(
        read(content).to_frame(), CLEAN, check_dtype=False, check_categorical=False
    )


def test_paths_and_open_files(tmp_path):
    (path := tmp_path / "t.csv").write_text(TEXT, "utf-8")
    with path.open(encoding="utf-8") as opened:
        for file in (path, str(path), opened):
            assert len(crl.read_table(file, condition="condition", baseline="None").baseline) == 30


def rewritten(content, old, new):
    packed = io.BytesIO()
    with (
        zipfile.ZipFile(io.BytesIO(content)) as book,
        zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as copy,
    ):
        for name in book.namelist():
            copy.writestr(name, book.read(name).replace(old, new, 1))
    return packed.getvalue()


REFUSED = {
    "may mark decimals or thousands": lambda: "condition\tx\n" + "None\t1,234\nb\t2,345\n" * 9,
    "the point in '3.071' in line 2 may mark .* Set decimal=": lambda: (
        "condition;x\n" + "None;3.071\nb;816\n" * 9
    ),
    "mixes decimal points and commas": lambda: "condition;x\nNone;1,5\nb;2.5\n",
    "holds values and not names": lambda: "a,1.5,2\na,2.5,1\nb,3,4\n",
    "Line 4 has more cells": lambda: "\n".join([HEADER, *ROWS[:2], ROWS[2] + ",5", *ROWS[3:]]),
    "several columns called 'yield'": lambda: TEXT.replace("Größe", "yield"),
    "first in row 3": lambda: "\n".join([HEADER, ROWS[0], ROWS[1][4:], *ROWS[2:]]),
    "neither text nor": lambda: bytes(range(256)) * 9,
    "holds no table": lambda: HEADER,
    "not a readable xlsx": lambda: workbook(CLEAN)[:-99],
    "sheets 's0', 's1'": lambda: workbook(CLEAN, CLEAN),
    "more than 50 MB": lambda: b"1,2\n" * (2**24),
    "more than 500,000 rows": lambda: b"condition,b\n" + b"1,2\n" * 500_001,
    "more than 2,048 columns": lambda: (b"a," * 2_048 + b"a\n") * 9,
    "Unpacked, the workbook has more than 50 MB": lambda: rewritten(
        workbook(CLEAN), b"<sheetData>", b"<sheetData>" + b" " * 2**26
    ),
    "as far as column ZZ and row 400,000": lambda: rewritten(
        workbook(CLEAN), b'r="B2"', b'r="ZZ400000"'
    ),
}


@pytest.mark.parametrize("words", REFUSED)
def test_an_unclear_or_oversized_file_is_refused_with_its_cause(words):
    with pytest.raises(ValueError, match=words):
        read(REFUSED[words]())


def test_a_sheet_can_be_named():
    assert len(read(workbook(CLEAN, CLEAN[5:]), sheet="s1").baseline) == 25


def test_a_word_among_numbers_is_named_and_not_dropped():
    data = read(TEXT.replace(str(CLEAN["yield"][3]), "about 5"))
    with pytest.raises(ValueError, match="'yield' holds text such as 'about 5'"):
        crl.learn_graph(data)


@pytest.mark.parametrize("shuffled", [False, True])
def test_flags_are_guessed_with_the_usual_stimulus_as_their_baseline(shuffled, rng):
    flags = np.repeat(
        [[0, 0, 0, 1], [1, 1, 0, 0], [1, 0, 0, 0], [1, 0, 1, 0]], [400, 300, 200, 300], axis=0
    )
    frame = pd.DataFrame(flags, columns=["stim", "a", "b", "other"])
    frame = frame.assign(x=rng.normal(size=1_200), y=rng.normal(size=1_200), row=range(1_200))
    seen = summarise_table(
        (frame.sample(frac=1, random_state=0) if shuffled else frame).to_csv(index=False).encode()
    )
    assert (seen.condition, seen.conditions[seen.baseline].name) == (
        ("stim", "a", "b", "other"),
        "stim",
    )
    assert list(seen.unfit) == ["row"]


def test_the_condition_is_guessed_from_its_labels():
    frame = CLEAN.rename(columns={"condition": "plot"}).sample(frac=1, random_state=0)
    seen = summarise_table(frame[frame.columns[::-1]].to_csv(index=False).encode())
    assert (seen.condition, seen.conditions[seen.baseline].name) == (("plot",), "None")


@pytest.mark.parametrize(
    ("labels", "baseline"),
    [
        (["siTP53", "siKRAS", "siControl"], "siControl"),
        (["Positive control", "KO", "Negative control"], "Negative control"),
        (["Base editor", "KO", "scrambled control"], "scrambled control"),
    ],
)
def test_labels_outweigh_a_columns_name_and_show_the_baseline(labels, baseline):
    frame = CLEAN.drop(columns="condition").assign(treated=np.tile(labels, 30))
    seen = summarise_table(
        frame.assign(experiment=np.repeat([1, 2], 45)).to_csv(index=False).encode()
    )
    assert (seen.condition, seen.conditions[seen.baseline].name) == (("treated",), baseline)


def test_genotypes_keep_their_capitals():
    content = CLEAN.assign(condition=np.repeat(["AA", "Aa", "aa"], 30)).to_csv(index=False)
    assert list(read(content, baseline="aa").conditions) == ["AA", "Aa"]


def test_a_count_is_a_variable_whatever_it_is_called_and_a_serial_number_is_none(rng):
    counts = dict.fromkeys(("NO", "Heat Index", "Cell no."), rng.integers(20, 40, 90))
    frame = CLEAN.assign(**counts, sample=rng.permutation(500)[:90])
    assert read(frame.to_csv(index=False)).names == [*CLEAN.columns[1:], *counts]
