import dataclasses
import errno
import json
import pickle
from datetime import date, time
from decimal import Decimal
from fractions import Fraction
from io import BytesIO
from zipfile import ZIP_DEFLATED, ZIP_STORED, ZipFile

import numpy as np
import pandas as pd
import pytest

import crl_core as crl
from crl_core.learners.saving.files import CONTENTS
from crl_core.learners.saving.stored_classes import CLASSES, VERSION
from tests.saving import fixtures

STORED = sorted(fixtures.FOLDER.glob("version_*/*.crl"))
GRAPH = fixtures.CURRENT / "graph.crl"


@pytest.fixture
def path(tmp_path):
    return tmp_path / "model.crl"


def reloaded(model, path):
    crl.save(model, path)
    return crl.load(path)


def assert_same(one, other):
    assert type(one) is type(other)
    if dataclasses.is_dataclass(one):
        for field in dataclasses.fields(one):
            if field.init:
                assert_same(getattr(one, field.name), getattr(other, field.name))
    elif isinstance(one, dict):
        assert_same(list(one.items()), list(other.items()))
    elif isinstance(one, list | tuple):
        for pair in zip(one, other, strict=True):
            assert_same(*pair)
    else:
        np.testing.assert_array_equal(one, other, strict=True)


def rewritten(path, entries=(), compression=ZIP_STORED, **header):
    with ZipFile(GRAPH) as old, ZipFile(path, "w", compression) as new:
        contents = {name: old.read(name) for name in old.namelist()} | dict(entries)
        contents[CONTENTS] = json.dumps(json.loads(contents[CONTENTS]) | header)
        for name, content in contents.items():
            new.writestr(name, content)
    return path


@pytest.mark.parametrize("file", STORED, ids=lambda file: f"{file.parent.name}-{file.stem}")
def test_a_stored_file_of_any_version_gives_its_stored_numbers(file):
    expected = json.loads((file.parent / "expected.json").read_text())[file.stem]
    found = fixtures.answers(crl.load(file), expected["asked"])
    for name, values in expected["answers"].items():
        # Networks compute in float32. Mechanisms are fitted afresh, and predict by simulation.
        tolerance = 0.05 if name == "predicted" else 1e-4
        if all(isinstance(each, float) for each in values):
            values = pytest.approx(values, rel=tolerance, abs=tolerance)
        assert found[name] == values, name


def test_the_stored_fields_are_those_of_this_version():
    assert fixtures.fields() == json.loads((fixtures.CURRENT / "fields.json").read_text()), (
        "The format of model files has changed. See crl_core/learners/saving/stored_classes.py."
    )


def test_every_version_and_every_listed_class_has_a_stored_file():
    assert {file.parent.name for file in STORED} == {f"version_{n + 1}" for n in range(VERSION)}
    text = b"".join(file.read_bytes() for file in fixtures.CURRENT.glob("*.crl"))
    assert [name for name in CLASSES if f'{{"{name}": {{'.encode() not in text] == []


@pytest.mark.slow
def test_each_kind_of_model_comes_back_whole_and_draws(path):
    for name, model, asked in fixtures.models():
        again = reloaded(model, path)
        assert_same(model, again)
        assert fixtures.answers(again, asked) == fixtures.answers(model, asked)
        assert repr(again) == repr(model)
        if name != "causal":  # it has no chart of its own
            assert crl.plot(again).layout.title == crl.plot(model).layout.title


@pytest.mark.slow
@pytest.mark.parametrize(
    "config",
    [
        crl.IdentifyConfig(latent_dim=2, view="watch"),
        crl.SupportsConfig(intervention="perfect"),
        crl.GraphConfig(variables=3, method="slides"),
        crl.RotationConfig(),
    ],
    ids=lambda config: config.page,
)
def test_a_results_model_can_be_saved(config, path):
    model = crl.run(config).model
    assert_same(model, reloaded(model, path))


@pytest.mark.slow
@pytest.mark.parametrize("align", ["perfect", "support", "block", "none"])
def test_every_alignment_can_be_saved(align, path):
    trials = ["b = normal(1, 0.2)", "a = normal(1, 2)"][: 1 if align == "block" else 2]
    data, _ = crl.World(fixtures.PAIR, degree=1, observation_dim=6).sample(300, trials)
    model = crl.learn_latents(data, method="fast", align=align)
    assert_same(model, reloaded(model, path))


LABELS = {
    "text": ["größe", "a/b", '"'],
    "numbers": [3, 1, 2],
    "mixed": ["a", 1, 2.5],
    "tuples": [("a", 1), ("a", 2), ("b", 1)],
    "intervals": pd.interval_range(0.0, 3.0, 3),
    "timestamps": pd.date_range("2020-01-01", periods=3, tz="Europe/Zurich"),
    "periods": pd.period_range("2020-01", periods=3, freq="Q"),
    "durations": pd.to_timedelta([1, 2, 3], unit="h"),
    "others": [date(2020, 1, 1), time(12, 30), Decimal("1.10")],
    "bytes": [b"a", b"\xff", b"c"],
}


