"""MedQA's questions. They have no ids, so each is named by its set and line."""

from evenhand.datasets.cases import CaseSet, read_cases
from evenhand.datasets.formats.grid import Row, Rows, Table
from evenhand.datasets.formats.table import read_table
from evenhand.datasets.studies.download import fetch
from evenhand.datasets.studies.registry import MEDQA


def read() -> CaseSet:
    rows = []
    for file in MEDQA.files:
        part = file.name.removesuffix(".jsonl").rpartition("_")[2]
        for line, cells, _ in read_table(fetch(MEDQA, file)).rows:
            added = {"id": f"{part}-{line:04}", "source": part, "exam": cells["meta_info"]}
            rows.append(Row(line, cells | added))
    columns = tuple(name for name in rows[0].cells if not name.startswith("meta"))
    return CaseSet(read_cases(Table(MEDQA.name, columns, Rows(rows)), "qa").cases, MEDQA.source())
