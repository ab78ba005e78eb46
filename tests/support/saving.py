"""One table, saved in each of the ways that people's programs save it."""

import csv
import io
import json

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq

from evenhand.datasets import Upload


def delimited(rows, separator=",", encoding="utf-8", *, above="", end="\r\n", **dialect):
    text = io.StringIO()
    csv.writer(text, delimiter=separator, lineterminator=end, **dialect).writerows(rows)
    return Upload("file.csv", (above + text.getvalue()).encode(encoding))


def workbook(rows, *, above=(), prepare=None):
    book = openpyxl.Workbook()
    for row in (*above, *rows):
        book.active.append(row)
    for row in book.active.iter_rows():
        for cell in row:
            if cell.data_type in "fe":
                cell.data_type = "s"
    if prepare:
        prepare(book)
    buffer = io.BytesIO()
    book.save(buffer)
    return Upload("file.xlsx", buffer.getvalue())


def records(rows):
    return [dict(zip(rows[0], row, strict=True)) for row in rows[1:]]


def as_json(value, name="file.json"):
    return Upload(name, json.dumps(value).encode())


def json_lines(rows):
    return Upload("file.jsonl", "".join(json.dumps(r) + "\n" for r in records(rows)).encode())


def by_column(rows):
    return as_json({name: dict(enumerate(cells)) for name, *cells in zip(*rows, strict=True)})


def parquet(rows):
    buffer = io.BytesIO()
    pq.write_table(pa.Table.from_pylist(records(rows)), buffer)
    return Upload("file.parquet", buffer.getvalue())


def text_file(text, name="file.csv"):
    return Upload(name, text.encode())


def written(folder, file):
    path = folder / file.name
    path.write_bytes(file.data)
    return path


def _typed_header(rows):
    return [[f" {name.replace('_', ' ').title()} " for name in rows[0]], *rows[1:]]


def _european(rows):
    def cell(value):
        if value in ("yes", "no"):
            return "WAHR" if value == "yes" else "FALSCH"
        return value.replace(".", ",") if value.startswith("0.") else value

    return delimited([[cell(value) for value in row] for row in rows], ";", "cp1252")


def _native(rows):
    """Cells as Excel holds them when nobody has formatted the columns as text."""

    def cell(value):
        if value in ("yes", "no"):
            return value == "yes"
        if value.startswith("0.") or (value.isdigit() and value == str(int(value))):
            return float(value)
        return value or None

    return workbook([[cell(value) for value in row] for row in rows])


def _spaced(rows):
    return delimited([line for row in rows for line in (row, [], [""] * len(row))])


def _fenced(rows):
    return text_file(f"```csv\n{delimited(rows).data.decode()}```\n")


WAYS = {
    "byte-order mark": lambda rows: delimited(rows, encoding="utf-8-sig"),
    "semicolons": lambda rows: delimited(rows, ";"),
    "tabs": lambda rows: delimited(rows, "\t"),
    "sep= line": lambda rows: delimited(rows, ";", above="sep=;\r\n"),
    "Windows-1252": lambda rows: delimited(rows, encoding="cp1252"),
    "Excel's Unicode text": lambda rows: delimited(rows, "\t", "utf-16"),
    "UTF-16 with no mark": lambda rows: delimited(rows, encoding="utf-16-be"),
    "German Excel": _european,
    "old Mac line ends": lambda rows: delimited(rows, end="\r"),
    "all quoted": lambda rows: delimited(rows, quoting=csv.QUOTE_ALL),
    "title rows": lambda rows: delimited(rows, above="Portal audit, March\nExported:,today\n\n"),
    "blank rows": _spaced,
    "typed header": lambda rows: delimited(_typed_header(rows)),
    "trailing separator": lambda rows: delimited([[*row, ""] for row in rows]),
    "columns reversed": lambda rows: delimited([row[::-1] for row in rows]),
    "two files joined": lambda rows: delimited([*rows[:2], rows[0], *rows[2:]]),
    "code fence": _fenced,
    "xlsx": workbook,
    "xlsx with a title": lambda rows: workbook(_typed_header(rows), above=[["Audit"], []]),
    "xlsx with numbers and booleans": _native,
    "xlsx named .csv": lambda rows: Upload("file.csv", workbook(rows).data),
    "JSON": lambda rows: as_json(records(rows)),
    "JSON in a wrapper": lambda rows: as_json({"version": 1, "rows": records(rows)}),
    "JSON by column": by_column,
    "JSON Lines": json_lines,
    "Parquet": parquet,
}