@pytest.mark.parametrize("labels", [*LABELS.values(), pd.RangeIndex(3)], ids=[*LABELS, "unnamed"])
def test_columns_are_still_matched_by_name(labels, path):
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(50, 3)), columns=pd.Index(labels))
    model = crl.LEARNERS["pca"](frame, latent_dim=2)
    again = reloaded(model, path)
    pd.testing.assert_index_equal(again.columns.names, frame.columns, True, check_freq=False)
    np.testing.assert_allclose(again.encode(frame.iloc[:, ::-1]), model.encode(frame))


@pytest.mark.parametrize("kind", ["text", "intervals", "timestamps", "bytes"])
def test_a_graph_predicts_in_the_same_categories(kind, path):
    rng = np.random.default_rng(0)

    def rows(shares):
        codes = rng.choice(3, 200, p=shares)
        group = pd.Categorical.from_codes(codes, LABELS[kind])
        return pd.DataFrame({"group": group, "y": codes + rng.normal(size=200)})

    graph = crl.learn_graph(rows([0.4, 0.3, 0.3]), [rows([0.1, 0.1, 0.8])])
    pd.testing.assert_frame_equal(reloaded(graph, path).predict("y = 1"), graph.predict("y = 1"))


def test_a_graph_without_rows_is_saved_without_them(path):
    graph = crl.load(GRAPH)
    row = graph.simulator.kept.codes[0, :8].tobytes(), graph.simulator.kept.codes[:, 0].tobytes()
    assert any(each in GRAPH.read_bytes() for each in row)
    pd.testing.assert_frame_equal(reloaded(graph.without_rows(), path).edges(), graph.edges())
    assert not any(each in path.read_bytes() for each in row)


def test_what_cannot_be_saved_is_refused_and_writes_nothing(path):
    with pytest.raises(ValueError, match=r"of type World\. For a result, pass its \.model"):
        crl.save(crl.World("a = normal()"), path)
    frame = pd.DataFrame(np.eye(3), columns=[Fraction(n, 7) for n in range(3)])
    with pytest.raises(ValueError, match="holds a value of type Fraction"):
        crl.save(crl.LEARNERS["pca"](frame, latent_dim=1), path)
    with pytest.raises(FileNotFoundError, match=r"missing.model\.crl"):
        crl.save(crl.load(GRAPH), path.parent / "missing" / path.name)
    assert list(path.parent.iterdir()) == []


@pytest.mark.parametrize("failure", [OSError(errno.ENOSPC, "Disk full"), KeyboardInterrupt()])
def test_a_failed_save_leaves_the_old_file_alone(failure, path, monkeypatch):
    def fail(*arguments, **options):
        raise failure

    path.write_bytes(b"old")
    monkeypatch.setattr(np, "save", fail)
    with pytest.raises(type(failure)):
        crl.save(crl.load(GRAPH), path)
    assert [file.read_bytes() for file in path.parent.iterdir()] == [b"old"]


def test_saving_over_a_file_keeps_its_permissions_and_its_links(path):
    path.touch(0o600)
    (link := path.with_name("link")).symlink_to(path)
    crl.save(crl.load(GRAPH), link)
    assert (path.stat().st_mode & 0o777, link.is_symlink()) == (0o600, True)
    assert crl.load(path).names == crl.load(GRAPH).names


def test_a_foreign_file_is_called_one(path):
    np.savez(arrays := BytesIO(), weights=np.eye(2))
    for content in (b"", b"a,b\n1,2\n" * 20, pickle.dumps(crl.load(GRAPH)), arrays.getvalue()):
        path.write_bytes(content)
        with pytest.raises(ValueError, match=r"model\.crl' is not a model file"):
            crl.load(path)


def test_a_newer_file_asks_for_an_upgrade(path):
    with pytest.raises(ValueError, match=f"newer release.* version {VERSION + 1}.*Upgrade"):
        crl.load(rewritten(path, version=VERSION + 1, model={"not_invented_yet": {}}))


def test_a_file_that_was_cut_short_is_damaged(path):
    whole = GRAPH.read_bytes()
    for length in np.linspace(60, len(whole) - 1, 20, dtype=int):
        path.write_bytes(whole[:length])
        with pytest.raises(ValueError, match="is damaged"):
            crl.load(path)


def test_a_flipped_bit_never_gives_another_model(path):
    whole, rng, refusals = GRAPH.read_bytes(), np.random.default_rng(0), []
    for place in rng.integers(60, len(whole), 100):
        changed = bytearray(whole)
        changed[place] ^= 1 << int(rng.integers(8))
        path.write_bytes(changed)
        try:
            again = crl.load(path)
        except ValueError as error:
            refusals.append(str(error))
        else:  # such as an entry's date
            assert_same(again, crl.load(GRAPH))
    assert refusals
    assert all("is damaged" in each for each in refusals)


def test_only_listed_classes_and_plain_arrays_are_loaded(path):
    np.save(pickled := BytesIO(), np.array([{}], object))
    assert crl.load(rewritten(path)).names == crl.load(GRAPH).names
    for change in (
        {"model": {"collections.Counter": []}},
        {"model": {"graph_model": {"names": []}}},
        {"model": [1, 2]},
        {"entries": {"0.npy": pickled.getvalue()}},
        {"compression": ZIP_DEFLATED},
    ):
        with pytest.raises(ValueError, match="is damaged"):
            crl.load(rewritten(path, **change))
