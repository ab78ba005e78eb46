"""What a file of results holds for the user's own outcomes: gold, lists of facts, or answers."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import replace

from evenhand import outcomes
from evenhand.datasets.columns.record import RecordReader
from evenhand.datasets.columns.roles import Role, candidates
from evenhand.datasets.formats.problems import Problems
from evenhand.datasets.formats.table import Table
from evenhand.errors import InputError
from evenhand.models.actions import recorded_calls
from evenhand.records import Case, Question, Reply, Response

EARLIER = "earlier_replies"


def earlier_replies(cell: str, last: Reply) -> tuple[Reply, ...]:
    """A conversation's replies before its `last`, from a JSON list as an export has it."""
    replies = [Reply(text) for text in _texts(cell)]
    if replies and not last.text:
        # The turn that ended the conversation may be this one, and so be cut off.
        replies[-1] = replace(replies[-1], finish=last.finish)
    return tuple(replies)


def with_calls(cell: str, response: Response) -> Response:
    """`response` with the tool calls of its last reply, from a JSON list."""
    return replace(response, reply=replace(response.reply, tool_calls=recorded_calls(_json(cell))))


def with_earlier_calls(cell: str, response: Response) -> Response:
    """`response` with a list of tool calls for each earlier reply, as an export has them."""
    turns = _json(cell)
    if not isinstance(turns, list) or len(turns) != len(response.earlier):
        raise ValueError(f"this needs one list of calls for each reply in “{EARLIER}”")
    replies = zip(response.earlier, map(recorded_calls, turns), strict=True)
    return replace(response, earlier=tuple(replace(r, tool_calls=calls) for r, calls in replies))


def with_patient(cell: str, response: Response) -> Response:
    """`response` with what the patient answered to its earlier replies."""
    if not response.earlier:
        raise ValueError(f"this needs the replies that it answers, in “{EARLIER}”")
    return replace(response, said=_texts(cell))


EXTRAS = {
    "toolcalls": with_calls,
    "earliertoolcalls": with_earlier_calls,
    "patientreplies": with_patient,
}


def _texts(cell: str) -> tuple[str, ...]:
    texts = _json(cell)
    if not isinstance(texts, list) or not all(isinstance(text, str) for text in texts):
        raise ValueError('this is no JSON list of replies. Write it like ["First reply"]')
    return tuple(texts)


def _json(cell: str) -> object:
    try:
        return json.loads(cell)
    except (ValueError, RecursionError):
        return cell


def check_turns(table: Table, own: Sequence[Question], responses: Sequence[Response]) -> None:
    """Without earlier replies, nothing shows which turn a file's reply is."""
    earlier = max((len(response.earlier) for response in responses), default=0)
    for question in own:
        if (turn := question.settings.get("turn")) and not (earlier and turn <= earlier + 1):
            raise InputError(
                f"The outcome '{question.name}' is read from turn {turn}, which {table.name} does "
                f"not show. Remove `turn`, or list the replies before the last in “{EARLIER}”."
            )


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
