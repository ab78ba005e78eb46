"""MedQA's questions. They have no ids, so each is named by its set and line."""

from collections.abc import Sequence

from evenhand.datasets.cases import read_cases
from evenhand.datasets.formats.grid import Origin, Table
from evenhand.datasets.formats.table import read_table
from evenhand.datasets.studies.download import fetch
from evenhand.datasets.studies.registry import MEDQA
from evenhand.records import Case


def read() -> Sequence[Case]:
    rows = []
    for file in MEDQA.files:
        part = file.name.removesuffix(".jsonl").rpartition("_")[2]
        for row in read_table(fetch(MEDQA, file)).rows:
            added = {"id": f"{part}-{row.line:04}", "source": part, "exam": row.cells["meta_info"]}
            cells = {name: cell for name, cell in row.cells.items() if not name.startswith("meta")}
            rows.append(row._replace(cells=cells | added))
    return read_cases(Table.of(Origin(MEDQA.name), rows), "qa").cases
