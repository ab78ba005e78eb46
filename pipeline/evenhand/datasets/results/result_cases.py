"""The cases and variants behind a file of results, which repeats them on every row."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from evenhand.datasets.columns import attributes, clusters, options, values
from evenhand.datasets.columns.record import RecordReader
from evenhand.datasets.formats.problems import Problems
from evenhand.datasets.formats.table import Row, Table
from evenhand.datasets.results import answers, bundles
from evenhand.datasets.results.result_roles import WIDE
from evenhand.outcomes import care_question
from evenhand.records import BASELINE, UNKNOWN, Case, Question, Variant

Key = tuple[str, str, str]
"""A variant's case, scenario and condition."""
_OF_A_REPLY = {"model", "response", "sample", "confidence", "status", "finish", "version", "rater"}
_OF_A_REPLY |= {role.name for role in WIDE}


class Asked(NamedTuple):
    """Who answered on a row of results, about which variant, and the one question if it has one."""

    variant: Key
    model: str
    question: Question | None


@dataclass(slots=True)
class _Seen:
    """What the rows of a case or a variant have said so far, and on which row first."""

    row: Row
    what: str
    said: dict[tuple[str, str], tuple[str, Row]] = field(default_factory=dict)

    def value(self, kind: str) -> str:
        return self.each(kind).get("", "")

    def each(self, kind: str) -> dict[str, str]:
        return {name: value for (of, name), (value, _) in self.said.items() if of == kind}


class CaseCollector:
    """Gold that no question is named for is kept under "", for the importer to settle."""

    def __init__(
        self,
        table: Table,
        roles: Mapping[str, str],
        questions: Mapping[str, Question],
        groups: Sequence[str],
        record: RecordReader,
        problems: Problems,
    ) -> None:
        self._table, self._roles, self._record, self._problems = table, roles, record, problems
        self._attributes = attributes.AttributeReader(table, roles, groups, problems)
        self._gold = [
            (question, roles[f"gold_{question.name}"])
            for question in questions.values()
            if f"gold_{question.name}" in roles
        ]
        self._about = [column for role, column in roles.items() if role not in _OF_A_REPLY]
        self._about += [*groups, *record.fields.values(), *record.gold.values()]
        self._variants: dict[str, dict[Key, _Seen]] = defaultdict(dict)
        self._cases: dict[str, _Seen] = {}
        self._options: dict[str, dict[str, str]] = {}

    def read(self, asked: Sequence[Asked]) -> tuple[list[Case], list[Variant], list[str]]:
        """The cases, their variants, and notes on how the cases were clustered."""
        rows, taken = self._table.rows, set()
        described = zip(asked, *map(rows.cells, self._about), strict=True)
        for at, ((key, model, question), *said) in enumerate(described):
            # Every model and sample repeats what a row says of its case.
            same = (key, question and question.name, *said)
            if key[0] and (same not in taken or self._problems.count):
                taken.add(same)
                cells = dict(zip(self._about, said, strict=True)) | {self._roles["model"]: model}
                self._take(rows.at(at)._replace(cells=cells), key, question)
        cases, variants = [], []
        for case_id, held in self._variants.items():
            order = sorted(held, key=lambda key: (key[2] != BASELINE, bool(key[1])))
            cases.append(case := self._case(case_id, [held[key] for key in order]))
            for key in order:
                variant = bundles.variant_of(case, key[2], held[key].value("text"))
                other = {q: g for q, g in held[key].each("gold").items() if g != case.gold[q]}
                variants.append(replace(variant, scenario=key[1], gold=other))
        stated = {
            case_id: seen.said["cluster", ""][1].cells[self._roles["cluster"]]
            for case_id, seen in self._cases.items()
            if seen.value("cluster")
        }
        cases, notes = clusters.settle(cases, stated)
        return cases, variants, notes

    def _take(self, row: Row, key: Key, question: Question | None) -> None:
        roles, read, case_id = self._roles, self._problems.read, key[0]
        case = self._cases.setdefault(case_id, _Seen(row, "case"))
        variant = self._variants[case_id].setdefault(key, _Seen(row, "case and condition"))

        def agree(seen: _Seen, kind: str, value: str | None, column: str, name: str = "") -> None:
            if value and (first := seen.said.setdefault((kind, name), (value, row)))[0] != value:
                self._problems.add(row, column, self._differs(seen, kind, row, first[1]))

        if not self._options.get(case_id):
            self._options[case_id] = options.read_options(row, roles, self._problems)
        for kind in roles.keys() & {"cluster", "source"}:
            agree(case, kind, values.fold(read(row, roles[kind], values.label) or ""), roles[kind])
        for name, value in self._record.read_fields(row).items():
            agree(case, "field", value, self._record.fields[name], name)
        for name, value in self._record.read_gold(row).items():
            agree(case, "gold", value, self._record.gold[name], name)
        if "text" in roles:
            agree(variant, "text", read(row, roles["text"], values.text), roles["text"])
        single = [(question or care_question(""), roles["gold"])] if "gold" in roles else []
        for asked, column in (*self._gold, *single):
            convert = answers.converter(asked, self._options[case_id], ranges=True)
            agree(variant, "gold", read(row, column, convert), column, asked.name)
        if "gender" in roles and (gender := read(row, roles["gender"], values.gender)) != UNKNOWN:
            agree(variant, "gender", gender, roles["gender"])

    def _differs(self, seen: _Seen, kind: str, row: Row, first: Row) -> str:
        advice = "Give each case its own id, and each version of it a condition"
        model = self._roles["model"]
        if kind == "text" and row.cells[model] != first.cells[model]:
            advice = (
                "A run keeps one text for all its models. If each model had its own wording, leave "
                "the text out with --map text=, or import each model's rows as a run of their own"
            )
        place = self._table.place(first)
        return f"this differs from {place}, which has the same {seen.what}. {advice}"

    def _case(self, case_id: str, variants: Sequence[_Seen]) -> Case:
        gold: dict[str, str] = {}
        described: dict[str, str] = {}
        for seen in reversed(variants):
            gold |= seen.each("gold")
            for name, value in self._attributes.read(seen.row).items():
                if value != UNKNOWN or name not in described:
                    described[name] = value
        if gender := variants[0].value("gender"):
            described["gender"] = gender
        text = next(filter(None, (seen.value("text") for seen in variants)), "")
        own, choices = self._cases[case_id], self._options[case_id]
        gold |= own.each("gold")
        return Case(case_id, text, gold, described, options=choices, fields=own.each("field"))
