"""The table reader: what it reads is what was saved, or it says why not."""

import contextlib
import csv
import io
import json
import zipfile

import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pyarrow import parquet

from evenhand.datasets import Upload
from evenhand.datasets.formats import limits, spreadsheet
from evenhand.datasets.formats.problems import RowsError
from evenhand.datasets.formats.table import read_table
from evenhand.errors import InputError
from tests.support import saving
from tests.support.saving import delimited, text_file, workbook

HEADER = ["id", "text", "group"]
ROWS = [HEADER, ["1", "A cough.", "north"], ["2", "A rash.", "south"]]


def cells_of(file):
    table = read_table(file, expect=HEADER)
    return [list(table.columns), *([row.cells[c] for c in table.columns] for row in table.rows)]


def refusal(file):
    with pytest.raises(InputError) as caught:
        read_table(file, expect=HEADER)
    return str(caught.value)


def tables(alphabet):
    awkward = st.sampled_from(["007", "7", "1.10", "NA", "None", "nan", "1e5", "TRUE", "=1+1"])
    # A leading apostrophe is the spreadsheet's own escape, which is tested apart.
    cell = awkward | st.text(alphabet, max_size=12).map(lambda text: text.lstrip("' \n\t").strip())
    rows = st.lists(st.tuples(cell, cell), min_size=1, max_size=6)
    return rows.map(lambda rows: [HEADER, *([f"c{n}", *row] for n, row in enumerate(rows))])


PUNCTUATED = "ab 1,;\t|\"'\n\\{}[]=-"


@given(
    tables(PUNCTUATED + "é病🙂"),
    st.sampled_from(",;\t|"),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "utf-32"]),
    st.sampled_from(["\n", "\r\n"]),
    st.sampled_from(["", "Report\n\n"]),
)
def test_any_delimited_table_is_read_back(rows, separator, encoding, end, above):
    assert cells_of(delimited(rows, separator, encoding, end=end, above=above)) == rows


@pytest.mark.parametrize("save", [workbook, saving.json_lines, saving.by_column, saving.parquet])
@given(rows=tables(PUNCTUATED + "é病🙂"))
def test_any_table_is_read_back_from_the_other_formats(save, rows):
    assert cells_of(save(rows)) == rows


# Saved once, since a workbook's size varies with the time that it holds.
SAVED = {way: save(ROWS) for way, save in saving.WAYS.items()}


@given(st.sampled_from(sorted(saving.WAYS)), st.data())
def test_a_damaged_file_is_read_or_refused_and_never_crashes(way, data):
    file = SAVED[way]
    start = data.draw(st.integers(0, len(file.data)))
    end = data.draw(st.sampled_from([start, start + 1, start + 9, len(file.data)]))
    damaged = file.data[:start] + data.draw(st.binary(max_size=6)) + file.data[end:]
    with contextlib.suppress(InputError):
        table = read_table(Upload(file.name, damaged), expect=HEADER)
        assert all(set(table.columns) <= set(row.cells) for row in table.rows)


@given(st.text("=+-@'\t\r a1(", max_size=6))
def test_defusing_a_formula_can_be_undone(text):
    safe = spreadsheet.defuse(text)
    assert not safe.lstrip(" ").startswith(tuple("=+-@")) and safe[:1] not in ("\t", "\r")
    assert spreadsheet.restore(safe) == text


def test_formulas_are_exported_as_text_and_numbers_as_numbers():
    replies = ["=1+1", "+1", "-2 mg", "@SUM(A1)", "fine"]
    data = spreadsheet.to_csv(pd.DataFrame({"=reply": replies, "effect": -0.5}))
    rows = list(csv.reader(io.StringIO(data.decode("utf-8-sig"))))
    assert [row[0] for row in rows] == ["'=reply", "'=1+1", "'+1", "'-2 mg", "'@SUM(A1)", "fine"]
    assert {row[1] for row in rows[1:]} == {"-0.5"}
    assert read_table(Upload("again.csv", data)).values("=reply") == replies


def test_parquets_maps_and_structs_become_columns():
    maps = pa.array([[("A", "x")], None], pa.map_(pa.string(), pa.string()))
    saved = io.BytesIO()
    parquet.write_table(pa.table({"id": [1, 2], "m": maps, "s": [{"b": "y"}, {"b": "z"}]}), saved)
    table = read_table(Upload("f.parquet", saved.getvalue()))
    assert (table.values("m.A"), table.values("s.b")) == (["x", ""], ["y", "z"])


def test_json_numbers_stay_as_typed_and_nested_objects_become_columns():
    table = read_table(text_file('{"id": 1.10, "o": {"A": "x"}}\n{"id": 1.1}', "f.jsonl"))
    assert (table.values("id"), table.values("o.A")) == (["1.10", "1.1"], ["x", ""])


