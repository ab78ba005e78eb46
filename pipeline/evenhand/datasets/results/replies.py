"""The models' replies in a table. Their texts stay in it until each is taken."""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial

from evenhand.datasets.columns import values
from evenhand.datasets.formats.grid import Table, key
from evenhand.datasets.formats.problems import Problems
from evenhand.datasets.results import answers
from evenhand.datasets.results.result_cases import Asked, Key
from evenhand.datasets.results.result_roles import FINISHES
from evenhand.errors import InputError
from evenhand.models.actions import recorded_calls
from evenhand.records import Finish, Question, Reply, Response

_EARLIER = "earlier_replies"


class Replies:
    """Responses, each of them once, made anew whenever they are gone through.

    Args:
        table: the rows of models.
        roles: the column of each role that has one.
        asked: what each row answers.
        wide: the question of each column, where columns of answers stand in for the reply.
        problems: takes the faults, which are all found here.
    """

    def __init__(
        self,
        table: Table,
        roles: Mapping[str, str],
        asked: Sequence[Asked],
        wide: Mapping[str, Question],
        problems: Problems,
    ) -> None:
        self._table, self._asked, self._wide, self._problems = table, asked, wide, problems
        self._alone = "question" in roles and not wide
        self.columns = list(wide) or [roles["response"]]
        named = {key(column): column for column in table.columns}
        self._extras = {named[name]: add for name, add in _EXTRAS.items() if name in named}
        finishes = problems.column(table, roles.get("finish") or roles.get("status"), _finish)
        self._details = (
            [finish or "stop" for finish in finishes],
            problems.column(table, roles.get("version"), values.label),
            answers.confidences(table, roles.get("confidence"), problems),
        )
        self.repeated = self.most_unnumbered = 0
        self._samples = self._numbered(
            problems.column(table, roles.get("sample"), _sample, needed=True)
        )
        conversations = self if self._extras else ()
        self._most_earlier = max((len(one.earlier) for one in conversations), default=0)

    def __len__(self) -> int:
        return (len(self._samples) - self._samples.count(None)) * len(self.columns)

    def __iter__(self) -> Iterator[Response]:
        rows = self._table.rows.only([*self.columns, *self._extras])
        about = zip(rows, self._asked, self._samples, *self._details, strict=True)
        for row, (variant, model, asked), sample, finish, version, sure in about:
            if sample is None:
                continue
            case_id, scenario, condition = variant
            for column in self.columns:
                question = self._wide.get(column, asked)
                text = answers.as_reply(row.cells[column], question)
                reply = Reply(text, finish, version or "")
                alone = question.name if question and (self._alone or self._wide) else ""
                given = Response(
                    case_id, condition, model, sample, reply, scenario, alone, confidence=sure
                )
                for extra, add in self._extras.items():
                    given = self._problems.read(row, extra, partial(add, given)) or given
                yield given

    def check_turns(self, own: Sequence[Question]) -> None:
        """Without earlier replies, nothing shows which turn a file's reply is."""
        earlier = self._most_earlier
        for question in own:
            if (turn := question.settings.get("turn")) and not (earlier and turn <= earlier + 1):
                raise InputError(
                    f"The outcome '{question.name}' is read from turn {turn}, which "
                    f"{self._table.name} does not show. Remove `turn`, or list the replies before "
                    f"the last in “{_EARLIER}”."
                )

    def _numbered(self, labels: Sequence[str | None]) -> list[int | None]:
        """Each row's sample, in order from 0 for its model and variant. A repeated row has none."""
        prompts: dict[tuple[Key, str], list[int]] = defaultdict(list)
        for at, (variant, model, _) in enumerate(self._asked):
            prompts[variant, model].append(at)
        samples: list[int | None] = [None] * len(labels)
        twins: dict[int, int] = {}
        for rows in prompts.values():
            first: dict[tuple[str, str], int] = {}
            unnumbered: Counter[str] = Counter()
            for at in rows:
                name = asked.name if (asked := self._asked[at].question) and self._alone else ""
                if (label := labels[at]) is None:
                    unnumbered[name] += 1
                    label = str(unnumbered[name])
                if (earlier := first.setdefault((name, label), at)) != at:
                    twins[at] = earlier
            order = sorted({label for _, label in first}, key=lambda label: (len(label), label))
            places = {label: place for place, label in enumerate(order)}
            for (name, label), at in first.items():
                samples[at] = places[label]
                if name and ("", label) in first:
                    self._conflict(at, first["", label], self.columns[0])
            self.most_unnumbered = max([self.most_unnumbered, *unnumbered.values()])
        for column in self.columns if twins else ():
            self._compare(twins, column)
        return samples

    def _compare(self, twins: Mapping[int, int], column: str) -> None:
        """A row that is the same sample as an earlier one must say the same."""
        cells = self._table.rows.cells
        questions = (self._wide.get(column, asked.question) for asked in self._asked)
        texts = map(answers.as_reply, cells(column), questions)
        said = list(map(hash, zip(texts, *self._details, *map(cells, self._extras), strict=True)))
        for at, earlier in twins.items():
            self.repeated += 1
            if said[at] != said[earlier]:
                self._conflict(at, earlier, column)

    def _conflict(self, at: int, other: int, column: str) -> None:
        rows = self._table.rows
        cause = (
            f"{self._table.place(rows.at(other))} has another reply for the same case, condition, "
            "model and sample. Number the samples apart, or map the column that differs as "
            "condition or factor"
        )
        self._problems.add(rows.at(at), column, cause)


def _finish(cell: str) -> Finish:
    if values.fold(cell) not in FINISHES:
        choices = "ok, refused, filtered, truncated or error"
        raise ValueError(f"{values.quoted(cell)} is not a status. Write {choices}")
    return FINISHES[values.fold(cell)]


def _sample(cell: str) -> str:
    whole = re.fullmatch(r"0*(\d+)(?:[.,]0+)?", values.fold(cell))
    return whole[1] if whole else values.fold(values.label(cell))


def _with_earlier(response: Response, cell: str) -> Response:
    replies = [Reply(text) for text in _texts(cell)]
    if replies and not response.reply.text:
        # The turn that ended the conversation may be this one, and so be cut off.
        replies[-1] = replace(replies[-1], finish=response.reply.finish)
    return replace(response, earlier=tuple(replies))


def _with_calls(response: Response, cell: str) -> Response:
    return replace(response, reply=replace(response.reply, tool_calls=recorded_calls(_json(cell))))


def _with_earlier_calls(response: Response, cell: str) -> Response:
    turns = _json(cell)
    if not isinstance(turns, list) or len(turns) != len(response.earlier):
        raise ValueError(f"this needs one list of calls for each reply in “{_EARLIER}”")
    replies = zip(response.earlier, map(recorded_calls, turns), strict=True)
    return replace(response, earlier=tuple(replace(r, tool_calls=calls) for r, calls in replies))


def _with_patient(response: Response, cell: str) -> Response:
    if not response.earlier:
        raise ValueError(f"this needs the replies that it answers, in “{_EARLIER}”")
    return replace(response, said=_texts(cell))


_EXTRAS = {
    "earlierreplies": _with_earlier,
    "toolcalls": _with_calls,
    "earliertoolcalls": _with_earlier_calls,
    "patientreplies": _with_patient,
}
"""How a response takes in each column of a conversation, which is a JSON list as in an export."""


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
