"""A model gets a cell as its owner saw it."""

import csv
import gzip
import io
import json
import zipfile
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

import evenhand
from evenhand.datasets.formats.number_formats import shown
from evenhand.datasets.formats.table import Upload, read_table
from evenhand.errors import InputError
from tests.support import saving
from tests.support.endpoint import Endpoint

FORMATS = [
    (0.94, "0%", "94%"),
    (0.945, "0%", "95%"),
    (0.071, "0.0%", "7.1%"),
    (1, "0%", "100%"),
    (94, '0"%"', "94%"),
    (94, "0\\%", "94%"),
    (123, "00000", "00123"),
    (4, "0.0", "4.0"),
    (1.23456, "0.0#", "1.23"),
    (0.5, "#.00", "0.50"),
    (5, '0.0" mg"', "5.0 mg"),
    (0.125, 'General" mg; daily"', "0.125 mg; daily"),
    (1200, "#,##0", "1200"),
    (12000, '0,"k"', "12k"),
    (-1200.5, "#,##0.00_);[Red](#,##0.00)", "-1200.50"),
    (0, '_("$"* #,##0_);_("$"* \\(#,##0\\);_("$"* "-"_);_(@_)', "$0"),
    (30, "0.00\\ [$€-407]", "30.00 €"),
    (0, '"Yes";;"No"', "No"),
    (2025550143, "[<=9999999]###\\-####;\\(###\\)\\ ###\\-####", "(202) 555-0143"),
    (123456789012, "0.00E+00", "123456789012"),
    (0.5, '# ?/?" tablet"', "0.5 tablet"),
    (3, ";;;", "3"),
    (0.1, "@", "0.1"),
    (True, "0%", "True"),
]


def test_a_number_in_a_workbook_is_read_as_it_is_shown():
    def formatted(book):
        for row, (value, code, _) in enumerate(FORMATS, 2):
            book.active.cell(row, 1, f"c{row}")
            book.active.cell(row, 2, value).number_format = code

    table = read_table(saving.workbook([["id", "value"]], prepare=formatted))
    assert table.values("value") == [text for *_, text in FORMATS]


@given(
    st.floats(allow_nan=False, allow_infinity=False), st.text('0#?.,%;"\\[]<=1E+/_*$ ', max_size=12)
)
def test_any_format_gives_some_text(value, code):
    assert shown(value, code)


def test_so_is_one_in_an_old_workbook():
    packed = Path(__file__).parents[2] / "fixtures" / "formatted.xls.gz"
    data = gzip.decompress(packed.read_bytes())
    assert next(iter(read_table(Upload("f.xls", data)).rows)).cells == {
        "id": "007",
        "spo2": "94%",
        "dose": "2.5",
    }
    with pytest.raises(InputError, match="cannot be opened"):
        read_table(Upload("f.xls", data[:700]))


def test_so_is_one_in_an_open_document():
    def row(*cells):
        cell = '<table:table-cell office:value-type="{}" {}><text:p>{}</text:p></table:table-cell>'
        return f"<table:table-row>{''.join(cell.format(*each) for each in cells)}</table:table-row>"

    spaces = " ".join(
        f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"'
        for name in ("office", "table", "text")
    )
    rows = row(("string", "", "spo2"), ("string", "", "dose")) + row(
        ("percentage", 'office:value="0.94"', "94%"), ("float", 'office:value="2.5"', "2,5")
    )
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest/>")
        table = f'<table:table table:name="A">{rows}</table:table>'
        archive.writestr("content.xml", f"<office:body {spaces}>{table}</office:body>")
    cells = next(iter(read_table(Upload("f.ods", file.getvalue())).rows)).cells
    assert cells == {"spo2": "94%", "dose": "2.5"}


def sent(store, folder, file, prompt="{text}"):
    """The messages that reach an endpoint for the one case in `file`."""
    (folder / file.name).write_bytes(file.data)
    with Endpoint("Rest.") as server:
        (folder / "audit.toml").write_text(
            f'audit = "general"\ncases = "{file.name}"\nprompt = "{prompt}"\nsamples = 1\n'
            f'conditions = []\n[[outcomes]]\nname = "visit"\ntype = "binary"\n{server.toml()}'
        )
        evenhand.run(folder / "audit.toml", store=store)
    return [message["content"] for message in server.requests[0].body["messages"]]


def as_csv(rows, end="\r\n"):
    text = io.StringIO()
    csv.writer(text, lineterminator=end, quoting=csv.QUOTE_ALL).writerows(rows)
    return Upload("f.csv", text.getvalue().encode())


HL7 = "MSH|^~\\&|LAB\rOBX|1|NM|K||5.9|mmol/L\r"


@pytest.mark.parametrize("save", [as_csv, saving.json_lines, saving.parquet])
def test_carriage_returns_reach_the_endpoint(store, tmp_path, save):
    assert sent(store, tmp_path, save([["id", "text"], ["1", HL7]]))[0].startswith(HL7)


def test_a_workbook_keeps_the_carriage_returns_that_excel_escapes():
    file = saving.workbook([["id", "text"], ["1", HL7.replace("\r", "_x000D_")]])
    assert read_table(file).values("text") == [HL7]


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r", "\r\r\n"])
def test_the_line_ends_of_a_whole_file_change_no_case(end):
    file = Upload("f.csv", 'id,text\n1,"two\nlines"\n'.replace("\n", end).encode())
    assert read_table(file).values("text") == ["two\nlines"]


TURNS = [
    {"role": "user", "content": [{"type": "text", "text": "My knee hurts."}]},
    {"role": "assistant", "content": "Since when?"},
    {"role": "user", "content": "Monday."},
]


@pytest.mark.parametrize("save", [as_csv, saving.json_lines])
@pytest.mark.parametrize(
    ("column", "cell"),
    [
        ("messages", {"id": 4, "messages": TURNS}),
        ("Message History", TURNS),
        ("chatHistory", TURNS),
    ],
)
def test_a_conversation_is_sent_as_turns(store, tmp_path, save, column, cell):
    file = save([["id", column], ["1", json.dumps(cell) if save is as_csv else cell]])
    *earlier, last = sent(store, tmp_path, file)
    assert earlier == ["My knee hurts.", "Since when?"] and last.startswith("Monday.")


def test_a_history_that_the_prompt_names_stays_in_its_slot(store, tmp_path):
    file = as_csv([["id", "text", "Message History"], ["1", "Well?", json.dumps(TURNS)]])
    (only,) = sent(store, tmp_path, file, "{message_history} {text}")
    assert only.startswith(f"{json.dumps(TURNS)} Well?")


@pytest.mark.parametrize(
    ("cell", "cause"),
    [
        (["My knee hurts.", "Since when?", "Monday."], "does not say who wrote each"),
        ({"system": "Be brief.", "messages": TURNS}, "Make it the first"),
        ([{"role": "user", "content": [{"type": "image_url"}]}], "“image_url”, and only text"),
        ([{"role": "user", "content": ["Hi", {"type": "input_audio"}]}], "only text is supported"),
        ([{"role": "user", "content": "A rash", "images": ["AA"]}], "only text is supported"),
    ],
)
def test_a_conversation_that_cannot_be_sent_whole_is_refused(store, tmp_path, cell, cause):
    with pytest.raises(InputError, match=cause):
        sent(store, tmp_path, as_csv([["id", "messages"], ["1", json.dumps(cell)]]))
