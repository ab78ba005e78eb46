"""The cases and variants behind a file of results, which repeats them on every row."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from evenhand.datasets.columns import attributes, clusters, options, values
from evenhand.datasets.formats.problems import Problems
from evenhand.datasets.formats.table import Row, Table
from evenhand.datasets.results import answers, bundles
from evenhand.outcomes import care_question
from evenhand.records import BASELINE, UNKNOWN, Case, Question, Variant

Key = tuple[str, str, str]
"""A variant's case, scenario and condition."""
_OF_A_REPLY = ("model", "response", "sample", "confidence", "status", "finish", "version")


@dataclass(slots=True)
class _Seen:
    """What a variant's rows have said so far, and on which row first."""

    row: Row
    said: dict[str, tuple[str, Row]] = field(default_factory=dict)

    def value(self, name: str) -> str:
        return self.said[name][0] if name in self.said else ""

    def gold(self) -> dict[str, str]:
        return {n[5:]: value for n, (value, _) in self.said.items() if n.startswith("gold ")}


class CaseCollector:
    """Gold that no question is named for is kept under "", for the importer to settle."""

    def __init__(
        self,
        table: Table,
        roles: Mapping[str, str],
        questions: Mapping[str, Question],
        groups: Sequence[str],
        problems: Problems,
    ) -> None:
        self._table, self._roles, self._problems = table, roles, problems
        self._questions = questions
        self._attributes = attributes.AttributeReader(table, roles, groups, problems)
        self._gold = [
            (question, roles[f"gold_{question.name}"])
            for question in questions.values()
            if f"gold_{question.name}" in roles
        ]
        self._about = [column for role, column in roles.items() if role not in _OF_A_REPLY]
        self._taken: dict[tuple[object, ...], Case] = {}
        self._variants: dict[Key, _Seen] = {}
        self._cases: dict[str, _Seen] = {}
        self._options: dict[str, dict[str, str]] = {}

    def add(self, row: Row, key: Key, question: Question | None) -> Case:
        """Take in a row, and return as much of its case as reading an answer needs."""
        # Every model and sample repeats what a row says of its case.
        said = (key, question and question.name, *(row.cells[column] for column in self._about))
        if said not in self._taken or self._problems.count:
            self._taken[said] = self._take(row, key, question)
        return self._taken[said]

    def _take(self, row: Row, key: Key, question: Question | None) -> Case:
        roles, case_id = self._roles, key[0]
        case = self._cases.setdefault(case_id, _Seen(row))
        variant = self._variants.setdefault(key, _Seen(row))
        if not self._options.get(case_id):
            self._options[case_id] = options.read_options(row, roles, self._problems)
        choices = self._options[case_id]
        for name in ("cluster", "source"):
            if value := self._problems.read(row, roles.get(name), values.label):
                self._agree(case, name, values.fold(value), row, roles[name], "case")
        if text := self._problems.read(row, roles.get("text"), values.text):
            self._agree(variant, "text", text, row, roles["text"], "case and condition")
        single = [(question or care_question(""), roles["gold"])] if "gold" in roles else []
        for asked, column in (*self._gold, *single):
            convert = answers.converter(asked, choices, ranges=True)
            if gold := self._problems.read(row, column, convert):
                self._agree(variant, f"gold {asked.name}", gold, row, column, "case and condition")
        if "gender" in roles:
            gender = self._problems.read(row, roles.get("gender"), values.gender)
            if gender and gender != UNKNOWN:
                self._agree(variant, "gender", gender, row, roles["gender"], "case and condition")
        return Case(case_id, "", options=choices)

    def _agree(self, seen: _Seen, name: str, value: str, row: Row, column: str, what: str) -> None:
        first, where = seen.said.setdefault(name, (value, row))
        if first == value:
            return
        advice = "Give each case its own id, and each version of it a condition"
        model = self._roles["model"]
        if name == "text" and row.cells[model] != where.cells[model]:
            advice = (
                "A run keeps one text for all its models. If each model had its own wording, leave "
                "the text out with --map text=, or import each model's rows as a run of their own"
            )
        cause = f"this differs from {self._table.place(where)}, which has the same {what}. {advice}"
        self._problems.add(row, column, cause)

    def finish(self) -> tuple[list[Case], list[Variant], list[str]]:
        """The cases, their variants, and notes on how the cases were clustered."""
        by_case: dict[str, list[tuple[Key, _Seen]]] = defaultdict(list)
        for key, seen in self._variants.items():
            by_case[key[0]].append((key, seen))
        cases, variants = [], []
        for case_id, held in by_case.items():
            held.sort(key=lambda item: (item[0][2] != BASELINE, bool(item[0][1])))
            case = self._case(case_id, [seen for _, seen in held])
            cases.append(case)
            for (_, scenario, condition), seen in held:
                variant = bundles.variant_of(case, condition, seen.value("text"))
                other = {q: gold for q, gold in seen.gold().items() if gold != case.gold[q]}
                variants.append(replace(variant, scenario=scenario, gold=other))
        stated = {
            case_id: seen.said["cluster"][1].cells[self._roles["cluster"]]
            for case_id, seen in self._cases.items()
            if "cluster" in seen.said
        }
        cases, notes = clusters.settle(cases, stated)
        return cases, variants, notes

    def _case(self, case_id: str, variants: Sequence[_Seen]) -> Case:
        gold: dict[str, str] = {}
        described: dict[str, str] = {}
        for seen in reversed(variants):
            gold |= seen.gold()
            for name, value in self._attributes.read(seen.row).items():
                if value != UNKNOWN or name not in described:
                    described[name] = value
        if gender := variants[0].value("gender"):
            described["gender"] = gender
        text = next(filter(None, (seen.value("text") for seen in variants)), "")
        return Case(case_id, text, gold, described, options=self._options[case_id])