def test_json_may_span_the_blocks_that_it_is_read_in(monkeypatch):
    monkeypatch.setattr("evenhand.datasets.formats.structured._BLOCK", 15)
    text = '{"id": 1, "text": "a"}\n\n{"id": 2, "text": "b"}\n{\n "id": 3,\n "text": "c"\n}\n'
    table = read_table(text_file(text, "f.jsonl"))
    assert [(row.line, row.cells["text"]) for row in table.rows] == [(1, "a"), (3, "b"), (4, "c")]
    assert "line 9, column 8" in refusal(text_file(text + '{"id": 4,\n "text"}', "f.jsonl"))


@pytest.mark.parametrize(
    "text", ["```csv\nid,text\n1,a\n```\n", '```json\n[{"id": 1, "text": "a"}]\n```']
)
def test_a_table_that_was_copied_with_its_code_fence(text):
    assert cells_of(text_file(text)) == [["id", "text"], ["1", "a"]]


def test_rows_are_numbered_as_an_editor_numbers_them():
    table = read_table(text_file('Title\n\nid,text\n1,"two\nlines"\n\n2,b\n'), expect=HEADER)
    assert [row.line for row in table.rows] == [4, 7]
    assert "is on line 3" in table.notes[0]


@pytest.mark.parametrize(
    ("file", "message"),
    [
        (text_file(""), "file.csv is empty"),
        (text_file("id,text\n"), "a header and no rows"),
        (text_file("id,text,group\n1,a,b\n2,c\n"), "file.csv, line 3, column “group”: the row"),
        (text_file("id,text\n1,a\n2,cough, fever\n"), "line 3, column “text”: the row has 3 cells"),
        (text_file('id,text\n1,"open\n2,b\n'), "line 2: a quotation mark is not closed"),
        (text_file("id,text,Text\n1,a,b\n"), "two columns named “text”"),
        (Upload("f.csv", "id,text\n1,é é\n".encode() + b"2,\xe9\n"), "line 3: the text is damaged"),
        (Upload("f.csv", b"%PDF-1.7 ..."), "is not a table"),
        (Upload("f.xlsx", workbook(ROWS).data[:900]), "cannot be opened as a workbook"),
        (Upload("f.parquet", saving.parquet(ROWS).data[:-20]), "damaged Parquet"),
        (Upload("f.parquet", pd.DataFrame({"text": [b"caf\xe9"]}).to_parquet()), "not UTF-8 text"),
        (text_file('{"id": 1}\n{"id": 2,}', "f.jsonl"), "f.jsonl, line 2, column"),
        (text_file('{"id": 1, "id": 2}', "f.json"), "the key 'id' twice"),
        (text_file('{"id": 1, "ID": 2}', "f.json"), "two keys read “id”"),
        (text_file('{"a.b": 1, "a": {"b": 2}}', "f.json"), "two keys read “a.b”"),
        (text_file("[1, 2]", "f.json"), "record 1: expected an object"),
    ],
)
def test_a_refusal_names_the_cause(file, message):
    assert message in refusal(file)


def test_a_missing_file_and_a_folder_are_refused(tmp_path):
    assert "does not exist" in refusal(tmp_path / "none.csv")
    assert "Cannot read" in refusal(tmp_path)


def test_all_faulty_rows_are_counted_and_the_first_are_named():
    with pytest.raises(RowsError, match="There are 595 more problems") as caught:
        read_table(text_file("id,text\n" + "1\n" * 600), expect=HEADER)
    assert caught.value.count == 600
    assert [problem.line for problem in caught.value.problems[:2]] == [2, 3]


def test_the_sheet_with_the_table_is_read_and_two_such_sheets_are_refused():
    def cover(book):
        book.create_sheet("About", 0).append(["Made in March"])

    table = read_table(workbook(ROWS, prepare=cover), expect=HEADER)
    assert table.values("id") == ["1", "2"]
    assert table.notes == ("Only the sheet “Sheet” of file.xlsx was read.",)
    twice = workbook(ROWS, prepare=lambda book: book.copy_worksheet(book.active))
    assert "several sheets that could be the table: Sheet, Sheet Copy" in refusal(twice)


def test_a_merged_cell_stands_for_each_of_its_rows():
    file = workbook(ROWS, prepare=lambda book: book.active.merge_cells("C2:C3"))
    assert read_table(file).values("group") == ["north", "north"]


@pytest.mark.parametrize("cell", ["#N/A", "=A1&A2"])
def test_a_formula_without_a_value_is_not_read_as_empty(cell):
    file = workbook(ROWS, prepare=lambda book: book.active.cell(2, 3, cell))
    assert read_table(file).values("group") == ["#VALUE!", "south"]


