"""A small file cannot make the reader use much memory."""

import subprocess
import sys

import pytest

from tests.data.sample_files import table, xlsx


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
