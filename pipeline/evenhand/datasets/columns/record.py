"""The columns that an audit file asks for by name: a prompt's slots, and outcomes' gold."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Self

from evenhand import outcomes
from evenhand.config import AuditConfig
from evenhand.datasets.columns import values
from evenhand.datasets.columns.roles import Role, assign, columns_found, find_column
from evenhand.datasets.formats.grid import key
from evenhand.datasets.formats.problems import Problems
from evenhand.datasets.formats.table import Row, Table
from evenhand.errors import InputError
from evenhand.records import Question

TEXT = "text"


@dataclass(frozen=True, slots=True)
class Wanted:
    """What an audit file says of how to read its cases.

    `slots` are the prompt's, where `text` is the case's text, and `questions` are the user's own.
    The rest are the file's keys of those names.
    """

    slots: Sequence[str] = (TEXT,)
    questions: Sequence[Question] = ()
    columns: Mapping[str, str] = field(default_factory=dict)
    levels: Sequence[str] = ()
    encoding: str = ""

    @classmethod
    def of(cls, config: AuditConfig, slots: Sequence[str]) -> Self:
        own = outcomes.questions(config.outcomes)
        return cls(slots, own, config.columns, config.levels, config.encoding)

    @property
    def names(self) -> list[str]:
        """What to expect in a header."""
        own = (question.name for question in self.questions)
        return [*self.slots, *own, *outcomes.columns(self.questions)]

    @property
    def mapped(self) -> dict[str, str]:
        """The part of `columns` that is for these names."""
        own = set(map(key, self.names))
        return {name: column for name, column in self.columns.items() if key(name) in own}

    def mapped_to(self, roles: Sequence[Role]) -> dict[str, str]:
        """The part of `columns` that is for the audit's roles."""
        own = set(map(key, self.names)) - {key(role.name) for role in roles} - {TEXT}
        return {name: column for name, column in self.columns.items() if key(name) not in own}


PLAIN = Wanted()


class RecordReader:
    """Reads `Case.fields`, and the gold of the user's own outcomes from columns not `taken`."""

    def __init__(
        self, table: Table, wanted: Wanted, problems: Problems, taken: Collection[str]
    ) -> None:
        self._problems = problems
        mapped = {key(name): column for name, column in wanted.columns.items()}
        read = outcomes.columns(wanted.questions)
        why = {name: f"which the outcome '{outcome}' reads" for name, outcome in read.items()}
        why |= {
            name: f"to fill {{{name}}}, and no factor has that name. Correct it, or write "
            f"{{{{{name}}}}} to send it as it stands"
            for name in wanted.slots
            if name != TEXT
        }
        self.fields: dict[str, str] = {}
        for name, cause in why.items():
            try:
                self.fields[name] = find_column(table, mapped.get(key(name)) or name)
            except InputError:
                raise InputError(
                    f"{table.name} has no column “{mapped.get(key(name)) or name}”, {cause}. "
                    f"{columns_found(table)}"
                ) from None
        self._graded = {
            q.name: partial(_gold, q)
            for q in wanted.questions
            if outcomes.of(q).takes_gold and q.name not in read
        }
        sole = ("gold",) if len(self._graded) == 1 else ()
        roles = [Role(name, (f"gold_{name}", f"{name}_gold", *sole)) for name in self._graded]
        named = {name: mapped[key(name)] for name in self._graded if key(name) in mapped}
        free = [column for column in table.columns if column not in taken]
        self.gold = assign(replace(table, columns=tuple(free)), roles, named)
        shown = {self.fields[name] for name in wanted.slots if name != TEXT}
        self.notes = [
            f"“{column}” is the right answer for {name}, and the prompt shows it to the model. If "
            "it is not the answer, rename the outcome."
            for name, column in self.gold.items()
            if column in shown
        ]

    def read_fields(self, row: Row) -> dict[str, str]:
        read = self._problems.read
        return {name: read(row, column, values.text) or "" for name, column in self.fields.items()}

    def read_gold(self, row: Row) -> dict[str, str]:
        read = self._problems.read
        found = {name: read(row, c, self._graded[name]) for name, c in self.gold.items()}
        return {name: answer for name, answer in found.items() if answer}


def _gold(question: Question, cell: str) -> str:
    try:
        answer = outcomes.gold(question, cell)
    except ValueError:
        if values.is_missing(cell):
            return ""
        raise
    whole, top = cell.replace(".", ""), question.settings.get("range", (0, 0))[1]
    if re.fullmatch(r"[1-9]\d{0,2}\.\d{3}", cell) and int(whole) <= top:
        raise ValueError(f"“{cell}” may be {whole}. Write that, or one more or fewer decimal place")
    return answer
