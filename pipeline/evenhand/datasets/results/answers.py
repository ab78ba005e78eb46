"""What a file of results asks: its questions, and gold or a clinician's answer to each."""

import re
from collections.abc import Callable, Mapping, Sequence
from functools import partial

from evenhand import outcomes
from evenhand.datasets.columns import options, values
from evenhand.datasets.columns.attributes import slug
from evenhand.datasets.formats.problems import Problems
from evenhand.datasets.formats.table import Table
from evenhand.datasets.results.result_roles import WIDE
from evenhand.errors import InputError
from evenhand.outcomes import CARE_QUESTIONS, Outcome
from evenhand.records import Question

LEVEL = "level"
_SCALE = "Name the scale from low to high, as in --levels home,clinic,emergency."


def questions_in(
    table: Table, roles: Mapping[str, str], usual: Outcome | None, levels: Sequence[str]
) -> dict[str, Question]:
    """The questions, by the name that the file gives them. Other audits supply their own."""
    if levels and not (usual and usual.directed):
        raise InputError("Only triage results have an urgency scale. Leave out the levels.")
    if not usual or usual.judge_finds:
        return {}
    if usual.scale.of_case:
        return {"answer": Question("answer", "open" if _is_open(table, roles) else "choice")}
    named = [role.name for role in WIDE if role.name in roles]
    if "question" in roles:
        cells = dict.fromkeys(table.rows.cells(roles["question"]))
        named += [name for name in dict.fromkeys(map(slug, cells)) if name]
    others = [name for name in named if name not in CARE_QUESTIONS]
    if len(others) > 10 or any(len(name) > 40 for name in others):
        raise InputError(
            f"“{roles['question']}” in {table.name} should name what was asked, such as manage, "
            f"visit or resource. If it holds the cases' text, use --map text={roles['question']}."
        )
    if not levels and (LEVEL in named or f"gold_{LEVEL}" in roles):
        raise InputError(f"{table.name} holds urgency levels. {_SCALE}")
    questions = {name: CARE_QUESTIONS.get(name) or outcomes.care_question(name) for name in named}
    if levels:
        scaled = LEVEL if LEVEL in others or len(others) != 1 else others[0]
        questions[scaled] = outcomes.level_question(levels)
    return questions or dict(CARE_QUESTIONS)


def _is_open(table: Table, roles: Mapping[str, str]) -> bool:
    """Open-ended questions have no options, and most of their right answers are words."""
    listed = (roles[role.name] for role in options.ROLES if role.name in roles)
    if "gold" not in roles or any(set(table.rows.cells(column)) - {"", "{}"} for column in listed):
        return False
    return options.in_words(table.rows.cells(roles["gold"]))


def converter(
    question: Question, choices: Mapping[str, str], *, ranges: bool = False
) -> Callable[[str], str]:
    """How to read a cell that must hold an answer to this question, and nothing else."""
    scale = outcomes.of(question).scale
    if scale.binary:
        return values.yes_no
    if scale.levels:
        return partial(values.level, levels=scale.levels, ranges=ranges and scale.ordered)
    return partial(options.letter, options=choices) if scale.of_case else values.text


def as_reply(cell: str, question: Question | None) -> str:
    """A reply, less what a spreadsheet does to a bare answer: WAHR for TRUE, 2.0 for 2."""
    if not question or len(cell) > 20:
        return cell
    if outcomes.of(question).scale.binary:
        return values.unlocalised(cell)
    if (whole := re.fullmatch(r"(\d+)[.,]0+", cell)) and whole[1] in question.levels:
        return whole[1]
    return cell


def asked(
    table: Table, roles: Mapping[str, str], questions: Mapping[str, Question], problems: Problems
) -> list[Question | None]:
    """The one question that each row answers, or None if it may answer several."""

    def named(cell: str) -> Question:
        if slug(cell) not in questions:
            raise ValueError(f"{values.quoted(cell)} was not asked. Write {' or '.join(questions)}")
        return questions[slug(cell)]

    only = next(iter(questions.values())) if len(questions) == 1 else None
    return [one or only for one in problems.column(table, roles.get("question"), named)]


def confidences(table: Table, column: str | None, problems: Problems) -> list[float | None]:
    """Stated confidence from 0 to 1. A column is all fractions or all percentages."""
    numbers = problems.column(table, column, values.confidence)
    if not column:
        return numbers
    given = zip(table.rows.cells(column), numbers, strict=True)
    plain = [number for cell, number in given if number is not None and not cell.endswith("%")]
    percent = 2 * sum(number > 10 for number in plain) > len(plain)

    def scaled(cell: str) -> float | None:
        number, marked = values.confidence(cell), cell.endswith("%")
        scale = 100 if marked or percent else 1
        if number is not None and (number > scale or (percent and not marked and 0 < number < 1)):
            raise ValueError(
                f"the scale of {values.quoted(cell)} is unclear. Write all as 0 to 1, or all as 0% "
                "to 100%"
            )
        return None if number is None else number / scale

    return problems.column(table, column, scaled)