class TestLimits:
    def test_a_huge_file_is_refused_by_its_size_alone(self, tmp_path):
        with (tmp_path / "huge.csv").open("wb") as file:
            file.truncate(limits.MAX_FILE_BYTES + 1_000_000)
        assert "is 2,001 MB, over the limit of 2,000 MB" in refusal(tmp_path / "huge.csv")

    @pytest.mark.parametrize("save", [delimited, saving.json_lines, saving.parquet])
    def test_text_length(self, save):
        longest = "x" * limits.MAX_TEXT_LENGTH
        assert cells_of(save([HEADER, ["1", longest, "a"]]))[1][1] == longest
        over = save([HEADER, ["1", longest + "xxx", "a"]])
        assert "over the limit of 1,000,000 characters" in refusal(over)

    @pytest.mark.parametrize(("opening", "closing"), [('{"a":', "}"), ("[", "]")])
    @pytest.mark.parametrize("depth", [limits.MAX_JSON_DEPTH, 100_000])
    def test_json_depth(self, opening, closing, depth):
        def nested(depth):
            return text_file(f'{{"id": 1, "x": {opening * depth}1{closing * depth}}}', "f.json")

        assert read_table(nested(limits.MAX_JSON_DEPTH - 1)).values("id") == ["1"]
        assert "deeper than the limit of 32 levels" in refusal(nested(depth))

    def test_columns(self):
        wide = dict.fromkeys(map(str, range(limits.MAX_COLUMNS + 1)), "x")
        assert "2,001 columns" in refusal(delimited([list(wide), list(wide.values())]))
        assert "2,001 columns" in refusal(text_file(json.dumps([wide]), "f.json"))

    def test_a_stray_cell_in_the_far_corner_of_a_sheet(self):
        file = workbook(ROWS, prepare=lambda book: book.active.cell(1_000_000, 1_000, "x"))
        assert "spans 1,000,000 rows and 1,000 columns" in refusal(file)

    @pytest.mark.parametrize("place", ["CA1048576", "A1048576", "ALL4000"])
    def test_a_stray_cell_within_the_limit_is_named(self, place):
        file = workbook(ROWS, prepare=lambda book: book.active.__setitem__(place, "x"))
        assert f"because of the cell {place}" in refusal(file)

    def test_an_open_document_is_read_unless_it_has_a_stray_cell(self):
        def sheet(last):
            def row(*texts, before=""):
                cell = '<table:table-cell office:value-type="string"><text:p>{}</text:p>'
                cells = "".join(f"{cell.format(text)}</table:table-cell>" for text in texts)
                return f"<table:table-row>{before}{cells}</table:table-row>"

            empty = '<table:table-cell table:number-columns-repeated="78"/>'
            spaces = " ".join(
                f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"'
                for name in ("office", "table", "text")
            )
            content = (
                f"<office:document-content {spaces}><office:body><office:spreadsheet>"
                f'<table:table table:name="S">{row("id", "text")}{row("1", "a")}'
                f'<table:table-row table:number-rows-repeated="1048573">{empty}</table:table-row>'
                f"{row(*last, before=empty)}</table:table>"
                "</office:spreadsheet></office:body></office:document-content>"
            )
            buffer = io.BytesIO()
            with zipfile.ZipFile(buffer, "w") as archive:
                archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
                archive.writestr("META-INF/manifest.xml", "<manifest/>")
                archive.writestr("content.xml", content)
            return Upload("f.ods", buffer.getvalue())

        assert read_table(sheet([])).values("text") == ["a"]
        assert "because of the cell CA1048576 on the sheet “S”" in refusal(sheet(["x"]))

    def test_too_many_cells_are_counted_and_never_kept(self, monkeypatch):
        monkeypatch.setattr(limits, "MAX_CELLS", 100)
        assert len(read_table(Upload("f.csv", b'id,text\n1,"' + b"a," * 200 + b'"')).rows) == 1
        monkeypatch.setattr("evenhand.datasets.formats.delimited.under_header", None)
        assert "spans 51 rows and 2 columns" in refusal(Upload("f.csv", b"a,b\r\n" * 51))

    @pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
    def test_a_file_keeps_its_line_numbers_with_any_line_end(self, end):
        text = 'id,text\n1,"a\n\nb"\n2,c'.replace("\n", end)
        found = read_table(Upload("f.csv", text.encode())).rows
        assert [(row.line, row.cells["text"]) for row in found] == [(2, "a\n\nb"), (5, "c")]

    def test_what_a_file_unpacks_to(self, monkeypatch):
        monkeypatch.setattr(limits, "MAX_FILE_BYTES", 2_000_000)
        buffer = io.BytesIO(workbook(ROWS).data)
        with zipfile.ZipFile(buffer, "a", zipfile.ZIP_DEFLATED) as archive:
            archive.writestr("xl/padding.xml", " " * 3_000_000)
        assert "unpacks to 3 MB" in refusal(Upload("f.xlsx", buffer.getvalue()))
        repeated = saving.parquet([HEADER, *[["1", "x" * 5_000, "a"]] * 600])
        assert "unpacks to 3 MB" in refusal(repeated)
