"""What a file of results holds for the user's own outcomes: gold, lists of facts, or answers."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from evenhand import outcomes
from evenhand.datasets.columns.record import RecordReader
from evenhand.datasets.columns.roles import Role, candidates
from evenhand.datasets.formats.problems import Problems
from evenhand.datasets.formats.table import Table
from evenhand.records import Case, Question


def as_columns(
    table: Table, roles: Sequence[Role], columns: Mapping[str, str], own: Sequence[Question]
) -> dict[str, Question]:
    """In a file with no replies, the outcomes whose answers are the columns of their names."""
    if columns.get("response") or candidates(table, roles, columns.values())["response"]:
        return {}
    lined = {question.name: question for question in own if outcomes.of(question).lead}
    found = candidates(table, [Role(name) for name in lined])
    return {found[name][0]: question for name, question in lined.items() if found[name]}


def drop_answers(record: RecordReader, table: Table, ids: Sequence[str]) -> None:
    """A column named like an outcome is no gold if it varies within a case, as answers do."""
    for name, column in list(record.gold.items()):
        said = {pair for pair in zip(ids, table.values(column), strict=True) if pair[1]}
        if "gold" not in column.casefold() and len(said) > len(dict(said)):
            del record.gold[name]


def completed(
    cases: Sequence[Case],
    record: RecordReader,
    table: Table,
    ids: Sequence[str],
    problems: Problems,
) -> list[Case]:
    """The cases with their fields and gold, on which all of a case's rows must agree."""
    if not (record.fields or record.gold):
        return list(cases)
    fields: dict[str, dict[str, str]] = {case_id: {} for case_id in ids}
    gold: dict[str, dict[str, str]] = {case_id: {} for case_id in ids}
    for row, case_id in zip(table.rows, ids, strict=True):
        for held, read, columns in (
            (fields[case_id], record.read_fields(row), record.fields),
            (gold[case_id], record.read_gold(row), record.gold),
        ):
            for name, value in read.items():
                if value and held.setdefault(name, value) != value:
                    problems.add(
                        row, columns[name], "this differs within the case. Give it one value"
                    )
    return [replace(c, fields=fields[c.id], gold={**c.gold, **gold[c.id]}) for c in cases]
