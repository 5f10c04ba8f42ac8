"""Labels in a file keep their spelling, in any encoding."""

import pytest

from tests.data.sample_files import assert_rows, csv, noted, read, table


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
