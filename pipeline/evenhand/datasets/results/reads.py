"""Clinicians' reads: a row for each answer, or for each read with a column a question."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence

from evenhand import outcomes
from evenhand.datasets.columns import values
from evenhand.datasets.columns.roles import assign, columns_found, how_to_map
from evenhand.datasets.formats.problems import Problems
from evenhand.datasets.formats.table import Row, Table
from evenhand.datasets.results import answers, bundles
from evenhand.datasets.results.conditions import likeness, name_conditions
from evenhand.datasets.results.result_roles import READS, WIDE
from evenhand.errors import InputError
from evenhand.records import BASELINE, CLINICIANS, Case, Design, Judgment, Question, Variant


def is_clinician(model: str) -> bool:
    return values.fold(model) in (CLINICIANS, "clinician")


class Panel:
    """Gives each reader of a variant a seat, and each read one place."""

    def __init__(
        self,
        table: Table,
        roles: Mapping[str, str],
        problems: Problems,
        earlier: Iterable[Judgment] = (),
    ) -> None:
        self._problems, self._column = problems, roles.get("rater", "")
        self._raters = values.spellings(table.values(self._column))
        self._seats: dict[tuple[str, str], dict[str, int]] = {}
        self._unnamed: Counter[tuple[str, str, str]] = Counter()
        self._answers: dict[tuple[str, str, str, str], str | None] = {}
        self.reads: list[Judgment] = []
        self.repeated = 0
        for read in earlier:
            self._seats.setdefault((read.case_id, read.condition), {})[read.rater] = read.sample
            self._answers[read.case_id, read.condition, read.question, read.rater] = read.answer

    def add(self, row: Row, column: str, case: Case, condition: str, question: Question) -> None:
        answer = self._problems.read(row, column, answers.converter(question, case.options))
        if not answer:
            return
        asked = (case.id, condition, question.name)
        if not (rater := self._column and self._raters[row.cells[self._column]]):
            self._unnamed[asked] += 1
            rater = f"reader {self._unnamed[asked]}"
        earlier = self._answers.get((*asked, rater))
        if earlier is None:
            self._answers[*asked, rater] = answer
            seats = self._seats.setdefault((case.id, condition), {})
            seat = seats.setdefault(rater, max(seats.values(), default=-1) + 1)
            self.reads.append(
                bundles.clinician_read(case.id, condition, seat, rater, question.name, answer)
            )
        elif earlier == answer:
            self.repeated += 1
        else:
            cause = f"{values.quoted(rater)} has already answered this with “{earlier}”"
            self._problems.add(row, column, f"{cause}. Keep one read, or name the other reader")


def read_reads(
    table: Table,
    design: Design,
    cases: Sequence[Case],
    variants: Sequence[Variant],
    earlier: Sequence[Judgment],
    columns: Mapping[str, str],
) -> list[Judgment]:
    """The file's reads of a run's variants, less those that the run has already."""
    questions = {q.name: q for q in design.questions if not outcomes.of(q).judged}
    if not questions:
        raise InputError(
            "This run's replies are graded by a judge, so it takes no clinicians' reads. "
            "To check the judge, import labels with `evenhand labels`."
        )
    roles = assign(table, READS, columns)
    wide = [(questions[r.name], roles[r.name]) for r in WIDE if r.name in roles.keys() & questions]
    if not wide and ("answer" not in roles or ("question" not in roles and len(questions) > 1)):
        missing = "question" if "answer" in roles else "answer"
        raise InputError(
            f"{table.name} needs a column for each question it answers ({', '.join(questions)}), "
            f"or `question` and `answer`. {how_to_map(missing)} {columns_found(table)}"
        )
    if "model" in roles:
        table = table.where(list(map(is_clinician, table.values(roles["model"]))))
    problems = Problems()
    panel = Panel(table, roles, problems, earlier)
    known = {case.id: case for case in cases}
    held = {(variant.case_id, variant.condition) for variant in variants}
    asked = answers.asked(table, {} if wide else roles, questions, problems)
    for row, condition, named in zip(
        table.rows, _conditions(table, roles, design), asked, strict=True
    ):
        case_id = problems.require(row, roles["case_id"], values.label)
        if case_id not in known:
            cause = f"the run has no case {values.quoted(case_id)}. Its ids look like {cases[0].id}"
            problems.add(row, roles["case_id"], cause)
            continue
        if (case_id, condition) not in held:
            cause = f"the run has no {values.quoted(condition)} variant of this case"
            problems.add(row, roles.get("condition", roles["case_id"]), f"{cause}. Delete the row")
            continue
        if not wide and not named:
            problems.require(row, roles["question"])
        for question, column in wide or ([(named, roles["answer"])] if named else []):
            panel.add(row, column, known[case_id], condition, question)
    problems.check()
    if not panel.reads and not earlier:
        raise InputError(f"{table.name} holds no clinicians' answers. {columns_found(table)}")
    return panel.reads


def _conditions(table: Table, roles: Mapping[str, str], design: Design) -> list[str]:
    if "condition" not in roles:
        return [BASELINE] * len(table.rows)
    spelled = {likeness(values.alike(name)): name for name in design.conditions}
    names = name_conditions(table.values(roles["condition"]), design.factors)
    # A stored run may hold two spellings of one name, and then each keeps its own reads.
    return [
        name if name in design.conditions else spelled.get(likeness(values.alike(name)), name)
        for name in names
    ]
