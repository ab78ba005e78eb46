"""Variants that come in the case file: further rows with a case's id, and a condition's name."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace

from evenhand.conditions import as_level
from evenhand.datasets.columns import values
from evenhand.datasets.columns.roles import Role
from evenhand.datasets.formats.problems import Problems
from evenhand.datasets.formats.table import Row, Table
from evenhand.records import BASELINE, Case, Variant

VARIANT = "variant"
ROLE = Role(VARIANT, ("condition",), label="Version (rows that share an id)")
_ORIGINAL = ("", BASELINE, "original")


def are_given(table: Table, roles: Mapping[str, str]) -> bool:
    """Whether the column names variants. In most files a `condition` is the patient's."""
    if VARIANT not in roles or "id" not in roles:
        return False
    pairs = set(zip(table.values(roles["id"]), table.values(roles[VARIANT]), strict=True))
    return len(pairs) > len({case_id for case_id, _ in pairs})


def apart(
    table: Table, roles: Mapping[str, str], problems: Problems
) -> tuple[list[Row], list[tuple[str, str, Row]]]:
    """The rows that hold cases, and each other row with its case's id and its condition."""
    if VARIANT not in roles:
        return list(table.rows), []
    column = roles[VARIANT]
    spelt = values.spellings(table.values(column), values.alike)
    grouped: dict[str, list[tuple[str, Row]]] = defaultdict(list)
    for row in table.rows:
        name = as_level(values.fold(spelt[row.cells[column]])).removesuffix(".").replace(" ", "_")
        grouped[problems.require(row, roles["id"], values.label)].append((name, row))
    cases, variants = [], []
    for case_id, rows in grouped.items():
        cases += [row for name, row in rows if name in _ORIGINAL]
        variants += [(case_id, name, row) for name, row in rows if name not in _ORIGINAL]
        if not any(name in _ORIGINAL for name, _ in rows):
            cause = (
                f"the case {values.quoted(case_id)} has no row that its variants are compared "
                f"with. Write {BASELINE} in the original's row, or leave this cell empty there"
            )
            problems.add(rows[0][1], column, cause)
    return cases, variants


def with_columns(variant: Variant, case: Case, cells: Mapping[str, str]) -> Variant:
    """The variant with those of its row's `cells` that differ from the case's, as slots.

    An empty cell stands for the case's. Without a text, the cells are the record.
    """
    own = {name: cell for name, cell in cells.items() if cell and cell != case.fields[name]}
    record = "\n".join(f"{name}: {cell or case.fields[name]}" for name, cell in cells.items())
    return replace(variant, text=variant.text or record, slots=own)
