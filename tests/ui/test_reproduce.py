from pathlib import Path
from urllib.parse import parse_qsl, urlsplit

import numpy as np
import pandas as pd
import pytest

import crl_core as crl
from crl_core.experiments.paper_tables import TABLES
from crl_ui import reproduce, shipped_results
from crl_ui.page_list import PAGES
from crl_ui.paths import ASSETS
from crl_ui.state.url import from_query

SHIPPED = (ASSETS / "results.csv").read_bytes()


def test_the_shipped_file_has_every_cell_and_each_link_opens_its_settings():
    cells = [(table, cell) for table, cells in TABLES.items() for cell in cells()]
    rows = shipped_results.measured().to_dict("records")
    assert [(row["table"], row["world"], row["setting"], row["measure"]) for row in rows] == [
        (table, cell.world, cell.setting, cell.measure) for table, cell in cells
    ]
    for row, (_, cell) in zip(rows, cells, strict=True):
        link = urlsplit(row["link"])
        assert from_query(PAGES[link.path].config, dict(parse_qsl(link.query))) == (cell.config, [])


@pytest.mark.parametrize(
    ("table", "index", "rounding"),
    [
        ("polynomial", 1, 0.01),
        ("polynomial", 18, 0.01),
        ("polynomial", 51, 0.001),
        ("images", 2, 0.05),
        ("adaptation", 2, 0.001),
        ("belief", 5, 0.001),
        ("graph", 2, 0.001),
        ("rotation", 0, 0.02),
    ],
)
@pytest.mark.slow
def test_a_shipped_cell_is_not_stale(table, index, rounding):
    """`rounding` is what another processor's arithmetic may change. If this fails, reproduce."""
    cell, row = (
        list(TABLES[table]())[index],
        shipped_results.rows(shipped_results.measured(), table).iloc[index],
    )
    values = crl.sweep(cell.config, seeds=row["seeds"])[cell.number]
    assert np.mean(values) == pytest.approx(row["mean"], abs=rounding)


@pytest.mark.slow
def test_one_table_replaces_only_its_own_rows(tmp_path):
    out = tmp_path / "results.csv"
    out.write_bytes(SHIPPED)
    reproduce.main(["--table", "Rotation", "--seeds", "2", "--out", str(out)])
    assert out.read_bytes().splitlines()[:-3] == SHIPPED.splitlines()[:-3]
    row = pd.read_csv(out).iloc[-1]
    first, second = (
        crl.run(crl.RotationConfig(decoder_angle=120, seed=seed)).numbers()["angle_error"]
        for seed in (0, 1)
    )
    assert (row["mean"], row["standard_error"]) == pytest.approx(
        ((first + second) / 2, abs(first - second) / 2), abs=1e-5
    )


@pytest.mark.slow
def test_an_interrupted_run_leaves_the_previous_file(tmp_path, monkeypatch):
    def interrupt_half_way(table, path, **_):
        path.write_text("table,wor")
        raise KeyboardInterrupt

    out = tmp_path / "results.csv"
    out.write_bytes(SHIPPED)
    monkeypatch.setattr(pd.DataFrame, "to_csv", interrupt_half_way)
    with pytest.raises(SystemExit, match="unchanged"):
        reproduce.main(["--table", "rotation", "--seeds", "2", "--out", str(out)])
    assert out.read_bytes() == SHIPPED
    assert list(tmp_path.iterdir()) == [out]


@pytest.mark.slow
def test_a_finished_run_is_kept_when_the_file_is_locked(tmp_path, monkeypatch):
    def locked(*_):
        raise PermissionError("in use")

    out = tmp_path / "results.csv"
    out.write_bytes(SHIPPED)
    monkeypatch.setattr(Path, "replace", locked)
    with pytest.raises(SystemExit, match="in use") as stop:
        reproduce.main(["--table", "rotation", "--seeds", "2", "--out", str(out)])
    (kept,) = set(tmp_path.iterdir()) - {out}
    assert str(kept) in str(stop.value)
    assert out.read_bytes() == SHIPPED
    assert kept.read_bytes().splitlines()[:-3] == SHIPPED.splitlines()[:-3]
    assert list(pd.read_csv(kept)["seeds"][-3:]) == [2, 2, 2]


@pytest.mark.parametrize(
    "content", [b"name,mark\nA,1\n", b"\xff\xfe\x00", SHIPPED.replace(b",", b";")]
)
def test_somebody_elses_file_is_never_replaced(tmp_path, content):
    out = tmp_path / "marks.csv"
    out.write_bytes(content)
    with pytest.raises(SystemExit, match="choose another --out"):
        reproduce.main(["--out", str(out)])
    assert out.read_bytes() == content


@pytest.mark.parametrize("folder", ["missing", "a file"])
def test_an_out_in_no_folder_is_refused_by_that_name(tmp_path, folder):
    (tmp_path / "a file").touch()
    with pytest.raises(SystemExit, match=f"no folder .*{folder}$"):
        reproduce.main(["--out", str(tmp_path / folder / "results.csv")])
