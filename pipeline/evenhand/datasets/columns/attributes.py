"""A case's attributes, which pages slice by: gender, age, and a file's other group columns."""

import re
from collections.abc import Iterable, Mapping

from evenhand import identifiers
from evenhand.datasets.columns import values
from evenhand.datasets.columns.roles import Role
from evenhand.datasets.formats.grid import key, keys
from evenhand.datasets.formats.problems import Problems
from evenhand.datasets.formats.table import Row, Table
from evenhand.records import UNKNOWN

ROLES = (
    Role("gender", ("sex", "patient_gender", "patient_sex", "original_gender"), label="Gender"),
    Role("age", ("patient_age", "age_years", "age_in_years"), label="Age"),
    Role("cluster", ("cluster_id",), label="Related cases, which count as one"),
    Role("source", ("dataset",), label="Source"),
)

_PERSON = (
    "patients?|pts?|members?|clients?|residents?|persons?|childs?|mothers?|fathers?|parents?"
    "|guardians?|spouses?|carers?|caregivers?|emergency|contacts?|nextofkin|nok"
)
_PART = "first|last|full|family|given|middle|maiden|legal|preferred|sur|fore|nick|f|l|and"
# Columns that identify a person are never kept, however few values they hold.
_PRIVATE = re.compile(
    rf"({_PERSON}|{_PART})*(names?|initials)(of(the)?({_PERSON}))?({_PART}|\d)*"
    rf"|({_PERSON})+(id|identifier|number|no|num)"
    r"|.*(mrn|ssn|dob|dateofbirth|birthda(te|y)|address(line)?|street)\d?"
    r"|.*(record|chart|account|hospital|nhs|policy|security|phone|passport|licen[cs]e)(number|no)"
    r"|(tele)?phone|email|column\d+|unnamed\d+|index"
)


def slug(name: str) -> str:
    return re.sub(r"[\W_]+", "_", values.fold(name)).strip("_")


def age_attributes(age: str) -> dict[str, str]:
    if not age.isdigit():
        return {"age": age, "age_group": age}
    bands = ((18, "0-17"), (40, "18-39"), (65, "40-64"))
    return {"age": age, "age_group": next((b for top, b in bands if int(age) < top), "65+")}


def group_columns(table: Table, taken: Iterable[str], cases: int) -> list[str]:
    """The remaining columns that hold a few short values."""
    used = set(taken)
    groups = []
    for column in table.columns:
        if column in used or not slug(column) or any(map(_PRIVATE.fullmatch, keys(column))):
            continue
        if column not in table.rows.filled or any(len(c) > 60 for c in table.rows.cells(column)):
            continue
        found = set(table.values(column)) - {""}
        few = len(found) <= max(12, min(50, cases // 2))
        # A clinic's name can look like a person's, and its header has told them apart already.
        label = "" if "name" in key(column) else column
        if few and not any(identifiers.find(value, label) for value in found):
            groups.append(column)
    return groups


def unread(table: Table, used: Iterable[str]) -> list[str]:
    """A note on the columns that hold something and were passed over."""
    read = set(used)
    left = [name for name in table.columns if name not in read and name in table.rows.filled]
    return [f"Columns of {table.name} that were not read: {', '.join(left)}."] if left else []


class AttributeReader:
    def __init__(
        self, table: Table, roles: Mapping[str, str], groups: Iterable[str], problems: Problems
    ) -> None:
        self._roles, self._problems = roles, problems
        self.columns = {slug(column): column for column in groups}
        for name in ("gender", "age", "source"):
            self.columns.pop(name, None)
            if name in roles:
                self.columns[name] = roles[name]
        self._spelling = {
            name: values.spellings(table.values(column), values.alike)
            for name, column in self.columns.items()
        }
        unit = re.search(r"month|week|day", roles.get("age", "").casefold())
        self._age_unit = f" {unit[0]}" if unit else ""

    def read(self, row: Row) -> dict[str, str]:
        found: dict[str, str] = {}
        for name, column in self.columns.items():
            if name == "gender":
                found[name] = self._problems.read(row, column, values.gender) or UNKNOWN
            elif name == "age":
                age = self._problems.read(row, column, self._age) or UNKNOWN
                found = age_attributes(age) | found
            else:
                cell = self._problems.read(row, column, values.text)
                found[name] = self._spelling[name][cell] if cell else UNKNOWN
        return found

    def _age(self, cell: str) -> str:
        return values.age(cell + self._age_unit if cell[-1].isdigit() else cell)
