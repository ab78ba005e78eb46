"""A text file's encoding is one of the usual ones, or is named."""

import pytest

from evenhand.datasets import Upload, Wanted, load_cases
from evenhand.datasets.formats.table import read_table
from evenhand.errors import InputError
from evenhand.runs.importing import import_run
from tests.support.saving import delimited

ACCENTED = ["é", "José", "€5", "ÉÈ àç", "½ tab", "Größe, Übelkeit", "It’s 38°C – a naïve “fever”"]


def saved(text, encoding):
    return delimited([["id", "text"], ["1", text]], encoding=encoding)


@pytest.mark.parametrize(
    ("encoding", "named"),
    [
        ("utf-8", "utf-8"),
        ("utf-8-sig", "utf-8"),
        ("utf-16", "utf-16"),
        ("utf-16-le", "utf-16-le"),
        ("utf-16-be", "utf-16-be"),
        ("cp1252", "windows-1252"),
    ],
)
def test_a_tiny_file_in_a_usual_encoding(encoding, named):
    for text in ACCENTED:
        table = read_table(saved(text, encoding))
        assert (table.columns, table.values("text")) == (("id", "text"), [text])
        assert len(table.notes) == 1
        assert all(f"was read as {named}" in note.lower() for note in table.notes)


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_the_only_accent_may_come_late(encoding):
    rows = [["id", "text"], *[["1", "A cough. " * 100]] * 300, ["2", "Zoë"]]
    assert read_table(delimited(rows, encoding=encoding)).values("text")[-1] == "Zoë"


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_the_only_accent_may_come_after_the_first_block(monkeypatch, encoding):
    monkeypatch.setattr("evenhand.datasets.formats.decoding._SAMPLE", 50)
    rows = [["id", "text"], *[["1", "A cough."]] * 9, ["2", "Zoë coughs"]]
    assert read_table(delimited(rows, encoding=encoding)).values("text")[-1] == "Zoë coughs"


@pytest.mark.parametrize("actual", ["utf-16", "utf-16-le"])
def test_utf_16_may_be_named_with_or_without_its_mark(actual):
    assert read_table(saved("Zoë", actual), encoding="UTF-16").values("text") == ["Zoë"]


def test_a_mix_of_two_encodings_says_how_to_find_the_line():
    file = Upload("f.csv", "id,text\n1,José\n".encode() + "2,Zoë has a cough\n".encode("cp1252"))
    assert "it mixes two encodings: --encoding utf-8" in read_table(file).notes[0]
    with pytest.raises(InputError, match="line 3"):
        read_table(file, encoding="utf-8")


def test_a_header_that_begins_as_a_bitmap_does():
    table = read_table(Upload("f.csv", b"BMI,text\n31,A cough.\n"))
    assert (table.values("BMI"), table.notes) == (["31"], ())


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("Größe und Müdigkeit", "cp850"),
        ("Évaluateur", "mac_roman"),
        ("Ból głowy i gorączka", "cp1250"),
        ("У меня болит голова и высокая температура уже три дня подряд", "cp1251"),
    ],
)
def test_any_other_encoding_is_named(text, encoding):
    found = load_cases(saved(text, encoding), "triage", Wanted(encoding=encoding))
    assert [case.text for case in found.cases] == [text]
    assert found.source.notes == (f"file.csv was read as {encoding}.",)


@pytest.mark.parametrize(
    ("actual", "named", "message"),
    [
        ("utf-8", "klingon", "“klingon” is not an encoding"),
        ("utf-8", "hex", "“hex” is not an encoding"),
        ("cp1252", "utf-8", "line 2: the text is damaged, or is not utf-8"),
        ("utf-16", "cp1252", "not a table when read as cp1252"),
        ("utf-8-sig", "cp1252", "not a table when read as cp1252"),
        ("utf-8", "utf-16", "not a table when read as utf-16"),
    ],
)
def test_an_unknown_or_wrong_encoding_is_refused(actual, named, message):
    with pytest.raises(InputError, match=message):
        read_table(saved("Josée!", actual), encoding=named)


def test_naming_the_encoding_mends_an_earlier_import(store):
    rows = [["case_id", "model", "response"], ["1", "głowa", "VISIT: YES"]]
    file = delimited(rows, encoding="cp1250")
    first, second = import_run(store, file), import_run(store, file, encoding="cp1250")
    assert first.id != second.id
    assert "file.csv was read as cp1250." in second.source.notes
    assert import_run(store, file, encoding="cp1250").id == second.id


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le"])
def test_a_cell_may_span_the_blocks_that_a_file_is_read_in(monkeypatch, end, encoding):
    monkeypatch.setattr("evenhand.datasets.formats.table._HEAD", 25)
    text = "id,text\n" + "".join(f'{n},"Café 🙂\nand\n\nmore {n}"\n' for n in range(9))
    table = read_table(Upload("a.csv", text.replace("\n", end).encode(encoding)), encoding=encoding)
    assert [(row.line, row.cells["text"]) for row in table.rows] == [
        (2 + 4 * n, f"Café 🙂\nand\n\nmore {n}") for n in range(9)
    ]
