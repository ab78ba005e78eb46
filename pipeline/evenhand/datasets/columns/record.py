"""The columns that an audit file asks for by name: a prompt's slots, and outcomes' gold."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

from evenhand import outcomes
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
    """`slots` are the prompt's, where `text` is the case's text. `questions` are the user's own."""

    slots: Sequence[str] = (TEXT,)
    questions: Sequence[Question] = ()

    @property
    def names(self) -> list[str]:
        """What to expect in a header."""
        own = (question.name for question in self.questions)
        return [*self.slots, *own, *outcomes.columns(self.questions)]

    def split(
        self, columns: Mapping[str, str] | None, roles: Sequence[Role]
    ) -> tuple[dict[str, str], dict[str, str]]:
        """A user's mapping, as the part for the audit's roles and the part for these names."""
        own, taken = set(map(key, self.names)), {key(role.name) for role in roles} | {TEXT}
        given = (columns or {}).items()
        return (
            {name: column for name, column in given if key(name) not in own - taken},
            {name: column for name, column in given if key(name) in own},
        )


class RecordReader:
    """Reads `Case.fields`, and the gold of the user's own outcomes from columns not `taken`."""

    def __init__(
        self,
        table: Table,
        wanted: Wanted,
        mapped: Mapping[str, str],
        problems: Problems,
        taken: Collection[str] = (),
    ) -> None:
        self._problems = problems
        mapped = {key(name): column for name, column in mapped.items()}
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
