"""Builds small CSV and xlsx files in memory, and reads them back."""

import io

import numpy as np
import pandas as pd
import xlsxwriter

import crl_core as crl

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
