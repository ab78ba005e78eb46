"""A conversation on the page: each reply, its tool calls, their results and the patient's turns."""

from collections.abc import Sequence
from typing import NamedTuple

from evenhand.records import Case, Response, Run, Variant
from evenhand.results.evidence import one_case
from evenhand.ui.parts import text


class Said(NamedTuple):
    title: str
    words: str


def of(run: Run, case: Case, variant: Variant, response: Response) -> list[Said]:
    """All that followed the prompt, in order."""
    follow_ups = one_case.follow_ups(run, case, variant) if response.earlier else ()
    answers = [Said(f"Follow-up {n}", words) for n, words in enumerate(follow_ups, 1)]
    answers += [Said("The patient model", words) for words in response.said]
    found: list[Said] = []
    last, turn = response.reply, 0
    broke_off = bool(response.earlier and last.detail and not last.text)
    for at, reply in enumerate((*response.earlier, last), 1):
        if reply is last and broke_off:
            return [*found, Said("No further reply", last.detail)]
        if reply.text or reply.detail or not reply.tool_calls:
            title = f"Reply {turn + 1}" if response.turns > 1 else "Reply"
            found.append(Said(title, reply.text or reply.detail))
        for call in reply.tool_calls:
            found.append(Said("Tool call", str(call)))
            found += [] if call.result is None else [Said("Its result", call.result)]
        if not reply.is_step:
            unasked = broke_off and at == len(response.earlier) and turn < len(follow_ups)
            found += [] if unasked or reply is last else answers[turn : turn + 1]
            turn += 1
    return found


def shared(talks: Sequence[Sequence[Said]]) -> list[Said]:
    """How several conversations all begin, if they part later."""
    for at, said in enumerate(zip(*talks, strict=False)):
        if len(set(said)) > 1:
            return list(talks[0][:at])
    return []


def titled(talk: Sequence[Said], title: str) -> list[Said]:
    """With `title` above the first. A lone reply needs no other."""
    found = []
    for at, said in enumerate(talk):
        own = said.title if len(talk) > 1 or said.title != "Reply" else ""
        found.append(Said(" · ".join(filter(None, [title * (at == 0), own])), said.words))
    return found


def show(talk: Sequence[Said], title: str = "", marks: Sequence[str] = ()) -> None:
    for label, words in titled(talk, title):
        text.passage(words, marks, label)
